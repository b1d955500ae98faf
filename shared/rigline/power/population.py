"""The population of a planned experiment: the pilot's means and covariance, with a stated effect."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigline import stats
from rigline.errors import RiglineError
from rigline.power.pilot import Pilot
from rigline.power.request import PowerRequest
from rigline.stats.contrasts import effect_contrasts
from rigline.stats.covariance import Patterns, fit_means
from rigline.stats.layout import Factors, Floats, cell_positions, count_cells
from rigline.stats.sphericity import huynh_feldt

MOST_CELLS = 120
MOST_GROUPS = 16
_NO_VARIANCE = 1e-12
"""As a share of the whole variance."""


@dataclass(frozen=True)
class Population:
    """All that a simulation needs, with what its description quotes."""

    term: tuple[str, ...]
    between: Factors
    within: Factors
    means: Floats
    """Groups by cells."""
    root: Floats
    """The covariance of an animal's cells is `root @ root.T`."""
    attendance: NDArray[np.bool_]
    """The cells that each pilot animal has. A simulated animal copies one row, unless `missing` is set."""
    missing: float | None
    day_of_cell: NDArray[np.intp]
    size: float | None
    """The stated effect in the measure's units, or None if it is the pilot's own."""
    mean: float
    sd: float
    """Among the animals of one group in one cell."""
    df: int
    """The degrees of freedom on which the covariance rests."""


