"""Holding back the figures that a person should look at again, so that all the others can be saved."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.alerts.weights import unlike_others, unlikely_intake, unlikely_weight
from rigline.welfare.baselines import body_weight
from rigline.welfare.events import UNITS
from rigline_services.read_models.names import name_animals
from rigline_services.read_models.weighings import (
    Weighing,
    WeightFilter,
    load_last_weighings,
    weighings_by_day,
)
from rigline_services.read_models.welfare import animals_in_care, load_lives
from rigline_services.storage.husbandry.weighings import AMOUNTS, WeighingEntry, already_entered

_Cause = Literal["entered", "unlikely", "gone"]


@dataclass(slots=True)
class HeldAmount:
    """A figure that was not saved: the day has one `entered`, it is `unlikely`, or the animal is `gone`."""

    subject_id: int
    subject: str
    date: dt.date
    amount: str
    value: float
    cause: _Cause
    text: str


async def screen(
    connection: AsyncConnection, entries: Sequence[WeighingEntry], actor: str, today: dt.date
) -> tuple[list[WeighingEntry], list[HeldAmount]]:
    """Return the entries without their doubtful figures, and those figures."""
    animals = await name_animals(connection, {entry.subject_id for entry in entries})
    lives = await load_lives(connection, animals)
    passed = [entry for entry in entries if entry.subject_id not in animals]  # Entering refuses these.
    by_day = defaultdict(list)
    for entry in entries:
        if entry.subject_id in animals:
            by_day[entry.date or today].append(entry)
    held, everyone = [], [each.id for each in await animals_in_care(WeightFilter()).all(connection)]
    for day, own in by_day.items():
        stored = await weighings_by_day(WeightFilter(since=day, until=day)).all(connection)
        entered = {row.subject_id: row for row in stored}
        last = await load_last_weighings(connection, everyone, before=day)
        # A weight that is sent now may be the slip, so intake is judged by a stored one where there is one.
        known = {entry.subject_id: entry.weight for entry in own}
        known |= {row.subject_id: row.weight for row in (*last.values(), *stored) if row.weight}
        weights: dict[str, dict[int, float]] = defaultdict(dict)
        for row in (*last.values(), *stored):
            weights[row.project] |= {row.subject_id: row.weight} if row.weight else {}
        for entry in own:
            weights[animals[entry.subject_id].project] |= (
                {entry.subject_id: entry.weight} if entry.weight else {}
            )
        for entry in own:
            animal, life = animals[entry.subject_id], lives[entry.subject_id]
            given = {name: value for name in AMOUNTS if (value := getattr(entry, name)) is not None}
            doubts = _clashes(entry, entered.get(entry.subject_id), actor)
            if gone := life.gone_before(day):
                doubts = dict.fromkeys(given, ("gone", f"{animal.name} {gone}."))
            elif "weight" not in doubts and not entry.confirmed:
                others = [grams for n, grams in weights[animal.project].items() if n != entry.subject_id]
                before = last.get(entry.subject_id)
                previous = (
                    body_weight(before.weight, before.implant) if before and before.baseline_weight else None
                )
                found = unlikely_weight(body_weight(entry.weight, life.on(day).implant), previous)
                if found := found or (None if previous else unlike_others(entry.weight, others)):
                    doubts["weight"] = "unlikely", found.text
            doubts = _unlikely_rations(entry, known.get(entry.subject_id)) | doubts
            held += [HeldAmount(entry.subject_id, animal.name, day, n, given[n], *doubts[n]) for n in doubts]
            if given.keys() - doubts.keys():
                rest = dict.fromkeys(doubts) | {"baseline": entry.baseline and "weight" not in doubts}
                passed.append(entry.model_copy(update=rest))
    return passed, held


def _unlikely_rations(entry: WeighingEntry, weight: float | None) -> dict[str, tuple[_Cause, str]]:
    found = {supply: unlikely_intake(supply, getattr(entry, supply), weight) for supply in UNITS}
    return {supply: ("unlikely", text) for supply, text in found.items() if text and not entry.confirmed}


def _clashes(entry: WeighingEntry, before: Weighing | None, actor: str) -> dict[str, tuple[_Cause, str]]:
    """Two people who each enter 0.5 ml may have given 1 ml, so even an equal ration is asked about."""
    if before is None:
        return {}
    clashes: dict[str, tuple[_Cause, str]] = {}
    for name in AMOUNTS:
        theirs, mine, is_ration = getattr(before, name), getattr(entry, name), name != "weight"
        if None in (theirs, mine) or (is_ration and entry.more):
            continue
        if theirs != mine or (is_ration and before.actor != actor):
            clashes[name] = "entered", already_entered(before, name)
    return clashes
