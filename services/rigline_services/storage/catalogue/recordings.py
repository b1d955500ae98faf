"""Storing what was read: files, recordings and their events. These are facts, and nothing is decided here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.facts import Fact, FileVersion, Recording, recording_key
from rigline_services.platform.database import Values, insert_rows, update_rows
from rigline_services.platform.rows import JsonObject, select_as, values_of
from rigline_services.schema.storage.catalogue import files, readings, recordings
from rigline_services.schema.storage.derived import sessions
from rigline_services.sight import only_project
from rigline_services.storage.catalogue.interpret import ReadRecording, ReadSource
from rigline_services.storage.catalogue.sources import StoredFile
from rigline_services.storage.catalogue.statements import redirect_statements
from rigline_services.storage.projects.arrivals import load_origins
from rigline_services.storage.projects.levels import note_levels
from rigline_services.storage.projects.telling_names import note_names

_CLAIMED = ("subject", "start", "day", "phase", "factors")


@dataclass
class NewFacts:
    """Facts to add to those that the catalogue is derived from, and facts to take out."""

    add: list[Fact] = field(default_factory=list)
    remove: list[Fact] = field(default_factory=list)


@dataclass(slots=True)
class ListedFile:
    """One version of a file. `recordings` has the ids of those in it, and `reason` says why any is unread."""

    id: int
    name: str
    gateway: str
    digest: str
    size: int
    received_at: datetime
    reader: str | None
    status: str
    reason: str | None
    recordings: list[str]
    project: str | None
    """Null unless all that it holds is known to be one project's."""

    def as_fact(self) -> FileVersion:
        """Return what the library needs to know of it."""
        keys = tuple(recording_key(self.gateway, self.name, each) for each in self.recordings)
        return FileVersion(
            gateway=self.gateway, path=self.name, order=self.id, recordings=keys, changed_at=self.received_at
        )


@dataclass(slots=True)
class _Stored:
    key: str
    stream_id: int
    position: int | None
    summary: JsonObject


FILES = select_as(ListedFile, files)
_STORED = select_as(_Stored, recordings)


async def store_recordings(connection: AsyncConnection, read: Sequence[ReadSource]) -> NewFacts:
    """Store sources as they have just been read, and return the facts that this adds or replaces."""
    facts, found = NewFacts(), [recording for source in read for recording in source.recordings]
    known = await _STORED.among(connection, recordings.c["key"], {each.summary.key for each in found})
    first_stream = {row.key: row.stream_id for row in known}
    # Each later version of a growing file repeats the earlier recordings, whose rows stay with the first.
    chosen: dict[str, ReadRecording] = {}
    for each in sorted(found, key=lambda each: each.stream_id):
        if each.stream_id <= first_stream.get(each.summary.key, each.stream_id):
            chosen.setdefault(each.summary.key, each)
    # A file that cannot be read just now, as when its reader's plug-in is broken, keeps what it gave before.
    readable = [source for source in read if not source.problem]
    await _follow_changed_readers(connection, readable, set(first_stream), facts)
    await insert_rows(connection, recordings, list(map(_row, chosen.values())), replace=True)
    events = [
        {"key": each.reading, "payload": packed.payload, "count": packed.size, "until": packed.until}
        for each in chosen.values()
        if (packed := each.packed) and not each.summary.live
    ]
    await insert_rows(connection, readings, events)

    listed = [_listed(each.source, each) for each in read if isinstance(each.source, StoredFile)]
    unreadable = {file.id: file for file in listed if file.status == "unreadable"}
    for earlier in await FILES.among(connection, files.c.id, unreadable):
        unreadable[earlier.id].recordings, unreadable[earlier.id].project = (
            earlier.recordings,
            earlier.project,
        )
    empty = {
        str(file.id): Recording(key=str(file.id), source=file.name, gateway=file.gateway, position=0)
        for file in listed
        if not file.recordings and not file.project
    }
    origins = await load_origins(connection, list(empty.values()), {})
    for file in listed:
        if origin := origins.get(str(file.id)):
            file.project = origin.project
    await note_levels(connection, ((each.summary.project, each.summary.factors) for each in chosen.values()))
    await note_names(connection, ((each.project, each.header.subject) for each in chosen.values()))
    await insert_rows(connection, files, list(map(values_of, listed)), replace=True)
    facts.add += [each.summary for each in chosen.values()]
    facts.add += _versions(listed)
    return facts


