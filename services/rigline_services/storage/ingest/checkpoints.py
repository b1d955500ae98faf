"""Noticing that the database has gone back in time, which it cannot tell by itself.

Storage leaves a checkpoint with witnesses that a restore does not touch: each gateway's spool, and its own
data folder. A witness that hands back a checkpoint whose rows are gone has seen a later state. A checkpoint
also lists the revoked tokens, the roles and the blindings, so that a rollback gives nobody more sight.
"""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime
from typing import Annotated
from uuid import uuid4

import msgspec
from msgspec.structs import replace
from sqlalchemy import func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.audit import audited
from rigline_services.platform.context import Runtime
from rigline_services.read_models.audit import newest_entry_up_to
from rigline_services.read_models.recovery import RECOVERY
from rigline_services.schema.storage.log import streams
from rigline_services.schema.storage.people import tokens
from rigline_services.schema.storage.recovery import rollbacks
from rigline_services.storage.accounts import users
from rigline_services.storage.accounts.revoking import spend
from rigline_services.storage.ingest.lost_access import Access, close_again, load_access

WRITER = "storage recovery"
_FILE = "checkpoint"
_MOST_REVOKED = 1000
_SHORT_HASH = func.substr(tokens.c.hash, 1, 12)
_Instant = Annotated[datetime, msgspec.Meta(tz=True)]
_Id = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]

log = logging.getLogger(__name__)


class Checkpoint(msgspec.Struct, frozen=True):
    """The newest row of the audit log and the newest stream at a time, and who had access then."""

    at: _Instant
    audit_row: tuple[_Id, _Instant] | None
    stream: tuple[_Id, str] | None
    revoked: Annotated[tuple[str, ...], msgspec.Meta(max_length=_MOST_REVOKED)]
    access: Access = msgspec.field(default_factory=Access)


async def exchange_checkpoint(runtime: Runtime, witness: str, held: bytes) -> bytes | None:
    """Check the checkpoint that a witness holds, and return a new one, or None if nothing has changed."""
    try:
        earlier = msgspec.msgpack.decode(held, type=Checkpoint)
    except msgspec.DecodeError:
        earlier = None
    async with runtime.db.read() as connection:
        present = await _checkpoint(connection, runtime.now())
        if earlier and replace(earlier, at=present.at) == present:
            return None
        went_back = earlier is not None and not await _still_holds(connection, earlier)
    if earlier:
        await _revoke_again(runtime, set(earlier.revoked) - set(present.revoked))
        if went_back:
            await close_again(runtime, earlier.access, earlier.at)
            await notice_rollback(runtime, witness, earlier.at)
            async with runtime.db.read() as connection:
                present = await _checkpoint(connection, runtime.now())
    return msgspec.msgpack.encode(present)


async def check_against_folder(runtime: Runtime) -> None:
    """Exchange the checkpoint that the data folder holds. A folder that cannot be written is no witness."""
    file, held = runtime.settings.data / _FILE, b""
    with suppress(OSError):
        held = await asyncio.to_thread(file.read_bytes)

    def keep(checkpoint: bytes) -> None:
        (draft := file.with_suffix(".partial")).write_bytes(checkpoint)
        draft.replace(file)

    if newer := await exchange_checkpoint(runtime, "storage's data folder", held):
        with suppress(OSError):
            await asyncio.to_thread(keep, newer)


async def notice_rollback(runtime: Runtime, witness: str, lost_at: datetime) -> None:
    """Record that something from `lost_at` is gone, unless a rollback since then explains it."""
    async with runtime.db.write(WRITER) as connection:
        since = rollbacks.c.noticed_at.between(lost_at, runtime.now())
        if not await connection.scalar(select(rollbacks.c.id).where(since)):
            log.warning("The database has gone back in time: %s remembers a later state.", witness)
            await record_rollback(connection, runtime.now(), witness)


async def record_rollback(connection: AsyncConnection, now: datetime, witness: str | None = None) -> None:
    """Record a rollback that a witness has shown, or with no witness a restore."""
    await connection.execute(rollbacks.insert().values(id=uuid4().hex, noticed_at=now, witness=witness))


async def _checkpoint(connection: AsyncConnection, now: datetime) -> Checkpoint:
    newest = select(streams.c.id, streams.c.name).order_by(streams.c.id.desc()).limit(1)
    stream = (await connection.execute(newest)).first()
    ended = tokens.c.revoked_at.is_not(None), or_(tokens.c.expires.is_(None), tokens.c.expires > now)
    revoked = select(_SHORT_HASH).where(*ended).order_by(tokens.c.revoked_at.desc(), tokens.c.id)
    return Checkpoint(
        now,
        await newest_entry_up_to(connection),
        (stream.id, stream.name) if stream else None,
        tuple(await connection.scalars(revoked.limit(_MOST_REVOKED))),
        await load_access(connection),
    )


async def _still_holds(connection: AsyncConnection, checkpoint: Checkpoint) -> bool:
    """Ids are used again after a rollback, so a row must also have the same content."""
    row, stream = checkpoint.audit_row, checkpoint.stream
    if row and await newest_entry_up_to(connection, row[0]) != row:
        return False
    return (
        not stream
        or await connection.scalar(select(streams.c.name).where(streams.c.id == stream[0])) == stream[1]
    )


async def _revoke_again(runtime: Runtime, short_hashes: set[str]) -> None:
    revived = _SHORT_HASH.in_(short_hashes), tokens.c.revoked_at.is_(None)
    if short_hashes and await runtime.db.row(select(tokens.c.id).where(*revived)):
        reason = "it had been revoked before the database went back in time"
        async with audited(runtime, users.WRITER, RECOVERY, "revoke token", reason=reason) as connection:
            await spend(connection, runtime.now(), *revived)
