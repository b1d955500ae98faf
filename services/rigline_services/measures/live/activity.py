"""What the board shows of a running session's events: how many there were, and when in the last minute."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from rigline.events import SECOND, Events
from rigline.events.thinning import followed_by

_RECENT = 60 * SECOND
_MARK = SECOND // 10


@dataclass(frozen=True)
class Activity:
    """A session's activity up to some time. A new one stands at the session's start."""

    counts: Counter[str] = field(default_factory=Counter)
    marks: Events | None = None
    """An event for each tenth of a second of the last minute that has any of its name."""

    def moved_past(self, later: Events) -> "Activity":
        """The activity at the end of the events that follow."""
        events, first = followed_by(self.marks, later), (later.until - _RECENT) // _MARK
        recent = events.take(slice(*events.times.searchsorted([first * _MARK, later.until + 1])))
        kinds = max(len(events.names), 1)
        cells = np.flatnonzero(np.bincount((recent.times // _MARK - first) * kinds + recent.codes))
        tenths, codes = np.divmod(cells, kinds)
        marks = Events.from_columns((tenths + first) * _MARK, codes, events.names)
        return Activity(self.counts + Counter(later.counts()), marks)

    def recent(self) -> dict[str, list[float]]:
        """For each event, the times (s) at which it occurred in the last minute, to a tenth of a second."""
        if (marks := self.marks) is None:
            return {}
        return {name: (marks.times_among([name]) / SECOND).tolist() for name in marks.counts()}
