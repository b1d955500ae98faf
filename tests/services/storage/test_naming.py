"""Saying whose session it is: as a blinded technician, and beside another project."""

import pytest

from tests.services.clock import Clock
from tests.services.facility import running
from tests.services.sight.labs import signed_in
from tests.services.sources import PROFILE, live_records, medpc_file, medpc_session, named, trials
from tests.services.storage.catalogue.lab import animal_ids, ask, correct, run, undo, upload

SHEET = "storage/run-sheets/2026-03-01"


@pytest.fixture
async def facility(tmp_path):
    """R1's session has run in Box 1, under its line. R2 has had no session, so it is no animal yet."""
    async with running(tmp_path, None, Clock(), ("storage",)) as facility:
        first = {"subject": "R1", "phase": "extinction", "factors": {"drug": "saline"}}
        second = {"subject": "R2", "factors": {"drug": "cocaine"}}
        await facility.call("PUT", SHEET, {"lines": [{"rig": "Box 1", **each} for each in (first, second)]})
        await facility.send(live_records(named(trials()), rig="Box 1", **first))
        await facility.when("storage/sessions", 1, status="complete")
        yield facility


async def say(user, **said):
    return await user.client.post("storage/sessions/1/animal", json=said)


async def stored(facility):
    [session] = await facility.items("storage/sessions")
    return session["subject"], session["phase"], session["factors"]


async def test_a_blind_technician_gives_a_session_its_line_without_seeing_a_level(facility):
    await facility.call("PUT", "storage/projects/default", {"blind": ["drug"], "keyholders": ["admin"]})
    async with signed_in(facility, "tess", role="technician") as tess:
        answer = await say(tess, subject="R2")
        assert answer.status_code == 201, answer.text
        paths = SHEET, "storage/sessions", "storage/subjects", "storage/corrections"
        told = str([answer.text, *[await tess.call("GET", path) for path in paths]])
    assert "cocaine" not in told
    assert "saline" not in told
    assert await stored(facility) == ("R2", None, {"drug": "cocaine"})

    await facility.call("POST", f"storage/corrections/{answer.json()['id']}/undo")
    assert await stored(facility) == ("R1", "extinction", {"drug": "saline"})


async def test_a_blind_technician_names_an_animal_by_its_alias_and_is_told_no_real_name(facility):
    await facility.call("PUT", "storage/projects/default", {"blind": ["drug"], "keyholders": ["admin"]})
    lines = (await facility.call("GET", SHEET))["lines"]
    lines[1] |= {"subject": "Coc2", "project": "default"}
    await facility.call("PUT", SHEET, {"lines": lines})
    async with signed_in(facility, "tess", role="technician") as tess:
        slip = await say(tess, subject="Coc22")
        assert (slip.status_code, "Coc2" in slip.text.replace("Coc22", "")) == (404, False)
        alias = (await tess.call("GET", SHEET))["lines"][1]["subject"]
        answer = await say(tess, subject=alias)
        assert (answer.status_code, "coc" in answer.text.lower()) == (201, False)
    assert await stored(facility) == ("Coc2", None, {"drug": "cocaine"})


async def test_another_projects_animal_and_a_blank_reason_are_refused(facility):
    await facility.call("PUT", "storage/subjects", [{"project": "b", "name": "B1"}])
    assert (
        "B1 is in the project b, but this session belongs to default"
        in (await say(facility, subject="B1")).text
    )
    assert "`reason` cannot be empty" in (await say(facility, subject="R2", reason="  ")).text
    exclusion = {"kind": "session", "session_id": 1, "changes": {"counts": False}, "reason": " \n"}
    assert (await facility.client.post("storage/corrections", json=exclusion)).status_code == 422
    assert await stored(facility) == ("R1", "extinction", {"drug": "saline"})


async def test_the_box_s_own_file_is_no_other_box_to_swap_with(facility):
    await facility.save_profile("pavca", PROFILE)
    await facility.upload("day", medpc_file(medpc_session("R2", trials(offset=0.3), box=1, start="09:00:00")))
    assert (await say(facility, subject="R2", swap=True)).status_code == 201
    assert {each["subject"] for each in await facility.items("storage/sessions")} == {"R2"}


async def test_a_restart_that_took_the_next_line_gets_its_own_protocol_back(facility):
    lines = [{"subject": "R3", "protocol": "FR1"}, {"subject": "R4", "protocol": "FR5"}]
    await facility.call("PUT", SHEET, {"lines": [{"rig": "Box 1", **line} for line in lines]})
    for hour, line, ending in zip((10, 11), lines, ("aborted", "finished"), strict=True):
        start = f"2026-03-01T{hour}:00:00+00:00"
        await facility.send(live_records(named(trials(offset=hour / 10)), ending=ending, start=start, **line))
    [restart] = await facility.when("storage/sessions", 1, subject="R4", status="complete")
    await facility.call("POST", f"storage/sessions/{restart['id']}/animal", {"subject": "R3"})
    await facility.when(
        "storage/sessions", lambda own: own and {each["program"] for each in own} == {"FR1"}, subject="R3"
    )


@pytest.mark.parametrize(("name", "factors"), [("R2", {"drug": "cocaine"}), ("R9", {})])
async def test_a_session_reassigned_on_its_page_keeps_nothing_of_its_old_line(facility, name, factors):
    made = await correct(facility, "session", session_id=1, changes={"subject": name})
    assert await stored(facility) == (name, None, factors)
    await undo(facility, made)
    assert await stored(facility) == ("R1", "extinction", {"drug": "saline"})


async def test_swapped_files_take_their_animals_lines(facility):
    lines = [("3", "R3", {"dose": "5", "route": "ip"}), ("4", "R4", {"dose": "0"})]
    await facility.call(
        "PUT", SHEET, {"lines": [{"rig": r, "subject": s, "factors": f} for r, s, f in lines]}
    )
    await facility.save_profile("pavca", PROFILE)
    await upload(facility, "day", run("R3"), run("R4"))
    ids, days = await animal_ids(facility), {"since": "2026-03-01", "until": "2026-03-01"}
    await correct(facility, "swap", subject_ids=[ids["R3"], ids["R4"]], **days)
    found = [each for each in await facility.items("storage/sessions") if each["subject"] != "R1"]
    assert {each["subject"]: (each["rig"], each["factors"]) for each in found} == {
        "R3": ("4", {"dose": "5", "route": "ip"}),
        "R4": ("3", {"dose": "0"}),
    }


async def test_a_start_in_the_future_is_refused(facility):
    refusal = await ask(facility, "session", session_id=1, changes={"start": "2062-03-01T09:00:00Z"})
    assert (refusal.status_code, "is in the future" in refusal.text) == (422, True)


async def test_a_dose_that_is_typed_after_the_session_is_asked_about_and_can_be_given_to_it(facility):
    line = {"rig": "Box 1", "subject": "R1", "factors": {"drug": "saline", "dose": "5"}}
    sheet = await facility.call("PUT", SHEET, {"lines": [line]})
    assert [(each["kind"], each["session_id"]) for each in sheet["questions"]][-1] == ("other_factors", 1)
    assert (await say(facility, subject="R1")).status_code == 201
    assert await stored(facility) == ("R1", "extinction", line["factors"])
