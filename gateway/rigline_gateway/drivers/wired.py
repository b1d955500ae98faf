"""What all devices with input lines share: one unbroken clock, gaps, and sessions cut by signals."""

from collections.abc import Iterable, Mapping
from typing import Self, TypeVar

from pydantic import model_validator

from rigline.errors import suggest
from rigline.events import SECOND
from rigline.events.columns import is_sync
from rigline_gateway.drivers.contract import Driver
from rigline_gateway.lines import Lines, LineSettings
from rigline_gateway.rig import Label, Rig, RigSettings, events_from

ANCHOR_INTERVAL = 60 * SECOND
_MOST_CLOCK_JUMP = 2 * SECOND
_MOST_BACKWARD_STEP = SECOND // 10
_MOST_DRIFT = 0.01


class WiredSettings(RigSettings):
    """The settings that all devices with input lines share."""

    inputs: Mapping[str, LineSettings] = {}
    start: Label | None = None
    """The event that opens a session."""
    end: Label | None = None
    """The event that closes it."""

    def lines(self) -> Mapping[str, LineSettings]:
        """Every line that is recorded."""
        return self.inputs

    def event_names(self) -> tuple[str, ...]:
        """The names of all the events that the lines can give."""
        return tuple(dict.fromkeys(name for key, line in self.lines().items() for name in line.names(key)))

    def signal_edges(self) -> frozenset[str]:
        """Both edges of each line that starts or ends sessions."""
        edges = (line.names(key) for key, line in self.lines().items())
        return frozenset(name for pair in edges if {self.start, self.end} & {*pair} for name in pair)

    @model_validator(mode="after")
    def _signals_are_wired(self) -> Self:
        if not self.lines():
            raise ValueError("it needs at least one input")
        for signal in (self.start, self.end):
            if signal and signal not in self.event_names():
                raise ValueError(
                    f"no input gives the event {signal!r}. {suggest(signal, self.event_names())}"
                )
        return self


WiredSettingsT = TypeVar("WiredSettingsT", bound=WiredSettings)


