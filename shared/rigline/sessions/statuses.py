"""Which of an animal's sessions count, and why the others do not."""

from collections.abc import Sequence
from statistics import median_high

from msgspec.structs import replace

from rigline.events.statuses import COMPLETE, REASONS
from rigline.sessions import factors
from rigline.sessions.animals import History
from rigline.sessions.clashes import settle_clashes
from rigline.sessions.dates import check_dates
from rigline.sessions.days import send_series
from rigline.sessions.joining import group_parts
from rigline.sessions.merged_names import check_merged_names
from rigline.sessions.near_names import Stay, send_outline
from rigline.sessions.parts import chronology, follows_closely
from rigline.sessions.results import Animal, Session
from rigline.sessions.revisions import takeover_notes
from rigline.sessions.runs import Run, as_session, own_status
from rigline.sessions.scopes import Scope
from rigline.sessions.short_runs import check_short_runs
from rigline.sessions.statements import Describe, ExcludeAnimal
from rigline.sessions.wholeness import status_among_peers
from rigline.tables.names import factor_name

_SHORT_SHARE = 0.25
_RESTART_SHARE = 0.5


def mark_sessions(histories: Sequence[History], scope: Scope) -> None:
    """Give an animal, and pass on its sessions with their statuses and factors to be numbered."""
    [history] = histories
    levels = factors.levels_of(history.project, scope)
    descriptions = [each for each in history.statements if isinstance(each, Describe)]
    stated = factors.stated_factors(descriptions)
    # Where people have stated a factor, a blank in a described animal's row is a blank.
    closed = {*stated, *(levels.stated if descriptions else ())}
    exclusion = next((each for each in history.statements[::-1] if isinstance(each, ExcludeAnimal)), None)
    recorded = levels.respelt(history.recorded_factors)
    own = (levels.respelt(run.recording.factors) for run in history.runs if not run.reassigned)
    cohorts = [
        level for each in (recorded, *own) for name, level in each.items() if factor_name(name) == "cohort"
    ]
    animal = Animal(
        key=history.key,
        project=history.project,
        name=history.name,
        spellings=history.spellings,
        shares_name=history.shares_name,
        factors=levels.respelt({name: level for name, level in stated.items() if level}),
        recorded_factors={name: level for name, level in recorded.items() if factor_name(name) not in closed},
        cohorts=factors.cohorts_of(descriptions, cohorts),
        excluded=exclusion.reason if exclusion else None,
    )
    scope.give(animal)

    by_task: dict[tuple[str, str | None], list[list[Run]]] = {}
    for parts in group_parts(settle_clashes(history.runs, scope), scope):
        by_task.setdefault((parts[0].recording.paradigm, parts[0].recording.task), []).append(parts)
    for series in by_task.values():
        series.sort(key=lambda parts: chronology(parts[0]))
    takeovers = takeover_notes([[parts[0] for parts in series] for series in by_task.values()])
    counted: list[Run] = []
    stays: dict[str, Stay | None] = {}
    for (paradigm, task), series in by_task.items():
        sessions = _marked(series, scope)
        runs = [parts[0] for parts in series]
        counting = [
            parts
            for parts, each in zip(series, sessions, strict=True)
            if each.status in (COMPLETE, "running")
        ]
        counted += [parts[0] for parts in counting]
        check_short_runs(counting, scope)
        # An excluded session still shows when the animal ran, and still takes a day.
        dated = [
            run
            for run, each in zip(runs, sessions, strict=True)
            if each.status in (COMPLETE, "running", "excluded")
        ]
        notes, far = check_dates(dated, scope)
        check_merged_names(animal.name, [run for run, *_ in counting if run.key not in far], scope)
        sessions = [
            replace(
                session,
                animal=animal.key,
                subject=animal.name,
                factors=levels.respelt(_factors(run, history, closed)) | animal.factors | _amended(run),
                notes=(*session.notes, *filter(None, [notes.get(run.key), takeovers.get(run.key)])),
            )
            for run, session in zip(runs, sessions, strict=True)
        ]
        stays[f"{paradigm} {task}"] = send_series(animal, sessions, runs, far, exclusion, scope)
    send_outline(history, animal, counted, stays, scope)


def _factors(run: Run, history: History, closed: set[str]) -> dict[str, str]:
    """A session's recorded factors. Those of an animal follow the animal when the session is reassigned."""
    found = run.recording.factors
    if run.reassigned and (history.recorded_factors or not all(each.reassigned for each in history.runs)):
        left_behind = factors.of_animal(found)
        found = {name: level for name, level in found.items() if name not in left_behind}
        found |= history.recorded_factors
    return {name: level for name, level in found.items() if factor_name(name) not in closed}


def _amended(run: Run) -> dict[str, str]:
    said = {name: level for each in run.stated for name, level in each.change.factors.items()}
    return {name: level for name, level in said.items() if level}


def _marked(series: Sequence[Sequence[Run]], scope: Scope) -> list[Session]:
    """One animal's sessions of one paradigm, in order of time, each with its status."""
    on_date: dict[object, list[Sequence[Run]]] = {}
    for parts in series:
        on_date.setdefault(parts[0].date or parts[0].key, []).append(parts)
    sessions = [
        as_session(parts, *_status(parts, on_date[parts[0].date or parts[0].key], scope)) for parts in series
    ]
    lengths: dict[str | None, list[float]] = {}
    for session in sessions:
        if session.status == COMPLETE:
            lengths.setdefault(session.program, []).append(session.duration)
    least = {program: _SHORT_SHARE * median_high(each) for program, each in lengths.items()}
    return [
        replace(each, notes=("under a quarter of the animal's usual length", *each.notes))
        if each.status == COMPLETE and each.duration < least[each.program]
        else each
        for each in sessions
    ]


def _status(parts: Sequence[Run], that_day: Sequence[Sequence[Run]], scope: Scope) -> tuple[str, list[str]]:
    run, status = parts[0], own_status(parts[-1].recording)
    notes = [f"it was interrupted, and its {len(parts)} parts are scored as one"] * (len(parts) > 1)
    if status in ("unread", "running"):
        return status, [REASONS[status], *notes] if status == "running" else notes
    said = max(
        filter(None, (part.last_stated("counts") for part in parts)), key=lambda s: s.order, default=None
    )
    if said:
        return (COMPLETE, notes) if said.change.counts else ("excluded", [said.reason or "excluded", *notes])
    if len(parts) > 1:
        return (
            ("gap", [REASONS["gap"], *notes])
            if any(p.recording.ending == "gap" for p in parts)
            else (COMPLETE, notes)
        )
    if run.duplicate:
        status = "duplicate"
    elif status == COMPLETE and _was_restarted(run, that_day):
        status = "restarted"
    elif status == COMPLETE:
        return status_among_peers(run, scope)
    return status, [REASONS[status]]


def _was_restarted(run: Run, that_day: Sequence[Sequence[Run]]) -> bool:
    """Whether the program was soon run again for over twice as long, or at any time for over four times."""
    found = run.recording
    if found.ending == "finished" or run.flag("continues") is False:
        return False
    after = next(at for at, parts in enumerate(that_day) if parts[0] is run) + 1
    for later, *rest in that_day[after:]:
        other = later.recording
        if (other.program, other.phase) != (found.program, found.phase) or len({other.day, found.day}) > 1:
            continue
        if later.duplicate or (found.timed and other.start == found.start):
            continue
        share = _RESTART_SHARE if follows_closely(run, later) or not found.timed else _SHORT_SHARE
        if found.duration < share * sum(part.recording.duration for part in (later, *rest)):
            return True
    return False
