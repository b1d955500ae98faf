"""A simulated rig: its animals take turns, each session played from the paradigm's own model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rigline.errors import RiglineError
from rigline.events import SECOND, Events
from rigline.events.wire import Assignment
from rigline_gateway.clock import local_time
from rigline_gateway.drivers.contract import Driver
from rigline_gateway.rig import Label, RigSettings

_SHORTEST_SLEEP = 0.02
_LONGEST_SLEEP = 0.5
_FIRST_SQUAD = time(8)
_WORKING_DAY = timedelta(hours=10)

# All rigs share one thread, so they take turns to simulate and do not starve the event loop.
_SIMULATOR = ThreadPoolExecutor(1, "simulator")


class SimulatedAnimal(BaseModel):
    """One of the animals that take turns in a simulated rig."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    subject: Label
    number: int = Field(ge=0)
    """Which of the paradigm's simulated animals it is."""
    factors: dict[Label, Label] = {}


class SimulatedSettings(RigSettings):
    """A simulated rig's entry. `task` holds the paradigm's settings, and a `speed` of 1 is real time."""

    paradigm: Label
    animals: tuple[SimulatedAnimal, ...] = Field((), description="By default one, named after the rig.")
    task: dict[str, Any] = Field(default_factory=dict)
    speed: float = Field(1.0, gt=0)
    history: int = Field(0, ge=0, le=1000)
    """Days of back-dated sessions, which are sent at once."""
    sessions: int | None = Field(None, ge=0)
    """Each animal's sessions in all, history included. By default there is no end."""
    pause: float = Field(30.0, ge=0)
    """Simulated seconds between two live sessions."""
    faulty_beam_from: int | None = Field(None, ge=1)
    """From this session number on, the magazine's beam sticks."""


class _Progress(msgspec.Struct, frozen=True):
    began: float
    turns: int = 0


class SimulatedRig(Driver[SimulatedSettings]):
    """Sends its back-dated sessions at once, and then plays live sessions one after another."""

    settings_model = SimulatedSettings

    async def run(self) -> None:
        settings, spool, clock = self.settings, self.rig.site.spool, self.rig.site.clock
        animals = settings.animals or (SimulatedAnimal(subject=f"{settings.name} animal"[:200], number=0),)
        key = f"simulated/{settings.name}"
        progress = await spool.recall(key, _Progress) or _Progress(clock.wall())
        self.rig.connected()
        while settings.sessions is None or progress.turns < settings.sessions * len(animals):
            day, squad = divmod(progress.turns, len(animals))
            animal = animals[squad]
            events = await asyncio.wrap_future(_SIMULATOR.submit(self._simulate, animal.number, day + 1))
            claims = Assignment(rig=settings.name, subject=animal.subject, factors=animal.factors)
            progress = _Progress(progress.began, progress.turns + 1)
            spool.note(key, progress)
            if day < settings.history:
                date = local_time(progress.began).date() - timedelta(days=settings.history - day)
                start = datetime.combine(date, _FIRST_SQUAD) + _WORKING_DAY * squad / len(animals)
                self.rig.open(start=start.astimezone(), claims=claims, names=events.names)
                self.rig.feed(events)
                self.rig.close("finished")
                await spool.synced()
            else:
                self.rig.open(start=local_time(clock.wall()), claims=claims, names=events.names)
                await self._play(events)
                self.rig.close("finished")
                await spool.synced()
                await asyncio.sleep(settings.pause / settings.speed)
        await asyncio.Event().wait()

    def _simulate(self, animal: int, session: int) -> Events:
        from rigline.paradigms import PARADIGMS

        paradigm = PARADIGMS.get(self.settings.paradigm)
        events = paradigm.simulate(animal, session, paradigm.settings(**self.settings.task))
        if events is None:
            raise RiglineError(f"{paradigm.name} has no simulated task")
        faulty_from = self.settings.faulty_beam_from
        return _stick_beam(events) if faulty_from and session >= faulty_from else events

    async def _play(self, events: Events) -> None:
        """Feed a session at the chosen speed, until its end or until a request or time limit closes it."""
        clock, rate = self.rig.site.clock, self.settings.speed * SECOND
        began, played, now, values = clock.steady(), 0, -1, events.values
        limit = self.rig.ends_at()
        last = events.until if limit is None else min(limit, events.until)
        while now < last and self.rig.in_session:
            now = min(round((clock.steady() - began) * rate), last)
            reached = int(events.times.searchsorted(now, side="right"))
            due, values = values.split(now)
            self.rig.feed(replace(events.take(slice(played, reached)), until=now, values=due))
            played = reached
            upcoming = int(events.times[played]) if played < len(events) else last
            await asyncio.sleep(min(max((upcoming - now) / rate, _SHORTEST_SLEEP), _LONGEST_SLEEP))


def _stick_beam(events: Events) -> Events:
    """The beam stays broken from the animal's third entry on, as when a pellet lodges in it."""
    entries = np.flatnonzero(events.mask("magazine_in"))[:3]
    if not len(entries):
        return events
    beam = events.mask("magazine_in") | events.mask("magazine_out")
    return events.take(~beam | (np.arange(len(events)) <= entries[-1]))


DRIVER = SimulatedRig
