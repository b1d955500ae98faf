"""A study as the units of a hierarchical model: each animal's data in each of its conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
import polars as pl

from rigline.errors import RiglineError
from rigline.fitting import ModelFamily
from rigline.hierarchical.design import Layout
from rigline.report.shared_days import groups_of, unfair_days
from rigline.study import Study
from rigline.study.conditions import Condition
from rigline.text.ordering import natural_key
from rigline.text.wording import counted, some_of

FEWEST_ANIMALS, MOST_CELLS, MOST_CONDITIONS = 3, 48, 12
_BLANK = "(blank)"
"""The level of sessions that have none. A lab may itself call a level `none`."""


@dataclass(frozen=True)
class Unit:
    """One animal in one condition."""

    subject: str
    condition: Condition
    levels: dict[str, str]
    """Its level of every between and within factor."""
    data: Any


@dataclass(frozen=True)
class Cohort:
    """The units that can be fitted, in the order of their `layout`."""

    units: list[Unit]
    layout: Layout
    notes: list[str]
    left_out: dict[str, str]
    """Why an animal has no unit."""

    def cells(self) -> Iterator[tuple[int, str, list[int]]]:
        """Each cell that has animals: its number, its levels in words, and the places of its units."""
        for cell in np.unique(self.layout.cell).tolist():
            places = np.flatnonzero(self.layout.cell == cell).tolist()
            yield cell, ", ".join(self.units[places[0]].levels.values()) or "all", places


def arrange(family: ModelFamily[Any], study: Study[Any]) -> Cohort:
    """Split a study by its between factors and by every factor that the per-animal fits keep apart."""
    between = list(study.design.between)
    notes: list[str] = []
    conditions, count = family.conditions(study), family.models[0].likelihood.count
    if reason := _unfair_days(study, conditions):
        notes.append(f"No effect of {some_of(between)} is estimated. {reason}")
        between = []
    listed = study.subjects.select("subject", *(pl.col(name).cast(pl.String) for name in between))
    groups = {subject: dict(zip(between, levels, strict=True)) for subject, *levels in listed.iter_rows()}
    left_out = {s: f"it has no {name}" for s, own in groups.items() for name in between if own[name] is None}
    units = [
        Unit(subject, each, groups[subject] | {name: at or _BLANK for name, at in each.levels.items()}, data)
        for each in conditions
        for subject, data in family.animals(each.study).items()
        if subject not in left_out and count(data)
    ]
    fitted = {unit.subject for unit in units}
    left_out |= {
        subject: "it has nothing to fit" for subject in groups if subject not in fitted | {*left_out}
    }
    if len(fitted) < FEWEST_ANIMALS:
        raise RiglineError(
            f"A hierarchical fit needs at least {FEWEST_ANIMALS} animals with data and a level of every "
            f"between factor, and there {'is' if len(fitted) == 1 else 'are'} {len(fitted)}."
        )
    number = {subject: place for place, subject in enumerate(s for s in groups if s in fitted)}
    units.sort(key=lambda unit: number[unit.subject])
    groupings, within = _factors(units, between, notes), _factors(units, list(conditions[0].levels), notes)
    labels = groupings | within
    levels = {name: sorted(set(own), key=natural_key) for name, own in labels.items()}
    _check_size(levels, list(within))
    cell = np.zeros(len(units), np.intp)
    for name, own in labels.items():
        cell *= len(levels[name])
        cell += np.array([levels[name].index(label) for label in own], np.intp)
    layout = Layout(levels, list(within), np.array([number[unit.subject] for unit in units]), cell)
    if empty := [", ".join(each) for at, each in enumerate(product(*levels.values())) if at not in cell]:
        notes.append(
            f"No animal has data in {counted(len(empty), 'combination')} of levels "
            f"({some_of(empty, separator='; ')}). Effects that involve one rest partly on the priors, and "
            "such an interaction wholly."
        )
    return Cohort(units, layout, notes, left_out)


def _unfair_days(study: Study[Any], conditions: Sequence[Condition]) -> str | None:
    """A group that lacks a whole condition is not compared in it, and a crossover only reorders the days."""
    groups = groups_of(study)
    is_uneven = any(unfair_days(each.study.sessions, groups) for each in conditions)
    return unfair_days(study.sessions, groups) if is_uneven else None


def _factors(units: Sequence[Unit], names: Sequence[str], notes: list[str]) -> dict[str, list[str]]:
    """Each unit's level of the factors that vary. Those that are not fully crossed become one factor."""
    labels = {name: [unit.levels[name] for unit in units] for name in names}
    if constant := [name for name in names if len(set(labels[name])) == 1]:
        notes.append(f"There is no effect of {some_of(constant)}, as the fitted data have only one level.")
    labels = {name: own for name, own in labels.items() if name not in constant}
    together = [", ".join(levels) for levels in zip(*labels.values(), strict=True)]
    if not labels or len(set(together)) == prod(len(set(own)) for own in labels.values()):
        return labels
    notes.append(
        f"Not every combination of {' and '.join(labels)} occurs, so their effects cannot be told apart. "
        "Those that occur are compared as the levels of one factor."
    )
    return {"+".join(labels): together}


def _check_size(levels: dict[str, list[str]], within: Sequence[str]) -> None:
    for names, most, what in (
        (within, MOST_CONDITIONS, "an animal"),
        (list(levels), MOST_CELLS, "the study"),
    ):
        if (cells := prod(len(levels[name]) for name in names)) > most:
            sizes = " × ".join(f"{len(levels[name])} of {name}" for name in names)
            raise RiglineError(
                f"The factors give {what} {cells} conditions ({sizes}), and a hierarchical fit takes at most "
                f"{most}. Name fewer factors, or pool across one."
            )
