"""Summaries of draws, and how well a model predicts rates that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from rigline.hurdle.layout import Floats
from rigline.hurdle.model import Posterior
from rigline.hurdle.settings import HDI
from rigline.sampler.convergence import mixing
from rigline.sampler.leaving_out import psis_loo
from rigline.sampler.library import array_stats

_LOO_DRAWS = 2000
_ROWS_AT_ONCE = 250


def summarise(draws: Floats) -> dict[str, float]:
    """The median of some draws and the ends of their 95% highest density interval (HDI)."""
    low, high = array_stats.hdi(draws, HDI)
    return {"median": float(np.median(draws)), "hdi_low": float(low), "hdi_high": float(high)}


def parameter_table(posterior: Posterior) -> pl.DataFrame:
    """A row for each parameter, with its posterior summary, R-hat and effective sample sizes."""
    return pl.DataFrame(
        {"parameter": name, "mean": draws.mean(), "sd": draws.std(ddof=1)}
        | summarise(draws)
        | mixing(draws, posterior.chains)
        for name, draws in posterior.parameters().items()
    )


@dataclass(frozen=True)
class LeaveOneOut:
    """The result of leave-one-out cross-validation."""

    pointwise: Floats
    """The log density of each rate given all the others: animal by animal, and then the zeros."""
    unreliable: int
    """How many rates have too high a Pareto k."""


def leave_one_out(posterior: Posterior, report: Callable[[int, int], None]) -> LeaveOneOut:
    """Estimate how well each rate is predicted from the others, by PSIS-LOO.

    The hurdle and the animal's effects are left out exactly, which steadies the importance weights.
    """
    posterior = posterior.thinned(_LOO_DRAWS)
    model, variance = posterior.model, posterior.sigma[:, None] ** 2
    animals = len(model.layout.subjects)
    pointwise, unreliable = [], 0
    for animal in range(animals):
        all_cells, all_logs = model.responses(animal)
        means, root = posterior.effects(animal)
        fitted = posterior.cell_logs + means @ model.z.T
        # Leaving out one row of a normal linear model divides residual and variance by 1 - leverage.
        kept = 1 - ((model.z @ root) ** 2).sum(axis=2) / variance
        for start in range(0, len(all_cells), _ROWS_AT_ONCE):
            report(animal, animals)
            cells, logs = all_cells[start:][:_ROWS_AT_ONCE], all_logs[start:][:_ROWS_AT_ONCE]
            spread = variance / kept[:, cells]
            residuals = (logs - fitted[:, cells]) / kept[:, cells]
            density, doubtful = psis_loo(-(residuals**2 / spread + np.log(2 * np.pi * spread)) / 2 - logs)
            pointwise.append(density)
            unreliable += doubtful
    report(animals, animals)
    zeros, responses = model.layout.hurdle_counts
    above = np.concatenate(pointwise) + np.log(responses / (zeros + responses + 1))
    return LeaveOneOut(np.append(above, np.log(np.full(zeros, zeros / (zeros + responses + 1)))), unreliable)
