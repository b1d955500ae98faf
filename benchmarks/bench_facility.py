"""A facility of autoshaping sessions in cohorts of 40 animals with 10 sessions each, stored and measured by
the real services. `RIGLINE_BENCH_SESSIONS` sets the size, 20,000 by default.
PostgreSQL gets them from a backup.

Queries go through the whole app, in one process, with no socket and no background work; each is asked 20
times. Sessions, animals, labels and runs are full; the lists of files, alerts and weights are empty.

The night is timed by the clock, from the request until every cohort's run is stored, with the start of its
two worker processes. It begins from stored measures, which the services compute once as each session
arrives; that cost has a row of its own. The pandas script (benchmarks/pandas_night.py) reads a CSV of
events for each session, on one core. It is timed on two cohorts and scaled, and its scores are checked
against Rigline's. Both give k-means and density cutoffs with 1,000 resamples. Only Rigline finds the exact
k-means optimum, clusters in three dimensions, compares the methods and stores the runs. Model fits are in
neither.

Memory is the peak resident size of a new server process plus that of its largest worker.
"""

import asyncio
import multiprocessing
import os
import shutil
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks import pandas_night
from benchmarks.harness import Result
from benchmarks.queries import client_of, plain_lists, queries_result, time_queries
from benchmarks.stored_facility import ANIMALS, DAYS, TASK, copy_to_postgres, store_cohorts
from rigline.exports import Spool, events_table, write_export
from rigline_services import SERVICES
from rigline_services.assembly import build_services
from rigline_services.reporting.exports.selection import Selection, spool_selection
from tests.servers import Postgres
from tests.services.facility import running

COHORTS = max(10, int(os.environ.get("RIGLINE_BENCH_SESSIONS", "20000")) // (ANIMALS * DAYS))
SESSIONS = COHORTS * ANIMALS * DAYS
FILTERS = [
    "",
    "cohort=c1",
    "subject=R7",
    "subject_id=7",
    "rig=Box 3",
    "status=excluded",
    "paradigm=autoshaping",
]
FILTERS += ["since=2020-01-05&until=2020-01-05", f"offset={SESSIONS - 200}"]
PAGES = [
    *(f"{service}/sessions?{wanted}" for service in ("storage", "measures") for wanted in FILTERS),
    *("measures/sessions?newest_first=true", "measures/sessions/77", "measures/sessions/77/tables/trials"),
    *("storage/sessions/77", "storage/sessions/77/events", "storage/subjects/7", "storage/subjects?name=r1"),
    *("classification/labels?subject_id=7", "classification/runs/1", "classification/runs/1/compare/2"),
    "classification/runs/1/tables/subjects",
]


class Night(NamedTuple):
    seconds: float
    idle: float
    """Seconds for the next night, which has nothing new."""
    megabytes: float
    scores: dict[str, float]
    """Of the first cohort's animals."""


async def query_times(folder: Path, database: str | None) -> dict[str, float]:
    async with running(folder, database, services=()) as facility:
        app = build_services(facility.runtime, SERVICES, alone=True)
        return await time_queries(client_of(app, facility), [*plain_lists(app), *PAGES])


def peak_megabytes() -> float:
    def peak(process: psutil.Process) -> int:
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) if "VmHWM:" in status else 0

    return (peak(psutil.Process()) + max(map(peak, psutil.Process().children()), default=0)) / 1024


async def night(folder: Path) -> Night:
    """The service starts with a night to make up."""
    async with running(folder, services=("classification",), sweep_seconds=10) as facility:
        start = time.perf_counter()
        for run in reversed(await facility.when("classification/runs", bool)):
            assert (await facility.call("GET", f"classification/runs/{run['id']}", wait=300))[
                "state"
            ] == "done"
        middle = time.perf_counter()
        assert (await facility.call("POST", "classification/refresh"))["jobs"] == []
        end = time.perf_counter()
        animals = await facility.items("classification/runs/1/tables/subjects")
        scores = {animal["subject"]: animal["pavca_index"] for animal in animals}
        return Night(middle - start, end - middle, peak_megabytes(), scores)


