"""Two accidents at once must hide nothing that either would show alone."""

import pytest
from msgspec.structs import replace

from rigline.profiles import parse_profile
from rigline.readers import read_bytes
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials
from tests.sessions.builders import (
    account,
    amend,
    answer,
    at,
    file,
    kinds,
    live,
    numbers,
    rows,
    saved_over,
    squad,
)

MATES = squad(["R2", "R3", "R4"], range(4, 9))


def test_several_wrong_years_of_one_animal_are_each_asked_about():
    found = account(MATES, squad(["R1"], [4, 5, 7, 6 - 366, 8 - 366]))
    assert kinds(found) == ["far_date"] * 2
    assert numbers(found, "R1") == [5, 6, 1, 2, 4]


def test_a_course_on_the_same_dates_a_year_later_raises_no_question():
    assert kinds(account(squad(["R1"], [4, 5, 6, 4 + 365, 5 + 365, 6 + 365]))) == []


def test_a_wrong_year_is_not_taken_for_dates_with_the_day_first():
    wrong = file("R1", 10 - 366, other_start=at(3).replace(year=2023, month=10))
    unsure = [file("R1", day, other_start=at(3).replace(month=day)) for day in (4, 5, 6, 7)]
    assert kinds(account(unsure, wrong)) == ["far_date"]


@pytest.mark.parametrize(
    ("ran", "mistyped"),
    [([4, 5, 6], [8]), ([4, 5, 7, 8, 9], [6]), ([4, 8], [5, 6, 7])],
    ids=["after a missed day", "though it was made up", "three times"],
)
def test_a_slip_in_a_name_is_asked_about(ran, mistyped):
    assert kinds(account(MATES, squad(["R1"], ran), squad(["E1"], mistyped))) == ["near_name"]


def test_a_slip_in_another_spelling_of_a_name_is_asked_about():
    assert kinds(account(MATES, squad(["R1"], [4, 5, 7, 8]), squad(["E01"], [6]))) == ["near_name"]


def test_two_slips_on_one_date_are_both_asked_about():
    found = account(MATES, squad(["R1", "R5"], [4, 5, 7, 8]), squad(["E1", "E5"], [6]))
    assert kinds(found) == ["near_name"] * 2


def test_a_name_that_is_mistyped_after_an_interruption_is_asked_about():
    parts = file("R1", 6, minutes=25, rig="1"), file("E1", 6, 9.5, minutes=35, rig="1")
    facts = [*MATES, *squad(["R1"], [4, 5]), *parts]
    found = account(facts)
    assert kinds(found) == ["parts"]
    joined = account(facts, answer(found, "first"))
    assert (numbers(joined, "R1"), rows(joined, "E1"), kinds(joined)) == ([1, 2, 3], [], [])


def test_a_false_start_under_a_wrong_name_is_asked_about():
    assert kinds(account(MATES, file("E2", 6, 8.8, minutes=5))) == ["parts"]


def test_an_edited_copy_does_not_bring_an_excluded_session_back_unasked():
    original, edited = file("R1", 4, path="a"), file("R1", 4, path="b", data="edited", events=97)
    assert kinds(account(original, edited, amend(original, counts=False))) == ["versions"]


def test_a_file_that_is_corrected_after_a_version_was_chosen_is_asked_about():
    first, second = file("R1", 4, path="a"), file("R1", 4, path="a", data="edited", events=97)
    facts = [*saved_over(first, second), amend(first, chosen=True)]
    found = account(facts)
    assert kinds(found) == ["versions"]
    for key, kept in (("old", first), ("new", second)):
        settled = account(facts, answer(found, key))
        assert ([each.parts for each in settled.sessions.values()], kinds(settled)) == ([(kept.key,)], [])


def test_a_copy_that_stops_does_not_close_a_question_about_the_versions_before():
    first, second = (replace(file("R1", 4, 0, path="a", data=data), end=None) for data in "xy")
    torn = file("R1", 4, 0, path="a", data="torn", events=0, ending="cut_off")
    assert kinds(account(saved_over(first, second, torn))) == ["versions"]


def test_a_list_with_rows_taken_out_is_no_earlier_state_of_the_whole():
    def read(times):
        text = "time,event\n" + "".join(f"{each},lick\n" for each in times)
        return read_bytes(text.encode(), "a.csv")[1][0]

    assert read([1, 2, 3, 4, 5]).extends(read([1, 2, 3]))
    assert not read([1, 2, 3, 4, 5]).extends(read([1, 2, 3, 5]))


@pytest.mark.parametrize(("last", "seconds"), [(b"60188.000", 188), (b"50060.000", 60)])
def test_a_medpc_file_that_stops_in_the_middle_of_a_row_shows_the_cut(last, seconds):
    whole = medpc_file(medpc_session("R1", trials(count=9), end="09:10:00"))
    [part] = read_bytes(whole[: whole.index(last) + 9], "a")[1]
    assert f"stops in a list of events at {seconds} s" in part.sign_of_cut(parse_profile(PROFILE, "task"))


