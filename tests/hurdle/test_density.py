"""The compiled density and leave-one-out, against the model written out with dense matrices."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.optimize import approx_fprime

from rigline.hurdle.density import log_density
from rigline.hurdle.diagnostics import leave_one_out
from rigline.hurdle.layout import lay_out, parse_structure
from rigline.hurdle.model import Model, Posterior
from tests.hurdle.rates import simulated_rates


@pytest.fixture(params=["1", "response", "response * lever"])
def model(request):
    layout = lay_out(simulated_rates(animals=4, repeats=2, slope_sd=0.5), ["response", "lever"])
    return Model(layout, parse_structure(layout, request.param))


@pytest.mark.parametrize(
    ("levels", "labels"), [([False, True], ["false", "true"]), ([1e-5, 0.5], ["0.00001", "0.5"])]
)
def test_a_factor_need_not_be_text(levels, labels):
    rates = pl.DataFrame({"subject": list("aabbcc"), "drug": levels[::-1] * 3, "rate": range(1, 7)})
    layout = lay_out(rates, ["drug"])
    assert layout.levels == {"drug": labels}
    assert layout.cell_means.tolist() == [4, 3]


def correlations(unbounded, size):
    root, partials = np.zeros((size, size)), iter(np.tanh(unbounded))
    for i in range(size):
        for j in range(i + 1):
            root[i, j] = (next(partials) if j < i else 1) * np.sqrt(1 - root[i] @ root[i])
    return root @ root.T


def animal_normals(model, point):
    """Each animal's log rates, with their mean and covariance."""
    b, scales, unbounded = np.split(point, [model.p, model.p + 1 + model.q])
    sigma, sd = np.exp(scales[0]), np.exp(scales[1:])
    covariance = np.outer(sd, sd) * correlations(unbounded, model.q)
    for animal in range(4):
        cells, logs = model.responses(animal)
        z = model.z[cells]
        yield logs, model.x[cells] @ b, z @ covariance @ z.T + sigma**2 * np.eye(len(z))


def dense_density(model, point):
    b, scales, unbounded = np.split(point, [model.p, model.p + 1 + model.q])
    density = sum(stats.multivariate_normal.logpdf(*each) for each in animal_normals(model, point))
    density += stats.t.logpdf(b, 1).sum() + (stats.t.logpdf(np.exp(scales), 1) + scales).sum()
    if len(unbounded):  # LKJ(1) is uniform over correlation matrices, which leaves only the Jacobian.
        below = np.tril_indices(model.q, -1)
        jacobian = approx_fprime(unbounded, lambda at: correlations(at, model.q)[below], 1e-7)
        density += np.linalg.slogdet(np.atleast_2d(jacobian))[1]
    return density


def test_the_density_is_the_dense_one_up_to_a_constant(model):
    points = np.random.default_rng(0).normal(0, 0.6, (5, model.size))
    gaps = [log_density(point, model.sums)[0] - dense_density(model, point) for point in points]
    assert np.ptp(gaps) < 1e-4


def test_the_gradient_is_the_densitys_slope(model):
    point = np.random.default_rng(1).normal(0, 0.6, model.size)
    slope = approx_fprime(point, lambda at: log_density(at, model.sums)[0], 1e-7)
    assert log_density(point, model.sums)[1] == pytest.approx(slope, abs=1e-3)


def test_leave_one_out_is_each_rates_density_given_the_others(model):
    random = np.random.default_rng(2)
    point = random.normal(0, 0.5, model.size)
    points = point + random.normal(0, 1e-6, (200, model.size))
    found = leave_one_out(Posterior(model, points, np.full(200, 0.1), 1, 0), lambda done, total: None)

    zeros, expected = int((model.layout.rate == 0).sum()), []
    for logs, mean, covariance in animal_normals(model, point):
        whole = stats.multivariate_normal.logpdf(logs, mean, covariance)
        for left_out in range(len(logs)):
            rest = np.arange(len(logs)) != left_out
            others = stats.multivariate_normal.logpdf(logs[rest], mean[rest], covariance[np.ix_(rest, rest)])
            expected.append(whole - others - logs[left_out] + np.log((32 - zeros) / 33))
    assert found.pointwise == pytest.approx(expected + [np.log(zeros / 33)] * zeros, abs=1e-4)
