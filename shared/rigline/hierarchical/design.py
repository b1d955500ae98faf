"""A factorial design as the matrices of a hierarchical model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert

from rigline.fitting import Floats
from rigline.stats.contrasts import factor_subsets

Indices = NDArray[np.intp]
Term = tuple[str, ...]
"""The factors that interact in a term. The mean is the term with none."""


@dataclass(frozen=True)
class Layout:
    """Which animal and which cell each unit belongs to.

    A cell is a combination of the factors' levels. A unit is one animal's sessions in one cell, and has one
    value of each parameter.
    """

    levels: Mapping[str, Sequence[str]]
    """Each factor's levels in order, with the between factors first."""
    within: Sequence[str]
    animal: Indices
    """Each unit's animal, numbered from 0."""
    cell: Indices
    """Each unit's place among all combinations of levels, of which the last factor changes fastest."""

    @property
    def animals(self) -> int:
        return int(self.animal.max()) + 1

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of levels of each factor."""
        return tuple(map(len, self.levels.values()))

    @cached_property
    def fixed_terms(self) -> list[Term]:
        """The mean, every factor and all their interactions."""
        return factor_subsets(self.levels)

    @cached_property
    def random_terms(self) -> list[Term]:
        """The terms in which animals differ: the mean, the within factors and their interactions."""
        return factor_subsets(self.within)

    @cached_property
    def fixed(self) -> Floats:
        """The fixed terms' columns, with a row for each cell."""
        return np.hstack([self._columns(term) for term in self.fixed_terms])

    @cached_property
    def random(self) -> Floats:
        """The random terms' columns, with a row for each cell."""
        return np.hstack([self._columns(term) for term in self.random_terms])

    @cached_property
    def term_of_random(self) -> Indices:
        """The term of each column of `random`. The columns of a term share one SD."""
        widths = [self._columns(term).shape[1] for term in self.random_terms]
        return np.arange(len(widths)).repeat(widths)

    def _columns(self, term: Term) -> Floats:
        """Two levels are coded -0.5 and +0.5. With more, any two still differ by one coefficient's prior."""
        columns: Floats = np.ones((1, 1))
        for factor, levels in self.levels.items():
            own = -helmert(len(levels)).T / sqrt(2) if factor in term else np.ones((len(levels), 1))
            columns = np.asarray(np.kron(columns, own), np.float64)
        return columns
