"""The rows of a delimited event file, with their line numbers, numbers and any torn last row.

`rigline.tables.delimited` does the parsing. This adds what the readers of event logs share.
"""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigline.errors import InputError, RowError
from rigline.readers.cell_numbers import is_torn, read_number, span_seconds, with_decimal_points
from rigline.readers.contract import opening_text
from rigline.readers.limits import field_text, file_text
from rigline.tables.delimited import HeaderRow, Quoting, header_candidates, split_rows, with_line_feeds
from rigline.text.files import MAX_CELLS, check_count

IsHeader = Callable[[Sequence[str]], bool]
"""Says whether a row is the format's header, from its cells as `plain_name` gives them."""


def plain_name(cell: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", cell.lower())


class TextColumn(NamedTuple):
    """A column as its distinct texts and each row's index into them, so that each text is handled once.

    `rigline.tables.coded` does the same for tables, with polars, which reading an event file does not load.
    """

    texts: list[str]
    codes: NDArray[np.int32]

    def at(self, rows: NDArray[np.intp] | slice) -> list[str]:
        """The texts of these rows."""
        texts: list[str] = np.array(self.texts, object)[self.codes[rows]].tolist()
        return texts

    def first_row_with(self, text: str) -> int:
        """The position of the first row that has this text."""
        return int((self.codes == self.texts.index(text)).argmax())


@dataclass(frozen=True)
class Rows:
    """The data rows of an event file, column by column. Methods take a column's position."""

    source: str
    separator: str
    titles: list[str]
    header: list[str]
    """The titles as `plain_name` gives them."""
    columns: Sequence[Sequence[str]]
    """For each title, its cells in the rows that are not empty."""
    lines: Sequence[int]
    """Each row's line in the file, counted from 1."""
    torn: bool
    """The file stopped inside a last row, which is left out."""
    open_ended: bool
    """The last row has no line break after it."""
    above: str = ""
    """The text above the header."""

    @cached_property
    def facts(self) -> dict[str, str]:
        """The names and values in the rows above the header."""
        return read_facts(self.above, self.separator)

    def texts(self, column: int | None) -> list[str]:
        """A column's cells; empty ones if the file has no such column."""
        if column is None:
            return [""] * len(self.lines)
        return list(map(str.strip, self.columns[column]))

    def coded(self, column: int | None) -> TextColumn:
        """A column's cells as a `TextColumn`. Its texts are trimmed, so two of them may be equal."""
        if column is None:
            return TextColumn([""], np.zeros(len(self.lines), np.int32))
        places: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(places.__getitem__, self.columns[column]), np.int32, len(self.lines))
        return TextColumn([text.strip() for text in places], codes)

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the file has, or None."""
        return next((self.header.index(name) for name in names if name in self.header), None)

    def numbers(self, column: int) -> list[float]:
        """A column as numbers, with decimal points or commas. Raises `InputError` for any other cell."""
        try:
            texts = with_decimal_points(self.texts(column), self.separator)
        except RowError as error:
            raise self.error(error.row, error.cause) from None
        try:
            numbers = list(map(float, texts))
        except ValueError:
            numbers = [number if (number := read_number(text)) is not None else math.nan for text in texts]
        if not math.isfinite(sum(numbers)):
            row = next((row for row, number in enumerate(numbers) if not math.isfinite(number)), 0)
            raise self.error(row, f"{self.texts(column)[row][:40]!r} in column {column + 1} is not a number")
        return numbers

    def seconds(self, column: int) -> list[float]:
        """A column of numbers, or of lengths of time such as `0:02:03.5`, which become seconds."""
        if not self.lines or ":" not in self.columns[column][0]:
            return self.numbers(column)
        spans = list(map(span_seconds, self.texts(column)))
        if None in spans:
            row = spans.index(None)
            raise self.error(row, f"{self.texts(column)[row][:40]!r} in column {column + 1} is not a time")
        return [span or 0.0 for span in spans]

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the file and this row's line."""
        return InputError(self.source, cause, f"line {self.lines[row]}")


