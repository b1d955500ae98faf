"""Probabilistic reversal learning. See docs/methods/reversal.md."""

from typing import Any

import polars as pl

from rigline.events import Events
from rigline.fitting import ModelFamily, intervals_extra
from rigline.paradigms.contract import Paradigm, last_onset
from rigline.paradigms.reversal.measures import measure_sessions
from rigline.paradigms.reversal.scoring import needed_events, score_events
from rigline.paradigms.reversal.screening import KINDS, screen
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.paradigms.reversal.simulation import simulate_session
from rigline.paradigms.reversal.stages import STAGES
from rigline.paradigms.reversal.tables import FORM, read_trials
from rigline.progress import Progress
from rigline.report.document import Findings
from rigline.report.on_request import MODELS, MODELS_EXTRA, PAPER_TESTS, PAPER_TESTS_EXTRA
from rigline.study import Study, Tables


def _family(settings: ReversalSettings) -> ModelFamily[Any]:
    from rigline.paradigms.reversal.models import family

    return family(settings)


class Reversal(Paradigm[ReversalSettings]):
    """Choice between two sides whose odds of a reward reverse, and each animal's sensitivity to feedback."""

    name = "reversal"
    title = "Probabilistic reversal learning"
    version = 2
    settings = ReversalSettings
    headline = "reversals"
    table_forms = (FORM,)
    labels = tuple(kind.label for kind in KINDS)
    models = ("basic", "dual", "fictitious", "random")
    criteria = (ReversalSettings().training_criterion,)
    stages = STAGES
    extras = {  # noqa: RUF012
        "intervals": intervals_extra(_family),
        MODELS: MODELS_EXTRA,
        PAPER_TESTS: PAPER_TESTS_EXTRA,
    }

    def score(self, events: Events, settings: ReversalSettings) -> Tables:
        return score_events(events, settings)

    def trial_end_events(self, settings: ReversalSettings) -> tuple[str, ...]:
        return ("cue_on",)

    def still_needed(self, events: Events, trials: pl.DataFrame, settings: ReversalSettings) -> Events:
        return needed_events(events, last_onset(trials))

    def from_table(self, form: str, table: pl.DataFrame, settings: ReversalSettings) -> Tables:
        return {"trials": read_trials(table)}

    def measure(self, tables: Tables, settings: ReversalSettings) -> Tables:
        return measure_sessions(tables, settings)

    def classify(self, study: Study[ReversalSettings]) -> Tables:
        return screen(study)

    def fit(self, study: Study[ReversalSettings], progress: Progress) -> Tables:
        return _family(study.settings).fit(study, progress)

    def model_family(self, settings: ReversalSettings) -> ModelFamily[Any]:
        return _family(settings)

    def report(self, study: Study[ReversalSettings]) -> Findings:
        from rigline.paradigms.reversal.report import report

        return report(study)

    def simulate(self, animal: int, session: int, settings: ReversalSettings) -> Events:
        return simulate_session(animal, session, settings)


PARADIGM = Reversal()
