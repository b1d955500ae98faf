"""A column of numbers, truth values or words as one NumPy array, which expressions and measures work on.

A step in polars costs about as much for one session as NumPy takes for hundreds. Live sessions are measured
one at a time, so tables are converted on the way in and out, and all steps between are NumPy's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from rigline.events.values import as_value

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Vector:
    """A value for each row, or a constant with no dimension. NaN stands for an empty value of any type."""

    data: Floats
    """A number is itself, true is 1, and a word is its place in `words`."""
    dtype: type[pl.DataType] = pl.Float64
    words: tuple[str, ...] = ()
    """In alphabetical order, so that places compare as their words do."""

    @classmethod
    def of_numbers(cls, numbers: ArrayLike) -> Self:
        """What is undefined, such as a division by zero, is empty."""
        data = np.asarray(numbers, np.float64)
        infinite = np.isinf(data)
        return cls(np.where(infinite, np.nan, data) if infinite.any() else data)

    @classmethod
    def of_series(cls, series: pl.Series) -> Self:
        """A table's column. One with no values at all counts as numbers."""
        if series.dtype == pl.String:
            words = sorted(word for word in series.unique().to_list() if word is not None)
            places = series.cast(pl.Enum(words)).to_physical()
            return cls(places.cast(pl.Float64).to_numpy(), pl.String, tuple(words))
        dtype = pl.Float64 if series.dtype == pl.Null else type(series.dtype)
        return cls(series.cast(pl.Float64).to_numpy(), dtype)

    def to_series(self, name: str) -> pl.Series:
        """The vector as a table's column of its `dtype`."""
        if self.dtype is pl.String:
            return take(pl.Series(name, [*self.words, None], pl.String), self.places)
        series = pl.Series(name, self.data, nan_to_null=True)
        return series if self.dtype is pl.Float64 else series.cast(self.dtype)

    @property
    def number(self) -> Floats:
        """True is 1, and a word is empty unless it spells a number."""
        if self.dtype is not pl.String:
            return self.data
        values = map(as_value, self.words)
        return self._for_words([each if isinstance(each, float) else np.nan for each in values])

    @property
    def truth(self) -> Floats:
        """1 for any number but 0."""
        return self.data if self.dtype is pl.Boolean else np.abs(np.sign(self.number))

    @property
    def places(self) -> NDArray[np.intp]:
        """Each word's place in `words`. An empty value's is one past the last."""
        return np.fmin(self.data, len(self.words)).astype(np.intp)

    def holding(self, data: Floats) -> Self:
        """Other data of the same type and words."""
        return replace(self, data=data)

    def spelt(self, spell: Callable[[float], str]) -> "Vector":
        """The numbers as words. Those that are spelt alike become one word."""
        numbers = np.unique(self.data)
        numbers = numbers[~np.isnan(numbers)]
        places = np.where(np.isnan(self.data), np.nan, numbers.searchsorted(self.data))
        return Vector(places, pl.String, tuple(map(spell, numbers.tolist()))).reworded(str)

    def reworded(self, change: Callable[[str], str]) -> "Vector":
        """Each word changed. Those that come out alike become one word."""
        new = tuple(map(change, self.words))
        return replace(self, words=new).among(tuple(sorted(set(new))))

    def among(self, words: tuple[str, ...]) -> "Vector":
        """The same values as places in another list of words, which has all of ours."""
        if words == self.words:
            return self
        place = {word: at for at, word in enumerate(words)}
        return Vector(self._for_words([place[word] for word in self.words]), pl.String, words)

    def _for_words(self, numbers: Sequence[float]) -> Floats:
        return np.array([*numbers, np.nan]).take(self.places)


def take(series: pl.Series, rows: NDArray[np.integer]) -> pl.Series:
    """These rows of a column. Polars takes its own type of index several times as fast as any other."""
    return series[pl.Series(rows.astype(np.uint32))]


def alike(vectors: Sequence[Vector]) -> list[Vector]:
    """The vectors in one type: words if any has words, else truth values if all have, else numbers."""
    kinds = {each.dtype for each in vectors} - {pl.Null}
    if pl.String not in kinds:
        return [Vector(each.data, pl.Boolean if kinds == {pl.Boolean} else pl.Float64) for each in vectors]
    texts = [each if each.dtype is pl.String else each.spelt(exact_text) for each in vectors]
    words = tuple(sorted({word for each in texts for word in each.words}))
    return [each.among(words) for each in texts]


def exact_text(number: float) -> str:
    """A number among words, with every digit: 3.0 is `3`."""
    return repr(number + 0.0).removesuffix(".0")


def respelt(word: str, spell: Callable[[float], str]) -> str:
    """Spell anew a word that is a number written out, such as `3` or `3.0`. A label such as `03` stays."""
    number = as_value(word)
    return spell(number) if isinstance(number, float) and word in (repr(number), exact_text(number)) else word
