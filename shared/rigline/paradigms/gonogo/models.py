"""The Actor-Critic models as the fitting engine takes them, and what they predict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.fitting import (
    Derivatives,
    Floats,
    Gradients,
    Likelihood,
    Model,
    ModelFamily,
    Parameter,
    Plan,
    Prior,
    Values,
    optimum_of,
    rows_at,
)
from rigline.paradigms.gonogo.actor_critic import Agent, Flags, LickHistory, logistic
from rigline.paradigms.gonogo.detection import IS_GO, IS_NOGO, RESPONDED, pooled_rates
from rigline.paradigms.gonogo.predictions import check_thirds, trial_values
from rigline.paradigms.gonogo.satiation import ruled_out_by_hits
from rigline.paradigms.gonogo.segments import kept_trials, third_of
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import split_by_condition

PAPER_MICE = {"hit_rate": (0.76, 0.60, 0.29), "false_alarm_rate": (0.58, 0.21, 0.04)}
"""By thirds: the means of 15 mice in Berditchevskaia, Cazé & Schultz (2016), Figure 2c."""

_SIMULATED_SESSIONS = 2000
_LEARNING = (
    Parameter("learning_rate", 0, 1, plausible=(0.01, 0.2), knee=0.01, prior=Prior("probit")),
    Parameter("initial_value", -5, 10, plausible=(0, 3), prior=Prior("identity", mean=1, sd=2, effect_sd=1)),
)
_BIAS = Parameter("initial_motivation", -5, 5, plausible=(0.5, 1.5), prior=Prior("identity"))
_SATIATION = Parameter(
    "motivation_step", 0, 1, plausible=(0.02, 0.08), knee=0.01, prior=Prior("probit", mean=-2)
)


@dataclass(frozen=True)
class Licks:
    """One animal's trials, of all its sessions."""

    history: LickHistory
    licked: Floats

    @cached_property
    def for_kernel(self) -> tuple[NDArray[np.uint32], Floats]:
        history = self.history
        return history.licks.astype(np.uint32), np.array([history.reward, history.hits, self.licked])


class _Likelihood(Likelihood[Licks]):
    def count(self, data: Licks) -> int:
        return len(data.licked)

    def derivatives(self, data: Licks, points: Floats, parameters: Sequence[Parameter]) -> Derivatives:
        return _kernel()(*data.for_kernel, points)

    def gradients(self, datasets: Sequence[Licks], parameters: Sequence[Parameter]) -> Gradients:
        from rigline.paradigms.gonogo.kernel import gradients

        licks, trials = zip(*(data.for_kernel for data in datasets), strict=True)
        edges = np.cumsum([0, *map(len, licks)])
        return partial(gradients, np.concatenate(licks), np.concatenate(trials, axis=None), edges)


@cache
def _kernel() -> Callable[..., Derivatives]:
    """Loaded by the first fit, as measuring and simulating need no numba."""
    from rigline.paradigms.gonogo.kernel import derivatives

    return derivatives


def _starts(licks: Licks, size: int) -> Floats:
    """At any one learning rate the model is a logistic regression, which has a single optimum."""
    rates = (0.0, 0.01, 0.05, 0.25, 0.9)
    return np.array([(rate, 2.0, 0.0, 0.0)[:size] for rate in rates])


_LIKELIHOOD = _Likelihood()
MODELS = (
    Model(name="plain", parameters=_LEARNING, likelihood=_LIKELIHOOD, starts=lambda licks: _starts(licks, 2)),
    # The motivated model must beat this one, or a mouse that merely likes to lick would seem to satiate.
    Model(
        name="biased",
        title="constant-bias",
        parameters=(*_LEARNING, _BIAS),
        likelihood=_LIKELIHOOD,
        nests={"plain": lambda values: {**values, "initial_motivation": 0.0}},
        starts=lambda licks: _starts(licks, 3),
    ),
    Model(
        name="motivated",
        parameters=(*_LEARNING, _BIAS, _SATIATION),
        likelihood=_LIKELIHOOD,
        nests={"biased": lambda values: {**values, "motivation_step": 0.0}},
        starts=lambda licks: _starts(licks, 4),
    ),
)


