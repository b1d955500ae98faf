"""An untidy facility that version 0.1.0 stored keeps its ids, corrections and runs, and says what changed.

Its rats ran on three days. R4 missed the second, on which R03 was typed `r3` and weighed under that name.
R1 (cohort A) and R2 (B) were swapped that day. R5's first session and all R6's are excluded, R7's program was
corrected, and L1, which was both tapped and saved to a file, was reassigned to L2. `Typo` was left behind by
a correction that was undone, `TEST` is a test of a box, and `Spare` was only entered. Run 1 is frozen.
"""

from pathlib import Path

import pytest
from sqlalchemy import MetaData, Table

from rigline.training.stages import Stage
from rigline_cli.config import Config
from rigline_cli.maintenance.restore import restore_archive
from rigline_services.platform.database import Database
from rigline_services.schema.migrate import migrate
from rigline_services.storage.catalogue.deriving import is_upgrading
from tests.services.facility import eventually, running
from tests.services.sight.labs import signed_in

ARCHIVE = Path(__file__).with_name("untidy-v0.1.0.zip")
RELEASED = (
    "R1 1, R2 1, R03 1, R5 1 excluded, R6 1 excluded, R4 1, R2 2, R1 2, r3 1, R5 2, R6 2 excluded, "
    "R1 3, R2 3, R03 2, R5 3, R6 3 excluded, R4 2, R7 1, TEST 1, L2 1"
)
"""Its sessions in order of id, as that version listed them."""
CHANGED = {9: "R03 2", 14: "R03 3", 17: "R4 3", 19: "None None unassigned"}


@pytest.mark.parametrize("server", [None, "postgres_url"])
async def test_a_restored_facility_is_upgraded(tmp_path, request, server):
    database = server and request.getfixturevalue(server)
    await restore_archive(Config(data=tmp_path, database=database), ARCHIVE)

    async def sessions():
        rows = await facility.items("storage/sessions")
        return {
            r["id"]: f"{r['subject']} {r['session']} {r['status']}".removesuffix(" complete") for r in rows
        }

    async with running(tmp_path, database) as facility:
        changes = await facility.when("storage/upgrade-changes", bool)
        expected = dict(enumerate(RELEASED.split(", "), 1)) | CHANGED
        assert await sessions() == expected
        assert {change["session_id"] for change in changes} - {None} == CHANGED.keys()
        assert {c["before"]["name"] for c in changes if not c["after"]} == {"r3", "TEST", "Typo", "L1"}

        animals = {
            row["name"]: (row["id"], row["cohorts"]) for row in await facility.items("storage/subjects")
        }
        assert animals == {
            **{"R03": (1, ["A"]), "R1": (2, ["A"]), "R2": (3, ["B"]), "R4": (4, ["A"]), "R5": (5, ["B"])},
            **{"R6": (6, ["B"]), "Spare": (10, ["C"]), "L2": (11, []), "R7": (13, [])},
        }
        assert [row["subject"] for row in await facility.items("storage/weights")] == ["R03"]
        assert (await facility.call("GET", "storage/sessions/8"))["factors"]["sex"] == "F"
        assert (await facility.client.get("classification/runs/1/bundle")).is_success

        lists = [f"storage/{name}" for name in ("sessions", "files", "profiles", "corrections", "weights")]
        async with (
            signed_in(facility, "member", roles={"default": "viewer"}) as member,
            signed_in(facility, "outsider", roles={"another": "viewer"}) as outsider,
        ):
            for path in lists:
                assert await member.items(path) == await facility.items(path) != []
                assert await outsider.items(path) == []

        await facility.call("POST", "storage/corrections/1/undo")
        assert await sessions() == expected | {7: "R1 2", 8: "R2 2"}


@pytest.mark.parametrize("server", [None, "postgres_url"])
async def test_a_released_databases_plan_is_shared_by_all_projects(tmp_path, request, server):
    database = server and request.getfixturevalue(server)
    stage = Stage(name="first", protocols=["FR1"])
    row = {
        "plan": "shaping",
        "name": "first",
        "position": 1,
        "protocols": ["FR1"],
        "definition": stage.model_dump(mode="json"),
    }

    def store_as_released(connection):
        migrate(connection, "0001")
        connection.execute(Table("stages", MetaData(), autoload_with=connection).insert(), row)

    db = Database(database or f"sqlite:///{tmp_path / 'rigline.sqlite'}")
    async with db.write("test") as connection:
        await connection.run_sync(store_as_released)
    await db.close()
    async with (
        running(tmp_path, database, services=["storage"]) as facility,
        signed_in(facility, "member", roles={"another": "viewer"}) as member,
    ):
        [kept] = await member.items("storage/stages")
    assert (kept["plan"], kept["name"], kept["protocols"], kept["project"]) == (
        "shaping",
        "first",
        ["FR1"],
        None,
    )


async def test_a_frozen_run_does_not_take_the_upgrade_for_a_change_of_its_sessions(tmp_path):
    await restore_archive(Config(data=tmp_path, database=None), ARCHIVE.with_name("v0.1.0") / "backup.zip")
    async with running(tmp_path) as facility:

        async def upgraded():
            return not await is_upgrading(facility.runtime)

        await eventually(upgraded)
        assert await facility.items("storage/upgrade-changes") == []
        await facility.when("measures/sessions", lambda items: len(items) == 5)
        frozen = (await facility.call("GET", "classification/runs/1"))["frozen"]
        # The three sessions from a MED-PC file now last until their header's end. The live one is as it was.
        # S1 was still in the spool when the run was frozen.
        changes = {each["subject"]: each["change"] for each in frozen["changes"]["sessions"]}
        assert changes == {"F1": "changed", "F2": "changed", "F3": "changed", "S1": "added"}
