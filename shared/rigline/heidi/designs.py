"""Designs as a researcher types them: `training: 20 A+, 20 AB- | test: A?, B?`."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rigline.errors import InputError

MAX_TRIALS = 10_000
MAX_STIMULI = 12
DEFAULT_OUTCOME = "US"

_NAME = r"\([^()]{1,40}\)|CS\d*|[A-Z][a-z0-9_]{0,39}|[a-z][a-z0-9_]{0,39}"
_TRIAL = re.compile(
    rf"(?:(?P<count>\d{{1,9}})\s*(?:[x×*]\s+|[×*]|x(?=[A-Z(]))?)?(?P<cues>(?:(?>{_NAME})[\s&]*)+)"
    r"(?:(?P<mark>[-+?−–])|-?>\s*(?P<outcome>\([^()]{1,40}\)|\w{1,40}))"
)
_HELP = "Write trials as in 20 A+ (reinforced), 20 AB- (not), 20 L>Pellet (a named outcome) or A? (a probe)"


@dataclass(frozen=True)
class TrialType:
    """One kind of trial in a phase: its cues, and the outcome that follows them, if any."""

    phase: str
    cues: tuple[str, ...]
    outcome: str | None = None
    probe: bool = False
    """A probe shows what has been learnt, and changes nothing."""


@dataclass(frozen=True, eq=False)
class Design:
    """A sequence of trials for one group."""

    types: tuple[TrialType, ...]
    order: NDArray[np.intp]
    """Each trial's place in `types`."""

    @cached_property
    def cues(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cue for kind in self.types for cue in kind.cues))

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(kind.outcome for kind in self.types if kind.outcome))

    @cached_property
    def probes(self) -> NDArray[np.bool_]:
        """Whether each trial is a probe."""
        return np.array([kind.probe for kind in self.types])[self.order]

    def present(self, stimuli: tuple[str, ...], *, with_outcomes: bool = True) -> NDArray[np.bool_]:
        """Whether each of these stimuli occurs in each trial, as [trial, stimulus]."""
        shown = [(*kind.cues, kind.outcome) if with_outcomes else kind.cues for kind in self.types]
        return np.array([[stimulus in own for stimulus in stimuli] for own in shown])[self.order]


def parse_design(text: str, source: str = "the design") -> Design:
    """Read a design from text such as `10 A+ | 10 AB+ | A?, B?`. Raises `InputError`.

    `|`, `;` or a new line ends a phase. Trials joined by commas are mixed evenly, and `then` puts them in
    order.
    """
    types: dict[TrialType, int] = {}
    order: list[int] = []
    phases = [phase for phase in _split(re.sub(r"(?m)^[ \t]*#.*", "", text), r"[|;\n]") if phase]
    for number, phase in enumerate(phases, 1):
        *named, trials = _split(phase, ":")
        name = ":".join(named) or f"phase {number}"
        for run in _split(trials, r"\bthen\b"):
            mixed = [_trial(word, name, source) for word in _split(run, ",") if word]
            if not mixed:
                raise InputError(source, f"there are no trials. {_HELP}", name[:40])
            if len(order) + sum(count for count, _ in mixed) > MAX_TRIALS:
                raise InputError(source, f"a design may have up to {MAX_TRIALS:,} trials")
            places = [
                ((repeat + 0.5) / count, position, types.setdefault(kind, len(types)))
                for position, (count, kind) in enumerate(mixed)
                for repeat in range(count)
            ]
            order += [kind for _, _, kind in sorted(places)]
    if not order:
        raise InputError(source, f"there are no trials. {_HELP}")
    return Design(tuple(types), np.array(order))


def stimuli_of(designs: list[Design]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The cues and the outcomes of some groups' designs."""
    cues = tuple(dict.fromkeys(cue for design in designs for cue in design.cues))
    outcomes = tuple(dict.fromkeys(name for design in designs for name in design.outcomes)) or (
        DEFAULT_OUTCOME,
    )
    if both := set(cues) & set(outcomes):
        raise InputError("the design", f"{min(both)!r} is both a cue and an outcome")
    if len(cues) + len(outcomes) > MAX_STIMULI:
        raise InputError(
            "the design", f"there are {len(cues + outcomes)} stimuli, and the limit is {MAX_STIMULI}"
        )
    return cues, outcomes


def _split(text: str, separator: str) -> list[str]:
    """Split at each separator that is not inside a bracketed name."""
    return [part.strip() for part in re.split(rf"(?:{separator})(?![^()]{{0,40}}\))", text)]


def _trial(word: str, phase: str, source: str) -> tuple[int, TrialType]:
    match = _TRIAL.fullmatch(word) if len(word) <= 500 else None
    if match is None:
        raise InputError(source, f"{word[:60]!r} is not a trial. {_HELP}", phase[:40])
    cues = tuple(name.strip("()") for name in re.findall(_NAME, match["cues"]))
    if len(set(cues)) < len(cues):
        cause = f"{word[:60]!r} has a cue twice. Each capital starts a cue; put a longer name in brackets"
        raise InputError(source, cause, phase[:40])
    if (count := int(match["count"] or 1)) == 0:
        raise InputError(source, f"{word[:60]!r} has a count of 0", phase[:40])
    outcome = DEFAULT_OUTCOME if match["mark"] == "+" else match["outcome"] and match["outcome"].strip("()")
    return count, TrialType(phase, cues, outcome, match["mark"] == "?")
