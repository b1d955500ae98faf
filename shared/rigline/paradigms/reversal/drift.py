"""Whether a richer model's lead over the basic one is more than a change of beta from day to day.

An animal in training chooses more keenly each day. Fitted with one beta, it seems to have two learning rates.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from rigline.fitting import Floats, Model, ModelFamily, Values, optimum_of
from rigline.fitting.comparison import compare_models
from rigline.fitting.fits import rows_at
from rigline.paradigms.reversal.kernels import FIRST, Choices
from rigline.paradigms.reversal.likelihoods import habit_odds, value_leads
from rigline.study import Study

RICHER = ("dual", "fictitious")
_NEWTON_STEPS = 4
_MOST_LOG_ODDS = 700
"""Beyond this, `exp` overflows."""


def ruled_out_by_drift(study: Study[Any], family: ModelFamily[Choices], beta_max: float) -> dict[str, str]:
    """If a richer model leads in the study's `fits`, those that drift rules out, each with the reason."""
    fits = study.tables["fits"].drop_nulls("nll")
    if fits.is_empty() or _supported(fits, family.models) not in RICHER:
        return {}
    parts = [(family.animals(part), rows_at(fits, at)) for at, part in family.conditions(study)]
    reason = "it did not lead when each animal was fitted with an inverse temperature for each session"
    return dict.fromkeys(lost_to_drift(parts, family.models, beta_max), reason)


def _supported(fits: pl.DataFrame, models: Sequence[Model[Choices]]) -> str:
    return str(compare_models(fits, models).filter("supported")["model"].item())


def lost_to_drift(
    parts: Iterable[tuple[Mapping[str, Choices], pl.DataFrame]],
    models: Sequence[Model[Choices]],
    beta_max: float,
) -> list[str]:
    """The richer models that are not supported once each session has its own beta.

    `parts` has each condition's choices by animal, with its rows of `fits`.
    """
    refits = []
    for choices, fits in parts:
        learners = fits.drop_nulls("nll").filter(pl.col("model") != "random")
        optima = {(row["subject"], row["model"]): optimum_of(row) or {} for row in learners.to_dicts()}
        lowest = [
            min(
                _nll_with_daily_beta(choices[subject], model, each, beta_max)
                for each in _candidates(optima, subject, model)
            )
            for subject, model in optima
        ]
        nll = pl.Series(lowest, dtype=pl.Float64)
        refits.append(learners.with_columns(nll=nll, aic=pl.col("aic") + 2 * (nll - pl.col("nll"))))
    supported = _supported(pl.concat(refits), models)
    return [name for name in RICHER if name != supported]


def _candidates(optima: Mapping[tuple[str, str], Values], subject: str, model: str) -> list[Values]:
    """A model's own optimum. Drift also misleads the basic model's rate, so it may try the dual model's."""
    own, dual = optima[subject, model], optima[subject, "dual"]
    borrowed = (dual["alpha_pos"], dual["alpha_neg"]) if model == "basic" else ()
    return [own, *({**own, "alpha": rate, "beta": dual["beta"]} for rate in borrowed)]


def _nll_with_daily_beta(choices: Choices, model: str, values: Values, beta_max: float) -> float:
    """The learning rates are held, so each session is a logistic regression with one slope."""
    leads, habit = value_leads(choices, model, values), habit_odds(choices, values)
    firsts = np.flatnonzero(choices & FIRST)
    lengths, beta = np.diff(firsts, append=len(choices)), np.full(len(firsts), values["beta"])

    def odds_of_other_choice() -> Floats:
        return np.asarray(np.exp(np.minimum(-beta.repeat(lengths) * leads - habit, _MOST_LOG_ODDS)))

    for _ in range(_NEWTON_STEPS):
        odds = odds_of_other_choice()
        pull = leads * odds / (1 + odds)
        slope, curvature = np.add.reduceat(pull, firsts), np.add.reduceat(pull * (leads - pull), firsts)
        # A step may at most triple beta or cut it to a third, as Newton's method overshoots from far away.
        beta = (beta + slope / (curvature + 1e-12)).clip(beta / 3, np.minimum(3 * beta + 0.1, beta_max))
    return float(np.log(1 + odds_of_other_choice()).sum())
