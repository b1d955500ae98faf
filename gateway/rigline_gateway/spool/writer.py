"""Group commit: what the rigs add between two commits is synced as one transaction, off the event loop."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from rigline.errors import RiglineError
from rigline.events.wire import Delivered, StreamRecord, encode
from rigline_gateway.clock import Clock
from rigline_gateway.spool import streams
from rigline_gateway.spool.age import SpoolClock
from rigline_gateway.spool.file import Page, SpoolFile, SpoolRecord

COMMIT_INTERVAL = 0.025
_EXTRA_INTERVAL_PER_RIG = 0.0005
"""Seconds added for each rig with events.

Later steps cost the same for a batch of any size, so a busy gateway sends fewer and larger ones.
"""
_LONGEST_INTERVAL = 0.1
RETRY_INTERVAL = 0.5
RETENTION = 30 * 24 * 3600
MAX_UNWRITTEN_BYTES = 64 << 20
_OFFSET_KEY = "clock offset"

Note = TypeVar("Note")
Result = TypeVar("Result")
log = logging.getLogger(__name__)


def _lock_of(folder: Path) -> BaseFileLock:
    return FileLock(folder / "spool.lock", thread_local=False)


def is_in_use(folder: Path) -> bool:
    """Whether a gateway is running on this spool."""
    try:
        with _lock_of(folder).acquire(blocking=False) if folder.is_dir() else nullcontext():
            return False
    except (Timeout, PermissionError):
        return True


class Spool:
    """The gateway's durable queue of records, and its store of notes.

    Records and notes that are added with no `await` between them reach the disk together or not at all.

    A note is a value that must outlast a restart, such as how far a driver has read. It is stored as JSON,
    and must not be changed after it is handed over.
    """

    def __init__(self, folder: Path, clock: Clock) -> None:
        self.failure: str | None = None
        self.unsettled = 0
        """Records in the pages that still lack a receipt."""
        self.has_work = asyncio.Event()
        self._folder, self._clock = folder, clock
        self._thread = ThreadPoolExecutor(1, "spool")
        self._lock = _lock_of(folder)
        self._entries: list[SpoolRecord] = []
        self._notes: dict[str, object] = {}
        self._settled: list[int] = []
        self._unwritten_bytes = 0
        self._flushes: dict[Callable[[], None], None] = {}
        self._waiters: list[asyncio.Future[None]] = []
        self._commit_wanted = asyncio.Event()
        self._committing = asyncio.Lock()

    async def open(self) -> None:
        """Lock the folder against other gateways, and open or create the file."""
        path = self._folder / "spool.sqlite"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            self.file = await self._in_spool_thread(SpoolFile, path)
            self.unsettled = await self._in_spool_thread(self.file.count_unsettled)
            offset = await self.recall(_OFFSET_KEY, float) or 0.0
            self._age = SpoolClock(self._clock, offset, await self._in_spool_thread(self.file.last_settled))
            if self._age.offset != offset:
                self.note(_OFFSET_KEY, self._age.offset)
        except BaseException as error:
            self._lock.release()
            self._thread.shutdown()
            if isinstance(error, Timeout):
                raise RiglineError(f"Another gateway is using {self._folder}. Stop it first.") from error
            if isinstance(error, sqlite3.Error | OSError):
                raise RiglineError(f"The spool {path} cannot be opened: {error}.") from error
            raise

    async def close(self) -> None:
        """Commit what is left, and release the folder."""
        try:
            await self._commit()
        finally:
            self._thread.shutdown()
            self.file.database.close()
            self._lock.release()

    @property
    def overflowing(self) -> bool:
        """Whether writes are failing and so much waits in memory that new events must be dropped."""
        return self.failure is not None and self._unwritten_bytes > MAX_UNWRITTEN_BYTES

    def add(self, record: StreamRecord) -> None:
        """Queue a record for the next commit. `synced` waits until it is on the disk."""
        self._entries.append(SpoolRecord(record.stream, record.sequence, message := encode(record)))
        self._unwritten_bytes += len(message)
        self.unsettled += 1
        self._commit_wanted.set()

    def note(self, key: str, value: object) -> None:
        """Remember a value, or forget it if it is None."""
        self._notes[key] = value
        self._commit_wanted.set()

    def before_commit(self, flush: Callable[[], None]) -> None:
        """Call `flush` once, as the next commit begins, so that a rig's events gather into one batch."""
        self._flushes[flush] = None
        self._commit_wanted.set()

    def settle(self, page: int, records: int) -> None:
        """Mark a page, which holds this many records, as having all its receipts."""
        self._settled.append(page)
        self.unsettled = max(self.unsettled - records, 0)
        self._commit_wanted.set()

    async def synced(self) -> None:
        """Wait until all that was added is on the disk, for as long as that takes."""
        self._waiters.append(waiter := asyncio.get_running_loop().create_future())
        self._commit_wanted.set()
        await waiter

    async def notes(self, keys: Sequence[str], kind: type[Note]) -> dict[str, Note]:
        """Those of these notes that exist, as of the last commit, each decoded as `kind`."""
        return _decode_notes(await self._in_spool_thread(self.file.notes, keys), kind)

    async def notes_under(self, prefix: str, kind: type[Note]) -> dict[str, Note]:
        """The committed notes whose keys start with `prefix`."""
        return _decode_notes(await self._in_spool_thread(self.file.notes_under, prefix), kind)

    async def recall(self, key: str, kind: type[Note]) -> Note | None:
        """One committed note, or None if there is none."""
        return (await self.notes([key], kind)).get(key)

    async def unsettled_after(self, page: int) -> list[Page]:
        return await self._in_spool_thread(self.file.unsettled_after, page)

    async def pages(self, ids: Sequence[int]) -> list[Page]:
        return await self._in_spool_thread(self.file.pages, ids)

    async def unsettle(self, names: Sequence[str] | None) -> bool:
        """Forget the receipts of these streams, or with None of all. False if the spool has none of them."""
        async with self._committing:
            if names is None:
                await self._in_spool_thread(self.file.unsettle_all)
            elif not await self._in_spool_thread(streams.unsettle_streams, self.file, names):
                return False
            self._settled.clear()
            self.unsettled = await self._in_spool_thread(self.file.count_unsettled) + len(self._entries)
            return True

    async def index_streams(self) -> None:
        """Bring the index of streams up to date with the pages, a few at a time between commits."""
        now, wall = self._age.now(), self._clock.wall()
        while await self._in_spool_thread(streams.index_next_pages, self.file, now, wall):
            pass

    async def delivered(self, skip: int, count: int) -> tuple[Delivered, ...]:
        return await self._in_spool_thread(streams.delivered_streams, self.file, skip, count)

    async def prune(self) -> None:
        """Delete the pages that were settled more than `RETENTION` seconds ago."""
        await self.index_streams()
        while await self._in_spool_thread(self.file.prune, self._age.now() - RETENTION):
            pass

    async def keep_committing(self) -> None:
        """Commit whenever something is waiting, with a short pause between commits, until cancelled."""
        while True:
            await self._commit_wanted.wait()
            began, busy = self._clock.steady(), len(self._flushes)
            # A commit is never cancelled halfway, because `close` must know what is still unwritten.
            await asyncio.shield(self._commit())
            interval = min(COMMIT_INTERVAL + busy * _EXTRA_INTERVAL_PER_RIG, _LONGEST_INTERVAL)
            pause = RETRY_INTERVAL if self.failure else interval
            await asyncio.sleep(began + pause - self._clock.steady())

    async def _commit(self) -> None:
        async with self._committing:
            flushes, self._flushes = self._flushes, {}
            for flush in flushes:
                flush()
            self._commit_wanted.clear()
            entries, notes, settled, waiters = self._entries, self._notes, self._settled, self._waiters
            self._entries, self._notes, self._settled, self._waiters = [], {}, [], []
            size = self._unwritten_bytes
            try:
                await self._in_spool_thread(self.file.write, entries, notes, settled, self._age.now())
            except sqlite3.Error as error:
                if self.failure is None:
                    log.error("The spool cannot be written, so events wait in memory: %s", error)
                self.failure = f"the spool cannot be written: {error}"
                self._entries[:0], self._settled[:0] = entries, settled
                self._waiters[:0] = [waiter for waiter in waiters if not waiter.done()]
                self._notes = notes | self._notes
                self._commit_wanted.set()
                return
            self.failure = None
            self._unwritten_bytes -= size
            if entries:
                self.has_work.set()
            for waiter in waiters:
                if not waiter.done():
                    waiter.set_result(None)

    async def _in_spool_thread(self, call: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call, *arguments)


def _decode_notes(text: str, kind: type[Note]) -> dict[str, Note]:
    found = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    return {key: msgspec.json.decode(value, type=kind) for key, value in found.items()}
