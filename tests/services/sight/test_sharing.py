"""What two labs share: a program's and a rat's name, the inbox, the run sheet and the stream."""

import json

import pytest

from rigline.bus import topics
from rigline.bus.contract import Message
from rigline.events.wire import Heartbeat, RigState, file_records
from tests.services.clock import Clock
from tests.services.facility import eventually, running
from tests.services.receivers import webhook
from tests.services.rooms import listening
from tests.services.sight.labs import profile_of, signed_in
from tests.services.sources import PROFILE, live_records, medpc_file, medpc_session, named, trials

SHEET = "storage/run-sheets/2026-03-01"


@pytest.fixture
async def storage(tmp_path, database):
    async with running(tmp_path, database, services=["storage"]) as started:
        yield started


def day(number, box=1, program="pavca"):
    return medpc_file(medpc_session("R1", trials(offset=number), number, box=box, program=program))


async def projects(facility, count):
    sessions = await facility.when("storage/sessions", lambda found: len(found) == count)
    return {session["source"]: (session["project"], session["status"]) for session in sessions}


async def test_a_recording_gets_its_project_on_arrival_and_keeps_it(storage):
    await storage.save_profile("shared", PROFILE)
    await storage.call("PUT", "storage/projects/a", {"rigs": ["Box 2"]})
    await storage.call("PUT", "storage/projects/b", {"folders": ["room/b's"]})
    await storage.call("PUT", SHEET, {"lines": [{"rig": "Box 2", "subject": "r01", "project": "b"}]})
    files = {
        "line": day(1, 2),
        "rig": day(2, 2),
        "room/b's/folder": day(3),
        "a/named": day(4),
        "none": day(5),
    }
    await storage.send(record for name, data in files.items() for record in file_records("inbox", name, data))
    async with signed_in(storage, "ben", roles={"b": "technician"}) as ben:
        await ben.upload("upload", day(6, 2))
    expected = {
        "line": "b",
        "rig": "a",
        "room/b's/folder": "b",
        "a/named": "a",
        "none": "default",
        "upload": "b",
    }
    assert await projects(storage, 6) == {name: (project, "complete") for name, project in expected.items()}

    await storage.call("PUT", "storage/projects/a", {"rigs": ["Box 1"]})
    await storage.save_profile("shared", PROFILE.replace("autoshaping", "operant"))
    await storage.when("storage/sessions", 6, paradigm="operant")
    assert await projects(storage, 6) == {name: (project, "complete") for name, project in expected.items()}


@pytest.mark.parametrize("database", [None])
async def test_one_labs_profile_takes_no_session_of_another(storage):
    await storage.save_profile("pavca", profile_of("a", "pavca*"))
    await storage.upload("a's", day(1))
    async with signed_in(storage, "ben", roles={"b": "researcher"}) as ben:
        narrower = PROFILE.replace('"pavca*"', '"pavca"').replace("autoshaping", "operant")
        preview = await ben.call("POST", "storage/profiles/pavca/preview", {"text": narrower})
        assert preview["summary"] == ["Changes nothing."]
        assert (await ben.save_profile("pavca", narrower))["name"] == "pavca (b)"
        await ben.save_profile("anything", 'paradigm = "operant"')
        [own] = (await ben.upload("a's", day(2)))["sessions"]
        assert (own["paradigm"], own["status"]) == ("operant", "complete")
        disputed = await storage.upload("whose", day(3))
        assert "Several projects have a profile" in disputed["reason"]
        assert (await storage.upload("new", day(4, program="other")))["status"] == "no profile"
        assert [session["id"] for session in await ben.items("storage/sessions")] == [own["id"]]
    assert [s["paradigm"] for s in await storage.items("storage/sessions", project="a")] == ["autoshaping"]


