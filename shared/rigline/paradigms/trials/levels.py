"""Measures with `by`: each session's trials at each level of a column, and the columns `measure:level`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from rigline.errors import RiglineError
from rigline.events.values import value_text
from rigline.paradigms.trials.groups import Groups
from rigline.paradigms.trials.parsing import ExpressionError, names_in
from rigline.paradigms.trials.settings import TrialsSettings
from rigline.paradigms.trials.timeline import Positions
from rigline.paradigms.trials.vectors import Vector, respelt, take
from rigline.text.ordering import natural_key

MAX_LEVELS = 200
_LEVEL_COUNT = pl.UInt32
"""The type that marks a count for one level, which is 0 in a session that lacks the level."""


@dataclass(frozen=True)
class Levels:
    """A group of trials for each level that each session has."""

    groups: Groups
    session: Positions
    """Each group's row in `sessions`."""
    level: Positions
    """Each group's place in `names`."""
    names: list[str]
    """Numbers are in order of size, and words in natural order."""

    @classmethod
    def of(cls, name: str, column: Vector, session: Positions) -> Self:
        """Group trials by a column, given the row in `sessions` of each."""
        texts, names = _as_levels(column)
        if len(names) > MAX_LEVELS:
            raise RiglineError(
                f"The column {name} has more than {MAX_LEVELS} levels. Group its values for `by`."
            )
        place = {level: at for at, level in enumerate(names)}
        level = np.array([place.get(word, 0) for word in texts.words] + [len(names)], np.uint8).take(
            texts.places
        )
        order = level.argsort(kind="stable")[: np.count_nonzero(level < len(names))]
        level, session = level.take(order), session.take(order)
        is_first = np.ones(len(order), bool)
        is_first[1:] = (level[1:] != level[:-1]) | (session[1:] != session[:-1])
        [firsts] = is_first.nonzero()
        return cls(Groups(firsts, order), session[firsts], level[firsts].astype(np.intp), names)

    def side_by_side(self, name: str, measure: Vector, sessions: int) -> dict[str, Vector]:
        """A column `measure:level` for each level, with a row for each session."""
        is_count = measure.dtype.is_integer()
        matrix = np.full((len(self.names), sessions), 0.0 if is_count else np.nan)
        matrix[self.level, self.session] = measure.data
        rows = dict(zip(self.names, matrix, strict=True))
        return {
            f"{name}:{level}": Vector(rows[level], _LEVEL_COUNT if is_count else pl.Float64)
            for level in sorted(rows, key=natural_key)
        }

    def table(self, name: str, sessions: pl.DataFrame, measures: Mapping[str, Vector]) -> pl.DataFrame:
        """A row for each group, in order of session and level, that starts with its row of `sessions`."""
        order = self.session.argsort(kind="stable")
        keys = [take(column, self.session[order]) for column in sessions]
        level = take(pl.Series(name, self.names, pl.String), self.level[order])
        return pl.DataFrame(
            [*keys, level, *(each.holding(each.data[order]).to_series(key) for key, each in measures.items())]
        )


def _as_levels(column: Vector) -> tuple[Vector, list[str]]:
    """The column as words, and those that occur, in order.

    Numbers that are written alike are one level, as 0.3 - 0.1 and 0.2 are, whose last bits differ.
    """
    if column.dtype is pl.Boolean:
        column = Vector(column.data, pl.String, ("false", "true"))
    if column.dtype is not pl.String:
        texts = column.spelt(value_text)
        return texts, sorted(texts.words, key=float)
    texts = column.reworded(lambda word: respelt(word, value_text))
    counts = np.bincount(texts.places, minlength=len(texts.words)).tolist()
    return texts, sorted((word for at, word in enumerate(texts.words) if counts[at]), key=natural_key)


def by_column(task: TrialsSettings, name: str) -> str | None:
    """The column by whose levels a measure is split. An expression follows the measures that it uses."""
    columns: dict[str, str | None] = {}
    for each, measure in task.measures.items():
        used = {columns.get(other) for other in names_in(measure.of)} if measure.expression else {measure.by}
        if len(split := sorted(filter(None, used))) > 1:
            raise ExpressionError(f"it mixes measures by {' and by '.join(split)}")
        columns[each] = split[0] if split else None
        if each == name:
            break
    return columns[name]


def absent_levels(task: TrialsSettings, text: str, known: Mapping[str, Vector]) -> dict[str, Vector]:
    """Each `measure:level` that an expression names and no session has: 0 for a count, and else empty."""
    wholes = {used: used.partition(":")[0] for used in names_in(text) if used not in known}
    return {
        used: Vector(np.full_like(known[whole].data, 0 if task.measures[whole].count else np.nan))
        for used, whole in wholes.items()
        if whole in known and whole in task.measures and task.measures[whole].by
    }


def fill_level_counts(sessions: pl.DataFrame) -> pl.DataFrame:
    """A count is 0 for a level that a session lacks, unless that session's task has no such measure."""
    return sessions.with_columns(
        pl.when(pl.col(name.partition(":")[0]).is_not_null()).then(pl.col(name).fill_null(0)).alias(name)
        for name, dtype in sessions.schema.items()
        if dtype == _LEVEL_COUNT
    )
