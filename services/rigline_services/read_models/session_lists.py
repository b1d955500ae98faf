"""Sessions as people see them listed, where one that could not be measured is `failed` and not `complete`.

This is the one place where storage's answers draw on a later service. Nothing that it stores does.
"""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, case
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.events.statuses import COMPLETE, FAILED
from rigline_services.platform.rows import RowQuery, select_as
from rigline_services.read_models.filters import SessionFilter
from rigline_services.read_models.sessions import ListedSession
from rigline_services.schema.views.measures import has_failed, results
from rigline_services.schema.views.storage import sessions

_session, _result = sessions.c, results.c
_IS_CURRENT = (_result.session_id == _session.id) & (_result.inputs == _session.inputs)
WITH_CURRENT_RESULT = sessions.outerjoin(results, _IS_CURRENT)
"""Each session beside the result of its present inputs, if it has one."""
_IS_FAILED = has_failed(_session.status, _result.problem)
SHOWN_STATUS = case((_IS_FAILED, FAILED), else_=_session.status)
_SHOWN = {"status": SHOWN_STATUS, "note": case((_IS_FAILED, _result.problem), else_=_session.note)}


@dataclass(slots=True)
class BriefSession:
    """A session as a file's description lists it."""

    id: int
    subject: str | None
    session: int | None
    paradigm: str
    start: str | None
    status: str
    note: str | None


def listed_sessions(wanted: SessionFilter) -> tuple[RowQuery[ListedSession], ColumnElement[int]]:
    """Return the query for the sessions that match, newest arrival first, and the key to page it by."""
    query = select_as(ListedSession, sessions, **_SHOWN).select_from(WITH_CURRENT_RESULT)
    if wanted.status in (COMPLETE, FAILED):
        query = query.where(_SHOWN["status"] == wanted.status)
        wanted = wanted.model_copy(update={"status": COMPLETE})
    return query.where(*wanted.conditions(sessions)).order_by(_session.id.desc()), _session.id


async def brief_sessions(connection: AsyncConnection, ids: set[int]) -> list[BriefSession]:
    """Return those of the sessions that exist, in order of id."""
    query = select_as(BriefSession, sessions, **_SHOWN).select_from(WITH_CURRENT_RESULT).order_by(_session.id)
    return await query.among(connection, _session.id, sorted(ids))
