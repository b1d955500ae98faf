"""The morning's lists and the idle cost of watching, on SQLite with 20,000 sessions.

One cohort of 400 autoshaping sessions goes through the real services, and its rows are copied into 50 cohorts
of which two ran on each of the last 250 days. All 2,000 animals are in a training stage and have 10 weights,
and 5 labels from each of 10 runs, the last of them last night for 80 animals. There are 10,000 alerts, 200 of
them open. All sessions count as having arrived today, as after an import, so the digest covers every
one. Each query goes through the whole app and is asked 20 times. Idle cost is the CPU time of the alert,
progress and digest loops when each sweeps and finds nothing new.

The cost of the rules is CPU time on simulated sessions, against naming, scoring and measuring them.
"""

import asyncio
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import select

from benchmarks.harness import Result, best_time
from benchmarks.queries import client_of, queries_result, time_queries
from benchmarks.stored_facility import ANIMALS, DAYS, TASK, store_cohorts
from rigline.alerts import inspect_events
from rigline.events.packing import pack_events
from rigline.profiles.claims import Claims
from rigline_services import SERVICES
from rigline_services.assembly import build_services
from rigline_services.jobs.measuring import measure_recorded
from rigline_services.measures.alerts.watches import alert_loops
from rigline_services.measures.training.progress import judge_progress, progress_loop
from rigline_services.platform.database import insert_rows
from rigline_services.read_models.events import EventNamer, PackedEvents, StoredEvents
from rigline_services.reporting.digest.routes import digest_loops
from rigline_services.schema.classification import RUNS, labels
from rigline_services.schema.measures.alerts import alerts
from rigline_services.schema.measures.results import results
from rigline_services.schema.storage.derived import cohort_members, sessions, subjects
from tests.services.facility import running

COHORTS, SWEEP_SECONDS, IDLE_SECONDS = 50, 0.25, 4
QUERIES = [
    "classification/labels",
    *("measures/alerts", "measures/alerts?open=true", "measures/alerts?rig=Box 3", "measures/notifications"),
    *("measures/progress", "measures/progress?state=ready", "measures/progress?subject_id=7"),
    *("storage/weights", "storage/weights?subject_id=7", "storage/weights/record?subject_id=7"),
    *("storage/stages", "storage/stages/moves", "storage/stages/presets", "reporting/digest"),
]


async def multiply(runtime) -> None:
    now = runtime.now()
    async with runtime.db.write("benchmark") as connection:
        ran, measured = [(await connection.execute(select(t))).mappings().all() for t in (sessions, results)]
        for cohort in range(1, COHORTS):
            first, shift = cohort * ANIMALS, cohort * len(ran)
            animals = range(first + 1, first + ANIMALS + 1)
            rows = [{"id": n, "project": "default", "name": f"C{n}", "factors": {}} for n in animals]
            await insert_rows(connection, subjects, rows)
            end = now - timedelta(days=(cohort - 1) // 2 * DAYS + DAYS)
            rows = [
                {**row, "id": row["id"] + shift, "subject_id": row["subject_id"] + first}
                | {"start": (end + timedelta(days=row["number"])).isoformat(timespec="seconds")}
                for row in ran
            ]
            await insert_rows(connection, sessions, rows)
            await insert_rows(
                connection, results, [{**r, "session_id": r["session_id"] + shift} for r in measured]
            )
        members = [{"subject_id": n + 1, "cohort": f"c{n // ANIMALS}"} for n in range(COHORTS * ANIMALS)]
        await insert_rows(connection, cohort_members, members)
        job = {"paradigm": TASK.name, "project": "default", "request": {}, "state": "done", "cancel": False}
        job |= {"attempts": 0, "actor": "nightly run", "created_at": now}
        for run in range(COHORTS * DAYS):
            cohort, day = divmod(run, DAYS)
            ended = now - timedelta(days=cohort // 2 * DAYS + DAYS - 1 - day)
            await insert_rows(
                connection, RUNS.jobs, [{**job, "id": run + 1, "cohort": f"c{cohort}", "finished_at": ended}]
            )
            rows = [
                {
                    "run_id": run + 1,
                    "subject_id": cohort * ANIMALS + n + 1,
                    "name": name,
                    "value": f"{day * n // 50}",
                }
                for n in range(ANIMALS)
                for name in "abcde"
            ]
            await insert_rows(connection, labels, rows)
        alert = {"watch": "benchmark", "rule": "stuck beam", "severity": "warning", "evidence": {"from": 20}}
        alert |= {"title": "t" * 50, "text": "t" * 150, "cases": 1}
        rows = [
            {**alert, "key": f"{n:032}", "rig": f"Box {n % 16}", "raised_at": now - timedelta(hours=n)}
            | {"cleared_at": now if n >= 200 else None}
            for n in range(10_000)
        ]
        await insert_rows(connection, alerts, rows)


async def fill(client, today) -> None:
    everyone = list(range(1, COHORTS * ANIMALS + 1))
    stages = [stage.model_dump() for stage in TASK.stages]
    move = {"subject_ids": everyone, "plan": "rats", "stage": stages[-1]["name"], "since": "2019-01-01"}
    (await client.put("storage/stages/plans/rats", json={"stages": stages})).raise_for_status()
    (await client.post("storage/stages/moves", json=move)).raise_for_status()
    for animals in np.array_split(everyone, 5):
        entries = [
            {"subject_id": n, "date": f"{today - timedelta(days=(n - 1) // 80 * DAYS + day)}", "weight": 300}
            for n in animals.tolist()
            for day in range(DAYS)
        ]
        (await client.post("storage/weights", json=entries)).raise_for_status()


async def measure(folder: Path) -> tuple[dict[str, float], float]:
    await store_cohorts(folder, range(1))
    async with running(folder, services=(), sweep_seconds=SWEEP_SECONDS) as facility:
        runtime = facility.runtime
        client = client_of(build_services(runtime, SERVICES, alone=True), facility)
        await multiply(runtime)
        await fill(client, runtime.local_now().date())
        await judge_progress(runtime)
        times = await time_queries(client, QUERIES)

        loops = [*alert_loops(runtime).values(), *digest_loops(runtime).values(), progress_loop(runtime)]
        tasks = [asyncio.create_task(loop()) for loop in loops]
        await asyncio.sleep(IDLE_SECONDS)
        start = time.process_time()
        await asyncio.sleep(IDLE_SECONDS)
        idle = (time.process_time() - start) * SWEEP_SECONDS / IDLE_SECONDS
        assert all(task.cancel() for task in tasks)
        await asyncio.wait(tasks)
        return times, idle


def run() -> Iterator[Result]:
    with TemporaryDirectory() as scratch:
        times, idle = asyncio.run(measure(Path(scratch, "data")))
    yield queries_result(
        "queries of alerts, labels, weights, stages and the digest, on 20,000 sessions", times
    )
    yield Result(
        what="an idle sweep of every watch, which comes each 10 s", ours=f"{1e3 * idle:.0f} ms of CPU"
    )

    simulated = [TASK.simulate(animal, 5, TASK.settings()) for animal in range(200)]
    stored = [
        StoredEvents([PackedEvents(pack_events(e), len(e), e.until)], EventNamer(None, Claims()))
        for e in simulated
    ]
    cpu = partial(best_time, clock=time.process_time)
    rules = cpu(lambda: [inspect_events(events) for events in simulated])
    whole = cpu(lambda: measure_recorded(TASK.name, stored, {}))
    yield Result(
        what="the rules over one session's events",
        ours=f"{1e6 * rules / len(simulated):.0f} µs, {rules / whole:.0%} of measuring it",
    )
