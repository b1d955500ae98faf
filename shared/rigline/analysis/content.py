"""What a table holds, apart from how it happens to be laid out."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from rigline.study import SESSION_KEYS

_DECIMALS = 9
_ROWS_AT_ONCE = 50_000


def content_digest(table: pl.DataFrame) -> str:
    """A hash that ignores the order of rows and columns, empty columns, number types and float noise.

    Polars' own hashes may change with its version, and seeds must not.
    """
    names = sorted(
        c.name for c in table.iter_columns() if c.null_count() < len(c) and not c.dtype.is_nested()
    )
    keys = [name for name in (*SESSION_KEYS, "trial") if name in names]
    if not names:
        return hashlib.sha256().hexdigest()
    plain = {name: _plain(name, table.schema[name]) for name in dict.fromkeys(keys + names)}
    order = _order(table, list(plain.values()), len(keys))
    digest = hashlib.sha256()
    for column in (table.select(plain[name]).to_series()[order] for name in names):
        digest.update(column.name.encode())
        if column.dtype == pl.String:
            digest.update(column.fill_null("\x00").str.join("\x1f").item().encode())
        else:
            # Adding 0 turns -0 into 0.
            digest.update((column.fill_null(np.inf).to_numpy() + 0.0).tobytes())
    return digest.hexdigest()


def _order(table: pl.DataFrame, columns: Sequence[pl.Expr], keys: int) -> pl.Series:
    """The rows' positions when sorted by these columns, of which the first `keys` may be enough.

    A sort copies every column twice, so a long table that is in order of the first is sorted in stretches.
    """
    first = table.select(columns[0]).to_series()
    starts = [0]
    if first.is_sorted() and not first.has_nulls():
        starts = first.search_sorted(first.gather_every(_ROWS_AT_ONCE), "left").unique().sort().to_list()
    parts = []
    for start, end in pairwise([*starts, len(table)]):
        plain = table[start:end].select(columns)
        tied = not keys or plain[:, :keys].hash_rows().n_unique() < len(plain)
        by = plain.columns if tied else plain.columns[:keys]
        parts.append(plain.select(pl.arg_sort_by(by) + start).to_series())
    return pl.concat(parts)


def same_values(text: pl.Series, ours: pl.Series) -> bool:
    """Whether a user's column only repeats one of ours, as in a table that Rigline wrote."""
    if ours.dtype.is_numeric():
        difference = text.cast(pl.Float64, strict=False) - ours.cast(pl.Float64)
        return bool(((difference.abs() < 1e-6).fill_null(False) | (text.is_null() & ours.is_null())).all())
    return not ours.dtype.is_nested() and text.eq_missing(ours.cast(pl.String)).all()


def _plain(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if dtype.is_numeric() or dtype == pl.Boolean:
        return column.cast(pl.Float64).fill_nan(None).round(_DECIMALS)
    return column.cast(pl.String)
