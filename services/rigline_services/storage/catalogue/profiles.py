"""Profiles and their versions, from the API or from the `profiles` folder."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from fastapi import HTTPException

from rigline.errors import RiglineError
from rigline.paradigms import FALLBACK, PARADIGMS
from rigline.profiles import Profile, parse_profile, task_settings
from rigline.profiles.profile import CHOOSING_KEYS
from rigline.text.decoding import decode_text
from rigline.text.files import file_bytes
from rigline_services.platform.audit import audit_projects, audited
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import insert_one
from rigline_services.platform.rows import select_as
from rigline_services.read_models.projects import present_settings
from rigline_services.schema.storage.people import profiles
from rigline_services.sight import sees_everything
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.projects.maskable import check_keeps_blind
from rigline_services.storage.projects.names import refuse_lookalikes

log = logging.getLogger(__name__)

_FOLDER = "profiles folder"
_IMPORTED = "imported-profiles.txt"
"""Lists, in the data folder, the profiles whose files its own `profiles` folder last had."""
_LOOK_SECONDS = 0.4

_Listing = dict[Path, tuple[int, int]]


@dataclass(slots=True)
class SavedProfile:
    """One version of a profile. `text` is null in the version that retires it."""

    id: int
    name: str
    version: int
    text: str | None
    problem: str | None
    from_folder: bool
    actor: str
    at: datetime
    project: str | None
    confined: bool | None


SAVED_PROFILES = select_as(SavedProfile, profiles)


def check_profile(name: str, text: str) -> None:
    """Raise an error that says what is wrong with a profile or its task settings, if anything is."""
    profile = parse_profile(text, name)
    task_settings(PARADIGMS.get(profile.paradigm or FALLBACK).settings, profile)


@sees_everything
async def save_profile(
    runtime: Runtime,
    actor: str,
    name: str,
    text: str | None,
    problem: str | None = None,
    *,
    based_on: int | None = None,
    confined: bool = False,
) -> int:
    """Add a version, and return its number. No text retires the profile.

    `based_on` is the version that was edited, or 0 for a new profile. If another came since, answer 409.
    `confined` says that the actor is a researcher only in some projects.
    """
    action = "retire profile" if text is None else "save profile"
    async with audited(runtime, WRITER, actor, action, name=name) as connection:
        earlier = await SAVED_PROFILES.where(profiles.c.name == name).order_by(profiles.c.id).all(connection)
        imported = [(row.text, row.problem) for row in earlier if row.from_folder]
        if actor == _FOLDER and imported[-1:] == [(text, problem)]:
            return len(earlier)  # Another replica was quicker.
        if earlier and based_on not in (None, len(earlier)):
            if (newest := earlier[-1]).text == text:
                return newest.version
            if based_on or newest.text is not None:
                saved = f"{newest.actor} has saved version {newest.version} of {name} since you began"
                raise HTTPException(409, f"{saved}. Open that version, and make your change to it.")
        version = len(earlier) + 1
        values = {"name": name, "version": version, "text": text, "problem": problem}
        before = earlier[-1] if earlier else None
        profile = parse_profile(text, name) if text is not None and not problem else None
        project = profile.project if profile else before.project if before else None
        values |= {"project": project, "confined": confined and not _chooses_alike(before, profile)}
        await refuse_lookalikes(connection, [project])
        audit_projects(project)
        await insert_one(
            connection, profiles, **values, from_folder=actor == _FOLDER, actor=actor, at=runtime.now()
        )
    runtime.changes.announce("streams")
    return version


def _chooses_alike(before: SavedProfile | None, profile: Profile | None) -> bool:
    """Whether an edit is for just the recordings that the facility's own version was for."""
    if not profile or not before or before.confined or before.problem or before.text is None:
        return False
    earlier = parse_profile(before.text, before.name)
    return earlier.model_dump(include=CHOOSING_KEYS) == profile.model_dump(include=CHOOSING_KEYS)


async def watch_folder(runtime: Runtime) -> None:
    """Import at the start, and whenever the folder has changed and then stood still."""
    folder = runtime.settings.data / "profiles"
    imported: _Listing | None = None
    seen = await asyncio.to_thread(_list, folder)
    while True:
        listing = await asyncio.to_thread(_list, folder)
        if listing == seen and listing != imported:
            await import_profiles(runtime)
            imported = listing
        seen = listing
        await asyncio.sleep(_LOOK_SECONDS)


def _list(folder: Path) -> _Listing:
    paths = (p for p in folder.glob("[!.~]*") if p.suffix.lower() == ".toml" and p.is_file())
    return {path: ((status := path.stat()).st_mtime_ns, status.st_size) for path in sorted(paths)}


async def import_profiles(runtime: Runtime) -> None:
    """Save each file of the `profiles` folder that has changed, and retire those whose file has gone."""
    paths = await asyncio.to_thread(_list, runtime.settings.data / "profiles")
    rows = await SAVED_PROFILES.order_by(profiles.c.id).all(runtime.db)
    last_imported = {row.name: (row.text, row.problem) for row in rows if row.from_folder}
    # A profile whose file has gone is retired, or a renamed one would match its sessions twice. It must have
    # been in this very folder, since a restored facility or another replica has a folder of its own.
    record, names = runtime.settings.data / _IMPORTED, {path.stem for path in paths}
    once_here = await asyncio.to_thread(_recall_names, record)
    gone = once_here - names if paths else set()
    for name, newest in {row.name: row for row in rows}.items():
        if name in gone and newest.from_folder and newest.text is not None:
            await save_profile(runtime, _FOLDER, name, None)
    for path in paths:
        text, problem = await asyncio.to_thread(_read, path)
        problem = problem or await _clash_with_projects(runtime, path, text)
        if problem:
            log.warning("%s", problem)
        if last_imported.get(path.stem) != (text, problem):
            await save_profile(runtime, _FOLDER, path.stem, text, problem)
    if paths and names != once_here:
        with suppress(OSError):
            await asyncio.to_thread(record.write_text, "\n".join(sorted(names)), "utf-8", "replace")


async def _clash_with_projects(runtime: Runtime, path: Path, text: str) -> str | None:
    try:
        async with runtime.db.read() as connection:
            profile = parse_profile(text, path.stem)
            await refuse_lookalikes(connection, [profile.project])
            check_keeps_blind(profile, (await present_settings(connection)).values())
    except RiglineError as error:
        return f"{path.name}, project: {error}"
    return None


def _recall_names(record: Path) -> set[str]:
    try:
        return set(record.read_text("utf-8", "replace").splitlines())
    except OSError:
        return set()


def _read(path: Path) -> tuple[str, str | None]:
    text = ""
    try:
        text = decode_text(file_bytes(path), path.name)
        check_profile(path.stem, text)
    except RiglineError as error:
        return text, str(error)
    return text, None
