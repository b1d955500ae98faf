from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from rigline.fitting import Plan, fit_models
from rigline.heidi.epochs import MODELS, Lever, epoch_rates, pool_levers, simulate_lever
from rigline.heidi.learning import epoch_model
from rigline.heidi.predictions import simulate
from rigline.heidi.request import Simulation

TRUTH = {"alpha_us": 0.6, "alpha_cs": 0.5, "d": 0.8, "psi": 0.3, "omega": 0.2, "sd": 0.02}


def test_experiment_1_with_the_papers_parameters():
    request = {"design": "160 L+ | 10 L-", "model": "heidi_epochs", "alpha": {"L": 0.61, "US": 0.6}}
    table = simulate(Simulation(**request, **{"lambda": 0.28}, rho=0.85, psi=0.06)).table
    sign, goal = (table[name].to_numpy().reshape(17, 10, 5).mean(axis=1) for name in table.columns[-2:])
    assert sign[15] == pytest.approx([0.3450, 0.3023, 0.2593, 0.2179, 0.1797], abs=5e-5)
    assert goal[15] == pytest.approx([0.3077, 0.3640, 0.4220, 0.4807, 0.5401], abs=5e-5)
    assert sign[16] == pytest.approx([0.1936, 0.1781, 0.1611, 0.1432, 0.1251], abs=5e-5)
    assert goal[16] == pytest.approx([0.0981, 0.1196, 0.1433, 0.1690, 0.1966], abs=5e-5)


def test_without_decay_it_is_the_general_model_also_with_probes():
    design = "7 A+, 3 A-, 4 A? | 5 A- | A?"
    general = simulate(Simulation(design=design)).table
    by_epoch = simulate(Simulation(design=design, model="heidi_epochs", d=1)).table.filter(epoch=3)
    for name in ("sign_tracking", "goal_tracking"):
        np.testing.assert_allclose(by_epoch[name], general[name], atol=1e-12)


def test_competition_subtracts_a_share_of_the_other_response():
    rewarded = np.ones(9, dtype=bool)
    free = epoch_rates(TRUTH | {"omega": 0}, rewarded)
    np.testing.assert_allclose(epoch_rates(TRUTH, rewarded), free - 0.2 * free[:, ::-1])


@pytest.mark.parametrize("seed", range(4))
def test_derivatives_agree_with_differences(seed):
    random = np.random.default_rng(seed)
    point, rewarded = random.uniform(0.1, 0.9, 5), random.random(30) < 0.7
    for index, step in enumerate(np.eye(5) * 1e-6):
        above, below = (epoch_model(point + sign * step, rewarded, 4)[0] for sign in (1, -1))
        np.testing.assert_allclose(
            epoch_model(point, rewarded, 4)[index + 1], (above - below) / 2e-6, atol=1e-7
        )


def test_a_fit_recovers_the_parameters_and_its_nll_is_the_normal_one():
    (lever,) = data = simulate_lever(TRUTH, Plan(10, 10), np.random.default_rng(0), first_epoch=False)
    plain, competing = fit_models(MODELS, {"rat": data})
    assert competing.values == pytest.approx(TRUTH, abs=0.03)
    assert competing.aic == pytest.approx(2 * competing.nll + 12)
    assert competing.aic < plain.aic
    means = epoch_rates(competing.values, lever.rewarded)
    assert competing.nll == pytest.approx(-norm.logpdf(lever.rates, means, competing.values["sd"])[1:].sum())


def test_psi_is_unidentified_where_the_lever_does_not_fade():
    flat = epoch_rates(TRUTH | {"d": 1.0}, np.ones(50, dtype=bool))
    fit = fit_models(MODELS, {"rat": [Lever(np.ones(50, dtype=bool), flat, np.ones_like(flat))]})[1]
    assert fit.estimate("psi") is None
    assert fit.estimate("alpha_us") == pytest.approx(0.6, abs=1e-3)


def test_its_own_starts_do_as_well_as_a_wide_search_on_animals_unlike_the_model():
    random, animals = np.random.default_rng(7), {}
    for name in range(25):
        means = np.exp(
            random.uniform(-3, 0, (2, 1)) + random.normal(0, 0.25, (2, 1)) * np.arange(5)[:, None, None]
        )
        rates = random.poisson(2 * means, (5, 2, 25)) / 2
        animals[str(name)] = [Lever(np.ones(25, dtype=bool), rates, np.ones_like(rates))]
    own = np.array([fit.nll for fit in fit_models(MODELS, animals)])
    wide = np.array([fit.nll for fit in fit_models([replace(m, starts=None) for m in MODELS], animals)])
    assert (own <= wide + 1e-3).all()
    assert (own[1::2] <= own[::2] + 1e-9).all()


def test_pooling_levers_with_the_same_rewards_leaves_the_likelihood_as_it_was():
    random = np.random.default_rng(0)
    schedules = [np.ones(12, dtype=bool), np.arange(12) % 2 == 0]
    levers = [
        Lever(schedules[n % 2], random.gamma(1, size=(5, 2, 12)), (random.random((5, 2, 12)) < 0.6) * 1.0)
        for n in range(7)
    ]
    pooled, model, points = pool_levers(levers), MODELS[1], random.uniform(0.1, 0.9, (3, 5))
    assert len(pooled) == 2
    assert model.likelihood.count(pooled) == sum(lever.counted.sum() for lever in levers)
    apart, together = (
        model.likelihood.derivatives(each, points, model.parameters) for each in (levers, pooled)
    )
    for expected, found in zip(apart, together, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9)
