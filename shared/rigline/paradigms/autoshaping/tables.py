"""The tables that autoshaping accepts: a row for each trial, totals for each session, or only the index."""

from dataclasses import replace

import polars as pl
from polars import col

from rigline.errors import RiglineError, RowError
from rigline.paradigms.autoshaping.scoring import reinforced_cue
from rigline.paradigms.autoshaping.settings import PAPER_CUE_DURATION, AutoshapingSettings
from rigline.paradigms.refusing import refuse_rows
from rigline.study import SESSION_KEYS, Tables
from rigline.tables.forms import ORIGIN, Column, TableForm
from rigline.tables.names import numbered

_RESPONSES = {"press": "presses", "entry": "entries"}
_LATENCY_SLACK = 1.01
"""A rig's logged cue runs a tick or two over its nominal duration."""
_LONGEST_CUE = 60.0
"""Beyond this, a latency given for no response is a code such as 99 or 999."""


def _optional(column: Column) -> Column:
    return replace(column, required=False, may_be_empty=True)


_COUNTS = (
    Column("presses", "count", ("lever_presses", "lever_contacts", "contacts"), low=0),
    Column("entries", "count", ("magazine_entries", "head_entries", "food_cup_entries"), low=0),
)
_TIMES = (
    Column("press_latency", "number", ("lever_latency", "contact_latency"), may_be_empty=True, low=0),
    Column("entry_latency", "number", ("magazine_latency", "food_cup_latency"), may_be_empty=True, low=0),
    Column("cue_duration", "number", ("cs_duration",), required=False, may_be_empty=True, low=0.001),
)
_PROBABILITIES = (
    Column("press_probability", "number", ("p_press", "lever_probability"), low=0, high=1),
    Column("entry_probability", "number", ("p_entry", "magazine_probability"), low=0, high=1),
)
_TRIALS = Column("trials", "count", ("n_trials",), low=1)
_TRIAL_COUNTS = (
    Column("press_trials", "count", ("trials_with_press", "trials_with_presses"), low=0),
    Column("entry_trials", "count", ("trials_with_entry", "trials_with_entries"), low=0),
)
_INDEX = Column("pavca_index", "number", ("pavca", "pavca_score", "pca_index", "index"), True, True, -1, 1)
_PARTS = tuple(
    _optional(Column(name, "number", low=-1, high=1))
    for name in ("response_bias", "probability_difference", "latency_score")
)
_DERIVED = (*_PARTS, _optional(replace(_INDEX, aliases=())))
_TRIAL = Column("trial", "count", numbered("trial"))
_CUE = Column("cue", "text", ("cs", "trial_type"), required=False, may_be_empty=True)

FORMS = (
    TableForm("totals", (*_COUNTS, *_TIMES, *_PROBABILITIES, _optional(_TRIALS), *_DERIVED)),
    TableForm("totals with trial counts", (*_COUNTS, *_TIMES, _TRIALS, *_TRIAL_COUNTS, *_DERIVED)),
    TableForm("trials", (_TRIAL, _CUE, *_COUNTS, *_TIMES), unique=("cue", "trial")),
    TableForm("index", (_INDEX, *_PARTS, *map(_optional, (*_COUNTS, *_TIMES)))),
    TableForm("unnumbered trials", (_CUE, *_COUNTS, *_TIMES)),
)


def from_table(form: str, table: pl.DataFrame, settings: AutoshapingSettings) -> Tables:
    """A user's table of this `form` as scored tables. Rows that contradict themselves are refused."""
    if form in ("trials", "unnumbered trials"):
        return _from_trials(table, settings)
    refuse_rows(
        table, ~pl.struct(SESSION_KEYS).is_first_distinct(), "a second row for this animal and session"
    )
    if form == "index":
        return {"sessions": table.drop("row")}
    for response, count in _RESPONSES.items():
        probability = f"{response}_probability"
        if probability not in table.columns:
            refuse_rows(
                table, col(f"{response}_trials") > col("trials"), f"{response}_trials is more than trials"
            )
            table = table.with_columns((col(f"{response}_trials") / col("trials")).alias(probability))
        refuse_rows(
            table, (col(probability) > 0) != (col(count) > 0), f"only one of {count} and {probability} is 0"
        )
    table = _with_latencies(table, settings)
    return {
        "sessions": table.drop(
            "row", "press_trials", "entry_trials", *(c.name for c in _DERIVED), strict=False
        )
    }