async def test_a_member_and_a_blind_technician_save_the_run_sheet_without_harm(storage):
    def line(subject, **more):
        return {"rig": "Box 1", "subject": subject, **more}

    async def saved(user):
        return [(each["subject"], each["factors"]) for each in (await user.call("GET", SHEET))["lines"]]

    animals = [{"project": "a", "name": "A1"}, {"project": "a", "name": "R1"}, {"project": "b", "name": "R1"}]
    await storage.call("PUT", "storage/subjects", animals)
    dosed = [line("A1", factors={"drug": "cocaine"}), line("R1", factors={"drug": "saline"})]
    await storage.call("PUT", SHEET, {"lines": [dosed[0], line("B1", project="b"), dosed[1]]})
    await storage.call("PUT", "storage/projects/a", {"blind": ["drug"], "keyholders": ["admin"]})
    async with signed_in(storage, "ben", roles={"b": "technician"}) as ben:
        assert await saved(ben) == [("B1", {})]
        await ben.call("PUT", SHEET, {"lines": [line("B2"), line("B3")]})
        assert (await ben.client.put(SHEET, json={"lines": [line("A1", project="a")]})).status_code == 403
    whole = [("A1", {"drug": "cocaine"}), ("B2", {}), ("R1", {"drug": "saline"}), ("B3", {})]
    assert await saved(storage) == whole
    async with signed_in(storage, "tess", role="technician") as tess:
        shown = await tess.client.get(SHEET)
        assert "cocaine" not in shown.text
        assert "saline" not in shown.text
        await tess.call("PUT", SHEET, {"lines": shown.json()["lines"][::-1]})
        assert (await tess.client.put(SHEET, json={"lines": dosed[:1]})).status_code == 403
    assert await saved(storage) == whole[::-1]


async def test_the_stream_has_only_a_members_trials_and_counts(tmp_path):
    async with running(tmp_path, services=["storage", "reporting"]) as facility:
        await facility.call("PUT", "storage/users/ben", {"roles": {"b": "viewer"}})
        token = (await facility.call("POST", "storage/tokens", {"owner": "ben"}))["token"]
        async with listening(facility, token=token) as listener:
            sent = [
                {"session_id": number, "project": project, "live": live}
                for number, (project, live) in enumerate(
                    [("a", True), ("a", False), ("b", False), ("b", True)]
                )
            ]
            await facility.runtime.bus.publish(
                topics.TRIALS, [Message("", json.dumps(m).encode()) for m in sent]
            )
            assert await listener.has("trial") == sent[-1:]
            assert await listener.has("measured") == [{"sessions": 1}]


@pytest.mark.parametrize("database", [None])
async def test_a_factor_that_repeats_a_blinded_one_is_blinded_with_it(storage):
    await storage.save_profile("pavca", PROFILE + '[factors]\ndrug = { field = "Group" }\nroom = "north"')
    await storage.call("PUT", "storage/projects/default", {"blind": ["drug"]})
    await storage.upload("day", day(1).replace(b"Group: ", b"Group: cocaine"))
    [session] = await storage.items("storage/sessions")
    assert session["factors"].keys() == {"drug", "group", "room"}
    assert session["factors"]["room"] == "north"
    assert "cocaine" not in str([session, await storage.items("storage/subjects")])

    noted = [
        {"name": "R2", "factors": {"notes": "got Cocaine late"}},
        {"name": "R3", "factors": {"coat": "white"}},
    ]
    await storage.call("PUT", "storage/subjects", noted)
    shown = str(await storage.items("storage/subjects")).lower()
    assert ("cocaine" in shown, "white" in shown) == (False, True)


async def test_members_of_the_default_project_do_not_see_what_may_be_another_labs(tmp_path):
    async with (
        running(tmp_path, None, Clock(), ("storage", "reporting")) as facility,
        signed_in(facility, "dee", roles={"default": "technician"}) as dee,
    ):
        await facility.save_profile("pavca", PROFILE)
        await facility.upload("both", day(1) + day(2, program="zebratask"))
        [own] = await dee.items("storage/sessions")
        [theirs] = await facility.items("storage/sessions", status="unread")
        assert own["status"] == "complete"
        assert (await dee.client.get(f"storage/sessions/{theirs['id']}/events")).status_code == 404
        digest = await dee.call("GET", "reporting/digest")
        assert ([each["sessions"] for each in digest["ran"]], digest["failed_sessions"]) == ([1], [])

        await dee.upload("own", day(3, program="new"))
        assert [each["program"] for each in await dee.items("storage/sessions", status="unread")] == ["new"]


