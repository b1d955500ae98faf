"""Values: the named numbers and words that a rig prints or stores beside its events."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import msgspec
from msgspec.structs import replace

from rigline.events.samples import Samples

Value = float | str
"""A number or a word. True and false are 1 and 0."""

MAX_NAMES_A_PRINT = 500
MAX_CHARACTERS = 200
"""Of a value's name, and of a word."""

_PIECE_BYTES = 100_000
_SLOT = re.compile(r"([A-Za-z])\s*[\[(]\s*(\d{1,9})\s*[\])]", re.ASCII)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_CONSTANTS: dict[str, Value | None] = {"true": 1.0, "false": 0.0, "null": None, "nan": None, "": None}


class Print(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Values that a rig gave at one moment."""

    time: Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
    """Microseconds on the clock of the events."""
    values: dict[str, Value]
    follows: tuple[str, ...] | None = None
    """The raw events of the same instant that the source has before it. None stands for all of them."""


class Slots(msgspec.Struct, frozen=True, array_like=True):
    """A MED-PC array. Its slots past `filled`, up to `length`, hold 0."""

    filled: list[float]
    length: int

    def at(self, slot: int) -> float | None:
        """What a slot holds, or None if the array is shorter."""
        return self.filled[slot] if slot < len(self.filled) else 0.0 if slot < self.length else None


class Values(msgspec.Struct, frozen=True, omit_defaults=True):
    """A recording's values, by how the rig ties them to trials. See docs/events.md."""

    prints: list[Print] = []
    """Those with a time, in order."""
    by_trial: dict[str, list[Value | None]] = {}
    """Those stored for each of the rig's own trials."""
    trial_starts: list[int] = []
    """When each of those trials began, in microseconds. Empty if the rig does not say."""
    once: dict[str, Value] = {}
    """Those stored once for the session."""
    arrays: dict[str, Slots] = {}
    """MED-PC's arrays that hold no events, which may be counters or have a slot for each trial."""
    variables: dict[str, Value | None] = {}
    """Filled by a profile: its `[variables]`, under its own names."""
    renamed: dict[str, list[str]] = {}
    """Filled by a profile: the events that each raw name in `Print.follows` has become."""
    parts: "list[tuple[int, Values]]" = []
    """For a session in parts whose rig numbers its trials but does not time them: when each part begins, in
    microseconds, and its values on its own clock. Each part counts its trials from the first again."""
    samples: Samples | None = None
    """A track's positions, or an activity monitor's running totals."""

    def __bool__(self) -> bool:
        stored = self.by_trial or self.trial_starts or self.once or self.arrays or self.parts or self.samples
        return bool(self.prints or stored or self.variables)

    def count(self) -> int:
        """How many values there are, without an array's unused slots."""
        printed, slots = (each.values for each in self.prints), (each.filled for each in self.arrays.values())
        return (
            len(self.once)
            + sum(map(len, printed))
            + sum(map(len, slots))
            + sum(map(len, self.by_trial.values()))
        )

    def names(self) -> list[str]:
        """The name of every value, once each."""
        printed = (name for each in self.prints for name in each.values)
        of_parts = (name for _, part in self.parts for name in part.arrays)
        return list(dict.fromkeys([*printed, *self.by_trial, *self.once, *self.arrays, *of_parts]))

    def of_session(self, name: str) -> Value | None:
        """A value as it stood at the session's end, or a slot such as `C[7]`. None if there is none."""
        if slot := _SLOT.fullmatch(name):
            array = self.arrays.get(slot[1].upper())
            return array.at(int(slot[2])) if array else None
        if name in self.once:
            return self.once[name]
        printed = (each.values[name] for each in reversed(self.prints) if name in each.values)
        stored = (value for value in reversed(self.by_trial.get(name, [])) if value is not None)
        return next(printed, next(stored, None))

    def split(self, time: int) -> tuple["Values", "Values"]:
        """Those up to and including a time, and the prints after it."""
        if not self.prints:
            return self, NO_VALUES
        earlier = [each for each in self.prints if each.time <= time]
        return replace(self, prints=earlier), Values(self.prints[len(earlier) :])

    def shifted(self, microseconds: int) -> "Values":
        """The same values on a clock that shows this much more."""
        prints = [replace(each, time=each.time + microseconds) for each in self.prints]
        starts = [time + microseconds for time in self.trial_starts]
        parts = [(start + microseconds, part) for start, part in self.parts]
        samples = self.samples and self.samples.shifted(microseconds)
        return replace(self, prints=prints, trial_starts=starts, parts=parts, samples=samples)

    def pieces(self) -> Iterator["Values"]:
        """A live source's values, in parts that each fit in a bus message."""
        prints, size = list[Print](), 0
        for each in self.prints:
            if size > _PIECE_BYTES:
                yield Values(prints)
                prints, size = [], 0
            prints.append(each)
            size += len(msgspec.msgpack.encode(each))
        if prints:
            yield Values(prints)
        if self.once:
            yield Values(once=self.once)


NO_VALUES = Values()


def join_values(parts: Sequence[Values]) -> Values:
    """The values of batches or recordings that follow each other on one clock.

    Several parts' `arrays` are left out, since nothing shows where the trials of one part end.
    """
    if len(parts := [part for part in parts if part]) < 2:
        return parts[0] if parts else NO_VALUES
    lengths = [max([len(part.trial_starts), *map(len, part.by_trial.values())]) for part in parts]
    by_trial = {
        name: [
            value
            for part, length in zip(parts, lengths, strict=True)
            for value in (part.by_trial.get(name, []) + [None] * length)[:length]
        ]
        for name in dict.fromkeys(name for part in parts for name in part.by_trial)
    }
    sampled = [part.samples for part in parts if part.samples]
    return Values(
        samples=Samples.concat(sampled) if sampled else None,
        prints=sorted((each for part in parts for each in part.prints), key=lambda each: each.time),
        by_trial=by_trial,
        trial_starts=[time for part in parts for time in part.trial_starts],
        once={name: value for part in parts for name, value in part.once.items()},
        variables={name: value for part in parts for name, value in part.variables.items()},
        renamed={name: events for part in parts for name, events in part.renamed.items()},
    )


def as_value(given: object) -> Value | None:
    """A number, truth value or text as a value. None for what is neither, such as a list or NaN."""
    if isinstance(given, str):
        text = given.replace("\0", "").strip()[:MAX_CHARACTERS]
        return as_value(float(text)) if _NUMBER.fullmatch(text) else _CONSTANTS.get(text.lower(), text)
    if isinstance(given, int | float) and abs(given) < 1e300 and not math.isnan(given):
        return float(given)
    return None


def as_values(given: Mapping[str, object]) -> dict[str, Value]:
    """The entries of a mapping that are values, up to the limit for one print."""
    entries = ((name[:MAX_CHARACTERS], as_value(each)) for name, each in given.items())
    return dict([(name, value) for name, value in entries if value is not None][:MAX_NAMES_A_PRINT])


def value_text(value: Value) -> str:
    """A value as a factor's level: 3.0 is `3`."""
    return value if isinstance(value, str) else f"{value + 0.0:.15g}"
