"""When a rig's next message is overdue, going by the pauses between its messages so far."""

GRACE = 45.0
"""Seconds past its usual pause until a rig is overdue. The rest of a minute is for the alert to arrive."""
_FEWEST_MESSAGES = 5
_PAUSE_WHILE_UNKNOWN = 255.0
_ROOM_FOR_RESTS = 4.0
"""Chosen on labs' sessions: see the false alarms in docs/alerts.md."""
_LONGEST_REST = 855.0


class Rhythm:
    """The rhythm of one session's messages. Times are seconds on any steady clock.

    >>> rhythm = Rhythm(0)
    >>> for time in (10, 20, 30, 40, 50):
    ...     rhythm.hear(time)
    >>> rhythm.is_overdue(104), rhythm.is_overdue(105)
    (False, True)
    """

    def __init__(self, start: float) -> None:
        self.last = start
        """When the latest message came, or the session began."""
        self._messages = 0
        self._total = 0.0
        """Of the pauses between messages."""
        self._longest = 0.0
        self._longest_overdue = 0.0

    @property
    def usual_pause(self) -> float:
        """The longest pause that is expected. Until the fifth message it is some minutes.

        On a timer it is the longest so far. Where the animal sets the pace, the longest is far above the
        mean, and a later rest can be several times longer again.
        """
        longest = self._longest
        if self._messages < _FEWEST_MESSAGES:
            return max(longest, _PAUSE_WHILE_UNKNOWN)
        room = _ROOM_FOR_RESTS * (longest - self._total / (self._messages - 1))
        return max(longest, min(longest + room, _LONGEST_REST))

    def hear(self, now: float) -> None:
        """Note that a message has come."""
        pause = now - self.last
        if self.is_overdue(now):
            # One hang must not hide the next, so an overdue pause counts as usual only once it has recurred.
            pause, self._longest_overdue = sorted((pause, self._longest_overdue))
        self._longest = max(self._longest, pause)
        self._total += pause if self._messages else 0.0
        self.last, self._messages = now, self._messages + 1

    def is_overdue(self, now: float) -> bool:
        """Whether the rig has been silent for well over its usual pause."""
        return now - self.last >= self.usual_pause + GRACE
