"""A cohort's animals as the table that the library randomises."""

import datetime
from dataclasses import dataclass

import polars as pl
from fastapi import HTTPException
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.sessions.names import box_name, name_key
from rigline.tables.names import factor_name
from rigline.welfare.baselines import body_weight
from rigline_services.platform.database import rows_among
from rigline_services.read_models.filters import in_cohort
from rigline_services.read_models.welfare import load_lives
from rigline_services.schema.storage.derived import sessions, subjects
from rigline_services.schema.storage.husbandry import weighings
from rigline_services.storage.allocations.request import AllocationRequest
from rigline_services.storage.allocations.sheets import LastLine, last_lines
from rigline_services.storage.catalogue.animals import ANIMAL_ROWS


@dataclass
class Member:
    """An animal to allocate. `columns` are its factors, `box`, `weight` and the request's baselines."""

    id: int
    name: str
    columns: dict[str, str]
    last_line: LastLine | None


async def load_members(
    connection: AsyncConnection, request: AllocationRequest, today: datetime.date
) -> list[Member]:
    """Return the cohort's animals, without those that are excluded, have left or have died.

    An animal's box is its factor `box`, or else that of its last run sheet line or its last session.
    """
    wanted = subjects.c.project == request.project, *in_cohort(subjects.c.id, request.cohort)
    rows = await ANIMAL_ROWS.where(*wanted).order_by(subjects.c.name).all(connection)
    if not rows:
        raise HTTPException(404, f"The project {request.project} has no cohort {request.cohort}.")
    ids, names = [row.id for row in rows], {name_key(row.name) for row in rows}
    lives, lines = await load_lives(connection, ids), await last_lines(connection, request.project, today)
    ran = (
        select(sessions.c.subject_id, sessions.c.rig)
        .where(sessions.c.rig.is_not(None))
        .order_by(sessions.c.start)
    )
    boxes = {row.subject_id: row.rig for row in await rows_among(connection, ran, sessions.c.subject_id, ids)}
    weighed = weighings.c.weight.is_not(None), weighings.c.withdrawn_at.is_(None)
    scale = (
        select(*weighings.c["subject_id", "weight", "implant"])
        .where(*weighed)
        .order_by(*weighings.c["date", "id"])
    )
    entries = await rows_among(connection, scale, weighings.c.subject_id, ids)
    weights = {animal: body_weight(weight, implant) for animal, weight, implant in entries}
    baselines = {}
    for measure, values in request.baselines.items():
        if strays := [name for name in values if name_key(name) not in names]:
            raise RiglineError(f"The baseline {measure} names {strays[0]}, which is not in {request.cohort}.")
        baselines[factor_name(measure)] = {name_key(name): value for name, value in values.items()}

    members = []
    for row in rows:
        if row.derived.excluded or lives[row.id].gone_before(today + datetime.timedelta(1)):
            continue
        line = lines.get(key := name_key(row.name))
        known = {"box": line.rig if line else boxes.get(row.id), "weight": weights.get(row.id)}
        known |= (
            row.derived.recorded_factors | row.factors | {name: of.get(key) for name, of in baselines.items()}
        )
        columns = {name: str(value) for name, value in known.items() if value not in (None, "")}
        members.append(Member(row.id, row.name, columns, line))
    return members


def as_table(members: list[Member]) -> pl.DataFrame:
    """Return the members with a column of text for each thing that is known of any."""
    names = sorted({"box", "weight", *(name for each in members for name in each.columns)} - {"subject"})
    columns = {name: [each.columns.get(name) for each in members] for name in names}
    columns["box"] = [box and box_name(box) for box in columns["box"]]
    return pl.DataFrame({"subject": [each.name for each in members], **columns}).cast(pl.String)
