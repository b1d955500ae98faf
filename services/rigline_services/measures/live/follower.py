"""Following every running session: fetch its new batches, have it scored, and publish the new trials."""

import asyncio
from contextlib import closing
from time import perf_counter

from prometheus_client import Gauge

from rigline.bus import topics
from rigline_services.measures.live.host import ScoreboardHost
from rigline_services.measures.live.provisional import Provisional, forget_ended, save_provisional
from rigline_services.measures.live.scoreboard import ROUTINE_PERIOD, Scoreboard, Scored
from rigline_services.platform.changes import BATCHES, wait_for
from rigline_services.platform.context import Runtime
from rigline_services.read_models.batches import fetch_batches
from rigline_services.read_models.events import load_event_namers
from rigline_services.read_models.running_sessions import count_running, followed_sessions

MOST_IN_A_THREAD = 32
"""More sessions are scored in a worker, which takes a second to start but spares this process's one core."""
_SAVE_SECONDS = 1.0
_SAVED_AT_ONCE = 50
_MEASURED_AT_ONCE = 10
_STANDBY_SECONDS = 1.0
_LONGEST_PERIOD = 0.05
_LONGEST_RUSH = 0.5
_BATCHES_AT_ONCE = 5000
_FOLLOWED = Gauge("rigline_live_sessions", "Running sessions that this replica follows.")


async def follow_running(runtime: Runtime) -> bool:
    """Follow the running sessions until none is left. One replica does so, and the others stand by."""
    count = await count_running(runtime.db)
    if not count:
        await forget_ended(runtime)
        return False
    async with runtime.db.claim("running sessions") as mine:
        if mine:
            with closing(ScoreboardHost(in_worker=count > MOST_IN_A_THREAD)) as host:
                await _Follower(runtime, host).run()
    if not mine:
        await asyncio.sleep(_STANDBY_SECONDS)
    return True


class _Follower:
    def __init__(self, runtime: Runtime, host: ScoreboardHost) -> None:
        self._runtime, self._host = runtime, host
        self._inputs: dict[int, str] = {}
        self._cursors: dict[int, int] = {}
        self._behind = False
        self._round, self._routine_at, self._rested_at = 0, 0.0, 0.0
        self._turn = asyncio.Lock()
        """Held from scoring to publishing, so that no trial is saved as published before it is."""

    async def run(self) -> None:
        changes, sweep_seconds = self._runtime.changes, self._runtime.settings.sweep_seconds
        with changes.listen("sessions") as recatalogued, changes.listen("sessions", BATCHES) as woken:
            await self._turn.acquire()
            saving, listed_at = asyncio.create_task(self._keep_saving()), float("-inf")
            try:
                while not saving.done():
                    woken.clear()
                    if recatalogued.is_set() or perf_counter() > listed_at + sweep_seconds:
                        recatalogued.clear()
                        listed_at = perf_counter()
                        if not await self._list_sessions():
                            return
                    began = perf_counter()
                    if await self._advance():
                        woken.set()
                    # After a slow pass more trials are waiting, and all else can wait for a while.
                    if not began + _LONGEST_PERIOD < perf_counter() < self._rested_at + _LONGEST_RUSH:
                        await self._rest(woken, began)
                saving.result()
            finally:
                _FOLLOWED.set(0)
                saving.cancel()
                await asyncio.wait([saving])

    async def _rest(self, woken: asyncio.Event, began: float) -> None:
        """Do the routine scoring, let results be saved, and wait for more events."""
        if self._behind and perf_counter() >= self._routine_at:
            self._routine_at = perf_counter() + ROUTINE_PERIOD / 2
            await self._publish(await self._host.call(Scoreboard.score_routine))
        self._turn.release()
        # Much of a pass's cost is fixed, so with many sessions it pays to let trials gather.
        period = _LONGEST_PERIOD * min(len(self._cursors) / 1000, 1)
        await asyncio.sleep(max(began + period - perf_counter(), 0))
        await wait_for(woken, ROUTINE_PERIOD if self._behind else 1)
        await self._turn.acquire()
        self._rested_at = perf_counter()

    async def _list_sessions(self) -> bool:
        """Refresh the list of sessions. False if none is left, or if a worker should take over so many."""
        async with self._runtime.db.read() as connection:
            sessions = await followed_sessions().all(connection)
            new = [s for s in sessions if self._inputs.get(s.stream_id) != s.inputs]
            changed = list(zip(new, await load_event_namers(connection, new), strict=True))
        if not sessions:
            return False
        if len(sessions) > MOST_IN_A_THREAD and not self._host.in_worker:
            # Save what has been published, or the worker would publish the latest trials again.
            self._round += 1
            await save_provisional(self._runtime, await self._take_unsaved(MOST_IN_A_THREAD))
            return False
        self._inputs = {s.stream_id: s.inputs for s in sessions}
        self._cursors = {key: self._cursors.get(key, -1) for key in self._inputs}
        await self._host.call(Scoreboard.follow, set(self._inputs), changed)
        self._behind |= bool(changed)
        _FOLLOWED.set(len(sessions))
        return True

    async def _advance(self) -> bool:
        """Fetch and score new batches. True if more are waiting, as they are after taking over."""
        most = max(20, _BATCHES_AT_ONCE // len(self._cursors))
        fetched, cursors = await fetch_batches(self._runtime.db, self._cursors, most)
        self._cursors |= cursors
        if fetched:
            await self._publish(await self._host.call(Scoreboard.score_urgent, fetched))
        return any(len(bodies) == most for bodies in fetched.values())

    async def _publish(self, scored: Scored) -> None:
        self._behind = scored.behind or bool(scored.replay)
        self._cursors |= dict.fromkeys(scored.replay, -1)
        await self._runtime.bus.publish(topics.TRIALS, scored.messages)

    async def _keep_saving(self) -> None:
        """Save provisional results each second, a few at a time, so that no new trial waits long."""
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            taken: list[Provisional] = []
            self._round += 1
            for _ in range(_SAVED_AT_ONCE // _MEASURED_AT_ONCE):
                async with self._turn:
                    taken += (more := await self._take_unsaved(_MEASURED_AT_ONCE))
                if len(more) < _MEASURED_AT_ONCE:
                    break
            await save_provisional(self._runtime, taken)

    async def _take_unsaved(self, most: int) -> list[Provisional]:
        return await self._host.call(Scoreboard.take_unsaved, most, self._round, self._runtime.now())
