"""Ordinary accidents neither lose a session, nor double it, nor give it to another animal."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from tests.services.facility import running
from tests.services.sources import PROFILE, live_records, medpc_file, medpc_session, named, trials
from tests.services.storage.catalogue.lab import (
    animal_ids,
    ask,
    correct,
    derived_tables,
    listed,
    run,
    session_id,
    undo,
    upload,
)

REAL_PROFILES = Path(__file__).parents[3] / "real_profiles"
EVENT_LISTS = """
format = "event-list"
subject = { field = "file", pattern = '^(M\\d+)' }
start = { field = "file", pattern = '_(.+)\\.csv', format = "%Y-%m-%d" }
"""


def event_list(licks=(), cues=20):
    rows = sorted([(10.0 * n, "cue_on") for n in range(1, cues + 1)] + [(at, "lick") for at in licks])
    return "".join(f"{at},{event}\n" for at, event in [("time", "event"), *rows]).encode()


async def test_two_animals_that_never_respond_keep_their_sessions(lab):
    await lab.save_profile("lists", EVENT_LISTS)
    await lab.upload("M1_2024-03-04.csv", event_list())
    await lab.upload("M2_2024-03-05.csv", event_list())
    await upload(lab, "day 1", *(medpc_session(f"R{n}", trials(pressed=0), box=n) for n in (1, 2)))
    assert await listed(lab) == [(name, 1, "complete") for name in ("M1", "M2", "R1", "R2")]
    assert await lab.items("storage/questions") == []


async def test_a_file_that_is_corrected_in_place_counts_once_as_corrected(lab):
    pressed = [*trials(pressed=4), (7.31, 1), (91.07, 1), (133.5, 1)]
    await upload(lab, "day 1", medpc_session("R1", sorted(pressed)))
    await upload(lab, "day 2", run("R1", 2))
    first = await session_id(lab, "R1")
    await upload(lab, "day 1", medpc_session("R1", trials(pressed=4)))
    assert await listed(lab) == [("R1", 1, "complete"), ("R1", 2, "complete")]
    assert (await lab.call("GET", f"storage/sessions/{first}"))["events"] == len(trials(pressed=4))

    await upload(lab, "day 1", medpc_session("R7", trials(pressed=4)))
    assert await listed(lab) == [("R1", 1, "complete"), ("R7", 1, "complete")]
    assert await session_id(lab, "R7") == first


async def test_a_file_that_is_put_back_as_it_was_counts_as_it_was(lab):
    right = run("R1")
    for version in (right, right.replace("R1", "R7"), right, right):
        await upload(lab, "day 1", version)
    assert await listed(lab) == [("R1", 1, "complete")]
    assert len(await lab.items("storage/files")) == 3


async def test_a_name_that_is_overwritten_daily_keeps_every_day(lab):
    for day in (1, 2, 3):
        await upload(lab, "today", run("R1", day))
    assert await listed(lab) == [("R1", day, "complete") for day in (1, 2, 3)]


async def test_a_part_of_a_file_is_replaced_by_the_whole_wherever_it_was_cut(lab):
    for cut in range(1, 8):
        whole = medpc_file(run(f"R{cut}1"), run(f"R{cut}2"))
        await lab.upload(f"file {cut}", whole[: len(whole) * cut // 8])
        await lab.upload(f"file {cut}", whole)
    assert await listed(lab) == [(f"R{cut}{box}", 1, "complete") for cut in range(1, 8) for box in (1, 2)]


async def test_a_file_with_no_end_is_running_until_it_has_been_still(tmp_path):
    now = datetime(2024, 3, 4, 10, tzinfo=UTC)
    async with running(tmp_path, now=lambda: now, services=("storage", "measures")) as facility:
        await facility.save_profile("lists", EVENT_LISTS)
        for cues in (10, 20):
            await facility.upload("M1_2024-03-04.csv", event_list([3.1, 47.9], cues))
            now += timedelta(minutes=10)
        assert await listed(facility) == [("M1", 1, "running")]
        assert await facility.items("measures/sessions") == await facility.items("measures/live") == []
        now += timedelta(minutes=6)
        [row] = await facility.measured(1, status="complete")
        assert row["cue_on_count"] == 20


async def test_a_files_clock_is_in_the_facilitys_zone(tmp_path):
    async with running(tmp_path, time_zone=ZoneInfo("America/New_York"), services=["storage"]) as facility:
        await facility.save_profile("pavca", PROFILE)
        await facility.send(live_records(named(trials()), subject="R1", start="2026-03-01T09:00:05-05:00"))
        await facility.when("storage/sessions", 1, status="complete")
        await upload(facility, "day 1", medpc_session("R1", trials()))
        [session] = await facility.items("storage/sessions")
        assert session["start"] == "2026-03-01T09:00:00-05:00"
        assert "agree" in session["note"]

        await correct(facility, "session", session_id=session["id"], changes={"subject": "R2"})
        assert await listed(facility) == [("R2", 1, "complete")]


async def test_two_labs_animals_of_one_name_stay_two(lab):
    await lab.save_profile("other", 'project = "other"\n' + PROFILE.replace("pavca*", "theirs"))
    await lab.send(live_records(named(trials()), subject="2", rig="Box 9", protocol="theirs"))
    await upload(lab, "day 1", run("2", box=5))
    rows = await lab.when("storage/sessions", 2, status="complete")
    assert len({row["subject_id"] for row in rows}) == 2


async def test_an_interrupted_run_is_measured_as_one_and_can_be_split_and_joined(lab):
    whole = {"count": 25, "end": "09:26:00"}
    await upload(lab, "others", *(run(name, day, **whole) for name in ("R2", "R3") for day in (1, 2, 3)))
    halves = (
        run("R1", 2, count=12, start="11:00:00", end="11:12:30"),
        run("R1", 2, count=13, start="11:20:00", end="11:33:30"),
    )
    await upload(lab, "R1", run("R1", 1, **whole), *halves, run("R1", 3, **whole))
    rows = await lab.measured(3, subject="R1")
    assert [(row["session"], row["trials"]) for row in rows] == [(1, 25), (2, 25), (3, 25)]

    before, joined = await derived_tables(lab), rows[1]["session_id"]
    split = await correct(lab, "split session", session_id=joined)
    rows = await lab.measured(4, subject="R1")
    assert [row["trials"] for row in rows] == [25, 12, 13, 25]
    ids = [row["session_id"] for row in rows]
    assert (await ask(lab, "join sessions", session_ids=[ids[0], ids[2]])).status_code == 422
    assert (await ask(lab, "join sessions", session_ids=ids[2:])).status_code == 409
    await undo(lab, await correct(lab, "join sessions", session_ids=ids[2:], far_apart=True))
    again = await correct(lab, "join sessions", session_ids=ids[1:3])
    assert await session_id(lab, "R1", 2) == joined
    for made in (again, split):
        await undo(lab, made)
    assert await derived_tables(lab) == before


async def test_spellings_are_one_animal_and_a_box_test_is_none(lab):
    await upload(lab, "days", run("R03", 1), run("r3", 2), run("R03", 3), run("TEST", 3, box=9))
    [animal] = await lab.items("storage/subjects")
    assert (animal["name"], animal["spellings"]) == ("R03", ["r3"])
    [test] = await lab.items("storage/sessions", status="unassigned")
    await correct(lab, "session", session_id=test["id"], changes={"subject": "r 3"})
    assert await animal_ids(lab) == {"R03": animal["id"]}


async def test_a_session_that_failed_scoring_is_shown_and_listed_as_failed(lab):
    await upload(lab, "day 1", medpc_session("R0", [(1, 3), (2, 4), (290, 3)], box=3), run("R1"))
    [failed] = await lab.when("storage/sessions", 1, status="failed")
    assert (failed["subject"], "cue" in failed["note"]) == ("R0", True)
    assert (await lab.call("GET", f"storage/sessions/{failed['id']}"))["status"] == "failed"
    assert await listed(lab, status="complete") == [("R1", 1, "complete")]


async def test_a_question_is_answered_in_one_request_and_comes_back_on_undo(any_facility):
    lab = any_facility
    await lab.save_profile("pavca", PROFILE)
    await upload(lab, "days", run("M331", 1), run("331", 2), run("M331", 3))
    before, ids = await derived_tables(lab), await animal_ids(lab)
    [question] = await lab.items("storage/questions", subject_id=ids["331"])
    assert (question["kind"], set(question["subject_ids"])) == ("near_name", set(ids.values()))
    assert question["evidence"]

    path = f"storage/questions/{question['id']}/answer"
    assert (await lab.client.post(path, json={"answer": "perhaps"})).status_code == 422
    animals = set()
    for answer in question["answers"]:
        made = await lab.call("POST", path, {"answer": answer["key"]})
        assert await lab.items("storage/questions") == []
        assert (await lab.client.post(path, json={"answer": answer["key"]})).status_code == 404
        animals.add(len(await animal_ids(lab)))
        await undo(lab, made["id"])
        assert await derived_tables(lab) == before
    assert animals == {1, 2}


async def test_real_files_count_whole_and_once_after_a_paused_copy(lab, shared):
    files = {
        "gonogo-wilbrecht": shared / "data/tables/gonogo-wilbrecht/JUV015_2022-04-09.csv",
        "ucsf-ding": next((shared / "data/coulbourn/ucsf-ding").iterdir()),
    }
    for name, path in files.items():
        await lab.save_profile(name, (REAL_PROFILES / f"{name}.toml").read_text())
        for content in (path.read_bytes()[: min(98_743, path.stat().st_size // 2)], path.read_bytes()):
            whole = await lab.upload(path.name, content)
        assert [session["status"] for session in whole["sessions"]] == ["complete"]
    assert len(await lab.items("storage/sessions")) == 2


async def test_sessions_that_share_a_start_all_count(lab, shared):
    for name in ("08_same_start_superseded", "08_same_start_restarted"):
        await lab.save_profile("case", (shared / f"cases/{name}.toml").read_text())
        file = await lab.upload(name, (shared / f"cases/{name}.txt").read_bytes())
        assert [(s["session"], s["status"]) for s in file["sessions"]] == [(n, "complete") for n in (1, 2, 3)]
