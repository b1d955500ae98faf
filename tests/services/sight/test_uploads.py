"""Whose the sessions are of a file that a member of the project `a` uploads."""

import pytest

from tests.services.facility import running
from tests.services.sight.labs import profile_of, signed_in
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials


@pytest.fixture
async def labs(tmp_path):
    async with (
        running(tmp_path, services=["storage"]) as staff,
        signed_in(staff, "ada", roles={"a": "researcher"}) as ada,
    ):
        yield staff, ada


def day(number, *sessions):
    return medpc_file(
        *(
            medpc_session(animal, trials(offset=number + box / 10), number, box=box, program=program)
            for animal, box, program in sessions
        )
    )


async def owners(staff, number):
    date = f"2026-03-0{number}"
    return {
        int(s["rig"]): s["project"] for s in await staff.items("storage/sessions", since=date, until=date)
    }


async def test_a_line_or_a_rig_comes_before_the_uploader(labs):
    staff, ada = labs
    await staff.save_profile("shared", PROFILE)
    await staff.call("PUT", "storage/projects/b", {"rigs": ["Box 2"]})
    line = {"rig": "Box 3", "subject": "B3", "project": "b"}
    await staff.call("PUT", "storage/run-sheets/2026-03-01", {"lines": [line]})
    uploaded = await ada.upload("1", day(1, ("A1", 1, "pavca"), ("B2", 2, "pavca"), ("B3", 3, "pavca")))
    assert await owners(staff, 1) == {1: "a", 2: "b", 3: "b"}
    assert [each["subject"] for each in uploaded["sessions"]] == ["A1"]
    assert "ask staff to move them" in uploaded["reason"]
    assert await ada.items("storage/files") == []
    theirs = await ada.upload("only theirs", day(1, ("B3", 3, "pavca")))
    assert (theirs["project"], theirs["sessions"]) == (None, [])

    # Her lab's own boxes are numbered as the room's are.
    await ada.upload("2", day(2, ("A4", 1, "pavca"), ("A1", 2, "pavca")))
    await ada.upload("3", day(3, ("A5", 2, "pavca")))
    assert (await owners(staff, 2), await owners(staff, 3)) == ({1: "a", 2: "a"}, {2: "a"})


async def test_with_no_line_or_rig_she_does_not_take_what_only_another_labs_profile_is_for(labs):
    staff, ada = labs
    await staff.save_profile("ours", profile_of("a", "ours"))
    await staff.save_profile("theirs", profile_of("b", "theirs"))
    await staff.call("PUT", "storage/subjects", [{"project": "b", "name": "B2"}])
    sessions = ("A1", 1, "ours"), ("B2", 2, "theirs"), ("New", 3, "theirs"), ("A1", 4, "theirs")
    await ada.upload("1", day(1, *sessions))
    assert await owners(staff, 1) == {1: "a", 2: "b", 3: "default", 4: "a"}
    assert sorted(each["rig"] for each in await ada.items("storage/sessions")) == ["1", "4"]
    [file] = await staff.items("storage/files")
    assert (file["project"], "may be another project's" in file["reason"]) == (None, True)

    # A file that holds nothing else says only that she has yet to write her profile.
    await ada.upload("2", day(2, ("B2", 2, "theirs")))
    assert await owners(staff, 2) == {2: "a"}
    await ada.save_profile("her own", profile_of("a", "theirs"))
    await staff.when("storage/sessions", 0, status="unread")
    assert await owners(staff, 1) == {1: "a", 2: "b", 3: "a", 4: "a"}
