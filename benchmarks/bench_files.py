"""The library and the commands that need no server, on a small input, a usual one and ten times that.

The inputs are simulated (benchmarks/simulated_files.py and simulated_inputs.py): 6 animals for one day, then
14 and 140 for four. `inspect`, `events` and `read_sessions` get one file that holds all those sessions. For
each session a design has 10 trials, a table 8 rows, a train 20 sync pulses and an instrument's file 100
rows. NWB gets one session of each animal. The library is timed in one process that has used each function
before, and each command as a new process with compiled code in numba's cache. Each time is of one run, and
the ratio is from the usual input to the large one. The section `analyze` has that command for each paradigm.
"""

import gc
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from shlex import split
from tempfile import TemporaryDirectory

import rigline
from benchmarks.growth import Size, Stopwatch
from benchmarks.harness import Result
from benchmarks.simulated_files import DISCOUNTING
from benchmarks.simulated_inputs import INSTRUMENTS, write_inputs
from rigline.allocation import assign
from rigline.exporting.files import export_files
from rigline.exports import export_study
from tests.system.processes import RIGLINE

SIZES = Size(6, 1), Size(14, 4), Size(140, 4)
PERI = "lever_press @ cue_on, -5..15, 0.5"
FORMULA = "rate ~ lever + (1 | subject)"


def library_calls() -> dict[str, Callable[[], object]]:
    sessions = rigline.read_sessions("events.csv")
    operant = rigline.analyze("operant", "autoshaping", between="group")
    return {
        "`read_sessions`": partial(rigline.read_sessions, "events.csv"),
        **{
            f"`read_sessions` of {name}": partial(
                rigline.read_sessions, f"{name}.csv", profile=f"{name}.toml"
            )
            for name in INSTRUMENTS
        },
        "`analyze` of autoshaping": partial(rigline.analyze, "autoshaping", "autoshaping", between="group"),
        "`analyze` of a declared task, with curves": partial(
            rigline.analyze, "trials", "trials", profile=DISCOUNTING, between="group"
        ),
        "writing a report of operant": partial(operant.write, "report"),
        **{
            f"`export_study` of it as {form}": partial(export_study, operant.study, form, f"study.{form}")
            for form in ("xlsx", "prism", "parquet")
        },
        "`export_files` as csv": partial(export_files, "csv", "autoshaping", "library.zip"),
        "`peri_event`": partial(rigline.peri_event, sessions, PERI),
        "`model`": partial(rigline.model, "rates.csv", FORMULA),
        "`align_file`": partial(rigline.align_file, "synced.csv", sync="sync", to="pulses.txt"),
        "`assign`": partial(assign, "animals.csv", {"drug": ["A", "B"]}, balance=["sex", "weight"], seed=1),
    }


def commands(size: Size) -> dict[str, str]:
    trials = 5 * size.animals * size.days
    return {
        "inspect": "inspect events.csv",
        "events": "events events.csv",
        "analyze --peri": f"analyze operant autoshaping --peri '{PERI}' --out peri",
        "study": "study study.toml --out study",
        "model": f"model rates.csv '{FORMULA}' --out model",
        "hurdle": "hurdle rates.csv --out hurdle",
        "align": "align synced.csv --sync sync --to pulses.txt --out aligned",
        "assign": "assign animals.csv --factor drug=A,B --balance sex,weight --seed 1",
        "export parquet": "export parquet autoshaping --paradigm autoshaping --out command.zip",
        "export nwb": "export nwb medpc --profile medpc.toml --out nwb",
        "simulate": f"simulate '{trials} A+ | {trials} AB+ | test: A?, B?' --out simulated",
        "recover": f"recover dual --animals {size.animals} --sessions {size.days} --out recovered",
    }


def run_command(arguments: str) -> float:
    """Run `rigline` with these arguments, and give the seconds that it took."""
    start = time.perf_counter()
    done = subprocess.run([RIGLINE, *split(arguments)], check=False, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"rigline {arguments}: {done.stderr}")
    return time.perf_counter() - start


def warm_up() -> Iterator[Result]:
    """Load and compile everything, and then time the commands that have a target in seconds."""
    for call in library_calls().values():
        call()
    own = commands(SIZES[0])
    for name in ("study", "simulate", "recover"):
        run_command(own[name])
    for what, arguments, limit in (
        ("`rigline --help`", "--help", 0.3),
        ("`rigline hurdle` on a small table", own["hurdle"], 3),
    ):
        seconds = min(run_command(arguments) for _ in range(2))
        yield Result(what=what, ours=f"{seconds:.2f} s", target=f"{limit} s", met=seconds <= limit)


def time_all(size: Size, timed: Stopwatch) -> None:
    for name, call in library_calls().items():
        gc.collect()  # So that no call pays for an earlier one's garbage.
        with timed(f"library: {name}"):
            call()
    for name, arguments in commands(size).items():
        with timed(f"command: `{name}`"):
            run_command(arguments)


def run() -> Iterator[Result]:
    timed = Stopwatch()
    with TemporaryDirectory() as name, chdir(name):
        write_inputs(Path(), SIZES[0])
        targets = list(warm_up())
    yield from targets
    for size in SIZES:
        with TemporaryDirectory() as name, chdir(name):
            write_inputs(Path(), size)
            time_all(size, timed)
    yield from timed.results()
