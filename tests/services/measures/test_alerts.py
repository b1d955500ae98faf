"""Alerts from end to end: raised, acknowledged, recomputed and cleared."""

from dataclasses import replace
from unittest.mock import AsyncMock

import msgspec
import pytest
from sqlalchemy import select

from rigline.events.wire import Gap, Heartbeat, RigState
from rigline.paradigms import PARADIGMS
from rigline_gateway.drivers.simulated import _stick_beam
from rigline_services.measures.alerts.alert import Alert, Watch
from rigline_services.measures.alerts.life import check_watch
from rigline_services.measures.alerts.sessions import suspect_sessions
from rigline_services.schema.measures.alerts import alerts, suspicions
from rigline_services.schema.measures.results import results
from tests.services.clock import Clock
from tests.services.facility import eventually, running
from tests.services.sources import PROFILE, live_records, medpc_file, medpc_session, named, trials

WATCHING = {"services": ("storage", "measures"), "sweep_seconds": 0.1}


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def facility(tmp_path, clock):
    async with running(tmp_path, None, clock, **WATCHING) as started:
        yield started


async def opened(facility, *expected, **filters):
    """The open alerts, once they are these (rule, severity) pairs."""

    def just_these(items):
        return sorted((each["rule"], each["severity"]) for each in items) == sorted(expected)

    return await facility.when("measures/alerts", just_these, open=True, **filters)


def stuck(offset=0.0, minutes=20):
    return sorted([*trials(0, 0, minutes, offset), (10, 3), (11, 4), (20, 3)])


def heartbeat(state="idle", detail=""):
    return Heartbeat(
        gateway="room-1", rigs=(RigState(rig="Box 1", driver="ttl", state=state, detail=detail),), spooled=0
    )


async def test_an_acknowledgement_is_audited_and_survives_recomputing_everything(tmp_path, database, clock):
    async with running(tmp_path, database, clock, **WATCHING) as facility:
        await facility.save_profile("pavca", PROFILE)
        sessions = medpc_session("R1", stuck(), box=7), medpc_session("R2", trials(2, 2), box=8)
        await facility.upload("day", medpc_file(*sessions))
        [alert] = await opened(facility, ("stuck beam", "critical"))
        assert alert["title"] == "Box 7, R1, 2026-03-01 09:00: stuck beam"
        assert alert["evidence"]["from"] == 20
        await facility.call("POST", f"measures/alerts/{alert['key']}/acknowledge", {"note": "a pellet"})
        for second in (None, {"note": "cleaned"}):
            await facility.call("POST", f"measures/alerts/{alert['key']}/acknowledge", second)
        assert await facility.items("measures/alerts", open=True) == []
        assert "acknowledge alert" in [entry["action"] for entry in await facility.items("storage/audit")]
        async with facility.runtime.db.write("test") as connection:
            for table in (alerts, suspicions, results):
                await connection.execute(table.delete())

    async with running(tmp_path, database, clock, **WATCHING) as facility:
        [again] = await facility.when("measures/alerts", 1)
        assert (again["key"], again["state"]) == (alert["key"], "acknowledged")
        assert again["note"] == "a pellet (admin). cleaned"
        exclusion = {"kind": "session", "session_id": alert["session_id"], "changes": {"counts": False}}
        await facility.call("POST", "storage/corrections", {**exclusion, "reason": "the beam"})
        await facility.when("measures/alerts", 1, state="cleared")


async def test_a_corrected_profile_clears_the_alert(facility):
    await facility.save_profile("pavca", PROFILE)
    await facility.upload("day", medpc_file(medpc_session("R1", stuck())))
    await opened(facility, ("stuck beam", "critical"))
    await facility.save_profile("pavca", PROFILE.replace('4 = "magazine_out"', ""))
    await opened(facility)


async def test_a_later_file_shows_that_the_beam_is_mended(facility):
    await facility.save_profile("pavca", PROFILE)
    await facility.upload("first", medpc_file(medpc_session("R1", stuck(), box=7)))
    [alert] = await opened(facility, ("stuck beam", "critical"))
    await facility.upload("next", medpc_file(medpc_session("R2", trials(2, 2), box=7, start="10:00:00")))
    [spoiled] = await opened(facility, ("spoiled session", "warning"))
    assert spoiled["session_id"] == alert["session_id"]


@pytest.mark.parametrize(("session_id", "state"), [(1, "acknowledged"), (2, "open")])
async def test_an_alert_that_returns_in_the_same_words_is_new_in_another_session(facility, session_id, state):
    async def check(*found):
        await check_watch(Watch("test", AsyncMock(return_value=found), (), recomputed=True), facility.runtime)

    alert = Alert("box-7", "stuck beam", "warning", "Box 7", "It is held from 0:00.", {}, session_id=1)
    await check(alert)
    await facility.call("POST", "measures/alerts/box-7/acknowledge")
    await check()
    await check(replace(alert, session_id=session_id))
    assert {each["key"]: each["state"] for each in await facility.items("measures/alerts")}["box-7"] == state


