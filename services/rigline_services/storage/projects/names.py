"""Which projects there are. A project exists once anything names it."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.sessions.facts import DEFAULT_PROJECT
from rigline_services.schema.storage.derived import sessions, subjects
from rigline_services.schema.storage.people import profiles, users
from rigline_services.schema.storage.projects import project_versions
from rigline_services.sight import current_sight, sees_everything


@sees_everything
async def project_names(connection: AsyncConnection) -> set[str]:
    """Return the name of every project in the facility."""
    named = {project for roles in await connection.scalars(select(users.c.roles)) for project in roles or ()}
    for table in (subjects, sessions, profiles, project_versions):
        named.update(filter(None, await connection.scalars(select(table.c.project).distinct())))
    return named


async def refuse_lookalikes(connection: AsyncConnection, names: Iterable[str | None]) -> None:
    """Refuse a new project whose name differs from another's only in letter case or spaces.

    The refusal names the other. Only staff get it, as a member's projects exist by the member's roles.
    """
    if current_sight().projects is not None or not (stated := dict.fromkeys(filter(None, names))):
        return
    known = await project_names(connection) | {DEFAULT_PROJECT}
    spellings = {_plain(name): name for name in sorted(known)}
    for name in stated:
        if name not in known and (other := spellings.setdefault(_plain(name), name)) != name:
            raise RiglineError(
                f'The name "{name}" differs from the project "{other}" only in letter case or spaces. '
                f'Write "{other}", or give a new project a clearly different name.'
            )


def _plain(name: str) -> str:
    return "".join(name.split()).casefold()
