"""Which recordings are one session, and which sessions count."""

from datetime import timedelta

import pytest

from rigline.events import Events
from rigline.sessions.parts import join_parts
from tests.sessions.builders import account, amend, answer, at, file, kinds, live, rows, saved_over, squad

DONE = "complete"


def lead(found):
    [session] = found.sessions.values()
    return session.parts[0]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"events": 0}, "empty"),
        ({"ending": "cut_off"}, "cut_off"),
        ({"min_duration": 3601}, "aborted"),
        ({"min_duration": 3600}, DONE),
        ({"problem": "No array B."}, "unread"),
    ],
)
def test_a_recordings_own_status(fields, status):
    assert rows(account(file("R1", 1, **fields)))[0][2] == status


def test_two_animals_that_never_respond_both_count():
    found = account([file(name, 1, data="cues", responded=False, rig=name[1]) for name in ("R1", "R2")])
    assert (rows(found), kinds(found)) == ([("R1", 1, DONE), ("R2", 1, DONE)], [])


def test_the_same_responses_under_two_names_count_once_until_a_person_says_whose():
    facts = [file("M7", 1, data="licks"), file("M8", 1, data="licks")]
    found = account(facts)
    assert (rows(found), kinds(found)) == ([("M7", 1, DONE), ("M8", None, "duplicate")], ["same_data"])
    answered = account(facts, answer(found, "only 2"))
    assert (rows(answered), kinds(answered)) == ([("M7", None, "duplicate"), ("M8", 1, DONE)], [])
    assert rows(account(facts, answer(found, "all"))) == [("M7", 1, DONE), ("M8", 1, DONE)]


@pytest.mark.parametrize(
    "corrected",
    [
        file("R1", 1, path="a", data="three presses fewer", events=97),
        file("R2", 1, path="a", data="same"),
        file("R1", 366, path="a", data="same"),
    ],
)
def test_a_file_that_is_corrected_in_place_replaces_its_old_version_and_can_be_put_back(corrected):
    original = file("R1", 1, path="a", data="same")
    found = account(saved_over(original, corrected))
    assert (lead(found), kinds(found)) == (corrected.key, [])
    assert lead(account(saved_over(original, corrected, original))) == original.key
    assert lead(account(saved_over(original, corrected), amend(original, chosen=True))) == original.key


def test_a_day_that_cannot_be_read_is_still_listed_once_the_next_overwrites_it():
    unread = file("R1", 1, 0, path="data.csv", problem="No column of times.", events=0)
    found = account(saved_over(unread, file("R1", 2, 0, path="data.csv")))
    assert rows(found) == [("R1", 1, "unread"), ("R1", 2, DONE)]


def test_a_rig_that_overwrites_one_name_daily_loses_nothing():
    found = account(saved_over(*(file("R1", day, path="data.txt") for day in (1, 2, 3))))
    assert (rows(found), kinds(found)) == ([("R1", day, DONE) for day in (1, 2, 3)], [])


def test_other_data_for_the_same_animal_and_date_in_one_path_raise_a_question():
    facts = saved_over(*(file("R1", 1, 0, path="R1_03-01.csv", data=data, end=None) for data in "ab"))
    found = account(facts)
    assert (lead(found), kinds(found)) == (facts[1].key, ["versions"])
    assert rows(account(facts, answer(found, "both"))) == [("R1", 1, DONE), ("R1", 2, DONE)]
    assert lead(account(facts, answer(found, "old"))) == facts[0].key


def test_another_labs_file_of_one_name_animal_and_date_replaces_nothing():
    found = account(saved_over(*(file("R1", 1, 0, path="R1.csv", data=lab, project=lab) for lab in "ab")))
    assert sorted((each.project, each.status) for each in found.sessions.values()) == [
        ("a", DONE),
        ("b", DONE),
    ]


def test_a_question_about_two_labs_recordings_is_neither_labs():
    versions = (file(name, 1, path="box1.txt", rig="1", project=name) for name in ("a", "b"))
    [asked] = account(saved_over(*versions)).questions.values()
    assert (asked.kind, asked.owner) == ("versions", None)


def test_a_copy_that_stopped_does_not_replace_the_whole():
    whole, part = file("R1", 1, path="a"), file("R1", 1, path="a", data="half", events=50, ending="cut_off")
    for order in ((whole, part), (part, whole)):
        found = account(saved_over(*order), holds_all=lambda later, _: later == whole.key)
        assert (lead(found), kinds(found)) == (whole.key, [])


