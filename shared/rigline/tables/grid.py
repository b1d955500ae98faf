"""A table's cells as text, with the position of its header, before any cell is interpreted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from rigline.errors import InputError
from rigline.tables.coded import Coded, coded_columns, coded_schema
from rigline.tables.delimited import HeaderRow, header_candidates, split_rows, with_line_feeds
from rigline.text.decoding import decode_text
from rigline.text.files import MAX_CELLS

MAX_COLUMNS = 1_000

HeaderScore = Callable[[Sequence[str | None]], int]
"""How many of a row's cells are column names that the reader knows."""


class UnevenRowsError(InputError):
    """A row has more cells than the header."""


@dataclass(frozen=True)
class Grid:
    """All the cells of a file or sheet. Row `n` of a column is row `n + 1` in a spreadsheet."""

    source: str
    columns: Sequence[Coded]
    header: int
    """The header's row, counted from 0."""
    score: int
    """How many of the header's titles are known column names."""
    separator: str | None = None
    """None for a workbook's sheet."""
    sheet: str = ""


def find_header(rows: Sequence[Sequence[str | None]], score: HeaderScore) -> tuple[int, int]:
    """The position and score of the first row with the most known names, or else with the most cells."""
    merits = [(score(row), sum(map(bool, row))) for row in rows] or [(0, 0)]
    best = max(merits)
    return merits.index(best), best[0]


def check_size(rows: int, columns: int, source: str) -> None:
    """Raise `InputError` if a table of this shape is over the limits."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            source,
            f"it spans {rows:,} rows and {columns:,} columns; the limits are {MAX_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells",
        )


def read_delimited(data: bytes, source: str, score: HeaderScore) -> Grid:
    """Read a CSV or TSV table. The separator is the one that gives the best header."""
    # A program that adds a byte order mark to a file that has one leaves two. DOS ends a file with 0x1A.
    text = with_line_feeds(decode_text(data, source).lstrip("\ufeff").rstrip("\x1a"))
    if "\x00" in text:
        raise InputError(source, "this is not a text file")
    header, header_score = _best_header(text, source, score)
    separator, width = header.separator, len(header.titles)
    check_size(text.count("\n") + 1, width, source)
    if not header_score:
        return Grid(source, coded_columns(pl.DataFrame([header.titles], orient="row")), 0, 0, separator)
    top = header.rows_above(text)
    columns = coded_columns(cells := _cells(text, header, top, source))
    for beyond in columns[width:]:
        if (overflow := beyond.where(beyond.spellings.is_not_null())).any():
            cause = f"it has more cells than the header's {width}. Is there a {separator!r} inside a value?"
            raise UnevenRowsError(source, cause, f"row {overflow.argmax() + 1}")
    _refuse_cut_off(text, separator, width, len(cells), source)
    return Grid(source, columns[:width], top, header_score, separator)


def _best_header(text: str, source: str, score: HeaderScore) -> tuple[HeaderRow, int]:
    """The header and its score: each separator's best row, and of those the best and then the widest."""
    by_separator: dict[str, list[HeaderRow]] = {}
    for row in header_candidates(text):
        by_separator.setdefault(row.separator, []).append(row)
    if not by_separator:
        raise InputError(source, "it is empty" if not text.strip() else "its first rows are not a table")
    finalists = []
    for rows in by_separator.values():
        position, header_score = find_header([row.titles for row in rows], score)
        finalists.append((rows[position], header_score))
    return max(finalists, key=lambda each: (each[1], len(each[0].titles)))


def _cells(text: str, header: HeaderRow, top: int, source: str) -> pl.DataFrame:
    """`top` empty rows, the header and the rows below it. An extra column shows rows that are too long.

    Where the quoting is regular, polars gives the same cells as `split_rows` in a fraction of the time.
    """
    separator, width = header.separator, len(header.titles)
    table = "\n" * top + text[header.start :]
    if '"' not in table or _strictly_quoted(table, separator):
        try:
            return _read_csv(table, separator, width, ragged=False)
        except pl.exceptions.PolarsError:
            return _read_csv(table, separator, width + 1, ragged=True)
    rows = [*[list[str]()] * top, header.titles]
    try:
        for _, cells in split_rows(text, header, source, "strict"):
            rows.append(cells)
    except InputError:
        # A table's errors name the row as a spreadsheet numbers it, which need not be the line.
        raise InputError(source, 'a quotation mark (") is not closed', f"row {len(rows) + 1}") from None
    rows = [(row + [""] * (width + 1))[: width + 1] for row in rows]
    return pl.DataFrame(rows, schema=_schema(width + 1), orient="row")


def _read_csv(text: str, separator: str, width: int, *, ragged: bool) -> pl.DataFrame:
    # The first line keeps polars from skipping empty rows at the top, or taking its width from a title.
    padded = f"{separator.join('-' * width)}\n{text}".encode()
    return pl.read_csv(
        padded,
        has_header=False,
        separator=separator,
        quote_char='"' if '"' in text else None,
        schema=coded_schema(_schema(width)),
        truncate_ragged_lines=ragged,
    )[1:]


def _schema(width: int) -> pl.Schema:
    return pl.Schema({f"column {index}": pl.String for index in range(width)})


def _strictly_quoted(text: str, separator: str) -> bool:
    """Whether every quotation mark follows CSV's rules.

    It uses polars' regex engine, which takes linear time.
    """
    cell = rf'(?:"(?:[^"]|"")*"|[^"\n{separator}]*)'
    return pl.Series([text]).str.contains(rf"\A{cell}(?:[\n{separator}]{cell})*\z").any()


def _refuse_cut_off(text: str, separator: str, width: int, rows: int, source: str) -> None:
    """Refuse a file whose last line has no line break and fewer cells than the line before it."""
    if text.endswith("\n"):
        return
    *_, before, last = ["", *text.rsplit("\n", 2)]
    if '"' not in before + last and 0 < last.count(separator) < width - 1 <= before.count(separator):
        raise InputError(source, "the file stops in the middle of this row", f"row {rows}")
