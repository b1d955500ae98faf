"""Users and the audit log."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import func

from rigline.errors import RiglineError
from rigline.web import Actor, Role
from rigline_services.platform.access import Admin, Viewer
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.database import insert_rows
from rigline_services.platform.paging import (
    Name,
    Paged,
    PageResponse,
    get_list,
)
from rigline_services.platform.rows import select_as
from rigline_services.platform.searching import Search, searched_page
from rigline_services.read_models.audit import AuditEntry, audit_entries, describe_entries
from rigline_services.read_models.tokens import ADMIN
from rigline_services.schema.storage.people import users
from rigline_services.storage.accounts.revoking import ACCESS_CHANGED, revoke_user
from rigline_services.storage.accounts.users import WRITER
from rigline_services.storage.projects.names import refuse_lookalikes

router = APIRouter()


ProjectRole = Literal["viewer", "technician", "researcher"]


class User(BaseModel):
    """A user's roles, and whether their tokens work."""

    model_config = ConfigDict(extra="forbid")

    role: Role | None = Field(None, description="A role in all projects.")
    roles: dict[Name, ProjectRole] | None = Field(None, max_length=200, description="A role in each of some.")
    rig: Name | None = None
    active: bool = True

    @property
    def states_roles(self) -> bool:
        """If it does not, the user keeps the roles that they have."""
        return self.role is not None or self.roles is not None

    @model_validator(mode="after")
    def _rig_goes_with_its_role(self) -> Self:
        if (self.role is Role.RIG) != (self.rig is not None):
            raise ValueError("give `rig` with the role rig, and with no other")
        if not self.states_roles and "active" not in self.model_fields_set:
            raise ValueError("give `role` for all projects, or `roles` by project, or `active` alone")
        if self.role is Role.RIG and self.roles:
            raise ValueError("a rig has no role in a project")
        return self


@dataclass(slots=True)
class ListedUser:
    """A user. `role` holds in all projects and `roles` in some. Only the role `rig` has a `rig`."""

    name: str
    role: Role | None
    roles: dict[str, Role] | None
    rig: str | None
    active: bool


@router.get("/me")
async def who_am_i(actor: Viewer) -> Actor:
    """The caller's name and highest role. `/projects` has the role in each project."""
    return actor


@get_list(router, "/users")
async def list_users(runtime: CurrentRuntime, _: Admin, paging: Paged) -> PageResponse[ListedUser]:
    """Every user, by name."""
    listed = select_as(ListedUser, users, role=func.nullif(users.c.role, ""))
    return await paging.rows(runtime.db, listed.order_by(users.c.name))


@router.put("/users/{name}", status_code=204)
async def put_user(runtime: CurrentRuntime, actor: Admin, name: Name, user: User) -> None:
    """Add or change a user. `active` alone keeps their roles. Making one inactive revokes their tokens."""
    if name == ADMIN:
        raise RiglineError(f"The user {ADMIN} cannot be changed, so that someone can always get in.")
    values = {"name": name, **user.model_dump(mode="json", include=None if user.states_roles else {"active"})}
    async with audited(runtime, WRITER, actor.name, "save user", **values) as connection:
        if user.states_roles:
            await refuse_lookalikes(connection, user.roles or ())
            await insert_rows(connection, users, [values | {"role": user.role or ""}], replace=True)
        elif not (
            await connection.execute(users.update().where(users.c.name == name).values(values))
        ).rowcount:
            raise HTTPException(404, f"There is no user {name}. To add one, give `role` or `roles`.")
        if not user.active:
            await revoke_user(connection, runtime.now(), name)
    runtime.changes.announce(ACCESS_CHANGED)


@get_list(router, "/audit")
async def list_audit(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    actor: str | None = None,
    action: str | None = None,
    q: Search = None,
) -> PageResponse[AuditEntry]:
    """Who did what, newest first."""
    query = audit_entries(actor, action)
    describe = partial(describe_entries, whole=bool(q) or paging.csv)
    return await searched_page(runtime.db, paging, query, query.selected_columns.id, describe, q)
