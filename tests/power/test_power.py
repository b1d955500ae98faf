"""Simulated power against closed forms, and the simulation's test against a report's."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.linalg import helmert
from typer.testing import CliRunner

from rigline import RiglineError
from rigline.analysis import analyze
from rigline.power import PowerRequest, power
from rigline.power.pilot import find_pilot
from rigline.power.population import population_of
from rigline.power.simulation import animals_needed, draw_experiment, reported_p
from rigline_cli.main import build_app

RANDOM = np.random.default_rng(3)
VALUES = 50 + 4 * RANDOM.normal(size=(12, 1)) + 3 * RANDOM.normal(size=(12, 4))
"""Animals by days."""


def write(folder, values, groups=None):
    rows = [(f"R{animal}", day + 1, y) for (animal, day), y in np.ndenumerate(values) if not np.isnan(y)]
    table = pl.DataFrame(rows, ["subject", "session", "y"], orient="row")
    if groups is not None:
        table = table.with_columns(
            group=pl.Series([f"g{groups[int(name[1:])]}" for name in table["subject"]])
        )
    table.write_csv(folder / "pilot.csv")
    return folder / "pilot.csv"


def pilot(folder, values, groups=None, **design):
    return analyze("table", write(folder, values, groups), measures="y", **design)


def exact(noncentrality, df1, df2):
    return stats.ncf.sf(stats.f.isf(0.05, df1, df2), df1, df2, noncentrality)


ONE, CHANGE = VALUES[:, 0].var(ddof=1), (VALUES[:, 1] - VALUES[:, 0]).var(ddof=1)


@pytest.mark.parametrize(
    ("days", "effect", "options", "expected"),
    [
        pytest.param(1, "group", {"size": "0.8sd"}, exact(0.8**2 * 20 / 2, 1, 38), id="two-sample t"),
        pytest.param(1, "group", {"size": 4, "groups": 3}, exact(20 * 8 / ONE, 2, 57), id="one-way ANOVA"),
        pytest.param(2, "session", {"size": 2}, exact(20 * 4 / CHANGE, 1, 19), id="paired t"),
        pytest.param(2, "group:day", {"size": 3}, exact(10 * 9 / CHANGE, 1, 38), id="t of changes"),
        pytest.param(
            2,
            "group",
            {"size": "6%"},
            exact(10 * (0.06 * VALUES[:, :2].mean()) ** 2 / VALUES[:, :2].mean(1).var(ddof=1), 1, 38),
            id="t of means",
        ),
        pytest.param(1, "group", {"size": 0}, 0.05, id="no effect"),
    ],
)
def test_power_is_the_closed_forms(tmp_path, days, effect, options, expected):
    [found] = power(pilot(tmp_path, VALUES[:, :days]), effect, "20", **options).curve["power"]
    assert found == pytest.approx(expected, abs=3 * np.sqrt(expected * (1 - expected) / 1000))


def planned(analysis, effect, **options):
    request = PowerRequest.checked(effect=effect, animals="8", **options)
    return population_of(find_pilot(analysis.paradigm, analysis.study, analysis.findings, request), request)


def test_a_run_with_missing_days_gets_the_p_of_its_report(tmp_path):
    population = planned(pilot(tmp_path, VALUES), "group:block", size="1sd", missing=0.2)
    run = draw_experiment(population, 8, np.random.default_rng(0))
    assert 0.1 < np.isnan(run.values).mean() < 0.3
    report = pilot(tmp_path, run.values, run.groups, between="group").tables["anova"]
    assert set(report["method"]) == {"mixed model"}
    for effect, p in report.select("effect", "reported_p").rows():
        assert reported_p(run, effect.split(":")) == pytest.approx(p)


def test_the_pilots_own_dropout_and_covariance_are_kept(tmp_path):
    """Those that start lowest drop out, so the values that remain vary less than the population does."""
    random = np.random.default_rng(1)
    values = 2 * random.normal(size=(600, 1)) + random.normal(size=(600, 3))
    whole = np.cov(values.T)
    values[values[:, 0] < -1, 2] = np.nan
    population = planned(pilot(tmp_path, values), "block", size="1")
    assert population.root @ population.root == pytest.approx(whole, rel=0.1)
    lacking = np.isnan(draw_experiment(population, 4000, random).values).mean(axis=0)
    assert lacking == pytest.approx(np.isnan(values).mean(axis=0), abs=0.03)


def test_a_stated_size_replaces_only_the_pilots_own_effect(tmp_path):
    groups = np.arange(12) % 2
    analysis = pilot(tmp_path, values := VALUES + 9 * groups[:, None], groups)
    seen = np.array([values[groups == group].mean(axis=0) for group in (0, 1)])
    noise = np.diff(seen.mean(axis=1)) - beyond_noise(values[1::2].mean(axis=1), values[::2].mean(axis=1))
    assert planned(analysis, "group").means == pytest.approx(seen + noise * np.array([[0.5], [-0.5]]))
    means = planned(analysis, "group:block", size="-3").means
    assert np.diff(means, axis=0)[0] == pytest.approx(
        np.diff(seen.mean(axis=1)) + np.array([1.5, 0.5, -0.5, -1.5])
    )
    assert means.mean(axis=0) == pytest.approx(seen.mean(axis=0))


def test_new_groups_cross_the_pilots_own(tmp_path):
    groups = np.arange(12) % 2
    population = planned(pilot(tmp_path, VALUES[:, :1], groups), "lesion:group", size="4")
    first, second = (VALUES[groups == group, 0].mean() for group in (0, 1))
    assert list(population.between) == ["group", "lesion"]
    assert population.means.ravel() == pytest.approx([first + 1, first - 1, second - 1, second + 1])


def test_the_number_needed_is_the_textbooks():
    """Cohen's tables give 26 in each group for d = 0.8."""
    sizes = np.array([10, 20, 30, 40])
    curve = pl.DataFrame({"animals": sizes, "power": exact(0.32 * sizes, 1, 2 * sizes - 2)})
    assert [animals_needed(curve, target) for target in (0.3, 0.8, 0.99)] == [10, 26, None]