def test_a_copy_that_is_whole_again_leaves_no_question():
    whole, part = file("R1", 4, path="a"), file("R1", 4, path="a", data="part", events=40, open_ended=True)
    assert kinds(account(saved_over(whole, part), holds_all=lambda *_: True)) == ["versions"]
    assert kinds(account(saved_over(whole, part, whole), holds_all=lambda *_: True)) == []


def test_many_false_starts_do_not_hide_that_a_program_has_one_length():
    stubs = [file(each.subject, each.start.day, 8.8, minutes=5) for each in MATES[:10]]
    assert kinds(account(MATES, stubs, file("E2", 6, 8.8, minutes=5))) == ["parts"]


def test_an_edited_copy_of_a_tapped_session_does_not_count_twice():
    files = file("R1", 4, path="a", rig="5"), file("R1", 4, path="b", rig="5", data="edited", events=97)
    found = account(*files, live("R1", 4, rig="Box 5"))
    assert (sorted(status for *_, status in rows(found)), kinds(found)) == (
        ["complete", "duplicate"],
        ["versions"],
    )


def test_an_excluded_session_still_shows_that_another_has_the_wrong_year():
    first = file("R1", 4)
    assert kinds(account(first, amend(first, counts=False), file("R1", 5 + 365))) == ["far_date"]


def test_excluding_a_session_with_the_wrong_year_moves_no_day():
    wrong = file("R1", 6 - 366)
    found = account(MATES, squad(["R1"], [4, 5, 7, 8]), wrong, amend(wrong, counts=False))
    assert (numbers(found, "R1"), kinds(found)) == ([6, 1, 2, 4, 5], [])


def test_a_make_up_session_after_two_missed_days_closes_the_later():
    assert numbers(account(squad(["R2", "R3"], [4, 5, 6, 11]), squad(["R1"], [4, 9, 11])), "R1") == [1, 3, 4]


def test_excluding_a_session_does_not_make_its_false_start_count():
    real = file("R1", 4)
    found = account(file("R1", 4, 8.8, minutes=5), real, amend(real, counts=False))
    assert [status for *_, status in rows(found)] == ["restarted", "excluded"]


def test_two_spellings_that_meet_on_a_few_dates_are_asked_about():
    stubs = [file("r1", day, 8.8, minutes=5) for day in (5, 7)]
    assert "near_name" in kinds(account(squad(["R1"], range(4, 9)), stubs))


def test_a_false_start_under_a_wrong_name_does_not_hide_a_whole_session_under_it():
    found = account(MATES, squad(["R1"], [4, 5, 6, 8]), file("E1", 5, 8.8, minutes=5), file("E1", 7))
    assert kinds(found) == ["near_name"]


def test_a_third_version_is_asked_about_after_one_of_two_was_chosen():
    first, second, third = (file("R1", 4, path=each, data=each) for each in "abc")
    chosen = answer(account(first, second), "first")
    assert kinds(account(first, second, chosen)) == []
    assert kinds(account(first, second, third, chosen)) == ["versions"]


def test_a_near_miss_is_asked_about_though_it_once_met_the_right_name():
    found = account(squad(["R1"], [4, 5, 6, 8]), file("R-1", 5, 8.8, minutes=5), file("R-1", 7))
    assert kinds(found) == ["near_name"]


def test_a_file_that_is_renamed_and_then_edited_is_still_compared_with_the_old_one():
    renamed, edited = file("R1", 4, path="b", data="same"), file("R1", 4, path="b", data="less", events=97)
    facts = [file("E1", 4, path="a", data="same"), *saved_over(renamed, edited)]
    assert kinds(account(facts)) == ["same_data"]
    settled = account(facts, answer(account(facts), "edited"))
    assert (rows(settled), kinds(settled)) == ([("E1", 1, "excluded"), ("R1", 1, "complete")], [])


def test_an_edited_file_that_was_reassigned_is_still_compared_with_its_copy():
    first, edited = file("R1", 4, path="a", data="same"), file("R1", 4, path="a", data="less", events=97)
    facts = [*saved_over(first, edited), file("R1", 4, path="b", data="same"), amend(first, subject="R2")]
    assert kinds(account(facts)) == ["same_data"]
    settled = account(facts, answer(account(facts), "edited"))
    assert (rows(settled), kinds(settled)) == ([("R1", 1, "excluded"), ("R2", 1, "complete")], [])


def test_two_copies_that_were_both_edited_are_still_compared():
    firsts = [file("R1", 4, path=path, data="same") for path in "ab"]
    facts = [
        fact
        for first in firsts
        for fact in saved_over(first, file("R1", 4, path=first.source, data=first.source, events=97))
    ]
    assert kinds(account(facts)) == ["versions"]
    assert kinds(account(facts, amend(firsts[0], subject="R2"))) == ["same_data"]


