"""Streams as the log holds them: a file's bytes, or a live recording's records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import InputError
from rigline.events import Events
from rigline.events.packing import DecodeError, digest_bytes, inflate
from rigline.events.wire import Closing, FileManifest, Gap, Opening, Upstream, decode_upstream
from rigline.text.archives import may_expand
from rigline_services.platform.database import rows_among
from rigline_services.platform.rows import select_as
from rigline_services.read_models.events import PackedEvents, load_streams, unpack_all
from rigline_services.schema.storage.log import chunks, records, streams
from rigline_services.sight import sees_everything

_BYTES_AT_ONCE = 32 * 2**20
_BYTES_AN_EVENT = 12


@dataclass(frozen=True)
class StoredFile:
    """One version of a file, as compressed chunks with their sizes."""

    stream_id: int
    manifest: FileManifest
    received_at: datetime
    chunks: Sequence[tuple[bytes, int]]

    def without_content(self) -> "StoredFile":
        """Return a copy that is cheap to send back from a worker."""
        return replace(self, chunks=())

    def content(self) -> bytes:
        """Return the original bytes, checked against their digest."""
        if self.manifest.refused:
            raise InputError(self.manifest.name, self.manifest.refused)
        # Sizes first: a manifest can list one chunk thousands of times.
        fits = sum(size for _, size in self.chunks) == self.manifest.size
        data = b"".join(inflate(*chunk) for chunk in self.chunks) if fits else b""
        if not fits or digest_bytes(data) != self.manifest.digest:
            raise InputError(
                self.manifest.name, "the stored bytes do not match the digest; send the file again"
            )
        return data


@dataclass(frozen=True)
class StoredRun:
    """A live recording. Its events are fetched only once it has closed."""

    stream_id: int
    opening: Opening
    gaps: Sequence[Gap]
    closing: Closing | None
    whole: bool
    parts: Sequence[PackedEvents]

    def without_content(self) -> "StoredRun":
        """Return a copy that is cheap to send back from a worker."""
        return replace(self, parts=())

    def raw_events(self) -> Events:
        """Return its events under their source's codes, up to the time at which it closed."""
        raw = unpack_all(self.parts)
        return replace(raw, until=max(raw.until, self.closing.until if self.closing else 0))


Source = StoredFile | StoredRun


@dataclass(slots=True)
class Stream:
    """A row of the log's `streams`."""

    id: int
    name: str
    gateway: str
    contiguous: int
    last: int | None
    events: int
    received_at: datetime
    revision: int

    @property
    def whole(self) -> bool:
        """Whether its last record and all before it are stored."""
        return self.last is not None and self.contiguous >= self.last


STREAMS = select_as(Stream, streams)


def size_of(source: Source) -> int:
    """Return about how many bytes a source takes in memory."""
    if isinstance(source, StoredFile):
        return source.manifest.size
    return _BYTES_AN_EVENT * sum(part.size for part in source.parts)


def is_heavy(sources: Sequence[Source], light_bytes: int) -> bool:
    """Return whether to read these in a worker, away from the rigs: they are large, or may unpack to be."""
    starts = (inflate(*each.chunks[0]) for each in sources if isinstance(each, StoredFile) and each.chunks)
    try:
        return sum(map(size_of, sources)) > light_bytes or any(map(may_expand, starts))
    except DecodeError:
        return True


@sees_everything
async def load_sources(connection: AsyncConnection, wanted: Sequence[Stream]) -> tuple[list[Source], int]:
    """The sources of as many of the first streams as fit in memory, and how many streams that covers.

    A file that is still in transit, or a recording whose opening is, has no source yet.
    """
    query = (
        select(records.c.stream_id, records.c.body).where(~records.c.is_batch).order_by(records.c.sequence)
    )
    marks: dict[int, list[Upstream]] = defaultdict(list)
    for stream_id, body in await rows_among(connection, query, records.c.stream_id, [s.id for s in wanted]):
        marks[stream_id].append(decode_upstream(body))

    taken, budget = list[Stream](), _BYTES_AT_ONCE
    for stream in wanted:
        sizes = (mark.size for mark in marks[stream.id] if isinstance(mark, FileManifest))
        budget -= sum(sizes) + _BYTES_AN_EVENT * stream.events
        if taken and budget < 0:
            break
        taken.append(stream)

    ends = {s.id: mark for s in taken for mark in marks[s.id] if isinstance(mark, Closing | FileManifest)}
    digests = {digest for end in ends.values() if isinstance(end, FileManifest) for digest in end.chunks}
    held = {
        r.digest: (r.data, r.size)
        for r in await rows_among(connection, select(chunks), chunks.c.digest, digests)
    }
    parts = await load_streams(connection, [key for key, end in ends.items() if isinstance(end, Closing)])

    sources: list[Source] = []
    for stream in taken:
        end, whole = ends.get(stream.id), stream.whole
        opening = next((mark for mark in marks[stream.id] if isinstance(mark, Opening)), None)
        if isinstance(end, FileManifest):
            if whole:
                pieces = [held[digest] for digest in end.chunks if digest in held]
                sources.append(StoredFile(stream.id, end, stream.received_at, pieces))
        elif opening:
            gaps = [mark for mark in marks[stream.id] if isinstance(mark, Gap)]
            sources.append(StoredRun(stream.id, opening, gaps, end, whole, parts[stream.id]))
    return sources, len(taken)


@sees_everything
async def load_file(connection: AsyncConnection, file_id: int) -> StoredFile | None:
    """Return a file by its id, which is its stream's. None if there is none, or it is still in transit."""
    sources, _ = await load_sources(connection, await STREAMS.where(streams.c.id == file_id).all(connection))
    return next((source for source in sources if isinstance(source, StoredFile)), None)
