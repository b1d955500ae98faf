"""Sessions as the table that `assemble_study` takes."""

from collections.abc import Mapping, Sequence

import polars as pl

from rigline.analysis.animals import distinct_names
from rigline.analysis.event_files import EventFiles
from rigline.sessions.results import Session
from rigline.study import SESSION_DETAILS, given_name
from rigline.tables.names import factor_name

REGISTER_COLUMNS = pl.Schema(
    {"key": pl.Int64, "subject": pl.String, "session": pl.Int64} | dict.fromkeys(SESSION_DETAILS, pl.String)
)
"""The columns that come before a session's factors."""


def subject_names(files: EventFiles, sessions: Sequence[Session]) -> list[str]:
    """Each session's animal. One that belongs to no animal, such as `TEST`, keeps the name that it has."""
    names = distinct_names(files.account)
    return [names.get(each.animal) or files.local.lead(each).summary.subject or "" for each in sessions]


def session_table(files: EventFiles, sessions: Sequence[Session], keys: Sequence[int]) -> pl.DataFrame:
    """A row for each session, with the key of its measures, its details and its factors."""
    rows = [
        (
            *(key, subject, each.number, each.status, "; ".join(each.notes) or None),
            each.start and each.start.isoformat(timespec="seconds"),
            *(each.rig, each.program, each.phase, each.source),
        )
        for key, subject, each in zip(keys, subject_names(files, sessions), sessions, strict=True)
    ]
    return with_factors(
        pl.DataFrame(rows, schema=REGISTER_COLUMNS, orient="row"), [each.factors for each in sessions]
    )


def with_factors(register: pl.DataFrame, stated: Sequence[Mapping[str, str]]) -> pl.DataFrame:
    """Add a column for each factor that any session has."""
    factors = [{factor_name(name): level for name, level in each.items()} for each in stated]
    return register.with_columns(
        pl.Series(
            given_name(name, ()) if name in register else name,
            [each.get(name) for each in factors],
            pl.String,
        )
        for name in dict.fromkeys(name for each in factors for name in each)
    )
