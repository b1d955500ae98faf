"""The curves that a declared task can fit, each to one animal's points."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.special import lambertw, ndtr, xlogy

Floats = NDArray[np.float64]
Estimates = dict[str, float]

DEMAND_RANGE = 2.0
"""The demand curve's k: the powers of ten that consumption can fall. Alphas compare only under one k."""
MOST_LAPSE = 0.5
_STARTS_REFINED = 3


@dataclass(frozen=True)
class Points:
    """A measure's mean `y` at each level `x`, in rising order, and the trials or sessions behind each."""

    x: Floats
    y: Floats
    n: Floats
    highest: float
    """The highest `y` of any animal. One animal alone does not tell a percentage from a share."""


@dataclass(frozen=True)
class Shape:
    """A kind of curve. `parameters` maps those that are compared between groups to their titles."""

    parameters: Mapping[str, str]
    fewest_points: int
    fit: Callable[[Points], Estimates]
    """Gives no estimate of what the points do not determine."""
    predict: Callable[[Floats, Estimates], Floats]
    method: str


def _best(residuals: Callable[[Floats], Floats], grids: list[Floats]) -> Floats:
    """Least squares within the grids' ranges, from the few best points of the grid."""
    bounds = [grid[0] for grid in grids], [grid[-1] for grid in grids]
    starts = sorted(map(np.array, product(*grids)), key=lambda start: float(np.sum(residuals(start) ** 2)))
    fits = [
        least_squares(
            residuals, start, bounds=bounds, x_scale=np.subtract(*bounds[::-1]), xtol=1e-12, ftol=1e-12
        )
        for start in starts[:_STARTS_REFINED]
    ]
    return np.asarray(min(fits, key=lambda fit: fit.cost).x)


def _hyperbola(x: Floats, estimates: Estimates) -> Floats:
    return estimates["amplitude"] / (1 + estimates["k"] * x)


def _fit_hyperbola(points: Points) -> Estimates:
    """k lies between a loss of 1% at the longest delay and one of 99% at the shortest above 0."""
    x, y = points.x, points.y
    area = {"area": float(np.trapezoid(y, x) / (x[-1] - x[0]))}
    if not (y > 0).any():
        return area

    def at(log_k: float) -> Estimates:
        shape = 1 / (1 + 10**log_k * x)
        return {"amplitude": float(shape @ y / (shape @ shape)), "k": 10**log_k, "log10_k": log_k}

    grid = np.linspace(np.log10(0.01 / x[-1]), np.log10(100 / x[x > 0][0]), 20)
    return area | at(float(_best(lambda log_k: _hyperbola(x, at(log_k[0])) - y, [grid])[0]))


def _psychometric(x: Floats, estimates: Estimates) -> Floats:
    low, high = estimates["lapse_low"], estimates["lapse_high"]
    rising = ndtr((x - estimates["bias"]) * estimates["slope"])
    return np.asarray(estimates["scale"] * (low + (1 - low - high) * rising))


def _fit_psychometric(points: Points) -> Estimates:
    """The sum of squared deviance residuals is least where the binomial likelihood is greatest."""
    x, n, scale = points.x, points.n, 100.0 if points.highest > 1 else 1.0
    share, span = points.y / scale, x[-1] - x[0]
    if np.ptp(share) == 0:
        return {}
    direction = 1.0 if np.cov(x, share, aweights=n)[0, 1] >= 0 else -1.0

    def at(values: Floats) -> Estimates:
        bias, log_width, low, high = values.tolist()
        width = float(np.exp(log_width))
        shape = {"bias": bias, "threshold": width, "slope": direction / width}
        return {**shape, "lapse_low": low, "lapse_high": high, "scale": scale}

    def residuals(values: Floats) -> Floats:
        p = np.clip(_psychometric(x, at(values)) / scale, 1e-12, 1 - 1e-12)
        deviance = 2 * n * (xlogy(share, share / p) + xlogy(1 - share, (1 - share) / (1 - p)))
        return np.asarray(np.sign(share - p) * np.sqrt(np.maximum(deviance, 0)))

    widths = np.linspace(np.log(np.diff(x).min() / 10), np.log(2 * span), 6)
    lapses = np.array([0, 0.1, MOST_LAPSE])
    return at(_best(residuals, [np.linspace(x[0], x[-1], 7), widths, lapses, lapses]))


def _demand(x: Floats, estimates: Estimates) -> Floats:
    q0 = estimates["q0"]
    return np.asarray(q0 * 10 ** (DEMAND_RANGE * np.expm1(-estimates["alpha"] * q0 * x)))


def _fit_demand(points: Points) -> Estimates:
    x, y = points.x, points.y
    if not (y > 0).any():
        return {"q0": 0.0}

    def at(log_rate: float) -> Estimates:
        shape = 10 ** (DEMAND_RANGE * np.expm1(-(10**log_rate) * x))
        q0 = float(shape @ y / (shape @ shape))
        return {"q0": q0, "alpha": 10**log_rate / q0, "log10_alpha": float(log_rate - np.log10(q0))}

    grid = np.linspace(np.log10(0.001 / x[-1]), np.log10(1 / x[x > 0][0]), 20)
    found = at(float(_best(lambda log_rate: _demand(x, at(log_rate[0])) - y, [grid])[0]))
    # Spending peaks at the price where the curve's slope on logarithmic axes is -1.
    p_max = float(-lambertw(-1 / (DEMAND_RANGE * np.log(10))).real / (found["alpha"] * found["q0"]))
    return found | {"p_max": p_max, "o_max": p_max * float(_demand(np.array([p_max]), found)[0])}


SHAPES = {
    "hyperbolic": Shape(
        {"area": "Area under the curve", "log10_k": "Discount rate (log10 k)"},
        3,
        _fit_hyperbola,
        _hyperbola,
        "the hyperbola A / (1 + kx) by least squares. The area is that under the animal's own points, "
        "divided by their range",
    ),
    "psychometric": Shape(
        {"bias": "Bias", "threshold": "Threshold", "lapse_low": "Lower lapse", "lapse_high": "Upper lapse"},
        4,
        _fit_psychometric,
        _psychometric,
        "a cumulative normal curve with a lapse rate at each end, by binomial maximum likelihood",
    ),
    "demand": Shape(
        {"q0": "Intensity (Q0)", "log10_alpha": "Elasticity (log10 α)"},
        3,
        _fit_demand,
        _demand,
        f"the demand curve Q0 × 10^(k (exp(−α Q0 x) − 1)), with k = {DEMAND_RANGE:g}, by least squares",
    ),
}
