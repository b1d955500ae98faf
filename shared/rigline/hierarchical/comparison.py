"""How well a model predicts an animal that it has not seen: leave-one-animal-out cross-validation."""

from typing import NamedTuple

import numpy as np

from rigline.fitting import Floats
from rigline.hierarchical.density import unfold
from rigline.hierarchical.posterior import Posterior
from rigline.hierarchical.scales import own_values, scales_of
from rigline.sampler.chains import Report
from rigline.sampler.leaving_out import psis_loo

_DRAWS, _PROPOSALS = 1000, 6
_WIDER = 1.1
"""Importance sampling needs a proposal with longer tails than its target's."""


class LeftOut(NamedTuple):
    """The result of leaving out each animal in turn."""

    elpd: Floats
    """The log probability of all of an animal's data, given the other animals'."""
    unreliable: int
    """How many animals have too high a Pareto k."""


def leave_animals_out(posterior: Posterior, random: np.random.Generator, report: Report) -> LeftOut:
    """Estimate it by Pareto-smoothed importance sampling, without refitting."""
    return LeftOut(*psis_loo(marginal_likelihoods(posterior, random, report)))


def marginal_likelihoods(posterior: Posterior, random: np.random.Generator, report: Report) -> Floats:
    """For draws of the population, each animal's log likelihood with its own deviations integrated out.

    The integral is by importance sampling. A few proposals are enough because the posterior's own draw is
    among them: the estimate's reciprocal, which is all that leaving out needs, is then unbiased.
    """
    geometry, scales = posterior.geometry, scales_of(posterior.model.parameters)
    first, (animals, size) = len(geometry.centre), geometry.pull.shape
    own = posterior.positions[:, first:].reshape(-1, animals, size).transpose(1, 2, 0)
    centre = own.mean(axis=2, keepdims=True)
    root = _WIDER * np.linalg.cholesky((own - centre) @ (own - centre).mT / own.shape[2])
    standard = np.linalg.solve(root, own - centre)
    log_volume = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1, keepdims=True)

    picked = posterior.spread(_DRAWS)
    marginal = np.empty((len(picked), animals))
    for done, draw in enumerate(picked):
        if done % 100 == 0:
            report(done, len(picked))
        noise = random.standard_normal((animals, size, _PROPOSALS))
        noise[..., 0] = standard[..., draw]
        log_weights = (noise**2).sum(axis=1) / 2 + log_volume
        for place, proposal in enumerate((centre + root @ noise).reshape(-1, _PROPOSALS).T):
            state = unfold(np.concatenate([posterior.positions[draw, :first], proposal]), geometry)
            nll = posterior.gradients(own_values(state.theta, scales)[0])[0]
            log_weights[:, place] += state.log_weight - np.bincount(geometry.animal, nll)
        # Where a model is undefined, it gives the data no likelihood.
        marginal[done] = np.logaddexp.reduce(np.fmax(log_weights, -np.inf), axis=1) - np.log(_PROPOSALS)
    report(len(picked), len(picked))
    return marginal
