"""What the report says of mice whose truth is known."""

import numpy as np
import polars as pl
import pytest

from rigline.analysis import analyze
from rigline.paradigms.gonogo import PARADIGM
from rigline.paradigms.gonogo.actor_critic import Agent
from rigline.paradigms.gonogo.segments import kept_trials, measure_thirds
from rigline.paradigms.gonogo.segments import tested_trials as trials_to_test


def mice(agent, animals=8, days=3, trials=150):
    rng = np.random.default_rng(0)
    is_go = rng.random((animals * days, trials)) < 0.5
    run = np.arange(animals * days).repeat(trials)
    columns = {
        "subject": run // days,
        "session": run % days + 1,
        "stimulus": np.where(is_go, "go", "nogo").ravel(),
    }
    return pl.DataFrame(
        columns
        | {
            "trial": np.arange(is_go.size) % trials + 1,
            "response": agent.play(is_go, rng).ravel().astype(int),
        }
    )


@pytest.fixture
def analyzed(tmp_path):
    def run(table, **options):
        table.write_csv(tmp_path / "trials.csv")
        return analyze("gonogo", tmp_path / "trials.csv", **options)

    return run


@pytest.mark.parametrize(("step", "model"), [(0, "biased"), (0.03, "motivated")])
def test_satiation_is_claimed_only_of_mice_that_satiate(analyzed, step, model):
    result = analyzed(mice(Agent(0, 1.5, 0.8, step)))
    assert result.tables["model_comparison"].filter("supported")["model"].item() == model
    p = result.tables["anova"].filter(measure="criterion_by_third", effect="third")["reported_p"].item()
    assert (p < 0.001) == bool(step)
    assert "The animals told the stimuli apart" in result.findings.opening.answer[0]


def test_mice_that_learn_from_day_to_day_are_not_said_to_satiate(analyzed):
    table = mice(Agent(0, 0), days=5)
    log_odds = np.where(table["stimulus"] == "go", 2.5, 3.1 - 1.1 * table["session"].to_numpy())
    licked = np.random.default_rng(1).logistic(size=len(table)) < log_odds
    result = analyzed(table.with_columns(response=licked.astype(int)))
    comparison = result.tables["model_comparison"]
    assert list(PARADIGM.model_family(result.study.settings).ruled_out(result.study)) == ["motivated"]
    assert comparison["model"][0] == "motivated"
    assert comparison.filter("supported")["model"].item() == "biased"


def test_mice_that_seldom_lick_keep_one_criterion_in_the_tested_thirds():
    settings = PARADIGM.settings()
    trials = mice(Agent(0, 0.5, -1.25), animals=1000, days=1, trials=100)
    trials = PARADIGM.measure(
        {"trials": trials, "sessions": trials["subject", "session"].unique()}, settings
    )["trials"]

    def change(choose):
        thirds = measure_thirds(choose(trials, settings), settings)
        means = dict(thirds.group_by("third").agg(pl.col("criterion").mean()).rows())
        return means["final"] - means["initial"]

    assert change(kept_trials) < -0.06
    assert change(trials_to_test) == pytest.approx(0, abs=0.03)


def test_thirds_are_tested_on_the_trials_before_the_last_response(study_of):
    study = study_of("HCpMCHMC", "MC")
    assert trials_to_test(study.tables["trials"], study.settings)["trial"].to_list() == [1, 2, 4, 5]


def test_training_rests_on_the_days_before_a_drug_and_is_compared_on_the_others(analyzed):
    good, bad = ["hit", "CR"] * 20, ["hit", "FA", "miss", "CR"] * 10
    rows = [
        (mouse, day, "drug" if day > 3 else None, outcome)
        for mouse in range(4)
        for day in range(1, 7)
        for outcome in (good if mouse < 2 or day > 3 else bad) + ["miss"] * mouse
    ]
    table = pl.DataFrame(rows, {"subject": int, "session": int, "dose": str, "outcome": str}, orient="row")
    result = analyzed(table, between="training")
    assert result.tables["subjects"]["training"].to_list() == ["trained"] * 2 + ["untrained"] * 2
    assert "leave out the sessions" in result.findings.opening.cautions[0]
    assert result.tables["tested_thirds"]["session"].unique().sort().to_list() == [4, 5, 6]
