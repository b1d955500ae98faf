"""A power analysis in words: the answer, the paragraph for an ethics application, and the cautions."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import chdtri

from rigline.power.pilot import Pilot
from rigline.power.population import Population
from rigline.power.request import PowerRequest
from rigline.report import apa
from rigline.report.blocks import BLOCK
from rigline.text.wording import counted, some_of
from rigline.version import __version__

_UPPER_LIMIT = 0.8
"""The one-sided confidence in the pilot's variance for which the cautions give a second number."""
_MOST_UNTESTED = 0.01
_USUAL_SIZES = (0.2, 4)
"""In SDs. A size outside these was more likely given in the wrong unit."""


@dataclass(frozen=True)
class Wording:
    """Puts one analysis into words. `block` is the number of sessions in a block."""

    request: PowerRequest
    pilot: Pilot
    population: Population
    curve: pl.DataFrame
    needed: int | None
    block: int

    @property
    def effect(self) -> str:
        """Such as `the group × session interaction`."""
        words = [self._words(name) for name in self.pilot.term]
        return f"the effect of {words[0]}" if len(words) == 1 else f"the {' × '.join(words)} interaction"

    def answer(self) -> str:
        """How many animals it takes."""
        sizes, target = self.curve["animals"], f"{self.request.target:.0%}"
        what = f"to detect {self.effect} on {self.pilot.label}"
        if self.needed is None:
            most = self.curve["power"][-1]
            return f"With {self._animals(sizes[-1])}, power {what} is {most:.0%}, short of {target}."
        if self.needed in sizes:
            row = self.curve.filter(animals=self.needed).row(0, named=True)
            found = f"simulated power {row['power']:.0%}, 95% CI {row['low']:.0%} to {row['high']:.0%}"
        else:
            below, above = sizes.filter(sizes < self.needed)[-1], sizes.filter(sizes > self.needed)[0]
            found = f"interpolated between simulations of {below} and {above}"
        fewer = " No smaller number was simulated." * (self.needed == sizes[0] > 2)
        return f"{self._animals(self.needed)} give at least {target} power {what} ({found}).{fewer}"

    def paragraph(self) -> str:
        """The sample size's justification, with every assumption that it rests on."""
        population, animals = self.population, counted(len(self.pilot.layout.subjects), "animal")
        design = [
            f"{len(levels)} levels of {self._words(name)} {where} animals"
            for factors, where in ((population.between, "between"), (population.within, "within"))
            for name, levels in factors.items()
        ]
        blocks = (
            f" A block is {self.block} sessions." if self.block > 1 and BLOCK in population.within else ""
        )
        return (
            f"Power was estimated by simulation (Rigline {__version__}). The primary outcome is "
            f"{self.pilot.label}, and the design has {apa.listing(design)}.{blocks} {self._size()} "
            "Values were drawn from a normal distribution with the means and covariance of a pilot of "
            f"{animals} (mean {_number(population.mean)}, SD {_number(population.sd)})"
            f"{', with the same covariance in groups of equal size' * bool(population.between)}. "
            f"{self._missing()} For each number of animals, {self.request.runs:,} experiments were simulated "
            f"and given the planned analysis, {self._test()}, at a two-sided α = {apa.bounded(apa.ALPHA)} "
            f"with no adjustment for other outcomes. {self.answer()}"
        )

    def cautions(self) -> list[str]:
        """What a reader must know before relying on the number."""
        cautions, sizes, df = [], self.curve["animals"], self.population.df
        if self.population.size is None:
            cautions.append(
                "No size was stated, so the effect is the pilot's own, less its sampling error. A small "
                "pilot gives only a rough size, so state the smallest effect that would matter."
            )
        elif not _USUAL_SIZES[0] <= (in_sds := self._in_sds(self.population.size)) <= _USUAL_SIZES[1]:
            cautions.append(
                f"The size is {apa.number(in_sds)} of the pilot's SDs, so check its unit. A bare number is "
                "in the measure's own units, 0.8sd is in SDs, and 20% is of the pilot's mean."
            )
        cautions += [
            f"The pilot has no factor {name!r}, so {self.request.groups} groups of different animals are "
            "planned, each varying as the pilot's animals did."
            for name in self.pilot.added
        ]
        if self.pilot.ignored:
            cautions.append(
                f"The plan ignores the pilot's {some_of(self.pilot.ignored)}, so any difference between "
                "those groups counts as noise. To keep them apart, name them as between factors."
            )
        if self.needed is None:
            cautions.append("No simulated number reaches the target. Try a range with more animals.")
        elif self.needed == sizes[0] > 2:
            cautions.append(
                f"{sizes[0]} is the fewest that were simulated, and fewer may do. Try a lower range."
            )
        elif self.needed > sizes[0]:
            more = self._animals(math.ceil(self.needed * df / chdtri(df, _UPPER_LIMIT)))
            cautions.append(
                f"The pilot's SD has {counted(df, 'degree')} of freedom. At its upper {_UPPER_LIMIT:.0%} "
                f"confidence limit, the same difference would take about {more}."
            )
        if len(thin := self.curve.filter(pl.col("untested") > _MOST_UNTESTED)):
            cautions.append(
                f"With {self._animals(thin['animals'][-1])}, {thin['untested'][-1]:.0%} of the experiments "
                "missed too many days for any test. They count as not significant."
            )
        return cautions

    def _animals(self, count: int) -> str:
        groups = len(self.population.means)
        return f"{count} animals" + f" in each of {groups} groups ({count * groups} in all)" * (groups > 1)

    def _words(self, factor: str) -> str:
        return "session" if factor == BLOCK and self.block == 1 else factor.replace("_", " ")

    def _in_sds(self, size: float) -> float:
        return abs(size) / self.population.sd

    def _size(self) -> str:
        population, factors = self.population, {**self.population.between, **self.population.within}
        size, ends = population.size, dict.fromkeys(self.pilot.term, (0, -1))
        if size is None:
            size, ends = self._largest_contrast()
        first, *others = ([self._level(name, at) for at in ends[name]] for name in self.pilot.term)
        span = f"between {' and '.join(first)}" + "".join(
            f" in the change from {a} to {b}" for a, b in others
        )
        units = [f"{apa.number(self._in_sds(size))} SD"]
        if (stated := self.request.stated_size()) and stated.unit == "%":
            units.insert(0, f"{abs(stated.amount):g}% of the pilot's mean")
        difference = f"a difference of {_number(abs(size))} ({', or '.join(units)}) {span}"
        several = any(len(factors[name]) > 2 for name in self.pilot.term)
        if population.size is None:
            leaves = "The whole pattern of means was simulated, and its largest contrast is"
            return (
                "The effect to detect is that seen in the pilot, less the part that sampling error accounts "
                f"for. {leaves if several else 'That leaves'} {difference}."
            )
        even = ", in even steps" * several
        return f"The effect to detect is {difference}{even}."

    def _level(self, factor: str, position: int) -> str:
        """One level of a factor, such as `session 5`."""
        name = self._words(factor)
        if factor in self.pilot.added and not name.endswith("group"):
            name += " group"
        levels = {**self.population.between, **self.population.within}[factor]
        return f"{name} {levels[position]}"

    def _largest_contrast(self) -> tuple[float, dict[str, tuple[int, int]]]:
        """The largest difference between two levels of each factor of the term, and those levels' positions.

        The other factors are averaged over.
        """
        factors = {**self.population.between, **self.population.within}
        means = self.population.means.reshape([len(levels) for levels in factors.values()])
        pairs = {}
        for name, levels in factors.items():
            if name in self.pilot.term:
                pairs[name] = list(combinations(range(len(levels)), 2))
                earlier, later = np.transpose(pairs[name])
                means = np.moveaxis(means[later] - means[earlier], 0, -1)
            else:
                means = np.mean(means, axis=0)
        largest = np.unravel_index(np.abs(means).argmax(), means.shape)
        ends = {name: pairs[name][at] for name, at in zip(pairs, largest, strict=True)}
        return float(means[largest]), ends

    def _missing(self) -> str:
        share, days = self.population.missing, self.population.day_of_cell.max() + 1
        if share is None and not self.population.attendance.all():
            lacking = 1 - self.population.attendance.mean()
            return f"Each animal lacked the same values as a random pilot animal ({lacking:.1%} of all)."
        if not share:
            return "No data were assumed to be missing."
        unit = f"{self._words(BLOCK)} of each animal" if days > 1 else "animal"
        return f"Each {unit} was lost at random with a probability of {share * 100:g}%."

    def _test(self) -> str:
        population = self.population
        if not population.within:
            return "Welch's t test" if len(population.means) == 2 else "Welch's ANOVA"
        complete = population.attendance.all() if population.missing is None else not population.missing
        test = (
            "a repeated-measures ANOVA"
            if complete
            else "a mixed model that keeps animals with missing values"
        )
        return f"{test}, corrected for unequal variances and correlations"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
