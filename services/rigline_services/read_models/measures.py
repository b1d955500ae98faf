"""Sessions' measures and tables, as the measures service has stored them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.database import rows_among
from rigline_services.platform.rows import JsonObject, RowQuery, select_as
from rigline_services.read_models.filters import SessionFilter
from rigline_services.read_models.sessions import DescribedSession
from rigline_services.schema.views.measures import measured, scores

_measured = measured.c


@dataclass(slots=True)
class SessionMeasures(DescribedSession):
    """A session with its measures, which are `provisional` while it runs."""

    provisional: bool
    measures: JsonObject


@dataclass(slots=True)
class MadeWith:
    """The fingerprint of the inputs, the settings and the code that gave a session's measures."""

    inputs: str
    settings: JsonObject
    code: str
    measured_at: datetime


def measured_sessions(
    wanted: SessionFilter, *, newest_first: bool = False
) -> tuple[RowQuery[SessionMeasures], ColumnElement[int]]:
    """Return the query for the measured sessions that match, by animal and start, and its key for paging."""
    order = (_measured.id.desc(),) if newest_first else (_measured.subject, _measured.start, _measured.id)
    query = select_as(SessionMeasures, measured).where(*wanted.conditions(measured))
    return query.order_by(*order), _measured.id


def measures_of(session_id: int) -> RowQuery[SessionMeasures]:
    """Return the query for one measured session."""
    return select_as(SessionMeasures, measured).where(_measured.id == session_id)


def made_with(session_id: int) -> RowQuery[MadeWith]:
    """Return the query for what gave one session's measures."""
    return select_as(MadeWith, measured).where(_measured.id == session_id)


async def load_packed_tables(connection: AsyncConnection, session_ids: Collection[int]) -> dict[int, bytes]:
    """Return each measured session's tables by its id, as the bytes that `packed_tables` opens."""
    rows = await rows_among(connection, select(scores), scores.c.session_id, session_ids)
    return {row.session_id: row.tables for row in rows}


async def load_measures(connection: AsyncConnection, session_ids: Collection[int]) -> dict[int, JsonObject]:
    """Return each session's measures by its id. A session that is being measured again is left out."""
    rows = await rows_among(connection, select(_measured.id, _measured.measures), _measured.id, session_ids)
    return {row.id: row.measures for row in rows}
