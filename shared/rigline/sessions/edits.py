"""A file that was edited in place, while its data as they were still stand under another animal or date."""

from collections.abc import Sequence

from msgspec.structs import replace

from rigline.events.statuses import COMPLETE
from rigline.sessions.asking import amending, confirming, described, question
from rigline.sessions.facts import Recording
from rigline.sessions.names import same_name
from rigline.sessions.runs import Run, much_alike, own_status
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Change, Record


class Edited(Record, frozen=True):
    """A run's present recording with its final claims, sent to where its former data are compared."""

    recording: Recording


def former_data(lead: Recording, versions: Sequence[Recording]) -> tuple[str, ...]:
    """The other data that a recording's `versions` had. Those that it merely outgrew are left out."""
    former = {each.data for each in versions if each.responded and each.size >= lead.size}
    return tuple(sorted(filter(None, former - {lead.data})))


def send_edits(run: Run, scope: Scope) -> None:
    """Pass on a run that once had other data. Corrections and renames must have been applied to it."""
    for data in _open_former_data(run):
        for step in (Step.EDITS, Step.COPIES):
            scope.send(step.scope(run.recording.project, data), Edited(run.recording))


def _open_former_data(run: Run) -> list[str]:
    is_open = run.flag("counts") is not False and not run.settled("same_data")
    return [data for data in run.former_data if is_open and data != run.recording.data]


def publish_first_edit(edits: Sequence[Edited], scope: Scope) -> None:
    """Of several files that were edited from the same data, offer the one that counts meanwhile."""
    scope.publish("first", min((each.recording for each in edits), key=lambda each: each.key))


def give_way_to_edits(run: Run, edits: Sequence[Edited], scope: Scope) -> Run:
    """Ask where a run and an edited file once had the same data, but now differ in animal or time.

    `edits` were made from the run's data. If the run was itself edited, it is also compared with the first
    of the others that were edited from the same data. The run is a duplicate while the question is open.
    """
    ours = run.recording
    firsts = (
        scope.look_up(Step.EDITS.scope(ours.project, data), "first", Recording)
        for data in _open_former_data(run)
    )
    rivals = {
        each.key: each
        for each in (*(edit.recording for edit in edits), *firsts)
        if each and each.data != ours.data
        if not (same_name(each.subject, ours.subject) and each.start == ours.start)
        # Of two files that have each had the other's data, only one gives way.
        if not (each.data in _open_former_data(run) and each.key > ours.key)
    }
    for edited in rivals.values():
        # A file that held another's data by mistake, and was saved again with its own, is no copy.
        is_copy = much_alike(edited, ours) and own_status(edited) == COMPLETE
        _ask(edited, ours, scope, is_copy=is_copy)
        if is_copy:
            run = replace(run, duplicate=True).noted(f"{edited.source} is an edited copy of it")
    return run


def _ask(edited: Recording, other: Recording, scope: Scope, *, is_copy: bool) -> None:
    answers = [
        amending("edited", f"Only the one in {edited.source} counts", [(other, Change(counts=False))]),
        amending("other", f"Only the one in {other.source} counts", [(edited, Change(counts=False))]),
        confirming("same_data", "Each is a session", [edited]),
    ]
    scope.give(
        question(
            "same_data",
            [edited, other],
            f"Before an edit, {edited.source} and {other.source} had the same data. Are they one session?",
            evidence=f"One is {described(edited)}. The other is {described(other)}.",
            default="The first counts, and the other is a duplicate."
            if is_copy
            else "Both count, as they now have little in common.",
            answers=answers,
        )
    )
