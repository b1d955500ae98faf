"""The contrasts that define the main effects and interactions of some factors."""

import itertools
from collections.abc import Collection, Iterator
from functools import lru_cache, reduce

import numpy as np

from rigline.stats.layout import Factors, Floats


def factor_subsets(factors: Collection[str]) -> list[tuple[str, ...]]:
    """Every set of the factors' names, from the empty one up: the mean, main effects and interactions."""
    return [names for size in range(len(factors) + 1) for names in itertools.combinations(factors, size)]


def effect_contrasts(factors: Factors) -> Iterator[tuple[tuple[str, ...], Floats]]:
    """Each set of factors, from the empty one up, with its orthonormal contrasts over the cells."""
    for names in factor_subsets(factors):
        yield names, _contrasts(tuple((len(levels), name in names) for name, levels in factors.items()))


@lru_cache(16)  # A simulation tests one design thousands of times.
def _contrasts(factors: tuple[tuple[int, bool], ...]) -> Floats:
    """`factors` has each one's number of levels, and whether the effect involves it."""
    parts = [_helmert(levels)[1:] if is_involved else _helmert(levels)[:1] for levels, is_involved in factors]
    contrasts = reduce(_kronecker, parts, np.ones((1, 1)))
    contrasts.flags.writeable = False
    return contrasts


def _kronecker(a: Floats, b: Floats) -> Floats:
    """`np.kron` for matrices, without its overhead, which is most of a small ANOVA's time."""
    return (a[:, None, :, None] * b[:, None, :]).reshape(len(a) * len(b), -1)


def _helmert(levels: int) -> Floats:
    """An orthonormal basis whose first row is constant."""
    basis = np.tri(levels, k=-1) - np.diag(np.arange(levels))
    basis[0] = 1
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True))