def test_sharing_the_runs_changes_nothing(tmp_path):
    analysis, plan = pilot(tmp_path, VALUES[:, :1]), {"size": "1sd", "runs": 150}
    with ThreadPoolExecutor(2) as pool:
        assert power(analysis, "drug", "5..6", pool=pool, **plan).curve.equals(
            power(analysis, "drug", "5..6", **plan).curve
        )


@pytest.mark.parametrize(
    ("effect", "animals", "options", "words"),
    [
        ("gruop", "8", {}, "Did you mean 'group'"),
        ("0.8sd", "8", {"size": 1}, "cannot be the effect"),
        ("drug+group", "8", {"size": 1}, "cannot be the effect"),
        ("subject", "8", {"size": 1}, "cannot be the effect"),
        ("y", "8", {"size": 1}, "is a measure"),
        ("G1", "8", {"size": 1}, "level of the pilot's group"),
        ("group", "8", {"groups": 3}, "cannot have 3 groups"),
        ("group", "8", {"target": 80}, "0.8 for 80%"),
        ("drug", "8", {}, "state the effect's size"),
        ("group", "20..8", {}, "LOW..HIGH"),
        ("group", "8", {"size": "big"}, "0.8sd"),
        ("group", "8", {"missing": 10}, "missing cannot be 10"),
        ("group", "8", {"measure": "z"}, "compares no 'z'"),
        ("group:block", "8", {}, "no test of group:block"),
    ],
)
def test_a_plan_that_cannot_be_simulated_says_why(tmp_path, effect, animals, options, words):
    with pytest.raises(RiglineError, match=words):
        power(pilot(tmp_path, VALUES[:, :1], np.arange(12) % 2), effect, animals, **options)


@pytest.mark.parametrize("effect", ["drug*session", "Drug x Day", "drug by time", "drug:sessions"])
def test_an_interaction_as_people_write_it_is_not_taken_for_new_groups(tmp_path, effect):
    population = planned(pilot(tmp_path, VALUES), effect, size="3")
    assert (population.term, list(population.between)) == (("drug", "block"), ["drug"])


def beyond_noise(first, second):
    """The root of an unbiased estimate of the squared difference between two groups of equal size."""
    error = (first.var(ddof=1) + second.var(ddof=1)) / len(first)
    return np.sqrt((first.mean() - second.mean()) ** 2 - error)


def test_a_pilots_own_effect_loses_its_sampling_error(tmp_path):
    groups, values = np.arange(12) % 2, np.repeat(VALUES[:6, :1], 2, axis=0)
    with pytest.raises(RiglineError, match="no larger than its noise"):
        planned(pilot(tmp_path, values + 0.1 * groups[:, None], groups), "group")
    values = values + 5 * groups[:, None]
    first, second = planned(pilot(tmp_path, values, groups), "group").means.ravel()
    assert second - first == pytest.approx(beyond_noise(values[1::2], values[::2]))


