"""Some named columns of any table, each as numbers or as labels, whichever its cells are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rigline.errors import InputError, suggest
from rigline.tables.coded import Coded
from rigline.tables.forms import TableForm
from rigline.tables.header import ColumnPositions, Vocabulary
from rigline.tables.names import plain
from rigline.tables.numbers import Notation, stands_for_nothing
from rigline.tables.reading import locate_table, naming, rows_that_count, table_body
from rigline.tables.values import AMBIGUOUS_MARK, Cells, as_labels, one_spelling
from rigline.text.wording import counted, some_of

# Words among numbers are mistakes, unless the column looks like a factor such as `vehicle`, `1` and `3`.
_MOST_NUMBERED_LEVELS = 12
_LEAST_SHARE_OF_WORDS = 0.1
_TRUTHS = {"true": True, "false": False}


@dataclass(frozen=True)
class NamedColumns:
    """Columns under the names that were asked for, with null for an empty cell."""

    source: str
    frame: pl.DataFrame
    rows: pl.Series
    """Each row's number in a spreadsheet."""
    notices: Sequence[str] = ()


class _Wanted(Vocabulary):
    """Finds a header by the names that were asked for, whatever their letter case and spaces."""

    def __init__(self, names: Sequence[str], key: str | None, *, others: bool) -> None:
        super().__init__([], {name: name for name in names}, sessions=True)
        self._names, self._key, self._others = names, key, others

    def position(self, name: str, header: Sequence[str | None], source: str) -> int:
        titles = {position: title for position, title in enumerate(header) if title}
        found = [p for p, title in titles.items() if title == name]
        found = found or [p for p, title in titles.items() if plain(title) == plain(name)]
        if not found:
            raise InputError(source, f"it has no column {name!r}. {suggest(name, titles.values())}")
        if len(found) > 1:
            raise InputError(source, f"it has {len(found)} columns called {name!r}. Rename one.")
        return found[0]

    def layout(self, header: Sequence[str | None], source: str) -> ColumnPositions:
        """The column that names the rows stands in for `subject`, where summaries are looked for."""
        wanted = {name: self.position(name, header, source) for name in self._names}
        if self._others:
            rest = [title for p, title in enumerate(header) if title and p not in wanted.values()]
            wanted |= {title: self.position(title, header, source) for title in rest}
        key = wanted[self._key] if self._key else next(p for p, title in enumerate(header) if title)
        return ColumnPositions(TableForm("columns", ()), {"subject": key}, wanted)


def read_columns(
    data: bytes,
    source: str,
    names: Sequence[str],
    *,
    identifiers: Sequence[str] = (),
    factors: Collection[str] = (),
    sheet: str | None = None,
    others: bool = False,
) -> NamedColumns:
    """Read some columns of a CSV, TSV or xlsx table. The only failure is `InputError`.

    Of `names`, the `identifiers` are always labels, so that `1.1` and `1.10` stay apart. The `factors` may
    have words among their numbers, and so may the remaining columns, which are read if `others` is set.
    """
    vocabulary = _Wanted(names, identifiers[0] if identifiers else None, others=others)
    grid, header, layout = locate_table(data, source, sheet, vocabulary)
    rows, body, notices = table_body(grid, header, layout)
    counts = rows_that_count({title: column for title, column in zip(header, body, strict=True) if title})
    if counts is not None and not counts.all():
        notices.append(f"left out {counted(int((~counts).sum()), 'session')} whose status is not complete")
        rows, body = rows.filter(counts), [column.filter(counts) for column in body]
    notation = Notation.of(
        (body[layout.extras[n]].spellings for n in layout.extras if n not in identifiers), grid.separator
    )
    columns, changes = [], []
    with naming(grid.source):
        for name, position in layout.extras.items():
            cells = Cells(header[position] or name, body[position], rows)
            is_factor = name in factors or name not in names
            values = None if name in identifiers else _values(cells, notation, is_factor=is_factor)
            if values is None:
                labels, changed = one_spelling(as_labels(cells.column))
                values = labels.spellings
                changes += changed
            columns.append(values.gather(cells.column.codes).alias(name))
    if changes:
        notices.append(f"labels that differ only in letter case are read as one: {some_of(changes)}")
    return NamedColumns(grid.source, pl.DataFrame(columns), rows, [f"{grid.source}: {n}." for n in notices])


def _values(cells: Cells, notation: Notation, *, is_factor: bool) -> pl.Series | None:
    """The number or truth value of each spelling, or None if the column is labels."""
    text = cells.column.spellings
    numbers, empty = notation.read(text), stands_for_nothing(text)
    if not numbers.count():
        truths = text.str.to_lowercase().replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
        return truths if (truths.is_not_null() | empty).all() else None
    # As a dose, `none` is a level and no empty cell.
    nones = (text.str.to_lowercase() == "none").fill_null(False)
    words = numbers.is_null() & ~empty
    if _looks_like_levels(cells.column, words | nones, numbers) or (is_factor and words.any()):
        return None
    cells.refuse(
        words,
        f"which is not a number as the others are. If the column is a factor, write factor({cells.title})",
    )
    cells.refuse(notation.ambiguous(text), AMBIGUOUS_MARK)
    return numbers


def _looks_like_levels(column: Coded, words: pl.Series, numbers: pl.Series) -> bool:
    share = np.mean(column.where(words))
    few = numbers.drop_nulls().n_unique() <= _MOST_NUMBERED_LEVELS
    return bool(share > 0.5 or (few and share >= _LEAST_SHARE_OF_WORDS))
