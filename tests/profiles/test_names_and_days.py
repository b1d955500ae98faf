"""The names that a profile gives anywhere in it, and the day that it reads."""

import pytest

from rigline.errors import InputError
from rigline.events.header import Header
from rigline.profiles import parse_profile

PER_TRIAL = 'paradigm = "autoshaping"\n[[arrays]]\nlayout = "per_trial"\ncolumns.B = "lever_pres"\n'


def test_a_per_trial_column_is_checked_for_spelling_unless_it_is_renamed():
    with pytest.raises(InputError, match="Did you mean 'lever_press'"):
        parse_profile(PER_TRIAL, "p")
    assert parse_profile(PER_TRIAL + '[events]\nlever_pres = "lick"', "p").event_names == {"lick"}


def test_durations_do_not_double_a_counterbalanced_ending():
    text = 'durations.cue_on = 8\n[[counterbalance]]\nwhen.group = "A"\nevents.2 = "cue_off:CS+"'
    with pytest.raises(InputError, match="would add cue_off"):
        parse_profile(text, "p")


def test_a_latest_column_asks_for_values():
    assert parse_profile('paradigm = "trials"\ntask.columns.delay.latest = "D"', "p").uses_values


def day_of(text):
    profile = parse_profile('day = { field = "experiment" }', "p")
    return profile.claims(Header(fields={"experiment": text}), "a.txt").day


@pytest.mark.parametrize("text", ["2", "Day-2", "Day - 2", "day_2"])
def test_a_dash_between_words_is_no_minus(text):
    assert day_of(text) == 2


@pytest.mark.parametrize("text", ["-2", "Day -2", "day_-2", "\N{MINUS SIGN}2"])
def test_a_negative_day_is_refused(text):
    with pytest.raises(InputError, match="is negative"):
        day_of(text)
