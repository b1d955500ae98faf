"""Ending tokens. Each token remembers the one that it was made with, so revoking can follow them all."""

from datetime import datetime

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.audit import audited
from rigline_services.platform.context import Runtime
from rigline_services.read_models.tokens import ADMIN
from rigline_services.schema.storage.people import tokens, users
from rigline_services.storage.accounts.users import WRITER, setting_mark

ACCESS_CHANGED = "access"
"""Announced when tokens, roles or blinding change, so that the data folder's checkpoint has it at once."""


async def spend(connection: AsyncConnection, now: datetime, *which: ColumnElement[bool]) -> int:
    """End these tokens and no others, as when a link is used or a browser signs out. Returns how many."""
    ending = tokens.update().where(*which, tokens.c.revoked_at.is_(None)).values(revoked_at=now)
    return (await connection.execute(ending)).rowcount


async def revoke(connection: AsyncConnection, now: datetime, *which: ColumnElement[bool]) -> int:
    """End these tokens and all that came from them, also through one that is spent. Returns how many."""
    return await spend(connection, now, _with_descendants(*which))


async def revoke_user(connection: AsyncConnection, now: datetime, name: str) -> None:
    """End a user's tokens and all that came from them, except those that the user made for rigs.

    A rig's token reads nothing, and a rig that is refused loses its session.
    """
    people = select(users.c.name).where(users.c.rig.is_(None))
    affected = (tokens.c.owner == name) | tokens.c.owner.in_(people)
    await spend(connection, now, _with_descendants(tokens.c.owner == name), affected)


async def revoke_former_setting(runtime: Runtime) -> None:
    """End the admin's tokens and browsers that came from a `RIGLINE_ADMIN_TOKEN` that is no longer set."""
    former = tokens.c.made_with_setting != (setting_mark(runtime.settings) or "")
    which = _with_descendants(former), tokens.c.owner == ADMIN, tokens.c.revoked_at.is_(None)
    if await runtime.db.row(select(tokens.c.id).where(*which).limit(1)):
        reason = "the admin's token in the settings has changed"
        async with audited(runtime, WRITER, "settings", "revoke token", reason=reason) as connection:
            await spend(connection, runtime.now(), *which)


async def suspend_all(connection: AsyncConnection, now: datetime) -> int:
    """Stop every token that works until an admin reinstates it, and return how many there were.

    A backup cannot know which of its tokens were revoked after it was made.
    """
    working = tokens.c.revoked_at.is_(None), or_(tokens.c.expires.is_(None), tokens.c.expires > now)
    await connection.execute(tokens.update().where(*working).values(suspended_at=now))
    return await connection.scalar(select(func.count()).select_from(tokens).where(*working)) or 0


def _with_descendants(*which: ColumnElement[bool]) -> ColumnElement[bool]:
    family = select(tokens.c.id).where(*which).correlate(None).cte("family", recursive=True, nesting=True)
    child = tokens.alias()
    return tokens.c.id.in_(select(family.union(select(child.c.id).where(child.c.made_with == family.c.id))))
