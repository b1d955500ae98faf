"""The library and the commands that need no server, on a small input, a usual one and ten times that.

The inputs are simulated cohorts (benchmarks/simulated_files.py): 4 animals for one day, then 16 and 160 for
five. `inspect` and `events` get one file that holds all those sessions. A design has 10 trials for each
session, and the hurdle model 8 rates for each. The library is timed in one process that has used each
function before, and each command as a new process with compiled code in numba's cache. Each time is of one
run, and the ratio is from the usual input to the large one. The section `analyze` has that command.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import rigline
from benchmarks.growth import SIZES, Size, Stopwatch
from benchmarks.harness import Result
from benchmarks.simulated_files import write_cohort
from rigline.exports import export_study
from rigline.paradigms import PARADIGMS
from tests.system.processes import RIGLINE

STUDY = """
[[analysis]]
paradigm = "reversal"
files = "reversal"
[[analysis]]
paradigm = "progressive-ratio"
files = "progressive-ratio"
between = "group"
"""


def write_inputs(folder: Path, size: Size) -> None:
    for paradigm in PARADIGMS.names():
        write_cohort(folder / paradigm, paradigm, *size)
    pl.read_csv(folder / "autoshaping" / "*.csv", infer_schema=False).write_csv(folder / "events.csv")
    (folder / "study.toml").write_text(STUDY)
    random, row = np.random.default_rng(0), np.arange(size.animals * size.days * 8)
    animal = row % size.animals
    logs = random.normal(size=size.animals)[animal] + random.normal(size=len(row))
    rates = {"subject": animal, "lever": np.where(row // size.animals % 2, "left", "right")}
    pl.DataFrame(rates).with_columns(rate=np.exp(logs) * (row % 7 > 0)).write_csv(folder / "rates.csv")


def time_library(folder: Path, timed: Stopwatch) -> None:
    with timed("library: `read_sessions`"):
        rigline.read_sessions(folder / "events.csv")
    for paradigm in PARADIGMS.names():
        with timed(f"library: `analyze` of {paradigm}"):
            result = rigline.analyze(paradigm, folder / paradigm, between="group")
        if paradigm == "autoshaping":
            with timed("library: writing that report"):
                result.write(folder / "report")
            for form in ("xlsx", "prism", "parquet"):
                with timed(f"library: `export_study` of it as {form}"):
                    export_study(result.study, form, folder / f"export.{form}")


def time_commands(folder: Path, size: Size, timed: Stopwatch) -> None:
    trials = 5 * size.animals * size.days
    for command, *arguments in (
        ("inspect", "events.csv"),
        ("events", "events.csv"),
        ("study", "study.toml", "--out", "study"),
        ("hurdle", "rates.csv", "--out", "hurdle"),
        ("simulate", f"{trials} A+ | {trials} AB+ | test: A?, B?", "--out", "simulated"),
        (
            "recover",
            "dual",
            "--animals",
            str(size.animals),
            "--sessions",
            str(size.days),
            "--out",
            "recovered",
        ),
    ):
        with timed(f"command: `{command}`"):
            subprocess.run([RIGLINE, command, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def run() -> Iterator[Result]:
    timed = Stopwatch()
    for size, stopwatch in ((SIZES[1], Stopwatch()), *((size, timed) for size in SIZES)):
        with TemporaryDirectory() as name:
            write_inputs(folder := Path(name), size)
            time_library(folder, stopwatch)
            time_commands(folder, size, stopwatch)
    yield from timed.results()
