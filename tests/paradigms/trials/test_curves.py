"""Curves through points that lie on them, and a simulated cohort's report."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.stats import binom, norm

from rigline import analyze
from rigline.errors import RiglineError
from rigline.events import SECOND
from rigline.paradigms.trials.shapes import SHAPES, Points
from rigline.paradigms.trials.simulation import simulate_session


def fit(shape, x, y, n=1):
    return SHAPES[shape].fit(
        Points(np.array(x, float), np.array(y, float), np.full(len(x), float(n)), max(y))
    )


def test_a_hyperbola_and_the_area_under_its_points():
    found = fit("hyperbolic", [0, 10, 30], [90, 45, 22.5])
    assert (found["amplitude"], found["k"]) == pytest.approx((90, 0.1))
    assert found["area"] == pytest.approx((10 * 67.5 + 20 * 33.75) / 30)
    assert fit("hyperbolic", [0, 10, 30], [0, 0, 0]) == {"area": 0}


@pytest.mark.parametrize("direction", [1, -1])
def test_a_psychometric_curve_is_at_the_likelihoods_maximum(direction):
    x, right = np.array([-100, -25, -12, -6, 0, 6, 12, 25, 100]), np.array([5, 9, 22, 30, 44, 61, 70, 86, 90])

    def nll(values):
        bias, width, low, high = values
        return -binom.logpmf(right, 100, low + (1 - low - high) * norm.cdf(x, bias, width)).sum()

    bias, *others = minimize(nll, [0, 15, 0.05, 0.1], method="Nelder-Mead", tol=1e-10).x
    found = fit("psychometric", (direction * x)[::direction], right[::direction], n=100)
    names = "bias", "threshold", "lapse_low", "lapse_high"
    assert [found[name] for name in names] == pytest.approx([direction * bias, *others], rel=1e-3)


def test_a_demand_curve_and_the_price_at_which_spending_peaks():
    def demand(price):
        return 40 * 10 ** (2 * (np.exp(-0.0005 * 40 * price) - 1))

    prices, fine = np.array([1, 3, 10, 30, 100]), np.linspace(1, 40, 40_000)
    found = fit("demand", prices, demand(prices))
    peak = (fine * demand(fine)).argmax()
    expected = 40, 0.0005, fine[peak], fine[peak] * demand(fine[peak])
    assert (found["q0"], found["alpha"], found["p_max"], found["o_max"]) == pytest.approx(expected, rel=1e-3)


TASK = """
paradigm = "trials"
[task]
start = "cue_on"
[task.columns]
choice = { label = "lever_press" }
forced = "(trial - 1) % 12 < 2"
delay = "case floor((trial - 1) / 12) when 0 then 0 when 1 then 5 when 2 then 10 when 3 then 20 else 40 end"
[task.measures]
percent_large = { mean = "100 * (choice = 'large')", where = "not forced", by = "delay" }
omissions = { count = "choice is null" }
[task.curves]
discounting = { fit = "hyperbolic", measure = "percent_large" }
"""


def test_a_cohorts_report_finds_the_group_that_discounts_faster(tmp_path):
    """Simulated animals 0, 4, 8 and 12 have k = 0.05, and 3, 7, 11 and 15 have k = 0.205."""
    groups = {animal: "steep" if animal % 4 else "shallow" for animal in (0, 4, 8, 12, 3, 7, 11, 15)}
    rows = [
        (f"R{animal}", day, time / SECOND, events.names[code])
        for animal in groups
        for day in range(1, 5)
        for events in [simulate_session(animal, day)]
        for time, code in zip(events.times, events.codes, strict=True)
    ]
    pl.DataFrame(rows, ["subject", "session", "time_s", "event"], orient="row").write_csv(
        tmp_path / "events.csv"
    )
    (tmp_path / "animals.csv").write_text(
        "subject,group\n" + "".join(f"R{a},{g}\n" for a, g in groups.items())
    )
    (tmp_path / "task.toml").write_text(TASK)
    options = {"profile": tmp_path / "task.toml", "subjects": tmp_path / "animals.csv", "between": "group"}
    result = analyze("trials", tmp_path / "events.csv", **options)
    fits = result.tables["curve_discounting"].join(result.study.subjects, "subject")
    rates = dict(fits.group_by("group").agg(10 ** pl.col("log10_k").mean()).rows())
    assert rates == pytest.approx({"shallow": 0.05, "steep": 0.205}, rel=0.3)
    assert "Percent large differed by group" in result.findings.opening.answer[0]
    assert "Discount rate" in result.write(tmp_path / "out").read_text()
    [rows] = result.figures["curve_discounting"].to_dict()["datasets"].values()
    drawn = pl.DataFrame(rows, infer_schema_length=None).filter(dot=True, colour="steep", x=40)
    steep = result.tables["curve_discounting_points"].join(fits.filter(group="steep"), "subject", "semi")
    assert drawn["y"].item() == pytest.approx(steep.filter(x=40)["y"].mean())
    legend = result.figures["curve_discounting"].to_dict()["layer"][0]["encoding"]["color"]["title"]
    assert legend == "Group"
    with pytest.raises(RiglineError, match=r'column of the trials.* by = "delay"'):
        analyze("trials", tmp_path / "events.csv", **options, within="Delay")


def test_an_animal_that_stays_under_one_percent_is_not_read_as_shares(tmp_path):
    presses = {"keen": [0, 50, 150, 200], "idle": [0, 0, 1, 2]}
    rows = [
        f"{animal},1,{10 * (200 * level + trial) + delay},{event}\n"
        for animal, counts in presses.items()
        for level, count in enumerate(counts)
        for trial in range(200)
        for delay, event in enumerate(["cue_on", "lever_press" if trial < count else "magazine_in"])
    ]
    (tmp_path / "events.csv").write_text("subject,session,time_s,event\n" + "".join(rows))
    (tmp_path / "task.toml").write_text("""
        paradigm = "trials"
        task.start = "cue_on"
        task.columns = { pressed = { any = "lever_press" }, strength = "floor((trial - 1) / 200)" }
        task.measures.percent = { mean = "100 * pressed", by = "strength" }
        task.curves.seen = { fit = "psychometric", measure = "percent" }
    """)
    result = analyze("trials", tmp_path / "events.csv", profile=tmp_path / "task.toml")
    assert result.tables["curve_seen"]["scale"].to_list() == [100, 100]
