"""What a paradigm declares. The command, the services and notebooks all call these same methods.

    events --score--\\
                     measure --> Study --> classify --> fit --> extras --> report
    table --from_table

A paradigm's module is imported wherever sessions are measured, so methods that need numba, SciPy or charts
import them when called.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic

import polars as pl

from rigline.errors import RiglineError
from rigline.events import SECOND, Events
from rigline.hierarchical import HIERARCHICAL
from rigline.paradigms.stacking import stack_sessions
from rigline.progress import Progress
from rigline.report.document import Findings
from rigline.study import Extra, SettingsT, Study, Tables
from rigline.tables.forms import TableForm
from rigline.training.criteria import Criterion
from rigline.training.stages import Stage

if TYPE_CHECKING:
    from rigline.fitting import ModelFamily


@dataclass(frozen=True)
class Preset:
    """A profile to start from. `source` cites the paper whose procedure it follows, and `text` is TOML."""

    name: str
    title: str
    source: str
    text: str


class Paradigm(ABC, Generic[SettingsT]):
    name: str
    title: str
    version: int
    """Raised whenever the same input would give other numbers, which makes the services recompute."""
    settings: type[SettingsT]
    headline: str
    """The column of `sessions` that best sums up a session, shown as the running measure."""
    watched: Sequence[str] = ()
    """More columns of `sessions` to show while one runs. Those that `trials` also has are drawn by trial."""
    table_forms: Sequence[TableForm] = ()
    """The first form whose required columns a table has is the one that it is read as."""
    labels: Sequence[str] = ()
    """The columns of `subjects` that `classify` fills with classes; the first is the default."""
    models: Sequence[str] = ()
    """The names of the models that `fit` fits."""
    criteria: Sequence[Criterion] = ()
    stages: Sequence[Stage] = ()
    """The published course of training. Without it, each of `criteria` is offered as a stage."""
    extras: Mapping[str, Extra[SettingsT]] = {}

    @property
    def all_extras(self) -> Mapping[str, Extra[SettingsT]]:
        """Its `extras`, and the hierarchical fit that every paradigm with a `model_family` gets."""
        if type(self).model_family is Paradigm.model_family:
            return self.extras
        summary = "Fit all animals at once, with the effects of the factors on each parameter (hierarchical)."
        return {**self.extras, HIERARCHICAL: Extra(summary, self._fit_hierarchical)}

    def _fit_hierarchical(self, study: Study[SettingsT], progress: Progress) -> Tables:
        from rigline.hierarchical.analysis import fit_hierarchical

        return fit_hierarchical(self.model_family(study.settings), study, progress, self.labels)

    def headline_of(self, settings: Mapping[str, object]) -> str:
        """The headline for sessions with these settings, as a result stores them."""
        return self.headline

    def presets(self) -> Sequence[Preset]:
        """Profiles for common forms of the task, each with only `paradigm` and its `[task]`."""
        return ()

    def score(self, events: Events, settings: SettingsT) -> Tables:
        """One session's named events as tables, without `subject` and `session`.

        `trials` has a row for each finished trial, numbered by `trial`; while the session is ongoing, a row
        that has appeared never changes. An optional one-row `sessions` holds what only events can tell, and
        in `warning` anything that contradicts the settings. Raises `RiglineError` if the events cannot be
        this task.
        """
        raise RiglineError(f"{self.name} reads tables, not events.")

    def score_many(self, sessions: Sequence[Events], settings: SettingsT) -> Tables:
        """What `score` gives for each of one or more sessions, stacked, with its position in `session`.

        Analyses and the facility call this for finished sessions, so a paradigm can override it to score
        them in one pass. If it raises `RiglineError`, they are scored in smaller groups to find the cause.
        """
        return stack_sessions({at: self.score(each, settings) for at, each in enumerate(sessions)})

    def has_final_live_trials(self, settings: SettingsT) -> bool:
        """Whether `measure` gives a running session's trials their final values.

        If not, the board still shows its measures so far, but its trials are published when it ends.
        """
        return True

    def trial_end_events(self, settings: SettingsT) -> Collection[str]:
        """The events, without labels, on which `score` can give a running session a new trial.

        A live session is scored at once on any of these. A trial that ends in another way appears at the
        session's next routine scoring.
        """
        return ()

    def still_needed(self, events: Events, trials: pl.DataFrame, settings: SettingsT) -> Events | None:
        """Those of a running session's events that `score` needs for the last of its `trials` and later ones.

        With this, a live session is rescored from its last finished trial and its other events are let go.
        None keeps them all. The events must also give the same `sessions` row from now on, except that its
        whole numbers are taken for counts and carried on. See `rigline.events.thinning`.
        """
        return None

    def from_table(self, form: str, table: pl.DataFrame, settings: SettingsT) -> Tables:
        """A user's checked table as the tables that `score` would give, with `subject` and `session`.

        Beside the form's columns the table has `row`, the row in the user's file, for `RowError`.
        """
        return {"trials": table.drop("row")}

    @abstractmethod
    def measure(self, tables: Tables, settings: SettingsT) -> Tables:
        """Add each session's measures to `sessions`, which has a row for every session, and return all.

        It handles many sessions at once, and no session's values depend on another's.
        """

    def align(self, sessions: pl.DataFrame) -> pl.DataFrame:
        """`sessions` rows that were measured apart and stacked, as if they had been measured together.

        Only a paradigm whose columns vary from session to session has anything to fill in.
        """
        return sessions

    def check(self, study: Study[SettingsT]) -> None:
        """Raise `RiglineError` for a mistake in the settings that shows only across all the sessions."""

    def classify(self, study: Study[SettingsT]) -> Tables:
        """Cohort-level classes: columns for `subjects`, and any tables of cutoffs or tests."""
        return {}

    def can_fit(self, settings: Mapping[str, object] | None = None) -> bool:
        """Whether `fit` has work with these settings, as a result stores them. For None: with any at all."""
        return bool(self.models)

    def fit(self, study: Study[SettingsT], progress: Progress) -> Tables:
        """`fits`, and any other tables with a `subject` column. No animal's rows depend on another's."""
        return {}

    def model_family(self, settings: SettingsT) -> "ModelFamily[Any]":
        """The models with what simulates them, for intervals, hierarchical fits and `rigline recover`."""
        raise RiglineError(f"{self.name} has no models.")

    @abstractmethod
    def report(self, study: Study[SettingsT]) -> Findings:
        """Statistics, figures and text, from a study that holds the tables of the stages above."""

    def opening(self, study: Study[SettingsT]) -> Findings:
        """The report's opening, with the sections that hold its figures, from a study that is not yet fitted.

        A paradigm whose fits are slow defines this, so that a page can show the answer while they run.
        """
        raise RiglineError(f"{self.name} has no opening apart from its report.")

    @property
    def opens_before_fitting(self) -> bool:
        """Whether it defines `opening`."""
        return type(self).opening is not Paradigm.opening

    def simulate(self, animal: int, session: int, settings: SettingsT) -> Events | None:
        """A simulated animal's nth session (from 1), the same every time. None if there is no such task."""
        return None


def last_onset(trials: pl.DataFrame) -> int:
    """When the last of some trials began, in microseconds."""
    return round(float(trials["onset"][-1]) * SECOND)
