"""A facility with many stored sessions, which arrive as live recordings and go through the real services."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rigline.events.wire import encode
from rigline.paradigms import PARADIGMS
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


async def store_cohorts(folder: Path, database: str | None, cohorts: range) -> float:
    """Gives the seconds that measuring took."""
    settings = TASK.settings()
    async with running(folder, database, services=()) as facility:
        runtime = facility.runtime
        for cohort in cohorts:
            numbers = range(cohort * ANIMALS, (cohort + 1) * ANIMALS)
            animals = [
                AnimalEntry(name=f"R{n}", factors={"sex": "FM"[n % 2]}, cohorts=[f"c{cohort}"])
                for n in numbers
            ]
            async with runtime.db.write(WRITER) as connection:
                await enter_animals(runtime, connection, animals, "benchmark", runtime.now())
            recordings = (
                live_records(
                    TASK.simulate(n, day, settings),
                    batches=1,
                    subject=f"R{n}",
                    rig=f"Box {n % 16 + 1}",
                    start=(_FIRST + timedelta(days=cohort * DAYS + day, hours=n % ANIMALS // 16)).isoformat(),
                )
                for day in range(1, DAYS + 1)
                for n in numbers
            )
            await store_messages(runtime, [encode(record) for records in recordings for record in records])
        while await catalogue(runtime):
            pass
        start = time.perf_counter()
        while await measure_finished(runtime):
            pass
        return time.perf_counter() - start
