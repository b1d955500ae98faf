"""Which sessions came in during a period, and which sessions are failing."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import case, or_
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.events.statuses import COMPLETE
from rigline.text.ordering import natural_key
from rigline_services.platform.rows import select_as
from rigline_services.read_models.unplaced import known_project
from rigline_services.schema.views.measures import measured
from rigline_services.schema.views.storage import sessions, streams

NOT_MEASURED = "not yet measured"
_FAILING = ("failed", "unread")
_session, _measured = sessions.c, measured.c


@dataclass(slots=True)
class SessionsRun:
    """The sessions of one paradigm that came in. `statuses` counts them by status, the commonest first."""

    project: str | None
    paradigm: str
    sessions: int
    animals: int
    statuses: dict[str, int]


@dataclass(slots=True)
class FailedSessions:
    """Sessions that cannot be read or measured for one reason. `new` of them came in during the period."""

    project: str | None
    paradigm: str
    status: str
    reason: str
    sessions: int
    new: int
    animals: list[str]
    session_id: int
    """The latest of them."""


@dataclass(slots=True)
class _Session:
    id: int
    project: str | None
    paradigm: str
    subject: str | None
    status: str
    note: str | None
    is_new: bool


async def load_activity(
    connection: AsyncConnection, since: datetime, until: datetime
) -> tuple[list[SessionsRun], list[FailedSessions]]:
    """Return what came in after `since` and up to `until`, and every session that is failing, however old.

    A session is dated by its arrival and not its start, so that a file that is copied late is still told of.
    """
    is_new = (streams.c.received_at > since) & (streams.c.received_at <= until)
    status = case(
        (_session.status != COMPLETE, _session.status),
        (_measured.status.in_((COMPLETE, "failed")), _measured.status),
        else_=NOT_MEASURED,
    )
    note = case((_session.status == COMPLETE, _measured.note), else_=_session.note)
    project = known_project(_session.id, _session.project)
    query = (
        select_as(_Session, sessions, project=project, status=status, note=note, is_new=is_new)
        .join_from(sessions, streams, streams.c.id == _session.stream_id)
        .outerjoin(measured, _measured.id == _session.id)
        .where(or_(is_new, status.in_(_FAILING)))
        .order_by(_session.project, _session.paradigm, _session.id)
    )
    arrived: dict[tuple[str | None, str], list[_Session]] = defaultdict(list)
    failing: dict[tuple[str | None, str, str, str], list[_Session]] = defaultdict(list)
    for row in await query.all(connection):
        if row.is_new:
            arrived[row.project, row.paradigm].append(row)
        if row.status in _FAILING:
            failing[row.project, row.paradigm, row.status, row.note or ""].append(row)
    ran = [
        SessionsRun(*key, len(own), len(_animals(own)), dict(Counter(s.status for s in own).most_common()))
        for key, own in arrived.items()
    ]
    failed = [
        FailedSessions(*key, len(own), sum(s.is_new for s in own), _animals(own), own[-1].id)
        for key, own in failing.items()
    ]
    return ran, sorted(failed, key=lambda each: (-each.new, -each.sessions))


def _animals(own: list[_Session]) -> list[str]:
    return sorted({session.subject for session in own if session.subject}, key=natural_key)
