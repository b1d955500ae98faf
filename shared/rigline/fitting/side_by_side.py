"""Sessions of unequal lengths as the rows of one array, so that a loop can play a trial of each at once."""

from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.fitting.family import Draws
from rigline.fitting.model import Floats

_Kind = TypeVar("_Kind", bound=np.generic)


class SideBySide:
    """Lays out `trials`, whose column `run` is the same within a session and changes between sessions."""

    def __init__(self, trials: pl.DataFrame) -> None:
        lengths = np.bincount(trials["run"].rle_id())
        self._exists = np.arange(lengths.max()) < lengths[:, None]
        self._subjects = trials["subject"].gather(lengths.cumsum() - 1).to_list()

    def padded(self, column: NDArray[_Kind]) -> NDArray[_Kind]:
        """A value for each trial as sessions by trials, with 0 beyond a session's end."""
        padded = np.zeros(self._exists.shape, column.dtype)
        padded[self._exists] = column
        return padded

    def unpadded(self, played: NDArray[_Kind]) -> NDArray[_Kind]:
        """The reverse, for sessions by trials by draws: a row for each trial and a column for each draw."""
        return played[self._exists]

    def parameters(self, draws: Draws) -> dict[str, Floats]:
        """Each parameter as sessions by draws. A session has those of its animal."""
        names = draws[self._subjects[0]]
        return {name: np.array([draws[subject][name] for subject in self._subjects]) for name in names}
