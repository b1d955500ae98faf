"""Profiles. Saving one makes storage read again whatever it affects."""

import asyncio
import json
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query
from sqlalchemy import func, select

from rigline.profiles import parse_profile
from rigline.text.toml_files import parse_toml
from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.paging import Name, Paged, PageResponse, get_list, get_or_404
from rigline_services.read_models.projects import present_settings
from rigline_services.schema.storage.people import profiles
from rigline_services.sight import EVERYTHING, current_sight, only_project, seeing
from rigline_services.storage.catalogue.effects import Preview
from rigline_services.storage.catalogue.previews import preview_profile
from rigline_services.storage.catalogue.profiles import (
    SAVED_PROFILES,
    SavedProfile,
    check_profile,
    save_profile,
)
from rigline_services.storage.projects.maskable import check_keeps_blind

router = APIRouter(prefix="/profiles")

_WITH_RETIRED = SAVED_PROFILES.where(
    profiles.c.id.in_(select(func.max(profiles.c.id)).group_by(profiles.c.name))
)
_NEWEST = _WITH_RETIRED.where(profiles.c.text.is_not(None))


@dataclass(frozen=True)
class NewVersion:
    """The version that a profile now has."""

    name: str
    version: int


@get_list(router, "")
async def list_profiles(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    retired: Annotated[bool, Query(description="Also retired ones, whose `text` is null.")] = False,
) -> PageResponse[SavedProfile]:
    """Each profile's newest version. While that has a `problem`, the last good one stays in use."""
    return await paging.by_name(runtime.db, _WITH_RETIRED if retired else _NEWEST, lambda each: each.name)


@get_list(router, "/{name}/versions")
async def list_profile_versions(
    runtime: CurrentRuntime, _: Viewer, paging: Paged, name: Name
) -> PageResponse[SavedProfile]:
    """Every version of a profile, newest first."""
    query = SAVED_PROFILES.where(profiles.c.name == name)
    return await paging.rows(runtime.db, query.order_by(profiles.c.id.desc()))


@router.put("/{name}")
async def put_profile(
    runtime: CurrentRuntime,
    actor: Researcher,
    name: Name,
    text: Annotated[str, Body(description="The profile in TOML.")],
    based_on: Annotated[
        int | None, Body(ge=0, description="The version that was edited, or 0 for a new profile.")
    ] = None,
) -> NewVersion:
    """Save a new version, unless one came after `based_on`. To undo that, save an earlier version's text."""
    text = await _checked(runtime, name, text)
    name, confined = await _name_to_change(runtime, name, text), current_sight().projects is not None
    version = await save_profile(runtime, actor.name, name, text, based_on=based_on, confined=confined)
    return NewVersion(name, version)


@router.post("/{name}/preview")
async def preview_saving(
    runtime: CurrentRuntime,
    _: Researcher,
    name: Name,
    text: Annotated[str | None, Body(embed=True, description="The profile in TOML. Null retires it.")] = None,
) -> Preview:
    """Say what saving or retiring a profile would do to sessions and animals, without doing it."""
    if text is not None:
        text = await _checked(runtime, name, text)
    return await preview_profile(runtime, await _name_to_change(runtime, name, text), text)


@router.delete("/{name}", status_code=204)
async def retire_profile(runtime: CurrentRuntime, actor: Researcher, name: Name) -> None:
    """Stop using a profile. Its versions are kept."""
    await get_or_404(runtime.db, _NEWEST.where(profiles.c.name == name), "profile")
    await save_profile(runtime, actor.name, await _name_to_change(runtime, name, None), None)


async def _checked(runtime: Runtime, name: str, text: str) -> str:
    """Return a profile's text once it is checked. If it names no project, it gets its author's only one."""
    await asyncio.to_thread(check_profile, name, text)
    own = only_project(current_sight().projects or ())
    if own and "project" not in parse_toml(text, name):
        text = f"project = {json.dumps(own, ensure_ascii=False)}\n" + text.removeprefix("\ufeff")
    seen = [row for row in (await present_settings(runtime.db)).values() if current_sight().sees(row.project)]
    check_keeps_blind(parse_profile(text, name), seen)
    return text


async def _name_to_change(runtime: Runtime, name: str, text: str | None) -> str:
    """Return the name under which the caller may save a profile, or refuse.

    Where another lab has the name, the project's is added to it. A profile can copy a header's field into
    any factor, so someone who is blind in its project cannot change it.
    """
    sight = current_sight()
    with seeing(EVERYTHING):
        present = (
            await SAVED_PROFILES.where(profiles.c.name == name)
            .order_by(profiles.c.id.desc())
            .first(runtime.db)
        )
    projects = [present.project] if present else []
    if text is not None:
        project = parse_profile(text, name).project
        if not sight.sees(project):
            own = " or ".join(f'project = "{each}"' for each in sorted(sight.projects or ()))
            raise HTTPException(403, f"This profile is for the project {project}. Give it the line {own}.")
        if present and not sight.readable.sees(present.project):
            return await _name_to_change(runtime, f"{name} ({project})", text)
        projects.append(project)
    elif not present or not sight.sees(present.project):
        await get_or_404(runtime.db, _NEWEST.where(profiles.c.name == name), "profile")
    for each in projects:
        sight.require(each)
        if not sight.is_admin:
            sight.refuse_if_blind(each, "Changing a profile")
    return name
