"""`rigline analyze` as users call it: a new process, from files to the written report.

A day's file is the four rats in `medpc/townsend`, as `autoshaping` and as `operant`; the time is the best of
three runs. The backlog is 1,000 and then 10,000 small MED-PC files of 100 animals, as `operant`. Memory is
the largest process's peak, which the tidy tables must add to, and raw files and events must not. The table
has 1.3 million Go/NoGo trials, and is timed from its bytes to checked, numbered rows, beside pandas doing
the same checks on a clean file.

Each paradigm also runs on a simulated cohort (benchmarks/simulated_files.py): 4 animals for one day, then 12
and 120 animals in two groups for four days. The first run has an empty numba cache. Every run writes to a
terminal, and "still" is the longest that the first showed nothing new there, from its start. `trials` runs
the preset for delay discounting, with its curves.
"""

import io
import os
import pty
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import SHARED, Result, best_time
from benchmarks.simulated_files import DISCOUNTING, write_cohort
from rigline.paradigms import PARADIGMS
from rigline.tables.reading import read_table
from rigline.tables.sessions import check_rows, with_session_numbers

PROFILE = """
[[arrays]]
layout = "code_time"
values = "B"
multiplier = 10000
[events]
1 = "lever_press:CS+"
2 = "lever_press:CS-"
3 = "magazine_in"
4 = "magazine_out"
5 = "cue_on:CS+"
6 = "cue_off:CS+"
7 = "cue_on:CS-"
8 = "cue_off:CS-"
"""
ANIMALS = 100


class Run(NamedTuple):
    seconds: float
    megabytes: float
    still: float
    """The most seconds that passed with nothing written to the terminal."""


def analyze(paradigm: str, data: Path, work: Path, *options: str, **environment: str) -> Run:
    rigline = Path(sys.executable).with_name("rigline")
    command = [str(rigline), "analyze", paradigm, str(data), "--out", str(work / "out"), *options]
    screen, terminal = pty.openpty()
    moments = [time.perf_counter()]
    variables = os.environ | {"TERM": "xterm"} | environment
    # Importing polars has set this here. A user's shell does not have it, so the command chooses its own.
    variables.pop("_RJEM_MALLOC_CONF", None)
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=variables) as process:
        os.close(terminal)
        with suppress(OSError):  # How a terminal says that nothing has it open any more.
            while os.read(screen, 2**16):
                moments.append(time.perf_counter())
        _, status, usage = os.wait4(process.pid, 0)
    os.close(screen)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed")
    moments.append(time.perf_counter())
    return Run(moments[-1] - moments[0], usage.ru_maxrss / 1024, np.diff(moments).max())


def three_sizes(paradigm: str, work: Path) -> Result:
    small, *grouped = (
        write_cohort(work / paradigm / str(animals), paradigm, animals, days)
        for animals, days in ((4, 1), (12, 4), (120, 4))
    )
    cache = str(work / paradigm / "numba")
    task = ["--profile", str(DISCOUNTING)] if paradigm == "trials" else []
    first, day = (analyze(paradigm, small, work, *task, NUMBA_CACHE_DIR=cache) for _ in range(2))
    usual, large = (
        analyze(paradigm, data, work, *task, "--between", "group", NUMBA_CACHE_DIR=cache) for data in grouped
    )
    return Result(
        what=f"`analyze {paradigm}`: first run; 4, 48 and 480 sessions",
        ours=f"{first.seconds:.1f} s, still for {first.still:.1f} s; "
        f"{day.seconds:.1f}, {usual.seconds:.1f} and {large.seconds:.1f} s",
        target="15 s, still for under 2 s; 3 s, and 12x from 48 to 480",
        met=first.seconds <= 15
        and first.still < 2
        and day.seconds <= 3
        and large.seconds <= 12 * usual.seconds,
    )


def write_backlog(folder: Path, files: int) -> None:
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number in range(files):
        day = date(2024, 1, 1) + timedelta(days=number // ANIMALS)
        values = rng.integers(1, 4, 200) * 10000 + np.sort(rng.uniform(0, 1800, 200))
        rows = "".join(
            f"{5 * index:6}: {' '.join(f'{value:.3f}' for value in row)}\n"
            for index, row in enumerate(values.reshape(-1, 5).tolist())
        )
        (folder / f"{number}.txt").write_text(
            f"Start Date: {day:%m/%d/%y}\nEnd Date: {day:%m/%d/%y}\nSubject: R{number % ANIMALS}\nBox: 1\n"
            f"Start Time: 9:00:00\nEnd Time: 9:31:00\nMSN: task\nB:\n{rows}"
        )


def big_table() -> Result:
    rng, row = np.random.default_rng(0), np.arange(1_300_000)
    columns = {"subject": row // 13_000, "session": row // 260 % 50 + 1, "trial": row % 260 + 1}
    drawn = {"stimulus": rng.choice(["go", "nogo"], len(row)), "response": rng.integers(0, 2, len(row))}
    data = pl.DataFrame(columns | drawn).write_csv().encode()

    def ours() -> None:
        (table,), _ = with_session_numbers(
            [read_table(data, "trials.csv", PARADIGMS.get("gonogo").table_forms)]
        )
        check_rows(table)

    def with_pandas() -> None:
        table = pd.read_csv(io.BytesIO(data), dtype={"subject": str})
        table["subject"] = table["subject"].str.strip()
        table["stimulus"] = table["stimulus"].str.strip().str.lower()
        valid = (
            table["stimulus"].isin(["go", "nogo"])
            & table["response"].isin([0, 1])
            & table.notna().all(axis=1)
        )
        if not valid.all() or table.duplicated(["subject", "session", "trial"]).any():
            raise ValueError("the table is faulty")

    seconds, baseline = best_time(ours, 2), best_time(with_pandas, 2)
    return Result(
        what="Reading and checking a table of 1.3 million trials",
        ours=f"{seconds:.2f} s",
        baseline=f"{baseline:.2f} s, pandas",
        ratio=baseline / seconds,
        target="2x",
        met=baseline / seconds >= 2,
    )


def run() -> Iterator[Result]:
    with TemporaryDirectory() as name:
        work = Path(name)
        (work / "lab.toml").write_text(PROFILE)
        profile = "--profile", str(work / "lab.toml")
        for paradigm in ("autoshaping", "operant"):
            seconds = min(
                analyze(paradigm, SHARED / "data/medpc/townsend", work, *profile).seconds for _ in range(3)
            )
            yield Result(
                what=f"`analyze {paradigm}` on a day's file",
                ours=f"{seconds:.2f} s",
                target="1 s",
                met=seconds <= 1,
            )
        figures = []
        for files in (1_000, 10_000):
            write_backlog(work / str(files), files)
            figures.append(analyze("operant", work / str(files), work, *profile))
        (short, small, _), (long, large, _) = figures
        yield Result(
            what="`analyze operant` on 10,000 files",
            ours=f"{long:.1f} s, {large:.0f} MB",
            baseline=f"{short:.1f} s, {small:.0f} MB, on 1,000 files",
            target="at most 12x the time and 1.5x the memory",
            met=long <= 12 * short and large <= 1.5 * small,
        )
        for paradigm in PARADIGMS.names():
            yield three_sizes(paradigm, work)
    yield big_table()
