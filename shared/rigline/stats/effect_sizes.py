"""Standardised differences and correlations. Missing values are left out; what is undefined is None."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from rigline.stats.layout import ROUNDING, Floats
from rigline.stats.samples import pooled_variance, present, present_pairs, varies


class Correlation(NamedTuple):
    """Pearson's r of `n` pairs, with its two-sided p. Both are None if r is undefined."""

    n: int
    r: float | None = None
    p: float | None = None


def correlate(first: ArrayLike, second: ArrayLike) -> Correlation:
    """Pearson's r with its two-sided p. It needs three pairs."""
    a, b = present_pairs(first, second)
    if len(a) < 3 or not (varies(a) and varies(b)):
        return Correlation(len(a))
    r = float(np.corrcoef(a, b)[0, 1])
    return Correlation(len(a), r, float(betainc(len(a) / 2 - 1, 0.5, 1 - r * r)))


def hedges_g(first: ArrayLike, second: ArrayLike) -> float | None:
    """Hedges' g of two independent groups: their difference in pooled SDs, corrected for bias."""
    a, b = present(first), present(second)
    if min(len(a), len(b)) < 2 or not (varies(a) or varies(b)):
        return None
    return float(
        (a.mean() - b.mean()) / math.sqrt(pooled_variance(a, b)) * hedges_correction(len(a) + len(b) - 2)
    )


def hedges_g_paired(
    difference: ArrayLike, first_variance: ArrayLike, second_variance: ArrayLike, n: ArrayLike
) -> Floats:
    """Hedges' g of two conditions of the same n animals or trials, over the root of their mean variance.

    It works on whole columns, and gives NaN where g is undefined.
    """
    gap, a, b, count = (np.asarray(x, np.float64) for x in (difference, first_variance, second_variance, n))
    spread = np.sqrt(np.maximum((a + b) / 2, 0))
    defined = (count > 2) & (spread > 1e-7 * np.abs(gap)) & (spread > ROUNDING)
    return np.asarray(gap / np.where(defined, spread, np.nan) * hedges_correction(count - 1))


def hedges_correction(df: float | Floats) -> float | Floats:
    """The factor that takes the bias out of a difference in SDs, if the SD has `df` degrees of freedom."""
    return 1 - 3 / (4 * df - 1)
