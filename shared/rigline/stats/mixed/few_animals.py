"""Degrees of freedom for models of counts and choices, whose z and chi-square tests assume many animals.

An effect that differs or varies between animals is seen once in each. So it is tested on the number of
animals less the coefficients that are constant within them: the between-within rule, which Li and Redden
(2015) recommend for binary outcomes in few clusters. The rest is ours. Maximum likelihood divides the
animals' variance by their number and not by those degrees of freedom, which is put right too. The same holds
for counts, for random slopes, and for any other random group, such as litters.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rigline.stats.layout import Floats
from rigline.stats.mixed.arrays import Codes, Flags, combine_codes
from rigline.stats.mixed.design import ModelDesign
from rigline.stats.mixed.formula import RandomTerm


class _Stratum(NamedTuple):
    """A random term's group."""

    codes: Codes
    levels: int
    constant: int
    """How many of the kept coefficients are constant within its levels."""
    governed: Flags
    """Those, and the coefficients that have a random slope."""


def between_within(design: ModelDesign, functions: Floats) -> tuple[Floats, Floats]:
    """For each function of the kept coefficients, its degrees of freedom and a factor for its variance.

    They are infinite, and 1, for an effect that the model takes to be the same in every animal.
    """
    df, inflation = np.full(len(functions), np.inf), np.ones(len(functions))
    weights = np.abs(functions)
    used = weights > 1e-9 * weights.max(axis=1, keepdims=True)
    for levels, own_df, columns in _error_terms(design):
        fewer = used[:, columns].any(axis=1) & (own_df < df)
        df[fewer], inflation[fewer] = own_df, levels / own_df
    return df, inflation


def _error_terms(design: ModelDesign) -> Iterator[tuple[int, int, Flags]]:
    """For each random term: the count by which its variance was divided, its df, and what it governs.

    A group within another, such as cues within animals, has only the levels that the outer one leaves free.
    If those are very few, its effects are seen mostly between the outer levels, whose count then stands.
    """
    strata = [_stratum(design, random) for random in design.formula.random]
    for own in strata:
        counts = [(own.levels - own.constant, own.levels)]
        if around := [other for other in strata if _lies_within(own, other)]:
            outer = max(around, key=lambda other: other.levels)
            free = own.levels - outer.levels
            counts = [
                (free - (own.constant - outer.constant), free),
                (outer.levels - outer.constant, outer.levels),
            ]
        df, levels = max(counts)
        yield levels, max(1, df), own.governed


def _stratum(design: ModelDesign, random: RandomTerm) -> _Stratum:
    rows, widths = len(design.sizes), [len(columns) for columns in design.columns_of()]
    codes = combine_codes((design.groups[node].codes for node in random.group), rows)
    levels = int(codes.max()) + 1
    changing = {node for node, each in design.variables.items() if _count(codes, each.codes) > levels}
    within = [set(coded.term) & changing for coded in design.terms]
    constant = np.repeat([not part for part in within], widths)[design.kept]
    sloped = np.repeat([part in map(set, random.terms) for part in within], widths)[design.kept]
    return _Stratum(codes, levels, int(constant.sum()), constant | sloped)


def _lies_within(inner: _Stratum, outer: _Stratum) -> bool:
    return outer.levels < inner.levels == _count(inner.codes, outer.codes)


def _count(first: Codes, second: Codes) -> int:
    """How many combinations of the two occur."""
    return int(combine_codes([first, second], len(first)).max()) + 1
