"""Whether a run that looks whole is so, to judge by the other runs of its program."""

from rigline.events.statuses import COMPLETE, REASONS
from rigline.sessions.asking import amending, confirming, described, length, question
from rigline.sessions.lengths import usual_for
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope
from rigline.sessions.statements import ONLY_A_PART

_STUB_SHARE = 0.05
"""Many files do not say how they ended, so a session this much shorter than its program's is aborted."""
_WHOLE_SHARE = 0.8


def status_among_peers(run: Run, scope: Scope) -> tuple[str, list[str]]:
    """The status and notes of a run whose own record shows nothing wrong."""
    found = run.recording
    usual = usual_for(found, scope)
    if found.program and found.duration < _STUB_SHARE * usual.length:
        return "aborted", [REASONS["aborted"], "under a twentieth of its program's usual length"]
    if run.settled("cut_off"):
        return COMPLETE, []
    is_short = usual.fixed and found.duration < _WHOLE_SHARE * usual.length
    shortness = f"It lasts {length(found.duration)} where nearly all last {length(usual.length)}."
    if is_short and found.may_miss_test:
        # Its distance and times are totals, so it would pass for an animal that moved little.
        _ask_if_whole(run, shortness, False, scope, urgent=True)
        return "cut_off", [REASONS["cut_off"], "it is much shorter than the test's other sessions"]
    if not found.open_ended:
        return COMPLETE, []
    if found.variables != usual.variables and usual.variables.startswith(found.variables or "?"):
        missing = ", ".join(usual.variables.removeprefix(found.variables))
        _ask_if_whole(
            run, f"It lacks the variables {missing}, which the program's other sessions have.", False, scope
        )
        return "cut_off", [REASONS["cut_off"], f"it lacks the variables {missing}"]
    doubt = found.doubt
    if not doubt and is_short and found.ending == "unmarked":
        doubt = shortness
    # An animal on a progressive ratio is meant to stop early.
    if doubt and not found.restart_resets:
        _ask_if_whole(run, doubt, True, scope)
    return COMPLETE, ["its file may be cut off"] if doubt else []


def _ask_if_whole(run: Run, evidence: str, counts: bool, scope: Scope, *, urgent: bool = False) -> None:
    found = run.recording
    scope.give(
        question(
            "cut_off",
            [found],
            f"Is {found.source} whole?",
            evidence=f"The session is {described(found)}. {evidence} If it is a part, copy the file again.",
            default="It counts." if counts else "It does not count.",
            answers=[
                confirming("cut_off", "It is whole", [found]),
                amending("exclude", "It is only a part: leave it out", [(found, ONLY_A_PART)]),
            ],
            urgent=urgent,
        )
    )
