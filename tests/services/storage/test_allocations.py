"""Randomising a cohort through the API."""

from collections import Counter
from datetime import UTC, date, datetime

import polars as pl

from rigline.allocation import assign
from tests.services.facility import running
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials
from tests.services.storage.test_access import token_of
from tests.services.storage.test_revoking import call
from tests.services.storage.test_welfare import happen

GROUPS, DOSES = {"group": ["saline", "ketamine"]}, {"dose": ["vehicle", "strong"]}
DATES = [str(date(2026, 3, day)) for day in (2, 4)]
DESIGN = {
    "cohort": "spring",
    "factors": GROUPS,
    "latin_square": DOSES,
    "dates": DATES,
    "balance": ["sex", "box"],
}


async def enter_cohort(facility):
    factors = [{"sex": "FM"[n % 2], "box": str(n // 4 + 1)} for n in range(9)]
    animals = [{"name": f"R{n}", "factors": own, "cohorts": ["spring"]} for n, own in enumerate(factors)]
    *_, last = (await facility.call("PUT", "storage/subjects", animals))["ids"]
    await facility.call(
        "POST", "storage/corrections", {"kind": "exclude animal", "subject_id": last, "reason": "ill"}
    )


def storage(folder, database=None):
    return running(folder, database, lambda: datetime(2026, 3, 1, tzinfo=UTC), ["storage"])


async def test_a_draw_fills_factors_and_sheets_can_be_repeated_and_is_not_made_twice(tmp_path, database):
    async with storage(tmp_path, database) as facility:
        await enter_cohort(facility)
        lines = [
            {"rig": "9", "subject": "other"},
            {"rig": "1", "subject": "r3", "protocol": "test", "project": "default"},
        ]
        await facility.call("PUT", f"storage/run-sheets/{DATES[0]}", {"lines": lines})
        baselines = {"presses": {f"R{n}": n * n + 0.5 for n in range(8)}}
        made = await facility.call("POST", "storage/allocations", DESIGN | {"baselines": baselines})

        animals = {row["name"]: row["factors"] for row in await facility.items("storage/subjects")}
        assert "group" not in animals.pop("R8")
        assert set(
            Counter((each["group"], each["sex"], each["box"]) for each in animals.values()).values()
        ) == {1}
        recorded = pl.DataFrame(
            [{"subject": each["subject"], **each["balanced_factors"]} for each in made["draw"]["animals"]]
        )
        again = assign(
            recorded, GROUPS, latin_square=DOSES, balance=["sex", "box", "presses"], seed=made["draw"]["seed"]
        )
        assert dict(again.animals.select("subject", "group").rows()) == {
            name: own["group"] for name, own in animals.items()
        }
        for session, day in enumerate(DATES, 1):
            sheet = (await facility.call("GET", f"storage/run-sheets/{day}"))["lines"]
            given = {line["subject"].upper(): line["factors"].get("dose") for line in sheet}
            expected = dict(again.sessions.filter(session=session).select("subject", "dose").rows())
            assert given == expected | ({"OTHER": None} if session == 1 else {})
            assert [line["protocol"] for line in sheet].count("test") == 1

        refused = await facility.client.post("storage/allocations", json=DESIGN)
        assert (refused.status_code, "already has a group" in refused.text) == (422, True)
        refused = await facility.client.post("storage/allocations", json=DESIGN | {"factors": {}})
        assert "already has a dose on the run sheet of 2026-03-02" in refused.json()["detail"]
        await facility.call("POST", f"storage/corrections/{made['correction_id']}/undo", {})
        last = (await facility.call("GET", f"storage/run-sheets/{DATES[-1]}"))["lines"]
        assert {line["factors"].get("dose") for line in last} == {None}
        await facility.call("POST", "storage/allocations", DESIGN)


async def test_undoing_clears_only_the_draws_later_doses_and_a_new_draw_replaces_only_todays(tmp_path):
    sheets = [f"storage/run-sheets/2026-03-0{day}" for day in (1, 2)]
    design = DESIGN | {"dates": [sheet[-10:] for sheet in sheets]}

    async def doses(sheet):
        return [line["factors"].get("dose") for line in (await facility.call("GET", sheet))["lines"]]

    async with storage(tmp_path) as facility:
        await enter_cohort(facility)
        made = await facility.call("POST", "storage/allocations", design)
        # A sheet that has been through a spreadsheet may no longer state the project.
        lines = [line | {"project": None} for line in (await facility.call("GET", sheets[1]))["lines"]]
        lines[0]["factors"] = {"dose": "by hand"}
        await facility.call("PUT", sheets[1], {"lines": lines})
        await facility.call("POST", f"storage/corrections/{made['correction_id']}/undo")
        assert Counter(await doses(sheets[0])) == {"vehicle": 4, "strong": 4}
        assert await doses(sheets[1]) == ["by hand", *[None] * 7]

        refused = await facility.client.post("storage/allocations", json=design)
        assert "already has a dose on the run sheet of 2026-03-02" in refused.text
        await facility.call("PUT", sheets[1], {"lines": []})
        await facility.call("POST", "storage/allocations", design)


async def test_a_draw_that_is_blind_from_the_start_shows_no_level_and_no_seed_until_unblinded(tmp_path):
    async with storage(tmp_path) as facility:
        await enter_cohort(facility)
        blind = (await token_of(facility, "researcher"))["token"]
        wanted = DESIGN | {"blind": True, "keyholders": ["admin"]}
        assert (await call(facility, blind, "POST", "allocations", wanted | {"seed": 1})).status_code == 403
        made = await call(facility, blind, "POST", "allocations", wanted)
        assert made.status_code == 201, made.text
        [real] = await facility.items("storage/allocations")
        paths = "allocations", "subjects", "audit", "corrections", f"run-sheets/{DATES[0]}"
        seen = made.text + "".join(
            [(await call(facility, blind, path=path)).raise_for_status().text for path in paths]
        )
        assert not [
            word for word in (*GROUPS["group"], *DOSES["dose"], str(real["draw"]["seed"])) if word in seen
        ]
        assert len({each["session_factors"][0]["dose"] for each in made.json()["draw"]["animals"]}) == 2

        probe = {"cohort": "spring", "latin_square": {"dose": ["vehicle", "made up"]}, "dates": DATES}
        assert (await call(facility, blind, "POST", "allocations", probe)).status_code == 403
        await facility.call("PUT", "storage/projects/default", {"blind": ["group", "dose", "sex", "deit"]})
        [notice] = (await call(facility, blind, path="projects/default")).json()["notices"]
        assert notice.startswith("Nothing has the factor deit yet.")
        await facility.call("PUT", "storage/projects/default", {"blind": []})
        assert (await call(facility, blind, path="allocations/1")).json() == real


async def test_sessions_that_come_as_files_get_their_lines_doses_and_keep_them(tmp_path, database):
    async with storage(tmp_path, database) as facility:
        await enter_cohort(facility)
        await facility.save_profile("pavca", PROFILE)
        await facility.call("POST", "storage/allocations", DESIGN | {"blind": True, "keyholders": ["admin"]})
        sheet = f"storage/run-sheets/{DATES[0]}"
        doses = {
            line["subject"]: line["factors"]["dose"] for line in (await facility.call("GET", sheet))["lines"]
        }
        day = [
            medpc_session(f"R{n}", trials(offset=n), 2, f"1{n}:00:00", f"1{n}:05:00", n // 4 + 1)
            for n in range(8)
        ]
        await facility.upload("day", medpc_file(*day))

        async def given(phase):
            rows = await facility.when(
                "storage/sessions", lambda rows: {row["phase"] for row in rows} == {phase}
            )
            return {row["subject"]: row["factors"].get("dose") for row in rows}

        assert await given(None) == doses
        await facility.call("PUT", sheet, {"lines": []})
        await facility.save_profile("pavca", 'phase = "test"\n' + PROFILE)
        assert await given("test") == doses
        blind = (await token_of(facility, "researcher"))["token"]
        seen = (await call(facility, blind, path="sessions/1")).raise_for_status().text
        assert "dose" in seen
        assert not [level for level in DOSES["dose"] if level in seen]


async def test_a_draw_records_the_weight_without_the_implant_as_it_would_be_written(tmp_path):
    async with storage(tmp_path) as facility:
        animals = [{"name": f"R{n}", "cohorts": ["spring"]} for n in range(4)]
        ids = (await facility.call("PUT", "storage/subjects", animals))["ids"]
        await happen(facility, ids, "2026-02-20", kind="implant", grams=2.2)
        entries = [{"subject_id": each, "date": "2026-02-25", "weight": 25.1} for each in ids]
        await facility.call("POST", "storage/weights", entries)
        design = {"cohort": "spring", "factors": GROUPS, "balance": ["weight"]}
        made = await facility.call("POST", "storage/allocations", design)
    assert [each["balanced_factors"] for each in made["draw"]["animals"]] == [{"weight": "22.9"}] * 4
