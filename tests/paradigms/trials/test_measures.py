"""Measures, expressions, and the errors of a declaration."""

import sqlite3
from contextlib import closing
from itertools import chain, product
from math import fsum, nan
from statistics import fmean, median

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigline import InputError, RiglineError
from rigline.paradigms.trials.expressions import evaluate
from rigline.paradigms.trials.groups import Groups
from rigline.paradigms.trials.names import refuse_misspelt_names
from rigline.paradigms.trials.vectors import Vector
from tests.paradigms.trials.declaring import declared, measured, session

TASK = """
[events]
a = "press:large"
b = "press:small"
[task]
start = "cue_on"
[task.columns]
choice = { label = "press" }
latency = { latency = "press" }
[task.measures]
"""
CUES = [(time, "cue_on") for time in (0, 10, 20, 30)]
BUSY = session([*CUES, (1, "a"), (13, "a"), (28, "b")], 40)
QUIET = session(CUES, 40)


@pytest.mark.parametrize(
    ("entry", "busy", "quiet"),
    [
        ("{ mean = \"100 * (choice = 'large')\" }", 200 / 3, None),
        ('{ mean = "choice = \'large\'", where = "trial > 1" }', 0.5, None),
        ('{ median = "latency" }', 3, None),
        ('{ sum = "latency", where = "latency < 5" }', 4, None),
        ('{ min = "latency" }', 1, None),
        ('{ max = "latency / 16" }', 0.5, None),
        ('{ count = "choice is null" }', 1, 4),
        ('{ count = "true", where = "latency > 2" }', 2, 0),
        ("{ count = \"choice in ('small') or latency between 2 and 4\" }", 2, 0),
        ("{ count = \"choice not in ('small') and latency is not null\" }", 2, 0),
        ("{ sum = \"case choice when 'large' then 4 when 'small' then 1 else 0 end\" }", 9, 0),
        ('{ sum = "coalesce(latency, 10)" }', 22, 40),
        ('{ sum = "(latency > 2) - (latency < 2)" }', 1, None),
        ('"1 / 2 + -7 % trials + round(2.5) + power(2, 3) + log10(100)"', 10.5, 10.5),
        ('"1 / (trials - 4)"', None, None),
    ],
)
def test_each_kind_of_measure(entry, busy, quiet):
    assert measured(f"{TASK}m = {entry}", BUSY, QUIET)["sessions"]["m"].to_list() == pytest.approx(
        [busy, quiet]
    )
    assert measured(f"{TASK}m = {entry}", QUIET)["sessions"]["m"].to_list() == pytest.approx([quiet])


def test_by_gives_a_value_for_each_level_and_expressions_follow_it():
    measures = """
    speed = { mean = "latency", by = "choice" }
    n = { count = "true", by = "choice" }
    share = "n / trials"
    gap = '"speed:small" - "speed:large"'
    """
    tables = measured(TASK + measures, BUSY, QUIET)
    levels = tables["by_choice"].select("session", "choice", "speed", "n", "share")
    assert levels.rows() == [(0, "large", 2, 2, 0.5), (0, "small", 8, 1, 0.25)]
    sessions = tables["sessions"].select("speed", "speed:small", "n:large", "share:small", "gap")
    assert sessions.rows() == [(4, 8, 2, 0.25, 6), (None, None, 0, None, None)]


def test_variables_are_numbers_in_expressions():
    text = '[variables]\nprice = "P"\n[task]\nstart = "cue_on"\n[task.measures]\ncost = "price * trials"'
    assert measured(text, session(CUES, 40, [(0, {"P": 2.5})]))["sessions"]["cost"].to_list() == [10]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('{ mean = "latncy" }', "Did you mean 'latency'"),
        ('{ meen = "latency" }', "Did you mean 'mean'"),
        ("{ mean = \"choice = 'larg'\" }", "Did you mean 'large'"),
        ('{ mean = "latency", by = "choise" }', "Did you mean 'choice'"),
        ('{ mean = "latency", sum = "latency" }', "give one of"),
        ('"latency"', "there is no 'latency'"),
        ('{ mean = "latency +" }', "not an expression"),
        ('{ mean = "avg(latency)" }', "spans trials"),
        ("{ mean = \"(select 1 from read_csv('x'))\" }", "cannot be used here"),
        ("{ mean = \"repeat('x', 1e12)\" }", "cannot be used here"),
        ('{ mean = "' + "(" * 900 + "1" + ")" * 900 + '" }', "expression"),
    ],
)
def test_a_mistake_is_named_at_its_key(entry, cause):
    with pytest.raises(InputError, match=cause) as error:
        declared(f"{TASK}m = {entry}")
    assert error.value.place == "task.measures.m"