@pytest.mark.parametrize("both_edited", [False, True])
def test_a_file_and_its_edited_copy_count_once_though_they_are_claimed_for_two_animals(both_edited):
    alike = {"sample": tuple(range(12))}
    ours, theirs = (file("R1", 4, path=path, data="same", **alike) for path in "ab")
    versions = [theirs, file("R1", 4, path="b", data="other", events=96, **alike)][: 1 + both_edited]
    facts = [
        *saved_over(ours, file("R1", 4, path="a", data="less", events=97, **alike)),
        *saved_over(*versions),
        amend(ours, subject="R2"),
    ]
    found = account(facts)
    assert sorted(status for *_, status in rows(found)) == ["complete", "duplicate"]
    for key, counting in (("edited", 1), ("other", 1), ("confirm", 2)):
        settled = account(facts, answer(found, key))
        assert ([status for *_, status in rows(settled)].count("complete"), kinds(settled)) == (counting, [])


def test_a_question_on_two_spellings_names_the_runs_of_both_on_a_date_that_they_share():
    stub, whole = file("r1", 4, 8.8, minutes=5), file("R1", 4)
    [question] = account(MATES, stub, whole, squad(["r1"], [5, 6, 7])).questions.values()
    assert set(question.recordings) == {stub.key, whole.key}


def test_a_slip_is_asked_about_on_a_last_day_that_most_of_the_squad_seem_to_miss():
    found = account(MATES[:10], squad(["R1", "R4", "R5"], range(4, 8)), file("RR1", 8))
    assert [each.text for each in found.questions.values()] == ["Are RR1 and R1 one animal?"]


def test_a_non_responders_year_that_is_corrected_by_hand_and_in_its_file_counts_once():
    wrong, right = (file("R1", day, path="a", data="cues", responded=False, rig="1") for day in (4 + 365, 4))
    found = account(saved_over(wrong, right), amend(wrong, start=at(4)))
    assert (rows(found), kinds(found)) == ([("R1", 1, "complete")], [])


def test_a_slip_is_asked_about_though_it_was_made_before_on_part_of_a_run():
    slips = [file("E1", 5, 11, minutes=35), file("E1", 7)]
    assert kinds(account(MATES, squad(["R1"], [4, 5, 6, 8]), slips)) == ["near_name"]


def test_a_newcomer_that_ran_beside_an_animal_is_not_taken_for_it_when_that_one_misses_a_day():
    assert kinds(account(MATES, squad(["R1"], [4, 5, 6, 8]), squad(["R11"], [6, 7]))) == []


@pytest.mark.parametrize("doubtful", [[("r1", 5), ("r1", 6)], [("R-1", 6)]], ids=["spelling", "punctuation"])
def test_a_doubtful_name_does_not_cost_its_squad_a_day(doubtful):
    present, absent = squad(["R2", "R3"], range(4, 9)), squad(["R1", "R4", "R5"], [4, 5, 7, 8])
    found = account(present, absent, [file(name, day, 14) for name, day in doubtful])
    assert kinds(found) == ["near_name"]
    assert numbers(found, "R4") == [1, 2, 4, 5]


def test_a_doubtful_name_keeps_the_day_though_the_animals_next_session_was_cut_off():
    present, absent = squad(["R2", "R3"], range(4, 8)), squad(["R4", "R5"], [4, 5, 7])
    own = [*squad(["R1"], [4, 5]), file("R-1", 6), file("R1", 7, ending="cut_off")]
    assert numbers(account(present, absent, own), "R4") == [1, 2, 4]


@pytest.mark.parametrize("folder", ["", "smoothed/"])
@pytest.mark.parametrize("events", [2, 200])
def test_of_a_track_and_its_filtered_copy_only_the_copy_counts(folder, events):
    raw = file("M1", None, path="M1DLC.csv", data="raw")
    filtered = file("M1", None, path=f"{folder}M1DLC_filtered.csv", data="filtered", events=events)
    found = account(raw, filtered)
    statuses = {each.source: each.status for each in found.sessions.values()}
    assert (statuses, kinds(found)) == ({raw.source: "duplicate", filtered.source: "complete"}, ["versions"])


def test_tracks_of_two_days_may_have_one_name():
    paths = {1: "day1/M1DLC.csv", 2: "day2/M1DLC_filtered.csv"}
    found = account([replace(file("M1", None, path=path, data=path), day=day) for day, path in paths.items()])
    assert (rows(found), kinds(found)) == ([("M1", 1, "complete"), ("M1", 2, "complete")], [])


def test_a_wrong_year_does_not_make_one_animals_extra_session_a_day_of_its_squad():
    week = squad(["R1", "R2", "R3"], range(4, 9))
    found = account(week, file("R1", 9), squad(["R1", "R2"], [11]), file("R3", 11 + 365))
    assert (numbers(found, "R2"), kinds(found)) == ([1, 2, 3, 4, 5, 6], ["far_date"])
