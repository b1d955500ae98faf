"""A paradigm's models, with how to get their data from a study or from a simulation."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
import polars as pl

from rigline.fitting.engine import fit_models
from rigline.fitting.fits import fits_table, with_levels
from rigline.fitting.model import DataT, Floats, Model, Values
from rigline.progress import Progress
from rigline.study import Study, Tables
from rigline.study.conditions import Condition, split_by_condition

Draws = Mapping[str, Mapping[str, Floats]]
"""Posterior draws, equally many of each, by subject and then by parameter."""


@dataclass(frozen=True)
class Plan:
    """What each animal of a planned experiment goes through."""

    sessions: int
    trials: int
    """In each session."""


@dataclass(frozen=True)
class Check:
    """A measure of a group of animals, beside its value in each simulation of them. NaN is undefined."""

    name: str
    observed: float
    simulated: Floats
    position: int | None = None
    """Its place along a curve, such as the trial after a reversal."""
    axis: str | None = None
    """What `position` counts."""


@dataclass(frozen=True, kw_only=True)
class ModelFamily(Generic[DataT]):
    """A paradigm's models. They describe the same data, so their AICs can be compared."""

    models: tuple[Model[DataT], ...]
    """A model comes after those that it nests."""
    animals: Callable[[Study[Any]], Mapping[str, DataT]]
    """Each subject's data."""
    simulate: Callable[[str, Values, Plan, np.random.Generator], DataT]
    """An animal's data under the named model, given a value for each of its `estimated` parameters."""
    plan: Plan
    """The usual experiment, which `rigline recover` simulates unless told otherwise."""
    spans: tuple[str, ...] = ()
    """Factors whose changes the models themselves explain, so that one fit runs across their levels."""
    checks: Callable[[Study[Any], str, Draws, np.random.Generator], Iterable[Check]] | None = None
    """Simulates a study's sessions once for each draw of the named model, to check a hierarchical fit."""
    regressors: Callable[[Study[Any], str, Mapping[str, Values]], pl.DataFrame] | None = None
    """The named model's values on each trial, given each subject's parameters.

    Its columns are `subject`, `session`, `trial` and its own.
    """

    ruled_out: Callable[[Study[Any]], Mapping[str, str]] = lambda _: {}
    """The models whose mechanism a study's data contradict, each with the reason. The study has `fits`."""

    def conditions(self, study: Study[Any]) -> list[Condition]:
        """The parts of a study that are fitted apart: one for each phase and each level of a treatment."""
        return split_by_condition(study, self.spans)

    def fit(self, study: Study[Any], progress: Progress) -> Tables:
        """Fit every model to each animal in each condition, and return the table `fits`."""
        parts = [
            with_levels(
                fits_table(self.models, fit_models(self.models, self.animals(part), progress)), levels
            )
            for levels, part in self.conditions(study)
        ]
        return {"fits": pl.concat(parts).sort("subject", maintain_order=True) if parts[1:] else parts[0]}
