"""Tables as CSV that is safe to open in a spreadsheet."""

import io

import polars as pl
import polars.selectors as cs

from rigline.text.formulas import FORMULA, HARMLESS, MARKED, as_cell

_ROWS_AT_ONCE = 20_000


def to_csv(frame: pl.DataFrame) -> bytes:
    """A table as UTF-8 CSV with a header.

    Null and NaN are empty cells. Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    written = io.BytesIO()
    for first in range(0, len(frame) or 1, _ROWS_AT_ONCE):
        _cells(frame.slice(first, _ROWS_AT_ONCE)).write_csv(written, include_header=not first)
    return written.getvalue()


def _cells(frame: pl.DataFrame) -> pl.DataFrame:
    text = cs.by_dtype(pl.String) | cs.enum() | cs.categorical()
    cells = frame.with_columns(_without_noise(cs.float().fill_nan(None)), text.cast(pl.String))
    suspects = cells.select(cs.string().unique().str.contains(FORMULA).any())
    cells = cells.with_columns(
        _with_formulas_marked(cells[suspect.name]) for suspect in suspects if suspect.item()
    )
    return cells.rename(as_cell)


def unmarked(text: pl.Expr) -> pl.Expr:
    """Text without the mark that `to_csv` puts before a formula."""
    return text.str.replace(MARKED, "${1}")


def _with_formulas_marked(column: pl.Series) -> pl.Series:
    distinct = column.unique()
    risky = distinct.filter(distinct.str.contains(FORMULA) & ~distinct.str.contains(HARMLESS))
    return column.replace(risky, "'" + risky)


def _without_noise(values: pl.Expr) -> pl.Expr:
    """Round away float error, as in 10.009999999999996 for 10.01. Other values keep all their digits."""
    short = values.round(9)
    return pl.when((values - short).abs() <= 1e-14 * values.abs()).then(short).otherwise(values)
