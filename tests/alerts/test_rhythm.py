"""When a rig's next message is overdue."""

import pytest

from rigline.alerts.rhythm import Rhythm


def silence_allowed(*times):
    """The whole seconds after the last message at which the rig is first overdue."""
    rhythm = Rhythm(0)
    for time in times:
        rhythm.hear(time)
    return next(wait for wait in range(10_000) if rhythm.is_overdue(times[-1] + wait))


@pytest.mark.parametrize("pause", [1, 10, 120, 280])
def test_five_messages_are_enough_to_expect_a_sixth(pause):
    assert silence_allowed(*range(0, 5 * pause, pause)) == pause + 45


def test_fewer_messages_allow_five_minutes():
    assert silence_allowed(0, 1, 2, 3) == 300


def test_a_timer_that_is_a_little_uneven_is_still_reported_within_a_minute():
    assert silence_allowed(0, 9, 20, 30, 39, 50) == 11 + 4 + 45


def test_an_animal_that_sets_the_pace_may_rest_for_longer_than_it_has_but_not_for_ever():
    # The longest pause is 40 s and the mean 10 s, which leaves room for 4 * 30 s more.
    assert silence_allowed(0, 1, 2, 42, 46, 50) == 40 + 120 + 45
    assert silence_allowed(0, 250, 251, 252, 253, 254, 255, 256, 257) == 900


def test_one_hang_does_not_hide_the_next_but_a_break_that_recurs_is_learnt():
    steady = [0, 2, 4, 6, 8]
    assert silence_allowed(*steady, 608) < 60
    assert silence_allowed(*steady, 608, 610, 730) > 120 + 45
