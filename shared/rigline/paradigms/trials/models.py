"""The reversal paradigm's learning models, fitted to a declared task's choices and rewards."""

from dataclasses import replace

import numpy as np
import polars as pl

from rigline.errors import RiglineError
from rigline.fitting import ModelFamily
from rigline.paradigms.reversal.checks import check_choices
from rigline.paradigms.reversal.choices import choices_of
from rigline.paradigms.reversal.drift import ruled_out_by_drift
from rigline.paradigms.reversal.kernels import Choices
from rigline.paradigms.reversal.models import family
from rigline.paradigms.reversal.replay import trial_values
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.paradigms.trials.settings import ChoiceModels, TrialsSettings
from rigline.paradigms.trials.vectors import Vector
from rigline.study import SESSION_KEYS, Study
from rigline.text.wording import some_of


def choice_family(columns: ChoiceModels) -> ModelFamily[Choices]:
    """The basic, dual, fictitious and random models, which take their data from these columns."""
    settings = ReversalSettings(**columns.model_dump(exclude={"choice", "reward", "forced"}))

    def made(study: Study[TrialsSettings]) -> pl.DataFrame:
        return _choices(study.tables["trials"], columns)

    def animals(study: Study[TrialsSettings]) -> dict[str, Choices]:
        choices = choices_of(made(study), sides=settings.side_bias)
        return {subject: choices.get(subject, np.empty(0, np.uint8)) for subject in study.subjects["subject"]}

    return replace(
        family(settings),
        animals=animals,
        checks=lambda study, *rest: check_choices(made(study), settings, *rest),
        regressors=lambda study, *rest: trial_values(made(study), *rest),
        ruled_out=lambda study: ruled_out_by_drift(study, choice_family(columns), settings.beta_max),
    )


def _choices(trials: pl.DataFrame, columns: ChoiceModels) -> pl.DataFrame:
    """The trials that have a free choice, with a `reward` of 1 or 0. An empty reward is none."""
    if (forced := columns.forced or "forced") in trials:
        trials = trials.filter(Vector.of_series(trials[forced]).truth != 1)
    made = trials.select(*SESSION_KEYS, "trial", choice=columns.choice, reward=columns.reward).drop_nulls(
        "choice"
    )
    if len(many := made.filter(pl.col("choice").n_unique().over(SESSION_KEYS) > 2)):
        subject, session = many.select(SESSION_KEYS).row(0)
        options = many.filter(subject=subject, session=session)["choice"].unique().sort().cast(pl.String)
        raise RiglineError(
            f"The models choose between two options, but {columns.choice} has {some_of(options)} in "
            f"session {session} of {subject}. Make it empty on an omission, as with nullif."
        )
    amounts = made["reward"].cast(pl.Float64, strict=False)
    if amounts.count() < made["reward"].count():
        raise RiglineError(
            f"The models need {columns.reward} to be true or false, or a number, and it has words. "
            "Make a column such as \"outcome = 'win'\"."
        )
    return made.with_columns(reward=(amounts.fill_null(0) > 0).cast(pl.Int64))
