"""Putting services into one process: all of them for `rigline up`, or one for `rigline serve`."""

import asyncio
import importlib
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from sqlalchemy import select
from starlette.middleware import Middleware

from rigline.bus import topics
from rigline.errors import RiglineError
from rigline.web import Actor, AppPart, Authenticate, Health, build_app
from rigline_services.platform.access import SightMiddleware
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import DATABASE_DOWN
from rigline_services.platform.idempotency import IdempotencyMiddleware
from rigline_services.platform.service import Service
from rigline_services.read_models.names import names_by_id
from rigline_services.read_models.row_security import enforce_sight
from rigline_services.read_models.tokens import as_caller, authenticate
from rigline_services.schema.migrate import migrate

log = logging.getLogger(__name__)


@asynccontextmanager
async def opened(runtime: Runtime) -> AsyncIterator[Runtime]:
    """Bring the database up to date, have each query follow its caller's sight, and close it afterwards."""
    enforce_sight(runtime.db)
    try:
        try:
            async with runtime.db.write("migrations") as connection:
                await connection.run_sync(migrate)
        except RiglineError:
            raise
        except Exception as error:
            place = runtime.db.engine.url.render_as_string(hide_password=True)
            raise RiglineError(
                f"The database {place} cannot be opened: {getattr(error, 'orig', error)}"
            ) from error
        yield runtime
    finally:
        await runtime.close()


def build_services(
    runtime: Runtime,
    names: Sequence[str],
    beside: Sequence[AppPart] = (),
    also_authenticate: Authenticate | None = None,
    *,
    alone: bool,
) -> FastAPI:
    """Return an app with the named services, and with the parts in `beside`, such as a gateway.

    `alone` says that no other process runs services, so changes need not be announced on the bus.
    """
    services: list[Service] = [
        importlib.import_module(f"rigline_services.{n}.service").build(runtime) for n in names
    ]
    loops = {
        "sending changes": partial(runtime.changes.send, runtime.bus),
        "receiving changes": partial(runtime.changes.receive, runtime.bus, topics.CHANGES),
    }
    if "measures" in names:
        loops["receiving arrivals"] = partial(runtime.changes.receive, runtime.bus, topics.ARRIVALS)
    shared = Service("runtime", APIRouter(), {} if alone else loops, partial(_database_health, runtime))

    async def identify(token: str) -> Actor | None:
        try:
            actor = (also_authenticate and await also_authenticate(token)) or await authenticate(
                runtime, token
            )
            return actor and await as_caller(runtime, actor)
        except DATABASE_DOWN as error:
            raise ConnectionError from error

    app = build_app([shared, *services, *beside], identify)
    app.state.runtime = runtime
    app.state.name_animals = partial(names_by_id, runtime.db)
    # It goes last, so that it sees only callers who are known and requests within the limits.
    app.user_middleware.append(Middleware(IdempotencyMiddleware, runtime=runtime))
    app.user_middleware.append(Middleware(SightMiddleware))
    for service in services:
        app.include_router(service.pages)
    for kind in DATABASE_DOWN:
        app.add_exception_handler(kind, _unavailable)
    return app


async def _database_health(runtime: Runtime) -> Health:
    try:
        async with asyncio.timeout(3):
            await runtime.db.row(select(1))
    except Exception:  # noqa: BLE001
        return Health(False, "the database does not answer")
    return Health(True)


async def _unavailable(_: Request, error: Exception) -> Response:
    log.warning("A request failed: %s", error)
    return JSONResponse(
        {"detail": "The database cannot be used just now. Try again."}, 503, {"Retry-After": "2"}
    )
