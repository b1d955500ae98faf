"""The columns `value` and `latest`: which of a rig's values belongs to which trial."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from rigline.events import Events, Times
from rigline.events.values import Value
from rigline.paradigms.trials.settings import Column
from rigline.paradigms.trials.spans import Spans
from rigline.paradigms.trials.stored_values import StoredValues
from rigline.paradigms.trials.timeline import Positions, Timeline
from rigline.paradigms.trials.windows import Edge, Window


class ValueFinder:
    """Looks up some sessions' values for their trials."""

    def __init__(self, sessions: Sequence[Events], line: Timeline, trials: Spans) -> None:
        self._sessions, self._line, self._trials = sessions, line, trials
        self._prints = [each for events in sessions for each in events.values.prints]
        self._session = np.arange(len(sessions)).repeat([len(each.values.prints) for each in sessions])
        """Of each print."""

    def column(self, column: Column, window: Window) -> list[Value | None]:
        """The column's value on each trial: a printed one or, if its session printed none, a stored one."""
        name = column.of
        values = np.fromiter([each.values.get(name) for each in self._prints] + [None], object)
        [printed] = np.not_equal(values, None).nonzero()  # type: ignore[call-overload]
        counts = np.bincount(self._session.take(printed), minlength=len(self._sessions))
        found = values.take(np.append(printed, -1).take(self._chosen(column, window, printed, counts)))
        if not counts.all():
            np.copyto(found, self._stored.of_trials(name), where=self._trials.spread(counts == 0))
        found[~window.found] = None
        return cast("list[Value | None]", found.tolist())

    def _chosen(self, column: Column, window: Window, printed: Positions, counts: Positions) -> Positions:
        """Which of these prints each trial takes, or -1. Each session has its entry in `counts` of them."""
        trials, times, places = self._trials, self._times.take(printed), self._places.take(printed)
        up_to = np.bincount(places, minlength=len(self._line.times)).cumsum()
        stops = counts.cumsum()
        first, stop = trials.spread(stops - counts), trials.spread(stops)

        def before(edge: Edge) -> Positions:
            """An edge at an event has before it what the source printed earlier in that instant."""
            return times.searchsorted(edge.times) if edge.positions is None else up_to.take(edge.positions)

        if column.window:
            stop = np.minimum(stop, before(window.closes))
        if column.value or not column.window:
            in_trial = np.minimum(up_to.take(trials.following), times.searchsorted(trials.offsets, "right"))
            stop = np.minimum(stop, in_trial)
        if column.value:
            first = np.maximum(first, before(window.opens))
        return np.where(first < stop, first if column.value else stop - 1, -1)

    @cached_property
    def _stored(self) -> StoredValues:
        return StoredValues(self._sessions, self._line, self._trials)

    @cached_property
    def _times(self) -> Times:
        return np.array([each.time for each in self._prints], np.int64) + self._line.shifts.take(
            self._session
        )

    @cached_property
    def _places(self) -> Positions:
        """How many of the timeline's events come before each print."""
        line = self._line
        places = line.times.searchsorted(self._times, "right")
        has_order = np.array([each.follows is not None for each in self._prints], bool)
        [tied] = (has_order & (line.times.take(places - 1) == self._times)).nonzero()
        firsts = line.times.searchsorted(self._times[tied])
        kinds = [name.partition(":")[0] for name in line.names]
        for at, session, first in zip(
            tied.tolist(), self._session[tied].tolist(), firsts.tolist(), strict=True
        ):
            renamed, follows = self._sessions[session].values.renamed, self._prints[at].follows or ()
            earlier = {event for raw in follows for event in renamed.get(raw, [raw.partition(":")[0]])}
            instant = line.codes[first : places[at]].tolist()
            places[at] = max(
                (p for p, code in enumerate(instant, first + 1) if kinds[code] in earlier), default=first
            )
        return np.maximum.accumulate(places)
