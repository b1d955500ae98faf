"""Joining sessions' tables end to end, and cutting them apart again."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rigline.study import SESSION_KEYS, Tables

STARTS_SESSION = pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in SESSION_KEYS)
"""True on each session's first row, in a table that keeps a session's rows together."""


def stack(parts: Sequence[Tables]) -> Tables:
    """Join tables of the same name end to end. A column that some lack is null there."""
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: pl.concat([part[name] for part in parts if name in part], how="diagonal_relaxed")
        for name in names
    }


def stack_sessions(sessions: Mapping[int, Tables]) -> Tables:
    """Stack single sessions' tables, with each one's key in `session`."""
    tables: Tables = {}
    for name in dict.fromkeys(name for session in sessions.values() for name in session):
        parts = {key: session[name] for key, session in sessions.items() if name in session}
        keys = np.repeat(list(parts), [len(part) for part in parts.values()]).astype(np.int64)
        stacked = pl.concat(parts.values(), how="diagonal_relaxed", rechunk=True)
        tables[name] = pl.Series("session", keys).to_frame().hstack(stacked)
    return tables


def without(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """The table without a column. `drop` plans a query, which is much of the cost of a live session."""
    rest = table.clone()
    rest.drop_in_place(column)
    return rest


def split_sessions(tables: Tables, count: int) -> list[Tables]:
    """Each session's own rows, without `session`, of tables in which that is a position below `count`."""
    sessions: list[Tables] = [{} for _ in range(count)]
    for name, table in tables.items():
        rows = without(table, "session")
        if not table["session"].is_sorted():
            rows = rows.sort(table["session"], maintain_order=True)
        sizes = np.bincount(table["session"].to_numpy(), minlength=count)
        for own, start, size in zip(sessions, sizes.cumsum() - sizes, sizes, strict=True):
            own[name] = rows.slice(int(start), int(size))
    return sessions
