"""Projects: the caller's role in each, and its blinding."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, Depends, HTTPException
from sqlalchemy import select

from rigline.web import Role
from rigline_services.platform.access import Caller, Viewer
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.paging import Name, Paged, PageResponse, get_list
from rigline_services.read_models.projects import (
    ProjectVersion,
    blindings_as_of,
    present_settings,
    settings_history,
)
from rigline_services.schema.storage.derived import cohort_members, sessions, subjects
from rigline_services.sight.blinding import Blinding
from rigline_services.storage.projects.names import project_names
from rigline_services.storage.projects.settings import ProjectChange, change_project

router = APIRouter(prefix="/projects")


@dataclass(slots=True)
class ListedProject:
    """A project. `role` is the caller's in it, and `coded` says whether the caller sees `blind` as codes."""

    name: str
    role: Role
    blind: list[str]
    keyholders: list[str]
    coded: bool
    rigs: list[str]
    folders: list[str]


@dataclass(slots=True)
class KeyEntry:
    """What one code stands for."""

    factor: str
    level: str
    code: str


@dataclass(slots=True)
class BlindingChange:
    """A project's blinded factors and keyholders from a moment on, and who set them."""

    at: datetime
    actor: str
    blind: list[str]
    keyholders: list[str]


@dataclass(slots=True)
class Project(ListedProject):
    """A project with its blinding. `key` has the codes that the caller may know, past ones too."""

    key: list[KeyEntry]
    history: list[BlindingChange]
    notices: list[str]
    """Blinded factors that nothing has. For keyholders, also names that hold a level."""


@get_list(router, "")
async def list_projects(
    runtime: CurrentRuntime, caller: Viewer, paging: Paged
) -> PageResponse[ListedProject]:
    """The projects in which you have a role."""
    settings = await present_settings(runtime.db)
    names = await _names(runtime, caller)
    return await paging.items([ListedProject(*_listed(caller, name, settings.get(name))) for name in names])


@router.get("/{name:path}")
async def get_project(runtime: CurrentRuntime, caller: Viewer, name: Name) -> Project:
    """A project, with the key to its codes for a keyholder, and for everyone once it is unblinded."""
    history = await settings_history(runtime.db, name)
    if name not in await _names(runtime, caller):
        raise HTTPException(404, "There is no such project.")
    blinding = caller.sight().blinding_of(name)
    key = {
        (factor, level, each.code(factor, level)): None
        for version in history
        if version.blind
        for each in await blindings_as_of(runtime.db, version.id)
        for factor, level in each.levels
        if not blinding or factor not in blinding.factors
    }
    changes = [BlindingChange(row.at, row.actor, row.blind, row.keyholders) for row in history]
    present = history[-1] if history else None
    return Project(
        *_listed(caller, name, present),
        key=[KeyEntry(*entry) for entry in key],
        history=changes,
        notices=await _notices(runtime, present, coded=bool(blinding)) if present and present.blind else [],
    )


async def _researcher_or_keyholder(runtime: CurrentRuntime, caller: Viewer, name: Name) -> None:
    """A keyholder, such as a pharmacist, may have no higher role than viewer."""
    settings = (await present_settings(runtime.db)).get(name)
    if not (settings and settings.blind and caller.name in settings.keyholders):
        caller.sight(Role.RESEARCHER).require(name)


@router.put("/{name:path}", status_code=204, dependencies=[Depends(_researcher_or_keyholder)])
async def put_project(runtime: CurrentRuntime, caller: Viewer, name: Name, change: ProjectChange) -> None:
    """Blind factors, as a researcher. Only a keyholder or an admin can then change that, or unblind."""
    await change_project(runtime, caller, name, change)


async def _names(runtime: Runtime, caller: Caller) -> list[str]:
    if caller.everywhere is None:
        return sorted(caller.roles)
    async with runtime.db.read() as connection:
        return sorted(await project_names(connection))


def _listed(
    caller: Caller, name: str, row: ProjectVersion | None
) -> tuple[str, Role, list[str], list[str], bool, list[str], list[str]]:
    role = max(filter(None, [caller.everywhere, caller.roles.get(name)]), key=list(Role).index)
    if row is None:
        return name, role, [], [], False, [], []
    return (
        name,
        role,
        row.blind,
        row.keyholders,
        bool(caller.sight().blinding_of(name)),
        row.rigs,
        row.folders,
    )


async def _notices(runtime: Runtime, settings: ProjectVersion, *, coded: bool) -> list[str]:
    [blinding] = await blindings_as_of(runtime.db, settings.id)
    used = {factor for factor, _ in blinding.levels}
    unused = [
        f"Nothing has the factor {factor} yet. If that name is mistyped, the factor you meant is not blinded."
        for factor in settings.blind
        if factor not in used
    ]
    return unused if coded else unused + await _telling_names(runtime, blinding)


async def _telling_names(runtime: Runtime, blinding: Blinding) -> list[str]:
    animal = subjects.c.project == blinding.project
    named = {
        "animal": select(subjects.c.name).where(animal),
        "cohort": select(cohort_members.c.cohort).join(subjects).where(animal),
        "phase": select(sessions.c.phase).where(sessions.c.project == blinding.project),
        "program": select(sessions.c.program).where(sessions.c.project == blinding.project),
    }
    notices = []
    for kind, query in named.items():
        for (name,) in await runtime.db.rows(query.distinct()):
            telling = f"The {kind} {name} has a blinded level in its name"
            if kind in ("animal", "cohort") and name in blinding.aliases:
                notices.append(f"{telling}, so those who are blind see it as {blinding.aliases[name]}.")
            elif name and blinding.is_named_in(name):
                notices.append(f"{telling}, which everyone can see. Rename it.")
    return notices
