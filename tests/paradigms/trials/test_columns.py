"""Which events and values each trial gets. The expected values are worked out from the times."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rigline import RiglineError
from rigline.events import SECOND
from rigline.events.values import Slots, Values
from tests.paradigms.trials.declaring import TRIALS, declared, measured, session

# A press with a reward, an omission, and a press in the very instant of the cue.
DAY = [
    *[(2, "magazine_in"), (7, "magazine_out"), (9, "magazine_in")],
    *[(10, "cue_on"), (11, "magazine_out"), (12, "press:large"), (13, "press:small"), (14, "reward")],
    *[(14, "lick"), (18.9, "lick"), (19, "lick"), (20, "cue_on"), (25, "lick")],
    *[(30, "cue_on"), (30, "press:small"), (31, "cue_off")],
]


def column(entry, events=None, task='start = "cue_on"'):
    text = f"[task]\n{task}\n[task.columns]\nx = {entry}"
    return measured(text, session(DAY, 40) if events is None else events)["trials"]["x"].to_list()


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('{ label = "press", window = [0, 30] }', ["large", None, "small"]),
        ('{ latency = "press", window = [0, 30] }', [2, None, 0]),
        ('{ latency = "press:small" }', [3, None, 0]),
        ('{ count = "press", window = [0, 30] }', [3, 1, 1]),
        ('{ count = "press", window = [0, 3] }', [1, 0, 1]),
        ('{ any = "reward" }', [True, False, False]),
        ('{ count = "lick", after = "reward", window = [0, 5] }', [2, None, None]),
        ('{ latency = "lick", after = "reward" }', [0, None, None]),
        ('{ time_in = "magazine", window = [-5, 0] }', [3, 0, 0]),
        ('{ time_in = "magazine" }', [1, 0, 0]),
        ('{ previous = "onset" }', [None, 10, 20]),
        ('"(trial - 1) % 2 < 1"', [True, False, True]),
        ('"trial / trials"', [1 / 3, 2 / 3, 1]),
    ],
)
def test_each_kind_of_column(entry, expected):
    assert column(entry) == pytest.approx(expected)


def test_an_event_logged_before_a_start_of_the_same_instant_is_the_earlier_trials():
    events = session([(1, "cue_on"), (5, "press"), (5, "cue_on"), (5, "cue_on")], 9)
    assert column('{ count = "press" }', events) == [1, 0]
    assert column('{ latency = "press", window = [0, 30] }', events) == [4, None]


def test_a_trial_stops_at_its_end_and_a_last_one_without_it_does_not_count():
    events = session([(1, "go"), (2, "done"), (3, "lick"), (4, "go"), (5, "lick"), (6, "go"), (7, "lick")])
    assert column('{ count = "lick" }', events, 'start = "go"\nend = "done"') == [0, 1]
    assert column('{ count = "lick" }', events, 'start = "go"') == [1, 1, 1]


def test_a_value_is_its_trials_first_and_the_latest_comes_from_any_earlier_time():
    prints = [(0, {"p": 5.0}), (11, {"p": 6.0}), (12, {"p": 7.0}), (30, {"p": 8.0})]
    events = session(DAY, 40, prints)
    assert column('{ value = "p" }', events) == [6, None, 8]
    assert column('{ value = "p", after = "press" }', events) == [7, None, 8]
    assert column('{ latest = "p" }', events) == [7, 7, 8]
    assert column('{ latest = "p", window = [-1, 0] }', events) == [5, 7, 7]


def test_a_print_in_the_instant_of_a_start_keeps_its_sources_order():
    pairs = [(1, "state_a"), (5, "poke"), (5, "state_a")]
    text = '[events]\nstate_a = "cue_on"\n[task]\nstart = "cue_on"\n[task.columns]\nx = { value = "p" }'
    for follows, expected in [(("poke",), ["w", None]), (("poke", "state_a"), [None, "w"])]:
        events = session(pairs, 9, [(5, {"p": "w"}, follows)])
        assert measured(text, events)["trials"]["x"].to_list() == expected


def test_a_stored_value_is_that_of_the_rigs_trial_in_which_ours_begins():
    values = Values(by_trial={"p": [1.0, 2.0, 3.0]}, trial_starts=[0, 10 * SECOND, 20 * SECOND])
    events = replace(session([(2, "cue_on"), (22, "cue_on")], 30), values=values)
    assert column('{ value = "p" }', events) == [1, 3]
    assert column('{ value = "p" }', events, task="") == [1, 2, 3]


def test_a_trial_that_began_before_the_rigs_first_takes_no_slot():
    values = Values(arrays={"X": Slots([1.0, 2.0], 9)}, trial_starts=[5 * SECOND, 20 * SECOND])
    events = replace(session([(2, "cue_on"), (7, "cue_on")], 30), values=values)
    assert column('{ value = "X" }', events) == [None, 1]


def test_arrays_whose_zeros_hide_the_last_trials_need_a_count():
    events = replace(session([]), values=Values(once={"N": 4.0}, arrays={"X": Slots([1.0, 0.0, 1.0], 9)}))
    with pytest.raises(RiglineError, match="trial_count"):
        column('{ value = "X" }', events, task="")
    assert column('{ value = "X" }', events, task='trial_count = "N"') == [1, 0, 1, 0]


LIVE = """
[task.columns]
n = { count = "lick", window = [-2, 6] }
wait = { latency = "lick", after = "reward", window = [0, 9] }
inside = { time_in = "magazine", window = [0, 4] }
p = { value = "p" }
q = { latest = "p", window = [0, 7] }
"""
NAMES = st.sampled_from(["cue_on", "cue_off", "lick", "reward", "magazine_in", "magazine_out"])


@given(
    st.lists(st.tuples(st.integers(0, 30), NAMES), max_size=30),
    st.lists(st.integers(0, 30), max_size=8),
    st.sampled_from(["", 'end = "cue_off"']),
)
def test_a_live_trial_never_changes(pairs, moments, end):
    _, task = declared(f'[task]\nstart = "cue_on"\n{end}{LIVE}')
    visit = [(0, "magazine_in"), (0, "magazine_out")]
    events = session(visit + pairs, 40, [(time, {"p": float(time)}) for time in sorted(moments)])
    final = TRIALS.score(events, task)["trials"]
    for second in range(0, 40, 3):
        live = TRIALS.score(events.so_far(second * SECOND), task)["trials"]
        assert_frame_equal(live.cast(final.schema), final.head(len(live)))


def test_a_visit_that_spans_two_days_of_a_home_cage_counts_in_each_for_its_part():
    edges = [(10, "nest_in"), (12, "nest_out"), (70, "nest_in")], [(5, "nest_out")], []
    days = [session([(0, "session_start"), *each, (99.999999, "day_end")], 100) for each in edges]
    text = '[task]\nstart = "session_start"\n[task.columns]\ninside = { time_in = "nest" }'
    assert measured(text, *days)["trials"]["inside"].to_list() == [2 + 30, 5, 0]


@pytest.mark.parametrize("place", ["magazine", "magazine_in"])
def test_a_place_may_be_named_by_its_first_edge(place):
    events = session([(0, "cue_on"), (1, "magazine_in"), (3.5, "magazine_out")], 10)
    text = f'[task]\nstart = "cue_on"\n[task.columns]\ninside = {{ time_in = "{place}" }}'
    assert measured(text, events)["trials"]["inside"].to_list() == [2.5]