def test_a_pilot_with_missing_days_loses_the_noise_of_the_values_it_has(tmp_path):
    # The two days are uncorrelated, so each mean has the error of its own values.
    first, second = np.tile([3.0, 3, -3, -3], 6), np.array([3.0, -3, 3, -3] * 3 + [np.nan] * 12)
    before, after = planned(pilot(tmp_path, 50 + np.c_[first, second + 2]), "session").means.ravel()
    error = first.var(ddof=1) / 24 + np.nanvar(second, ddof=1) / 12
    assert after - before == pytest.approx(np.sqrt(2**2 - error), rel=0.02)


def test_the_paragraph_quotes_the_peak_of_an_inverted_u(tmp_path):
    groups = np.arange(12) % 2
    noise = (VALUES[:, :3] - 50) / 1000
    seen = power(pilot(tmp_path, 50 + noise + [0, 30, 2]), "session", "6", runs=100).paragraph
    assert "largest contrast is a difference of 30 (" in seen
    assert "between session 1 and session 2." in seen
    values = 50 + noise + np.outer(groups, [2, 30, -10])
    seen = power(pilot(tmp_path, values, groups), "group:session", "6", runs=100).paragraph
    assert "largest contrast is a difference of 40 (" in seen
    assert "between group g0 and group g1 in the change from session 2 to session 3" in seen


def test_the_paragraph_says_what_a_committee_asks(tmp_path):
    values = VALUES[:, :2] + np.outer(np.arange(12) % 2, [0, 30])
    analysis, change = pilot(tmp_path, values, np.arange(12) % 2), values[:, 1] - values[:, 0]
    seen = power(analysis, "group:session", "6", runs=100).paragraph
    for words in (
        f"a difference of {beyond_noise(change[1::2], change[::2]):.3g} (",
        "between group g0 and group g1 in the change from session 1 to session 2",
        "less the part that sampling error accounts for",
        "two-sided",
        "No smaller number was simulated",
    ):
        assert words in seen
    assert "mixed model" not in seen

    slight = power(analysis, "drug", "6", size="1%", runs=100)
    assert "1% of the pilot's mean" in slight.paragraph
    assert "check its unit" in slight.cautions[0]
    assert "ignores the pilot's group" in slight.cautions[2]


def test_a_pilot_with_no_variance_is_refused(tmp_path):
    with pytest.raises(RiglineError, match="no error variance"):
        power(pilot(tmp_path, np.full((6, 3), 0.1)), "group", "8", size=1)


def test_the_command_writes_the_curve_and_the_paragraph(tmp_path):
    plan = "--measure y --effect drug --size 3sd --animals 5 --runs 100 --missing 0.1"
    arguments = [
        "power",
        "table",
        str(write(tmp_path, VALUES)),
        *plan.split(),
        "--out",
        str(tmp_path / "out"),
    ]
    result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    paragraph = (tmp_path / "out" / "ethics.txt").read_text()
    assert paragraph in result.stdout
    for words in (
        "a pilot of 12 animals",
        "(3.00 SD)",
        "probability of 10%",
        "5 animals in each of 2 groups (10 in all)",
    ):
        assert words in paragraph
    assert pl.read_csv(tmp_path / "out" / "power.csv")["power"].item() > 0.95
    assert (tmp_path / "out" / "figures" / "power.pdf").exists()


def test_a_wide_range_does_not_inflate_the_number_needed(tmp_path):
    """Cohen's tables give 9 in each group for d = 1.5. The range's first two sizes are 2 and 45."""
    plan = power(pilot(tmp_path, VALUES[:, :1]), "drug", "2..300", size="1.5sd", runs=100)
    assert 7 <= plan.needed <= 11


@pytest.mark.parametrize(("slopes", "low", "high"), [(0, 5 / 11, 1.01), (2, 1 / 11, 0.12)])
def test_a_small_pilot_of_many_days_is_about_as_spherical_as_its_population(tmp_path, slopes, low, high):
    """The population's epsilon is 1, or 0.094 with slopes. That of a sample of 6 cannot exceed 5/11."""
    random = np.random.default_rng(0)
    values = random.normal(size=(6, 12)) + slopes * random.normal(size=(6, 1)) * np.arange(12)
    root = planned(pilot(tmp_path, values), "block", size="1").root @ helmert(12).T
    variances = np.linalg.eigvalsh(root.T @ root)
    assert variances.sum() == pytest.approx(np.trace(np.cov(helmert(12) @ values.T)))
    assert low < variances.sum() ** 2 / (variances**2).sum() / 11 < high
