"""`--with hierarchical`, from a table to the report, with chains that are too short to trust."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from rigline.analysis import analyze
from rigline.errors import RiglineError
from rigline.fitting import Prior
from rigline.hierarchical import comparison, posterior
from rigline.hierarchical.analysis import fit_hierarchical
from rigline.hierarchical.cohort import arrange
from rigline.hierarchical.findings import hierarchical_findings
from rigline.paradigms import PARADIGMS
from rigline.paradigms.reversal import Reversal
from rigline.paradigms.reversal.models import family
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.paradigms.reversal.task import Learner, run_session
from rigline.report.figures import figures_of
from rigline.sampler import convergence
from rigline.sampler.settings import Sampling
from rigline.study.conditions import only_sessions

FAMILY = family(ReversalSettings())


class PlugIn(Reversal):
    """It has models, and knows nothing of hierarchical fits."""

    extras = {}  # noqa: RUF012

    def model_family(self, settings):
        return replace(FAMILY, models=FAMILY.models[::3])


@pytest.fixture(scope="module")
def trials():
    """The drug cuts beta from 6 to 1.5."""
    random, rows = np.random.default_rng(0), []
    for rat in range(6):
        for session, (drug, beta) in enumerate((("saline", 6), ("drug", 1.5)), 1):
            played = run_session(
                Learner(alpha_pos=0.5, alpha_neg=0.5, beta=beta), 90, ReversalSettings(), random
            )
            rows += [(f"R{rat}", "ab"[rat % 2] if rat else None, drug, session, *each) for each in played]
    names = ["subject", "group", "treatment", "session", "choice", "reward", "correct_side"]
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)


@pytest.fixture
def analysed(tmp_path, monkeypatch):
    monkeypatch.setattr(posterior, "ATTEMPTS", ((0.9, Sampling(chains=2, draws=100, warmup=80)),))
    monkeypatch.setattr(comparison, "_DRAWS", 100)

    def run(table, **options):
        table.write_csv(tmp_path / "trials.csv")
        return analyze(PlugIn(), tmp_path / "trials.csv", **options)

    return run


def test_a_drugs_effect_is_found_with_every_table_and_figure(analysed, trials, monkeypatch):
    monkeypatch.setattr(convergence, "MIN_ESS", 10)
    monkeypatch.setattr(convergence, "MAX_RHAT", 1.2)
    result = analysed(trials, between="group", extras=["hierarchical"])
    tables = result.tables
    assert tables["hierarchical"].columns[:7] == ["model", "parameter", "term", "mean", "sd", "low", "high"]
    effect = tables["hierarchical"].filter(parameter="beta", term="treatment").row(0, named=True)
    assert 0 < effect["low"] < np.log(6 / 1.5) < effect["high"]
    assert 0 < effect["own_low"] < 6 - 1.5 < effect["own_high"]
    assert any("(saline − drug) on the inverse temperature" in text for text in result.findings.results)
    assert (
        "effect of treatment (saline − drug) on the inverse temperature" in result.findings.opening.answer[-1]
    )
    assert (
        "not in the hierarchical fits: it has no group" in tables["exclusions"].filter(subject="R0")["reason"]
    )
    assert len(tables["hierarchical_animals"]) == 5 * 2 * 2
    assert len(tables["hierarchical_trials"]) == 5 * 2 * 90
    guessing = tables["hierarchical_models"].filter(model="random").row(0, named=True)
    assert (guessing["elpd"], guessing["chosen"]) == (pytest.approx(-900 * np.log(2)), False)
    assert tables["hierarchical_checks"]["outside"].mean() < 0.15
    drawn = [each.chart.to_dict() for name, each in figures_of(result.findings).items() if "hierarch" in name]
    assert len(drawn) == 4


def test_a_model_that_is_ruled_out_is_passed_over(analysed, trials, monkeypatch):
    monkeypatch.setattr(convergence, "MIN_ESS", 10)
    monkeypatch.setattr(convergence, "MAX_RHAT", 1.2)
    # The rats learn, so they are predicted far better by the basic model than by one that can hardly learn.
    basic = FAMILY.models[0]
    alpha, beta = basic.parameters
    stuck = replace(
        basic, name="stuck", parameters=(replace(alpha, prior=Prior("probit", -5, 0.1, 0.1)), beta)
    )
    rivals = replace(FAMILY, models=(basic, stuck), ruled_out=lambda _: {"basic": "of drift"})
    tables = fit_hierarchical(rivals, analysed(trials).study)
    compared = tables["hierarchical_models"]
    assert compared["model", "chosen"].rows() == [("basic", False), ("stuck", True)]
    assert compared["elpd_diff"][0] > 0
    assert "hierarchical_trials_basic" in tables
    answer = hierarchical_findings(tables, rivals.models).opening
    assert answer.answer[0].startswith("In the hierarchical stuck model")
    assert "The basic model predicts best but is not supported, because of drift." in answer.cautions


def test_chains_that_have_not_converged_give_no_estimate(analysed, trials):
    result = analysed(trials, extras=["hierarchical"])
    assert {name for name in result.tables if "hierarchical" in name} == {
        "hierarchical_models",
        "hierarchical_notes",
    }
    assert result.findings.results[-1].endswith("no model's chains converged, so there are no estimates.")
    assert result.findings.opening.answer[-1] == result.findings.results[-1]


def test_an_empty_cell_is_named(analysed, trials):
    lacking = trials.filter((pl.col("group") == "a") | (pl.col("treatment") == "saline"))
    notes = arrange(FAMILY, analysed(lacking, between="group").study).notes
    assert any("(b, drug)" in note for note in notes)


def test_factors_that_are_not_crossed_become_one(analysed, trials):
    staged = trials.with_columns(phase=pl.col("session").replace_strict({1: "baseline", 2: "test"}))
    cohort = arrange(FAMILY, analysed(staged).study)
    assert cohort.layout.levels == {"phase+treatment": ["baseline, saline", "test, drug"]}
    assert "cannot be told apart" in cohort.notes[0]


def test_a_blank_is_not_the_level_that_a_lab_calls_none(analysed, trials):
    blank = (pl.col("subject") < "R2") & (pl.col("treatment") == "saline")
    named = trials.with_columns(treatment=pl.when(~blank).then(pl.col("treatment").replace("saline", "none")))
    levels = arrange(FAMILY, analysed(named, within="treatment").study).layout.levels
    assert set(levels["treatment"]) == {"(blank)", "none", "drug"}


def test_groups_that_ran_on_different_days_are_not_compared(analysed, trials):
    study = analysed(trials.drop("treatment"), between="group").study
    assert (arrange(FAMILY, study).notes, list(arrange(FAMILY, study).layout.levels)) == ([], ["group"])
    shorter = only_sessions(
        study, study.sessions.filter(pl.col("subject").is_in(["R2", "R4"]).not_() | (pl.col("session") == 1))
    )
    cohort = arrange(FAMILY, shorter)
    [note] = cohort.notes
    assert (cohort.layout.levels, note.startswith("No effect of group is estimated")) == ({}, True)
    assert "lacks session 2" in note


def test_too_few_animals_and_a_paradigm_without_models_are_refused(analysed, trials):
    with pytest.raises(RiglineError, match=r"at least 3 animals .* there are 2"):
        analysed(trials.filter(pl.col("subject") < "R2"), extras=["hierarchical"])
    assert "hierarchical" not in PARADIGMS.get("operant").all_extras
