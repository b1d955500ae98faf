"""Names that give a level away, that two labs both use, or that look like a project's."""

import json

import pytest

from rigline.events.wire import Heartbeat, RigState
from rigline_services.read_models.stages import present_stages
from rigline_services.reporting.feed import FeedItem, TrialHeader, frame
from rigline_services.sight import Blinding, Sight
from rigline_services.sight.names import tells_a_level
from tests.services.clock import Clock
from tests.services.facility import running
from tests.services.sight.labs import profile_of, signed_in
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials

SHEET = "storage/run-sheets/2026-03-01"


@pytest.fixture
async def storage(tmp_path, database):
    async with running(tmp_path, database, services=["storage"]) as started:
        yield started


@pytest.mark.parametrize("name", ["Coc1", "R1_COCAINE", "cocaine rats", "KO7", "highdose2", "coca-3"])
def test_a_name_tells_a_level(name):
    assert tells_a_level(name, ("cocaine", "KO", "high dose"))


@pytest.mark.parametrize("name", ["A1", "R10", "Rat1", "Coconut", "Koala"])
def test_an_ordinary_name_does_not(name):
    assert not tells_a_level(name, ("cocaine", "KO", "A", "10", "rationed"))


async def test_the_blind_work_with_aliases_and_the_real_names_are_stored(storage):
    await storage.save_profile("pavca", PROFILE)
    await storage.call("PUT", "storage/projects/default", {"blind": ["drug"], "keyholders": ["admin"]})
    await storage.upload("day", medpc_file(medpc_session("Coc1", trials())))
    dosed = {"name": "Coc1", "factors": {"drug": "cocaine"}, "cohorts": ["cocaine"]}
    await storage.call("PUT", "storage/subjects", [dosed])
    await storage.call("PUT", SHEET, {"lines": [{"rig": "Box 1", "subject": n} for n in ("Coc1", "Coc2")]})
    async with signed_in(storage, "bo", role="researcher") as bo:
        [animal] = await bo.items("storage/subjects")
        alias, [cohort] = animal["name"], animal["cohorts"]
        assert (
            await bo.items("storage/subjects", name="Coc")
            == await bo.items("storage/sessions", subject="Coc1")
            == []
        )
        assert len(await bo.items("storage/sessions", subject=alias, cohort=cohort)) == 1
        await bo.call(
            "PUT", "storage/subjects", [{"name": alias, "factors": {"coat": "white"}, "cohorts": [cohort]}]
        )
        await bo.call("PUT", SHEET, {"lines": (await bo.call("GET", SHEET))["lines"][::-1]})
        await bo.call("PUT", "storage/subjects", [{"name": "R2", "cohorts": [cohort]}])
        draw = {"cohort": cohort, "factors": {"diet": ["x", "y"]}}
        await bo.call("POST", "storage/allocations", draw)
        assert f"{alias} already has a diet" in (await bo.client.post("storage/allocations", json=draw)).text
        about = {"subject_id": animal["id"], "reason": "x"}
        shown = [await bo.call("POST", "storage/corrections", {"kind": "exclude animal", **about})]
        [stored, _] = await storage.items("storage/subjects", cohort="cocaine")
        assert (stored["name"], stored["cohorts"], stored["excluded"]) == ("Coc1", ["cocaine"], "x")
        assert stored["factors"].keys() == {"drug", "coat", "diet"}
        assert [line["subject"] for line in (await storage.call("GET", SHEET))["lines"]] == ["Coc2", "Coc1"]

        await storage.call("POST", "storage/corrections", {"kind": "rename animal", "name": "R1", **about})
        for path in ("subjects", "subjects/1", "sessions/1", "corrections", "audit", "allocations"):
            shown.append(await bo.call("GET", f"storage/{path}"))
        assert "coc" not in str([shown, await bo.call("GET", SHEET)]).lower()

        await storage.call("PUT", "storage/projects/default", {"blind": []})
        assert (await bo.client.put("storage/subjects", json=[{"name": alias}])).status_code == 409


