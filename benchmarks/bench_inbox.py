"""`rigline up` as a process, timed from outside. Files have the size and shape of a real autoshaping day:
four sessions of about 700 events, each array padded with zeros to 10,000 values, 0.6 MB in all. They are
moved into the inbox at once, and the clock stops when the API lists the last session's measures. Memory is
the resident size of the process and its workers.
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import SHARED, Result
from rigline_cli.demo import demo_rigs
from tests.servers import Kafka, Postgres
from tests.services.sources import PROFILE, medpc_file, medpc_session
from tests.system.processes import RIGLINE, embedded, six_processes, wait_until

TOWNSEND_PROFILE = Path(__file__).parents[1] / "tests" / "real_profiles" / "townsend.toml"


def session(number):
    random = np.random.default_rng(number)
    onsets = np.arange(1, 26) * 140 + random.uniform(0, 40, 25)
    visits = random.uniform(0, 3600, 270)
    presses = random.choice(onsets, 110) + random.uniform(0, 8, 110)
    timed = {5: onsets, 6: onsets + 8, 3: visits, 4: visits + 0.01, 1: presses}
    events = sorted((round(at, 2), code) for code, times in timed.items() for at in times.tolist())
    padded = events + [(0, 0)] * (10_000 - len(events))
    return medpc_session(f"R{number // 25}", padded, day=number % 25 + 1, end="10:01:00", box=number % 16)


def write_files(folder, count):
    folder.mkdir()
    for file in range(count):
        (folder / f"day {file}").write_bytes(medpc_file(*map(session, range(4 * file, 4 * file + 4))))


def family(facility):
    parents = [psutil.Process(process.process.pid) for process in set(facility.processes.values())]
    return [member for parent in parents for member in (parent, *parent.children(recursive=True))]


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def backlog(facility, files, count):
    """Sessions a second, and the most memory seen."""
    (facility.profiles / "pavca.toml").write_text(PROFILE)
    facility.when("storage/profiles", 1)
    batch = files.with_name("batch")
    batch.mkdir()
    for file in range(count):
        os.link(files / f"day {file}", batch / f"day {file}")
    memory = []

    def finished():
        memory.append(megabytes(family(facility)))
        return facility.total("measures/sessions", paradigm="autoshaping") == 4 * count

    start = time.perf_counter()
    shutil.move(batch, facility.inbox)
    wait_until(finished, 600, every=0.25)
    return 4 * count / (time.perf_counter() - start), max(memory)


def first_minute():
    facility = embedded()
    shutil.copy(TOWNSEND_PROFILE, facility.profiles)
    start = time.perf_counter()
    with facility:
        seconds = time.perf_counter() - start
        yield Result(what="first start to healthy", ours=f"{seconds:.1f} s", target="3 s", met=seconds <= 3)
        start = time.perf_counter()
        shutil.copyfile(SHARED / "data/medpc/townsend/medpc_data_example", facility.inbox / "day")
        facility.when("measures/sessions", 4, paradigm="autoshaping")
        seconds = time.perf_counter() - start
        yield Result(
            what="the first real file, inbox to API", ours=f"{seconds:.1f} s", target="3 s", met=seconds <= 3
        )
        time.sleep(3)
        [process, *_] = processes = family(facility)
        share, memory = process.cpu_percent(20), megabytes(processes)
        yield Result(
            what="idle",
            ours=f"{share:.1f}% of a core, {memory:.0f} MB",
            target="2%, 400 MB",
            met=share < 2 and memory < 400,
        )


def demo_start():
    start, tasks = time.perf_counter(), {rig.paradigm for rig in demo_rigs()}
    with embedded("--demo") as facility:
        for task in tasks:
            facility.when("measures/sessions", 1, paradigm=task, status="complete")
        seconds = time.perf_counter() - start
    what = f"the demo, from its start to measured sessions of its {len(tasks)} paradigms"
    return Result(what=what, ours=f"{seconds:.1f} s", target="20 s", met=seconds <= 20)


def throughput(what, rate, memory):
    ours = f"{rate:.0f} sessions/s, {memory:.0f} MB"
    return Result(what=what, ours=ours, target="100 sessions/s", met=rate >= 100)


def help_time():
    start = time.perf_counter()
    subprocess.run([RIGLINE, "--help"], check=True, capture_output=True)
    return time.perf_counter() - start


def run():
    seconds = min(help_time() for _ in range(5))
    yield Result(what="`rigline --help`", ours=f"{seconds:.2f} s", target="0.3 s", met=seconds <= 0.3)
    yield from first_minute()
    yield demo_start()
    with tempfile.TemporaryDirectory() as folder:
        write_files(files := Path(folder, "files"), 2000)
        for count in (200, 2000):
            with embedded() as facility:
                yield throughput(f"{4 * count:,} sessions, embedded", *backlog(facility, files, count))
        with Kafka() as kafka, Postgres() as postgres, six_processes(kafka.address, postgres.url) as facility:
            yield throughput("4,000 sessions, Kafka and PostgreSQL", *backlog(facility, files, 1000))