def population_of(pilot: Pilot, request: PowerRequest) -> Population:
    """Take the pilot's means and pooled covariance, and put the stated effect in place of the pilot's."""
    if count_cells(pilot.layout.within) > MOST_CELLS:
        raise RiglineError(f"The design has over {MOST_CELLS} cells for each animal. Use longer blocks.")
    model, _ = stats.testable_part(stats.fit_repeated(pilot.layout))
    layout = model.layout
    if (df := int(layout.observed.any(axis=1).sum()) - len(layout.sizes)) < 1:
        raise RiglineError("The pilot needs at least two animals in a group.")
    covariance = _pooled_covariance(model, df)
    between = {**layout.between, **dict.fromkeys(pilot.added, range(1, request.groups + 1))}
    if count_cells(between) > MOST_GROUPS:
        raise RiglineError(f"The design has {count_cells(between)} groups, and the limit is {MOST_GROUPS}.")
    if lacking := [name for name in pilot.term if len({**between, **layout.within}.get(name, ())) < 2]:
        raise RiglineError(f"The pilot has too few animals at two levels of {lacking[0]}.")
    rows, columns = (_contrasts(factors, pilot.term) for factors in (between, layout.within))
    mean, sd = float(model.means.mean()), float(np.sqrt(covariance.diagonal().mean()))
    if np.trace(columns @ covariance @ columns.T) <= _NO_VARIANCE * max(sd**2, _NO_VARIANCE * mean**2):
        raise RiglineError(
            f"The pilot's animals do not differ in {pilot.label}, so it shows no error variance."
        )

    means, size = model.means.repeat(count_cells(between) // len(model.means), axis=0), None
    own = rows.T @ rows @ means @ columns.T @ columns
    if stated := request.stated_size():
        size = stated.amount * {"": 1, "sd": sd, "%": mean / 100}[stated.unit]
        means = means - own + size * np.outer(_ramp(between, pilot.term), _ramp(layout.within, pilot.term))
    elif pilot.added:
        raise RiglineError(f"The pilot has no factor {pilot.added[0]!r}, so state the effect's size.")
    else:
        means = means - own * (1 - _share_beyond_noise(own, rows, columns, covariance, model))
    variances, axes = np.linalg.eigh(_shrunk(covariance, layout.within, columns, df))
    days = cell_positions(layout.within)[[name in pilot.by_session for name in layout.within]]
    return Population(
        term=pilot.term,
        between=between,
        within=layout.within,
        means=means,
        # The symmetric root is unique, so the same seed draws the same animals on any processor.
        root=axes * np.sqrt(np.maximum(variances, 0)) @ axes.T,
        attendance=layout.observed,
        missing=request.missing,
        day_of_cell=np.unique(days.T, axis=0, return_inverse=True)[1]
        if len(days)
        else np.zeros(len(axes), int),
        size=size,
        mean=mean,
        sd=sd,
        df=df,
    )


def _share_beyond_noise(
    effect: Floats, rows: Floats, columns: Floats, covariance: Floats, model: stats.RepeatedModel
) -> float:
    """The factor that leaves of a pilot's effect what sampling error does not account for.

    Noise adds its variance to the effect's sum of squares, which would overstate power. In a balanced pilot,
    taking that away scales the effect by sqrt(1 - 1/F).
    """
    if model.layout.observed.all():
        errors = np.trace(columns @ covariance @ columns.T) / model.layout.sizes
    else:  # A mean rests on fewer animals than its group has.
        errors = np.array([np.sum((group.pulls @ columns.T) ** 2) for group in model.errors])
    noise, seen = np.sum(rows**2 * errors), np.sum(effect**2)
    if seen <= noise:
        raise RiglineError(
            "The pilot's effect is no larger than its noise, so state the effect's size: the smallest that "
            "would matter, such as 0.8sd or 20%."
        )
    return math.sqrt(1 - noise / seen)


def _pooled_covariance(model: stats.RepeatedModel, df: int) -> Floats:
    """The sample covariance within groups.

    A missing cell counts with its expected value and variance given the animal's other cells, under the
    report's own mixed model. That is one step of the EM algorithm.
    """
    layout = model.layout
    residuals = np.nan_to_num(layout.values - model.means[layout.groups])
    products, present = np.zeros((residuals.shape[1],) * 2), layout.observed.any(axis=1)
    if not layout.observed.all() and residuals.any():
        fitted = fit_means(layout, Patterns.of(layout)).among_cells
        for own, seen in zip(residuals, layout.observed, strict=True):
            if seen.any():
                slopes = np.linalg.solve(fitted[seen][:, seen], fitted[seen]).T
                own[:] = slopes @ own[seen]
                products += (fitted - slopes @ fitted[seen]) * df / present.sum()
    return np.asarray((products + residuals.T @ residuals) / df)


def _shrunk(covariance: Floats, within: Factors, tested: Floats, df: int) -> Floats:
    """The covariance without the departure from sphericity that a small sample shows by chance alone.

    The planned test would pay for that with degrees of freedom, and so seem to need more animals. The
    `tested` contrasts get the epsilon of Huynh and Feldt (as corrected by Lecoutre, 1991) in place of the
    sample's. Every effect keeps its error variance.
    """
    own, count = tested @ covariance @ tested.T, len(tested)
    sample = np.trace(own) ** 2 / np.sum(own**2) / count
    if np.isclose(sample, 1):
        return covariance
    epsilon = np.clip(huynh_feldt(sample, count, df), sample, 1) if df > 1 else 1
    spherical = sum(
        np.trace(rows @ covariance @ rows.T) / len(rows) * rows.T @ rows
        for _, rows in effect_contrasts(within)
        if len(rows)
    )
    kept = math.sqrt((1 / epsilon - 1) / (1 / sample - 1))
    return np.asarray(spherical + kept * (covariance - spherical))


def _contrasts(factors: Factors, term: tuple[str, ...]) -> Floats:
    """The orthonormal contrasts over these factors' cells that the term's test rests on."""
    return dict(effect_contrasts(factors))[tuple(name for name in factors if name in term)]


def _ramp(factors: Factors, term: tuple[str, ...]) -> Floats:
    """For each cell, an effect that rises evenly by 1 from each factor's first level to its last."""
    steps = (
        np.linspace(-0.5, 0.5, len(levels)) if name in term else np.ones(len(levels))
        for name, levels in factors.items()
    )
    return np.array([math.prod(cell) for cell in itertools.product(*steps)], np.float64)
