"""Head-fixed Go/NoGo, with motivation. See docs/methods/gonogo.md."""

import polars as pl

from rigline.events import Events
from rigline.fitting import ModelFamily, intervals_extra
from rigline.paradigms.contract import Paradigm, last_onset
from rigline.paradigms.gonogo.checks import require_one_scoring, require_some_verdict
from rigline.paradigms.gonogo.measures import measure_sessions
from rigline.paradigms.gonogo.models import MODELS, Licks, family
from rigline.paradigms.gonogo.scoring import needed_events, score_events
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.paradigms.gonogo.simulation import simulate_session
from rigline.paradigms.gonogo.tables import FORMS, read_trials
from rigline.paradigms.gonogo.training import STAGES, classify_training, training_criterion
from rigline.progress import Progress
from rigline.report import on_request
from rigline.report.document import Findings
from rigline.study import Study, Tables


class GoNoGo(Paradigm[GoNoGoSettings]):
    """Licking to one stimulus and not to another, and how motivation changes within a session."""

    name = "gonogo"
    title = "Go/NoGo discrimination"
    version = 3
    settings = GoNoGoSettings
    headline = "d_prime"
    watched = ("window_hit_rate", "window_false_alarm_rate", "motivation")
    table_forms = FORMS
    labels = ("training",)
    models = tuple(model.name for model in MODELS)
    extras = {  # noqa: RUF012
        "intervals": intervals_extra(family),
        on_request.MODELS: on_request.MODELS_EXTRA,
        on_request.PAPER_TESTS: on_request.PAPER_TESTS_EXTRA,
    }
    criteria = (training_criterion(GoNoGoSettings()),)
    stages = STAGES

    def score(self, events: Events, settings: GoNoGoSettings) -> Tables:
        return score_events(events, settings)

    def trial_end_events(self, settings: GoNoGoSettings) -> tuple[str, ...]:
        return ("cue_on",)

    def still_needed(self, events: Events, trials: pl.DataFrame, settings: GoNoGoSettings) -> Events:
        return needed_events(events, last_onset(trials), settings)

    def from_table(self, form: str, table: pl.DataFrame, settings: GoNoGoSettings) -> Tables:
        return read_trials(form, table, settings)

    def measure(self, tables: Tables, settings: GoNoGoSettings) -> Tables:
        return measure_sessions(tables, settings)

    def check(self, study: Study[GoNoGoSettings]) -> None:
        require_one_scoring(study)
        require_some_verdict(study)

    def classify(self, study: Study[GoNoGoSettings]) -> Tables:
        return classify_training(study)

    def fit(self, study: Study[GoNoGoSettings], progress: Progress) -> Tables:
        return family(study.settings).fit(study, progress)

    def model_family(self, settings: GoNoGoSettings) -> ModelFamily[Licks]:
        return family(settings)

    def report(self, study: Study[GoNoGoSettings]) -> Findings:
        from rigline.paradigms.gonogo.report import report_study

        return report_study(study)

    def simulate(self, animal: int, session: int, settings: GoNoGoSettings) -> Events:
        return simulate_session(animal, session, settings)


PARADIGM = GoNoGo()
