"""A home cage's recording is divided into days, and a full recording goes on in another."""

from datetime import datetime, timedelta

import msgspec
import pytest
from pydantic import ValidationError

from rigline.events import SECOND
from rigline.events.packing import unpack_events
from rigline.events.values import Print, Values
from rigline.events.wire import Assignment, Batch, Closing, Gap, Opening
from rigline_gateway.clock import Clock
from rigline_gateway.drivers.ttl import DRIVER
from rigline_gateway.open_session import OpenSession
from rigline_gateway.rig import Rig, RigSettings, Site, events_from
from rigline_gateway.run_sheet import RunSheetKeeper

HOUR = 3600 * SECOND
START = datetime.fromisoformat("2026-03-27T12:00:00+00:00")


class Records:
    """Stands in for the spool, and commits at once."""

    overflowing, failure = False, None

    def __init__(self):
        self.records, self.notes = [], {}
        self.add, self.note = self.records.append, self.notes.__setitem__

    def before_commit(self, flush):
        self.flush = flush

    def sessions(self):
        """Each as its opening, its closing, its (hours, name) events and its gaps in hours."""
        for opening in (each for each in self.records if isinstance(each, Opening)):
            own = [each for each in self.records if each.stream == opening.stream]
            parts = [unpack_events(each.payload, each.count) for each in own if isinstance(each, Batch)]
            pairs = [(t / HOUR, p.names[c]) for p in parts for t, c in zip(p.times, p.codes, strict=True)]
            gaps = [(each.start / HOUR, each.end / HOUR) for each in own if isinstance(each, Gap)]
            yield opening, next(each for each in own if isinstance(each, Closing)), pairs, gaps


class StoppedClock(Clock):
    def wall(self):
        return START.timestamp()


def cage(spool, **settings):
    settings = {"day_starts": "07:00", "timezone": "Europe/London", **settings}
    site = Site("g", spool, RunSheetKeeper(spool), StoppedClock())
    return Rig(RigSettings(driver="push", name="Cage", **settings), site)


def opened(**settings):
    rig = cage(spool := Records(), **settings)
    rig.open(start=START, claims=Assignment(rig="Cage", subject="M1"))
    return rig, spool


def feed(rig, *hours, until):
    rig.feed(events_from([(round(hour * HOUR), "poke") for hour in hours], round(until * HOUR)))


def day_end(hour):
    return (hour * HOUR - 1) / HOUR, "day_end"


def test_a_day_is_an_hour_short_when_the_clocks_go_forward_and_its_first_instant_is_its_own():
    rig, spool = opened()
    feed(rig, 18, 19, 41.5, 42, until=70)
    rig.close("finished")
    assert [
        (o.start, o.subject, c.until / HOUR, c.ending, pairs[1:]) for o, c, pairs, _ in spool.sessions()
    ] == [
        ("2026-03-27T12:00:00+00:00", "M1", 19, "finished", [(18, "poke"), day_end(19)]),
        ("2026-03-28T07:00:00+00:00", "M1", 23, "finished", [(0, "poke"), (22.5, "poke"), day_end(23)]),
        ("2026-03-29T07:00:00+01:00", "M1", 24, "finished", [(0, "poke"), day_end(24)]),
        ("2026-03-30T07:00:00+01:00", "M1", 4, "finished", []),
    ]


def test_a_start_in_the_hour_that_does_not_exist_still_gives_one_session_a_day():
    rig, spool = opened(day_starts="01:30")
    feed(rig, until=70)
    rig.close("finished")
    assert [each.start[8:16] for each, *_ in spool.sessions()] == [
        "27T12:00",
        "28T01:30",
        "29T02:30",
        "30T01:30",
    ]


def test_a_gap_marks_each_day_that_it_touches_and_no_other():
    rig, spool = opened(timezone="UTC")
    rig.gap(18 * HOUR, 45 * HOUR, "the cable was out")
    feed(rig, until=70)
    rig.close("finished")
    assert [gaps for *_, gaps in spool.sessions()] == [[(18, 19)], [(0, 24)], [(0, 2)], []]


