"""Keeping the catalogue in step with the log: new streams first, then those read with other profiles."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.context import Runtime
from rigline_services.platform.database import Values, insert_rows, is_passing, rows_among, update_rows
from rigline_services.schema.storage.catalogue import files, recordings
from rigline_services.schema.storage.log import compacted, records, streams
from rigline_services.storage.catalogue.deriving import derive, derive_everything, load_state
from rigline_services.storage.catalogue.interpret import ReadSource, given_up, interpret_all
from rigline_services.storage.catalogue.placing import apply_placements, load_placements
from rigline_services.storage.catalogue.recordings import store_recordings
from rigline_services.storage.catalogue.rules import Rules, load_rules
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.catalogue.sources import (
    STREAMS,
    Source,
    Stream,
    is_heavy,
    load_sources,
)
from rigline_services.storage.ingest.log import UNREAD

_STREAMS_AT_ONCE = 200
_LIGHT_BYTES = 4 * 2**20


async def catalogue(runtime: Runtime) -> bool:
    """Read one batch of streams, or do whatever else is due. Return true if there may be more to do."""
    async with runtime.db.claim("catalogue") as mine:
        if not mine:
            return False
        async with runtime.db.read() as connection:
            rules = await load_rules(connection, runtime.settings.time_zone.key)
            state = await load_state(connection)
            stale = await _stale_streams(connection, rules.version, upgrading=state.is_outdated)
            sources, covered = await load_sources(connection, stale)
        if stale:
            # A stream that moved on meanwhile has another revision, and so stays to be read again.
            done = [{"id": s.id, "revision": s.revision, "read_with": rules.version} for s in stale[:covered]]
            await _enter_or_split(runtime, await read_sources(runtime, sources, rules), done)
        elif state.is_outdated:
            await derive_everything(runtime)
        elif state.due_at and state.due_at <= runtime.now():
            async with runtime.db.write(WRITER) as connection:
                await derive(runtime, connection, runtime.now())
        else:
            return False
    runtime.changes.announce("sessions")
    return True


async def read_sources(runtime: Runtime, sources: Sequence[Source], rules: Rules) -> list[ReadSource]:
    """Read sources, each recording for its project.

    Whose a recording is may show only in its header. If that calls for another profile, it is read again.
    """
    read = await _interpret(runtime, sources, rules)
    async with runtime.db.read() as connection:
        placements = await load_placements(connection, read, rules)
    again = await asyncio.to_thread(
        lambda: [at for at, each in enumerate(read) if not apply_placements(each, placements, rules)]
    )
    if again:
        placed = await _interpret(
            runtime, [sources[at] for at in again], replace(rules, placements=placements)
        )
        for at, each in zip(again, placed, strict=True):
            read[at] = each
    return read


async def _interpret(runtime: Runtime, sources: Sequence[Source], rules: Rules) -> list[ReadSource]:
    """Read sources off the event loop, in a worker process if they are large."""
    heavy = is_heavy(sources, _LIGHT_BYTES)
    return await runtime.compute_each(partial(interpret_all, rules=rules), sources, given_up, heavy=heavy)


async def count_unread(runtime: Runtime, gateway: str) -> int:
    """Count a gateway's streams that have yet to become sessions under the present profiles and rules."""
    async with runtime.db.read() as connection:
        rules = await load_rules(connection, runtime.settings.time_zone.key)
        stale = streams.c.gateway == gateway, streams.c.read_with != rules.version
        unread = await connection.scalar(select(func.count()).where(*stale))
        return unread or int((await load_state(connection)).is_outdated)


async def unread_files(runtime: Runtime, stream_names: Sequence[str]) -> list[tuple[str, str]]:
    """Return the name and reason of each of these streams' files that was not read in full."""
    query = select(files.c.name, files.c.reason).join(streams).where(files.c.status != "read")
    async with runtime.db.read() as connection:
        rows = await rows_among(connection, query, streams.c.name, stream_names)
    return sorted((name, reason) for name, reason in rows)


async def _enter_or_split(runtime: Runtime, read: Sequence[ReadSource], done: Sequence[Values]) -> None:
    """A source that the database refuses is listed with the reason, so that it holds up no other."""
    try:
        await _enter(runtime, read, done)
    except Exception as error:
        if is_passing(error) or not read:
            raise
        if len(read) == 1:
            await _enter(runtime, [given_up(read[0].source, getattr(error, "orig", error))], done)
        else:
            await _enter_or_split(runtime, read[: len(read) // 2], [])
            await _enter_or_split(runtime, read[len(read) // 2 :], done)


async def _enter(runtime: Runtime, read: Sequence[ReadSource], done: Sequence[Values]) -> None:
    async with runtime.db.write(WRITER) as connection:
        facts = await store_recordings(connection, read)
        if not (await load_state(connection)).is_outdated:
            await derive(runtime, connection, runtime.now(), facts.add, facts.remove)
        await _compact(connection, read)
        await update_rows(connection, streams, done, "id", "revision")


async def _stale_streams(connection: AsyncConnection, version: str, *, upgrading: bool) -> list[Stream]:
    query = STREAMS.limit(_STREAMS_AT_ONCE)
    if upgrading:  # What has only just arrived waits, so that it is not listed as a change of the rules.
        read_before = select(recordings.c.stream_id).union(select(files.c.id))
        query = query.where(streams.c.id.in_(read_before))
    if new := await query.where(streams.c.read_with == UNREAD).order_by(streams.c.id).all(connection):
        return new
    outdated = query.where(or_(streams.c.read_with < version, streams.c.read_with > version))
    if not (others := await outdated.all(connection)):
        return []
    unread = outdated.where(streams.c.id.in_(select(files.c.id).where(files.c.status != "read")))
    return await unread.all(connection) or others


async def _compact(connection: AsyncConnection, read: Sequence[ReadSource]) -> None:
    """Replace the batches of each live recording that has matched its digest with one block."""
    rows = [
        {"stream_id": each.stream_id, "payload": packed.payload, "count": packed.size, "until": packed.until}
        for source in read
        for each in source.recordings
        if each.summary.live and (packed := each.packed)
    ]
    if rows:
        await insert_rows(connection, compacted, rows)
        whole = records.c.stream_id.in_([row["stream_id"] for row in rows])
        await connection.execute(records.delete().where(whole, records.c.is_batch))
