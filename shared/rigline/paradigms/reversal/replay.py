"""Many learners taken through an animal's own choices, for the values that they held on each trial."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from rigline.fitting import Draws, Floats, Values
from rigline.fitting.side_by_side import SideBySide
from rigline.paradigms.reversal.choices import second_side, side_labels
from rigline.paradigms.reversal.task import START, Learner
from rigline.study import SESSION_KEYS

Kind = TypeVar("Kind", bound=np.generic)


class Sessions:
    """Sessions' choices, laid out for many learners to play at once. Omissions are left out."""

    def __init__(self, trials: pl.DataFrame) -> None:
        if "correct_side" not in trials:
            trials = trials.with_columns(correct_side=pl.lit(None, pl.String))
        labels, sides = side_labels(trials), pl.col("choice", "correct_side").cast(pl.String)
        # Sessions may each have their own two labels, such as a new pair of odours.
        second = pl.max_horizontal(sides).max().over(SESSION_KEYS) if labels[2:] else second_side(labels)
        self.choices = trials.drop_nulls("choice").with_columns(
            sides.eq_missing(second).name.suffix("_is_second"), run=pl.struct(SESSION_KEYS).rle_id()
        )
        """A row for each choice, with `run`, the number of its session."""
        self._layout = SideBySide(self.choices)

    def by_trial(self, column: str) -> Floats:
        """A column of `choices` as trials x sessions x 1, with 0 beyond a session's end."""
        return self._layout.padded(self.choices[column].to_numpy().astype(np.float64)).T[..., None]

    def by_choice(self, played: NDArray[Kind]) -> NDArray[Kind]:
        """The reverse, for trials x sessions x draws: a row for each choice, and a column for each draw."""
        return self._layout.unpadded(played.swapaxes(0, 1))

    def learners(self, model: str, draws: Draws) -> Learner[Floats]:
        """A learner for each session and draw."""
        return Learner.under(model, self._layout.parameters(draws))


class Beliefs(NamedTuple):
    """Arrays of sessions x draws: the sides' values, and the last choice as `Learner.log_odds` takes it."""

    first: Floats
    second: Floats
    last: Floats

    @classmethod
    def at_start(cls, learner: Learner[Floats]) -> "Beliefs":
        shape = np.broadcast(learner.beta, learner.side_bias, learner.perseveration).shape
        return cls(np.full(shape, START), np.full(shape, START), np.zeros(shape))

    def chance_of_second(self, learner: Learner[Floats]) -> Floats:
        return np.asarray(expit(learner.log_odds(self.second - self.first, self.last)))

    def of_choice(self, side: Floats) -> tuple[Floats, Floats]:
        """The values of the chosen and of the other side. `side` is 1 for the second and 0 for the first."""
        swap = side * (self.second - self.first)
        return self.first + swap, self.second - swap

    def after(self, learner: Learner[Floats], side: Floats, reward: Floats) -> "Beliefs":
        chosen, other = learner.learn(*self.of_choice(side), reward)
        swap = side * (other - chosen)
        return Beliefs(chosen + swap, other - swap, 2 * side - 1)


def follow(sessions: Sessions, learner: Learner[Floats]) -> Iterator[tuple[Beliefs, Floats]]:
    """For each trial, what the learners believe after the animal's earlier ones, and the side it chose."""
    beliefs = Beliefs.at_start(learner)
    for side, reward in zip(sessions.by_trial("choice_is_second"), sessions.by_trial("reward"), strict=True):
        yield beliefs, side
        beliefs = beliefs.after(learner, side, reward)


def trial_values(trials: pl.DataFrame, model: str, values: Mapping[str, Values]) -> pl.DataFrame:
    """For each choice: the two values before it, its probability, and the prediction error of its outcome."""
    sessions = Sessions(trials)
    draws = {subject: {name: np.array([v]) for name, v in own.items()} for subject, own in values.items()}
    learner = sessions.learners(model, draws)
    steps = [
        np.hstack([*beliefs.of_choice(side), np.abs(1 - side - beliefs.chance_of_second(learner))])
        for beliefs, side in follow(sessions, learner)
    ]
    chosen, other, chance = sessions.by_choice(np.array(steps)).T
    made = sessions.choices.select(*SESSION_KEYS, "trial", "choice", "reward")
    return made.with_columns(value_chosen=chosen, value_other=other, p_choice=chance).with_columns(
        prediction_error=pl.col("reward") - pl.col("value_chosen")
    )