async def recorded_facts(connection: AsyncConnection) -> list[Fact]:
    """Return every recording and every version of a file."""
    summaries = await connection.scalars(select(recordings.c.summary))
    return [*msgspec.convert(summaries.all(), list[Recording]), *_versions(await FILES.all(connection))]


def _versions(listed: Iterable[ListedFile]) -> list[FileVersion]:
    return [file.as_fact() for file in listed if file.recordings]


async def _follow_changed_readers(
    connection: AsyncConnection, read: Sequence[ReadSource], taken: set[str], facts: NewFacts
) -> None:
    """A new reader may give a recording another id. Its session and its corrections then go with it."""
    sources = {each.source.stream_id: each for each in read}
    present = {recording.summary.key for each in read for recording in each.recordings}
    for row in await _STORED.among(connection, recordings.c.stream_id, sources):
        if row.key in present:
            continue
        source, this = sources[row.stream_id], recordings.c["key"] == row.key
        before = msgspec.convert(row.summary, Recording)
        heirs = [each.summary for each in source.recordings if each.summary.position == row.position]
        if heirs and (key := heirs[0].key) not in taken:
            taken.add(key)
            await connection.execute(recordings.update().where(this).values(key=key))
            counted = sessions.c.recording_key == row.key
            await connection.execute(sessions.update().where(counted).values(recording_key=key))
            removed, added = await redirect_statements(connection, row.key, key)
            facts.remove += [before, *removed]
            facts.add = [fact for fact in facts.add if fact not in removed] + list(added)
        else:
            problem = f"{before.source}: its reader no longer finds this session in it."
            unread = msgspec.structs.replace(before, problem=problem)
            values = {"key": row.key, "problem": problem, "summary": msgspec.to_builtins(unread)}
            await update_rows(connection, recordings, [values], "key")
            facts.add.append(unread)


def _row(read: ReadRecording) -> Values:
    summary = read.summary
    return {
        **{
            name: getattr(summary, name) for name in ("key", "id", "position", "source", "gateway", "problem")
        },
        **{
            name: getattr(read, name)
            for name in (
                "stream_id",
                "profile_id",
                "reading",
                "time_limit",
                "counts",
                "arrived_for",
                "line_factors",
            )
        },
        "header": msgspec.to_builtins(replace(read.header, fields=dict(read.header.fields))),
        "claims": msgspec.to_builtins({name: getattr(summary, name) for name in _CLAIMED}),
        "summary": msgspec.to_builtins(summary),
    }


def _listed(file: StoredFile, read: ReadSource) -> ListedFile:
    failed = [each for each in read.recordings if each.summary.problem]
    if read.problem:
        status = "unreadable"
    elif not failed:
        status = "read"
    elif len(failed) < len(read.recordings):
        status = "partly read"
    else:
        status = "no profile" if all(each.lacks_profile for each in failed) else "not read"
    reasons = dict.fromkeys(each.summary.problem or "" for each in failed)
    return ListedFile(
        id=file.stream_id,
        name=file.manifest.name,
        gateway=file.manifest.gateway,
        digest=file.manifest.digest,
        size=file.manifest.size,
        received_at=file.received_at,
        reader=read.reader,
        status=status,
        reason=read.problem or " ".join(reasons) or None,
        recordings=[each.summary.id for each in read.recordings],
        project=only_project(each.project for each in read.recordings),
    )
