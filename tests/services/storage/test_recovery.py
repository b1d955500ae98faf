"""A database that goes back in time, gateways that share a name, and who sent a record."""

import shutil
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from rigline.events.signing import as_sent_by, signing_key
from rigline.events.wire import Comparison, Heartbeat, Resend, decode_control, encode, file_records
from rigline_cli.deployment.delivery import judge_name
from rigline_cli.deployment.secrets import gateway_passwords, write_secrets
from rigline_gateway.gateway import Gateway
from rigline_gateway.settings import GatewaySettings
from rigline_gateway.spool.writer import RETENTION
from rigline_services.schema.storage.people import profiles
from rigline_services.storage.catalogue.profiles import import_profiles
from rigline_services.storage.catalogue.verify import verify_store
from rigline_services.storage.ingest.arrivals import check_messages
from rigline_services.storage.ingest.checkpoints import check_against_folder, exchange_checkpoint
from rigline_services.storage.ingest.heartbeats import note_heard, twins_among
from rigline_services.storage.ingest.senders import Senders, load_senders, set_accounts
from tests.gateway.stand_in import SteppedClock, settled
from tests.services.facility import eventually, running
from tests.services.rooms import begin, stopping
from tests.services.sources import named, trials
from tests.services.storage.test_access import token_of
from tests.services.storage.test_revoking import working

SERVICES = ["storage", "measures"]


@pytest.fixture(autouse=True)
def _compare_often(monkeypatch):
    monkeypatch.setattr("rigline_gateway.comparing.INTERVAL", 0.2)
    monkeypatch.setattr("rigline_gateway.gateway.HEARTBEAT_INTERVAL", 0.1)


@asynccontextmanager
async def gateway_of(facility, folder, name="room-1", clock=None):
    settings = GatewaySettings(name=name, rigs=[{"driver": "push", "name": "Box 1"}], resend_after=1)
    gateway = Gateway(settings, folder, facility.runtime.bus, clock)
    async with stopping(gateway.run()):
        await gateway.started.wait()
        yield gateway


async def record(gateway, subject):
    begin(rig := gateway.room.rigs["Box 1"], subject)
    rig.feed(named(trials()))
    rig.close("finished")
    await settled(gateway)


def alerts_on(*rules):
    return lambda alerts: {alert["rule"] for alert in alerts} >= set(rules)


async def test_a_rollback_is_noticed_and_refilled_and_what_cannot_be_is_reported(tmp_path):
    room, clock = tmp_path / "room", SteppedClock()
    async with running(tmp_path / "first", services=SERVICES) as facility:
        leaked, good = await token_of(facility, "viewer"), await token_of(facility, "viewer")
    (tmp_path / "copy").mkdir()
    shutil.copy(tmp_path / "first/rigline.sqlite", tmp_path / "copy")
    async with running(tmp_path / "first", services=SERVICES) as facility:
        await facility.call("DELETE", f"storage/tokens/{leaked['id']}")
        async with gateway_of(facility, room, clock=clock) as gateway:
            await record(gateway, "too old")
            clock.pass_time(RETENTION + 1)
            await record(gateway, "R1")
            await gateway.room.site.spool.prune()
            await eventually(lambda: gateway.room.site.spool.recall("storage's checkpoint", bytes))

    async with (
        running(tmp_path / "copy", services=SERVICES) as facility,
        gateway_of(facility, room, "renamed", clock),
    ):
        assert [row["subject"] for row in await facility.measured(1, status="complete")] == ["R1"]
        assert await working(facility, leaked["token"], good["token"]) == [False, True]
        await facility.when("measures/alerts", alerts_on("database went back in time", "data lost"))
        (lost,) = (await verify_store(facility.runtime.db, lambda *_: None)).missing
        assert not lost.in_spool
        await facility.call("DELETE", "storage/missing")
        assert await facility.items("storage/missing") == await facility.items("storage/set-aside") == []


async def test_the_data_folder_shows_a_rollback_and_an_older_gateway_is_asked_when_it_returns(tmp_path):
    async with running(tmp_path, services=["storage"]) as facility:
        await facility.send(file_records("room-1", "day 1", b"a file"))
        await facility.when("storage/files", 1)
        await check_against_folder(facility.runtime)
    (tmp_path / "rigline.sqlite").unlink()
    async with running(tmp_path, services=["storage"]) as facility:
        await check_against_folder(facility.runtime)
        async with facility.runtime.bus.subscribe("rigline.control.room-1", None) as control:
            await facility.send([Heartbeat(gateway="room-1", rigs=(), spooled=0)])
            assert isinstance(decode_control((await control.poll(60))[0]), Resend)


