"""Short runs under two names that are alike, as when a name is typed again after an interruption."""

from collections.abc import Sequence
from itertools import pairwise

from rigline.sessions.asking import amending, confirming, described, length, question
from rigline.sessions.lengths import usual_for
from rigline.sessions.names import box_name, nearly_same_parts, one_slip_apart
from rigline.sessions.parts import LEAST_SHARE, MOST_SHARE, chronology, follows_closely
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Change

_FALSE_START = 0.25
"""A run under this share of the usual length may be a false start."""


def check_short_runs(counting: Sequence[Sequence[Run]], scope: Scope) -> None:
    """Look for short runs among one animal's sessions that count, each given as its parts."""
    shares = [sum(_share(run, scope) for run in parts) for parts in counting]
    if shares and max(shares) < _FALSE_START:
        for first, *_ in counting:
            _ask_if_false_start(first, scope)
    for (run, *_), share in zip(counting, shares, strict=True):
        if share < LEAST_SHARE and (found := run.recording).rig and found.timed:
            scope.send(Step.SHORT_RUNS.scope(found.project, box_name(found.rig), run.date), run)


def ask_about_parts(runs: Sequence[Run], scope: Scope) -> None:
    """Ask about two short runs in one box that would make one session if they had one name."""
    for earlier, later in pairwise(sorted(runs, key=chronology)):
        first, rest = earlier.recording, later.recording
        fit = (
            follows_closely(earlier, later)
            and LEAST_SHARE <= _share(earlier, scope) + _share(later, scope) <= MOST_SHARE
        )
        if not (fit and _alike(first.subject or "", rest.subject or "")) or later.settled("parts"):
            continue
        joins = [
            amending(
                key,
                f"They are one session of {name}",
                [(first, Change(subject=name)), (rest, Change(subject=name, continues=True))],
            )
            for key, name in (("first", first.subject), ("second", rest.subject))
        ]
        scope.give(
            question(
                "parts",
                [first, rest],
                f"Are the runs of {first.subject} and {rest.subject} in box {rest.rig} one session?",
                evidence=f"Together they have the usual length: {described(first)}; {described(rest)}.",
                default="They are sessions of two animals.",
                answers=[*joins, confirming("parts", "They are two animals' sessions", [rest])],
            )
        )


def _share(run: Run, scope: Scope) -> float:
    """Where a program's length varies, or the run goes on, it is never short."""
    whole = usual_for(run.recording, scope).whole
    return run.recording.duration / whole if whole and run.recording.ending != "running" else 1.0


def _alike(one: str, other: str) -> bool:
    return one != other and (nearly_same_parts(one, other) or one_slip_apart(one, other))


def _ask_if_false_start(run: Run, scope: Scope) -> None:
    """A run that is stopped because its name is wrong is all that there is of that name."""
    found, usual = run.recording, usual_for(run.recording, scope)
    if not usual.fixed or run.settled("parts") or run.flag("counts") or found.restart_resets:
        return
    scope.give(
        question(
            "parts",
            [found],
            f"Is the run of {found.subject} in {found.source} a false start?",
            evidence=f"It lasts {length(found.duration)} of the usual {length(usual.length)}, "
            "and the name has no full run.",
            default="It counts.",
            answers=[
                amending("exclude", "Leave it out", [(found, Change(counts=False))]),
                confirming("parts", "It is a session", [found]),
            ],
        )
    )
