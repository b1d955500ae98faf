"""A service is routes and loops. A loop that fails is logged, shown by `/health` and started again."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter
from prometheus_client import Counter
from sqlalchemy import ScalarSelect, select

from rigline.errors import RiglineError
from rigline.web import Health
from rigline_services.platform.changes import wait_for
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import DATABASE_DOWN

log = logging.getLogger(__name__)

Loop = Callable[[], Awaitable[Any]]
Marker = ScalarSelect[Any]
"""A cheap query for one value, such as a count, that changes whenever some data do."""
_FAILURES = Counter("rigline_loop_failures", "Failures of a service's background loops.", ["service", "loop"])
_RETRY_SECONDS = 1
_UNHEALTHY_SECONDS = 5
_ANYWAY_SECONDS = 900


@dataclass
class Service:
    """One service's routes, and its background loops by name."""

    name: str
    router: APIRouter
    loops: Mapping[str, Loop]
    check: Callable[[], Awaitable[Health]] | None = None
    pages: APIRouter = field(default_factory=APIRouter)
    """Routes outside the API, which need no token."""
    _failures: dict[str, tuple[float, str]] = field(default_factory=dict)

    async def run(self) -> None:
        """Run every loop until cancelled."""
        running = {asyncio.create_task(self._keep_running(name, loop)) for name, loop in self.loops.items()}
        try:
            if running:  # A loop ends only by what `_keep_running` does not catch, such as a panic.
                ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                ended.pop().result()
            await asyncio.Event().wait()
        finally:
            # A cancellation can be swallowed, or turned into a database error after which a loop goes on.
            while running:
                for task in running:
                    task.cancel()
                _, running = await asyncio.wait(running, timeout=_RETRY_SECONDS)

    async def health(self) -> Health:
        """Report any loop that failed in the last few seconds, or else the service's own check."""
        since = time.monotonic() - _UNHEALTHY_SECONDS
        if failing := [f"{name}: {kind}" for name, (at, kind) in self._failures.items() if at > since]:
            return Health(False, "; ".join(failing))
        return await self.check() if self.check else Health(True)

    async def _keep_running(self, name: str, loop: Loop) -> None:
        while True:
            try:
                await loop()
            except Exception as error:
                repeated = self._failures.get(name, (0, ""))[1] == type(error).__name__
                trace = not repeated and not isinstance(error, (RiglineError, *DATABASE_DOWN))
                cause = str(error) or type(error).__name__
                log.warning("%s: %s failed and starts again: %s", self.name, name, cause, exc_info=trace)
                self._failures[name] = (time.monotonic(), type(error).__name__)
                _FAILURES.labels(self.name, name).inc()
            await asyncio.sleep(_RETRY_SECONDS)


def sweep(runtime: Runtime, work: Callable[[Runtime], Awaitable[object]], *wake_on: str) -> Loop:
    """Return a loop that looks for work: at the start, on a timer, and when one of `wake_on` is announced.

    While `work` returns true, it is called again at once.
    """

    async def loop() -> None:
        with runtime.changes.listen(*wake_on) as changed:
            while True:
                if not await work(runtime):
                    # Loops that all woke together would hold up urgent work, so their timers drift apart.
                    await wait_for(changed, runtime.settings.sweep_seconds * random.uniform(0.7, 1))

    return loop


def sweep_on_change(
    runtime: Runtime,
    name: str,
    work: Callable[[Runtime], Awaitable[None]],
    markers: Sequence[Marker],
    *wake_on: str,
) -> Loop:
    """Return a sweep that costs one small query while nothing that it depends on has changed.

    One replica at a time does `work`, when a marker's value has changed and on each quarter of an hour.
    With no markers it is done at every sweep.
    """
    query = select(*markers)
    done: object = None

    async def work_if_changed(runtime: Runtime) -> None:
        nonlocal done
        state = markers and (await runtime.db.row(query), runtime.now().timestamp() // _ANYWAY_SECONDS)
        if not markers or state != done:
            async with runtime.db.claim(name) as mine:
                if mine:
                    await work(runtime)
                    done = state

    return sweep(runtime, work_if_changed, *wake_on)


def join_routers(*routers: APIRouter) -> APIRouter:
    """Return one router with the routes of all, in order."""
    whole = APIRouter()
    for router in routers:
        whole.include_router(router)
    return whole
