"""Drawing from the posterior of one hierarchical model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rigline.fitting import Floats, Gradients, Model
from rigline.fitting.model import DataT
from rigline.hierarchical.approximation import approximate
from rigline.hierarchical.density import Geometry, fold, unfold
from rigline.hierarchical.design import Indices, Layout
from rigline.hierarchical.scales import on_own_scale, own_values, scales_of
from rigline.hierarchical.terms import TermDraws, term_draws
from rigline.processes import usable_cores
from rigline.sampler.chains import Density, Report, run_chains
from rigline.sampler.convergence import Convergence, judge_convergence, mixing
from rigline.sampler.settings import Sampling

ATTEMPTS = (
    (0.85, Sampling(draws=1000, warmup=200)),
    (0.95, Sampling(draws=1500, warmup=400)),
    (0.99, Sampling(draws=3000, warmup=600)),
)
"""The target acceptance rate and the length of each run. The next is made if one does not converge."""
_FEWEST_FOR_THREADS = 20_000
"""Observations. With fewer, chains in parallel would mostly wait for the interpreter's lock."""


@dataclass(frozen=True, kw_only=True)
class Posterior:
    """A model's draws. Each array has a row for each draw, one chain after another."""

    model: Model[Any]
    layout: Layout
    geometry: Geometry
    gradients: Gradients
    positions: Floats
    chains: int
    divergences: int

    def spread(self, count: int) -> Indices:
        """The places of so many draws, spread evenly over the chains."""
        return np.linspace(0, len(self.positions) - 1, min(count, len(self.positions))).astype(np.intp)

    @cached_property
    def _unfolded(self) -> tuple[Floats, Floats]:
        states = (unfold(position, self.geometry)[:2] for position in self.positions)
        theta, population = map(np.array, zip(*states, strict=True))
        return theta, population.reshape(len(theta), -1, theta.shape[2])

    @cached_property
    def units(self) -> Floats:
        """Each unit's parameters on their own scales: draws x units x parameters."""
        return on_own_scale(self._unfolded[0], self.model.parameters)

    @cached_property
    def cells(self) -> Floats:
        """A typical animal's parameters on their normal scales: draws x cells x parameters."""
        return self.layout.fixed @ self._unfolded[1][:, : self.layout.fixed.shape[1]]

    @cached_property
    def terms(self) -> list[TermDraws]:
        """The population's means, effects and SDs."""
        sds = self._unfolded[1][:, self.layout.fixed.shape[1] :]
        return list(term_draws(self.layout, self.model.parameters, self.cells, sds))

    @cached_property
    def term_mixing(self) -> pl.DataFrame:
        """R-hat and the effective sample sizes of each of `terms`."""
        return pl.DataFrame([mixing(term.draws, self.chains) for term in self.terms])

    @cached_property
    def convergence(self) -> Convergence:
        """Judged on every term of the population and every parameter of every unit."""
        theta = self._unfolded[0].reshape(len(self.positions), -1)
        units = pl.DataFrame([mixing(draws, self.chains) for draws in theta.T])
        return judge_convergence(pl.concat([self.term_mixing, units]), self.divergences)


def log_posterior(model: Model[Any], gradients: Gradients, geometry: Geometry) -> Density:
    """The function that gives the log posterior density at a position, and its gradient."""
    scales = scales_of(model.parameters)

    def density(position: Floats) -> tuple[float, Floats]:
        state = unfold(position, geometry)
        values, stretch = own_values(state.theta, scales)
        nll, gradient = gradients(values)
        return fold(position, geometry, state, nll, gradient * stretch)

    return density


def sample_population(
    model: Model[DataT], units: Sequence[DataT], layout: Layout, seed: int, report: Report = lambda *_: None
) -> Posterior:
    """Draw from the posterior until it converges or `ATTEMPTS` run out. Look at its `convergence` first."""
    for accept, sampling in ATTEMPTS:
        posterior = sample_once(model, units, layout, seed, sampling, accept, report)
        if posterior.convergence.reached:
            break
    return posterior


def sample_once(
    model: Model[DataT],
    units: Sequence[DataT],
    layout: Layout,
    seed: int,
    sampling: Sampling,
    accept: float,
    report: Report = lambda *_: None,
) -> Posterior:
    """One run of the chains, given each unit's data. `accept` is the target acceptance rate."""
    geometry = approximate(model, units, layout, np.random.default_rng(seed))
    gradients = model.likelihood.gradients(units, model.parameters)
    density, size = log_posterior(model, gradients, geometry), geometry.centre.size + geometry.pull.size
    cores = usable_cores() if sum(map(model.likelihood.count, units)) >= _FEWEST_FOR_THREADS else 1
    drawn = run_chains(density, size, sampling, seed=seed, accept=accept, report=report, cores=cores)
    return Posterior(
        model=model,
        layout=layout,
        geometry=geometry,
        gradients=gradients,
        positions=drawn.positions,
        chains=sampling.chains,
        divergences=drawn.divergences,
    )
