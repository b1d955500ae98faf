"""The Pavlovian conditioned approach (PavCA) index of each session (Meyer et al., 2012)."""

import polars as pl
from polars import col

from rigline.study import SESSION_KEYS, Tables

_responses = col("presses") + col("entries")
RESPONSE_BIAS = pl.when(_responses == 0).then(0.0).otherwise((col("presses") - col("entries")) / _responses)
PROBABILITY_DIFFERENCE = col("press_probability") - col("entry_probability")
LATENCY_SCORE = (col("entry_latency") - col("press_latency")) / col("cue_duration")
PAVCA_INDEX = (RESPONSE_BIAS + PROBABILITY_DIFFERENCE + LATENCY_SCORE) / 3


def measure_sessions(tables: Tables) -> Tables:
    """From trials if there are any, else from the sessions' own totals. A given index is kept as it is."""
    sessions, given = tables["sessions"].lazy(), tables["sessions"].columns
    if "trials" in tables:
        sessions = sessions.join(_totals(tables["trials"]), SESSION_KEYS, "left", maintain_order="left")
        sessions = sessions.with_columns(col("trials").fill_null(0))
    if "trials" in tables or "press_probability" in given:
        sessions = sessions.with_columns(
            response_bias=RESPONSE_BIAS,
            probability_difference=PROBABILITY_DIFFERENCE,
            latency_score=LATENCY_SCORE,
            pavca_index=PAVCA_INDEX,
        )
    elif "pavca_index" not in given:
        sessions = sessions.with_columns(pavca_index=pl.lit(None, pl.Float64))
    last = [name for name in ("all_entries", "warning") if name in given]
    # The streaming engine splits a session's sum wherever the other sessions happen to put the cut.
    return {**tables, "sessions": sessions.select(pl.exclude(last), *last).collect(engine="in-memory")}


def _totals(trials: pl.DataFrame) -> pl.LazyFrame:
    """A trial with no response has the cue's duration as its latency, so plain means are the paper's."""
    on_cue = (
        trials.lazy()
        .filter("reinforced")
        .group_by(SESSION_KEYS)
        .agg(
            pl.len().cast(pl.Int64).alias("trials"),
            col("cue_duration").mean(),
            col("presses", "entries").sum(),
            (col("presses") > 0).mean().alias("press_probability"),
            (col("entries") > 0).mean().alias("entry_probability"),
            col("press_latency", "entry_latency").mean(),
        )
    )
    on_others = (
        trials.lazy()
        .filter(~col("reinforced"))
        .group_by(SESSION_KEYS)
        .agg(
            pl.len().cast(pl.Int64).alias("cs_minus_trials"),
            col("presses", "entries").sum().name.prefix("cs_minus_"),
        )
    )
    return on_cue.join(on_others, SESSION_KEYS, "full", coalesce=True)
