"""What a hierarchical fit of the Actor-Critic predicts: rates by thirds, and each trial's values."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rigline.fitting import Check, Draws, Values
from rigline.fitting.side_by_side import SideBySide
from rigline.paradigms.gonogo.actor_critic import Agent, LickHistory, logistic
from rigline.paradigms.gonogo.segments import THIRDS
from rigline.study import SESSION_KEYS


def check_thirds(trials: pl.DataFrame, draws: Draws, random: np.random.Generator) -> Iterator[Check]:
    """Let each draw play the sessions' own stimuli, and compare its hit and false-alarm rates by thirds.

    `trials` are those that were fitted, with `is_go`.
    """
    sessions = SideBySide(trials)
    is_go, values = sessions.padded(trials["is_go"].to_numpy()), sessions.parameters(draws)
    # One mouse for each session and draw. An agent's arithmetic takes arrays as it takes numbers.
    agents = Agent(**{name: own.ravel() for name, own in values.items()})  # type: ignore[arg-type]
    count = values["learning_rate"].shape[1]
    played = agents.play(is_go.repeat(count, axis=0), random).reshape(len(is_go), count, -1)
    simulated, observed = sessions.unpadded(played.swapaxes(1, 2)), trials["response"].to_numpy()
    for name, go in (("hit rate", True), ("false-alarm rate", False)):
        for third in THIRDS:
            if (rows := ((trials["is_go"] == go) & (trials["third"] == third)).to_numpy()).any():
                yield Check(f"{name}, {third} third", observed[rows].mean(), simulated[rows].mean(axis=0))


def trial_values(trials: pl.DataFrame, values: Mapping[str, Values]) -> pl.DataFrame:
    """For each trial: Q and M before it, the probability of a lick, and a lick's prediction error."""
    parts = []
    for own in trials.partition_by("subject"):
        agent = Agent(**values[own["subject"][0]])
        history = LickHistory.of(own)
        log_odds, motivation = agent.log_odds(history), agent.motivation(history.hits)
        value = log_odds - 2 * motivation
        parts.append(
            own.select(*SESSION_KEYS, "trial", "stimulus", "response").with_columns(
                value=value,
                motivation=motivation,
                p_lick=logistic(log_odds),
                prediction_error=pl.when(pl.col("response") == 1).then(pl.Series(history.reward - value)),
            )
        )
    return pl.concat(parts)
