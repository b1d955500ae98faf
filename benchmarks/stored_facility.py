"""A facility with many stored sessions, which arrive as live recordings and go through the real services."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from rigline.events.wire import encode
from rigline.paradigms import PARADIGMS
from rigline_cli.config import Config
from rigline_cli.maintenance.backup import back_up
from rigline_cli.maintenance.database import open_database
from rigline_cli.maintenance.restore import restore_archive
from rigline_services.measures.finished.sweep import measure_finished
from rigline_services.storage.catalogue.roster import AnimalEntry, enter_animals
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.catalogue.sweep import catalogue
from rigline_services.storage.ingest.consumer import store_messages
from tests.services.facility import running
from tests.services.sources import live_records

ANIMALS, DAYS = 40, 10
"""To a cohort."""
_FIRST = datetime(2020, 1, 1, 9, tzinfo=UTC)
TASK = PARADIGMS.get("autoshaping")


def cohort_messages(cohort: int) -> list[bytes]:
    settings = TASK.settings()
    recordings = (
        live_records(
            TASK.simulate(n, day, settings),
            batches=1,
            subject=f"R{n}",
            rig=f"Box {n % 16 + 1}",
            start=(_FIRST + timedelta(days=cohort * DAYS + day, hours=n % ANIMALS // 16)).isoformat(),
        )
        for day in range(1, DAYS + 1)
        for n in range(cohort * ANIMALS, (cohort + 1) * ANIMALS)
    )
    return [encode(record) for records in recordings for record in records]


async def store_cohorts(folder: Path, cohorts: range) -> float:
    """Gives the seconds that measuring took. Another process simulates the cohorts while these are stored."""
    async with running(folder, services=()) as facility:
        runtime = facility.runtime
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as simulator:
            for cohort, messages in zip(cohorts, simulator.map(cohort_messages, cohorts), strict=True):
                numbers = range(cohort * ANIMALS, (cohort + 1) * ANIMALS)
                animals = [
                    AnimalEntry(name=f"R{n}", factors={"sex": "FM"[n % 2]}, cohorts=[f"c{cohort}"])
                    for n in numbers
                ]
                async with runtime.db.write(WRITER) as connection:
                    await enter_animals(runtime, connection, animals, "benchmark", runtime.now())
                await store_messages(runtime, messages)
                while await catalogue(runtime):
                    pass
        start = time.perf_counter()
        while await measure_finished(runtime):
            pass
        return time.perf_counter() - start


async def copy_to_postgres(folder: Path, database: str) -> None:
    """By a backup, which takes a fraction of the time that storing it all again would."""
    with TemporaryDirectory() as scratch:
        await back_up(Config(data=folder), archive := Path(scratch, "backup.zip"))
        await restore_archive(Config(data=Path(scratch), database=database), archive, keep_tokens=True)
    # Autovacuum would have gathered the planner's statistics while the facility grew.
    async with (
        open_database(Config(data=folder, database=database)) as db,
        db.write("benchmark") as connection,
    ):
        await connection.exec_driver_sql("ANALYZE")
