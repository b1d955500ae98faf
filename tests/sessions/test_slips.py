"""Names with one wrong character, and newcomers that must not be taken for them."""

import tomllib

import pytest
from msgspec.structs import replace

from rigline.sessions.statements import Rename
from tests.sessions.builders import account, answer, file, kinds, numbers, squad

WEEK = range(4, 9)


def rats(first, last, letter="R"):
    return [f"{letter}{number}" for number in range(first, last + 1)]


def asked(*facts):
    return [question.text for question in account(*facts).questions.values()]


@pytest.mark.parametrize("slip", ["E3", "RR3", "R33"])
@pytest.mark.parametrize(
    ("others", "own", "day"),
    [
        ([], WEEK, 11),
        (squad(["R1", "R2", "R4", "R5"], WEEK), WEEK, 11),
        (squad(["R1", "R2"], range(4, 10)) + squad(rats(4, 8), WEEK), WEEK, 9),
        (squad(["R1", "R2", "R4", "R5"], WEEK), WEEK, 1),
        (squad(["R1", "R2"], [1, *WEEK]) + squad(rats(4, 8), WEEK), WEEK, 1),
        ([], [4, 5, 7, 8], 6),
        ([], [4, 11, 18], 25),
        (squad(["R1", "R2"], WEEK), [4, 5, 7, 8], 9),
    ],
    ids=["alone", "last", "many stop", "first", "many start", "between", "weekly", "make-up"],
)
def test_a_slip_is_asked_about_wherever_it_falls(others, own, day, slip):
    facts = [*others, *squad(["R3"], own), file(slip, day)]
    assert asked(facts) == [f"Are {slip} and R3 one animal?"]
    merged = account(facts, answer(account(facts), "merge"))
    assert (numbers(merged, "R3"), kinds(merged)) == (list(range(1, len(own) + 2)), [])


def test_a_slip_that_is_the_next_free_number_is_asked_about_if_the_animal_is_missed():
    assert asked(squad(rats(1, 4), WEEK), squad(["R5"], WEEK[:-1]), file("R6", 8)) == [
        "Are R6 and R5 one animal?"
    ]


def test_a_slip_is_asked_about_where_files_have_a_day_and_no_date():
    def undated(name, day):
        return replace(file(name, day), start=None, end=None, day=day)

    tidy = [undated(name, day) for name in rats(1, 2) for day in (1, 2, 3)]
    assert asked(tidy) == []
    assert asked(tidy, undated("R3", 1), undated("R3", 2), undated("E3", 3)) == ["Are E3 and R3 one animal?"]


@pytest.mark.parametrize("so_far", [1, 2, 5])
@pytest.mark.parametrize(
    "newcomers", [["R9"], rats(9, 11), rats(11, 18), rats(1, 2, "F"), ["R13", "R27", "R31", "R48"]]
)
@pytest.mark.parametrize("staying", [0, 4])
def test_newcomers_that_follow_a_squad_raise_no_question(staying, newcomers, so_far):
    days = range(11, 11 + so_far)
    assert asked(squad(rats(1, 8), WEEK), squad(rats(1, staying), days), squad(newcomers, days)) == []


def stops(*facts):
    return any(question.urgent for question in account(*facts).questions.values())


TAGS = ["4102", "4109", "4121", "4133", "4147"]


@pytest.mark.parametrize(("lost", "new"), [("4116", "4156"), ("Ben", "Ken")])
def test_a_replacement_with_a_like_tag_or_pet_name_does_not_stop_an_analysis(lost, new):
    assert not stops(squad(TAGS, range(4, 12)), squad([lost], [4, 5, 6]), squad([new], range(7, 12)))


@pytest.mark.parametrize("day", [4, 6, 8], ids=["first", "between", "last"])
def test_a_slip_in_an_ear_tag_stops_an_analysis(day):
    assert stops(squad(TAGS, WEEK), squad(["4116"], set(WEEK) - {day}), file("4156", day))


