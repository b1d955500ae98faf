"""A stored session's events, fetched as bytes and named where there is time to do so."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, cast

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.events import Events
from rigline.events.packing import join_planes, open_planes
from rigline.events.wire import Batch, decode_upstream
from rigline.fingerprint import fingerprint
from rigline.profiles import Profile, parse_profile
from rigline.profiles.claims import Claims
from rigline.sessions.parts import join_parts
from rigline.text.toml_files import parse_toml
from rigline_services.platform.database import rows_among
from rigline_services.platform.rows import select_as
from rigline_services.read_models.sessions import StoredSession
from rigline_services.schema.views import storage as views
from rigline_services.sight import sees_everything

_parsed = lru_cache(maxsize=256)(parse_profile)
_NO_PROFILE = Profile()


class PackedEvents(NamedTuple):
    """`size` events as bytes. The record is complete up to `until`, in microseconds."""

    payload: bytes
    size: int
    until: int


class ProfileVersion(NamedTuple):
    """One saved version of a profile."""

    id: int
    name: str
    text: str

    @property
    def profile(self) -> Profile:
        return _parsed(self.text, self.name)

    @property
    def content(self) -> str:
        """A fingerprint of what it says, whatever its name, version, comments and layout."""
        return _content_of(self.text)


@lru_cache(maxsize=256)
def _content_of(text: str) -> str:
    return fingerprint(parse_toml(text, "a profile"))


def packed_batch(body: bytes) -> PackedEvents:
    """Return the events of a batch's wire message."""
    batch = cast(Batch, decode_upstream(body))
    return PackedEvents(batch.payload, batch.count, batch.until)


def unpack_all(parts: Iterable[PackedEvents]) -> Events:
    """Return the events of one recording's blocks, in order of time."""
    return join_planes([open_planes(*part) for part in parts])


@dataclass(frozen=True)
class EventNamer:
    """What gives a session's raw events their names."""

    version: ProfileVersion | None
    claims: Claims

    @property
    def profile(self) -> Profile:
        return self.version.profile if self.version else _NO_PROFILE

    def apply(self, raw: Events) -> Events:
        return self.profile.name_events(raw, self.claims)


@dataclass(frozen=True)
class StoredEvents:
    """A session's events as bytes, which can go to a worker. `parts` holds its first recording."""

    parts: Sequence[PackedEvents]
    naming: EventNamer
    continued: Sequence["StoredEvents"] = ()
    """The recordings that follow, if the run was interrupted."""

    def events(self) -> Events:
        """Return the session's named events, without the gaps between its recordings."""
        return join_parts([each.naming.apply(unpack_all(each.parts)) for each in (self, *self.continued)])

    def raw_events(self) -> Events:
        """Return the same events under their source's own codes."""
        return join_parts([unpack_all(each.parts) for each in (self, *self.continued)])


@dataclass(slots=True)
class _Part:
    session_id: int
    stream_id: int
    position: int | None
    reading: str | None
    profile_id: int | None


async def load_event_namers(
    connection: AsyncConnection, sessions: Sequence[StoredSession]
) -> list[EventNamer]:
    """Return what names each session's events."""
    versions = await _load_profiles(connection, {session.profile_id for session in sessions})
    claims = await _load_claims(connection, sessions)
    return [EventNamer(versions.get(session.profile_id), claims[session.id]) for session in sessions]


@sees_everything
async def load_events(connection: AsyncConnection, sessions: Sequence[StoredSession]) -> list[StoredEvents]:
    """Return each session's events, on the connection from `Database.read` that gave the sessions."""
    part, reading = views.session_parts.c, views.readings.c
    query = select_as(_Part, views.session_parts).order_by(part.part)
    parts = await query.among(connection, part.session_id, {session.id for session in sessions})
    stored = select(*reading["key", "payload", "count", "until"])
    keys = {each.reading for each in parts if each.position is not None} - {None}
    from_files = {
        key: [PackedEvents(*rest)]
        for key, *rest in await rows_among(connection, stored, reading["key"], keys)
    }
    live = await load_streams(connection, [each.stream_id for each in parts if each.position is None])
    versions = await _load_profiles(connection, {each.profile_id for each in parts})

    claims = await _load_claims(connection, sessions)
    recorded: dict[int, list[StoredEvents]] = defaultdict(list)
    for each in parts:
        blocks = live[each.stream_id] if each.position is None else from_files.get(each.reading, [])
        naming = EventNamer(versions.get(each.profile_id), claims[each.session_id])
        recorded[each.session_id].append(StoredEvents(blocks, naming))
    return [replace(recorded[session.id][0], continued=recorded[session.id][1:]) for session in sessions]


@sees_everything
async def _load_profiles(
    connection: AsyncConnection, ids: set[int | None]
) -> dict[int | None, ProfileVersion]:
    query = select(*views.profiles.c["id", "name", "text"])
    rows = await rows_among(connection, query, views.profiles.c.id, ids - {None})
    return {row[0]: ProfileVersion(*row) for row in rows}


@sees_everything
async def load_streams(
    connection: AsyncConnection, stream_ids: Sequence[int]
) -> dict[int, list[PackedEvents]]:
    """Live recordings' events, whether they are still batches or compacted."""
    parts: dict[int, list[PackedEvents]] = defaultdict(list)
    batch, whole = views.batches.c, views.compacted.c
    in_order = select(batch.stream_id, batch.body).order_by(batch.stream_id, batch.sequence)
    for stream_id, body in await rows_among(connection, in_order, batch.stream_id, stream_ids):
        parts[stream_id].append(packed_batch(body))
    query = select(whole.stream_id, whole.payload, whole["count"], whole.until)
    for stream_id, *packed in await rows_among(connection, query, whole.stream_id, stream_ids):
        parts[stream_id] = [PackedEvents(*packed)]
    return parts


@sees_everything
async def _load_claims(connection: AsyncConnection, sessions: Sequence[StoredSession]) -> dict[int, Claims]:
    """Events can be named by an animal's group, so the sessions are read again with their real levels."""
    query = select(*views.sessions.c["id", "subject", "start", "day", "phase", "factors"])
    rows = await rows_among(connection, query, views.sessions.c.id, {session.id for session in sessions})
    return {
        session_id: Claims(
            subject=subject,
            start=start and datetime.fromisoformat(start),
            day=day,
            phase=phase,
            factors=factors,
        )
        for session_id, subject, start, day, phase, factors in rows
    }
