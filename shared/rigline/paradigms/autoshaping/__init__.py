"""Autoshaping: sign- and goal-tracking. See docs/methods/autoshaping.md."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from rigline.events import Events
from rigline.fitting import ModelFamily, intervals_extra
from rigline.paradigms.autoshaping import phenotypes, tables
from rigline.paradigms.autoshaping.checks import require_stated_lever
from rigline.paradigms.autoshaping.measures import measure_sessions
from rigline.paradigms.autoshaping.scoring import needed_events, score_session
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.paradigms.contract import Paradigm, last_onset
from rigline.progress import Progress
from rigline.report.document import Findings
from rigline.report.on_request import MODELS, MODELS_EXTRA, PAPER_TESTS, PAPER_TESTS_EXTRA
from rigline.study import Extra, Study, Tables
from rigline.training.stages import Stage


def _family(settings: AutoshapingSettings) -> ModelFamily[Any]:
    from rigline.paradigms.autoshaping.fits import heidi_family

    return heidi_family(settings)


def _hurdle(study: Study[AutoshapingSettings], progress: Progress) -> Tables:
    from rigline.paradigms.autoshaping.hurdle import hurdle_tables

    return hurdle_tables(study, progress)


class Autoshaping(Paradigm[AutoshapingSettings]):
    """A lever predicts food. The PavCA index says whether an animal goes to the lever or the food."""

    name = "autoshaping"
    title = "Autoshaping: sign- and goal-tracking"
    version = 3
    settings = AutoshapingSettings
    headline = "pavca_index"
    table_forms = tables.FORMS
    labels = phenotypes.LABELS
    stages = (Stage(name="pre-training"), Stage(name="conditioning", paradigm="autoshaping", min_sessions=6))
    models = ("heidi", "heidi_rc")
    extras: Mapping[str, Extra[AutoshapingSettings]] = {
        "intervals": intervals_extra(_family),
        "hurdle": Extra("Bayesian hurdle-lognormal mixed models of the response rates.", _hurdle),
        MODELS: MODELS_EXTRA,
        PAPER_TESTS: PAPER_TESTS_EXTRA,
    }

    def score(self, events: Events, settings: AutoshapingSettings) -> Tables:
        return score_session(events, settings)

    def trial_end_events(self, settings: AutoshapingSettings) -> tuple[str, ...]:
        return ("cue_off",)

    def still_needed(self, events: Events, trials: pl.DataFrame, settings: AutoshapingSettings) -> Events:
        return needed_events(events, last_onset(trials))

    def from_table(self, form: str, table: pl.DataFrame, settings: AutoshapingSettings) -> Tables:
        return tables.from_table(form, table, settings)

    def measure(self, tables: Tables, settings: AutoshapingSettings) -> Tables:
        return measure_sessions(tables)

    def check(self, study: Study[AutoshapingSettings]) -> None:
        require_stated_lever(study)

    def classify(self, study: Study[AutoshapingSettings]) -> Tables:
        return phenotypes.classify_animals(study)

    def fit(self, study: Study[AutoshapingSettings], progress: Progress) -> Tables:
        return _family(study.settings).fit(study, progress) if "epochs" in study.tables else {}

    def model_family(self, settings: AutoshapingSettings) -> ModelFamily[Any]:
        return _family(settings)

    def report(self, study: Study[AutoshapingSettings]) -> Findings:
        from rigline.paradigms.autoshaping.report import autoshaping_findings

        return autoshaping_findings(study)

    def opening(self, study: Study[AutoshapingSettings]) -> Findings:
        from rigline.paradigms.autoshaping.report import opening_findings

        return opening_findings(study)

    def simulate(self, animal: int, session: int, settings: AutoshapingSettings) -> Events:
        from rigline.paradigms.autoshaping.simulation import simulate_session

        return simulate_session(animal, session, settings)


PARADIGM = Autoshaping()
