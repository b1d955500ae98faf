"""Leave-one-out cross-validation without refitting, by Pareto-smoothed importance sampling (PSIS-LOO)."""

import numpy as np

from rigline.sampler.chains import Floats
from rigline.sampler.library import array_stats
from rigline.sampler.settings import MAX_PARETO_K


def psis_loo(log_likelihoods: Floats) -> tuple[Floats, int]:
    """Each observation's log density given the others, and how many have too high a Pareto k.

    `log_likelihoods` is draws by observations.
    """
    by_observation = np.ascontiguousarray(log_likelihoods.T)
    weights, pareto_k = array_stats.psislw(by_observation)
    unreliable = int(np.count_nonzero(~(pareto_k <= MAX_PARETO_K)))
    return np.logaddexp.reduce(weights + by_observation, axis=1), unreliable