async def export(folder: Path, form: str) -> tuple[float, float]:
    """Seconds and megabytes for all that is stored."""
    async with running(folder, services=()) as facility, facility.runtime.db.read() as connection:
        with TemporaryDirectory() as scratch:
            start, spool = time.perf_counter(), Spool(Path(scratch))
            await spool_selection(connection, Selection(), form, spool)
            write_export(spool, form, spool.folder / "export")
            return time.perf_counter() - start, peak_megabytes()


def _main(work, *arguments):
    return asyncio.run(work(*arguments))


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_main, work, *arguments).result()


def script_seconds(folder: Path, expected: dict[str, float]) -> tuple[float, float]:
    """For the whole facility: on sessions, and on cohorts."""
    on_sessions = on_cohorts = 0.0
    for cohort in (1, 0):
        sessions = []
        for n, day in product(range(cohort * ANIMALS, (cohort + 1) * ANIMALS), range(1, DAYS + 1)):
            events_table(TASK.simulate(n, day, TASK.settings())).write_csv(path := folder / f"{n}-{day}.csv")
            sessions.append((f"R{n}", day, path))
        start = time.process_time()
        scores = pandas_night.animal_scores(sessions)
        middle = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            pandas_night.cutoff_intervals(scores.to_numpy(), TASK.settings().resamples)
        on_sessions, on_cohorts = on_sessions + middle - start, on_cohorts + time.process_time() - middle
    np.testing.assert_allclose(scores[list(expected)], list(expected.values()), atol=1e-9)
    return on_sessions * COHORTS / 2, on_cohorts * COHORTS / 2


def queries(name: str, times: dict[str, float]) -> Result:
    return queries_result(f"list and page queries on {SESSIONS:,} sessions, {name}", times)


def flat(what: str, small: float, large: float) -> Result:
    return Result(
        what=f"memory of {what}, at a tenth of the size and in full",
        ours=f"{small:.0f} MB, {large:.0f} MB",
        target="under 1.25x",
        met=large < 1.25 * small,
    )


def run() -> Iterator[Result]:
    with TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        measuring = asyncio.run(store_cohorts(small, range(COHORTS // 10)))
        shutil.copytree(small, large)
        measuring += asyncio.run(store_cohorts(large, range(COHORTS // 10, COHORTS)))
        stored = (large / "rigline.sqlite").stat().st_size / SESSIONS
        yield Result(what="disk for a session, with its events and measures", ours=f"{stored / 1e3:.1f} kB")
        few, many = apart(night, small), apart(night, large)
        yield queries("SQLite", apart(query_times, large, None))

        on_sessions, on_cohorts = script_seconds(Path(scratch), many.scores)
        script = on_sessions + on_cohorts
        yield Result(
            what=f"a night that classifies all {COHORTS} cohorts",
            ours=f"{many.seconds:.1f} s",
            baseline=f"{script:.0f} s, pandas: {on_sessions:.0f} s on sessions, {on_cohorts:.0f} on cutoffs",
            ratio=script / many.seconds,
            target="10x",
            met=script >= 10 * many.seconds,
        )
        yield Result(
            what="measuring every session and publishing its trials, once, on arrival",
            ours=f"{measuring:.0f} s",
        )
        yield Result(
            what="a night with nothing new", ours=f"{many.idle:.1f} s", target="under 5 s", met=many.idle < 5
        )
        yield flat("the night", few.megabytes, many.megabytes)
        for form in ("csv", "parquet"):
            (_, little), (seconds, much) = apart(export, small, form), apart(export, large, form)
            yield flat(f"an export of every event as {form} ({seconds:.0f} s)", little, much)

        with Postgres() as postgres:
            asyncio.run(copy_to_postgres(large, postgres.url))
            yield queries("PostgreSQL", apart(query_times, Path(scratch, "served"), postgres.url))
