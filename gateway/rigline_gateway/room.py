"""A gateway's rigs, each read by its own driver into the one spool."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from rigline.errors import RiglineError
from rigline.events.wire import RigState
from rigline_gateway import recording
from rigline_gateway.clock import Clock
from rigline_gateway.drivers import Driver, driver_named
from rigline_gateway.open_session import OPEN_SESSIONS, OpenSession
from rigline_gateway.rig import Rig, RigSettings, Site
from rigline_gateway.run_sheet import RunSheetKeeper
from rigline_gateway.spool import Spool

RESTART_PAUSE = 1.0
_KEEP_ALIVE_CHECK = 0.25
_REPEATED_FAULT_SECONDS = 30.0

log = logging.getLogger(__name__)


class Room:
    """All the rigs of one gateway, with their drivers and the spool that they share in `folder`."""

    def __init__(self, gateway: str, rigs: Sequence[RigSettings], folder: Path, clock: Clock) -> None:
        spool = Spool(folder, clock)
        self.site = Site(gateway, spool, RunSheetKeeper(spool), clock)
        self.rigs = {settings.name: Rig(settings, self.site) for settings in rigs}
        self.drivers: dict[str, Driver[Any]] = {
            settings.name: driver_named(settings.driver)(settings, self.rigs[settings.name])
            for settings in rigs
        }

    def states(self) -> tuple[RigState, ...]:
        return tuple(rig.state() for rig in self.rigs.values())

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[asyncio.TaskGroup]:
        """Open the spool and run every driver.

        Yields their task group. Its tasks never end, so the block is left only by being cancelled.
        """
        spool = self.site.spool
        await spool.open()
        try:
            await self.site.run_sheet.load()
            await self._recover()
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(spool.keep_committing())
                tasks.create_task(self._keep_alive())
                for driver in self.drivers.values():
                    tasks.create_task(_supervise(driver))
                yield tasks
        finally:
            await spool.close()

    async def _recover(self) -> None:
        """Resume or cut off the recordings that were open when the gateway last stopped."""
        site = self.site
        sessions = await site.spool.notes([OPEN_SESSIONS + name for name in self.rigs], OpenSession)
        for name, rig in self.rigs.items():
            rig.recall(sessions.get(OPEN_SESSIONS + name))
        for state in (await site.spool.notes_under(recording.NOTES, recording.RecordingState)).values():
            driver = self.drivers.get(state.rig)
            if driver and driver.resumes and driver.settings.driver == state.driver:
                driver.rig.resume(state)
            else:
                recording.Recording(state, site.spool, site.clock).cut_off("the gateway stopped")

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(_KEEP_ALIVE_CHECK)
            for rig in self.rigs.values():
                if rig.recording:
                    rig.recording.keep_alive()


async def _supervise(driver: Driver[Any]) -> None:
    """Keep a driver running: after a failure, show the rig as failed and start the driver again."""
    rig, clock = driver.rig, driver.rig.site.clock
    logged, failed_at = None, 0.0
    while True:
        try:
            await driver.run()
        except Exception as error:
            expected = isinstance(error, RiglineError | OSError)
            reason = str(error) if expected else f"{type(error).__name__}: {error}"
            rig.failed(reason)
            if reason != logged or clock.steady() - failed_at > _REPEATED_FAULT_SECONDS:
                log.error("%s cannot be read: %s", rig.settings.name, reason, exc_info=not expected)
            logged, failed_at = reason, clock.steady()
            driver.interrupted(rig.state().detail)
        await asyncio.sleep(RESTART_PAUSE)
