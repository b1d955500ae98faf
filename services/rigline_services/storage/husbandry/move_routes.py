"""Moving animals through the stages of a training plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Row, select

from rigline.errors import RiglineError, suggest
from rigline_services.platform.access import Technician, Viewer
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.database import insert_rows, next_id, update_rows
from rigline_services.platform.paging import (
    IdField,
    IdFilter,
    Name,
    Paged,
    PageResponse,
    get_list,
    matching,
)
from rigline_services.platform.rows import select_as
from rigline_services.schema.storage.derived import subjects
from rigline_services.schema.storage.husbandry import SHARED_PLAN, stage_moves, stages
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.husbandry.animals import require_animals

router = APIRouter(prefix="/stages")


@dataclass(slots=True)
class StoredMove:
    """An animal's move into a stage. `until` is null while it is still there."""

    subject: str
    id: int
    subject_id: int
    plan: str
    stage: str
    since: datetime
    until: datetime | None
    actor: str
    at: datetime


_MOVES = select_as(StoredMove, stage_moves, subject=subjects.c.name).join_from(stage_moves, subjects)
PRESENT_MOVES = _MOVES.where(stage_moves.c.until.is_(None))

_STAGE_NAMES = select(*stages.c["project", "plan", "name"]).order_by(stages.c.position)


class MoveRequest(BaseModel):
    """A request to put animals in a stage."""

    model_config = ConfigDict(extra="forbid")

    subject_ids: list[IdField] = Field(min_length=1, max_length=5000)
    plan: Name | None = Field(description="Null takes the animals out of training.")
    stage: Name | None = Field(None, description="Default: the plan's first.")
    since: date | None = Field(None, description="Sessions from this day on count. Default: from now on.")


@get_list(router, "/moves")
async def list_moves(
    runtime: CurrentRuntime, _: Viewer, paging: Paged, subject_id: IdFilter = None
) -> PageResponse[StoredMove]:
    """Who moved which animal into which stage, newest first."""
    wanted = _MOVES.where(*matching((stage_moves.c.subject_id, subject_id)))
    return await paging.rows(runtime.db, wanted.order_by(stage_moves.c.id.desc()))


@router.post("/moves", status_code=204)
async def move_animals(runtime: CurrentRuntime, actor: Technician, move: MoveRequest) -> None:
    """Put animals in a stage. One that is in it already stays as it is, unless `since` is given."""
    now, animals = runtime.local_now(), set(move.subject_ids)
    if move.since and not date(1970, 1, 1) <= move.since <= now.date():
        raise RiglineError(f"A stage cannot have begun on {move.since}.")
    since = datetime.combine(move.since, time.min, now.tzinfo) if move.since else now.replace(microsecond=0)
    async with audited(runtime, WRITER, actor.name, "move animals", **move.model_dump(mode="json")) as db:
        named, listed = await require_animals(db, animals), (await db.execute(_STAGE_NAMES)).all()
        projects = {each.project for each in named.values()}
        in_project = {project: move.plan and _stage_of(move, listed, project) for project in projects}
        stage_of = {subject_id: in_project[each.project] for subject_id, each in named.items()}
        for row in await PRESENT_MOVES.among(db, stage_moves.c.subject_id, animals):
            if (row.plan, row.stage) == (move.plan, stage_of[row.subject_id]) and not move.since:
                animals.remove(row.subject_id)
        # A move that is dated back takes those days from whichever stages had them.
        earlier = await _MOVES.among(db, stage_moves.c.subject_id, animals)
        ended = [{"id": row.id, "until": since} for row in earlier if not row.until or row.until > since]
        await update_rows(db, stage_moves, ended, "id")
        made = {"plan": move.plan, "since": since, "actor": actor.name, "at": now}
        numbered = enumerate(sorted(animals) if move.plan else (), await next_id(db, stage_moves))
        rows = [{"id": n, "subject_id": each, "stage": stage_of[each], **made} for n, each in numbered]
        await insert_rows(db, stage_moves, rows)
    runtime.changes.announce("stages")


def _stage_of(move: MoveRequest, listed: Sequence[Row[str, str, str]], project: str) -> str:
    """Return the name of the stage that a move means for a project's animals, or answer 404."""
    known = [row for row in listed if row.project in (project, SHARED_PLAN)]
    names = [row.name for row in known if row.plan == move.plan]
    if not names:
        suggestion = suggest(move.plan or "", {row.plan for row in known})
        raise HTTPException(404, f"There is no plan {move.plan!r} for the project {project}. {suggestion}")
    if move.stage and move.stage not in names:
        raise HTTPException(404, f"The plan has no stage {move.stage!r}. {suggest(move.stage, names)}")
    return move.stage or names[0]