def test_a_corrected_copy_under_another_name_does_not_count_twice():
    facts = [file("R1", 1, path="a"), file("R1", 1, path="a fixed", data="fewer", events=97)]
    found = account(facts)
    assert sorted(status for *_, status in rows(found)) == [DONE, "duplicate"]
    answered = account(facts, answer(found, "second"))
    assert [s.source for s in answered.sessions.values() if s.status == DONE] == ["a fixed"]


def test_a_file_with_no_end_mark_is_running_until_it_has_been_still():
    saved = at(1, 9.5)
    facts = saved_over(file("R1", 1, minutes=30, ending="unmarked"), changed_at=saved)
    assert rows(account(facts, now=saved + timedelta(minutes=14))) == [("R1", 1, "running")]
    assert rows(account(facts, now=saved + timedelta(minutes=15))) == [("R1", 1, DONE)]
    copied = saved_over(facts[0], changed_at=at(5))
    assert rows(account(copied, now=at(5))) == [("R1", 1, DONE)]


def test_a_short_file_with_no_end_mark_among_sessions_of_fixed_length_raises_a_question():
    unmarked = {"ending": "unmarked", "open_ended": True}
    facts = [*squad(["R1", "R2"], (1, 2), **unmarked), file("R1", 3, minutes=30, **unmarked)]
    found = account(facts)
    assert kinds(found) == ["cut_off"]
    assert kinds(account(facts, answer(found, "confirm"))) == []

    left_out = answer(found, "exclude")
    assert rows(account(facts, left_out), "R1")[-1] == ("R1", 3, "excluded")
    copied_again = saved_over(facts[-1], file("R1", 3, events=200, **unmarked))
    assert rows(account(facts[:-1], copied_again, left_out), "R1")[-1] == ("R1", 3, DONE)


def test_a_false_start_takes_no_day_but_a_finished_session_is_never_one():
    assert rows(account(file("R1", 1, minutes=10), file("R1", 1, 9.5))) == [
        ("R1", None, "restarted"),
        ("R1", 1, DONE),
    ]
    assert rows(account(live("R1", 1, minutes=10), live("R1", 1, 17))) == [("R1", 1, DONE), ("R1", 2, DONE)]
    warm_up = file("R1", 1, minutes=10, program="warm-up")
    assert rows(account(warm_up, file("R1", 1, 9.5)))[0] == ("R1", 1, DONE)


def test_a_stub_is_aborted_unless_a_person_includes_it():
    stub = file("R9", 1, minutes=1 / 3)
    others = squad(["R1", "R2"], [1])
    assert rows(account(others, stub), "R9") == [("R9", 1, "aborted")]
    assert rows(account(others, stub, amend(stub, counts=True)), "R9") == [("R9", 1, DONE)]


@pytest.mark.parametrize("subjects", [("R1", "R1"), ("r01", "R1"), (None, "R1"), ("R1", None)])
def test_a_live_recording_and_its_boxs_file_are_one_session(subjects):
    saved = file(subjects[1], 1, rig="1")
    found = account(live(subjects[0], 1, 9.05, rig="Box 1"), saved)
    assert (rows(found), lead(found), kinds(found)) == ([("R1", 1, DONE)], saved.key, [])


def test_a_file_with_only_a_date_is_the_session_that_was_recorded_live_that_day():
    saved = file("R1", 1, 0, minutes=55, end=None)
    found = account(live("R1", 1), saved)
    assert (rows(found), lead(found), kinds(found)) == ([("R1", 1, DONE)], saved.key, [])

    morning, evening = live("R1", 1, events=300), live("R1", 1, 16)
    found = account(morning, evening, saved)
    assert {s.recordings for s in found.sessions.values()} == {(morning.key,), (evening.key, saved.key)}
    for other in (live("R1", 2), live("R1", 1, minutes=10, events=20), live("R2", 1)):
        assert len(account(other, saved).sessions) == 2


def test_a_file_does_not_swallow_the_live_session_straight_after_its_own():
    first, second = (live("R1", 1, hour, minutes=5, rig="Box 1") for hour in (9, 9.1))
    found = account(first, second, file("R1", 1, minutes=5, rig="1"))
    assert rows(found) == [("R1", 1, DONE), ("R1", 2, DONE)]


