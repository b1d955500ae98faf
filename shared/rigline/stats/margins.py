"""A term's marginal means as weights over a design's cells, and their errors under a `RepeatedModel`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigline.stats.effect_sizes import hedges_correction
from rigline.stats.layout import MAX_CELLS, ROUNDING, CellMatrix, DesignError, Factors, Floats, count_cells
from rigline.stats.repeated import RepeatedModel

Positions = NDArray[np.intp]


class Estimates(NamedTuple):
    """Some means or differences. The error of a difference is NaN if it is no more than rounding."""

    values: Floats
    se: Floats
    df: Floats


@dataclass(frozen=True)
class Margins:
    """The means of one term. Cells weigh equally."""

    positions: Positions
    """The term's factors by its means, the first factor varying fastest."""
    labels: list[str]
    over_groups: Floats
    """Means by groups."""
    over_cells: Floats
    """Means by within-subject cells."""

    @classmethod
    def of(cls, layout: CellMatrix, term: Sequence[str]) -> "Margins":
        """A mean for each combination of the levels of the factors in `term`."""
        factors = {name: {**layout.between, **layout.within}[name] for name in term}
        if (count := count_cells(factors)) > MAX_CELLS:
            raise DesignError(f"{' × '.join(term)} has {count} means; the limit is {MAX_CELLS}")
        shape = [len(levels) for levels in factors.values()]
        positions = np.array(np.unravel_index(np.arange(count), shape, order="F"))
        chosen = dict(zip(term, positions, strict=True))
        names = [[str(factors[name][i]) for i in chosen[name]] for name in term]
        labels = [" ".join(parts) for parts in zip(*names, strict=True)]
        weights = (_weights(kind, chosen, count) for kind in (layout.between, layout.within))
        return cls(positions, labels, *weights)

    def values(self, means: Floats) -> Floats:
        """The marginal means, from those of groups by cells."""
        return np.asarray(np.sum(self.over_groups @ means * self.over_cells, axis=1))

    def means(self, model: RepeatedModel) -> Estimates:
        """Each mean, with an error from its own groups' animals."""
        variance, df = self._welch(model, np.diag)
        return Estimates(self.values(model.means), np.sqrt(variance), df)

    def differences(self, model: RepeatedModel, first: Positions, second: Positions) -> Estimates:
        """Each mean at `first` less that at `second`, with Welch's error and degrees of freedom."""
        values = self.values(model.means)
        variance, df = self._welch(model, partial(difference_variances, first=first, second=second))
        noise = ROUNDING**2 * np.mean(model.means**2)
        se = np.sqrt(np.where(variance > noise, variance, np.nan))
        return Estimates(values[first] - values[second], se, df)

    def hedges_g(self, model: RepeatedModel, first: int, second: int) -> float | None:
        """A difference over the SD between animals, pooled over the two means and their groups."""
        sizes, pair = model.layout.sizes, [first, second]
        variances = np.array(
            [np.sum((each.pulls @ self.over_cells[pair].T) ** 2, 0) for each in model.errors]
        )
        used = self.over_groups[pair].T > 0
        weights, df = used * (sizes - 1)[:, None], np.sum((sizes - 1)[used.any(axis=1)])
        values = self.values(model.means)[pair]
        spread = math.sqrt(np.sum(weights * sizes[:, None] * variances) / max(weights.sum(), 1))
        if df < 2 or spread <= ROUNDING * np.abs(values).max():
            return None
        return float((values[0] - values[1]) / spread * hedges_correction(float(df)))

    def _welch(self, model: RepeatedModel, variances: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """`variances` picks what is wanted from a covariance of the means. The groups' parts of it add up."""

        def of_group(weights: Floats, covariance: Floats) -> Floats:
            over_cells = weights[:, None] * self.over_cells
            return variances(over_cells @ covariance @ over_cells.T)

        groups = zip(model.errors, self.over_groups.T, strict=True)
        parts = np.array([errors.of_each(partial(of_group, weights)) for errors, weights in groups])
        own, own_df = np.maximum(parts[:, 0], 0), parts[:, 1]
        total, doubt = own.sum(axis=0), np.sum(own**2 / own_df, axis=0)
        return total, total**2 / np.where(doubt > 0, doubt, np.nan)


def difference_variances(covariance: Floats, first: Positions, second: Positions) -> Floats:
    """The variances of differences between pairs of means, and 0 where only rounding is left."""
    apart = covariance[first, first] + covariance[second, second]
    variances = apart - 2 * covariance[first, second]
    return np.where(variances > ROUNDING * apart, variances, 0)


def _weights(factors: Factors, chosen: dict[str, Positions], means: int) -> Floats:
    """For each mean, its weights over the factors' cells: the chosen level, or the average of all."""
    parts = [
        np.eye(len(levels))[chosen[name]] if name in chosen else np.full((1, len(levels)), 1 / len(levels))
        for name, levels in factors.items()
    ]
    return reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(means, -1), parts, np.ones((means, 1)))
