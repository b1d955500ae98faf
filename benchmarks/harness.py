"""What a benchmark reports, and how it takes a time."""

import importlib
import os
import platform
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

SHARED = Path(__file__).parents[2] / "shared"


@dataclass(frozen=True, kw_only=True)
class Result:
    """One row of docs/benchmarks.md."""

    what: str
    ours: str
    baseline: str = ""
    """The baseline's figure, what it is, and whether it was recorded elsewhere."""
    ratio: float | None = None
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Section:
    """One run of one benchmark."""

    method: str
    rows: list[Result]
    hardware: str
    day: str
    seconds: float


def run_benchmark(name: str) -> Section:
    """Run `bench_NAME.py`, whose docstring is its method."""
    start = time.monotonic()
    module = importlib.import_module(f"benchmarks.bench_{name}")
    return Section(
        method=module.__doc__.strip(),
        rows=list(module.run()),
        hardware=_hardware(),
        day=time.strftime("%Y-%m-%d"),
        seconds=time.monotonic() - start,
    )


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = model[1] if model else platform.processor()
    return f"{os.cpu_count()} cores of {processor}, {platform.system()}, Python {platform.python_version()}"


def best_time(
    work: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The shortest of some runs in seconds, after one that warms caches and compiles."""
    work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


@contextmanager
def one_core() -> Iterator[None]:
    """Also with one BLAS thread, as idle ones spin, which would count against a baseline."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)
