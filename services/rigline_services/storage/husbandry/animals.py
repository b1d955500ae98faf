"""The animals that a write of husbandry is about."""

from collections.abc import Collection

from fastapi import HTTPException
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.audit import audit_projects
from rigline_services.read_models.names import Named, name_animals


async def require_animals(connection: AsyncConnection, ids: Collection[int]) -> dict[int, Named]:
    """Return the animals' names and projects by id, or answer 404. The write is audited under those."""
    named = await name_animals(connection, ids)
    audit_projects(*(each.project for each in named.values()))
    if unknown := set(ids) - named.keys():
        raise HTTPException(404, f"There is no animal with the id {min(unknown)}.")
    return named
