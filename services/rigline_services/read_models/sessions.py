"""Stored sessions, as storage's catalogue has them."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Select, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.database import Database
from rigline_services.platform.rows import RowQuery, select_as
from rigline_services.schema.views import storage as views

UNMEASURABLE = ("running", "unread")
"""The values of `own_status` with which a session gets no final measures."""

_session = views.sessions.c


@dataclass(slots=True)
class SessionBasics:
    """The fields with which every list of sessions begins, in the order of its columns."""

    id: int
    subject: str | None
    subject_id: int | None
    session: int | None
    project: str
    paradigm: str
    task: str | None
    status: str
    note: str | None
    start: str | None


@dataclass(slots=True)
class DescribedSession(SessionBasics):
    """A session with all that `sessions.csv` says of it beside its measures."""

    rig: str | None
    program: str | None
    phase: str | None
    source: str
    factors: dict[str, str]


@dataclass(slots=True)
class ListedSession(SessionBasics):
    """A session as the API shows it. `session` is its number among its animal's, and `duration` seconds."""

    duration: float
    events: int
    rig: str | None
    gateway: str
    program: str | None
    phase: str | None
    factors: dict[str, str]
    source: str
    recording_id: str


@dataclass(slots=True)
class StoredSession(ListedSession):
    """A session with all that is needed to load and measure its events."""

    inputs: str
    """A fingerprint of all that its measures depend on."""
    own_status: str
    """As `status`, but `unread` or `running` whenever one of its recordings is."""
    day: int | None
    stream_id: int
    position: int | None
    """Its recording's place in a file, from 0. None for a live recording."""
    reading: str | None
    profile_id: int | None
    time_limit: float | None


def session_by_id(session_id: int) -> RowQuery[StoredSession]:
    """Return the query for one session."""
    return select_as(StoredSession, views.sessions).where(_session.id == session_id)


async def load_sessions(connection: AsyncConnection, ids: Collection[int]) -> list[StoredSession]:
    """Return those of the sessions that exist, in order of id."""
    query = select_as(StoredSession, views.sessions).order_by(_session.id)
    return await query.among(connection, _session.id, sorted(ids))


def measurable_ids(paradigms: Collection[str]) -> Select[int]:
    """Return a subquery for the ids of these paradigms' finished sessions."""
    return select(_session.id).where(
        _session.own_status.not_in(UNMEASURABLE), _session.paradigm.in_(paradigms)
    )


async def count_by_status(db: Database, gateway: str) -> dict[str, int]:
    """Return how many of a gateway's sessions have each status, the commonest first."""
    counts = (
        select(_session.status, func.count()).where(_session.gateway == gateway).group_by(_session.status)
    )
    return {
        row.status: row[1] for row in await db.rows(counts.order_by(func.count().desc(), _session.status))
    }
