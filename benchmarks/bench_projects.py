"""Every list of the API in a facility of 20 projects, each with 100 animals and 1,000 sessions.

The sessions come as one MED-PC file for each project and day, and are measured. Each animal has a weight for
each day. Half of the projects are blinded. The facility is filled on SQLite, and its backup is restored into
PostgreSQL. Every list that needs no parameter is timed through the whole app, with no socket and no
background work, as each of three users sees it.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Result
from benchmarks.queries import client_of, plain_lists, queries_result, time_queries
from benchmarks.stored_facility import copy_to_postgres
from rigline.events.wire import encode, file_records
from rigline_services import SERVICES
from rigline_services.assembly import build_services
from rigline_services.measures.finished.sweep import measure_finished
from rigline_services.storage.catalogue.sweep import catalogue
from rigline_services.storage.ingest.consumer import store_messages
from tests.servers import Postgres
from tests.services.facility import Facility, running
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials

PROJECTS, ANIMALS, DAYS = 20, 100, 10
USERS = {
    "an admin": {"role": "admin"},
    "a member of 19 projects": {"roles": {f"lab-{n}": "viewer" for n in range(1, PROJECTS)}},
    "a blinded member of one project": {"roles": {"lab-0": "researcher"}},
}


def day_file(day: int, animals: int) -> bytes:
    def session(n: int) -> str:
        hour = f"{7 + n // 16:02}"
        events = trials(pressed=(n + day) % 5, offset=(n * DAYS + day) / 100)
        return medpc_session(f"R{n + 1}", events, day, f"{hour}:00:00", f"{hour}:05:00", n % 16 + 1)

    return medpc_file(*map(session, range(animals)))


async def fill(facility: Facility, projects: int, animals: int) -> None:
    """Every project has the same program and the same names for its animals, and a folder of its own."""
    runtime = facility.runtime
    await facility.save_profile("pavca", PROFILE)
    for number in range(projects):
        project = f"lab-{number}"
        await facility.call("PUT", f"storage/projects/{project}", {"blind": [] if number % 2 else ["drug"]})
        entered = [
            {"project": project, "name": f"R{n + 1}", "factors": {"drug": ("saline", "cocaine")[n % 2]}}
            for n in range(animals)
        ]
        ids = (await facility.call("PUT", "storage/subjects", entered))["ids"]
        days = range(1, DAYS + 1)
        weights = [{"subject_id": n, "date": f"2026-03-{day:02}", "weight": 300} for n in ids for day in days]
        await facility.call("POST", "storage/weights", weights)
        files = (file_records("inbox", f"{project}/day {day}", day_file(day, animals)) for day in days)
        await store_messages(runtime, [encode(record) for records in files for record in records])
        while await catalogue(runtime):
            pass
    while await measure_finished(runtime):
        pass
    assert (await facility.call("GET", "measures/sessions", limit=1))["total"] == projects * animals * DAYS


@asynccontextmanager
async def at_rest(folder: Path, database: str | None = None) -> AsyncIterator[Facility]:
    async with running(folder, database, services=()) as idle:
        app = build_services(idle.runtime, SERVICES, alone=True)
        yield Facility(idle.runtime, app, client_of(app, idle))


async def list_times(facility: Facility) -> dict[str, dict[str, float]]:
    times, paths = {}, plain_lists(facility.app)
    for number, (who, roles) in enumerate(USERS.items()):
        await facility.call("PUT", f"storage/users/user-{number}", roles)
        token = (await facility.call("POST", "storage/tokens", {"owner": f"user-{number}"}))["token"]
        client = client_of(facility.app, facility)
        client.headers["Authorization"] = f"Bearer {token}"
        allowed = [path for path in paths if (await client.get(path)).status_code != 403]
        times[who] = await time_queries(client, allowed)
    return times


async def measure(folder: Path, postgres: str) -> dict[str, dict[str, dict[str, float]]]:
    async with at_rest(folder / "first") as facility:
        await fill(facility, PROJECTS, ANIMALS)
        times = {"SQLite": await list_times(facility)}
    await copy_to_postgres(folder / "first", postgres)
    async with at_rest(folder / "second", postgres) as facility:
        return times | {"PostgreSQL": await list_times(facility)}


def run() -> Iterator[Result]:
    with TemporaryDirectory() as folder, Postgres() as postgres:
        for name, by_user in asyncio.run(measure(Path(folder), postgres.url)).items():
            for who, times in by_user.items():
                yield queries_result(f"lists on {name}, for {who}", times)
