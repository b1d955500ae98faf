"""Visits, such as to the magazine, from a sensor's in and out edges."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rigline.events.columns import SECOND, Events, Times
from rigline.events.cues import Windows

_NEVER = 2**62


@dataclass(frozen=True, slots=True, eq=False)
class Visits:
    """Visits in order, in microseconds. They never overlap, and may have no length."""

    starts: Times
    ends: Times
    repaired: int
    """How many edges had no partner."""
    timed: bool
    """False if the source logged entries but no exit, so that lengths are unknown."""
    settled: int
    """Nothing that is still to come can change the visits before this time."""

    def seconds_in(self, windows: Windows) -> NDArray[np.float64]:
        """The seconds spent inside during each window."""
        return (self._time_before(windows.offsets) - self._time_before(windows.onsets)) / SECOND

    def inside_at(self, times: Times) -> NDArray[np.bool_]:
        """Whether the animal was inside at each of these times, in microseconds."""
        return self._time_left(times)[1] > 0

    def _time_before(self, times: Times) -> Times:
        begun, left = self._time_left(times)
        return np.asarray(np.append(0, np.cumsum(self.ends - self.starts))[begun] - left)

    def _time_left(self, times: Times) -> tuple[NDArray[np.intp], Times]:
        """How many visits have begun by each time, and how long the last of them still lasts."""
        begun = np.searchsorted(self.starts, times, side="right")
        return begun, np.where(begun > 0, np.maximum(np.append(0, self.ends)[begun] - times, 0), 0)


def find_visits(events: Events, enter: str = "magazine_in", leave: str = "magazine_out") -> Visits:
    """Pair entries with exits to make visits. An edge with no partner is repaired by the Panayi lab's rule.

    An exit before any entry means inside since time 0. The first of two entries, the second of two exits,
    and a last entry with no exit each become a visit of no length. When an entry and an exit share a time,
    the entry goes first unless the animal is already inside.
    """
    entries, exits = events.times_of(enter), events.times_of(leave)
    if len(exits) == 0:
        # Until a first exit, or proof that none is logged, the animal may have been inside all along.
        logs_none = len(entries) > 1 and all(name.partition(":")[0] != leave for name in events.names)
        settled = 0 if events.ongoing and not logs_none else events.until
        return Visits(entries, entries, repaired=0, timed=len(entries) == 0, settled=settled)

    visits = pair_edges(entries, exits, np.array([-_NEVER]), np.zeros(1, np.int64))
    if events.ongoing and visits.settled < _NEVER:
        return replace(visits, repaired=visits.repaired - 1)
    return replace(visits, settled=events.until)


def pair_edges(entries: Times, exits: Times, beginnings: Times, zeros: Times) -> Visits:
    """The visits of sessions that lie end to end on one clock, by the rule of `find_visits`.

    Each session has the edges from its entry in `beginnings` to the next, and its own time 0 in `zeros`.
    `settled` is the last edge if that leaves the animal inside, and otherwise never.
    """
    edges = np.concatenate([entries, exits])
    if len(edges) == 0:
        return Visits(edges, edges, repaired=0, timed=True, settled=_NEVER)
    order = edges.argsort(kind="stable")
    edges = edges.take(order)
    [bounds] = np.concatenate([[True], edges[1:] != edges[:-1], [True]]).nonzero()
    moments, entered = edges.take(bounds[:-1]), np.append(0, (order < len(entries)).cumsum()).take(bounds)
    ins = entered[1:] - entered[:-1]
    outs = bounds[1:] - bounds[:-1] - ins
    is_first = np.zeros(len(moments) + 1, bool)
    is_first[moments.searchsorted(beginnings)] = True
    is_first = is_first[:-1]
    # A moment with as many entries as exits leaves the animal where it was.
    deciding = np.maximum.accumulate(np.arange(len(moments)) * ((ins != outs) | is_first))
    inside_after = (ins > outs).take(deciding)
    began_inside = is_first & (outs > ins)
    ends_visit = np.append(False, inside_after[:-1]) & ~is_first & (outs > 0)
    spare_ins, spare_outs = ins - inside_after, outs - (ends_visit | began_inside)
    is_closed = np.append(ends_visit[1:], False)

    per_moment = began_inside + np.maximum(spare_ins, spare_outs) + inside_after
    stops, starts = per_moment.cumsum(), moments.repeat(per_moment)
    ends = starts.copy()
    ends[stops.compress(is_closed) - 1] = moments.compress(ends_visit)
    [early] = began_inside.nonzero()
    own_zeros = zeros[beginnings.searchsorted(moments[early], "right") - 1]
    starts[stops[early] - per_moment[early]] = np.minimum(own_zeros, moments[early])
    unpaired = np.abs(spare_ins - spare_outs).sum() + np.count_nonzero(inside_after & ~is_closed)
    settled = int(moments[-1]) if inside_after[-1] else _NEVER
    return Visits(starts, ends, repaired=int(unpaired) + len(early), timed=True, settled=settled)


def deciding_edges(
    events: Events, time: int, enter: str = "magazine_in", leave: str = "magazine_out"
) -> NDArray[np.bool_]:
    """Mark the entries and exits that `find_visits` needs to give the same visits from `time` on.

    They begin at the last earlier moment that put the animal inside or outside, whatever came before.
    """
    entries, exits = events.mask(enter), events.mask(leave)
    earlier = (entries | exits) & (events.times < time)
    moments, moment_of = np.unique(events.times[earlier], return_inverse=True)
    deciding = moments[np.bincount(moment_of, np.where(entries[earlier], 1, -1), len(moments)) != 0]
    return (entries | exits) & (events.times >= deciding[-1] if len(deciding) else True)
