"""The Motivated and the plain Actor-Critic (Berditchevskaia, Cazé & Schultz, 2016).

    P(lick) = logistic(Q + 2 M)
    after a lick:  Q += learning_rate × (R − Q), where R is +1 on go and −1 on no-go
    after a hit:   M −= motivation_step

Each stimulus has its own Q. The plain model has M = 0, and the biased one a constant M.
docs/methods/gonogo.md says where this departs from the printed equations.
"""

from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Real = TypeVar("Real", float, Floats)


class LickHistory(NamedTuple):
    """All that the models need to know on each trial: its stimulus, and the session's licks before it."""

    is_go: Flags
    hits: NDArray[np.int64]
    false_alarms: NDArray[np.int64]

    @classmethod
    def of(cls, trials: pl.DataFrame) -> "LickHistory":
        """From a table with a column for each field."""
        return cls(*(trials[name].to_numpy() for name in cls._fields))

    @property
    def reward(self) -> Floats:
        """R: what a lick would bring."""
        return np.where(self.is_go, 1.0, -1.0)

    @property
    def licks(self) -> NDArray[np.int64]:
        """At the trial's own stimulus."""
        return np.where(self.is_go, self.hits, self.false_alarms)


def log_odds(reward: Real, left: Real, hits: Real, value: float, motivation: float, step: float) -> Real:
    """The log odds of a lick. `left` is the share of its way to R that Q has yet to go. Fits compile this."""
    return reward * (1 + (value - 1) * left) + 2 * (motivation - step * hits)


class Agent(NamedTuple):
    """A model mouse with its parameters."""

    learning_rate: float
    initial_value: float
    initial_motivation: float = 0.0
    motivation_step: float = 0.0

    def motivation(self, hits: int | NDArray[np.int64]) -> Floats:
        """M after so many hits in a session."""
        return np.asarray(self.initial_motivation - self.motivation_step * hits)

    def log_odds(self, history: LickHistory) -> Floats:
        """The log odds of a lick. Each lick takes Q the same share of the way to R, so a count gives Q."""
        left: Floats = np.power(1.0 - self.learning_rate, history.licks)
        return log_odds(history.reward, left, history.hits.astype(np.float64), *self[1:])

    def play(self, is_go: Flags, rng: np.random.Generator) -> Flags:
        """Whether it licks on each trial. `is_go` has a row for each session."""
        licked = np.zeros_like(is_go)
        hits, false_alarms = np.zeros((2, len(is_go)), np.int64)
        for trial, (go, noise) in enumerate(zip(is_go.T, rng.logistic(size=is_go.shape).T, strict=True)):
            licked[:, trial] = lick = noise < self.log_odds(LickHistory(go, hits, false_alarms))
            hits += lick & go
            false_alarms += lick & ~go
        return licked


def logistic(log_odds: Floats) -> Floats:
    """The probability that has these log odds."""
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
