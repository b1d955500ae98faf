"""Comparing the runs of one box and date, and asking where its live recordings and files disagree."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from rigline.sessions.asking import amending, confirming, described, length, question
from rigline.sessions.linking import at_one_time, link_live_and_files, projects_agree, same_in_box
from rigline.sessions.names import box_name, name_key, same_name
from rigline.sessions.parts import LONGEST_GAP
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Change


def send_to_box(run: Run, scope: Scope) -> None:
    """Pass a run on to be compared with the others of its box and date. Every room has a Box 1."""
    found = run.recording
    if found.rig and found.timed and not run.duplicate:
        scope.send(Step.BOXES.scope(found.gateway, box_name(found.rig), run.date), run)
    else:
        _send_to_name(run, scope)


def _send_to_name(run: Run, scope: Scope) -> None:
    project, name = run.recording.project, run.recording.subject
    scope.send(Step.NAMES.scope(project, name_key(name)) if name else Step.NAMES.scope(run.key), run)


def compare_in_box(runs: Sequence[Run], scope: Scope) -> None:
    """Link one box's live recordings to its files, even where one of the two names no animal."""
    linked = link_live_and_files(runs, same_in_box)
    files = [run for run in linked if not run.recording.live]
    lives = sorted((run for run in linked if run.recording.live), key=lambda run: (run.span, run.key))
    for earlier, later in pairwise(lives):
        _ask_if_resumed(earlier, later, scope)
    for live in lives:
        rival = next((file for file in files if _contradict(live, file)), None)
        _send_to_name(_ask_whose(live, rival, scope) if rival else live, scope)
    for file in files:
        _send_to_name(file, scope)


def _contradict(live: Run, file: Run) -> bool:
    """Whether a live run and a file put two animals in one box at one time."""
    decided = any(run.flag("separate") or run.flag("counts") is False for run in (live, file))
    ours, theirs = live.recording.subject, file.recording.subject
    named = ours and theirs and not same_name(ours, theirs) and live.recording.duration
    return bool(named) and projects_agree(live, file) and not decided and at_one_time(live, file, slack=False)


def _ask_whose(live: Run, file: Run, scope: Scope) -> Run:
    ours, theirs = live.recording, file.recording
    scope.give(
        question(
            "same_box",
            [theirs, ours],
            f"Was {theirs.subject} or {ours.subject} in {ours.rig}?",
            evidence=f"Its file says {described(theirs)}. It was recorded live as {described(ours)}.",
            default=f"The file counts for {theirs.subject}, and the live recording is a duplicate.",
            answers=[
                amending("file", f"It was {theirs.subject}", [(ours, Change(subject=theirs.subject))]),
                amending("live", f"It was {ours.subject}", [(theirs, Change(subject=ours.subject))]),
                amending("both", "They are two sessions", [(ours, Change(separate=True))]),
            ],
        )
    )
    return replace(live, duplicate=True).noted(f"the box's file names {theirs.subject} for that time")


def _ask_if_resumed(earlier: Run, later: Run, scope: Scope) -> None:
    """When Rigline restarts during a tapped session, the rest of it is recorded with no animal."""
    first, rest = earlier.recording, later.recording
    if not (earlier.span and later.span and first.ending == "cut_off" and first.subject and rest.events):
        return
    if not projects_agree(later, earlier):
        return
    gap = later.span[0] - earlier.span[1]
    if rest.subject or gap > LONGEST_GAP or later.settled("parts") or later.flag("counts") is False:
        return
    joining = Change(subject=first.subject, continues=True)
    scope.give(
        question(
            "parts",
            [first, rest],
            f"Is the unassigned recording in {rest.rig} the rest of {first.subject}'s session?",
            evidence=f"The session was cut off ({described(first)}), and the box was recorded again "
            f"{length(max(gap.total_seconds(), 0))} later ({described(rest)}).",
            default="Neither counts.",
            answers=[
                amending("join", "Join them", [(rest, joining)]),
                confirming("parts", "Keep them apart", [rest]),
            ],
        )
    )
