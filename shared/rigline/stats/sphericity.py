"""Mauchly's test, and the Greenhouse-Geisser and Huynh-Feldt corrections."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from rigline.stats.layout import ROUNDING, Floats


class Sphericity(NamedTuple):
    """An effect's test and corrections. NaN marks what is undefined. `hf_eps` is not capped at 1."""

    mauchly_w: float = math.nan
    mauchly_p: float = math.nan
    gg_eps: float = math.nan
    hf_eps: float = math.nan


def sphericity(errors: Floats, df: int, cells: int) -> Sphericity:
    """Mauchly's test and both corrections, from animals' residuals on an effect's orthonormal contrasts.

    `cells` is the number of all the within-subject cells.
    """
    d = errors.shape[1]
    if d == 1:
        return Sphericity()
    products = errors.T @ errors
    products *= d / np.trace(products)
    gg = d / float(np.sum(products**2))
    hf = huynh_feldt(gg, d, df)
    log_w = _log_determinant(products) if df >= d else None
    if log_w is None:
        return Sphericity(gg_eps=gg, hf_eps=hf)
    return Sphericity(math.exp(log_w), _mauchly_p(log_w, d, df, cells), gg, hf)


def huynh_feldt(gg: float, d: int, df: int) -> float:
    """Huynh and Feldt's epsilon, as corrected by Lecoutre (1991), for `d` contrasts. It is not capped at 1.

    `gg` is the Greenhouse-Geisser epsilon.
    """
    # With df = 1 the estimate is 0/0; otherwise it grows without bound as d * gg reaches df.
    return ((df + 1) * d * gg - 2) / (d * max(df - d * gg, ROUNDING)) if df > 1 else math.nan


def _log_determinant(products: Floats) -> float | None:
    """Of a matrix whose mean diagonal is 1. None if it is singular."""
    try:
        pivots = np.diag(np.linalg.cholesky(products)) ** 2
    except np.linalg.LinAlgError:
        return None
    return min(0.0, float(np.log(pivots).sum())) if pivots.min() > ROUNDING else None


def _mauchly_p(log_w: float, d: int, df: int, cells: int) -> float:
    """The chi-square approximation with its second-order term, as R reports it."""
    rho = 1 - (2 * d**2 + d + 2) / (6 * d * df)
    z, freedom = -df * rho * log_w, d * (d + 1) / 2 - 1
    weight = (d + 2) * (d - 1) * (d - 2) * (2 * d**3 + 6 * d**2 + 3 * cells + 2) / (288 * (df * d * rho) ** 2)
    first = chdtrc(freedom, z)
    return min(1.0, float(first + weight * (chdtrc(freedom + 4, z) - first)))
