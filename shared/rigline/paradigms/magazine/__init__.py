"""Conditioned magazine approach, with each animal's PC1. See docs/methods/magazine.md."""

from collections.abc import Mapping

import polars as pl

from rigline.events import Events
from rigline.paradigms.contract import Paradigm, last_onset
from rigline.paradigms.magazine import tables
from rigline.paradigms.magazine.components import fit_components
from rigline.paradigms.magazine.measures import choose_trials, measure_sessions
from rigline.paradigms.magazine.scoring import needed_events, score_session
from rigline.paradigms.magazine.settings import MagazineSettings
from rigline.paradigms.magazine.simulation import simulate_session
from rigline.progress import Progress
from rigline.report.document import Findings
from rigline.report.on_request import PAPER_TESTS, PAPER_TESTS_EXTRA
from rigline.study import Extra, Study, Tables
from rigline.training.stages import Stage


def _bootstrap(study: Study[MagazineSettings], progress: Progress) -> Tables:
    from rigline.paradigms.magazine.bootstrap import bootstrap

    return bootstrap(study, progress)


class Magazine(Paradigm[MagazineSettings]):
    """Cues predict food or nothing, and learning shows in how the animal approaches the food magazine."""

    name = "magazine"
    title = "Conditioned magazine approach"
    version = 2
    settings = MagazineSettings
    headline = "entries"
    stages = (
        Stage(name="magazine training", min_sessions=1),
        Stage(name="discrimination", paradigm="magazine", min_sessions=8),
    )
    table_forms = (tables.FORM,)
    extras: Mapping[str, Extra[MagazineSettings]] = {
        "bootstrap": Extra(
            "Intervals for PC1, resampling animals and trials and refitting each PCA.", _bootstrap
        ),
        PAPER_TESTS: PAPER_TESTS_EXTRA,
    }

    def score(self, events: Events, settings: MagazineSettings) -> Tables:
        return score_session(events, settings)

    def trial_end_events(self, settings: MagazineSettings) -> tuple[str, ...]:
        return ("reward_off" if settings.is_training else "cue_off", "magazine_out")

    def still_needed(self, events: Events, trials: pl.DataFrame, settings: MagazineSettings) -> Events:
        return needed_events(events, last_onset(trials), trials["cue_duration"][-1], settings)

    def from_table(self, form: str, table: pl.DataFrame, settings: MagazineSettings) -> Tables:
        return tables.from_table(table, settings)

    def measure(self, tables: Tables, settings: MagazineSettings) -> Tables:
        return measure_sessions(tables)

    def classify(self, study: Study[MagazineSettings]) -> Tables:
        trials, _ = choose_trials(study)
        return {"subjects": fit_components(trials, study.settings).subjects} if len(trials) else {}

    def report(self, study: Study[MagazineSettings]) -> Findings:
        from rigline.paradigms.magazine.report import report

        return report(study)

    def simulate(self, animal: int, session: int, settings: MagazineSettings) -> Events:
        return simulate_session(animal, session, settings)


PARADIGM = Magazine()
