"""Scored from its last finished trial, a running session gives all that it gives when scored whole."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from rigline.alerts import inspect_events
from rigline.alerts.beams import held_beams
from rigline.analysis.profile_set import settings_of
from rigline.events import SECOND, Events
from rigline.events.packing import pack_events
from rigline.events.values import Print, Values
from rigline.events.wire import Batch, encode
from rigline.paradigms import PARADIGMS
from rigline.profiles.claims import Claims
from rigline_services.measures.live import running, scoreboard, tail
from rigline_services.measures.live.running import LiveSnapshot, measure_snapshots
from rigline_services.measures.live.scoreboard import Scoreboard
from rigline_services.read_models.events import EventNamer, ProfileVersion

DECLARED = """
[variables]
dose = "dose"
[task]
start = "cue_on"
%s
[task.columns]
choice = { label = "lever_press", window = [0, 5] }
licks_before = { count = "lick", window = [-25, 0] }
licks_after = { count = "lick", after = "reward", window = [0, 15] }
inside = { time_in = "magazine", window = [-3, 4] }
delay = { value = "delay" }
stretch = { latest = "block", window = [-2, -1] }
earlier = { previous = "choice" }
odd = "trial %% 2"
[task.measures]
stay = { mean = "choice = earlier", by = "stretch" }
late = { sum = "inside * dose", where = "trial > 5" }
"""
NAMED = """
[events]
"cue_on:CS+" = "cue_on:{trial_type}"
"cue_on:CS-" = "cue_on:{trial_type}"
"cue_off:CS+" = "other"
"cue_off:CS-" = "other"
"lever_press:left" = ["lever_press", "lick"]
"lever_press:right" = "lever_press"
[trial_types]
"1" = "CS+"
"2" = "CS-"
[debounce]
magazine_in = 0.3
lever_press = 0.5
[durations]
cue_on = 8
"""
LEVERS = '[events]\n"lever_press:left" = "lever_press:CS+"\n"lever_press:right" = "lever_press:CS-"\n'
TASKS = {
    "autoshaping": ("autoshaping", LEVERS),
    "named": ("autoshaping", NAMED),
    "gonogo": ("gonogo", '[task]\ngo_cues = ["CS+"]\nnogo_cues = ["CS-"]\nwindow = 5'),
    "reversal": ("reversal", ""),
    "magazine": ("magazine", ""),
    "ratio": ("progressive-ratio", '[task]\nactive_lever = "left"'),
    "declared": ("trials", DECLARED % ""),
    "with an end": ("trials", DECLARED % 'end = "cue_off"'),
    "operant": ("operant", ""),
}


def untidy_session(random, seconds=900):
    """On a coarse clock, so that events share their times. Offsets get lost, and sensors stop or stick."""
    pairs, prints = [], [Print(0, {"dose": 2.0})]
    first_reward = random.choice([0, 0, seconds / 2])
    for onset in np.cumsum(random.integers(6, 30, seconds // 20)).tolist():
        kind = random.integers(2)
        cue = ("CS+", "CS-")[kind]
        pairs += [(onset, f"trial_type_{kind + 1}"), (onset, f"cue_on:{cue}")]
        pairs += [(onset + 5, f"cue_off:{cue}")] * (random.random() < 0.9)
        pairs += [(onset + 5, "reward")] * bool(onset > first_reward and random.random() < 0.6)
        pairs += [(onset - 1, f"correct_side:{random.choice(['left', 'right'])}")] * (random.random() < 0.2)
        prints += [Print(onset * SECOND, {"delay": float(random.integers(3))})] * (random.random() < 0.8)
        prints += [Print(onset * SECOND, {"block": float(onset // 200)})] * (random.random() < 0.2)
    stuck = random.uniform(0, seconds) + np.array([0, random.choice([0, 200, 400])])
    for name in ("lick", "lever_press:left", "lever_press:right", "magazine_in", "magazine_out"):
        last = random.choice([seconds, seconds, seconds / 4])
        times = random.integers(0, last * 10, int(last * random.choice([0.1, 1, 3]))) / 10
        if name.startswith("magazine"):
            times = times[(times < stuck[0]) | (times > stuck[1])]
        pairs += [(time, name) for time in times.tolist()]
    return replace(Events.from_pairs(pairs, seconds), values=Values(prints))


def batches_of(events, random, count, *, late):
    """With `late`, a few events come in a later batch than their own."""
    untils = np.append(np.sort(random.integers(0, events.until // SECOND, count - 1)) * SECOND, events.until)
    places = untils.searchsorted(events.times)
    if late:
        moved = random.integers(0, len(events), 3)
        places[moved] = np.minimum(places[moved] + random.integers(1, count // 2, 3), count - 1)
    for place, until in enumerate(untils.tolist()):
        prints = [each for each in events.values.prints if untils.searchsorted(each.time) == place]
        yield replace(events.take(places == place), until=until, values=Values(prints))


class Follower:
    """Feeds a scoreboard one stream, as the service does from the database."""

    def __init__(self, paradigm, profile):
        self.bodies, self.messages, self.replays = [], [], 0
        self.restart(paradigm, profile)

    def restart(self, paradigm, profile):
        self.board, self.cursor = Scoreboard(), 0
        self.describe(paradigm, profile)

    def describe(self, paradigm, profile):
        about = dict.fromkeys(["subject", "project", "rig", "gateway", "start", "own_status", "profile_id"])
        code, published = scoreboard.code_of(paradigm), len(self.messages)
        self.session = SimpleNamespace(
            id=1, stream_id=1, paradigm=paradigm, code=code, published=published, **about
        )
        self.naming = EventNamer(ProfileVersion(1, "p", f'paradigm = "{paradigm}"\n{profile}'), Claims())
        self.board.follow({1}, [(self.session, self.naming)])
        self.running = self.board._by_stream[1]

    def feed(self, part):
        payload, address = (
            pack_events(part),
            {"gateway": "g", "stream": "s", "sequence": len(self.bodies) + 1},
        )
        self.bodies.append(encode(Batch(**address, count=len(part), until=part.until, payload=payload)))
        while self.cursor < len(self.bodies):
            fetched, self.running.urgent = self.bodies[self.cursor :][:7], not self.running._is_replaying
            self.cursor += len(fetched)
            scored = self.board.score_urgent({1: fetched})
            self.messages += [json.loads(each.value) for each in scored.messages]
            if scored.replay:
                self.cursor, self.replays = 0, self.replays + 1
        return self.running.unsaved

    def assert_whole(self, parts):
        live, profile = self.running.unsaved, self.naming.profile
        named = self.naming.apply(replace(Events.concat(parts), ongoing=True))
        assert live.activity.counts == named.counts()
        since = (named.until - 60 * SECOND) // 100_000
        tenths = {name: np.unique(named.times_among([name]) // 100_000) for name in named.names}
        recent = {name: (at[at >= since] / 10).tolist() for name, at in tenths.items() if any(at >= since)}
        assert live.activity.recent() == recent
        assert live.held == held_beams(named, profile.event_names)
        assert live.suspicions == inspect_events(named, profile.event_names)
        paradigm = PARADIGMS.get(self.session.paradigm)
        settings = settings_of(paradigm, profile, {})
        whole = paradigm.score(named, settings)
        assert rows(live.scored) == rows(whole)
        return LiveSnapshot(self.session, named.until, settings=settings, scored=whole)


def rows(tables):
    return {name: table.to_dicts() for name, table in tables.items()}


@pytest.fixture(autouse=True)
def _short_tails(monkeypatch):
    monkeypatch.setattr(tail, "LONGEST_TAIL", 60)
    monkeypatch.setattr(running, "_INSPECT_EVERY", 0)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("task", TASKS)
def test_trials_measures_and_alerts_are_those_of_the_whole_session(task, seed):
    random, late = np.random.default_rng([seed, *task.encode()]), bool(seed % 2)
    parts = list(batches_of(untidy_session(random), random, 12, late=late))
    follower, restart = Follower(*TASKS[task]), random.integers(len(parts))
    for place, part in enumerate(parts):
        if place == restart:
            follower.restart(*TASKS[task])
        live = follower.feed(part)
        whole = follower.assert_whole(parts[: place + 1])
    ours, theirs = measure_snapshots([live, whole])
    assert rows(ours.tables) == rows(theirs.tables)
    assert [each["number"] for each in follower.messages] == list(range(1, whole.trials + 1))
    assert (follower.running._tail.summary.until is None) == (task == "operant") or late


def steady_minute(minute):
    onsets = range(60 * minute + 1, 60 * minute + 60, 10)
    pairs = [(onset + after, name) for onset in onsets for after, name in ((0, "cue_on"), (5, "cue_off"))]
    pairs += [(60 * minute + tenth / 10, "lick") for tenth in range(1, 600)]
    return Events.from_pairs(pairs, 60 * minute + 60)


def test_the_events_that_are_kept_do_not_grow_with_those_of_the_session():
    follower = Follower("trials", '[task]\nstart = "cue_on"\n[task.columns]\nlicks = { count = "lick" }')
    for minute in range(10):
        live = follower.feed(steady_minute(minute))
    kept = follower.running._tail
    assert (live.trials, live.activity.counts["lick"], follower.replays) == (59, 5990, 0)
    assert len(kept.summary.checkpoint.needed) + len(kept._history.events()) < 300


def test_an_event_that_comes_minutes_late_counts_and_the_next_such_needs_no_replay():
    follower, parts = Follower("autoshaping", ""), [steady_minute(minute) for minute in range(9)]
    for place, seconds in ((3, 2), (8, 302)):
        parts.insert(place, Events.from_pairs([(seconds, "lever_press")]))
    for part in parts:
        live = follower.feed(part)
    follower.assert_whole(parts)
    assert (live.scored["trials"]["presses"].sum(), follower.replays) == (2, 1)


def test_a_new_profile_applies_to_the_events_that_were_let_go():
    follower, parts = Follower("autoshaping", ""), [steady_minute(minute) for minute in range(4)]
    for place, part in enumerate(parts):
        if place == 3:
            follower.describe("autoshaping", '[events]\nlick = "lever_press"')
        live = follower.feed(part)
    assert live.scored["trials"]["presses"].to_list() == [50] * 24


def test_a_first_exit_times_the_visits_of_early_trials_though_no_later_one_has_their_anchor():
    task = '[task]\nstart = "cue_on"\n[task.columns]\ninside = { time_in = "magazine", after = "reward" }'
    follower, parts = Follower("trials", task), [steady_minute(minute) for minute in range(5)]
    parts[0] = Events.concat(
        [parts[0], Events.from_pairs([(2, "reward"), (3, "magazine_in"), (4, "magazine_in")])]
    )
    parts[4] = Events.concat([parts[4], Events.from_pairs([(250, "magazine_out")])])
    for part in parts:
        live = follower.feed(part)
    # The visit from 4 s lasts to the first trial's end at 11 s.
    assert live.scored["trials"]["inside"].drop_nulls().to_list() == [7]
