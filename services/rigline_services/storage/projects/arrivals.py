"""The project that a recording gets on arrival: from its run sheet line, its rig, or its uploader or folder.

It is stored with the recording, so giving a box to another lab moves no earlier session.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.fingerprint import fingerprint
from rigline.sessions.facts import Recording
from rigline.sessions.names import box_name
from rigline_services.platform.database import insert_rows
from rigline_services.read_models.projects import ProjectVersion, present_settings
from rigline_services.schema.storage.people import users
from rigline_services.schema.storage.projects import upload_gateways
from rigline_services.sight import only_project
from rigline_services.storage.run_sheets.matching import Candidates, likeliest

UPLOADS = "upload"
"""The gateway of the files that were uploaded for no project."""


async def upload_gateway(connection: AsyncConnection, project: str) -> str:
    """Return the gateway by which a project's uploads come."""
    gateway = f"{UPLOADS}.{fingerprint(project)[:12]}"
    await insert_rows(connection, upload_gateways, [{"gateway": gateway, "project": project}])
    return gateway


@dataclass(frozen=True)
class Origin:
    """The project, if any, that each thing about a recording's arrival speaks for."""

    line: str | None
    rig: str | None
    uploader: str | None
    folder: str | None

    @property
    def sender(self) -> str | None:
        """The project that sent the file. That says less of any one session in it than a line or a rig."""
        return self.uploader or self.folder

    @property
    def project(self) -> str | None:
        """The first that names one."""
        return self.line or self.rig or self.sender


async def load_origins(
    connection: AsyncConnection, new: Sequence[Recording], lines: Candidates
) -> dict[str, Origin]:
    """Return each recording's origin, by its key."""
    if not new:
        return {}
    uploads = dict(map(tuple, await connection.execute(select(upload_gateways))))
    settings = await present_settings(connection)
    folders = {
        name: name for roles in await connection.scalars(select(users.c.roles)) for name in roles or ()
    }
    folders |= {name: name for name in settings}
    folders |= {folder: row.project for row in settings.values() for folder in row.folders}
    return {
        each.key: Origin(
            _by_line(each, lines),
            _by_rig(each, settings),
            uploads.get(each.gateway),
            _by_folder(each, folders),
        )
        for each in new
    }


def _by_line(recording: Recording, lines: Candidates) -> str | None:
    return only_project(line.project for line in likeliest(recording, lines.get(recording.key, ())))


def names_rig(claim: str, gateway: str | None, rig: str) -> bool:
    """Whether a project's claim, which is RIG or GATEWAY/RIG, names this rig."""
    return box_name(claim.removeprefix(f"{gateway}/")) == box_name(rig)


def _by_rig(recording: Recording, settings: Mapping[str, ProjectVersion]) -> str | None:
    def is_its(claim: str) -> bool:
        return bool(recording.rig and names_rig(claim, recording.gateway, recording.rig))

    return only_project(project for project, row in settings.items() if any(map(is_its, row.rigs)))


def _by_folder(recording: Recording, folders: Mapping[str, str]) -> str | None:
    path = "" if recording.live else recording.source.replace("\\", "/").casefold()
    holding = [folder for folder in folders if path.startswith(f"{folder.casefold()}/")]
    return folders[max(holding, key=len)] if holding else None
