"""Recording a correction and undoing one, each with all that follows from it, in the caller's write."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from fastapi import HTTPException
from msgspec import structs
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.sessions.statements import Amend, Describe, Rename, Statement
from rigline_services.platform.audit import audit_projects
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import insert_one, insert_rows, rows_among
from rigline_services.platform.paging import get_or_404
from rigline_services.platform.rows import JsonObject, select_as, values_of
from rigline_services.read_models.projects import was_unblinded
from rigline_services.schema.storage.catalogue import files, recordings
from rigline_services.schema.storage.derived import sessions
from rigline_services.schema.storage.log import streams
from rigline_services.schema.storage.people import amendments, corrections, stated_programs
from rigline_services.sight import Sight, current_sight, only_project, sees_everything
from rigline_services.storage.catalogue.deriving import derive, refuse_while_upgrading
from rigline_services.storage.catalogue.effects import Effects
from rigline_services.storage.catalogue.former_names import refuse_if_name_is_taken, restate_under_old_name
from rigline_services.storage.catalogue.moves import check_undoing, moves_in
from rigline_services.storage.catalogue.statements import load_statements, store_statements
from rigline_services.storage.ingest.log import UNREAD
from rigline_services.storage.projects.names import refuse_lookalikes
from rigline_services.storage.run_sheets.reassigning import with_new_lines


@dataclass(slots=True)
class Amended:
    """One session or animal that a correction was made to. `subject` is the animal's name at the time."""

    session_id: int | None
    subject_id: int | None
    subject: str | None
    changes: JsonObject


@dataclass(slots=True)
class ListedAmendment(Amended):
    """An amendment with its words: `about` names the session or animal, and `change` says what was done."""

    about: str
    change: str


@dataclass(slots=True)
class StatedProgram:
    """The program with whose profile a recording is to be read."""

    recording_key: str
    lineage: str | None
    program: str


@dataclass
class Correction:
    """A correction that is ready to be recorded."""

    kind: str
    reason: str
    statements: Sequence[Statement]
    amended: Sequence[Amended]
    programs: Sequence[StatedProgram] = ()
    check: Callable[[Effects], Awaitable[None]] | None = None
    """Raises an error if the effects are not what was asked for, which takes the correction back."""


@dataclass(slots=True)
class ListedCorrection:
    """A correction as it was made. It is in force unless `undone_at` is set."""

    id: int
    kind: str
    reason: str
    actor: str
    at: datetime
    undone_by: str | None
    undone_at: datetime | None
    project: str | None
    amendments: list[ListedAmendment] = field(init=False, default_factory=list)


CORRECTIONS = select_as(ListedCorrection, corrections)


async def record_correction(
    runtime: Runtime, connection: AsyncConnection, correction: Correction, actor: str, now: datetime
) -> tuple[int, Effects]:
    """Store a correction and derive what follows. Return its id and its effects."""
    await refuse_while_upgrading(connection)
    _refuse_future_starts(correction.statements, now)
    sight, ids = current_sight(), {each.session_id for each in correction.amended}
    found = await rows_among(connection, select(sessions.c.project), sessions.c.id, ids - {None})
    projects = {project for (project,) in found} | _projects_named(correction.statements)
    for project in projects:
        sight.require(project)
    await refuse_lookalikes(connection, _projects_named(correction.statements))
    projects = {move.target for move in moves_in(correction.statements).values()} or projects
    audit_projects(*projects)
    for project in projects if len(projects) > 1 else ():
        # The methods of its reports list each correction since, and one that spans projects is no project's.
        if await was_unblinded(connection, project):
            raise RiglineError(
                f"The project {project} has been unblinded, so enter its animals by themselves."
            )
    project = only_project(projects)
    real = replace(
        correction,
        statements=[sight.with_real_names(_uncoded(each, sight, project)) for each in correction.statements],
        amended=[
            replace(
                each, subject=sight.with_real_names(each.subject), changes=sight.with_real_names(each.changes)
            )
            for each in correction.amended
        ],
    )
    return await _record(runtime, connection, real, project, actor, now)


