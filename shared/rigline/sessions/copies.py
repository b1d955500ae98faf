"""The same run in several files: its saved states, its exact copies, and copies with an edited header."""

from collections.abc import Sequence

from msgspec.structs import replace

from rigline.sessions.asking import amending, described, question
from rigline.sessions.boxes import send_to_box
from rigline.sessions.edits import Edited, give_way_to_edits, send_edits
from rigline.sessions.factors import RecordedFactors, of_animal
from rigline.sessions.facts import Recording
from rigline.sessions.names import name_key
from rigline.sessions.renames import present_name
from rigline.sessions.runs import Run, corrected, merged
from rigline.sessions.scopes import HoldsAll, Scope, Step
from rigline.sessions.statements import Change
from rigline.text.ordering import natural_key

_TELLING_OPENING = 5
"""With no subject and no start, only recordings whose first 2**5 rows agree are compared."""
_MOST_LISTED = 6


def saves_scope(recording: Recording) -> str:
    """The scope that holds every saved state and exact copy of a recording."""
    if recording.lineage is None:
        return Step.SAVES.scope(recording.key)
    claimed = name_key(recording.subject or ""), recording.start, recording.day
    opening = () if any(claimed) else recording.openings[: _TELLING_OPENING + 1]
    return Step.SAVES.scope(recording.project, recording.lineage, claimed, opening)


def merge_saves(runs: Sequence[Run], scope: Scope) -> None:
    """Keep the latest state of each run, apply people's corrections to it, and pass it on."""
    for states in _states_of_runs(runs, scope.context.holds_all):
        run = merged(states)
        _send_recorded_factors(run, scope)
        run = corrected(run)
        said = run.last_stated("subject")
        if name := (said.change.subject if said else run.recording.subject):
            name = present_name(scope, run.recording.project, name, said.order if said else None)
            run = replace(run, recording=replace(run.recording, subject=name))
        send_edits(run, scope)
        found = run.recording
        if found.data and found.responded:
            scope.send(Step.COPIES.scope(found.project, found.data), run)
        elif found.data and found.timed and found.rig:
            # Two animals that never respond have the same data, but not in one box at one time.
            scope.send(Step.COPIES.scope(found.project, found.data, found.rig, found.start, found.end), run)
        else:
            send_to_box(run, scope)


def _send_recorded_factors(run: Run, scope: Scope) -> None:
    """A header's group describes the animal that the header names, whoever was really in the box."""
    project, own = run.recording.project, of_animal(run.recording.factors)
    if own and run.recorded_subject and run.reassigned:
        name = present_name(scope, project, run.recorded_subject)
        scope.send(Step.NAMES.scope(project, name_key(name)), RecordedFactors(name, own))


def _states_of_runs(runs: Sequence[Run], holds_all: HoldsAll) -> list[list[Run]]:
    """Each run's states, fullest first."""
    groups: list[list[Run]] = []
    by_id: dict[str, list[Run]] = {}
    by_opening: dict[tuple[int, ...], list[list[Run]]] = {}
    for run in sorted(runs, key=_fullest_first) if len(runs) > 1 else runs:
        found = run.recording
        group = None
        if not run.flag("separate") and (
            found.start or found.day is not None or found.responded is not False
        ):
            later = (g for g in by_opening.get(found.openings, ()) if holds_all(g[0].key, run.key))
            group = by_id.get(found.id) or next(later, None)
        if group is None:
            groups.append(group := [])
            for count in range(len(found.openings) + 1):
                by_opening.setdefault(found.openings[:count], []).append(group)
        group.append(run)
        by_id.setdefault(found.id, group)
    return groups


def _fullest_first(run: Run) -> tuple[object, ...]:
    found = run.recording
    saved = found.end.timestamp() if found.end else 0.0
    return (
        *(bool(found.problem), -found.size, found.ending == "cut_off", -saved, -len(found.variables)),
        *(bool(run.flag("separate")), run.overwritten, len(found.source), natural_key(found.source)),
        *(-(found.position or 0), found.key),
    )


def mark_copies(items: Sequence[Run | Edited], scope: Scope) -> None:
    """Of runs with the same data, count one. Ask which, if they differ in animal or time."""
    runs = [item for item in items if isinstance(item, Run)]
    claims: dict[object, list[Run]] = {}
    for run in sorted(runs, key=_likeliest_first) if len(runs) > 1 else runs:
        found = run.recording
        claimed = run.key if run.flag("separate") else (name_key(found.subject or ""), found.start, found.day)
        claims.setdefault(claimed, []).append(run)
    rivals = []
    for run in (corrected(merged(same)) for same in claims.values()):
        if run.flag("separate") or run.flag("counts") is False:
            send_to_box(run, scope)
        else:
            rivals.append(run)
    rivals.sort(key=_likeliest_first)
    if not rivals:
        return
    original, *others = rivals
    named = [run.recording for run in others if run.recording.subject and not run.flag("counts")]
    if named and original.chosen_at < 0:
        _ask([original.recording, *named], scope)
        original = original.noted("another session has the same data, and it is open whose they are")
    edits = [item for item in items if isinstance(item, Edited)]
    send_to_box(give_way_to_edits(original, edits, scope), scope)
    for run in others:
        note = f"the other is {original.recording.subject or 'unnamed'} in {original.recording.source}"
        send_to_box(replace(run, duplicate=True).noted(note), scope)


def _likeliest_first(run: Run) -> tuple[object, ...]:
    found = run.recording
    return (
        *(-run.chosen_at, run.overwritten, not found.subject, found.start is None),
        *(natural_key(found.source), found.position or 0, found.key),
    )


def _ask(copies: Sequence[Recording], scope: Scope) -> None:
    listed = copies[:_MOST_LISTED]
    answers = [
        amending(f"only {at}", f"Only this one is real: {described(each)}", [(each, Change(chosen=True))])
        for at, each in enumerate(listed, 1)
    ]
    answers.append(amending("all", "Each is a session", [(each, Change(separate=True)) for each in copies]))
    scope.give(
        question(
            "same_data",
            copies,
            f"{len(copies):,} sessions have the same data. Whose are they?",
            evidence=f"Every event is the same in: {'; '.join(map(described, listed))}.",
            default="The first counts, and any other is a duplicate.",
            answers=answers,
            urgent=len({name_key(each.subject or "") for each in copies}) > 1,
        )
    )
