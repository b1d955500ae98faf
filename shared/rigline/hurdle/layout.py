"""A table of rates as the cells of a factorial design, with treatment coding as in R."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrc

from rigline.errors import RiglineError, suggest
from rigline.stats import ordered_levels
from rigline.stats.contrasts import factor_subsets
from rigline.tables.names import plain

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Terms = tuple[tuple[str, ...], ...]
"""Each term is the factors that interact in it. The intercept is the term with none."""

MAX_ROWS, MAX_CELLS, MAX_SLOPES = 200_000, 400, 16
_MAX_DEFAULT_SLOPES = 8
_FEWEST_ANIMALS = 3
_ZEROS_ALPHA = 0.01


class CannotModel(RiglineError):
    """These rates cannot support the model."""


@dataclass(frozen=True)
class HurdleDesign:
    """Rates in responses a second, each with its animal and its cell (a combination of levels)."""

    levels: dict[str, list[str]]
    """Each factor's levels, the baseline first."""
    subjects: list[str]
    rate: Floats
    subject: Indices
    cell: Indices
    """Each rate's index into `cells`, as `subject` is its index into `subjects`."""

    @cached_property
    def cells(self) -> list[tuple[str, ...]]:
        """Every combination of the factors' levels, whether or not it was observed."""
        return list(product(*self.levels.values()))

    @cached_property
    def cell_sizes(self) -> Indices:
        return np.bincount(self.cell, minlength=len(self.cells))

    @cached_property
    def cell_means(self) -> Floats:
        """Each cell's mean rate in responses a second, zeros included; 0 for an empty cell."""
        return np.asarray(np.bincount(self.cell, self.rate, len(self.cells)) / self.cell_sizes.clip(1))

    @cached_property
    def responded(self) -> NDArray[np.bool_]:
        """Which cells have a rate above zero.

        The others get no estimate, as it would reflect only the prior.
        """
        return self.cell_zeros < self.cell_sizes

    @cached_property
    def cell_zeros(self) -> Indices:
        return np.bincount(self.cell[self.rate == 0], minlength=len(self.cells))

    @cached_property
    def hurdle_counts(self) -> tuple[int, int]:
        """How many rates are zero and how many are not, leaving out cells with no response at all."""
        return int(self.cell_zeros[self.responded].sum()), int(np.count_nonzero(self.rate))

    @property
    def zero_share(self) -> float:
        """The share of the modelled rates that are zero."""
        return self.hurdle_counts[0] / sum(self.hurdle_counts)

    @cached_property
    def unusual_zeros(self) -> NDArray[np.bool_]:
        """Which cells have too many or too few zeros for one shared hurdle (binomial test, Bonferroni)."""
        zeros, sizes, share = self.cell_zeros, self.cell_sizes, self.zero_share
        tail = np.minimum(bdtr(zeros, sizes, share), bdtrc(zeros - 1, sizes, share))
        return np.asarray(self.responded & (2 * tail * self.responded.sum() < _ZEROS_ALPHA))

    @cached_property
    def rows_by_subject(self) -> list[Indices]:
        return np.split(np.argsort(self.subject, kind="stable"), np.bincount(self.subject).cumsum()[:-1])

    def code(self, terms: Terms) -> tuple[list[str], Floats]:
        """The names of the terms' columns, and their values in each cell, without redundant columns."""
        names, columns = [], []
        basis = np.empty((self.responded.sum(), 0))
        labels = dict(zip(self.levels, np.array(self.cells, dtype=object).T, strict=True))
        for term in terms:
            for levels in product(*(self.levels[factor][1:] for factor in term)):
                pairs = list(zip(term, levels, strict=True))
                column = np.ones(len(self.cells))
                for factor, level in pairs:
                    column *= labels[factor] == level
                new = column[self.responded] - basis @ (basis.T @ column[self.responded])
                if (length := np.linalg.norm(new)) > 1e-6:
                    basis = np.column_stack([basis, new / length])
                    names.append(":".join(f"{factor}[{level}]" for factor, level in pairs) or "intercept")
                    columns.append(column)
        return names, np.column_stack(columns)

    def within(self) -> list[str]:
        """The factors of which some animal has more than one level."""
        codes = np.unravel_index(self.cell, [len(levels) for levels in self.levels.values()] or [1])
        return [
            factor
            for factor, code in zip(self.levels, codes, strict=False)
            if any(np.ptp(code[rows]) for rows in self.rows_by_subject)
        ]


