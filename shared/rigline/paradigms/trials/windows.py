"""Where each column's window lies in each trial."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rigline.events import SECOND, Times
from rigline.paradigms.trials.settings import Column
from rigline.paradigms.trials.spans import Spans
from rigline.paradigms.trials.timeline import Positions, Timeline, Track


@dataclass(frozen=True)
class Edge:
    """Where a window opens or closes in each trial."""

    times: Times
    positions: Positions | None = None
    """An edge at an event has that event's place among those of its instant. Others go by time alone."""
    _counts: dict[Track, Positions] = field(default_factory=dict)

    def count_before(self, track: Track) -> Positions:
        """How many of a track's events come before the edge, which is also the number of the next."""
        if track not in self._counts:
            at = self.positions
            self._counts[track] = track.times.searchsorted(self.times) if at is None else track.before(at)
        return self._counts[track]

    def is_after(self, positions: Positions, times: Times) -> NDArray[np.bool_]:
        """Whether the edge comes after an event of each trial."""
        return times < self.times if self.positions is None else positions < self.positions


@dataclass(frozen=True)
class Window:
    """A column's window in each trial."""

    found: NDArray[np.bool_]
    """Whether the trial has the anchor."""
    anchors: Times
    opens: Edge
    closes: Edge


class WindowFinder:
    """Finds columns' windows. Those that share an anchor or an edge share the search for it."""

    def __init__(self, line: Timeline, trials: Spans) -> None:
        self._line, self._trials, self._end = line, trials, Edge(trials.offsets, trials.stop)
        self._found: dict[str | None, NDArray[np.bool_]] = {None: np.ones(len(trials.first), bool)}
        self._edges: dict[tuple[str | None, float], Edge] = {(None, 0): Edge(trials.onsets, trials.first)}

    def window(self, column: Column) -> Window:
        """The column's window. Without one of its own, it is the rest of the trial."""
        after, (start, end) = column.after, column.window or (0, None)
        if after and after not in self._found:
            self._add_anchor(after)
        closes = self._end if end is None else self._edge(after, end)
        return Window(self._found[after], self._edges[after, 0].times, self._edge(after, start), closes)

    def _add_anchor(self, event: str) -> None:
        track, trials = self._line.track(event), self._trials
        first = np.minimum(track.positions.take(self._edges[None, 0].count_before(track)), trials.stop)
        self._found[event] = found = first < trials.stop
        self._edges[event, 0] = Edge(np.where(found, self._line.times.take(first), trials.onsets), first)

    def _edge(self, after: str | None, seconds: float) -> Edge:
        if (after, seconds) not in self._edges:
            self._edges[after, seconds] = Edge(self._edges[after, 0].times + round(seconds * SECOND))
        return self._edges[after, seconds]