def _refuse_future_starts(stated: Sequence[Statement], now: datetime) -> None:
    """A day's leeway is for a rig's clock that is set to another time zone."""
    for change in (change for each in stated if isinstance(each, Amend) for change in each.changes.values()):
        if change.start and change.start > now + timedelta(days=1):
            raise RiglineError(f"The start {change.start:%Y-%m-%d %H:%M} is in the future. Check its year.")


def _projects_named(stated: Sequence[Statement]) -> set[str]:
    return {each.project for each in stated if not isinstance(each, Amend)}


def _uncoded(stated: Statement, sight: Sight, project: str | None) -> Statement:
    """Return a statement with the level for each code in it, as a blind user knows only the codes."""
    if isinstance(stated, Describe):
        return structs.replace(stated, factors=sight.uncoded(stated.project, stated.factors))
    if isinstance(stated, Amend):
        changes = {
            key: structs.replace(change, factors=sight.uncoded(project, change.factors))
            for key, change in stated.changes.items()
        }
        return structs.replace(stated, changes=changes)
    return stated


@sees_everything
async def _record(
    runtime: Runtime,
    connection: AsyncConnection,
    correction: Correction,
    project: str | None,
    actor: str,
    now: datetime,
) -> tuple[int, Effects]:
    made = {
        "kind": correction.kind,
        "reason": correction.reason,
        "actor": actor,
        "at": now,
        "project": project,
    }
    correction_id = await insert_one(connection, corrections, **made)
    own = {"correction_id": correction_id}
    parts = [{**own, "part": part, **values_of(each)} for part, each in enumerate(correction.amended)]
    await insert_rows(connection, amendments, parts)
    await insert_rows(connection, stated_programs, [own | values_of(each) for each in correction.programs])
    said = await with_new_lines(connection, correction.statements, runtime.settings.time_zone)
    stated = await store_statements(connection, correction_id, correction.reason, said)
    effects = await derive(runtime, connection, now, add=stated)
    if correction.check:
        await correction.check(effects)
    await _read_again(connection, correction_id, stated)
    return correction_id, effects


async def undo_correction(
    runtime: Runtime, connection: AsyncConnection, correction_id: int, actor: str, now: datetime
) -> None:
    """Take a correction's statements out of the facts, which restores all that followed from them."""
    await refuse_while_upgrading(connection)
    this = corrections.c.id == correction_id
    correction = await get_or_404(connection, CORRECTIONS.where(this), "correction")
    if correction.undone_at:
        raise HTTPException(409, "That correction is already undone.")
    await connection.execute(corrections.update().where(this).values(undone_by=actor, undone_at=now))
    undone = await load_statements(connection, this)
    for project in _projects_named(undone):
        current_sight().require(project)
    await check_undoing(connection, correction_id, undone)
    audit_projects(correction.project)
    outdated: Sequence[Statement] = ()
    restated: Sequence[Statement] = ()
    if rename := next((each for each in undone if isinstance(each, Rename)), None):
        await refuse_if_name_is_taken(connection, rename)
        if correction.kind == "rename animal":
            outdated, restated = await restate_under_old_name(connection, rename)
    await derive(runtime, connection, now, add=restated, remove=[*undone, *outdated])
    await _read_again(connection, correction_id, undone)


@sees_everything
async def _read_again(connection: AsyncConnection, correction_id: int, stated: Sequence[Statement]) -> None:
    """Have the sweep read again the sessions whose program or project a correction states."""
    programs = select(stated_programs.c.recording_key).where(stated_programs.c.correction_id == correction_id)
    if not (keys := [*await connection.scalars(programs), *moves_in(stated)]):
        return
    held = select(recordings.c.session_id).where(recordings.c["key"].in_(keys))
    theirs = recordings.c.session_id.in_(held)
    # Later versions of a file repeat the session, and whose a version is follows from all that it holds.
    same_path = (files.c.gateway == recordings.c.gateway) & (files.c.name == recordings.c.source)
    versions = select(files.c.id).join(recordings, same_path).where(theirs)
    sources = select(recordings.c.stream_id).where(theirs).union(versions)
    again = streams.update().values(read_with=UNREAD, revision=streams.c.revision + 1)
    await connection.execute(again.where(streams.c.id.in_(sources)))
