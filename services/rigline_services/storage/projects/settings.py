"""Changing a project's settings. Blinding and unblinding are such changes, and each is one audited act."""

from typing import Annotated

from fastapi import HTTPException
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import select

from rigline.errors import RiglineError
from rigline.tables.names import factor_name
from rigline.web import Role
from rigline_services.platform.access import Caller
from rigline_services.platform.audit import audited
from rigline_services.platform.context import Runtime
from rigline_services.platform.paging import Name
from rigline_services.platform.rows import values_of
from rigline_services.read_models.projects import ProjectVersion, present_settings
from rigline_services.schema.storage.catalogue import files
from rigline_services.schema.storage.log import streams
from rigline_services.sight import sees_everything
from rigline_services.storage.accounts.revoking import ACCESS_CHANGED
from rigline_services.storage.catalogue.rules import load_rules
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.ingest.log import UNREAD
from rigline_services.storage.projects.arrivals import names_rig
from rigline_services.storage.projects.maskable import check_keeps_blind
from rigline_services.storage.projects.names import refuse_lookalikes
from rigline_services.storage.projects.versions import add_version, members_of, no_settings

_Names = Annotated[list[Name], Field(max_length=200), AfterValidator(lambda names: sorted(set(names)))]
_NOT_FACTORS = ("subject", "session", "project", "paradigm", "program", "rig", "cohort", "phase")


class ProjectChange(BaseModel):
    """A project's settings. Those that are left out stay as they are."""

    model_config = ConfigDict(extra="forbid")

    blind: _Names | None = Field(None, description="Factors shown as codes. Taking one out unblinds it.")
    keyholders: _Names | None = Field(None, description="The users who see their levels.")
    rigs: _Names | None = Field(
        None, description="Rigs whose recordings are the project's: RIG or GATEWAY/RIG."
    )
    folders: _Names | None = Field(None, description="Folders of an inbox whose files are the project's.")


@sees_everything
async def change_project(runtime: Runtime, caller: Caller, project: str, change: ProjectChange) -> None:
    """Store the next version of a project's settings, unless the change leaves them as they are."""
    stated = change.model_dump(exclude_none=True)
    if "blind" in stated:
        stated["blind"] = sorted(set(map(factor_name, stated["blind"])))
    if "folders" in stated:
        stated["folders"] = sorted({each.replace("\\", "/").strip("/") for each in stated["folders"]})
    before = (await present_settings(runtime.db)).get(project)
    old = before or no_settings(project, runtime.now())
    new = ProjectVersion(**values_of(old) | stated)
    _check_allowed(caller, old, new)
    if new == before:
        return
    added, removed = set(new.blind) - set(old.blind), set(old.blind) - set(new.blind)
    action = "unblind" if removed else "blind" if added else "save project"
    detail = {"project": project, **stated, **({"unblinded": sorted(removed)} if removed else {})}
    async with audited(runtime, WRITER, caller.name, action, **detail) as connection:
        await refuse_lookalikes(connection, [project])
        settings = await present_settings(connection)
        if settings.pop(project, None) != before:
            raise HTTPException(409, "Someone else has just changed this project. Look at it, and try again.")
        new.members = await members_of(connection, project)
        _check_settings(old, new, list(settings.values()))
        await add_version(connection, old, new, caller.name, runtime.now())
        if added:
            for version in (await load_rules(connection, runtime.settings.time_zone.key)).profiles:
                check_keeps_blind(version.profile, [new])
        if (new.rigs, new.folders) != (old.rigs, old.folders):
            unread = streams.c.id.in_(select(files.c.id).where(files.c.status != "read"))
            await connection.execute(
                streams.update().where(unread).values(read_with=UNREAD, revision=streams.c.revision + 1)
            )
    runtime.changes.announce("streams")
    runtime.changes.announce(ACCESS_CHANGED)


def _check_allowed(caller: Caller, old: ProjectVersion, new: ProjectVersion) -> None:
    if (new.rigs, new.folders) != (old.rigs, old.folders):
        caller.sight(Role.RESEARCHER).require(None)
    if not old.blind:
        caller.sight(Role.RESEARCHER).require(old.project)
        return
    caller.sight().require(old.project)
    may_change = caller.name in old.keyholders or caller.may(Role.ADMIN)
    if (new.blind, new.keyholders) != (old.blind, old.keyholders) and not may_change:
        raise HTTPException(403, "Only a keyholder or an admin can change a project's blinding.")


def _check_settings(old: ProjectVersion, new: ProjectVersion, others: list[ProjectVersion]) -> None:
    for name in set(new.blind) & set(_NOT_FACTORS):
        raise RiglineError(
            f"The {name} cannot be blinded, as people need it to run the study. Blind a factor."
        )
    for name in sorted(set(new.keyholders) - set(old.keyholders) - set(new.members)):
        raise RiglineError(f"The keyholder {name} is not a user with a role in {new.project}.")
    for place in (each for other in others for each in other.rigs):
        if any(_share_a_rig(place, claim) for claim in new.rigs if claim not in old.rigs):
            raise HTTPException(409, f"The rig {place} belongs to another project.")
    # A file's path is matched in any case, so two spellings are one folder.
    claimed = {each.casefold() for each in new.folders if each not in old.folders}
    for place in (each for other in others for each in other.folders if each.casefold() in claimed):
        raise HTTPException(409, f"The folder {place} belongs to another project.")


def _share_a_rig(one: str, other: str) -> bool:
    """Whether one rig fits both claims, as it does `Box 2` and `room-1/2`."""
    places = (claim.rpartition("/") for claim in (one, other))
    return any(names_rig(one, gateway, rig) and names_rig(other, gateway, rig) for gateway, _, rig in places)
