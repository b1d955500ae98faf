"""What is usual for a program, over all animals: how long it runs, and which variables it saves."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from rigline.events.statuses import COMPLETE
from rigline.sessions.facts import Recording
from rigline.sessions.parts import follows_closely
from rigline.sessions.runs import Run, own_status
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Record

_FIXED_SPREAD, _FIXED_SHARE, _FIXED_LEAST = 0.1, 0.75, 3
_STUB = 0.25


class Usual(Record, frozen=True):
    """A program's usual session. It is rounded, as each change has all its animals looked at again."""

    length: float = 0.0
    """The median in seconds, to two digits."""
    fixed: bool = False
    """Whether nearly all sessions have that length."""
    variables: str = ""
    whole: float = 0.0
    """The length of nearly all lone runs but two, which may be one session under two names. Otherwise 0."""


def count_lengths(runs: Sequence[Run], scope: Scope) -> None:
    """Add one animal's runs, which are in order of time, to their programs' totals."""
    runs = [run for run in runs if not run.duplicate]
    close = {run.key for pair in pairwise(runs) if follows_closely(*pair) for run in pair}
    for run in runs:
        found = run.recording
        if own_status(found) == COMPLETE and run.flag("counts") is not False:
            scope.count(program := _program(found), f"all {found.duration:.2g}")
            if run.key not in close:
                scope.count(program, f"alone {found.duration:.3g}")
            if found.variables:
                scope.count(program, f"variables {found.variables}")


def publish_usual(totals: Counter[str], scope: Scope) -> None:
    """Offer a program's `Usual`, and the median length of its runs that had no other close by."""
    by_kind: dict[str, dict[str, int]] = {"all": {}, "alone": {}, "variables": {}}
    for label, count in totals.items():
        kind, _, value = label.partition(" ")
        by_kind[kind][value] = count
    lengths, saved = by_kind["all"], by_kind["variables"]
    median = _median(lengths)
    # Parts and false starts are short whatever the program, so they say nothing about its length.
    full = {
        float(value): count for value, count in by_kind["alone"].items() if float(value) >= _STUB * median
    }
    fixed = _count_near(median, full) >= max(_FIXED_LEAST, _FIXED_SHARE * sum(full.values()))
    alone = _median(by_kind["alone"])
    is_whole = _count_near(alone, full) >= max(2, _FIXED_SHARE * (sum(full.values()) - 2))
    whole = median if fixed else float(f"{alone:.2g}") * is_whole
    variables = max(saved, key=lambda letters: (saved[letters], len(letters), letters), default="")
    scope.publish("usual", Usual(median, fixed, variables, whole))
    scope.publish("alone", alone)


def _count_near(length: float, counts: Mapping[float, int]) -> int:
    return sum(count for value, count in counts.items() if abs(value - length) <= _FIXED_SPREAD * length)


def usual_for(recording: Recording, scope: Scope) -> Usual:
    """What is usual for a recording's program."""
    return scope.look_up(_program(recording), "usual", Usual) or Usual()


def unbroken_length(recording: Recording, scope: Scope) -> float:
    """Seconds that the program runs when it is not interrupted, or 0 if no run shows it."""
    return scope.look_up(_program(recording), "alone", float) or 0.0


def _program(recording: Recording) -> str:
    return _program_scope(recording.project, recording.paradigm, recording.task, recording.program)


_program_scope = lru_cache(256)(Step.LENGTHS.scope)


def _median(counts: Mapping[str, int]) -> float:
    """Of two in the middle, the longer."""
    left = sum(counts.values()) // 2
    for value in sorted(counts, key=float):
        if (left := left - counts[value]) < 0:
            return float(value)
    return 0.0
