"""The audit log, to which every service appends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import func, select, true
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.paging import matching
from rigline_services.platform.rows import JsonObject, RowQuery, select_as
from rigline_services.read_models.audit_wording import details_in_words
from rigline_services.schema.audit import audit

AUDIT_LENGTH = select(func.count()).select_from(audit).scalar_subquery()
"""Changes whenever a person writes anything. It is a count because ids can commit out of order."""


@dataclass(slots=True)
class AuditEntry:
    """Who did what, and when. `text` is the detail in words, with names in place of ids."""

    id: int
    at: datetime
    actor: str
    action: str
    detail: JsonObject
    text: str = field(init=False, default="")


def audit_entries(actor: str | None, action: str | None) -> RowQuery[AuditEntry]:
    """Return the query for the entries that match."""
    wanted = matching((audit.c.actor, actor), (audit.c.action, action))
    return select_as(AuditEntry, audit).where(*wanted)


async def describe_entries(
    connection: AsyncConnection, entries: Sequence[AuditEntry], *, whole: bool
) -> list[str]:
    """Fill in the entries' `text`, and return each one's words. A search needs them `whole`."""
    texts = await details_in_words(
        connection, [(entry.action, entry.detail) for entry in entries], whole=whole
    )
    for entry, text in zip(entries, texts, strict=True):
        entry.text = text
    return [f"{entry.actor} {entry.action} {entry.text}" for entry in entries]


async def newest_entry_up_to(
    connection: AsyncConnection, last_id: int | None = None
) -> tuple[int, datetime] | None:
    """Return the id and time of the newest entry, or of the newest whose id is at most `last_id`."""
    query = select(audit.c.id, audit.c.at).where(true() if last_id is None else audit.c.id <= last_id)
    row = (await connection.execute(query.order_by(audit.c.id.desc()).limit(1))).first()
    return (row.id, row.at) if row else None


async def details_since(connection: AsyncConnection, action: str, since: datetime) -> list[dict[str, Any]]:
    """Return the details of an action's entries in the audit log after a time, oldest first."""
    entries = select(audit.c.detail).where(audit.c.action == action, audit.c.at > since)
    return list(await connection.scalars(entries.order_by(audit.c.id)))
