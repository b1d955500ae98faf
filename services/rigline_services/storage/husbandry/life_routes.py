"""Animals' life events, and how each animal stands on a day."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.text.ordering import natural_key
from rigline.welfare.events import LifeEvent
from rigline.welfare.life import State
from rigline.welfare.rations import Ration
from rigline_services.platform.access import Technician, Viewer
from rigline_services.platform.audit import audit_projects, audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.database import insert_rows, next_id
from rigline_services.platform.paging import (
    FreeText,
    Id,
    IdField,
    IdFilter,
    Paged,
    PageResponse,
    Reason,
    get_list,
    get_or_404,
)
from rigline_services.read_models.names import name_animals
from rigline_services.read_models.weighings import WeightFilter, load_last_weighings, weighings_by_day
from rigline_services.read_models.welfare import (
    DatedEvent,
    animals_in_care,
    dated_events,
    load_care,
    load_gone_before,
    load_lives,
)
from rigline_services.schema.storage.husbandry import life_events
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.husbandry.animals import require_animals
from rigline_services.storage.husbandry.judging import JudgedWeighing, judge_all, judged
from rigline_services.storage.husbandry.weighings import refuse_impossible_weights, update_baselines

router = APIRouter()

_EARLIEST = dt.date(1970, 1, 1)


class NewEvent(BaseModel):
    """A request to say that the same thing happened to some animals."""

    model_config = ConfigDict(extra="forbid")

    subject_ids: list[IdField] = Field(min_length=1, max_length=5000)
    date: dt.date | None = Field(None, description="The first day on which it holds. Default: today.")
    event: LifeEvent
    note: FreeText | None = None


@dataclass(slots=True)
class AnimalDay:
    """An animal on one day: how it stands, its entry, its last weighing before, and what it is owed."""

    subject_id: int
    subject: str
    project: str
    date: dt.date
    state: State
    implant: float | None
    entry: JudgedWeighing | None
    last: JudgedWeighing | None
    water: Ration
    food: Ration


@get_list(router, "/life-events")
async def list_life_events(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    wanted: Annotated[WeightFilter, Depends()],
    withdrawn: Annotated[bool, Query(description="Also events that were withdrawn.")] = False,
) -> PageResponse[DatedEvent]:
    """Arrivals, restrictions, implants, growth curves, departures and deaths, oldest first."""
    return await paging.rows(runtime.db, dated_events(wanted, withdrawn=withdrawn))


@router.post("/life-events", status_code=204)
async def enter_life_event(runtime: CurrentRuntime, actor: Technician, new: NewEvent) -> None:
    """Enter an event for each of some animals, or for none. One that has it already stays as it is."""
    now = runtime.local_now()
    day, event = new.date or now.date(), new.event.model_dump(mode="json")
    if not _EARLIEST <= day <= now.date():
        raise RiglineError(f"The date {day} is {'still to come' if day > now.date() else 'too long ago'}.")
    detail = {"subject_ids": new.subject_ids, "date": str(day), "event": str(new.event), "note": new.note}
    async with audited(runtime, WRITER, actor.name, "enter life event", **detail) as connection:
        await require_animals(connection, new.subject_ids)
        lives = await load_lives(connection, new.subject_ids)
        animals = [n for n, life in lives.items() if not life.ends_day_with(day, new.event)]
        made = {"date": day, "event": event, "note": new.note, "actor": actor.name, "at": now}
        numbered = enumerate(animals, await next_id(connection, life_events))
        await insert_rows(connection, life_events, [{"id": n, "subject_id": a, **made} for n, a in numbered])
        await _follow_lives(connection, animals)
    runtime.changes.announce("weights")


@router.post("/life-events/{event_id}/withdraw", status_code=204)
async def withdraw_life_event(
    runtime: CurrentRuntime, actor: Technician, event_id: Id, reason: Annotated[Reason, Body(embed=True)]
) -> None:
    """Withdraw an event that is wrong. It stays on the record, struck through."""
    query = dated_events(WeightFilter(), withdrawn=True)
    wrong = await get_or_404(runtime.db, query.where(query.selected_columns.id == event_id), "event")
    detail = {"subject_id": wrong.subject_id, "date": str(wrong.date), "event": wrong.text, "reason": reason}
    async with audited(runtime, WRITER, actor.name, "withdraw life event", **detail) as connection:
        audit_projects(wrong.project)
        in_force = life_events.update().where(life_events.c.id == event_id, life_events.c.reason.is_(None))
        withdrawn = in_force.values(withdrawn_by=actor.name, withdrawn_at=runtime.now(), reason=reason)
        if not (await connection.execute(withdrawn)).rowcount:
            raise HTTPException(409, f"That event of {wrong.subject}'s has been withdrawn already.")
        await _follow_lives(connection, [wrong.subject_id])
    runtime.changes.announce("weights")


@get_list(router, "/welfare")
async def list_welfare(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    date: Annotated[dt.date | None, Query(description="Default: today.")] = None,
    project: str | None = None,
    cohort: str | None = None,
    subject_id: IdFilter = None,
    absent: Annotated[bool, Query(description="Also animals that had gone before that day.")] = False,
) -> PageResponse[AnimalDay]:
    """How each animal stands on a day, in order of name, with the water and food that it is still owed."""
    now = runtime.local_now()
    day = date or now.date()
    wanted = WeightFilter(subject_id=subject_id, project=project, cohort=cohort, since=day, until=day)
    async with runtime.db.read() as connection:
        gone = set() if absent else await load_gone_before(connection, day)
        animals = [each for each in await animals_in_care(wanted).all(connection) if each.id not in gone]
        animals.sort(key=lambda animal: (natural_key(animal.name), animal.id))
        shown = animals[paging.offset :][: paging.limit]
        projects = {animal.id: animal.project for animal in shown}
        care = await load_care(connection, projects, day, day, now)
        of_day = weighings_by_day(wanted)
        entered = await of_day.among(connection, of_day.selected_columns.subject_id, projects)
        entries = {row.subject_id: row for row in entered}
        weighed = await load_last_weighings(connection, projects, before=day)
        last = {row.subject_id: row for row in await judge_all(connection, [*weighed.values()], now)}
    days = []
    for animal in shown:
        standing, entry = care.lives[animal.id].on(day), entries.get(animal.id)
        days.append(
            AnimalDay(
                subject_id=animal.id,
                subject=animal.name,
                project=animal.project,
                date=day,
                state=standing.state,
                implant=standing.implant or None,
                entry=judged(entry, care) if entry else None,
                last=last.get(animal.id),
                water=care.ration("water", animal.id, day, entry),
                food=care.ration("food", animal.id, day, entry),
            )
        )
    return await paging.respond(days, len(animals))


async def _follow_lives(connection: AsyncConnection, animal_ids: Collection[int]) -> None:
    """Work out again what follows from these animals' events, or refuse them if they cannot all be true."""
    names = await name_animals(connection, animal_ids)
    for animal, life in (await load_lives(connection, animal_ids)).items():
        if cause := life.contradiction():
            raise HTTPException(409, f"{names[animal].name} {cause}.")
    await update_baselines(connection, animal_ids)
    await refuse_impossible_weights(connection, animal_ids)
