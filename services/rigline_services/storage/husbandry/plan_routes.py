"""Training plans, each a list of stages."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.paradigms import PARADIGMS
from rigline.training.stages import Stage
from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.audit import audit_projects, audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.database import insert_rows
from rigline_services.platform.paging import (
    Name,
    Paged,
    PageResponse,
    get_list,
    matching,
)
from rigline_services.platform.rows import JsonObject, select_as
from rigline_services.schema.storage.derived import subjects
from rigline_services.schema.storage.husbandry import SHARED_PLAN, stage_moves, stages
from rigline_services.sight import current_sight, only_project
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.husbandry.move_routes import PRESENT_MOVES
from rigline_services.storage.projects.names import refuse_lookalikes

router = APIRouter(prefix="/stages")


@dataclass(slots=True)
class _StoredStage:
    project: str
    plan: str
    name: str
    position: int
    next_stage: str | None
    definition: dict[str, Any]
    """The fields of a `Stage`."""


@dataclass(slots=True)
class PlanStage:
    """A stage in a plan. `position` counts from 1."""

    plan: str
    position: int
    name: str
    paradigm: str | None
    protocols: list[str]
    criterion: JsonObject | None
    min_sessions: int | None
    stalled_after: int
    next_stage: str | None
    task: str | None = None
    project: str | None = None
    """Null if all projects share the plan."""


@dataclass(slots=True)
class PublishedStages:
    """A paradigm's published stages. Each can be sent as it is to save a plan."""

    paradigm: str
    title: str
    stages: list[JsonObject]


_STAGES = select_as(_StoredStage, stages).order_by(*stages.c["plan", "project", "position"])


@get_list(router, "")
async def list_stages(
    runtime: CurrentRuntime, _: Viewer, paging: Paged, plan: str | None = None
) -> PageResponse[PlanStage]:
    """Every plan's stages, in order."""
    rows, total = await paging.fetch(runtime.db, _STAGES.where(*matching((stages.c.plan, plan))))
    shown = [
        PlanStage(
            row.plan, row.position, next_stage=row.next_stage, project=row.project or None, **row.definition
        )
        for row in rows
    ]
    return await paging.respond(shown, total)


@get_list(router, "/presets")
async def list_presets(_: Viewer, paging: Paged) -> PageResponse[PublishedStages]:
    """Each paradigm's published stages, in the form that a plan is saved in."""
    presets = []
    for paradigm in map(PARADIGMS.get, PARADIGMS.working()):
        own = (Stage(name=c.name, paradigm=paradigm.name, criterion=c) for c in paradigm.criteria)
        if listed := [stage.model_dump() for stage in paradigm.stages or own]:
            presets.append(PublishedStages(paradigm.name, paradigm.title, listed))
    return await paging.items(presets)


@router.put("/plans/{plan:path}", status_code=204)
async def put_plan(
    runtime: CurrentRuntime,
    actor: Researcher,
    plan: Name,
    listed: Annotated[list[Stage], Body(alias="stages", embed=True, max_length=50)],
    project: Annotated[
        Name | None, Query(description="Whose it is. Default: the one of that name, yours, or everyone's.")
    ] = None,
) -> None:
    """Replace a plan's stages. No stages removes the plan."""
    names = [stage.name for stage in listed]
    if len(set(names)) < len(names):
        raise RiglineError("Two stages of one plan cannot have the same name.")
    for paradigm in filter(None, (stage.paradigm for stage in listed)):
        PARADIGMS.get(paradigm)
    definitions = [stage.model_dump(mode="json") for stage in listed]
    async with audited(runtime, WRITER, actor.name, "save plan", plan=plan, stages=definitions) as connection:
        project = await _project_of_plan(connection, plan, project)
        audit_projects(project)
        stranded = PRESENT_MOVES.where(stage_moves.c.plan == plan, stage_moves.c.stage.not_in(names))
        if move := await stranded.where(*matching((subjects.c.project, project))).first(connection):
            raise HTTPException(409, f"Animals are still in {move.stage!r}. Move them before removing it.")
        owner = project or SHARED_PLAN
        await connection.execute(stages.delete().where(stages.c.plan == plan, stages.c.project == owner))
        rows = [
            {
                "plan": plan,
                "project": owner,
                "name": definition["name"],
                "position": position,
                "next_stage": names[position] if position < len(names) else None,
                "protocols": definition["protocols"],
                "definition": definition,
            }
            for position, definition in enumerate(definitions, 1)
        ]
        await insert_rows(connection, stages, rows)
    runtime.changes.announce("stages")


async def _project_of_plan(connection: AsyncConnection, plan: str, stated: str | None) -> str | None:
    """Return whose a plan is, or refuse if the caller has no say in it. None is a plan that all share."""
    sight = current_sight()
    owners = set(await connection.scalars(select(stages.c.project).where(stages.c.plan == plan)))
    if SHARED_PLAN in owners:
        if stated or not sight.sees(None):
            raise HTTPException(
                403, f"All projects share a plan called {plan!r}. Save yours under another name."
            )
        return None
    if len(owners) > 1 and not stated:
        raise RiglineError(
            f"Say which `project` you mean: {', '.join(sorted(owners))} each have a plan {plan!r}."
        )
    project = stated or only_project(owners or sight.projects or ())
    sight.require(project)
    await refuse_lookalikes(connection, [project])
    return project
