"""Projects' settings, and the blindings that follow from them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.database import Database, rows_among
from rigline_services.platform.rows import select_as
from rigline_services.schema.views.storage import (
    TELLING_NAME,
    blinded_levels,
    files,
    project_versions,
    sessions,
    subjects,
)
from rigline_services.sight import Blinding, sees_everything
from rigline_services.sight.names import tells_a_level

_version, _level = project_versions.c, blinded_levels.c


@dataclass(slots=True)
class ProjectVersion:
    """A project's settings from `at` until its next version. It holds the secret, so it is never shown."""

    id: int
    project: str
    blind: list[str]
    keyholders: list[str]
    members: list[str]
    secret: str | None
    widened: int | None
    rigs: list[str]
    folders: list[str]
    actor: str
    at: datetime


_VERSIONS = select_as(ProjectVersion, project_versions).order_by(_version.id)
_PRESENT = _VERSIONS.where(_version.id.in_(select(func.max(_version.id)).group_by(_version.project)))
_BLINDED = _PRESENT.where(_version.secret.is_not(None))


@sees_everything
async def present_settings(source: Database | AsyncConnection) -> dict[str, ProjectVersion]:
    """Return the newest settings of each project that has any."""
    return {row.project: row for row in await _PRESENT.all(source)}


@sees_everything
async def settings_history(source: Database | AsyncConnection, project: str) -> list[ProjectVersion]:
    """Return every version of a project's settings, oldest first."""
    return await _VERSIONS.where(_version.project == project).all(source)


async def was_unblinded(source: Database | AsyncConnection, project: str) -> bool:
    """Whether any factor of a project has been unblinded."""
    return any(set(a.blind) - set(b.blind) for a, b in pairwise(await settings_history(source, project)))


@sees_everything
async def load_blindings(source: Database | AsyncConnection, user: str | None = None) -> tuple[Blinding, ...]:
    """Return the blindings in force, without those of which `user` is a keyholder."""
    return await _with_levels(
        source, [row for row in await _BLINDED.all(source) if user not in row.keyholders]
    )


@sees_everything
async def blindings_as_of(source: Database | AsyncConnection, version: int | None) -> tuple[Blinding, ...]:
    """Return the blinding of one version of a project's settings, or nothing for None."""
    return (
        await _with_levels(source, await _VERSIONS.where(_version.id == version).all(source))
        if version
        else ()
    )


@dataclass(slots=True)
class _Level:
    project: str
    factor: str
    level: str
    copy_of: str | None


async def _with_levels(
    source: Database | AsyncConnection, rows: list[ProjectVersion]
) -> tuple[Blinding, ...]:
    if not rows:
        return ()
    query = select_as(_Level, blinded_levels).where(_level.project.in_([row.project for row in rows]))
    known = await query.order_by(*_level).all(source)
    return tuple(_blinding(row, [each for each in known if each.project == row.project]) for row in rows)


def _blinding(row: ProjectVersion, known: list[_Level]) -> Blinding:
    factors = sorted({*row.blind, *(each.factor for each in known if each.copy_of in row.blind)})
    levels = tuple((each.factor, each.level) for each in known if each.factor in factors)
    own = tuple(level for factor, level in levels if factor in row.blind)
    names = tuple(
        each.level for each in known if each.factor == TELLING_NAME and tells_a_level(each.level, own)
    )
    widened = row.widened or row.id
    return Blinding(row.id, row.project, tuple(factors), row.secret or "", widened, levels, names)


async def load_projects_of_names(connection: AsyncConnection, names: Collection[str]) -> dict[str, str]:
    """Return the project of each animal's name that only one project has."""
    only = select(subjects.c.name, func.min(subjects.c.project)).group_by(subjects.c.name)
    rows = await rows_among(connection, only.having(func.count() == 1), subjects.c.name, names)
    return {row[0]: row[1] for row in rows}


async def load_owners(
    connection: AsyncConnection, things: Collection[tuple[str, int]]
) -> dict[tuple[str, int], str | None]:
    """Return the project of each `animal`, `session` or `file` that exists, by its kind and id."""
    owners: dict[tuple[str, int], str | None] = {}
    for kind, view in (("animal", subjects), ("session", sessions), ("file", files)):
        ids = [n for its_kind, n in things if its_kind == kind]
        rows = await rows_among(connection, select(view.c.id, view.c.project), view.c.id, ids)
        owners |= {(kind, n): project for n, project in rows}
    return owners
