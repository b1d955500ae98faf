"""Running sessions, through the real gateway."""

import asyncio
import json
import multiprocessing
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from prometheus_client import REGISTRY

from rigline.bus import topics
from rigline.bus.contract import BusError
from rigline.events import SECOND, Events
from rigline.paradigms import PARADIGMS
from rigline.paradigms.measuring import measure_scored
from rigline_services.assembly import opened
from rigline_services.measures.live.follower import follow_running
from rigline_services.measures.live.provisional import provisional_results, save_provisional
from rigline_services.measures.live.running import LiveSnapshot, Unsaved
from rigline_services.platform.context import Runtime
from rigline_services.platform.service import sweep
from rigline_services.read_models.running_sessions import followed_sessions
from rigline_services.schema.views import measures as measures_views
from tests.services.facility import eventually, running
from tests.services.rooms import begin, listening, room, stopping, stretch
from tests.services.sources import PROFILE, live_records, named, trials


def simulated(name):
    paradigm = PARADIGMS.get(name)
    return paradigm.simulate(1, 5, paradigm.settings())


def offline(name, events):
    """The trials and the measures that the library gives, with no service in between."""
    paradigm = PARADIGMS.get(name)
    tables = measure_scored(paradigm, [paradigm.score(events, paradigm.settings())], paradigm.settings())
    rows = {key: table.drop("session").fill_nan(None).to_dicts() for key, table in tables.items()}
    return rows.get("trials", []), rows["sessions"][0]


def alike(rows):
    return [pytest.approx(row) for row in rows]


async def board_item(facility, wanted):
    return (await facility.when("measures/live", lambda items: items and wanted(items[0])))[0]