def test_a_drop_out_from_the_next_cohort_is_no_slip_for_a_like_tag():
    assert asked(squad(["4116"], WEEK), squad(TAGS, range(11, 16)), file("4156", 11)) == []


def test_a_drop_out_does_not_stop_an_analysis_where_a_few_start_each_day():
    assert not stops(file("R1", 4), squad(rats(2, 3), WEEK), squad(rats(4, 6), range(5, 10)))


def test_a_slip_on_the_first_of_two_days_stops_an_analysis():
    assert stops(squad(rats(1, 2), [4, 5]), file("R4", 4), file("R3", 5))


@pytest.mark.parametrize(
    "days",
    [range(11, 16), range(-3, 2), WEEK, [3, 5, 7, 9]],
    ids=["yet to start", "finished", "at the same time", "on other days"],
)
def test_a_slip_that_is_the_name_of_another_squads_animal_is_asked_about(days):
    others = [*squad(rats(11, 18), days, factors={"cohort": "b"}), *squad(["R1", "R2", "R4"], WEEK)]
    tidy = [*others, *squad(["R3"], [4, 5, 7, 8])]
    assert asked(tidy) == []
    facts = [*tidy, file("R13", 6, 14, factors={"cohort": "b"})]
    found = account(facts)
    assert (kinds(found), stops(facts)) == (["wrong_animal"], True)
    moved = account(facts, answer(found, "second R3" if 6 in days else "is R3"))
    assert (numbers(moved, "R3"), kinds(moved)) == ([1, 2, 3, 4, 5], [])
    assert numbers(moved, "R13") == numbers(moved, "R12")
    assert asked(facts, answer(found, "confirm")) == []


def test_a_whole_squads_retest_is_no_slip_for_an_animal_that_missed_that_day():
    retested = squad(rats(11, 18), [*range(-3, 2), 6])
    assert asked(retested, squad(["R1", "R2", "R4"], WEEK), squad(["R3"], [4, 5, 7, 8])) == []


def test_the_answer_for_a_profile_corrects_the_slip_and_leaves_the_name_free():
    slip = file("R33", 9)
    [question] = account(squad(["R3"], WEEK), slip).questions.values()
    assert tomllib.loads(question.answers[0].profile_line) == {"corrections": {slip.label: {"subject": "R3"}}}


@pytest.mark.parametrize("days", [[60], [7, 8]], ids=["weeks later", "beside it"])
def test_a_name_that_was_merged_away_and_is_used_again_is_asked_about(days):
    facts = [*squad(["R3"], [4, 6, 7, 8]), file("R33", 5), Rename(order=1, animal="R33", to="R3")]
    assert asked(facts, file("R33", 11)) == []
    facts += [file("R33", day, 14) for day in days]
    assert asked(facts) == ["Is R33 now another animal than R3?"]
    apart = account(facts, answer(account(facts), "apart"))
    assert (len(numbers(apart, "R3")), len(numbers(apart, "R33")), kinds(apart)) == (5, len(days), [])
    assert asked(facts, answer(account(facts), "confirm")) == []


def test_a_slip_on_the_first_day_and_again_after_the_last_is_asked_about():
    mates = squad(["R1", "R2", "R4", "R5"], [*WEEK, 11, 12])
    assert asked(mates, squad(["R3"], [*WEEK[1:], 11, 12]), squad(["R33"], [4, 13])) == [
        "Are R33 and R3 one animal?"
    ]


@pytest.mark.parametrize(("minutes", "questions"), [((60, 60, 60), 1), ((45, 60, 90), 0)])
def test_parts_under_two_names_are_asked_about_in_a_study_of_a_few_equal_runs(minutes, questions):
    mates = [file(f"R{box}", 4, minutes=own, rig=f"{box}") for box, own in enumerate(minutes, 5)]
    parts = [file("E3", 4, 9, minutes=25, rig="3"), file("R3", 4, 9.6, minutes=35, rig="3")]
    assert asked(mates, parts) == ["Are the runs of E3 and R3 in box 3 one session?"] * questions
