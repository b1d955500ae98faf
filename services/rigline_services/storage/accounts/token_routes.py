"""Issuing and revoking tokens, and signing a browser in and out."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict
from sqlalchemy import ColumnElement, select

from rigline.web import COOKIE, Actor, Role
from rigline.web.access import from_our_pages, look_up, token_of
from rigline_services.platform.access import Admin, Viewer
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.paging import Id, Name, Paged, PageResponse, get_list, value_or_404
from rigline_services.platform.rows import select_as
from rigline_services.read_models.tokens import authenticate, hash_token
from rigline_services.schema.storage.people import tokens, users
from rigline_services.storage.accounts.revoking import ACCESS_CHANGED, revoke, spend
from rigline_services.storage.accounts.users import (
    LIFETIMES,
    WRITER,
    TokenKind,
    issue_token,
    origin_of,
    sign_in_path,
)

router = APIRouter()
pages = APIRouter(tags=["storage"])


class NewToken(BaseModel):
    """A request for a token. Its owner is the caller unless another is named."""

    model_config = ConfigDict(extra="forbid")

    owner: Name | None = None
    kind: Literal["api", "link"] = "api"
    label: Name | None = None


@dataclass(slots=True)
class ListedToken:
    """A token without its secret, which is not kept. `made_with` is the id of the token that it came from."""

    id: int
    owner: str
    kind: TokenKind
    label: str | None
    created_at: datetime
    expires: datetime | None
    revoked_at: datetime | None
    suspended_at: datetime | None
    made_with: int | None


@dataclass(slots=True)
class IssuedToken:
    """A new token's secret. `link` is the path that signs a browser in, for a token of that kind."""

    id: int
    token: str
    link: str | None


@get_list(router, "/tokens")
async def list_tokens(runtime: CurrentRuntime, actor: Viewer, paging: Paged) -> PageResponse[ListedToken]:
    """Your tokens, or for an admin everyone's."""
    shown = select_as(ListedToken, tokens)
    return await paging.rows(runtime.db, shown.where(*_manageable_by(actor)).order_by(tokens.c.id.desc()))


@router.post("/tokens", status_code=201)
async def create_token(
    runtime: CurrentRuntime, actor: Viewer, wanted: NewToken, request: Request, response: Response
) -> IssuedToken:
    """An API token or a sign-in link, shown only this once. Only an admin can make one for someone else."""
    response.headers["Cache-Control"] = "no-store"
    owner = wanted.owner or actor.name
    if owner != actor.name and actor.role is not Role.ADMIN:
        raise HTTPException(403, "Only an admin can make a token for someone else.")
    await value_or_404(runtime.db, select(users.c.name).where(users.c.name == owner), "user")
    async with audited(
        runtime, WRITER, actor.name, "issue token", owner=owner, kind=wanted.kind
    ) as connection:
        origin = await origin_of(connection, runtime.settings, token_of(request))
        token_id, secret = await issue_token(
            connection, owner, wanted.kind, runtime.now(), wanted.label, origin
        )
    return IssuedToken(token_id, secret, sign_in_path(secret) if wanted.kind == "link" else None)


@router.delete("/tokens/{token_id}", status_code=204)
async def revoke_token(runtime: CurrentRuntime, actor: Viewer, token_id: Id) -> None:
    """End one of your tokens, or as an admin anyone's, with every token and browser that came from it."""
    async with audited(
        runtime, WRITER, actor.name, "revoke token", **await _named(runtime, token_id)
    ) as connection:
        if not await revoke(connection, runtime.now(), tokens.c.id == token_id, *_manageable_by(actor)):
            raise HTTPException(404, "There is no such token in use.")
    runtime.changes.announce(ACCESS_CHANGED)


@router.post("/tokens/{token_id}/reinstate", status_code=204)
async def reinstate_token(runtime: CurrentRuntime, actor: Admin, token_id: Id) -> None:
    """Let a token that a restore suspended work again."""
    suspended = tokens.c.id == token_id, tokens.c.suspended_at.is_not(None), tokens.c.revoked_at.is_(None)
    async with audited(
        runtime, WRITER, actor.name, "reinstate token", **await _named(runtime, token_id)
    ) as connection:
        if not (
            await connection.execute(tokens.update().where(*suspended).values(suspended_at=None))
        ).rowcount:
            raise HTTPException(404, "There is no such suspended token.")


@pages.get("/sign-in")
async def who_is_signed_in(runtime: CurrentRuntime, request: Request) -> Actor | None:
    """Whose cookie this browser has, or null. A page can ask this without being refused."""
    cookie = request.cookies.get(COOKIE)
    if not cookie or not from_our_pages(request):
        return None
    return await look_up(request, partial(authenticate, runtime, cookie))


@pages.post("/sign-in")
async def sign_in(
    runtime: CurrentRuntime, request: Request, response: Response, token: Annotated[Name, Body(embed=True)]
) -> Actor:
    """Exchange a link's token, which is then spent, or an API token for a browser's cookie."""
    if not from_our_pages(request):
        raise HTTPException(401, "Only a page at Rigline's own address can sign in.")
    actor = await look_up(request, partial(authenticate, runtime, token, ("api", "link")))
    if actor is None or actor.role is Role.RIG:
        raise HTTPException(401, "That link or token is not valid. A link works once; ask for a new one.")
    async with audited(runtime, WRITER, actor.name, "sign in") as connection:
        origin = await origin_of(connection, runtime.settings, token)
        await spend(connection, runtime.now(), tokens.c.hash == hash_token(token), tokens.c.kind == "link")
        _, secret = await issue_token(connection, actor.name, "browser", runtime.now(), origin=origin)
    lifetime = int(LIFETIMES["browser"].total_seconds())
    secure = request.headers["origin"].startswith("https")
    response.set_cookie(COOKIE, secret, lifetime, secure=secure, httponly=True, samesite="strict")
    return actor


@router.post("/sign-out", status_code=204)
async def sign_out(runtime: CurrentRuntime, actor: Viewer, request: Request, response: Response) -> None:
    """End this browser's cookie. Tokens that were made in it go on working."""
    async with audited(runtime, WRITER, actor.name, "sign out") as connection:
        await spend(connection, runtime.now(), tokens.c.hash == hash_token(request.cookies.get(COOKIE, "")))
    response.delete_cookie(COOKIE)


def _manageable_by(actor: Actor) -> list[ColumnElement[bool]]:
    return [] if actor.role is Role.ADMIN else [tokens.c.owner == actor.name]


async def _named(runtime: Runtime, token_id: int) -> dict[str, object]:
    """Return what the audit log says of a token: its id, and whose and what it is."""
    row = await runtime.db.row(select(*tokens.c["owner", "kind", "label"]).where(tokens.c.id == token_id))
    return {"id": token_id, **(row._asdict() if row else {})}