def test_a_home_cages_days_count_once_whatever_files_come():
    days = [live("M1", day, 7, minutes=1440, rig="Cage", by_day=True) for day in (1, 2, 3)]

    def counting(saved):
        found = account(*days, saved)
        assert kinds(found) == []
        return {session.parts[0] for session in found.sessions.values() if session.status == DONE}

    first, second, third = (day.key for day in days)
    assert counting(file("M1", 1, 7, minutes=3 * 1440, rig="Cage")) == {first, second, third}
    of_one_day = file("M1", 2, 7.05, minutes=1440, rig="Cage")
    assert counting(of_one_day) == {first, of_one_day.key, third}
    an_hours_task = file("M1", 2, 18.5, rig="Cage", program="other")
    assert counting(an_hours_task) == {first, second, third, an_hours_task.key}


def test_two_labs_rats_of_one_name_in_two_boxes_stay_two_sessions():
    found = account(live("2", 1, rig="Box 9"), file("2", 1, rig="5"))
    assert (len(found.sessions), kinds(found)) == (2, ["overlap"])
    apart = account(live("2", 1, rig="Box 9"), file("2", 1, rig="5", project="other"))
    assert (len(apart.animals), kinds(apart)) == (2, [])


def test_two_names_for_one_box_at_one_time_count_once_and_raise_a_question():
    facts = [live("R1", 1, rig="Box 1"), file("R2", 1, rig="1")]
    found = account(facts)
    assert rows(found) == [("R1", None, "duplicate"), ("R2", 1, DONE)]
    assert rows(account(facts, answer(found, "live"))) == [("R1", 1, DONE)]


def interrupted(**fields):
    parts = [file("R1", 2, 11, minutes=12, **fields), file("R1", 2, 11 + 1 / 3, minutes=13, **fields)]
    return [file("R1", 1, minutes=25, **fields), *parts, file("R1", 3, minutes=25, **fields)]


def test_an_interrupted_run_is_one_session_without_its_gap_until_it_is_split():
    facts = interrupted()
    found = account(facts)
    assert (rows(found), kinds(found)) == ([("R1", day, DONE) for day in (1, 2, 3)], [])
    assert found.sessions[facts[1].key].duration == 25 * 60
    assert len(account(facts, amend(facts[2], continues=False)).sessions) == 4


def test_parts_of_a_task_that_a_restart_resets_are_joined_only_by_a_person():
    facts = interrupted(restart_resets=True)
    found = account(facts)
    assert (len(found.sessions), kinds(found)) == (4, ["parts"])
    assert len(account(facts, answer(found, "join")).sessions) == 3


def test_a_joined_part_does_not_join_the_day_before_once_its_first_part_is_another_animals():
    facts = interrupted(restart_resets=True)
    found = account(facts, answer(account(facts), "join"), amend(facts[1], 10, subject="R2"))
    assert rows(found, "R1") == [("R1", day, DONE) for day in (1, 2, 3)]
    over_two_days = [amend(facts[2]), amend(facts[3], continues=True)]
    assert account(facts, over_two_days).sessions[facts[2].key].parts == (facts[2].key, facts[3].key)


def test_two_short_sessions_every_day_are_not_parts():
    found = account([file("R1", day, hour, minutes=20) for day in (1, 2) for hour in (9, 9.5)])
    assert ([number for _, number, _ in rows(found)], kinds(found)) == ([1, 2, 3, 4], [])


def test_another_projects_recording_is_never_offered_as_the_rest_of_a_session():
    first = live("R1", 1, minutes=20, rig="Box 1", ending="cut_off", project="ageing")
    assert kinds(account(first, live(None, 1, 9.4, minutes=35, rig="Box 1", project="addiction"))) == []


def test_the_rest_of_a_tapped_session_after_a_restart_can_be_joined_to_it():
    first = live("R1", 1, minutes=20, rig="Box 1", ending="cut_off", paradigm="autoshaping")
    facts = [first, live(None, 1, 9.4, minutes=35, rig="Box 1", program=None)]
    found = account(facts)
    assert rows(found) == [(None, None, "unassigned"), ("R1", 1, "cut_off")]
    joined = account(facts, answer(found, "join"))
    assert (rows(joined), kinds(joined)) == ([("R1", 1, DONE)], [])


def test_each_parts_events_begin_where_the_part_before_ended():
    joined = join_parts([Events.from_pairs([(1, "a")], until=10), Events.from_pairs([(2, "b")], until=5)])
    assert (joined.times.tolist(), joined.names, joined.until) == ([1e6, 12e6], ("a", "b"), 15e6)


def test_sessions_that_share_a_start_all_count_however_alike_they_are():
    runs = [file("R1", 1, minutes=60 * hours, path=f"{hours}", sample=(1, 2, 3)) for hours in (9, 3, 14)]
    found = account(runs)
    assert ([found.sessions[each.key].number for each in runs], kinds(found)) == ([2, 1, 3], [])