def test_the_time_limit_counts_from_the_first_day():
    rig, spool = opened(timezone="UTC", time_limit=48 * 3600)
    feed(rig, 50, until=60)
    found = [(opening.subject, closing.until / HOUR) for opening, closing, *_ in spool.sessions()]
    assert found == [("M1", 19), ("M1", 24), ("M1", 5), (None, 0.5)]


def test_days_follow_the_computers_clock_but_a_step_of_a_year_makes_no_empty_days():
    rig, spool = opened(timezone="UTC")
    rig.anchor(10 * HOUR, (START + timedelta(hours=10.5)).timestamp())
    feed(rig, until=20)
    rig.anchor(20 * HOUR, (START + timedelta(days=365)).timestamp())
    feed(rig, until=21)
    rig.close("finished")
    assert [(opening.start[:16], closing.until / HOUR) for opening, closing, *_ in spool.sessions()] == [
        ("2026-03-27T12:00", 18.5),
        ("2026-03-28T07:00", 1.5),
        ("2027-03-27T12:00", 1),
    ]


@pytest.mark.parametrize(("day_starts", "subject"), [("07:00", "M1"), (None, None)])
def test_only_a_home_cage_keeps_its_animal_when_its_source_was_lost(day_starts, subject):
    rig, spool = opened(day_starts=day_starts)
    rig.cut_off("the gateway stopped")
    rig = cage(spool, day_starts=day_starts)
    rig.recall(spool.notes["session/Cage"])
    feed(rig, 1, until=1)
    rig.close("finished")
    feed(rig, 2, until=2)
    rig.close("finished")
    assert [opening.subject for opening, *_ in spool.sessions()] == ["M1", subject, None]


def test_printed_values_stay_in_force_on_later_days_and_after_a_restart():
    rig, spool = opened(timezone="UTC")
    prints = [Print(HOUR, {"dose": 2.0, "ratio": 1.0}), Print(20 * HOUR, {"ratio": 5.0})]
    rig.feed(events_from([], 21 * HOUR, Values(prints)))
    rig.cut_off("the gateway stopped")
    rig = cage(spool, timezone="UTC")
    rig.recall(msgspec.json.decode(msgspec.json.encode(spool.notes["session/Cage"]), type=OpenSession))
    feed(rig, until=1)
    rig.close("finished")
    batches = (unpack_events(each.payload, each.count) for each in spool.records if isinstance(each, Batch))
    assert [(each.time / HOUR, each.values) for batch in batches for each in batch.values.prints] == [
        (1, {"dose": 2, "ratio": 1}),
        (0, {"dose": 2, "ratio": 1}),
        (1, {"ratio": 5}),
        (0, {"dose": 2, "ratio": 5}),
    ]


def test_a_start_signal_after_a_restart_is_not_given_to_the_animal_before():
    _, spool = opened()
    settings = DRIVER.settings_model(
        driver="ttl", name="Cage", port="COM1", start="input_2_on", day_starts="07:00"
    )
    driver = DRIVER(settings, Rig(settings, cage(spool).site))
    driver.rig.recall(spool.notes["session/Cage"])
    spool.records.clear()
    for time, level in ((0, False), (SECOND, True)):
        driver.observe(time, [("2", level)])
        driver.deliver()
    driver.rig.close("finished")
    assert [opening.subject for opening, *_ in spool.sessions()] == ["M1", None]


def test_a_full_recording_goes_on_for_the_same_animal(monkeypatch):
    monkeypatch.setattr("rigline_gateway.rig._MOST_EVENTS", 2)
    rig, spool = opened(day_starts=None)
    feed(rig, 1, 2, 3, until=3)
    spool.flush()
    feed(rig, 4, until=4)
    feed(rig, 5, until=5)
    rig.close("finished")
    found = [(o.subject, c.ending, [hour for hour, _ in pairs]) for o, c, pairs, _ in spool.sessions()]
    assert found == [("M1", "finished", [1, 2, 3, 4]), ("M1", "finished", [1])]


@pytest.mark.parametrize("setting", [{"day_starts": "7 am"}, {"day_starts": 7}, {"timezone": "London"}])
def test_a_time_or_zone_that_is_none_is_refused(setting):
    with pytest.raises(ValidationError, match=next(iter(setting))):
        cage(Records(), **setting)