def _from_trials(table: pl.DataFrame, settings: AutoshapingSettings) -> Tables:
    if "trial" not in table.columns:
        if table.n_unique(SESSION_KEYS) == len(table):
            raise RowError(
                table["row"][0],
                "each session has one row, so these look like totals, which also need press_probability and "
                "entry_probability. If the rows are trials, add a column trial",
            )
        table = table.with_columns(trial=pl.int_range(1, pl.len() + 1).over(SESSION_KEYS))
    if "cue" not in table.columns:
        table = table.with_columns(cue=pl.lit(settings.cue, pl.String))
    repeated = ~pl.struct(*SESSION_KEYS, "cue", "trial").is_first_distinct()
    refuse_rows(table, repeated, "this animal, session and trial appear twice")
    table = _with_latencies(table, settings)
    sessions = table.group_by(SESSION_KEYS, maintain_order=True).agg(
        col("row", "warning").first(), cues=col("cue").fill_null("").unique()
    )
    targets = []
    for row, cues in sessions.select("row", "cues").iter_rows():
        try:
            targets.append(reinforced_cue(set(cues), settings))
        except RiglineError as error:
            raise RowError(row, str(error)) from error
    chosen = sessions.select(*SESSION_KEYS, target=pl.Series(targets, dtype=pl.String))
    trials = table.join(chosen, SESSION_KEYS, maintain_order="left").select(
        *SESSION_KEYS,
        "trial",
        "cue",
        col("cue").fill_null("").eq_missing(col("target")).alias("reinforced"),
        "cue_duration",
        *_RESPONSES.values(),
        "press_latency",
        "entry_latency",
        *{ORIGIN} & set(table.columns),
    )
    return {"trials": trials, "sessions": sessions.select(*SESSION_KEYS, "warning")}


def _with_latencies(table: pl.DataFrame, settings: AutoshapingSettings) -> pl.DataFrame:
    """Add `cue_duration` and `warning`, check latencies, and give a missing response the cue's duration."""
    duration, warning = _duration(table, settings)
    given = col("cue_duration") if "cue_duration" in table.columns else pl.lit(None, pl.Float64)
    table = table.with_columns(
        cue_duration=given.fill_null(duration),
        warning=pl.when(given.is_null()).then(pl.lit(warning, pl.String)),
    )
    for response, count in _RESPONSES.items():
        name, responded = f"{response}_latency", col(count) > 0
        refuse_rows(table, responded & col(name).is_null(), f"there are {count} but {name} is empty")
        refuse_rows(
            table,
            responded & (col(name) > _LATENCY_SLACK * col("cue_duration")),
            f"{name} is longer than the cue ({{cue_duration:g}} s). Give it in seconds, and set cue_duration",
        )
        latency = pl.when(responded).then(pl.min_horizontal(name, "cue_duration")).otherwise("cue_duration")
        table = table.with_columns(latency.alias(name))
    return table


def _duration(table: pl.DataFrame, settings: AutoshapingSettings) -> tuple[float, str | None]:
    """The stated duration; or else the one that the table gives wherever there was no response."""
    if settings.cue_duration:
        return settings.cue_duration, None
    fillers = pl.concat(
        table.filter(col(count) == 0)[f"{response}_latency"] for response, count in _RESPONSES.items()
    ).drop_nulls()
    usual = float(fillers.sort()[len(fillers) // 2]) if len(fillers) else 0.0
    if 0 < usual <= _LONGEST_CUE and ((fillers - usual).abs() <= (_LATENCY_SLACK - 1) * usual).all():
        return usual, None
    return PAPER_CUE_DURATION, f"cue_duration is not set: took {PAPER_CUE_DURATION:g} s"