async def test_live_and_final_values_agree_in_every_paradigm_with_a_simulated_task(facility):
    tasks = {name: events for name in PARADIGMS.names() if (events := simulated(name))}
    assert len(tasks) >= 5
    async with room(facility, *tasks) as rigs, listening(facility) as stream:
        for name, rig in rigs.items():
            begin(rig, name, name)
        for step in range(12):
            for name, events in tasks.items():
                after, until = (events.until * part // 12 for part in (step, step + 1))
                rigs[name].feed(stretch(events, after or -1, until))
            await asyncio.sleep(0.1)
        board = await facility.when(
            "measures/live", lambda items: all(i["elapsed"] == tasks[i["rig"]].until / SECOND for i in items)
        )
        await stream.has("trial", sum(item["trials"] for item in board))
        while_running = stream.named("trial")
        for rig in rigs.values():
            rig.close("finished")
        final = {item["paradigm"]: item for item in await facility.measured(len(tasks), status="complete")}

        for item in board:
            name = item["paradigm"]
            expected_trials, expected = offline(name, tasks[name])
            live = [message for message in while_running if message["paradigm"] == name]
            assert len(expected_trials) - 1 <= len(live) <= len(expected_trials), name
            assert [message["trial"] for message in live] == alike(expected_trials[: len(live)]), name
            assert [message["number"] for message in live] == list(range(1, len(live) + 1))
            assert all(message["provisional"] and message["read_at"] for message in live)
            assert item["measures"] == pytest.approx(offline(name, replace(tasks[name], ongoing=True))[1])
            assert {key: final[name][key] for key in expected} == pytest.approx(expected), name
            if len(live) == len(expected_trials):
                assert item["measures"][item["headline"]] == pytest.approx(expected[item["headline"]]), name

        async def last_words():
            ends = {m["paradigm"]: m for m in stream.named("trial") if not m["provisional"]}
            return ends.keys() == {m["paradigm"] for m in while_running} and ends

        for name, message in (await eventually(last_words)).items():
            assert message["measures"] == pytest.approx(offline(name, tasks[name])[1])

    last = [message for message in while_running if message["paradigm"] == "gonogo"][-1]
    for shown in (
        last["trial"],
        last["measures"],
        next(i for i in board if i["rig"] == "gonogo")["measures"],
    ):
        assert isinstance(shown["window_d_prime"], float)
        assert shown["motivation"]


async def test_a_running_session_shows_how_far_it_is_and_is_let_go_at_its_end(any_facility):
    facility, events = any_facility, named(trials(pressed=4))
    async with room(facility, "Box 1") as rigs:
        begin(rigs["Box 1"])
        rigs["Box 1"].feed(stretch(events, -1, 30 * SECOND))
        young = await board_item(facility, lambda item: item["elapsed"] == 30)
        assert (young["trials"], young["measures"]["pavca_index"], young["subject"]) == (0, None, "R1")

        rigs["Box 1"].feed(stretch(events, 30 * SECOND, 150 * SECOND))
        item = await board_item(facility, lambda item: item["elapsed"] == 150)
        assert item["counts"] == {"cue_on:CS+": 2, "lever_press:CS+": 2, "cue_off:CS+": 2}
        assert item["recent"] == {"cue_on:CS+": [120], "lever_press:CS+": [122], "cue_off:CS+": [128]}
        [listed], [measured] = await facility.items("storage/sessions"), await facility.measured(1)
        assert (listed["events"], listed["duration"]) == (6, 150)
        assert (measured["status"], measured["provisional"], measured["trials"]) == ("running", True, 2)
        assert measured["pavca_index"] == pytest.approx((1 + 1 + 6 / 8) / 3)
        assert len(await facility.items(f"measures/sessions/{listed['id']}/tables/trials")) == 2
        running_row = await followed_sessions().first(facility.runtime.db)

        rigs["Box 1"].feed(stretch(events, 150 * SECOND, 300 * SECOND))
        rigs["Box 1"].close("finished")
        final = await facility.measured(1, status="complete")
        await board_item(facility, lambda item: item["session_id"] is None)

    late = provisional_results([Unsaved(LiveSnapshot(running_row, 0), 0)], facility.runtime.now())
    await save_provisional(facility.runtime, late)
    assert await facility.measured(1) == final
    assert (final[0]["trials"], final[0]["provisional"]) == (4, False)

    async def released():
        followed = REGISTRY.get_sample_value("rigline_live_sessions")
        return not followed and not await facility.runtime.db.rows(measures_views.standings.select())

    await eventually(released)


async def test_a_session_that_cannot_be_scored_yet_is_no_failure_and_follows_its_profile(facility):
    two_cues = Events.from_pairs([(1, "cue_on:a"), (9, "cue_off:a"), (20, "cue_on:b"), (28, "cue_off:b")], 30)
    async with room(facility, "Box 1") as rigs:
        begin(rigs["Box 1"])
        rigs["Box 1"].feed(two_cues)
        item = await board_item(facility, lambda item: item["elapsed"] == 30)
        assert ("is reinforced" in item["note"], item["measures"], item["events"]) == (True, {}, 4)
        assert [session["status"] for session in await facility.measured(1)] == ["running"]

        await facility.save_profile("pavca", 'paradigm = "autoshaping"\n[task]\ncue = "b"')
        item = await board_item(facility, lambda item: item["trials"] == 2)
        assert (item["note"], item["measures"]["trials"]) == (None, 1)


async def test_batches_beyond_a_hole_wait_for_it(any_facility):
    opening, *batches, _ = live_records(named(trials()), subject="R1")
    await any_facility.send([opening, batches[0], *batches[2:]])
    assert (await board_item(any_facility, lambda item: item["trials"]))["trials"] == 1
    await any_facility.send([batches[1]])
    assert (await board_item(any_facility, lambda item: item["trials"] == 4))["events"] == 12


async def test_a_long_session_is_caught_up_with_in_steps_and_counted_whole(any_facility):
    licks = Events.from_columns(np.arange(60_000) * 4000, np.zeros(60_000), ["lick"])
    events = Events.concat([named(trials()), licks])
    await any_facility.send(live_records(events, batches=5200, subject="R1")[:-1])
    item = await board_item(any_facility, lambda item: item["trials"] == 4)
    assert (item["events"], item["counts"]["lick"]) == (60_012, 60_000)
    assert len(item["recent"]["lick"]) == 520


async def test_a_second_replica_stands_by_and_then_takes_over(tmp_path, postgres_url):
    opening, *batches, _ = live_records(named(trials()), subject="R1")
    async with running(tmp_path, postgres_url, services=["storage"]) as facility:
        bus, settings, numbers = facility.runtime.bus, facility.runtime.settings, []

        async def published(count):
            numbers.extend(json.loads(message)["number"] for message in await trial_topic.poll(0.01))
            saved = await facility.runtime.db.row(measures_views.results.select())
            return len(numbers) >= count and saved and saved.trials == count

        async with (
            bus.subscribe(topics.TRIALS, None) as trial_topic,
            opened(Runtime(settings, bus)) as first,
            opened(Runtime(settings, bus)) as second,
            stopping(sweep(first, follow_running)()) as leader,
        ):
            await facility.send([opening, batches[0]])
            await eventually(lambda: published(1))
            async with stopping(sweep(second, follow_running)()):
                await facility.send([batches[1]])
                await eventually(lambda: published(2))
                leader.cancel()
                await facility.send(batches[2:])
                await eventually(lambda: published(4))
    assert numbers == [1, 2, 3, 4]


async def test_a_trial_that_the_bus_refused_is_published_later(facility, monkeypatch):
    bus, refused, numbers = facility.runtime.bus, [], []
    publish = bus.publish

    async def refuse_once(topic, messages):
        if topic == topics.TRIALS and messages and not refused:
            refused.extend(messages)
            await asyncio.sleep(1.5)  # Results are saved every second.
            raise BusError("The broker is away.")
        await publish(topic, messages)

    async def all_published():
        numbers.extend(json.loads(message)["number"] for message in await trial_topic.poll(0.01))
        return 4 in numbers

    monkeypatch.setattr(bus, "publish", refuse_once)
    async with bus.subscribe(topics.TRIALS, None) as trial_topic:
        await facility.send(live_records(named(trials()), subject="R1")[:-1])
        await eventually(all_published)
    assert (bool(refused), numbers) == (True, [1, 2, 3, 4])


async def test_a_worker_takes_over_when_many_sessions_run_and_misses_no_trial(facility, monkeypatch):
    monkeypatch.setattr("rigline_services.measures.live.follower.MOST_IN_A_THREAD", 1)
    first, second = (live_records(named(trials(n)), subject=f"R{n}", rig=f"Box {n}")[:-1] for n in (1, 3))
    presses = {}

    async def published(count):
        for message in map(json.loads, await trial_topic.poll(0.01)):
            presses[message["subject"], message["number"]] = message["trial"]["presses"]
        return len(presses) == count

    async with facility.runtime.bus.subscribe(topics.TRIALS, None) as trial_topic:
        await facility.send(first[:2])
        await eventually(lambda: published(1))
        before = set(multiprocessing.active_children())
        await facility.send(second + first[2:])
        await eventually(lambda: published(8))
    assert set(multiprocessing.active_children()) - before
    assert presses == {(f"R{n}", trial): int(trial <= n) for n in (1, 3) for trial in (1, 2, 3, 4)}
    await facility.measured(lambda rows: [row.get("presses") for row in rows] == [1, 3], status="running")


async def test_a_session_that_ends_unreadable_keeps_no_provisional_result(facility):
    now = datetime.now(UTC).isoformat()
    *records, closing = live_records(named(trials()), subject="R1", protocol="pavca", start=now)
    await facility.send(records)
    await facility.measured(1, status="running")
    for name in ("one", "another"):
        await facility.save_profile(name, PROFILE)
    await facility.send([closing])
    await facility.when("storage/sessions", 1, status="unread")
    await facility.measured(0)
