"""Runs work on batches of animals, in threads on all the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import TypeVar

from rigline.processes import usable_cores
from rigline.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_BATCH = 64
"""Large enough to hide the cost of a search's own arithmetic, and small enough for progress to move."""


def in_batches(
    work: Callable[[Sequence[Item]], list[Result]],
    items: Sequence[Item],
    stage: str,
    progress: Progress,
    *,
    one_core: bool = False,
) -> list[Result]:
    """Call `work` on batches of the items in parallel, and return all the results in order.

    `progress` is called on the caller's thread.
    """
    cores = 1 if one_core else usable_cores()
    size = min(_LARGEST_BATCH, max(1, ceil(len(items) / cores)))
    batches = [items[first : first + size] for first in range(0, len(items), size)]
    results: list[Result] = []
    progress(stage, 0, len(items))
    pool = ThreadPoolExecutor(cores)
    try:
        for done, batch in enumerate(pool.map(work, batches), 1):
            results += batch
            progress(stage, min(done * size, len(items)), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
