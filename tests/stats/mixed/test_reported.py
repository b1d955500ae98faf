"""The tests that a model's text reports, against tests on each animal's own summary."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from rigline.modelling import text
from rigline.stats.mixed import fit_mixed

ANIMAL, DAY = np.indices((8, 5)).reshape(2, -1)
TABLE = pl.DataFrame({"subject": ANIMAL, "day": DAY + 11, "group": np.where(ANIMAL < 4, "a", "b")})


def between_groups(values):
    means = values.reshape(8, 5).mean(axis=1)
    return stats.ttest_ind(means[:4], means[4:])


def test_a_group_is_reported_on_the_mean_day():
    random = np.random.default_rng(1)
    y = 2 * random.normal(size=8)[ANIMAL] + (ANIMAL < 4) * (DAY - 2) + random.normal(size=40)
    model = fit_mixed(TABLE.with_columns(y=y), "y ~ group * day + (1 | subject)")
    group, expected = model.tests.row(0, named=True), between_groups(y)
    assert (group["reported_df2"], group["reported_p"]) == pytest.approx((6, expected.pvalue), 1e-3)
    assert group["p"] < 0.01 < 0.05 < group["reported_p"]
    assert text.results(model)[0].startswith("group (at the mean day), F(1, 6")


def test_counts_of_few_animals_get_the_t_test_of_their_log_rates():
    # Counts this large give each animal's rate almost exactly.
    random = np.random.default_rng(2)
    counts = random.poisson(np.exp(10 + 0.3 * random.normal(size=8)[ANIMAL] + 0.4 * (ANIMAL < 4)))
    model = fit_mixed(TABLE.with_columns(y=counts), "y ~ group + day + (1 | subject)", "poisson")
    (group, day), expected = model.tests.to_dicts(), between_groups(np.log(counts))
    assert (group["reported_df2"], group["reported_p"]) == pytest.approx((6, expected.pvalue), 1e-2)
    interval = model.contrasts["lower", "upper"].row(0)
    assert interval == pytest.approx(tuple(expected.confidence_interval()), abs=1e-3)
    assert (day["reported_df2"], day["reported_p"]) == (None, pytest.approx(day["p"]))


def test_an_effect_with_a_random_slope_is_tested_on_the_animals():
    counts = np.random.default_rng(3).poisson(20, 40)
    model = fit_mixed(TABLE.with_columns(y=counts), "y ~ group * day + (1 + day | subject)", "poisson")
    assert model.tests["reported_df2"].to_list() == [6, 6, 6]


def two_cues():
    """Counts to two cues, so large that they give each animal's rates almost exactly, and their logs."""
    random = np.random.default_rng(4)
    animal, cue, _ = np.indices((8, 2, 3))
    effects = 0.4 * random.normal(size=8)[animal] + 0.1 * random.normal(size=(8, 2))[animal, cue]
    counts = random.poisson(np.exp(12 + effects + 0.1 * cue))
    columns = {"subject": animal, "group": np.where(animal < 4, "a", "b"), "cue": np.array(["A", "B"])[cue]}
    table = pl.DataFrame({name: each.ravel() for name, each in (columns | {"y": counts}).items()})
    return table, np.log(counts).mean(axis=2)


@pytest.mark.parametrize("random", ["(1 | subject/cue)", "(cue | subject)", "(0 + cue | subject)"])
def test_each_way_to_write_a_split_plot_gets_its_t_tests(random):
    table, logs = two_cues()
    group, _, interaction = fit_mixed(table, f"y ~ group * cue + {random}", "poisson").tests.to_dicts()
    for row, values in ((group, logs.mean(axis=1)), (interaction, logs[:, 1] - logs[:, 0])):
        expected = stats.ttest_ind(values[:4], values[4:]).pvalue
        assert (row["reported_df2"], row["reported_p"]) == pytest.approx((6, expected), 1e-2)
