"""A session's trials are the same alone and among others."""

from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigline.events import SECOND
from rigline.events.values import Values
from tests.paradigms.trials.declaring import TRIALS, declared, measured, session

COLUMNS = """
[task.columns]
n = { count = "lick", window = [-50, 50] }
wait = { latency = "lick", after = "reward", window = [0, 90] }
side = { label = "press" }
paid = { any = "reward", window = [-9, 0] }
inside = { time_in = "magazine", window = [-40, 40] }
"""
NAMES = ["cue_on", "cue_off", "lick", "reward", "press:a", "press:b", "magazine_in", "magazine_out", "other"]
PAIRS = st.lists(st.tuples(st.integers(-2, 12), st.sampled_from(NAMES)), max_size=16)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(PAIRS, st.booleans()), min_size=2, max_size=4),
    st.sampled_from(['start = "cue_on"', 'start = "cue_on"\nend = "cue_off"', ""]),
    st.sampled_from(["", 'p = { latest = "p" }', 'p = { value = "p", window = [-9, 0] }']),
)
def test_no_window_reaches_another_session(drawn, opening, value):
    _, task = declared(f"[task]\n{opening}{COLUMNS}{value}")
    sessions = []
    for at, (pairs, ongoing) in enumerate(drawn):
        events = session(pairs, 14, [(3, {"p": float(at)})] * (at != 1))
        values = Values(events.values.prints, {"p": [7.0, 8.0]}, [0, 5 * SECOND, 13 * SECOND])
        sessions.append(replace(events, ongoing=ongoing, values=values))
    together = TRIALS.score_many(sessions, task)
    for at, events in enumerate(sessions):
        for name, alone in TRIALS.score(events, task).items():
            assert together[name].filter(session=at).drop("session").rows() == alone.rows()


@pytest.mark.parametrize(("by", "levels"), [("onset", ["2", "10"]), ("trial", ["1", "2"])])
def test_a_measure_by_a_column_that_every_trial_has(by, levels):
    text = f"""[task]
        start = "cue_on"
        columns = {{ n = {{ count = "lick" }} }}
        measures = {{ licks = {{ sum = "n", by = "{by}" }} }}"""
    table = measured(text, session([(2, "cue_on"), (3, "lick"), (10, "cue_on")], 20))[f"by_{by}"]
    assert table.select(by, "licks").rows() == list(zip(levels, [1, 0], strict=True))


@pytest.mark.parametrize(
    ("column", "is_final"),
    [('"trial > 2"', True), ('"trial / trials"', False), ('{ previous = "dose" }', False)],
)
def test_a_column_that_rests_on_the_sessions_end_is_not_published_live(column, is_final):
    _, task = declared(f'[variables]\ndose = "D"\n[task]\nstart = "cue_on"\n[task.columns]\nx = {column}')
    assert TRIALS.has_final_live_trials(task) == is_final


@pytest.mark.parametrize(
    ("courses", "measure", "is_counter"),
    [
        (["0120", "2001", "1113", "0032"], "2 * n", True),
        (["0135", "1350", "3501", "5013"], "2 * n", False),
        (["0033", "003", "0011", "0011"], "2 * n", False),
        (["0120", "2001", "1113", "0032"], "1", False),
        (["01", "23", "45", "66"], "1", True),
    ],
)
def test_a_counter_is_told_from_a_dose(courses, measure, is_counter):
    _, task = declared(f'[variables]\nn = "N"\n[task.measures]\nm = "{measure}"')
    rows = [(f"R{at}", day, level) for at, course in enumerate(courses) for day, level in enumerate(course)]
    sessions = pl.DataFrame(rows, ["subject", "session", "n"], orient="row")
    assert task.counters(sessions) == ["n"] * is_counter


@pytest.mark.parametrize(
    ("name", "courses", "is_counter"),
    [
        ("pellets", ["0120", "2001", "1113", "0032"], True),
        ("inactive_presses", ["0120", "2001", "1113", "0032"], True),
        ("pellets", ["0135", "1350", "3501", "5013"], False),
        ("unit_dose", ["0120", "2001", "1113", "0032"], False),
    ],
)
@pytest.mark.parametrize("is_measured", [False, True])
def test_a_variables_name_says_whether_it_is_a_counter(name, courses, is_counter, is_measured):
    _, task = declared(f'[variables]\n{name} = "N"\n[task.measures]\nm = "{name if is_measured else 1}"')
    rows = [(f"R{at}", day, level) for at, course in enumerate(courses) for day, level in enumerate(course)]
    sessions = pl.DataFrame(rows, ["subject", "session", name], orient="row")
    assert task.counters(sessions) == [name] * is_counter


@pytest.mark.parametrize(
    ("printed", "expression", "expected"),
    [
        ([], "p is distinct from 'win'", {"true": 2}),
        ([(3, {"p": 3.0})], "p is distinct from 'win'", {"true": 2}),
        ([(3, {"p": 3.0})], "coalesce(p, 'none')", {"3": 1, "none": 1}),
        ([(3, {"p": 0.0})], "coalesce(p, 0)", {"0": 2}),
    ],
)
def test_a_word_in_another_session_changes_no_level(printed, expression, expected):
    text = f"""[task]
        start = "cue_on"
        columns = {{ p = {{ value = "p" }}, level = "{expression}" }}
        measures = {{ n = {{ count = "true", by = "level" }} }}"""
    own, other = (
        session([(2, "cue_on"), (9, "cue_on")], 20, each) for each in (printed, [(3, {"p": "win"})])
    )
    for batch in ([own], [own, other]):
        assert dict(measured(text, *batch)["by_level"].filter(session=0)["level", "n"].rows()) == expected