async def test_the_board_and_the_labels_have_aliases_only_for_the_blind(tmp_path):
    async with (
        running(tmp_path, None, Clock(), ("storage", "measures", "classification")) as keeper,
        signed_in(keeper, "bo", role="researcher") as bo,
    ):
        await keeper.save_profile("pavca", PROFILE)
        await keeper.call("PUT", "storage/projects/default", {"blind": ["drug"], "keyholders": ["admin"]})
        dosed = {"name": "Coc1", "factors": {"drug": "cocaine"}, "cohorts": ["cocaine rats"]}
        await keeper.call("PUT", "storage/subjects", [dosed])
        await keeper.call("PUT", SHEET, {"lines": [{"rig": "Box 9", "subject": "Coc1"}]})
        idle = RigState(rig="Box 9", driver="pycontrol", state="idle", detail="")
        await keeper.send([Heartbeat(gateway="room-1", spooled=0, run_sheet=0, rigs=(idle,))])
        await keeper.upload(
            "days", medpc_file(*(medpc_session("Coc1", trials(offset=n), n) for n in range(1, 6)))
        )
        await keeper.when("measures/live", lambda rigs: "Coc1" in str(rigs))
        [animal] = await bo.items("storage/subjects")
        board = str(await bo.items("measures/live"))
        assert (animal["name"] in board, "Coc1" in board) == (True, False)

        [cohort] = animal["cohorts"]
        await bo.job("classification/runs", paradigm="autoshaping", cohort=cohort)
        for user, name in ((bo, cohort), (keeper, "cocaine rats")):
            assert {each["cohort"] for each in await user.items("classification/labels")} == {name}
            assert len(await user.items("classification/runs", cohort=name)) >= 1


def test_the_stream_has_the_alias():
    blinding = Blinding(1, "a", ("drug",), "secret", 1, (("drug", "cocaine"),), ("Coc1",))
    item = FeedItem(TrialHeader(1, True, "Coc1", "a"), "1", frame("trial", b'{"subject":"Coc1"}', "1"))
    sent = item.frame_for(Sight(blindings=(blinding,))).partition(b"data: ")[2]
    assert json.loads(sent) == {"subject": blinding.aliases["Coc1"]}


async def test_two_labs_each_have_a_plan_of_one_name(storage):
    plan, ids = "storage/stages/plans/shaping", []
    for project in "ab":
        async with signed_in(storage, project, roles={project: "researcher"}) as member:
            assert await member.items("storage/stages") == []
            await member.call(
                "PUT", plan, {"stages": [{"name": "first", "protocols": [project]}, {"name": project}]}
            )
            ids += (await member.call("PUT", "storage/subjects", [{"name": "R1", "project": project}]))["ids"]
    await storage.call("POST", "storage/stages/moves", {"subject_ids": ids[:1], "plan": "shaping"})
    await storage.call("PUT", SHEET, {"lines": [{"rig": "Box 1", "subject": "R1", "project": "a"}]})
    assert (await storage.client.put(plan, json={"stages": []})).status_code == 422
    to_theirs = {"subject_ids": ids[:1], "plan": "shaping", "stage": "b"}
    assert (await storage.client.post("storage/stages/moves", json=to_theirs)).status_code == 404
    async with storage.runtime.db.read() as connection:
        assert [each.protocols for [each] in (await present_stages(connection)).values()] == [["a"]]
    await storage.call("PUT", plan, {"stages": []}, project="b")
    assert [each["project"] for each in await storage.items("storage/stages")] == ["a", "a"]


@pytest.mark.parametrize("database", [None])
async def test_nothing_makes_a_project_that_looks_like_another(storage):
    await storage.call("PUT", "storage/users/ada", {"roles": {"Lab A": "viewer"}})
    client, wrong = storage.client, {"project": "lab  a"}
    for answer in (
        await client.put("storage/subjects", json=[{"name": "R1", **wrong}]),
        await client.put("storage/profiles/p", json={"text": profile_of("LabA", "pavca")}),
        await client.post("storage/files", params=wrong, files={"file": ("day", b"x")}),
        await client.put(SHEET, json={"lines": [{"rig": "Box 1", "subject": "R1", **wrong}]}),
        await client.put("storage/stages/plans/p", params=wrong, json={"stages": [{"name": "first"}]}),
    ):
        assert (answer.status_code, 'Write "Lab A"' in answer.json()["detail"]) == (422, True)
    (folder := storage.runtime.settings.data / "profiles").mkdir(exist_ok=True)
    (folder / "p.toml").write_text(profile_of("lab a", "pavca"))
    [profile] = await storage.when("storage/profiles", 1)
    assert 'Write "Lab A"' in profile["problem"]


@pytest.mark.parametrize("database", [None])
async def test_active_alone_keeps_a_users_roles(storage):
    async with signed_in(storage, "ada", roles={"a": "viewer"}) as ada:
        await storage.call("PUT", "storage/users/ada", {"active": False})
        assert (await ada.client.get("storage/me")).status_code == 401
    [user, _] = await storage.items("storage/users")
    assert (user["roles"], user["active"]) == ({"a": "viewer"}, False)
    assert (await storage.client.put("storage/users/nobody", json={"active": False})).status_code == 404
