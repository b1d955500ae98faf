"""Original files: uploading, listing with the reason why one was not read, and downloading."""

import asyncio
import contextlib
from dataclasses import dataclass, replace
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Response, UploadFile
from sqlalchemy import select

from rigline.errors import InputError, RiglineError
from rigline.events.packing import digest_bytes
from rigline.events.wire import encode, file_records
from rigline.text.files import MAX_FILE_BYTES
from rigline_services.platform.access import Technician, Viewer
from rigline_services.platform.audit import audit_projects, audited
from rigline_services.platform.changes import wait_for
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.database import rows_among
from rigline_services.platform.paging import Id, Name, Paged, PageResponse, get_list, get_or_404, matching
from rigline_services.platform.rows import values_of
from rigline_services.read_models.session_lists import BriefSession, brief_sessions
from rigline_services.schema.storage.catalogue import files, recordings
from rigline_services.schema.storage.log import streams
from rigline_services.sight import EVERYTHING, current_sight, only_project, seeing, sees_everything
from rigline_services.storage.catalogue.recordings import FILES, ListedFile
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.catalogue.sources import STREAMS, StoredFile, load_file
from rigline_services.storage.ingest.consumer import store_messages
from rigline_services.storage.projects.arrivals import UPLOADS, upload_gateway
from rigline_services.storage.projects.names import refuse_lookalikes

router = APIRouter(prefix="/files")

FileStatus = Literal["read", "partly read", "no profile", "not read", "unreadable"]
_WAIT_SECONDS = 20
_SHARED = (
    "Only your project's sessions are listed. By their line on the run sheet, their rig or their program, "
    "the others are or may be another project's. If they are yours, ask staff to move them."
)


@dataclass(slots=True)
class FileWithSessions(ListedFile):
    """One version of a file, with the sessions that its recordings belong to."""

    sessions: list[BriefSession]


@dataclass(frozen=True)
class WaitingFile:
    """A file that is stored, and has yet to be read."""

    id: int
    name: str
    status: Literal["waiting"] = "waiting"


@get_list(router, "")
async def list_files(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    status: FileStatus | None = None,
    unread: Annotated[bool, Query(description="Only those that were not read in full.")] = False,
    name: Annotated[str | None, Query(description="Part of the name.")] = None,
    gateway: str | None = None,
) -> PageResponse[ListedFile]:
    """Every file that has arrived, newest first, with the reason if it was not read."""
    query = FILES.where(*matching((files.c.status, status), (files.c.gateway, gateway)))
    if unread:
        query = query.where(files.c.status != "read")
    if name:
        query = query.where(files.c.name.icontains(name, autoescape=True))
    return await paging.rows(runtime.db, query.order_by(files.c.id.desc()))


@router.post(
    "",
    status_code=201,
    responses={202: {"model": WaitingFile, "description": "Stored, and waiting to be read."}},
)
async def upload_file(
    runtime: CurrentRuntime,
    actor: Technician,
    file: UploadFile,
    response: Response,
    project: Annotated[
        Name | None, Query(description="Default: your one project, or else its profile's.")
    ] = None,
) -> FileWithSessions | WaitingFile:
    """Store a file as if it had been dropped into an inbox, and say what became of it."""
    name, data = (file.filename or "unnamed").replace("\0", "")[-1000:], await file.read()
    if len(data) > MAX_FILE_BYTES:
        raise InputError(name, f"a file is at most {MAX_FILE_BYTES // 2**20} MiB long")
    own = current_sight().projects
    project = project or only_project(own or ())
    if own and not project:
        raise RiglineError(f"Say which project the file is for: {', '.join(sorted(own))}.")
    current_sight().require(project)
    file_id = await _store(runtime, name, data, project)
    async with audited(runtime, WRITER, actor.name, "upload file", name=name):
        audit_projects(project)
    with contextlib.suppress(TimeoutError), runtime.changes.listen("sessions") as changed:
        async with asyncio.timeout(_WAIT_SECONDS):
            # It may turn out to hold other labs' sessions too, and is then no longer the uploader's.
            with seeing(replace(current_sight(), projects=None)):
                while not (listed := await FILES.where(files.c.id == file_id).first(runtime.db)):
                    await wait_for(changed, 1)
            shown = await _with_sessions(runtime, listed)
            if current_sight().sees(listed.project):
                return shown
            # Its project can be another lab, and why a session was not read can quote that lab's profile.
            return replace(shown, project=None, reason=_SHARED)
    response.status_code = 202
    return WaitingFile(file_id, name)


@router.get("/{file_id}")
async def get_file(runtime: CurrentRuntime, _: Viewer, file_id: Id) -> FileWithSessions:
    """A file with its sessions."""
    return await _with_sessions(
        runtime, await get_or_404(runtime.db, FILES.where(files.c.id == file_id), "file")
    )


@router.get("/{file_id}/content", response_class=Response)
async def download_file(runtime: CurrentRuntime, _: Viewer, file_id: Id) -> Response:
    """The original bytes."""
    file = await stored_file(runtime, file_id)
    name = quote(file.manifest.name.rpartition("/")[2], safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(await asyncio.to_thread(file.content), 200, headers, "application/octet-stream")


async def stored_file(runtime: Runtime, file_id: int) -> StoredFile:
    """Return a file with its content, or answer 404. Its bytes cannot be masked, so the blind get 403."""
    async with runtime.db.read() as connection:
        listed = await get_or_404(connection, FILES.where(files.c.id == file_id), "file")
        current_sight().refuse_if_blind(listed.project, "A file's content")
        if file := await load_file(connection, file_id):
            return file
    raise HTTPException(404, "There is no such file.")


@sees_everything
async def _store(runtime: Runtime, name: str, data: bytes, project: str | None) -> int:
    """Store an upload as the next version of its name, unless it is the latest already. Return its id."""
    gateway = UPLOADS
    if project:
        async with runtime.db.write(WRITER) as connection:
            await refuse_lookalikes(connection, [project])
            gateway = await upload_gateway(connection, project)
    versions = FILES.where(files.c.name == name, files.c.gateway == gateway)
    latest = await versions.order_by(files.c.id.desc()).first(runtime.db)
    if latest and latest.digest == await asyncio.to_thread(digest_bytes, data):
        return latest.id
    records = file_records(gateway, name, data, version=f"after {latest.id}" if latest else None)
    messages = await asyncio.to_thread(lambda: list(map(encode, records)))
    [stream] = (await store_messages(runtime, messages)).receipts[gateway]
    return (await get_or_404(runtime.db, STREAMS.where(streams.c.name == stream), "file")).id


async def _with_sessions(runtime: Runtime, file: ListedFile) -> FileWithSessions:
    async with runtime.db.read() as connection:
        with seeing(EVERYTHING):  # The keys follow from the file's name, which may be withheld.
            [stored] = await FILES.where(files.c.id == file.id).all(connection)
        keys = stored.as_fact().recordings
        held = await rows_among(connection, select(recordings.c.session_id), recordings.c["key"], keys)
        sessions = await brief_sessions(connection, {row[0] for row in held} - {None})
    return FileWithSessions(**values_of(file), sessions=sessions)
