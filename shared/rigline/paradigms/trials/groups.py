"""Summing up groups of trials: each session's, or each session's at each level of a column.

A group's result is computed from its own trials in their order, so no other can change even its last bit.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigline.paradigms.trials.timeline import Positions
from rigline.paradigms.trials.vectors import Floats


@dataclass(frozen=True)
class Groups:
    """Runs of trials that are not empty, each from its entry in `firsts` to the next."""

    firsts: Positions
    order: Positions | None = None
    """The trials that are in a group, in the order of the runs. None: all, as they stand."""

    def summary(self, kind: str, values: Floats) -> Floats:
        """Each group's `mean`, `median`, `sum`, `min` or `max`, or the `count` of 1s. NaN is skipped."""
        values = self._in_order(values)
        if kind in ("min", "max"):
            return (np.fmin if kind == "min" else np.fmax).reduceat(values, self.firsts)
        if kind == "count":
            return self._count(values == 1)
        counts = self._count(~np.isnan(values))
        if kind == "median":
            return self._median(values, counts.astype(np.intp))
        # This puts 0 for NaN, several times as fast as `np.where` does when the two are mixed.
        sums = np.add.reduceat(np.fmax(values, 0) + np.fmin(values, 0), self.firsts)
        sums[counts == 0] = np.nan
        return sums / counts if kind == "mean" else sums

    def _in_order(self, values: Floats) -> Floats:
        return values if self.order is None else values.take(self.order)

    def _count(self, chosen: NDArray[np.bool_]) -> Floats:
        return np.add.reduceat(chosen, self.firsts, dtype=np.int32).astype(np.float64)

    def _median(self, values: Floats, counts: Positions) -> Floats:
        """Sort the groups as a matrix's rows. Those of like size go together, to need little padding."""
        sizes, medians = np.diff(self.firsts, append=len(values)), np.empty(len(counts))
        _, magnitudes = np.frexp(sizes)
        for magnitude in set(magnitudes.tolist()):
            [own] = (magnitudes == magnitude).nonzero()
            places = np.arange(sizes[own].max())
            matrix = values.take(self.firsts[own, None] + places, mode="clip")
            matrix[places >= sizes[own, None]] = np.nan
            matrix.sort()
            rows, known = np.arange(len(own)), counts[own]
            medians[own] = (matrix[rows, (known - 1) // 2] + matrix[rows, known // 2]) / 2
        return medians