async def test_an_unread_session_is_withheld_from_the_blind_only_if_it_has_no_project(storage):
    await storage.call("PUT", "storage/projects/a", {"blind": ["drug"], "keyholders": ["admin"]})
    await storage.call("PUT", "storage/projects/default", {"rigs": ["Box 2"]})
    for box in (1, 2):
        await storage.upload(f"box {box}", day(box, box))
    async with signed_in(storage, "bo", role="researcher") as bo:
        sources = {each["id"]: each["source"] for each in await bo.items("storage/sessions", status="unread")}
        tried = [await bo.client.post(f"storage/sessions/{n}/tryout", json={"text": PROFILE}) for n in (1, 2)]
    assert sources == {1: "withheld while blind", 2: "box 2"}
    assert [each.status_code for each in tried] == [403, 200]


@pytest.mark.parametrize("database", [None])
async def test_a_line_gives_its_project_only_to_the_session_that_it_is_for(storage):
    await storage.save_profile("any", 'paradigm = "autoshaping"')
    lines = [
        {"gateway": "room-1", "project": "a", "protocol": "early"},
        {"gateway": "room-1", "project": "b", "protocol": "late"},
        {"gateway": "room-2", "project": "c"},
    ]
    await storage.call("PUT", SHEET, {"lines": [{"rig": "Box 1", "subject": "R1", **each} for each in lines]})
    for gateway, protocol in (("room-1", "late"), ("room-2", "other"), ("room-3", "third")):
        await storage.send(live_records(named(trials()), gateway=gateway, subject="R1", protocol=protocol))
    found = {each["gateway"]: each["project"] for each in await storage.when("storage/sessions", 3)}
    assert found == {"room-1": "b", "room-2": "c", "room-3": "default"}


@pytest.mark.parametrize("database", [None])
async def test_a_blind_save_keeps_the_levels_of_two_lines_that_look_alike(storage):
    lines = [
        {"rig": "Box 1", "subject": "New", "factors": {"drug": level}} for level in ("saline", "cocaine")
    ]
    await storage.call("PUT", SHEET, {"lines": lines})
    await storage.call("PUT", "storage/projects/a", {"blind": ["drug"], "keyholders": ["admin"]})
    async with signed_in(storage, "tess", role="technician") as tess:
        await tess.call("PUT", SHEET, {"lines": (await tess.call("GET", SHEET))["lines"]})
    saved = (await storage.call("GET", SHEET))["lines"]
    assert [line["factors"]["drug"] for line in saved] == ["saline", "cocaine"]


@pytest.mark.parametrize("database", [None])
async def test_a_member_is_not_told_the_file_on_which_a_rig_failed(storage):
    failed = RigState(rig="Box 1", driver="pycontrol", state="failed", detail="zebra1-2026.tsv: cut off")
    await storage.send([Heartbeat(gateway="room-1", spooled=0, run_sheet=0, rigs=(failed,))])
    [gateway] = await storage.when("storage/gateways", 1)
    assert gateway["rigs"][0]["detail"] == failed.detail
    async with signed_in(storage, "ben", roles={"b": "viewer"}) as ben:
        assert (await ben.items("storage/gateways"))[0]["rigs"][0]["detail"] == "a file: cut off"


async def test_a_projects_recipients_get_only_its_alerts_and_digest(tmp_path):
    clock = Clock()
    with webhook() as hook:
        notify = {"projects": {"a": {"webhook": hook.url}}}
        async with running(
            tmp_path, None, clock, ("storage", "measures", "reporting"), notify=notify
        ) as facility:
            animals = [{"project": "a", "name": "Ours"}, {"project": "b", "name": "Theirs"}]
            weights = [
                {"subject_id": animal, "date": date, "weight": grams}
                for animal in (await facility.call("PUT", "storage/subjects", animals))["ids"]
                for date, grams in (("2026-02-28", 300), ("2026-03-01", 250))
            ]
            await facility.call("POST", "storage/weights", weights)
            await facility.when(
                "measures/alerts", lambda found: len({each["project"] for each in found}) == 2
            )
            await facility.when(
                "measures/notifications", lambda sent: sent and all(m["sent_at"] for m in sent)
            )
            clock.advance(hours=5)  # The digest has waited long enough for the night's jobs.

            async def digest_came():
                return [post for post in hook.posts if "digest" in post["text"]]

            [digest] = await eventually(digest_came)
    assert "Ours" in digest["text"]
    assert len(hook.posts) > 1
    assert "Theirs" not in str(hook.posts)


