"""Entering and correcting daily weights, and the baseline that each is compared with."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, Self

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.welfare.baselines import baselines
from rigline_services.platform.database import Values, insert_rows, next_id, update_rows
from rigline_services.platform.paging import FreeText, IdField
from rigline_services.platform.rows import select_as, values_of
from rigline_services.read_models.weighings import ADDED_TO, Weighing
from rigline_services.read_models.welfare import load_lives
from rigline_services.schema.storage.derived import subjects
from rigline_services.schema.storage.husbandry import weighings
from rigline_services.sight import EVERYTHING, seeing
from rigline_services.storage.husbandry.animals import require_animals

AMOUNTS = ("weight", "water", "food")
_IN_FORCE = (
    select_as(Weighing, weighings, subjects, subject=subjects.c.name)
    .join_from(weighings, subjects)
    .where(weighings.c.withdrawn_at.is_(None))
)


class WeighingEntry(BaseModel):
    """An animal's weight, water or food on one day."""

    model_config = ConfigDict(extra="forbid")

    subject_id: IdField
    date: dt.date | None = Field(None, description="Default: today.")
    weight: float | None = Field(None, ge=1, le=5000, description="Grams, with any implant.")
    water: float | None = Field(None, ge=0, le=1000, description="Millilitres given that day.")
    food: float | None = Field(None, ge=0, le=1000, description="Grams given that day.")
    baseline: bool = Field(False, description="Its amounts are 100% from this day on.")
    note: FreeText | None = None
    more: bool = Field(False, description="Its water and food are on top of what the day has already.")
    confirmed: bool = Field(False, description="With `partial`, an unlikely weight is entered all the same.")

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        if all(getattr(self, name) is None for name in AMOUNTS):
            raise ValueError("give a weight, water or food")
        return self


async def enter_weighings(
    connection: AsyncConnection, entries: Sequence[WeighingEntry], actor: str, now: dt.datetime
) -> list[int]:
    """Store entries and return their ids.

    An animal has one entry a day. A second may add amounts to it, but only a correction can alter one.
    """
    animals = {entry.subject_id for entry in entries}
    names = {key: each.name for key, each in (await require_animals(connection, animals)).items()}
    days = [(entry.subject_id, entry.date or now.date()) for entry in entries]
    on_those_days = _IN_FORCE.where(weighings.c.date.in_({day for _, day in days}))
    with seeing(EVERYTHING):  # An entry's note is carried over, so it must not be a masked one.
        stored = await on_those_days.among(connection, weighings.c.subject_id, names)
    earlier = {(row.subject_id, row.date): row for row in stored}
    ids: dict[tuple[int, dt.date], int] = {}
    rows, replaced, first_id = list[Values](), [], await next_id(connection, weighings)
    for entry, (subject_id, day) in zip(entries, days, strict=True):
        if day > now.date():
            raise RiglineError(f"The entry for {names[subject_id]} is dated {day}, which is still to come.")
        if (subject_id, day) in ids:
            raise RiglineError(f"{names[subject_id]} is listed twice for {day}.")
        values = entry.model_dump(exclude={"more", "confirmed"}) | {"date": day}
        if before := earlier.get((subject_id, day)):
            values = _added_to(before, values, more=entry.more)
            if values.items() <= values_of(before).items():
                ids[subject_id, day] = before.id
                continue
            replaced.append(before.id)
        ids[subject_id, day] = first_id + len(rows)
        rows.append({**values, "id": ids[subject_id, day], "actor": actor, "at": now})
    await withdraw(connection, replaced, ADDED_TO, actor, now)
    await insert_rows(connection, weighings, rows)
    await update_baselines(connection, animals)
    await refuse_impossible_weights(connection, animals)
    return list(ids.values())


def already_entered(entry: Weighing, amount: str) -> str:
    """Return a sentence that says what a day's entry holds of one amount."""
    return f"{entry.subject}'s {amount} on {entry.date} is already {getattr(entry, amount):g}."