def family(settings: GoNoGoSettings) -> ModelFamily[Licks]:
    """The plain, biased and motivated models."""
    return ModelFamily(
        models=MODELS,
        animals=_animals,
        simulate=_simulate,
        plan=Plan(4, settings.model_trials),
        checks=lambda study, _, draws, random: check_thirds(_fitted_trials(study), draws, random),
        regressors=lambda study, _, values: trial_values(_fitted_trials(study), values),
        ruled_out=ruled_out_by_hits,
    )


def _with_history(trials: pl.DataFrame) -> pl.DataFrame:
    """Add each trial's `LickHistory`, which starts afresh in each session."""

    def before(happened: pl.Expr) -> pl.Expr:
        count = happened.cast(pl.Int64)
        return count.cum_sum().over("run") - count

    return trials.with_columns(
        is_go=IS_GO, hits=before(IS_GO & RESPONDED), false_alarms=before(IS_NOGO & RESPONDED)
    )


def _fitted_trials(study: Study[GoNoGoSettings]) -> pl.DataFrame:
    return _with_history(kept_trials(study.tables["trials"], study.settings))


def _licks(trials: pl.DataFrame) -> Licks:
    return Licks(LickHistory.of(trials), trials["response"].cast(pl.Float64).to_numpy())


def _animals(study: Study[GoNoGoSettings]) -> Mapping[str, Licks]:
    trials = _fitted_trials(study)
    by_subject = trials.partition_by("subject", as_dict=True)
    return {name: _licks(by_subject.get((name,), trials.clear())) for name in study.subjects["subject"]}


def _play(agent: Agent, plan: Plan, rng: np.random.Generator) -> pl.DataFrame:
    is_go: Flags = rng.random((plan.sessions, plan.trials)) < 0.5
    run, place = np.indices(is_go.shape).reshape(2, -1)
    licked = agent.play(is_go, rng).ravel().astype(np.int64)
    stimulus = pl.Series(["nogo", "go"]).gather(is_go.ravel().astype(np.int64))
    return pl.DataFrame({"run": run, "place": place, "stimulus": stimulus, "response": licked})


def _simulate(model: str, values: Values, plan: Plan, rng: np.random.Generator) -> Licks:
    return _licks(_with_history(_play(Agent(**values), plan, rng)))


def simulate_thirds(settings: GoNoGoSettings) -> pl.DataFrame:
    """The rates by thirds of the paper's two models, with the settings' parameters, over many sessions."""
    plain = Agent(settings.learning_rate, settings.initial_value)
    motivated = Agent(*plain[:2], settings.initial_motivation, settings.motivation_step)
    plan = Plan(_SIMULATED_SESSIONS, settings.model_trials)
    return pl.concat(
        _play(agent, plan, np.random.default_rng(0))
        .group_by(model=pl.lit(name), third=third_of(pl.col("place"), pl.lit(plan.trials)))
        .agg(pooled_rates())
        .sort("third")
        for name, agent in (("plain", plain), ("motivated", motivated))
    )


def distance(thirds: pl.DataFrame, other: pl.DataFrame | Mapping[str, tuple[float, ...]]) -> float:
    """The Euclidean distance between two sets of hit and false-alarm rates by thirds."""
    return float(np.linalg.norm([thirds[rate].to_numpy() - np.array(other[rate]) for rate in PAPER_MICE]))


def fitted_probabilities(study: Study[GoNoGoSettings]) -> pl.DataFrame:
    """Each fitted trial, with a column for each model: its P(lick), given the animal's earlier trials."""
    fits = study.tables["fits"]
    parts = [
        own for levels, part in split_by_condition(study) for own in _fitted(part, rows_at(fits, levels))
    ]
    return pl.concat(parts).sort(SESSION_KEYS, maintain_order=True)


def _fitted(study: Study[GoNoGoSettings], fits: pl.DataFrame) -> list[pl.DataFrame]:
    trials = _fitted_trials(study)
    optima = {(row["subject"], row["model"]): optimum_of(row) for row in fits.to_dicts()}

    def predict(own: pl.DataFrame, model: str) -> pl.Series:
        values = optima.get((own["subject"][0], model))
        if values is None:
            return pl.Series(model, [None] * len(own), pl.Float64)
        return pl.Series(model, logistic(Agent(**values).log_odds(_licks(own).history)))

    return [
        own.with_columns(predict(own, model.name) for model in MODELS)
        for own in trials.partition_by("subject")
    ]
