"""Trying a profile on one session, as its editor does while someone types."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import msgspec
from fastapi import APIRouter, Body, HTTPException
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.events.header import Header
from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.paging import Id, get_or_404
from rigline_services.read_models.events import load_event_namers
from rigline_services.read_models.sessions import session_by_id
from rigline_services.read_models.unplaced import known_project
from rigline_services.schema.storage.catalogue import recordings
from rigline_services.schema.storage.derived import sessions
from rigline_services.schema.storage.log import streams
from rigline_services.sight import current_sight, sees_everything
from rigline_services.storage.catalogue.sources import STREAMS, is_heavy, load_sources, size_of
from rigline_services.storage.catalogue.tryouts import MOST_CHARACTERS, SessionPart, Tryout, try_profile

router = APIRouter(prefix="/sessions")

MOST_BYTES = 32 * 2**20
_LIGHT_BYTES = 2**20


@dataclass(slots=True)
class SessionProfile:
    """The `name` of the profile that reads a session, which is null if none does."""

    name: str | None


@router.get("/{session_id}/profile")
async def get_session_profile(runtime: CurrentRuntime, _: Viewer, session_id: Id) -> SessionProfile:
    """Which profile reads the session."""
    async with runtime.db.read() as connection:
        session = await get_or_404(connection, session_by_id(session_id), "session")
        [namer] = await load_event_namers(connection, [session])
    return SessionProfile(namer.version.name if namer.version else None)


@router.post("/{session_id}/tryout")
async def try_profile_on_session(
    runtime: CurrentRuntime,
    _: Researcher,
    session_id: Id,
    text: Annotated[str, Body(embed=True, max_length=MOST_CHARACTERS, description="A profile in TOML.")],
) -> Tryout:
    """Score a finished session with this profile, and store nothing. A mistake in it is the `problem`."""
    async with runtime.db.read() as connection:
        session = await get_or_404(connection, session_by_id(session_id), "session")
        whose = select(known_project(sessions.c.id, sessions.c.project)).where(sessions.c.id == session_id)
        current_sight().refuse_if_blind(await connection.scalar(whose), "A tryout")
        if session.own_status == "running":
            raise HTTPException(409, "The session is still running. Try the profile on one that has ended.")
        [namer] = await load_event_namers(connection, [session])
        parts = await _load_parts(connection, session_id)
    work = partial(try_profile, text, parts, namer.claims, runtime.settings.time_zone.key)
    return await runtime.compute(work, heavy=is_heavy([part.source for part in parts], _LIGHT_BYTES))


@sees_everything
async def _load_parts(connection: AsyncConnection, session_id: int) -> list[SessionPart]:
    own = recordings.c
    query = select(own.stream_id, own.position, own.header).where(own.session_id == session_id)
    parts, size = [], 0
    counted = await connection.execute(query.where(own.part.is_not(None)).order_by(own.part))
    for stream_id, position, header in counted.all():
        [source], _ = await load_sources(
            connection, await STREAMS.among(connection, streams.c.id, [stream_id])
        )
        if (size := size + size_of(source)) > MOST_BYTES:
            raise HTTPException(
                413, f"The session's files are over {MOST_BYTES >> 20} MB. Try a smaller one."
            )
        parts.append(SessionPart(source, position, msgspec.convert(header, Header)))
    return parts
