"""A reassigned session has its new animal's dose, in whatever order things are put right."""

import pytest

from tests.services.clock import Clock
from tests.services.facility import running
from tests.services.sources import PROFILE, live_records, named, trials
from tests.services.storage.catalogue.lab import correct, run, undo, upload

DOSES = {"R3": {"Dose": "5", "route": "ip"}, "R4": {"Dose": "0"}}


async def save_sheet(facility, *lines):
    listed = [{"rig": subject[-1], "subject": subject, "factors": factors} for subject, factors in lines]
    await facility.call("PUT", "storage/run-sheets/2026-03-01", {"lines": listed})


@pytest.fixture
async def empty(tmp_path):
    async with running(tmp_path, None, Clock(), ("storage",)) as facility:
        yield facility


@pytest.fixture
async def facility(empty):
    """R3 and R4 have run side by side, in boxes 3 and 4."""
    await save_sheet(empty, *DOSES.items())
    await empty.save_profile("pavca", PROFILE)
    await upload(empty, "day", run("R3"), run("R4"))
    return empty


async def in_box(facility, box):
    [session] = [each for each in await facility.items("storage/sessions") if each["rig"] == box]
    return session


async def reassign(facility, box, name):
    session = await in_box(facility, box)
    return await correct(facility, "session", session_id=session["id"], changes={"subject": name})


async def factors_in(facility, box):
    return {name.lower(): level for name, level in (await in_box(facility, box))["factors"].items()}


async def test_two_boxes_that_are_put_right_one_after_the_other_exchange_their_doses(facility):
    await reassign(facility, "3", "R4")
    await reassign(facility, "4", "R3")
    assert await factors_in(facility, "3") == {"dose": "0"}
    assert await factors_in(facility, "4") == {"dose": "5", "route": "ip"}


async def test_a_further_session_of_an_animal_whose_lines_disagree_gets_no_dose(facility):
    await save_sheet(facility, *DOSES.items(), ("R4", {"Dose": "9"}))
    await upload(facility, "later", run("R4", start="14:00:00", end="14:05:00"))
    await reassign(facility, "3", "R4")
    assert await factors_in(facility, "3") == {}


async def test_a_dose_does_not_stay_because_its_line_was_edited_meanwhile(facility):
    await save_sheet(facility, ("R3", {"Dose": "6"}), ("R4", DOSES["R4"]))
    await reassign(facility, "3", "R9")
    assert await factors_in(facility, "3") == {}


@pytest.mark.parametrize(("name", "factors"), [("R8", {}), ("R4", {"dose": "0"})])
async def test_undoing_an_earlier_reassignment_brings_back_nothing_of_the_first_line(facility, name, factors):
    mistyped = await reassign(facility, "3", "R9")
    await reassign(facility, "3", name)
    await undo(facility, mistyped)
    assert await factors_in(facility, "3") == factors


async def test_nor_does_it_for_a_live_session_which_also_has_its_phase_from_the_line(empty):
    line = {"rig": "Box 1", "subject": "R1", "phase": "extinction", "factors": {"Dose": "5"}}
    await empty.call("PUT", "storage/run-sheets/2026-03-01", {"lines": [line]})
    await empty.send(live_records(named(trials()), **line))
    await empty.when("storage/sessions", 1, status="complete")
    mistyped = await reassign(empty, "Box 1", "R9")
    await reassign(empty, "Box 1", "R8")
    await undo(empty, mistyped)
    session = await in_box(empty, "Box 1")
    assert (session["subject"], session["phase"], session["factors"]) == ("R8", None, {})