class WiredDriver(Driver[WiredSettingsT]):
    """The base of drivers whose device reports the levels of input lines.

    A subclass calls `observe` for each of the device's messages, and `deliver` after each read.

    The rig's clock is the device's plus an offset. The computer's clock is used only to set that offset, at
    the start and after the device's clock was lost.
    """

    def __init__(self, settings: WiredSettingsT, rig: Rig) -> None:
        super().__init__(settings, rig)
        self.lines = Lines(settings.lines())
        rig.signals = settings.signal_edges().union(filter(is_sync, settings.event_names()))
        self._clock = rig.site.clock
        self._offset: int | None = None
        self._now = self._until = self._anchored = 0
        self._last_read_at = self._clock.steady()
        self._rig_minus_computer = -self._last_read_at * SECOND
        """Microseconds by which the rig's clock is ahead, judged by the least delayed recent message."""
        self._gap_reason: str | None = "the device was not connected yet"
        self._awaits_start = False
        """Whether a request opened the session, so that the next `start` is an ordinary event."""

    def observe(
        self, device_time: int, levels: Iterable[tuple[str, bool]], *, check_clock: bool = False
    ) -> None:
        """Take one message: the device's time in microseconds, and (line, level) pairs.

        With `check_clock`, a time that is far from the expected one is taken for a reset of the device.
        """
        if check_clock and self._offset is not None:
            time = device_time + self._offset
            if (
                not self._now - _MOST_BACKWARD_STEP
                <= time
                <= max(self._now, self._estimated_now()) + _MOST_CLOCK_JUMP
            ):
                self.lose("the device's clock jumped, as after a reset", clock=True)
        if self._offset is None:
            self._offset = max(self._estimated_now(), self._now) - device_time
        time = device_time + self._offset
        gap_reason = self._gap_reason
        if gap_reason:
            self._write_gap_until(time, gap_reason)
            self._gap_reason = None
            self.rig.connected()
        self._now = max(self._now, time)
        for line, level in levels:
            self.lines.read(time, line, level)
        if gap_reason:
            recording = self.rig.recording
            self.deliver()
            if self.rig.recording is not recording:
                # The start signal came at an unknown time in the gap, so the new recording has a gap too.
                self.rig.gap(time, time, gap_reason)
            self._anchor()

    def deliver(self) -> None:
        """Pass the events observed so far to the rig, opening and closing sessions at their signals."""
        if self._gap_reason:
            return
        now = self._clock.steady()
        drift = _MOST_DRIFT * min(now - self._last_read_at, 1) * SECOND
        self._rig_minus_computer, self._last_read_at = (
            max(self._now - now * SECOND, self._rig_minus_computer - drift),
            now,
        )
        self._cut_into_sessions(*self.lines.release(self._now))
        if self._now - self._anchored >= ANCHOR_INTERVAL:
            self._anchor()

    def lose(self, reason: str, *, clock: bool = False) -> None:
        """Report that messages are missing until the next `observe`, which then writes a gap.

        Pass `clock=True` if the device's clock may have restarted too.
        """
        if not self._gap_reason:
            self._cut_into_sessions(*self.lines.release(self._now, final=True))
            self._gap_reason = reason
        if clock and self._offset is not None:
            self._offset, self._gap_reason = None, reason

    def interrupted(self, reason: str) -> None:
        self.lose(reason, clock=True)
        end = self.rig.ends_at()
        if end is not None and end < self._estimated_now():
            self._write_gap_until(self._estimated_now(), self._gap_reason or reason)

    def request(self, action: str) -> None:
        if self._gap_reason and self._offset is None:
            self._write_gap_until(self._estimated_now(), self._gap_reason)
        if action != "open":
            self._anchor()
            super().request(action)
        elif not self.rig.in_session:
            self._open(self._until, by_signal=False)

    def _estimated_now(self) -> int:
        """The rig's time now, going by the computer's clock."""
        return round(self._clock.steady() * SECOND + self._rig_minus_computer)

    def _anchor(self) -> None:
        self._anchored = self._now
        self.rig.anchor(self._now, self._clock.wall() - max(self._estimated_now() - self._now, 0) / SECOND)

    def _write_gap_until(self, time: int, reason: str) -> None:
        time, end = max(time, self._now), self.rig.ends_at()
        self.rig.gap(self._until, time if end is None else min(time, end), reason)
        self._now = self._until = time
        self.rig.feed(events_from([], time))

    def _open(self, time: int, *, by_signal: bool) -> None:
        self._anchor()
        self.rig.open(time, names=self.settings.event_names())
        self._awaits_start = not by_signal

    def _cut_into_sessions(self, events: list[tuple[int, str]], until: int) -> None:
        signals = (self.settings.start, self.settings.end)
        self._until = max(self._until, until)
        for time in sorted({time for time, name in events if name in signals}):
            self.rig.feed(events_from([event for event in events if event[0] < time], time))
            self._obey_signals(time, [name for at, name in events if at == time])
            events = [event for event in events if event[0] > time]
        if events or self.rig.recording:
            self.rig.feed(events_from(events, self._until))

    def _obey_signals(self, time: int, names: list[str]) -> None:
        """Open or close a session at a signal. Other events of the same instant belong to that session."""
        start, end = self.settings.start, self.settings.end
        if end in names and (self.rig.in_session or start not in names):
            starts_next = start != end and start in names
            self.rig.feed(
                events_from([(time, name) for name in names if not starts_next or name != start], time)
            )
            self._anchor()
            self.rig.close("finished")
            if not starts_next:
                return
            names = [str(start)]
        if self.rig.in_session and self._awaits_start:
            self._awaits_start = False
        else:
            self._open(time, by_signal=True)
        self.rig.feed(events_from([(time, name) for name in names], time))
