"""The four models of choice (Noworyta-Sokolowska et al. 2019), on the shared fitting engine."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from rigline.fitting import (
    Floats,
    Model,
    ModelFamily,
    Parameter,
    Plan,
    Prior,
    Values,
)
from rigline.fitting.starts import starts_for
from rigline.paradigms.reversal.checks import check_choices
from rigline.paradigms.reversal.choices import choices_of
from rigline.paradigms.reversal.drift import ruled_out_by_drift
from rigline.paradigms.reversal.kernels import Choices
from rigline.paradigms.reversal.likelihoods import Guessing, Learning, WithHabits
from rigline.paradigms.reversal.replay import trial_values
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.paradigms.reversal.starts import survey_starts
from rigline.paradigms.reversal.task import Learner, run_session
from rigline.study import Study

_RATES = {
    "alpha": "learning rate",
    "alpha_pos": "learning rate after a reward",
    "alpha_neg": "learning rate after a loss",
}
_HABITS = {
    each.name: each
    for each in (
        Parameter("side_bias", -10, 10, plausible=(-0.5, 0.5), prior=Prior("identity")),
        Parameter("perseveration", -10, 10, plausible=(0, 1), prior=Prior("identity")),
        Parameter("forgetting", 0, 1, plausible=(0.05, 0.5), knee=0.01, prior=Prior("probit")),
    )
}
_HABIT_STARTS = ((0.05, 0.02), (0.3, 0.1), (0.3, 0.6), (0.8, 0.3))
"""Learning rates and forgetting. Habits can move the optimum far from that of the survey without them."""


def family(settings: ReversalSettings) -> ModelFamily[Choices]:
    """The four models, with the task in which they are simulated."""

    def simulate(model: str, values: Values, plan: Plan, random: np.random.Generator) -> Choices:
        learner = Learner.under(model, values)
        sessions = [run_session(learner, plan.trials, settings, random) for _ in range(plan.sessions)]
        trials = pl.DataFrame(
            [("", day, *trial) for day, session in enumerate(sessions) for trial in session],
            {
                "subject": pl.String,
                "session": pl.Int64,
                "choice": pl.String,
                "reward": pl.Int64,
                "side": pl.String,
            },
            orient="row",
        )
        return choices_of(trials, sides=settings.side_bias)[""]

    return ModelFamily(
        models=reversal_models(settings.beta_max, settings.habits),
        animals=_animals,
        simulate=simulate,
        plan=Plan(settings.screening_sessions, settings.trials),
        checks=lambda study, *rest: check_choices(study.tables["trials"], settings, *rest),
        regressors=lambda study, *rest: trial_values(study.tables["trials"], *rest),
        ruled_out=lambda study: ruled_out_by_drift(study, family(settings), settings.beta_max),
    )


def _animals(study: Study[ReversalSettings]) -> dict[str, Choices]:
    choices = choices_of(study.tables["trials"], sides=study.settings.side_bias)
    return {subject: choices.get(subject, np.empty(0, np.uint8)) for subject in study.subjects["subject"]}


def reversal_models(beta_max: float, added: Sequence[str] = ()) -> tuple[Model[Choices], ...]:
    """The basic, dual, fictitious and random models, each with the habits that are `added`.

    The random model gets them too, or an animal that merely prefers a side would seem to learn.
    """

    def learning(name: str, rates: Sequence[str], mirror: float) -> Model[Choices]:
        alphas = (
            Parameter(rate, 0, 1, plausible=(0.1, 0.9), knee=1e-5, title=_RATES[rate], prior=Prior("probit"))
            for rate in rates
        )
        # Along a ridge only alpha x beta is known, and the alpha would mean nothing without its beta.
        beta = Parameter(
            "beta",
            0,
            beta_max,
            plausible=(min(1, beta_max / 2), min(5, beta_max)),
            knee=0.05,
            keep_vague=True,
            title="inverse temperature",
            prior=Prior("log", mean=1),
        )
        model = Model(
            name=name,
            parameters=(*alphas, beta),
            likelihood=Learning(mirror),
            starts=partial(survey_starts, rates=len(rates), mirror=mirror, beta_max=float(beta_max)),
            nests={"basic": _as_dual} if name == "dual" else {},
        )
        return _with_habits(model, added, mirror)

    guessing = Model(name="random", parameters=(), likelihood=Guessing())
    return (
        learning("basic", ["alpha"], mirror=0.0),
        learning("dual", ["alpha_pos", "alpha_neg"], mirror=0.0),
        learning("fictitious", ["alpha"], mirror=1.0),
        _with_habits(guessing, [name for name in added if name != "forgetting"], mirror=0.0),
    )


def _with_habits(model: Model[Choices], added: Sequence[str], mirror: float) -> Model[Choices]:
    if not added:
        return model
    parameters = (*model.parameters, *(_HABITS[name] for name in added))

    def starts(choices: Choices) -> Floats:
        points = [np.pad(starts_for(model, choices), ((0, 0), (0, len(added))))]
        for rate, forgetting in _HABIT_STARTS if model.parameters else ():
            values = dict.fromkeys(_RATES, rate) | {"beta": 3, "forgetting": forgetting}
            points.append(np.array([[values.get(each.name, 0.0) for each in parameters]]))
        return np.concatenate(points)

    return replace(model, parameters=parameters, likelihood=WithHabits(parameters, mirror), starts=starts)


def _as_dual(basic: Values) -> Values:
    return {**basic, "alpha_pos": basic["alpha"], "alpha_neg": basic["alpha"]}