async def test_a_rollback_gives_nobody_more_sight_and_names_what_it_lost(tmp_path):
    async def put(path, **body):
        await facility.call("PUT", f"storage/{path}", body)

    async with running(tmp_path, services=SERVICES) as facility:
        for name in ("ada", "ben", "cy", "dee"):
            await put(f"users/{name}", roles={"a": "researcher", "b": "viewer"})
        await facility.call(
            "PUT", "storage/subjects", [{"project": "a", "name": "R1", "factors": {"drug": "saline"}}]
        )
        await put("projects/b", blind=["dose"], keyholders=["ada", "ben"])
    copy = (tmp_path / "rigline.sqlite").read_bytes()
    async with running(tmp_path, services=SERVICES) as facility:
        await put("users/ada", roles={"a": "viewer"})
        await put("users/ben", active=False)
        await put("users/cy", role="admin")
        await put("users/dee", roles={})
        await put("projects/a", blind=["drug"], keyholders=["ada"], rigs=["Box 1"])
        await put("projects/b", keyholders=["cy", "ben"])
        held = await exchange_checkpoint(facility.runtime, "a gateway", b"")
    (tmp_path / "rigline.sqlite").write_bytes(copy)
    (tmp_path / "checkpoint").unlink(missing_ok=True)
    async with running(tmp_path, services=SERVICES) as facility:
        await put("users/dee", roles={"b": "technician"})  # The newer word stands.
        for witness in ("a gateway", "another"):
            await exchange_checkpoint(facility.runtime, witness, held)
        users = {
            u["name"]: (u["role"], u["roles"], u["active"]) for u in await facility.items("storage/users")
        }
        assert users["ada"] == (None, {"a": "viewer"}, True)
        assert users["ben"][2] is False
        assert users["cy"] == (None, {"a": "researcher", "b": "viewer"}, True)
        assert users["dee"] == (None, {"b": "technician"}, True)
        blindings = [(p["blind"], p["keyholders"]) for p in await facility.items("storage/projects")]
        assert blindings == [(["drug"], ["ada"]), (["dose"], ["ben"])]
        assert "saline" not in str(await facility.items("storage/subjects"))
        [alert] = await facility.when("measures/alerts", bool, rule="changes of access lost")
    for told in ("ada had come back", "cy had been made admin", "a is again blind to drug", "folders of a"):
        assert told in alert["text"]


async def test_a_new_account_takes_nothing_unsigned_even_before_its_gateway_has_run(tmp_path):
    write_secrets(tmp_path, "rigline.example.org", ["new"], datetime.now(UTC))
    passwords = gateway_passwords(tmp_path / "secrets/gateways") | {"old": "from version 0.1"}
    async with running(tmp_path, services=[]) as facility:
        async with facility.runtime.db.write("test") as connection:
            await set_accounts(connection, passwords)
        senders = await load_senders(facility.runtime.db)
    assert [bool(senders.objection(name, None)) for name in ("new", "old")] == [True, False]


async def test_two_gateways_with_one_name_both_deliver_and_are_told_apart(tmp_path):
    async with (
        running(tmp_path, services=SERVICES) as facility,
        gateway_of(facility, tmp_path / "original") as original,
        gateway_of(facility, tmp_path / "clone") as clone,
    ):
        await record(original, "R1")
        await record(clone, "R2")
        await facility.when("measures/alerts", alerts_on("gateways share a name"))
        (listed,) = await facility.items("storage/gateways")
    assert {computer.rpartition("/")[2] for computer in listed["twins"]} == {"original", "clone"}


@pytest.mark.parametrize(("heard", "twins"), [("aaabbbccc", 0), ("aababbb", 0), ("ababa", 2)])
def test_a_restart_or_one_late_heartbeat_is_no_twin(heard, twins):
    runs = []
    for second, run in enumerate(heard):
        beat = Heartbeat(gateway="room-1", rigs=(), spooled=0, run=run)
        note_heard(runs, beat, datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=second))
    assert len(twins_among(runs)) == twins


@pytest.mark.parametrize(
    ("computers", "twins", "running_here", "level"),
    [
        (("here",), (), False, "ok"),
        (("there",), (), False, "FAIL"),
        (("there", "here"), (), True, "ok"),
        (("there", "here"), ("there", "here"), True, "FAIL"),
    ],
)
def test_doctor_fails_a_name_that_another_computer_uses(computers, twins, running_here, level):
    answer = Comparison(run="", computers=computers, twins=twins)
    assert judge_name("room-1", "here", answer, running_here).level == level


@pytest.mark.parametrize(
    ("names", "sender", "password", "believed"),
    [
        ("new", "new", "new's", True),
        ("old", "old", None, True),
        ("new", "new", None, False),
        ("new", "new", "old's", False),
        ("new", "old", "old's", False),
        ("old", "old", "new's", False),
        ("upload", "upload", None, False),
    ],
)
def test_an_account_can_write_only_under_its_own_name(names, sender, password, believed):
    senders = Senders({name: signing_key(f"{name}'s") for name in ("new", "old")}, frozenset({"new"}))
    message = encode(next(file_records(names, "day 1", b"a file")))
    checked = check_messages([as_sent_by(sender, password and signing_key(password), message)], senders)
    assert (len(checked.streams), len(checked.refusals)) == (believed, not believed)


async def test_a_new_folder_retires_only_the_profiles_that_it_had_itself(tmp_path):
    async def retired_with(*names):
        shutil.rmtree(folder := facility.runtime.settings.data / "profiles", ignore_errors=True)
        folder.mkdir(parents=True)
        for name in names:
            (folder / f"{name}.toml").write_text(f'program = "{name}"')
        await import_profiles(facility.runtime)
        return await facility.runtime.db.rows(select(profiles.c.name).where(profiles.c.text.is_(None)))

    async with running(tmp_path, services=[]) as facility:
        await retired_with("a", "b", "c")
        facility.runtime.settings.data = tmp_path / "restored"
        assert await retired_with("a") == []
        assert await retired_with("renamed") == [("a",)]
