"""Storing the next version of a project's settings."""

import secrets
from dataclasses import replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.web import Role
from rigline_services.platform.database import insert_rows, next_id
from rigline_services.platform.rows import values_of
from rigline_services.read_models.projects import ProjectVersion
from rigline_services.schema.storage.people import users
from rigline_services.schema.storage.projects import project_versions
from rigline_services.storage.projects.levels import note_stored_levels


def no_settings(project: str, now: datetime) -> ProjectVersion:
    """Return what holds for a project before its first version."""
    return ProjectVersion(0, project, [], [], [], None, None, [], [], "", now)


async def add_version(
    connection: AsyncConnection, old: ProjectVersion, new: ProjectVersion, actor: str, now: datetime
) -> None:
    """Store the settings of `new` after `old`, and list the levels of any factor that this blinds."""
    version, widens = await next_id(connection, project_versions), not set(new.blind) <= set(old.blind)
    stored = replace(
        new,
        id=version,
        members=await members_of(connection, new.project),
        secret=(old.secret or secrets.token_hex(32)) if new.blind else None,
        widened=version if widens else old.widened,
        actor=actor,
        at=now,
    )
    await insert_rows(connection, project_versions, [values_of(stored)])
    if widens:
        await note_stored_levels(connection, new.project)


async def members_of(connection: AsyncConnection, project: str) -> list[str]:
    """Return the active people who have a role in a project, staff too."""
    people = select(*users.c["name", "role", "roles"]).where(users.c.active, users.c.role != Role.RIG)
    return sorted(
        name for name, role, roles in await connection.execute(people) if role or project in (roles or ())
    )
