"""An alignment as tables, and a session's events and trials on the other clock."""

import polars as pl

from rigline.alignment.clock import Alignment
from rigline.alignment.following import Seconds
from rigline.errors import RiglineError, suggest
from rigline.events import SECOND, Events
from rigline.study import Tables

TRIAL_TIMES = ("onset", "completed_at")
"""The columns of a table of trials that are moments. Latencies and durations stay as the rig timed them."""


def sync_times(events: Events, name: str) -> Seconds:
    """The seconds at which the rig recorded an event. It is an error if it never did."""
    counts = events.counts()
    known = {*counts, *(each.partition(":")[0] for each in counts)}
    if name not in known:
        raise RiglineError(f"The session has no event {name!r}. {suggest(name, known)}")
    return events.times_of(name) / SECOND


def on_other_clock(table: pl.DataFrame, alignment: Alignment, *columns: str) -> pl.DataFrame:
    """A table with those of `columns` that it has moved to the other clock. An unknown time is null."""
    return table.with_columns(
        pl.Series(name, alignment.to_other(table[name].cast(pl.Float64)).round(6), nan_to_null=True)
        for name in columns
        if name in table
    )


def aligned_tables(tables: Tables, alignment: Alignment) -> Tables:
    """One session's tables on the other clock. Each time that moves is also kept, as `rig_` and its name."""
    moved = dict(tables)
    for name, columns in (("events", ("time",)), ("trials", TRIAL_TIMES)):
        if name in tables:
            kept = [tables[name][each].alias(f"rig_{each}") for each in columns if each in tables[name]]
            moved[name] = on_other_clock(tables[name], alignment, *columns).with_columns(kept)
    if "sessions" in tables:
        moved["sessions"] = tables["sessions"].with_columns(
            clock_offset=pl.lit(round(alignment.offset, 6)), alignment=pl.lit(alignment.describe())
        )
    return moved


def summary_table(alignment: Alignment) -> pl.DataFrame:
    """The one row of alignment.csv. `offset` and `residual_sd` are seconds."""
    return pl.DataFrame(
        {
            "matched": alignment.matched,
            "offset": round(alignment.offset, 6),
            "drift_ppm": round(alignment.drift_ppm, 4),
            "residual_sd": round(alignment.residual_sd, 7),
            "rig_pulses": alignment.rig_pulses,
            "other_pulses": alignment.other_pulses,
            "jumps": len(alignment.curve.jumps),
        }
    )


def pulses_table(alignment: Alignment) -> pl.DataFrame:
    """Each matched pulse's seconds on both clocks, and its residual."""
    return pl.DataFrame(
        {"rig_time": alignment.rig, "other_time": alignment.other, "residual": alignment.residuals.round(7)}
    )
