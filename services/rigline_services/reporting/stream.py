"""Finished trials as server-sent events. See docs/live.md."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel
from starlette.types import Message, Receive, Scope, Send

from rigline_services.platform.access import Caller, Viewer
from rigline_services.platform.paging import IdField
from rigline_services.reporting.feed import Feed, TrialHeader, frame
from rigline_services.sight import Sight

MOST_CLIENTS = 200
MOST_OF_ONE_USER = 50
ALIVE_SECONDS = 5.0
STALLED_SECONDS = 30.0
_START_SECONDS = 10.0


class TrialFilter(BaseModel):
    """Which trials a client wants."""

    session_id: IdField | None = None
    subject: str | None = None
    project: str | None = None
    paradigm: str | None = None
    gateway: str | None = None
    rig: str | None = None


class _EventStream(StreamingResponse):
    """Takes one of the feed's places for as long as its client reads."""

    media_type = "text/event-stream"

    def __init__(self, content: AsyncIterator[bytes], feed: Feed, user: str, status_code: int = 200) -> None:
        super().__init__(content, status_code, {"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
        self._clients, self._user = feed.clients, user

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if len(self._clients) >= MOST_CLIENTS or self._clients.count(self._user) >= MOST_OF_ONE_USER:
            detail = f"There can be {MOST_CLIENTS} streams at once, and {MOST_OF_ONE_USER} for one user."
            return await JSONResponse({"detail": detail}, 429, {"Retry-After": "5"})(scope, receive, send)

        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(STALLED_SECONDS):
                await send(message)

        self._clients.append(self._user)
        try:
            with suppress(TimeoutError):
                await super().__call__(scope, receive, send_in_time)
        finally:
            self._clients.remove(self._user)


def stream_routes(feed: Feed) -> APIRouter:
    """Return the route that streams the feed."""
    router = APIRouter()

    @router.get("/stream", response_class=_EventStream)
    async def stream_trials(
        request: Request,
        actor: Viewer,
        wanted: Annotated[TrialFilter, Depends()],
        last_event_id: Annotated[str | None, Header(max_length=100)] = None,
        after: Annotated[str | None, Query(max_length=100, description="Without Last-Event-ID.")] = None,
    ) -> _EventStream:
        """Server-sent events: `trial`, `measured`, `alive`, and `reset` if some may have been missed."""
        try:
            await asyncio.wait_for(feed.following.wait(), _START_SECONDS)
        except TimeoutError:
            raise HTTPException(503, "The stream cannot reach the bus. Try again.") from None
        request.app.state.stream_enders.add(feed.close)
        events = _events(feed, last_event_id or after or feed.end, wanted, request.scope["identify"])
        return _EventStream(events, feed, actor.name)

    return router


async def _events(
    feed: Feed, position: str, wanted: TrialFilter, identify: Callable[[], Awaitable[Caller | None]]
) -> AsyncIterator[bytes]:
    conditions = wanted.model_dump(exclude_none=True).items()

    def is_wanted(about: TrialHeader | None) -> bool:
        return about is None or all(
            getattr(about.seen_with(sight), name) == value for name, value in conditions
        )

    yield b"retry: 1000\n\n"
    alive_at, sight = 0.0, Sight(projects=frozenset())
    while not feed.closed:
        due = time.monotonic() >= alive_at
        if due:
            if not (caller := await identify()):
                yield frame("end", b'{"detail":"The token is no longer valid."}', position)
                return
            sight = caller.sight()
        grown, entries, position = feed.grown, feed.after(position), feed.end
        if entries is None:
            frames = [frame("reset", b'{"detail":"Trials may have been missed. Reload."}', position)]
        else:
            frames = [entry.frame_for(sight) for entry in entries if is_wanted(entry.about)]
        if due:
            frames.append(frame("alive", b'{"every":%g}' % ALIVE_SECONDS, position))
            alive_at = time.monotonic() + ALIVE_SECONDS
        if any(frames):
            yield b"".join(frames)
        with suppress(TimeoutError):
            async with asyncio.timeout(alive_at - time.monotonic()):
                await grown.wait()