@pytest.mark.parametrize(
    ("typed", "label", "is_slip"),
    [
        ("Large", "large", True),
        ("larg", "large", True),
        ("large", "small", False),
        ("active", "inactive", False),
        ("CS+", "CS-", False),
    ],
)
def test_a_slip_in_a_label_that_only_the_rig_names_is_refused(typed, label, is_slip):
    text = f"""
    [task]
    start = "cue_on"
    columns.choice = {{ label = "press" }}
    measures.share = {{ mean = "choice = '{typed}'" }}
    """
    sessions = measured(text, session([*CUES, (1, f"press:{label}")], 40))["sessions"]
    if is_slip:
        with pytest.raises(RiglineError, match=f"Did you mean 'press:{label}'"):
            refuse_misspelt_names(sessions)
    else:
        assert sessions.select("share", "warning").row(0) == (0, None)


def test_an_event_is_misspelt_only_if_no_session_and_no_profile_has_it():
    def check(name, *sessions):
        text = TASK.replace('latency = "press"', f'latency = "{name}"')
        refuse_misspelt_names(measured(text, *sessions)["sessions"])

    licking = session([*CUES, (1, "lick")], 40)
    check("press", QUIET)
    check("lick", QUIET, licking)
    with pytest.raises(RiglineError, match=r"There is no event 'licks'\. Did you mean 'lick'"):
        check("licks", QUIET, licking)
    with pytest.raises(
        RiglineError, match=r"no event 'xyz'\. The known events are: .*press.* under \[events\]"
    ):
        check("xyz", QUIET, licking)


def test_a_quiet_animals_warning_lists_the_events_once_and_asks_for_nothing():
    text = '[task]\nstart = "cue_on"\n[task.columns]\na = { any = "reward" }\nb = { count = "lick" }'
    assert measured(text, session([(0, "cue_on")], 10))["sessions"]["warning"].item() == (
        "There is no event 'reward'. There is no event 'lick'. The known events are: cue_on."
    )


WORDS = (
    "latency choice trial 1 0.5 1e999 'large' '' null true ( ) , + - * / % = < <> || is not in and or between"
)
FUNCTIONS = "case when then else end round( abs( if( coalesce( cast( as int nullif( log( greatest( like . ; ["


@given(st.lists(st.lists(st.sampled_from((WORDS + " " + FUNCTIONS).split()), max_size=7), max_size=30))
def test_any_expression_gives_a_result_or_riglines_own_error(expressions):
    for words in expressions:
        try:
            assert len(measured(f'{TASK}m = {{ mean = "{" ".join(words)}" }}', BUSY)["sessions"]) == 1
        except InputError:
            continue


def test_an_expression_by_level_may_use_other_expressions_and_single_levels():
    measures = """
    half = "trials / 2"
    speed = { mean = "latency", by = "choice" }
    scaled = 'speed / half + speed / "speed:large"'
    """
    assert measured(TASK + measures, BUSY)["by_choice"]["scaled"].to_list() == [2, 8]


@pytest.mark.parametrize(
    "expression",
    [
        "a and b",
        "a or not b",
        "a = b",
        "a is distinct from b",
        "a not in (b, 2)",
        "a between b and 2",
        "a % b",
        "coalesce(nullif(a, b), b)",
        "case a when b then 1 when 2 then b end",
        "round(a / 4.0, 1) + round(b / 2.0)",
    ],
)
def test_empty_values_follow_the_rules_of_sql(expression):
    rows = list(product([None, -3.0, 0.0, 1.0, 2.0], repeat=2))
    columns = {
        name: Vector(np.array(own, float)) for name, own in zip("ab", zip(*rows, strict=True), strict=True)
    }
    with closing(sqlite3.connect(":memory:")) as database:
        query = f"select {expression} from (select ? as a, ? as b)"
        expected = [database.execute(query, row).fetchone()[0] for row in rows]
    assert evaluate(expression, columns, len(rows)).to_series("").to_list() == expected


@given(st.lists(st.lists(st.none() | st.floats(-1e9, 1e9), min_size=1, max_size=20), min_size=1, max_size=6))
def test_each_groups_summary_is_that_of_its_own_values(groups):
    firsts, values = np.cumsum([0, *map(len, groups[:-1])]), np.array([*chain(*groups)], float)
    known = [[value for value in own if value is not None] for own in groups]
    for kind, summary in {"mean": fmean, "median": median, "sum": fsum, "min": min, "max": max}.items():
        together = Groups(firsts).summary(kind, values)
        assert together == pytest.approx(
            [summary(own) if own else nan for own in known], abs=1e-5, nan_ok=True
        )
        alone = Groups(np.array([0])).summary(kind, values[firsts[-1] :].copy())
        np.testing.assert_array_equal(alone, together[-1:])
