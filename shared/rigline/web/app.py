"""One FastAPI app from one part or many."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from rigline.bus.contract import BusError
from rigline.errors import RiglineError
from rigline.version import __version__
from rigline.web.access import API, AccessMiddleware, Authenticate
from rigline.web.limits import LimitsMiddleware, UnknownCallerLimit
from rigline.web.refusals import explain_invalid, explain_unrouted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Health:
    """Whether a part is doing its work, and if not, why."""

    ok: bool
    detail: str = ""


class AppPart(Protocol):
    """What an app is built from: the gateway or a service."""

    @property
    def name(self) -> str:
        """Its name in URLs and in the answer of /health."""

    @property
    def router(self) -> APIRouter:
        """Its routes, which are served under `/api/v1/<name>`."""

    async def run(self) -> None:
        """Its background work, until cancelled."""

    async def health(self) -> Health:
        """Whether it is doing its work just now."""


def build_app(parts: Sequence[AppPart], authenticate: Authenticate) -> FastAPI:
    """An app that serves the parts' routes behind authentication and limits, and runs their background work.

    It adds /health and /metrics, which need no token.
    """
    tasks: dict[str, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks.update({part.name: asyncio.create_task(_run_logged(part)) for part in parts})
        try:
            yield
        finally:
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)

    # FastAPI's own documentation pages are off because they load scripts from another host.
    app = FastAPI(title="Rigline", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    # Each endless response, such as an event stream, adds a function here that ends it at shutdown.
    app.state.stream_enders = set()
    app.state.unknown_callers = UnknownCallerLimit()
    app.add_middleware(LimitsMiddleware)
    app.add_middleware(AccessMiddleware, authenticate=authenticate)
    app.add_exception_handler(RiglineError, _explain)
    app.add_exception_handler(RequestValidationError, explain_invalid)
    app.add_exception_handler(404, explain_unrouted)
    for part in parts:
        app.include_router(part.router, prefix=f"{API}/{part.name}", tags=[part.name])
    _declare_bearer_tokens(app)

    @app.get("/health", tags=["status"])
    async def health(response: Response) -> dict[str, bool | dict[str, Health]]:
        """200 when every part in this process is doing its work, else 503."""
        stopped = Health(False, "it has stopped: see the log")
        states = {p.name: stopped if tasks[p.name].done() else await p.health() for p in parts}
        ok = all(state.ok for state in states.values())
        response.status_code = 200 if ok else 503
        return {"ok": ok, "parts": states}

    @app.get("/metrics", tags=["status"], response_class=Response)
    async def metrics() -> Response:
        """Counts and delays for Prometheus. They say nothing of animals."""
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app


async def _run_logged(part: AppPart) -> None:
    try:
        await part.run()
    except Exception:
        log.exception("%s has stopped", part.name)


async def _explain(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 503 if isinstance(error, BusError) else 422)


def _declare_bearer_tokens(app: FastAPI) -> None:
    describe = app.openapi

    def with_security() -> dict[str, object]:
        schema = describe()
        components = schema.setdefault("components", {})
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        fields = {"type": "array", "items": {"type": "string"}}
        refusal = {"type": "object", "properties": {"detail": {"type": "string"}, "fields": fields}}
        components.setdefault("schemas", {})["HTTPValidationError"] = refusal
        for path, operations in schema["paths"].items():
            for operation in operations.values():
                operation["security"] = [{"token": []}] if path.startswith(API) else []
        return schema

    app.openapi = with_security  # type: ignore[method-assign]
