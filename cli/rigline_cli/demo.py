"""The simulated facility that `rigline up --demo` runs."""

import asyncio
import random
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from rigline.paradigms import PARADIGMS
from rigline.web import Role
from rigline_gateway.drivers.simulated import SimulatedAnimal, SimulatedSettings
from rigline_services.platform.access import Caller
from rigline_services.platform.context import Runtime
from rigline_services.read_models.animals import has_cohorts
from rigline_services.storage.catalogue import roster
from rigline_services.storage.catalogue.routes.subjects import put_subjects
from rigline_services.storage.husbandry.move_routes import MoveRequest, move_animals
from rigline_services.storage.husbandry.plan_routes import put_plan
from rigline_services.storage.husbandry.weighings import WeighingEntry
from rigline_services.storage.husbandry.weight_routes import enter_weights

_SPEED = 5.0
_FAULTY_BOX = "Box 7"
_STAFF = Caller("demo", Role.RESEARCHER, everywhere=Role.RESEARCHER)


class _Cohort(NamedTuple):
    name: str
    paradigm: str
    rigs: tuple[str, ...]
    squads: int
    days: int
    groups: tuple[str, str]
    stage: str | None = None
    """Of the paradigm's published plan."""
    grams: int | None = None
    """A usual free-feeding weight, where food or water is restricted."""

    def animal(self, number: int) -> str:
        return f"{self.name}-{number + 1:02}"


def _boxes(first: int, last: int) -> tuple[str, ...]:
    return tuple(f"Box {number}" for number in range(first, last + 1))


_COHORTS = (
    _Cohort("MAG", "magazine", _boxes(1, 4), 6, 12, ("control", "lesion")),
    _Cohort("PCA", "autoshaping", _boxes(5, 10), 6, 8, ("control", "stress")),
    _Cohort("REV", "reversal", _boxes(11, 14), 4, 21, ("vehicle", "drug"), "reversal training", 320),
    _Cohort("PR", "progressive-ratio", _boxes(15, 16), 6, 10, ("chow", "high-fat")),
    _Cohort(
        "GNG",
        "gonogo",
        tuple(f"Head-fixed {number}" for number in range(1, 5)),
        3,
        14,
        ("wild type", "knockout"),
        "full field",
        24,
    ),
)


def demo_rigs() -> list[SimulatedSettings]:
    """The demo's 16 chambers and 4 head-fixed rigs.

    Each cohort's first rig is listed before any second one, so that every task has sessions soon after the
    start.
    """
    places = sorted(
        (place, order) for order, cohort in enumerate(_COHORTS) for place in range(len(cohort.rigs))
    )
    return [_rig(_COHORTS[order], place) for place, order in places]


def _rig(cohort: _Cohort, place: int) -> SimulatedSettings:
    name, numbers = cohort.rigs[place], range(place * cohort.squads, (place + 1) * cohort.squads)
    return SimulatedSettings(
        driver="simulated",
        name=name,
        paradigm=cohort.paradigm,
        protocol=cohort.paradigm,
        animals=tuple(SimulatedAnimal(subject=cohort.animal(number), number=number) for number in numbers),
        speed=_SPEED,
        history=cohort.days,
        faulty_beam_from=cohort.days if name == _FAULTY_BOX else None,
    )


async def play_staff(runtime: Runtime) -> None:
    """Act as the demo's staff: enter animals, weights and stages, then run the nightly jobs every 10 min."""
    from rigline_services.classification.runs import CLASSIFYING
    from rigline_services.fitting.fits import FITTING
    from rigline_services.jobs.routes import refresh_cohorts

    if not await has_cohorts(runtime.db):
        for cohort in _COHORTS:
            await _enrol(runtime, cohort)
    await asyncio.sleep(30)
    while True:
        for kind in (CLASSIFYING, FITTING):
            await refresh_cohorts(runtime, kind, _STAFF.name)
        await asyncio.sleep(600)


async def _enrol(runtime: Runtime, cohort: _Cohort) -> None:
    animals = [
        roster.AnimalEntry(
            name=cohort.animal(number),
            factors={"group": cohort.groups[number % 2], "sex": "FM"[number // 2 % 2]},
            cohorts=[cohort.name],
        )
        for number in range(len(cohort.rigs) * cohort.squads)
    ]
    ids = (await put_subjects(runtime, _STAFF, animals)).ids
    began = runtime.local_now().date() - timedelta(days=cohort.days)
    if cohort.grams:
        await enter_weights(runtime, _STAFF, list(_weighings(ids, cohort.grams, began, cohort.days)))
    if cohort.stage:
        paradigm = await asyncio.to_thread(PARADIGMS.get, cohort.paradigm)
        await put_plan(runtime, _STAFF, cohort.name, list(paradigm.stages))
        move = MoveRequest(subject_ids=ids, plan=cohort.name, stage=cohort.stage, since=began)
        await move_animals(runtime, _STAFF, move)


def _weighings(ids: list[int], grams: int, began: date, days: int) -> Iterator[WeighingEntry]:
    """Each animal settles near 90% of its first weight. Today's weighing is left to the visitor."""
    noise = random.Random(grams)
    for animal in ids:
        free = grams * noise.uniform(0.9, 1.1)
        for day in range(days):
            weight = round(free * (0.9 + 0.1 * 0.6**day + noise.uniform(-0.01, 0.01)), 1)
            yield WeighingEntry(
                subject_id=animal, date=began + timedelta(days=day), weight=weight, baseline=not day
            )
