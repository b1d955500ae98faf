"""Daily weights, water and food, and the lab's thresholds."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query
from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import select

from rigline.alerts.weights import Thresholds
from rigline.sessions.facts import DEFAULT_PROJECT
from rigline_services.platform.access import Researcher, Technician, Viewer
from rigline_services.platform.audit import audit_projects, audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.database import insert_rows
from rigline_services.platform.paging import (
    Id,
    Name,
    Paged,
    PageResponse,
    Reason,
    get_list,
    get_or_404,
)
from rigline_services.read_models.weighings import (
    ADDED_TO,
    WeightFilter,
    weighings_by_day,
    weighings_by_id,
)
from rigline_services.schema.storage.husbandry import thresholds
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.husbandry.judging import JudgedWeighing, judge_all
from rigline_services.storage.husbandry.screening import HeldAmount, screen
from rigline_services.storage.husbandry.weighings import (
    AMOUNTS,
    WeighingEntry,
    carried_over,
    enter_weighings,
    update_baselines,
    with_real_note,
    withdraw,
)

router = APIRouter(prefix="/weights")


@dataclass(slots=True)
class EnteredWeighings:
    """The entries that a request made, in its order, and with `partial` the figures that it did not save."""

    items: list[JudgedWeighing]
    held: list[HeldAmount]


@dataclass(slots=True)
class Replacement:
    """The id of the entry that replaces a withdrawn one, or null if none does."""

    id: int | None


class WeightCorrection(BaseModel):
    """A request to withdraw an entry, and perhaps to enter the right one."""

    model_config = ConfigDict(extra="forbid")

    reason: Reason
    entry: WeighingEntry | None = Field(
        description="The whole entry as it should be, or null to withdraw it."
    )

    @field_validator("reason")
    @classmethod
    def _check_not_reserved(cls, reason: str) -> str:
        if reason == ADDED_TO:
            raise ValueError("say what was wrong. To add to an entry, just enter the rest")
        return reason


_Wanted = Annotated[WeightFilter, Depends()]


@get_list(router, "")
async def list_weights(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    wanted: _Wanted,
    withdrawn: Annotated[bool, Query(description="Also entries that were corrected.")] = False,
) -> PageResponse[JudgedWeighing]:
    """Newest day first. `severity` and `concerns` say how an entry stands against the thresholds."""
    rows, total = await paging.fetch(runtime.db, weighings_by_day(wanted, withdrawn=withdrawn))
    async with runtime.db.read() as connection:
        shown = await judge_all(connection, rows, runtime.local_now())
    return await paging.respond(shown, total)


@router.post("", status_code=201)
async def enter_weights(
    runtime: CurrentRuntime,
    actor: Technician,
    entries: Annotated[list[WeighingEntry], Body(min_length=1, max_length=5000)],
    partial: Annotated[
        bool, Query(description="Hold back clashing or unlikely figures, and enter the rest.")
    ] = False,
) -> EnteredWeighings:
    """All are entered or none, unless `partial`. The answer lists them with any concerns."""
    now, held, not_saved = runtime.local_now(), list[HeldAmount](), list[str]()
    sent = [entry.model_dump(mode="json", exclude_unset=True) for entry in entries]
    async with audited(runtime, WRITER, actor.name, "enter weights", entries=sent, not_saved=not_saved) as db:
        if partial:
            entries, held = await screen(db, entries, actor.name, now.date())
            not_saved += [f"{each.subject}'s {each.amount} {each.value:g}" for each in held]
        ids = await enter_weighings(db, entries, actor.name, now)
        stored = {row.id: row for row in await weighings_by_id(ids).all(db)}
        items = await judge_all(db, [stored[each] for each in ids], now)
    runtime.changes.announce("weights")
    return EnteredWeighings(items, held)


@router.post("/{entry_id}/correct")
async def correct_weight(
    runtime: CurrentRuntime, actor: Technician, entry_id: Id, correction: WeightCorrection
) -> Replacement:
    """Withdraw an entry, which stays on record. The right one keeps its date and `baseline` by default."""
    detail, now = correction.model_dump(mode="json", exclude_unset=True), runtime.local_now()
    wrong = await get_or_404(runtime.db, weighings_by_id([entry_id]), "entry")
    was = {name: getattr(wrong, name) for name in ("subject_id", *AMOUNTS)} | {"date": str(wrong.date)}
    async with audited(
        runtime, WRITER, actor.name, "correct weight", id=entry_id, was=was, **detail
    ) as connection:
        seen = await get_or_404(connection, weighings_by_id([entry_id]), "entry")
        wrong, right = await carried_over(connection, seen, correction.entry)
        audit_projects(wrong.project)
        await withdraw(connection, [wrong.id], correction.reason, actor.name, now)
        new_id = None
        if right:
            baseline = right.baseline if "baseline" in right.model_fields_set else wrong.baseline
            right = right.model_copy(update={"date": right.date or wrong.date, "baseline": baseline})
            right = await with_real_note(connection, wrong, right)
            [new_id] = await enter_weighings(connection, [right], actor.name, now)
        await update_baselines(connection, [wrong.subject_id])
    runtime.changes.announce("weights")
    return Replacement(new_id)


@router.get("/thresholds")
async def get_thresholds(runtime: CurrentRuntime, _: Viewer, project: Name = DEFAULT_PROJECT) -> Thresholds:
    """A project's thresholds for weight, water and food."""
    row = await runtime.db.row(select(thresholds).where(thresholds.c.project == project))
    return Thresholds(**row.limits) if row else Thresholds()


@router.put("/thresholds")
async def put_thresholds(
    runtime: CurrentRuntime, actor: Researcher, limits: Thresholds, project: Name = DEFAULT_PROJECT
) -> Thresholds:
    """Set a project's thresholds. They apply to earlier entries too."""
    row = {"project": project, "limits": limits.model_dump(mode="json")}
    async with audited(runtime, WRITER, actor.name, "set thresholds", **row) as connection:
        await insert_rows(connection, thresholds, [row], replace=True)
    runtime.changes.announce("weights")
    return limits
