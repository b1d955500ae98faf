"""Many sessions' events end to end, so that one search finds something for every trial of them all."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.events import Events, Times

Positions = NDArray[np.intp]
_NEVER = 2**62
_LONG = 2000
"""A session with more events is filtered alone."""
_RUN = 30_000
"""About as many events as fit the processor's cache."""


class Track:
    """The events of one kind on a timeline, and its last, which never comes."""

    def __init__(self, times: Times, is_own: NDArray[np.bool_]) -> None:
        self._all_times, self._is_own = times, is_own
        [self.positions] = is_own.nonzero()

    @cached_property
    def times(self) -> Times:
        return self._all_times.take(self.positions)

    def before(self, positions: Positions) -> Positions:
        """How many of these events come before each position."""
        return self._counts.take(positions).astype(np.intp)

    @cached_property
    def _counts(self) -> NDArray[np.int32]:
        return np.append(False, self._is_own).cumsum(dtype=np.int32)


class Timeline:
    """The events of some sessions, one session after another, and a last one that never comes.

    Each session's clock is moved by its `shifts` entry, which leaves `gap` microseconds before and after it.
    A window that reaches no further than that therefore never holds another session's events.
    """

    def __init__(self, sessions: Sequence[Events], wanted: Collection[str] | None, gap: int) -> None:
        """Keep the events that `wanted` names, with or without their label. None keeps all."""
        lists = dict.fromkeys(each.names for each in sessions)
        present = dict.fromkeys(name for names in lists for name in names)
        self.names = ["", *(name for name in present if wanted is None or _is_among(name, wanted))]
        """Of each code. No event has the code 0."""
        code, dtype = {name: at for at, name in enumerate(self.names)}, np.min_scalar_type(len(self.names))
        tables = {names: np.array([code.get(name, 0) for name in names], dtype) for names in lists}
        times, codes, counts = zip(*_kept_events(sessions, tables), strict=True)
        self.codes = np.concatenate([*codes, np.zeros(1, dtype)])
        self.times: Times = np.concatenate([*times, [0]])
        sizes = np.concatenate(counts)
        self.stops: Positions = sizes.cumsum()
        """Where each session's events stop."""
        untils = np.array([each.until for each in sessions], np.int64)
        others = _times_of_values(sessions)
        earliest = min([int(self.times.min()), *others])
        stride = max([int(self.times.max()), int(untils.max()), *others]) - earliest + gap + 1
        if stride * len(sessions) > _NEVER and len(sessions) > 1:
            raise RiglineError("These sessions are too many or too long to be scored together.")
        self.shifts: Times = np.arange(len(sessions)) * min(stride, _NEVER)
        self.beginnings: Times = self.shifts + earliest
        """For each session, a time that none of its events and values comes before."""
        self.untils: Times = self.shifts + untils
        self.times[:-1] += self.shifts.repeat(sizes)
        self.times[-1] = _NEVER
        self._tracks: dict[tuple[str, ...], Track] = {}

    def track(self, *wanted: str) -> Track:
        """The events of these names. A name without a label matches every label."""
        if wanted not in self._tracks:
            is_own = self.codes == 0
            for code, name in enumerate(self.names):
                if _is_among(name, wanted):
                    is_own |= self.codes == code
            self._tracks[wanted] = Track(self.times, is_own)
        return self._tracks[wanted]


def _kept_events(
    sessions: Sequence[Events], tables: dict[tuple[str, ...], NDArray[np.integer]]
) -> Iterator[tuple[Times, NDArray[np.integer], Positions | list[int]]]:
    """For runs of sessions: the times and new codes of the events to keep, and how many each session has."""
    sizes = np.array([len(each.codes) for each in sessions])
    stops = sizes.cumsum()
    # Short sessions are joined, to save calls. Copying a long one would cost more than that saves.
    is_cut = (sizes[1:] > _LONG) | (sizes[:-1] > _LONG) | (stops[1:] // _RUN != stops[:-1] // _RUN)
    for first, stop in pairwise([0, *(is_cut.nonzero()[0] + 1).tolist(), len(sessions)]):
        run = sessions[first:stop]
        times = np.concatenate([each.times for each in run]) if len(run) > 1 else run[0].times
        codes = np.concatenate([tables[each.names].take(each.codes) for each in run])
        [kept] = (codes != 0).nonzero()
        counts = (
            np.diff(kept.searchsorted(sizes[first:stop].cumsum()), prepend=0) if len(run) > 1 else [len(kept)]
        )
        yield times.take(kept), codes.take(kept), counts


def _times_of_values(sessions: Sequence[Events]) -> list[int]:
    """When the rig's own trials began, and when it made each session's first and last print."""
    printed = [each.values.prints for each in sessions if each.values.prints]
    starts = [time for each in sessions for time in each.values.trial_starts]
    return [prints[0].time for prints in printed] + [prints[-1].time for prints in printed] + starts


def _is_among(name: str, wanted: Collection[str]) -> bool:
    return name in wanted or name.partition(":")[0] in wanted
