"""Refusing a row of a user's table."""

import polars as pl

from rigline.errors import RowError


def refuse_rows(table: pl.DataFrame, impossible: pl.Expr, cause: str) -> None:
    """Raise for the first impossible row. `cause` may name its cells, as in "{latency} s is too long"."""
    if len(wrong := table.filter(impossible)):
        row = wrong.sort("row").row(0, named=True)
        raise RowError(row["row"], cause.format(**row))
