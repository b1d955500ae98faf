"""Each animal's score: its mean index over the sessions on which a class may rest."""

import polars as pl
from polars import col

from rigline.paradigms.autoshaping.phases import with_kinds
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import training_sessions

DIMENSIONS = ("latency_score", "presses", "entries")
"""The measures of k-means in three dimensions."""


def indexed_sessions(study: Study[AutoshapingSettings]) -> pl.DataFrame:
    """The sessions that have an index, with `conditioning`, `extinction` and `silent`: no response at all.

    `silent` is null where a table gives only the index.
    """
    sessions = with_kinds(study.sessions, study.tables.get("epochs"), study.settings)
    counted = {"presses", "entries"} <= set(sessions.columns)
    silent = col("presses") + col("entries") == 0 if counted else pl.lit(None, pl.Boolean)
    return sessions.drop_nulls("pavca_index").with_columns(silent=silent)


def eligible_sessions(study: Study[AutoshapingSettings]) -> pl.DataFrame:
    """The sessions that the settings choose, or else those of conditioning before any treatment begins."""
    sessions = indexed_sessions(study)
    if chosen := study.settings.score_sessions:
        return sessions.filter(col("session").is_in(chosen))
    return sessions.filter("conditioning").join(
        training_sessions(study), SESSION_KEYS, "semi", maintain_order="left"
    )


def scored_sessions(study: Study[AutoshapingSettings]) -> pl.DataFrame:
    """The rows of `indexed_sessions` that make the scores. An animal with too few days has none.

    A session with no response has the index 0, which says nothing about the animal's type. It is passed over,
    unless the animal made no response in any of its last sessions: then it is a non-responder.
    """
    settings, sessions = study.settings, eligible_sessions(study)
    count = len(settings.score_sessions) or settings.last_sessions
    sessions = sessions.join(_with_enough_days(sessions, settings), "subject", "semi", maintain_order="left")
    is_recent = col("session").rank("ordinal", descending=True) <= count
    silent = col("silent").fill_null(False)
    return sessions.filter((~silent | silent.filter(is_recent).all()).over("subject")).filter(
        is_recent.over("subject")
    )


def animal_scores(study: Study[AutoshapingSettings]) -> pl.DataFrame:
    """A row for each animal: its means over its scored sessions, their numbers, and `non_responder`."""
    chosen = scored_sessions(study)
    means = chosen.group_by("subject").agg(
        col("pavca_index", *(name for name in DIMENSIONS if name in chosen.columns)).mean(),
        scored_sessions=col("session").sort().cast(pl.String).str.join(", "),
        non_responder=col("silent").all(ignore_nulls=False),
    )
    return study.subjects.select("subject").join(means, "subject", "left", maintain_order="left")


def _with_enough_days(sessions: pl.DataFrame, settings: AutoshapingSettings) -> pl.DataFrame:
    """The animals whose score can be set beside the others'. Types emerge over days, so an early one cannot.

    An animal needs every chosen session that any other has. With none chosen it needs `last_sessions`, or all
    that most animals have, and must have either reached their last day or run over half as many as they did.
    """
    animals = sessions.group_by("subject").agg(days=pl.len(), last=col("session").max())
    if settings.score_sessions:
        return animals.filter(col("days") == sessions["session"].n_unique())
    usual_days, usual_last = (col(name).quantile(0.5, "higher") for name in ("days", "last"))
    return animals.filter(
        col("days") >= pl.min_horizontal(usual_days, settings.last_sessions),
        (2 * col("days") > usual_days) | (col("last") >= usual_last),
    )
