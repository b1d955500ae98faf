"""Closing again what a rollback has opened: a role that had been taken away, or a factor that was blinded.

A checkpoint carries who could see what. It has been in a gateway's hands, so it is believed only where it
takes sight away. Whatever else differs is named, for an admin to do again.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.fingerprint import fingerprint
from rigline.text.wording import some_of
from rigline.web import Role
from rigline_services.platform.audit import add_entry
from rigline_services.platform.context import Runtime
from rigline_services.read_models.audit import details_since
from rigline_services.read_models.projects import ProjectVersion, present_settings, settings_history
from rigline_services.read_models.recovery import LOST_ACCESS, RECOVERY
from rigline_services.read_models.tokens import ADMIN
from rigline_services.schema.storage.people import users
from rigline_services.storage.accounts.revoking import revoke_user
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.projects.versions import add_version, no_settings


class UserAccess(msgspec.Struct, frozen=True, array_like=True):
    """A user's role in all projects, their roles in some, and whether they are active."""

    role: Role | None
    roles: dict[str, Role]
    active: bool


class ProjectAccess(msgspec.Struct, frozen=True, array_like=True):
    """A project's blinding, without the secret of its codes, and a fingerprint of its rigs and folders."""

    blind: list[str]
    keyholders: list[str]
    places: str


class Access(msgspec.Struct, frozen=True):
    """Who can see what."""

    users: dict[str, UserAccess] = {}
    projects: dict[str, ProjectAccess] = {}


async def load_access(connection: AsyncConnection) -> Access:
    """Return every user's roles and every project's blinding, as they are now."""
    people = {
        row.name: msgspec.convert([row.role or None, row.roles or {}, row.active], UserAccess)
        for row in await connection.execute(select(users).where(users.c.name != ADMIN))
    }
    return Access(
        people, {name: _access_of(row) for name, row in (await present_settings(connection)).items()}
    )


async def close_again(runtime: Runtime, lost: Access, lost_at: datetime) -> None:
    """Leave nobody more sight than they had at `lost_at`, unless a person has given it since."""
    async with runtime.db.write(WRITER) as connection:
        present, now = await load_access(connection), runtime.now()
        saved_since = {each["name"] for each in await details_since(connection, "save user", lost_at)}
        changes = []
        for name, was in sorted(lost.users.items()):
            if name not in {ADMIN, *saved_since} and was != present.users.get(name):
                changes += await _restrict_user(connection, name, was, present.users.get(name), now)
        for project, blinding in sorted(lost.projects.items()):
            if blinding != present.projects.get(project):
                changes += await _blind_again(connection, project, blinding, lost_at, now)
        # Each gateway hands back a checkpoint of its own.
        entries = await details_since(connection, LOST_ACCESS, lost_at)
        told = {change for each in entries for change in each["changes"]}
        if new := [change for change in changes if change not in told]:
            await add_entry(connection, now, RECOVERY, LOST_ACCESS, {"changes": new})


async def _restrict_user(
    connection: AsyncConnection, name: str, was: UserAccess, found: UserAccess | None, now: datetime
) -> list[str]:
    if found is None:
        return [f"The user {name} is gone, and has to be added again."] if was.active else []
    roles: dict[str, Role] = {}
    for project in sorted(found.roles.keys() | was.roles.keys()):
        role = _lower(_role_in(found, project), _role_in(was, project))
        if role and role not in (Role.RIG, Role.ADMIN):
            roles[project] = role
    kept, changes = UserAccess(_lower(found.role, was.role), roles, found.active and was.active), []
    if _in_words(kept) != _in_words(found):
        values = {"role": kept.role or "", "roles": kept.roles, "active": kept.active}
        await connection.execute(users.update().where(users.c.name == name).values(values))
        if not kept.active:
            await revoke_user(connection, now, name)
        changes.append(f"The user {name} had come back as {_in_words(found)}, and is now {_in_words(kept)}.")
    if _in_words(kept) != _in_words(was):
        changes.append(f"The user {name} had been made {_in_words(was)}, which has to be done again.")
    return changes


def _role_in(user: UserAccess, project: str) -> Role | None:
    return max(filter(None, [user.role, user.roles.get(project)]), key=list(Role).index, default=None)


def _lower(one: Role | None, other: Role | None) -> Role | None:
    """A rig's role is no part of a person's, so the two have nothing in common."""
    if one is None or other is None or (one is Role.RIG) != (other is Role.RIG):
        return None
    return min(one, other, key=list(Role).index)


def _in_words(user: UserAccess) -> str:
    roles = [f"{user.role} in all projects"] if user.role else []
    roles += [
        f"{role} in {name}" for name, role in sorted(user.roles.items()) if _role_in(user, name) != user.role
    ]
    return ("; ".join(roles) or "a user with no role") if user.active else "inactive"


async def _blind_again(
    connection: AsyncConnection, project: str, was: ProjectAccess, lost_at: datetime, now: datetime
) -> list[str]:
    history = [no_settings(project, now), *await settings_history(connection, project)]
    found, since = history[-1], [(old, new) for old, new in pairwise(history) if new.at > lost_at]
    by_people = [(old, new) for old, new in since if new.actor != RECOVERY]
    unblinded = {name for old, new in by_people for name in old.blind if name not in new.blind}
    appointed = {name for old, new in by_people for name in new.keyholders if name not in old.keyholders}
    blind = sorted({*found.blind, *(name for name in was.blind if name not in unblinded)})
    keyholders = found.keyholders
    if set(was.blind) - unblinded:
        allowed = found.keyholders if found.blind else was.keyholders
        keyholders = [name for name in allowed if name in was.keyholders or name in appointed]
    changes = []
    if (blind, keyholders) != (found.blind, found.keyholders):
        await add_version(
            connection, found, replace(found, blind=blind, keyholders=keyholders), RECOVERY, now
        )
        codes = "" if found.blind else " Its codes are new."
        changes.append(f"The project {project} is again {_blinding(blind, keyholders)}.{codes}")
    if not by_people and _blinding(blind, keyholders) != (wanted := _blinding(was.blind, was.keyholders)):
        changes.append(f"The project {project} had been made {wanted}, which has to be done again.")
    if was.places != _access_of(found).places and all(
        _access_of(a).places == _access_of(b).places for a, b in since
    ):
        changes.append(
            f"The rigs or folders of {project} had been changed. Set them again, and check which project "
            "the sessions since then have got."
        )
    return changes


def _blinding(blind: Sequence[str], keyholders: Sequence[str]) -> str:
    holders = some_of(keyholders, 200) if keyholders else "nobody"
    return f"blind to {some_of(blind, 200)}, with the key held by {holders}" if blind else "unblinded"


def _access_of(row: ProjectVersion) -> ProjectAccess:
    return ProjectAccess(row.blind, row.keyholders, fingerprint(row.rigs, row.folders)[:12])
