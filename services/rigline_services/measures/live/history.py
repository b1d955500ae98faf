"""A running session's events in memory: small, as they may stay until its end, and quick to give whole."""

import numpy as np
from numpy.typing import NDArray

from rigline.events import Events
from rigline.events.packing import Planes, join_planes

_MOST_LOOSE_PARTS = 100
_MOST_LOOSE_EVENTS = 50_000


class History:
    """Gathers batches. Older events are kept as time steps and codes, in 3 to 5 bytes each."""

    def __init__(self, first: Events | None = None) -> None:
        self._steps: list[NDArray[np.integer]] = []
        self._codes: list[NDArray[np.integer]] = []
        self._last = 0
        self._recent = Events.from_pairs([]) if first is None else first
        """The newest events and all names so far. Names keep their order, so older codes stay right."""
        self._loose: list[Planes] = []
        self._earliest: int | None = None

    def add(self, part: Planes) -> None:
        """Add a batch's events."""
        self._loose.append(part)
        if len(self._loose) > _MOST_LOOSE_PARTS:
            self._gather()

    def events(self) -> Events:
        """Return all the events so far."""
        self._gather()
        recent = self._recent
        if not self._steps:
            return recent
        times = np.concatenate([*self._steps, self._steps_of(recent)], dtype=np.int64)
        codes = np.concatenate([*self._codes, recent.codes], dtype=np.int32)
        return Events.from_columns(times.cumsum(out=times), codes, recent.names, recent.until, recent.values)

    def take_earliest(self) -> int | None:
        """The time of the earliest event or value that was added since this was last called, if any was."""
        self._gather()
        earliest, self._earliest = self._earliest, None
        return earliest

    def _gather(self) -> None:
        if self._loose:
            new = join_planes(self._loose)
            firsts = [*new.times[:1].tolist(), *(each.time for each in new.values.prints)]
            self._earliest = min(
                firsts if self._earliest is None else [self._earliest, *firsts], default=None
            )
            self._recent, self._loose = Events.concat([self._recent, new]), []
        if len(recent := self._recent) > _MOST_LOOSE_EVENTS:
            self._steps.append(_narrowed(self._steps_of(recent)))
            self._codes.append(_narrowed(recent.codes))
            self._last = int(recent.times[-1])
            self._recent = Events.from_columns([], [], recent.names, recent.until, recent.values)

    def _steps_of(self, recent: Events) -> NDArray[np.int64]:
        return np.diff(recent.times, prepend=self._last)


def _narrowed(numbers: NDArray[np.integer]) -> NDArray[np.integer]:
    """The numbers in the smallest type that holds them. A late batch's negative step stays wide."""
    fits = numbers.min() >= 0 and numbers.max() < 2**32
    return numbers.astype(np.min_scalar_type(numbers.max())) if fits else numbers