async def test_a_running_session_raises_it_and_an_acknowledged_warning_reopens_when_critical(facility):
    records = live_records(named(stuck(minutes=24)), batches=4, subject="R1")
    await facility.send(records[:3])
    [warning] = await opened(facility, ("stuck beam", "warning"))
    await facility.call("POST", f"measures/alerts/{warning['key']}/acknowledge")
    await facility.send(records[3:-1])
    [critical] = await opened(facility, ("stuck beam", "critical"))
    assert critical["key"] == warning["key"]
    assert [each["status"] for each in await facility.items("storage/sessions")] == ["running"]


async def test_the_demos_faulty_beam_raises_its_alert(facility):
    paradigm = PARADIGMS.get("autoshaping")
    for animal in range(12, 18):
        events = _stick_beam(paradigm.simulate(animal, 8, paradigm.settings()))
        await facility.send(live_records(events, subject=f"PCA-{animal}", rig="Box 7"))
    [alert] = await facility.when("measures/alerts", lambda items: [a["cases"] for a in items] == [6])
    assert (alert["title"], alert["severity"]) == ("Box 7, 2026-03-01: stuck beam", "critical")


async def test_a_box_has_one_alert_a_day_which_each_further_session_reopens(facility):
    async def run(animal, hour, **where):
        events = stuck(offset=hour / 10)
        session = medpc_session(animal, events, start=f"{hour:02}:00:00", **{"box": 7, **where})
        await facility.upload(animal, medpc_file(session))
        return (await facility.measured(1, subject=animal))[0]["session_id"]

    async def standing(*expected):
        def as_expected(items):
            return sorted((each["title"], each["cases"], each["state"]) for each in items) == [*expected]

        return await facility.when("measures/alerts", as_expected, rig="7")

    await facility.save_profile("pavca", PROFILE)
    first = await run("R1", 7)
    [alert] = await standing(("Box 7, R1, 2026-03-01 07:00: stuck beam", 1, "open"))
    second = await run("R2", 8)
    [same] = await standing(("Box 7, 2026-03-01: stuck beam", 2, "open"))
    assert (same["key"], same["evidence"]["sessions"]) == (alert["key"], [first, second])
    assert same["text"].endswith("the session at 07:00, one of 2 that show it: R1, R2.")

    await facility.call("POST", f"measures/alerts/{alert['key']}/acknowledge")
    exclusion = {"kind": "session", "session_id": first, "changes": {"counts": False}, "reason": "the beam"}
    await facility.call("POST", "storage/corrections", exclusion)
    await standing(("Box 7, R2, 2026-03-01 08:00: stuck beam", 2, "acknowledged"))
    await run("R3", 9)
    await run("R4", 10, box=8)
    await run("R5", 11, day=2)
    await standing(
        ("Box 7, 2026-03-01: stuck beam", 3, "open"), ("Box 7, R5, 2026-03-02 11:00: stuck beam", 1, "open")
    )


async def test_old_files_make_one_alert_and_keep_their_findings(facility, clock):
    clock.advance(days=400)
    await facility.save_profile("pavca", PROFILE)
    await facility.upload(
        "old", medpc_file(*(medpc_session("R1", stuck(d / 10), day=d) for d in range(1, 13)))
    )
    [summary] = await opened(facility, ("suspect imports", "warning"))
    assert summary["cases"] == 12
    [finding] = await facility.items(f"measures/sessions/{summary['evidence']['sessions'][0]}/suspicions")
    assert finding["rule"] == "stuck beam"
    clock.advance(days=8)
    assert await suspect_sessions(facility.runtime) == []


async def test_a_gap_is_critical_at_once_and_a_cut_off_record_is_a_warning(facility):
    opening, *_ = live_records(named(trials()), subject="R1")
    about = {"gateway": opening.gateway, "stream": opening.stream}
    await facility.send([opening])
    await facility.when("storage/sessions", 1)
    await facility.send([Gap(**about, sequence=1, start=0, end=5_000_000, reason="the port closed")])
    await facility.send(live_records(named(trials()), ending="cut_off", subject="R2", rig="Box 2"))
    gap, _ = await opened(facility, ("gap in events", "critical"), ("gap in events", "warning"))
    assert "0.000 to 5.000 s: the port closed" in gap["text"]


async def heard(facility, clock, beat):
    await facility.send([beat])

    async def seen():
        return [
            g
            for g in await facility.items("storage/gateways")
            if g["seen_at"][:16] == f"{clock():%Y-%m-%dT%H:%M}"
        ]

    await eventually(seen)


async def test_a_gateway_that_goes_quiet(facility, clock):
    await heard(facility, clock, heartbeat())
    clock.advance(minutes=10)
    [first] = await opened(facility, ("gateway gone quiet", "warning"))
    await facility.call("POST", f"measures/alerts/{first['key']}/acknowledge")
    await facility.send(live_records(named(trials()), subject="R1")[:-1])
    await heard(facility, clock, heartbeat("recording"))
    await facility.when("measures/alerts", 1, state="cleared")
    clock.advance(minutes=1)
    [second] = await opened(facility, ("gateway gone quiet", "critical"))
    assert second["key"] != first["key"]
    assert second["evidence"]["recording"] == ["Box 1"]


