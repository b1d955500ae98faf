"""Each session's measures. Stay and shift are about the side, and skip over omissions."""

import polars as pl
from polars import col

from rigline.paradigms.reversal.inference import with_inferred_sides
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.paradigms.stacking import STARTS_SESSION
from rigline.study import SESSION_KEYS, Tables

_CHOSE = col("choice").is_not_null()
_CORRECT = col("choice") == col("correct_side")


def measure_sessions(tables: Tables, settings: ReversalSettings) -> Tables:
    """Add each session's counts, percent correct, reversals, win-stay and lose-shift."""
    trials = _in_order(tables["trials"])
    if settings.infer_correct_side:
        trials = with_inferred_sides(trials, settings)
    rows = trials.lazy().with_columns(key=STARTS_SESSION.cum_sum())
    counts = (
        _of_trials(rows)
        .join(_of_choices(rows.filter(_CHOSE), settings), "key", "left")
        .collect(engine="in-memory")
    )

    sessions = tables["sessions"]
    absent = {"cued": pl.lit(True), "warning": pl.lit(None, pl.String)}
    sessions = sessions.with_columns(
        **{name: value for name, value in absent.items() if name not in sessions}
    )
    sessions = sessions.join(counts, SESSION_KEYS, "left", maintain_order="left").with_columns(
        col("trials", "choices", "rewards").fill_null(0)
    )
    sides_known = col("with_side") == col("choices")
    omissions = pl.when("cued").then(col("trials") - col("choices"))
    # A reversal that the last choice earns is complete, though no later trial shows it.
    unseen = (col("earned_last") & (col("last_side") == col("last_choice_side"))).fill_null(False)
    remarks = [
        col("warning"),
        pl.when(~sides_known, col("with_side") > 0).then(
            pl.lit("some choices have no correct side, so lose_shift and reversals are missing")
        ),
        pl.when("gaps").then(pl.lit("trial numbers skip, and the absent trials do not count as omissions")),
    ]
    measured = sessions.select(
        *tables["sessions"].drop(absent, strict=False).columns,
        "trials",
        "choices",
        "rewards",
        omissions=omissions,
        omission_percent=pl.when(col("trials") > 0).then(100 * omissions / col("trials")),
        percent_correct=pl.when(sides_known).then("percent_correct"),
        reversals=pl.when(sides_known).then(col("changes") + unseen),
        win_stay="win_stay",
        lose_shift=pl.when(sides_known).then("lose_shift"),
        lose_shift_all="lose_shift_all",
        warning=pl.concat_str(remarks, separator="; ", ignore_nulls=True).replace("", None),
    )
    counted = col("trials", "choices", "rewards", "omissions", "reversals").cast(pl.Int64)
    return {**tables, "trials": trials, "sessions": measured.with_columns(counted)}


def _in_order(trials: pl.DataFrame) -> pl.DataFrame:
    """Each session's rows together and by trial. Most come so, and a sort costs more than measuring."""
    starts = trials.filter(STARTS_SESSION | (col("trial") <= col("trial").shift())).select(SESSION_KEYS)
    return trials.sort(*SESSION_KEYS, "trial") if starts.is_duplicated().any() else trials


def _next(name: str) -> pl.Expr:
    """A column's value in the next row of the same session."""
    return pl.when(col("key") == col("key").shift(-1)).then(col(name).shift(-1))


def _of_trials(rows: pl.LazyFrame) -> pl.LazyFrame:
    sides = (
        rows.drop_nulls("correct_side")
        .with_columns(changes=_next("correct_side") != col("correct_side"))
        .group_by("key")
        .agg(col("changes").sum(), last_side=col("correct_side").last())
    )
    span = col("trial").max() - col("trial").min() + 1
    totals = rows.group_by("key").agg(col(SESSION_KEYS).first(), trials=pl.len(), gaps=span > pl.len())
    return totals.join(sides, "key", "left")


def _of_choices(choices: pl.LazyFrame, settings: ReversalSettings) -> pl.LazyFrame:
    stays, won = _next("choice") == col("choice"), col("reward") == 1
    side_holds = _next("correct_side") == col("correct_side")
    run_goes_on = (_CORRECT & side_holds).shift().fill_null(False)
    place = pl.int_range(pl.len())
    run = place - pl.when(~run_goes_on).then(place).forward_fill() + 1
    earned = _CORRECT & (run == settings.reversal_after)
    return (
        choices.select(
            "key",
            "reward",
            "correct_side",
            correct=_CORRECT,
            win_stay=pl.when(won).then(stays),
            lose_shift=pl.when(~won, _CORRECT).then(~stays),
            lose_shift_all=pl.when(~won).then(~stays),
            earned=earned,
            against_rule=earned == side_holds,
        )
        .group_by("key")
        .agg(
            col("win_stay", "lose_shift", "lose_shift_all").mean(),
            choices=pl.len(),
            rewards=col("reward").sum(),
            with_side=col("correct_side").count(),
            percent_correct=100 * col("correct").mean(),
            earned_last=col("earned").last() & ~col("against_rule").any(),
            last_choice_side=col("correct_side").last(),
        )
    )
