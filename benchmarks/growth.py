"""Timing the same work at three sizes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks.harness import Result


class Size(NamedTuple):
    animals: int
    days: int


SIZES = Size(4, 1), Size(16, 5), Size(160, 5)


class Stopwatch:
    def __init__(self) -> None:
        self._times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, what: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._times[what].append(time.perf_counter() - start)

    def seconds(self, what: str) -> list[float]:
        """At each size."""
        return self._times[what]

    def results(self) -> Iterator[Result]:
        for what, (small, usual, large) in self._times.items():
            ours = f"{small:.2f}, {usual:.2f} and {large:.2f} s: {large / usual:.1f}x"
            yield Result(what=what, ours=ours, target="12x", met=large <= 12 * usual)
