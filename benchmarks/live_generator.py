"""A real gateway whose rigs are fed on request. Without Kafka in its settings it runs the services too."""

import asyncio
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fastapi import APIRouter

from rigline.events import SECOND, Events
from rigline.events.wire import Assignment
from rigline.processes import collect_garbage_seldom
from rigline.web import Actor, Health, Role, build_app
from rigline_cli.config import Config, load_config
from rigline_cli.facility import open_runtime
from rigline_cli.serving import listen, open_bus, run, serve_app
from rigline_gateway.gateway import Gateway
from rigline_gateway.rig import Rig
from rigline_gateway.settings import GatewaySettings
from rigline_services import SERVICES
from rigline_services.assembly import build_services

MOST_RIGS = 1000
READ_SECONDS = 0.02
NAMES = ("cue_on:CS+", "cue_off:CS+", "lever_press:CS+", "magazine_in", "lick")


@dataclass
class Load:
    name: str
    rigs: int
    rate: int
    paradigm: str = "autoshaping"

    @property
    def period(self) -> int:
        """A trial every 5 s, or every 10 s on a slow rig, so that cues are at most a tenth of its events."""
        return (5 if self.rate >= 4 else 10) * SECOND


@dataclass
class Sent:
    """The seconds of session time, the events and the trials since the sessions opened."""

    seconds: float
    events: int
    trials: int
    zero: float
    """When the sessions would have begun, had they run in real time, in seconds since 1970."""
    busy: float
    """The CPU seconds that making the latest events took."""


class _Animal:
    """Events at random times, and a cue of 1 s at its own place in the period.

    Every period is the same, as drawing one at a high rate would hold up the gateway's event loop.
    """

    def __init__(self, number: int, load: Load) -> None:
        random, self._load = np.random.default_rng(number), load
        self._onset = 1 + (load.period - SECOND - 2) * number // load.rigs
        others = load.rate * load.period // SECOND - 2
        times = np.r_[self._onset, self._onset + SECOND, random.integers(0, load.period, others)]
        self._period = Events.from_columns(times, np.r_[0, 1, random.integers(2, len(NAMES), others)], NAMES)
        self._periods = self.events = self.trials = 0
        self._times, self._codes = np.empty(0, np.int64), np.empty(0, np.int32)
        self._add_period()

    @property
    def next_time(self) -> int:
        return int(self._times[0])

    def read(self, now: int) -> Events:
        while self._times[-1] <= now:
            self._add_period()
        count = self._times.searchsorted(now, side="right")
        events = Events(self._times[:count], self._codes[:count], NAMES, now)
        self._times, self._codes = self._times[count:], self._codes[count:]
        self.events += int(count)
        self.trials = (now - self._onset - SECOND) // self._load.period + 1
        return events

    def _add_period(self) -> None:
        self._times = np.concatenate([self._times, self._period.times + self._periods * self._load.period])
        self._codes = np.concatenate([self._codes, self._period.codes])
        self._periods += 1


class Generator:
    name = "generator"

    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self.router = gateway, APIRouter()
        self._animals: dict[Rig, _Animal] = {}
        self._now = 0
        for action in (self.open, self.play, self.skip, self.close):
            self.router.add_api_route(f"/{action.__name__}", action, methods=["POST"])

    async def run(self) -> None:
        await asyncio.Event().wait()

    async def health(self) -> Health:
        return Health(True)

    async def open(self, load: Load) -> None:
        await self._gateway.started.wait()
        rigs = list(self._gateway.room.rigs.values())[: load.rigs]
        self._animals, self._now = {rig: _Animal(number, load) for number, rig in enumerate(rigs)}, 0
        for rig in rigs:
            name = rig.settings.name
            rig.open(claims=Assignment(rig=name, subject=f"{load.name} {name}", paradigm=load.paradigm))

    async def play(self, seconds: float) -> Sent:
        """Go on in real time, feeding each rig what has happened since its last read."""
        rigs, animals = list(self._animals), list(self._animals.values())
        upcoming = np.array([animal.next_time for animal in animals])
        zero, end, busy = time.time() - self._now / SECOND, self._now + round(seconds * SECOND), 0.0
        while self._now < end:
            await asyncio.sleep(READ_SECONDS - (time.time() - zero) % READ_SECONDS)
            self._now, before = min(round((time.time() - zero) * SECOND), end), time.thread_time()
            due = np.flatnonzero(upcoming <= self._now).tolist()
            reads = [animals[at].read(self._now) for at in due]
            upcoming[due] = [animals[at].next_time for at in due]
            busy += time.thread_time() - before
            for at, events in zip(due, reads, strict=True):
                rigs[at].feed(events)
        return self._sent(zero, busy)

    async def skip(self, seconds: float) -> Sent:
        """Feed each rig all the events of its next seconds at once."""
        self._now += round(seconds * SECOND)
        for rig, animal in self._animals.items():
            rig.feed(animal.read(self._now))
        await self._gateway.room.site.spool.synced()
        return self._sent(time.time() - self._now / SECOND, 0)

    def _sent(self, zero: float, busy: float) -> Sent:
        animals = self._animals.values()
        events, trials = sum(each.events for each in animals), sum(each.trials for each in animals)
        return Sent(self._now / SECOND, events, trials, zero, busy)

    async def close(self) -> None:
        for rig in self._gateway.room.rigs.values():
            rig.close("finished")


async def _anyone(_: str) -> Actor:
    return Actor("benchmark", Role.ADMIN)


async def _serve(config: Config) -> None:
    rigs = [{"driver": "push", "name": f"Box {number + 1}"} for number in range(MOST_RIGS)]
    settings = GatewaySettings.model_validate({"name": "bench", "rigs": rigs})
    with listen(config) as listener:
        if config.kafka:
            async with open_bus(config) as bus:
                gateway = Gateway(settings, config.data, bus)
                await serve_app(build_app([gateway, Generator(gateway)], _anyone), listener)
        else:
            async with open_runtime(config) as runtime:
                gateway = Gateway(settings, config.data, runtime.bus)
                app = build_services(runtime, SERVICES, [gateway, Generator(gateway)], alone=True)
                await serve_app(app, listener)


if __name__ == "__main__":
    collect_garbage_seldom()
    loaded = load_config(None, data=Path(sys.argv[1]), port=int(sys.argv[2]))
    run(loaded, _serve(loaded))
