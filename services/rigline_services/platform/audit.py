"""The audit log. Every service appends to it through here, in the transaction of the write itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.context import Runtime
from rigline_services.platform.idempotency import mark_carried_out
from rigline_services.schema.audit import audit
from rigline_services.sight import EVERYTHING, only_project, seeing

_ABOUT: ContextVar[set[str | None] | None] = ContextVar("audited projects", default=None)


@asynccontextmanager
async def audited(
    runtime: Runtime, writer: str, actor: str, action: str, **detail: Any
) -> AsyncIterator[AsyncConnection]:
    """Open a write transaction that also records `actor`, `action` and `detail` in the audit log.

    The entry is shown to the members of `detail["project"]`, or of the one project that the write names with
    `audit_projects`. Otherwise only its actor sees it, and those who have a role in all projects.
    """
    projects: set[str | None] = {detail["project"]} if "project" in detail else set()
    before = _ABOUT.set(projects)
    try:
        async with runtime.db.write(writer) as connection:
            yield connection
            await mark_carried_out(connection)
            await add_entry(connection, runtime.now(), actor, action, detail, only_project(projects))
    finally:
        _ABOUT.reset(before)


async def add_entry(
    connection: AsyncConnection,
    at: datetime,
    actor: str,
    action: str,
    detail: dict[str, Any],
    project: str | None = None,
) -> None:
    """Append one entry. A write that knows its details beforehand uses `audited` instead."""
    entry = {"at": at, "actor": actor, "action": action, "detail": detail, "project": project}
    with seeing(EVERYTHING):
        await connection.execute(audit.insert().values(entry))


def audit_projects(*projects: str | None) -> None:
    """Say which projects the audited write in progress touches, if there is such a write."""
    if (known := _ABOUT.get()) is not None:
        known.update(projects)