def lay_out(rates: pl.DataFrame, factors: Sequence[str]) -> HurdleDesign:
    """Arrange a table as a `HurdleDesign`. Raises `CannotModel` if it is too large or too sparse.

    `rates` has `subject`, `rate` and the factors, with no nulls.
    """
    if len(rates) > MAX_ROWS:
        raise CannotModel(
            f"There are {len(rates):,} rates, and the limit is {MAX_ROWS:,}. Average over trials."
        )
    rate = rates["rate"].cast(pl.Float64).to_numpy()
    if not (np.isfinite(rate) & (rate >= 0)).all():
        raise CannotModel("Every rate must be a number, and none below zero.")
    levels = {factor: _labels(rates[factor]) for factor in factors}
    if (cells := prod(map(len, levels.values()))) > MAX_CELLS:
        sizes = " × ".join(f"{len(each)} of {factor}" for factor, each in levels.items())
        raise CannotModel(
            f"The factors make {cells:,} cells ({sizes}), and the limit is {MAX_CELLS}. "
            "Name fewer factors, or pool sessions into blocks."
        )
    cell = np.zeros(len(rates), dtype=np.intp)
    for factor, labels in levels.items():
        cell = cell * len(labels) + _codes(rates[factor], labels)
    subjects = _labels(rates["subject"])
    layout = HurdleDesign(levels, subjects, rate, _codes(rates["subject"], subjects), cell)
    _check_spread(layout)
    return layout


def _labels(column: pl.Series) -> list[str]:
    """A column's levels as Polars spells them, which for `true` or `0.00001` is not as Python does."""
    return pl.Series(ordered_levels(column), dtype=column.dtype).cast(pl.String).to_list()


def _codes(column: pl.Series, labels: list[str]) -> Indices:
    return column.cast(pl.String).cast(pl.Enum(labels)).to_physical().to_numpy().astype(np.intp)


def _check_spread(layout: HurdleDesign) -> None:
    positive = layout.rate > 0
    if (animals := len(np.unique(layout.subject[positive]))) < _FEWEST_ANIMALS:
        raise CannotModel(
            f"A mixed model needs at least {_FEWEST_ANIMALS} animals that respond, and there are {animals}."
        )
    if len(set(zip(layout.cell[positive], layout.rate[positive], strict=True))) == layout.responded.sum():
        raise CannotModel("No cell has two different rates above zero, so their spread cannot be estimated.")


def default_structures(layout: HurdleDesign) -> dict[str, Terms]:
    """Random effects of growing complexity: the intercept, slopes added in turn, then one interaction."""
    within = layout.within()
    structures: dict[str, Terms] = {"1": ((),)}
    for count in range(1, len(within) + 1):
        structures[" + ".join(within[:count])] = ((), *((factor,) for factor in within[:count]))
    if len(within) > 1:
        structures[" * ".join(within[:2])] = tuple(factor_subsets(within[:2]))
    # With as many effects as rates, an animal's effects cannot be told from noise.
    most = min(_MAX_DEFAULT_SLOPES, np.bincount(layout.subject[layout.rate > 0]).max() - 1)
    distinct: dict[frozenset[str], tuple[str, Terms]] = {}
    for name, terms in structures.items():
        if name == "1" or _size(layout, terms) <= most:
            # A slope adds nothing if its factor has responses at only one level.
            distinct.setdefault(frozenset(layout.code(terms)[0]), (name, terms))
    return dict(distinct.values())


def parse_structure(layout: HurdleDesign, text: str) -> Terms:
    """Read random-effect terms from text such as `1` or `response * lever + epoch`.

    An intercept is implied.
    """
    within = {plain(factor): factor for factor in layout.within()}
    terms: dict[tuple[str, ...], None] = {(): None}
    for part in text.split("+"):
        names = [name.strip() for name in part.split("*") if name.strip() != "1"]
        for name in names:
            if plain(name) not in within:
                hint = suggest(name, within.values())
                raise CannotModel(
                    f"Random slopes need a factor that varies within animals, not {name!r}. {hint}"
                )
        wanted = {within[plain(name)] for name in names}
        terms |= dict.fromkeys(factor_subsets([factor for factor in layout.levels if factor in wanted]))
    if (size := _size(layout, tuple(terms))) > MAX_SLOPES:
        raise CannotModel(f"{text!r} gives each animal {size} random effects, and the limit is {MAX_SLOPES}.")
    return tuple(terms)


def _size(layout: HurdleDesign, terms: Terms) -> int:
    return sum(prod(len(layout.levels[factor]) - 1 for factor in term) for term in terms)