@pytest.mark.parametrize("database", [None])
async def test_a_weighings_note_outlasts_what_a_blind_technician_adds_and_corrects(storage):
    entered = await storage.call("PUT", "storage/subjects", [{"name": "R1", "factors": {"drug": "saline"}}])
    entry = {"subject_id": entered["ids"][0], "date": "2026-03-01"}
    await storage.call("POST", "storage/weights", [entry | {"weight": 300, "note": "after saline"}])
    await storage.call("PUT", "storage/projects/default", {"blind": ["drug"], "keyholders": ["admin"]})
    async with signed_in(storage, "tess", role="technician") as tess:
        await tess.call("POST", "storage/weights", [entry | {"water": 10}])
        [shown] = await tess.items("storage/weights")
        right = entry | {"weight": 301, "note": shown["note"]}
        await tess.call("POST", f"storage/weights/{shown['id']}/correct", {"reason": "slip", "entry": right})
    [stored] = await storage.items("storage/weights")
    assert (shown["note"], stored["note"], stored["weight"]) == ("after [blind]", "after saline", 301)


@pytest.mark.parametrize("database", [None])
async def test_two_projects_cannot_claim_one_folder_by_spelling_it_in_another_case(storage):
    await storage.call("PUT", "storage/projects/a", {"folders": ["Room 4"]})
    refused = await storage.client.put("storage/projects/b", json={"folders": ["room 4"]})
    assert refused.status_code == 409
    assert refused.json()["detail"] == "The folder Room 4 belongs to another project."


@pytest.mark.parametrize("database", [None])
async def test_two_projects_cannot_claim_one_rig_by_two_of_its_names(storage):
    await storage.call("PUT", "storage/projects/a", {"rigs": ["Box 2", "room-1/3"]})
    expected = {"2": 409, "room-1/box-02": 409, "Box 3": 409, "room-2/3": 204, "12": 204}
    for rig, status in expected.items():
        answer = await storage.client.put("storage/projects/b", json={"rigs": [rig]})
        assert (rig, answer.status_code) == (rig, status)


@pytest.mark.parametrize("database", [None])
async def test_a_profile_for_the_whole_facility_cannot_read_a_blinded_factor(storage):
    reads_dose = PROFILE + '[variables]\ndose = "D"\n'
    await storage.save_profile("shared", reads_dose)
    blinding = await storage.client.put("storage/projects/a", json={"blind": ["dose"]})
    await storage.call("DELETE", "storage/profiles/shared")
    await storage.call("PUT", "storage/projects/a", {"blind": ["dose"]})
    saving = await storage.client.put("storage/profiles/shared", json={"text": reads_dose})
    for answer in (blinding, saving):
        assert (answer.status_code, "reads dose" in answer.json()["detail"]) == (422, True)
    await storage.save_profile("theirs", f'project = "b"\n{reads_dose}')

    (folder := storage.runtime.settings.data / "profiles").mkdir(exist_ok=True)
    (folder / "dropped.toml").write_text(reads_dose)
    saved = await storage.when("storage/profiles", lambda found: "dropped" in {p["name"] for p in found})
    assert ["reads dose" in p["problem"] for p in saved if p["name"] == "dropped"] == [True]


@pytest.mark.parametrize("database", [None])
async def test_a_file_takes_the_factors_of_the_line_that_was_not_skipped(storage):
    await storage.save_profile("shared", PROFILE)
    lines = [{"rig": "Box 1", "subject": "R1", "factors": {"dose": dose}} for dose in ("1", "3")]
    await storage.call("PUT", SHEET, {"lines": lines})
    await storage.call("POST", f"{SHEET}/turns", {"action": "skip", "rig": "Box 1", "subject": "R1"})
    await storage.upload("day", day(1))
    [session] = await storage.when("storage/sessions", 1)
    assert session["factors"] == {"dose": "3"}
