"""The parts of a session: the closing run that is dropped, and the thirds of the rest."""

import polars as pl

from rigline.paradigms.gonogo.detection import RESPONDED, pooled_rates, ratio, with_d_prime
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.paradigms.stacking import STARTS_SESSION
from rigline.study import SESSION_KEYS

THIRDS = ("initial", "middle", "final")
RELATIVE_RATES = ("relative_rate_buffer", "relative_rate_reward", "relative_rate_iti")
PLACE = pl.int_range(pl.len()).over("run").alias("place")
_ANSWERED = pl.when(RESPONDED).then(pl.col("place") + 1).max().over("run").fill_null(0)
"""The number of a session's trials up to and including its last response."""


def with_runs(trials: pl.DataFrame) -> pl.DataFrame:
    """Add `run`, one number for each session, which is quicker to group by than subject and session."""
    return trials.with_columns(run=STARTS_SESSION.cum_sum().set_sorted())


def third_of(place: pl.Expr, count: pl.Expr) -> pl.Expr:
    """The third that holds a place, counted from 0. Spare trials go to the earlier thirds."""
    initial, middle = (count + 2) // 3, (count + 1) // 3
    index = (place >= initial).cast(pl.UInt32) + (place >= initial + middle).cast(pl.UInt32)
    return pl.lit(pl.Series(THIRDS, dtype=pl.Enum(THIRDS))).gather(index)


def kept_trials(trials: pl.DataFrame, settings: GoNoGoSettings) -> pl.DataFrame:
    """The go and no-go trials before any closing run, with their `third` and that of their window.

    Each session's trials must be together and in order.
    """
    short_ending = pl.len().over("run") - _ANSWERED < settings.closing_run
    return _in_thirds(trials, short_ending | (pl.col("place") < _ANSWERED), settings)


def tested_trials(trials: pl.DataFrame, settings: GoNoGoSettings) -> pl.DataFrame:
    """Like `kept_trials`, but only the trials before each session's last response. Tests of thirds use these.

    The kept trials end on a response by construction, which makes a mouse that seldom licks seem keener in
    its final third. Keeping the closing run would do the opposite where such a run ends the session.
    """
    return _in_thirds(trials, pl.col("place") < _ANSWERED - 1, settings)


def _in_thirds(trials: pl.DataFrame, keep: pl.Expr, settings: GoNoGoSettings) -> pl.DataFrame:
    place, count = pl.col("place"), pl.col("count")
    return (
        with_runs(trials)
        .with_columns(PLACE)
        .filter((pl.col("stimulus") != "probe") & keep)
        .with_columns(PLACE, count=pl.len().over("run"))
        .with_columns(
            third=third_of(place, count), window_third=third_of(place - settings.window // 2, count)
        )
        .drop("count")
    )


def lick_summaries(trials: pl.DataFrame, settings: GoNoGoSettings) -> list[pl.Expr]:
    """Aggregates of the lick measures that these trials have."""

    def first_licks(period: tuple[float, float]) -> pl.Expr:
        return pl.col("first_lick").is_between(*period, closed="left").sum()

    summaries = [
        pl.col(name).mean() for name in ("lick_frequency", *RELATIVE_RATES) if name in trials.columns
    ]
    if "first_lick" in trials.columns:
        impulsive = ratio(first_licks(settings.impulsive), first_licks(settings.instrumental))
        summaries.append(impulsive.alias("impulsive_ratio"))
    return summaries


def measure_thirds(kept: pl.DataFrame, settings: GoNoGoSettings) -> pl.DataFrame:
    """A row for each third of each session."""
    pooled = kept.group_by("run", "third", maintain_order=True).agg(
        pl.col(SESSION_KEYS).first(),
        pl.len().cast(pl.Int64).alias("trials"),
        *pooled_rates(),
        *lick_summaries(kept, settings),
    )
    windows = kept.group_by("run", third="window_third").agg(pl.col("window_d_prime").mean())
    thirds = with_d_prime(pooled, settings.clip).join(
        windows, ["run", "third"], "left", maintain_order="left"
    )
    return thirds.select(*SESSION_KEYS, pl.exclude(*SESSION_KEYS, "run"))
