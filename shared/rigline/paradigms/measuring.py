"""Measuring many recorded sessions in one pass."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from rigline.paradigms.contract import Paradigm
from rigline.study import SettingsT, Tables


def measure_scored(paradigm: Paradigm[SettingsT], scored: Sequence[Tables], settings: SettingsT) -> Tables:
    """Measure what `score` gave for each session. In the result, `session` is the position in `scored`."""
    # Polars sums one group and divides one row by other routes, which differ in the last bit. Beside a copy
    # of itself, a session gets the same numbers as among any others.
    together = [scored[0], scored[0]] if len(scored) == 1 else scored
    tables = stack_sessions(dict(enumerate(together)))
    sessions = tables.get("sessions")
    if sessions is None or any(len(each.get("sessions", ())) != 1 for each in together):
        everyone = pl.DataFrame({"session": np.arange(len(together))})
        tables["sessions"] = (
            everyone
            if sessions is None
            else everyone.join(sessions, "session", "left", maintain_order="left")
        )
    for table in tables.values():
        table.insert_column(0, pl.Series("subject", [""]).new_from_index(0, len(table)))
    measured = {name: without(table, "subject") for name, table in paradigm.measure(tables, settings).items()}
    if len(scored) == 1:
        return {name: split_sessions(table, 1)[0] for name, table in measured.items()}
    return measured


def split_sessions(table: pl.DataFrame, count: int) -> list[pl.DataFrame]:
    """The rows of each of the first `count` sessions of a measured table."""
    keys = table["session"].to_numpy()
    if (keys[1:] < keys[:-1]).any():
        return split_sessions(table.sort("session", maintain_order=True), count)
    bounds = keys.searchsorted(np.arange(count + 1)).tolist()
    return [table.slice(start, end - start) for start, end in pairwise(bounds)]


def without(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """`drop` runs a query on other threads, which takes longer than the work on a live session's table."""
    table = table.clone()
    table.drop_in_place(column)
    return table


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