def read_facts(text: str, separator: str) -> dict[str, str]:
    """The rows of a name and a value above a table, under the names in lower case."""
    facts: dict[str, str] = {}
    for line in text.split("\n"):
        name, value, *_ = (
            *next(csv.reader([line[:2_000]], delimiter=separator, skipinitialspace=True)),
            "",
            "",
        )
        if field_text(name) and field_text(value):
            facts.setdefault(field_text(name).lower().rstrip(":"), field_text(value))
    return facts


def has_header(data: bytes, is_header: IsHeader, *words: str) -> bool:
    """Whether a file opens with such a header. One that holds none of `words` is ruled out unparsed."""
    text = opening_text(data)
    return any(word in text for word in words) and find_header(text, is_header) is not None


def read_rows(data: bytes, source: str, is_header: IsHeader, *, quoted: bool = True) -> Rows:
    """Read the rows below the first row that `is_header` accepts.

    Pass `quoted=False` for a format whose own tab-separated files treat quotation marks as plain text.
    """
    text = with_line_feeds(file_text(data, source))
    if (header := find_header(text, is_header)) is None:
        raise InputError(source, "no row names the columns")
    separator, titles = header.separator, header.titles
    header_text, body = text[header.start : header.end].removesuffix("\n"), text[header.end :]
    check_count(len(titles) * body.count("\n"), MAX_CELLS, "cells", source)
    last_line = body.rpartition("\n")[2].removeprefix(header_text)
    columns: Sequence[Sequence[str]] | None
    if header_text not in body and (columns := _split_plain(body, separator, len(titles))):
        first = text.count("\n", 0, header.end) + 1
        lines: Sequence[int] = range(first, first + len(columns[0]))
        torn = bool(last_line) and is_torn(list(zip(columns[-1])), 1)
    else:
        # Another separator or a quoted header shows that a spreadsheet has saved the file, with quoting.
        quoted = quoted or separator != "\t" or '"' in header_text
        cells, lines = _filled_rows(text, header, source, "lenient" if quoted else "none")
        columns = [[row[at] if at < len(row) else "" for row in cells] for at in range(len(titles))]
        torn = bool(cells and last_line.strip()) and is_torn(cells, len(titles))
    open_ended = bool(lines and last_line.strip()) and not torn
    if torn:
        columns, lines = [column[:-1] for column in columns], lines[:-1]
    names = list(map(plain_name, titles))
    return Rows(source, separator, titles, names, columns, lines, torn, open_ended, text[: header.start])


def _split_plain(body: str, separator: str, width: int) -> list[list[str]] | None:
    """Split a body in one pass if every row is full and unquoted; None otherwise.

    For a long log this takes a fifth of the time of `split_rows`.
    """
    rows = body.rstrip("\n")
    marks = rows.encode().translate(None, bytes(set(range(256)) - set(f'{separator}\n"'.encode())))
    if marks + b"\n" != (separator * (width - 1) + "\n").encode() * (len(marks) // width + 1):
        return None
    cells = rows.replace("\n", separator).split(separator)
    columns = [cells[at::width] for at in range(width)]
    return columns if any(all(map(str.strip, column)) for column in columns) else None


def _filled_rows(
    text: str, header: HeaderRow, source: str, quoting: Quoting
) -> tuple[list[list[str]], list[int]]:
    """The rows that hold data, and the line on which each begins."""
    rows, lines, width = [], [], len(header.titles)
    for line, cells in split_rows(text, header, source, quoting):
        if not "".join(cells).strip() or _repeats_header(cells, header):
            continue
        if quoting != "none" and "".join(cells[width:]).strip():
            raise InputError(source, f"the row has more cells than the header's {width}", f"line {line}")
        rows.append(cells)
        lines.append(line)
    return rows, lines


def _repeats_header(cells: list[str], header: HeaderRow) -> bool:
    """Files that were joined end to end repeat their header, perhaps after a byte order mark."""
    first = cells[0].strip('\ufeff" ')
    return first == header.titles[0] and [cell.strip() for cell in cells[1:]] == header.titles[1:]


def find_header(text: str, is_header: IsHeader) -> HeaderRow | None:
    """The first row of a text that `is_header` accepts."""
    return next(
        (row for row in header_candidates(text) if is_header(list(map(plain_name, row.titles)))), None
    )
