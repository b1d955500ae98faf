"""Any trial-based task, declared in its profile. See docs/declared-tasks.md."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from rigline.errors import RiglineError
from rigline.events import Events
from rigline.fitting import ModelFamily
from rigline.paradigms.contract import Paradigm, Preset, last_onset
from rigline.paradigms.stacking import without
from rigline.paradigms.trials.names import refuse_misspelt_names
from rigline.paradigms.trials.presets import load_presets
from rigline.paradigms.trials.resuming import needed_events
from rigline.paradigms.trials.scoring import score_sessions
from rigline.paradigms.trials.settings import TrialsSettings
from rigline.paradigms.trials.simulation import simulate_session
from rigline.progress import Progress
from rigline.report.document import Findings
from rigline.report.on_request import MODELS, MODELS_EXTRA
from rigline.study import Study, Tables


class Trials(Paradigm[TrialsSettings]):
    name = "trials"
    title = "Declared task"
    version = 1
    settings = TrialsSettings
    headline = "trials"
    extras = {MODELS: MODELS_EXTRA}  # noqa: RUF012

    def presets(self) -> list[Preset]:
        return load_presets()

    def headline_of(self, settings: Mapping[str, object]) -> str:
        measures = settings.get("measures")
        first = next(iter(measures), None) if isinstance(measures, dict) else None
        return str(settings.get("headline") or first or self.headline)

    def score(self, events: Events, settings: TrialsSettings) -> Tables:
        return {name: without(table, "session") for name, table in score_sessions([events], settings).items()}

    def score_many(self, sessions: Sequence[Events], settings: TrialsSettings) -> Tables:
        return score_sessions(sessions, settings)

    def has_final_live_trials(self, settings: TrialsSettings) -> bool:
        from rigline.paradigms.trials.parsing import names_in

        columns = [each for each in settings.columns.values() if each.is_derived]
        used = (names_in(each.of) if each.expression else {each.of} for each in columns)
        return all(names.isdisjoint({"trials", *settings.variables}) for names in used)

    def trial_end_events(self, settings: TrialsSettings) -> list[str]:
        return [name.partition(":")[0] for name in (*settings.start, settings.end) if name]

    def still_needed(self, events: Events, trials: pl.DataFrame, settings: TrialsSettings) -> Events | None:
        return needed_events(events, last_onset(trials), settings) if settings.start else None

    def measure(self, tables: Tables, settings: TrialsSettings) -> Tables:
        from rigline.paradigms.trials.measures import measure_sessions

        return measure_sessions(tables, settings)

    def align(self, sessions: pl.DataFrame) -> pl.DataFrame:
        from rigline.paradigms.trials.levels import fill_level_counts

        return fill_level_counts(sessions)

    def check(self, study: Study[TrialsSettings]) -> None:
        refuse_misspelt_names(study.sessions)

    def can_fit(self, settings: Mapping[str, object] | None = None) -> bool:
        return settings is None or bool(settings.get("curves") or settings.get("models"))

    def fit(self, study: Study[TrialsSettings], progress: Progress) -> Tables:
        tables: Tables = {}
        if study.settings.curves:
            from rigline.paradigms.trials.curves import fit_curves

            tables |= fit_curves(study, progress)
        if study.settings.models:
            tables |= self.model_family(study.settings).fit(study, progress)
        return tables

    def model_family(self, settings: TrialsSettings) -> ModelFamily[Any]:
        if not settings.models:
            raise RiglineError("This task has no models. Name its choice and reward in `models`, in [task].")
        from rigline.paradigms.trials.models import choice_family

        return choice_family(settings.models)

    def report(self, study: Study[TrialsSettings]) -> Findings:
        from rigline.paradigms.trials.report import describe

        return describe(study, self.headline_of(study.settings.model_dump()))

    def simulate(self, animal: int, session: int, settings: TrialsSettings) -> Events:
        return simulate_session(animal, session)


PARADIGM = Trials()
