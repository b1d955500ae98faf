"""A recording's events, as columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rigline.errors import RiglineError, suggest
from rigline.events.values import NO_VALUES, Values, join_values

SECOND = 1_000_000
MAX_SECONDS = 366 * 86_400
"""The longest that a session can be."""
STANDARD_EVENTS = ("cue_on", "cue_off", "magazine_in", "magazine_out", "lever_press", "lick", "reward")
"""The events that the built-in paradigms count."""
DAY_BEGINS = "session_start"
"""The first event of a home cage's or feeder's day. It makes a quiet day a count of 0, and not empty."""
DAY_ENDS = "day_end"
"""In the last microsecond of a home cage's day that another follows. An open visit lasts to its end."""
_SYNC = re.compile(r"(?<![A-Za-z])(?i:r?sync)(?![A-Za-z])|(?:Sync|(?<![A-Za-z])[Rr]?sync)(?![a-z])")
"""The word alone in any case, or as a part of a name such as `SyncPulse` or `cameraSync`."""

Times = NDArray[np.int64]
"""Microseconds on the device's clock."""

Ending = Literal["finished", "aborted", "cut_off"]
"""How a recording ended. `cut_off`: its file or stream stops in the middle."""


def to_microseconds(seconds: ArrayLike) -> Times:
    """Seconds as whole microseconds, rounded to the nearest."""
    return np.rint(np.asarray(seconds, dtype=np.float64) * SECOND).astype(np.int64)


def is_sync(name: str) -> bool:
    """Whether an event is a sync pulse, and so no behaviour: `sync` or `rsync` is a word of its name."""
    return bool(_SYNC.search(name.partition(":")[0]))


def recode(codes: NDArray[np.int32], new: list[int]) -> NDArray[np.int32]:
    """Replace each code with its entry in `new`."""
    return np.array(new, np.int32).take(codes)


@dataclass(frozen=True, slots=True, eq=False)
class Events:
    """Events in time order; those that share a time keep their source's order.

    `codes` index `names`. A name is `event` or `event:label`, such as `cue_on:CS+`; before a profile names
    them, names are the source's own, such as `code_5`. The record is complete up to `until`, and `ongoing`
    says that more may follow. Times are microseconds.

    >>> events = Events.from_pairs([(1.0, "cue_on:CS+"), (2.5, "lick"), (4.0, "lick")])
    >>> (events.times_of("lick") / SECOND).tolist()
    [2.5, 4.0]
    """

    times: Times
    codes: NDArray[np.int32]
    names: tuple[str, ...]
    until: int
    ongoing: bool = False
    values: Values = NO_VALUES
    """The named numbers and words that the rig gave beside its events."""
    known: frozenset[str] | None = None
    """If set, asking for any other event is an error. It catches a name that a person mistyped."""

    @classmethod
    def from_columns(
        cls,
        times: ArrayLike,
        codes: ArrayLike,
        names: Sequence[str],
        until: int = 0,
        values: Values = NO_VALUES,
    ) -> Self:
        """Build from microseconds in any order. `until` is raised to the last event's time."""
        at, kinds = np.asarray(times, dtype=np.int64), np.asarray(codes, dtype=np.int32)
        if (at[1:] < at[:-1]).any():
            order = np.argsort(at, kind="stable")
            at, kinds = at[order], kinds[order]
        return cls(at, kinds, tuple(names), max(until, int(at[-1])) if len(at) else until, values=values)

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[float, str]], until: float = 0.0) -> Self:
        """Build from (seconds, name) pairs in any order. `until` is in seconds too."""
        index: dict[str, int] = {}
        rows = [(seconds, index.setdefault(name, len(index))) for seconds, name in pairs]
        times = to_microseconds([seconds for seconds, _ in rows])
        return cls.from_columns(times, [code for _, code in rows], list(index), round(until * SECOND))

    @classmethod
    def concat(cls, parts: Sequence["Events"]) -> Self:
        """Merge events that may each have their own table of names."""
        if not parts:
            return cls.from_pairs([])
        index: dict[str, int] = {}
        codes = []
        for part in parts:
            new = [index.setdefault(name, len(index)) for name in part.names]
            codes.append(part.codes if new == list(range(len(new))) else recode(part.codes, new))
        times = np.concatenate([part.times for part in parts])
        until, values = max(part.until for part in parts), join_values([part.values for part in parts])
        return cls.from_columns(times, np.concatenate(codes), list(index), until, values)

    def __len__(self) -> int:
        return len(self.times)

    def counts(self) -> dict[str, int]:
        """The number of events of each name, for the names that occur."""
        counts = np.bincount(self.codes).tolist()
        return {self.names[code]: count for code, count in enumerate(counts) if count}

    def mask(self, name: str) -> NDArray[np.bool_]:
        """Which events are `name`. `cue_on` matches every label; `cue_on:CS+` matches one."""
        if self.known is not None and (event := name.partition(":")[0]) not in self.known:
            raise RiglineError(f"There is no event {event!r}. {suggest(event, self.known)}")
        return self._having([name in (known, known.partition(":")[0]) for known in self.names])

    def times_of(self, name: str) -> Times:
        """The times of an event in microseconds, in order. A name without a label matches every label."""
        return self.times.compress(self.mask(name))

    def times_among(self, names: Collection[str]) -> Times:
        """The times, in microseconds, of the events that have exactly one of these names, label included."""
        return self.times.compress(self._having([known in names for known in self.names]))

    def labelled(self, event: str) -> tuple[Times, NDArray[np.str_]]:
        """The times of an event in microseconds, and the label of each, which is "" where it has none."""
        [chosen] = self.mask(event).nonzero()
        labels = np.array([name.partition(":")[2] for name in self.names], dtype=np.str_)
        return self.times[chosen], labels[self.codes[chosen]]

    def _having(self, wanted: list[bool]) -> NDArray[np.bool_]:
        return np.array(wanted, np.bool_).take(self.codes)

    def take(self, chosen: NDArray[np.bool_] | slice) -> Self:
        """The events that a mask or slice selects. The names and `until` stay as they are."""
        return replace(self, times=self.times[chosen], codes=self.codes[chosen])

    def so_far(self, until: int) -> Self:
        """The recording as it stood at a time in microseconds, marked as ongoing."""
        seen = self.take(slice(int(np.searchsorted(self.times, until, side="right"))))
        return replace(seen, until=until, ongoing=True, values=self.values.split(until)[0])