async def test_a_rig_that_hangs_or_fails_while_its_gateway_is_heard(facility, clock):
    records = live_records(named(trials()), subject="R1")
    await facility.send(records[:-1])
    await facility.when("storage/sessions", 1)
    for minutes, severity in [(5, "warning"), (10, "critical")]:
        clock.advance(minutes=minutes)
        await heard(facility, clock, heartbeat("recording"))
        await opened(facility, ("rig gone quiet", severity))
    await facility.send([records[-1], heartbeat()])
    await opened(facility)
    await facility.send([heartbeat("failed", "no such port")])
    [failed] = await opened(facility, ("rig gone quiet", "critical"))
    assert failed["evidence"] == {"detail": "no such port"}
    await facility.call("POST", f"measures/alerts/{failed['key']}/acknowledge", {"note": "plugged in"})
    await facility.send([heartbeat()])
    await facility.when("measures/alerts", 0, state="acknowledged")

    await facility.send([heartbeat("failed", "no such port")])
    [again] = await opened(facility, ("rig gone quiet", "critical"))
    assert again["acknowledged_by"] is None
    assert {each["note"] for each in await facility.items("measures/alerts", state="cleared")} == {
        None,
        "plugged in",
    }


async def test_a_session_that_never_came(tmp_path, database, clock):
    async with running(tmp_path, database, clock, **WATCHING) as facility:
        await facility.save_profile("pavca", PROFILE)
        lines = [{"rig": "1", "subject": "R1"}, {"rig": "2", "subject": "R2"}]
        await facility.call("PUT", "storage/run-sheets/2026-03-01", {"lines": lines})
        await facility.upload("1", medpc_file(medpc_session("r1", trials(), box=5)))
        await facility.measured(1)
        assert await facility.items("measures/alerts") == []
        clock.advance(hours=6)
        [late] = await opened(facility, ("session never came", "warning"))
        assert late["subject"] == "R2"
        clock.advance(hours=6)
        await opened(facility, ("session never came", "critical"))
        await facility.upload("2", medpc_file(medpc_session("R2", trials(3), box=2)))
        await opened(facility)


async def test_each_project_is_told_of_its_own_sessions_that_never_came(tmp_path, clock):
    async with running(tmp_path, None, clock, **WATCHING) as facility:
        await facility.call("PUT", "storage/subjects", [{"name": "Z1", "project": "b"}])
        lines = [{"rig": "1", "subject": f"R{n}", "project": "a"} for n in range(12)]
        lines.append({"rig": "2", "subject": "Z1"})
        await facility.call("PUT", "storage/run-sheets/2026-03-01", {"lines": lines})
        clock.advance(hours=6)
        alerts = await facility.when("measures/alerts", 12)
        assert sorted((a["project"], a["cases"]) for a in alerts) == [("a", 1)] * 10 + [("a", 2), ("b", 1)]


async def test_records_that_were_set_aside(facility):
    opening, *_ = live_records(named(trials()))
    await facility.send([opening, msgspec.structs.replace(opening, rig="other"), b"\x09 not ours"])
    await opened(facility, ("conflicting record", "critical"), ("undecodable record", "warning"))


async def test_unread_files_are_summed_up_and_clear_once_a_profile_reads_them(facility):
    async def drop(n):
        await facility.upload(f"day {n}", medpc_file(medpc_session("R1", trials(offset=n), day=n)))

    for n in range(1, 9):
        await drop(n)
    listed = await facility.when(
        "measures/alerts", lambda items: sum(a["cases"] for a in items) == 8, open=True
    )
    [summary] = [alert for alert in listed if alert["cases"] > 1]
    assert (len(listed), summary["cases"]) == (6, 3)
    await facility.call("POST", f"measures/alerts/{summary['key']}/acknowledge")
    assert len(await facility.items("measures/alerts", open=True)) == 5
    await drop(9)
    await facility.when("measures/alerts", 6, open=True)
    await facility.save_profile("pavca", PROFILE)
    await opened(facility)


async def test_a_box_that_does_worse_and_a_lever_that_died(tmp_path, database, clock):
    def session(animal, day):
        pressed = 0 if (animal % 3, day) == (0, 3) else 20 + (animal + day) % 4
        events = trials(pressed, 2, 25, offset=animal / 10 + day)
        return medpc_session(
            f"R{animal}", events, day=day, box=animal % 3 + 1, start=f"{9 + animal // 3:02}:00:00"
        )

    clock.advance(days=2)
    async with running(tmp_path, database, clock, **WATCHING) as facility:
        await facility.save_profile("pavca", PROFILE)
        await facility.upload("all", medpc_file(*(session(a, d) for d in (1, 2, 3) for a in range(9))))
        found = await opened(facility, ("box does worse", "critical"), ("silent input", "critical"))
        assert {(alert["rig"], alert["cases"]) for alert in found} == {("1", 1), ("1", 3)}
        assert await facility.runtime.db.rows(select(suspicions)) == []


async def test_an_unknown_alert_cannot_be_acknowledged(facility):
    assert (await facility.client.post("measures/alerts/nothing/acknowledge")).status_code == 404