def _added_to(before: Weighing, values: dict[str, Any], *, more: bool) -> dict[str, Any]:
    kept = {name: value for name in AMOUNTS if (value := getattr(before, name)) is not None}
    for name, value in kept.items():
        if more and name != "weight":
            kept[name] = round(value + (values[name] or 0), 6)
        elif values[name] not in (None, value):
            raise HTTPException(409, f"{already_entered(before, name)} Correct that entry instead.")
    note = "; ".join(dict.fromkeys(filter(None, [before.note, values["note"]])))
    return values | kept | {"baseline": before.baseline or values["baseline"], "note": note or None}


async def withdraw(
    connection: AsyncConnection, ids: Sequence[int], reason: str, actor: str, now: dt.datetime
) -> None:
    """Mark entries as withdrawn. They stay on record."""
    rows = [{"id": each, "withdrawn_by": actor, "withdrawn_at": now, "reason": reason} for each in ids]
    await update_rows(connection, weighings, rows, "id")


async def carried_over(
    connection: AsyncConnection, seen: Weighing, right: WeighingEntry | None
) -> tuple[Weighing, WeighingEntry | None]:
    """Return the entry that a correction applies to now, and the correction with what others have added.

    `seen` is the entry as the person saw it. Only the figures that they changed are changed.
    """
    if not seen.withdrawn_at:
        return seen, right
    same_day = _IN_FORCE.where(weighings.c.subject_id == seen.subject_id, weighings.c.date == seen.date)
    present = await same_day.first(connection)
    stays = right and (right.subject_id, right.date or seen.date) == (seen.subject_id, seen.date)
    if present and right and stays and seen.reason == ADDED_TO:
        theirs = {
            n: getattr(present, n) for n in (*AMOUNTS, "note") if getattr(present, n) != getattr(seen, n)
        }
        if all(getattr(right, name) == getattr(seen, name) for name in theirs):
            return present, right.model_copy(update=theirs)
    whose = f"{seen.subject}'s entry for {seen.date}"
    raise HTTPException(
        409, f"{seen.withdrawn_by} has changed or withdrawn {whose} already. Look at it again."
    )


async def with_real_note(connection: AsyncConnection, seen: Weighing, right: WeighingEntry) -> WeighingEntry:
    """Return a correction with the stored note, if someone who is blind sent that back as it was shown."""
    if not seen.note or right.note != seen.note:
        return right
    with seeing(EVERYTHING):
        note = await connection.scalar(select(weighings.c.note).where(weighings.c.id == seen.id))
    return right.model_copy(update={"note": note})


async def update_baselines(connection: AsyncConnection, subject_ids: Collection[int]) -> None:
    """Work out again what each of these animals' entries is compared with."""
    lives, by_animal = await load_lives(connection, subject_ids), defaultdict(list)
    for row in await _IN_FORCE.order_by(weighings.c.date).among(
        connection, weighings.c.subject_id, subject_ids
    ):
        by_animal[row.subject_id].append(row)
    changed = [
        {"id": row.id, **values_of(known)}
        for animal, rows in by_animal.items()
        for row, known in zip(rows, baselines(rows, lives[animal]), strict=True)
        if not values_of(known).items() <= values_of(row).items()
    ]
    await update_rows(connection, weighings, changed, "id")


async def refuse_impossible_weights(connection: AsyncConnection, subject_ids: Collection[int]) -> None:
    """Refuse a write that would leave an entry from after an animal went, or one lighter than its implant."""
    lives = await load_lives(connection, subject_ids)
    eventful = [animal for animal, life in lives.items() if life.events]
    for row in await _IN_FORCE.among(connection, weighings.c.subject_id, eventful):
        if gone := lives[row.subject_id].gone_before(row.date):
            raise HTTPException(409, f"{row.subject} cannot have {gone} and have an entry for {row.date}.")
        if row.weight and row.implant and row.implant >= row.weight:
            cause = f"{row.subject}'s weight on {row.date}, {row.weight:g} g,"
            raise HTTPException(409, f"{cause} cannot include {row.implant:g} g of implant.")
