"""Animals' daily weights, water and food."""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pydantic import BaseModel
from sqlalchemy import String, cast, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.database import rows_among
from rigline_services.platform.paging import IdField, matching
from rigline_services.platform.rows import RowQuery, select_as
from rigline_services.read_models.corrections import CorrectionNews
from rigline_services.read_models.filters import in_cohort
from rigline_services.schema.views.storage import sessions, weighings

ADDED_TO = "added to"
"""The reason on an entry that was replaced only by one with more in it, and so was never wrong."""

_entry = weighings.c


@dataclass(slots=True)
class Weighing:
    """An animal's entry for one day. Weights and food are grams, and water is millilitres."""

    subject: str
    project: str
    id: int
    subject_id: int
    date: dt.date
    weight: float | None
    water: float | None
    food: float | None
    baseline: bool
    note: str | None
    actor: str
    at: dt.datetime
    withdrawn_by: str | None
    withdrawn_at: dt.datetime | None
    reason: str | None
    baseline_weight: float | None
    baseline_water: float | None
    baseline_food: float | None
    previous_weight: float | None
    implant: float | None
    """It is in `weight`, but not in `baseline_weight` or `previous_weight`."""


class WeightFilter(BaseModel):
    """Which entries to list. Both dates are inclusive."""

    subject_id: IdField | None = None
    project: str | None = None
    cohort: str | None = None
    since: dt.date | None = None
    until: dt.date | None = None


def weighings_by_day(wanted: WeightFilter, *, withdrawn: bool = False) -> RowQuery[Weighing]:
    """Return the query for the entries that match, newest day first. `withdrawn` adds corrected ones."""
    query = _matching(wanted) if withdrawn else _matching(wanted).where(_entry.withdrawn_at.is_(None))
    return query.order_by(_entry.date.desc(), _entry.id.desc())


def weighings_by_animal(wanted: WeightFilter) -> RowQuery[Weighing]:
    """Return the query for the entries that match, corrected ones too, by animal and then by day."""
    return _matching(wanted).order_by(_entry.project, _entry.subject, _entry.date, _entry.id)


async def load_last_weighings(
    connection: AsyncConnection, animal_ids: Collection[int], before: dt.date
) -> dict[int, Weighing]:
    """Return, by id, each of these animals' latest entry with a weight before a day, if it has one."""
    weighed = _entry.weight.is_not(None), _entry.withdrawn_at.is_(None), _entry.date < before
    latest = select(_entry.subject_id, func.max(_entry.date)).where(*weighed).group_by(_entry.subject_id)
    days = {row[0]: row[1] for row in await rows_among(connection, latest, _entry.subject_id, animal_ids)}
    query = select_as(Weighing, weighings).where(*weighed, _entry.date.in_(set(days.values())))
    entries = await query.among(connection, _entry.subject_id, days)
    return {entry.subject_id: entry for entry in entries if entry.date == days[entry.subject_id]}


def weighings_by_id(ids: Sequence[int]) -> RowQuery[Weighing]:
    """Return the query for the entries with these ids."""
    return select_as(Weighing, weighings).where(_entry.id.in_(ids))


async def load_weight_corrections(
    connection: AsyncConnection, since: dt.datetime, until: dt.datetime
) -> list[CorrectionNews]:
    """Return the entries that were corrected or withdrawn after `since` and up to `until`, in that order."""
    corrected = _entry.withdrawn_at > since, _entry.withdrawn_at <= until, _entry.reason != ADDED_TO
    query = select_as(Weighing, weighings).where(*corrected).order_by(_entry.withdrawn_at, _entry.id)
    return [
        CorrectionNews(
            project=row.project,
            text=f"{row.subject}'s entry in the weights for {row.date} corrected",
            reason=row.reason or "",
            actor=row.withdrawn_by or "",
            undone_by=None,
        )
        for row in await query.all(connection)
    ]


async def load_session_weights(connection: AsyncConnection, session_ids: Sequence[int]) -> dict[int, float]:
    """Return the grams that each session's animal weighed that day, where it was weighed."""
    same_day = cast(_entry.date, String) == func.substr(sessions.c.start, 1, 10)
    query = (
        select(sessions.c.id, _entry.weight)
        .join_from(sessions, weighings, (_entry.subject_id == sessions.c.subject_id) & same_day)
        .where(_entry.withdrawn_at.is_(None), _entry.weight.is_not(None))
    )
    return {row[0]: row[1] for row in await rows_among(connection, query, sessions.c.id, session_ids)}


def _matching(wanted: WeightFilter) -> RowQuery[Weighing]:
    return select_as(Weighing, weighings).where(
        *matching((_entry.subject_id, wanted.subject_id), (_entry.project, wanted.project)),
        *in_cohort(_entry.subject_id, wanted.cohort),
        _entry.date.between(wanted.since or dt.date.min, wanted.until or dt.date.max),
    )
