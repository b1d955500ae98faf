"""What one more file costs storage, in CPU time on SQLite, from its arrival in the log to its sessions.

The facility holds cohorts of 20 animals that ran on 5 days, all in one project and one program. Each timed
file adds a sixth day for one animal of the first cohort. The second row is for lists of events with no
header, which all begin alike and so could all be saves of one run. A figure is the median of 15 files.
`RIGLINE_BENCH_SESSIONS` sets the largest size.
"""

import asyncio
import multiprocessing
import os
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.harness import Result
from rigline.events.wire import encode, file_records
from rigline_services.storage.catalogue.profiles import save_profile
from rigline_services.storage.catalogue.sweep import catalogue
from rigline_services.storage.ingest.consumer import store_messages
from tests.services.facility import running
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials

_LARGEST = int(os.environ.get("RIGLINE_BENCH_SESSIONS", "20000"))
SIZES = 100, max(200, _LARGEST // 10), _LARGEST
ANIMALS, DAYS, TIMED = 20, 5, 15
_LISTS = """
format = "event-list"
subject = { field = "file", pattern = '^(R\\d+)' }
start = { field = "file", pattern = '_(.+)\\.csv', format = "%Y-%m-%d" }
"""


def _presses(animal, day):
    dice = random.Random(f"{animal} {day}")
    return sorted(round(dice.uniform(1, 240), 2) for _ in range(30))


def _date(animal, day):
    return date(2020, 1, 1) + timedelta(days=animal // ANIMALS * 7 + day)


def medpc(animal, day):
    events = sorted(trials(pressed=0) + [(at, 1) for at in _presses(animal, day)])
    text = medpc_session(f"R{animal}", events, box=animal % ANIMALS)
    return f"R{animal} day {day}", medpc_file(text.replace("03/01/26", f"{_date(animal, day):%Y-%m-%d}"))


def event_list(animal, day):
    rows = ["time,event", "0,start", *(f"{at},lever_press" for at in _presses(animal, day)), "241,end", ""]
    return f"R{animal}_{_date(animal, day)}.csv", "\n".join(rows).encode()


async def _store(runtime, files):
    """Return the CPU seconds that cataloguing them took."""
    await store_messages(
        runtime, [encode(r) for name, data in files for r in file_records("room", name, data)]
    )
    start = time.process_time()
    while await catalogue(runtime):
        pass
    return time.process_time() - start


async def _fill(folder, profile, make, sessions):
    async with running(folder, services=()) as facility:
        await save_profile(facility.runtime, "benchmark", "task", profile)
        files = [make(animal, day) for animal in range(sessions // DAYS) for day in range(DAYS)]
        await _store(facility.runtime, files)


def fill_each_size(folder, profile, make):
    for sessions in SIZES:
        asyncio.run(_fill(folder / f"{make.__name__} {sessions}", profile, make, sessions))


async def cost_of_one_more(folder, make, sessions):
    async with running(folder / f"{make.__name__} {sessions}", services=()) as facility:
        return median([await _store(facility.runtime, [make(animal, DAYS)]) for animal in range(TIMED)])


def run():
    with tempfile.TemporaryDirectory() as name:
        # The facilities are filled side by side, and then timed one at a time.
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(partial(fill_each_size, Path(name)), (PROFILE, _LISTS), (medpc, event_list)))
        costs = {
            what: [asyncio.run(cost_of_one_more(Path(name), make, sessions)) for sessions in SIZES]
            for what, make in (("MED-PC file", medpc), ("list of events", event_list))
        }
    for what, times in costs.items():
        growth = times[-1] / times[0]
        yield Result(
            what=f"one more {what}, with {', '.join(f'{size:,}' for size in SIZES)} sessions stored",
            ours=f"{', '.join(f'{1000 * each:.0f}' for each in times)} ms: {growth:.1f}x",
            target="1.5x",
            met=growth <= 1.5,
        )
