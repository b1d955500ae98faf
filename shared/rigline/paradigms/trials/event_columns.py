"""The columns that events give: `count`, `any`, `latency`, `label` and `time_in`."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.events import SECOND, Events, Times
from rigline.events.columns import DAY_ENDS
from rigline.events.cues import Windows
from rigline.events.visits import find_visits, pair_edges
from rigline.paradigms.trials.names import visit_edges
from rigline.paradigms.trials.settings import Column, TrialsSettings
from rigline.paradigms.trials.spans import Spans
from rigline.paradigms.trials.timeline import Timeline, Track
from rigline.paradigms.trials.vectors import take
from rigline.paradigms.trials.windows import Window


def event_column(column: Column, line: Timeline, trials: Spans, window: Window) -> pl.Series:
    """A `count`, `any`, `latency` or `label` for each trial."""
    track = line.track(column.of)
    first = window.opens.count_before(track)
    if column.count:
        return _where(window.found, np.maximum(window.closes.count_before(track) - first, 0))
    positions = track.positions.take(first)
    times = line.times.take(positions)
    happened = window.closes.is_after(positions, times)
    if column.any:
        return _where(window.found, happened)
    happened &= window.found & (positions < trials.stop)
    if column.latency:
        return _where(happened, (times - window.anchors) / SECOND)
    labels = pl.Series([name.partition(":")[2] or None for name in line.names], dtype=pl.String)
    return take(labels, line.codes.take(positions) * happened)


class Place:
    """The place of a `time_in` column, whose entries and exits each session may name in its own way."""

    def __init__(self, name: str, sessions: Sequence[Events], task: TrialsSettings) -> None:
        lists = {names: frozenset(names) for names in dict.fromkeys(each.names for each in sessions)}
        edges = {names: visit_edges(name, names, task) for names in set(lists.values())}
        self._sessions, self._edges = sessions, [edges[lists[each.names]] for each in sessions]
        self.events = {DAY_ENDS, *(event for pair in edges.values() for event in pair)}

    def time_in(self, line: Timeline, trials: Spans, window: Window) -> pl.Series:
        """The seconds spent there in each window. It is empty in a session with entries and no exit."""
        seconds, is_timed = np.zeros(len(trials.first)), np.zeros(len(self._sessions), bool)
        for pair in set(self._edges):
            entries, exits = (line.track(event) for event in pair)
            visits = pair_edges(
                entries.times[:-1], _leavings(line, entries, exits), line.beginnings, line.shifts
            )
            is_own = np.array([each == pair for each in self._edges])
            inside = visits.seconds_in(Windows(window.opens.times, window.closes.times))
            np.copyto(seconds, inside, where=trials.spread(is_own))
            ins, outs = (
                np.diff(each.positions.searchsorted(line.stops), prepend=0) for each in (entries, exits)
            )
            is_timed |= is_own & ((outs > 0) | (ins == 0))
        return _where(window.found & trials.spread(is_timed), seconds)

    def settled(self, line: Timeline) -> Times:
        """For each session, the time before which nothing that is still to come can change its visits."""
        own = zip(self._sessions, self._edges, strict=True)
        untils = [find_visits(each, *pair).settled if each.ongoing else each.until for each, pair in own]
        return line.shifts + np.array(untils, np.int64)


def _leavings(line: Timeline, entries: Track, exits: Track) -> Times:
    """The times of the exits, and of the end of each home cage's day that had an entry."""
    if DAY_ENDS not in line.names:
        return exits.times[:-1]
    is_day = np.isin(line.untils - 1, line.track(DAY_ENDS).times)
    was_entered = np.diff(entries.before(line.stops), prepend=0) > 0
    return np.concatenate([exits.times[:-1], line.untils[is_day & was_entered]])


def _where(known: NDArray[np.bool_], values: NDArray[np.generic]) -> pl.Series:
    """The values, empty where they are not known."""
    return pl.Series(values) if known.all() else pl.Series(values).set(pl.Series(~known), None)
