"""Files whose rows have dates: the order of day and month, and a feeder's file as a session for each day."""

import csv
from datetime import datetime, timedelta

import pytest

from rigline import read_sessions
from rigline.analysis import analyze
from rigline.errors import InputError, RiglineError
from rigline.profiles import parse_profile
from rigline.readers import read_bytes
from tests.readers.instruments import fed3

HOUR = 3_600
BY_DAY = 'subject = { field = "box" }\nday_starts = "07:00"\n'
FEEDER = "MM:DD:YYYY hh:mm:ss,Device_Number,Event,Left_Poke_Count,Right_Poke_Count,Pellet_Count\n"
OWN = 'columns = { time = "When", event = "What", subject = "Tag" }\n'


def sessions_of(path, profile):
    return read_sessions(path, profile=parse_profile(profile, "p"))


def test_a_feeders_days_have_the_pokes_of_their_rows(shared):
    path = shared / "data/fed3/FED000_111319_00.CSV"
    _, *rows = csv.reader(path.read_text().splitlines())
    days = [(datetime.strptime(row[0], "%m/%d/%Y %H:%M") - timedelta(hours=7)).day for row in rows]
    totals = [0, *{day: int(row[7]) for day, row in zip(days, rows, strict=True)}.values()]
    found = sessions_of(path, BY_DAY)
    assert [len(each.events.times_of("left_poke")) for each in found] == [
        totals[day + 1] - totals[day] for day in range(5)
    ]
    assert [each.status for each in found] == ["cut_off", *["complete"] * 3, "cut_off"]
    assert [each.number for each in found] == [1, 2, 3, 4, 5]
    assert "covers 15.1 h of this day" in found[0].note


def test_a_days_times_count_from_its_start_and_a_later_copy_replaces_an_earlier(tmp_path):
    # The file starts at 09:00, so the second day starts 22 hours in.
    events = [(hours * HOUR, "lick") for hours in (0, 5, 22, 23, 45, 50, 69, 71)]
    (tmp_path / "early.csv").write_bytes(fed3(events[:4], "1"))
    (tmp_path / "late.csv").write_bytes(fed3(events, "1"))
    found = sorted(sessions_of(tmp_path, BY_DAY), key=lambda each: each.number)
    assert [[time / 1e6 / HOUR for time in each.events.times_of("left_poke")] for each in found] == [
        [0, 5],
        [0, 1, 23],
        [4, 23],
        [1],
    ]
    assert [each.events.until / 1e6 / HOUR for each in found] == [22, 24, 24, 1]
    assert [each.time / 1e6 / HOUR for each in found[2].events.values.prints] == [4, 23]
    assert not any(each.questions for each in found)


@pytest.mark.parametrize(("resumed", "statuses"), [(25.5, ["complete"]), (28, ["cut_off"] * 2)])
def test_a_day_on_which_the_feeder_began_a_new_file_counts_if_the_two_cover_it(tmp_path, resumed, statuses):
    for name, hours in (("00", (0, 23, 25)), ("01", (resumed, 40, 47))):
        (tmp_path / f"FED{name}.csv").write_bytes(fed3([(each * HOUR, "lick") for each in hours], "1"))
    second_day = [each for each in sessions_of(tmp_path, BY_DAY) if each.start.day == 5]
    assert [each.status for each in second_day] == statuses
    assert sum(len(each.events.times_of("left_poke")) for each in second_day) == 4


def test_a_new_file_in_a_days_last_hour_adds_to_that_day(tmp_path):
    for name, hours in (("00", (0, 23, 45.5)), ("01", (45.6, 45.8, 47))):
        (tmp_path / f"FED{name}.csv").write_bytes(fed3([(each * HOUR, "lick") for each in hours], "1"))
    [day] = [each for each in sessions_of(tmp_path, BY_DAY) if each.number == 2]
    assert (day.status, len(day.events.times_of("left_poke"))) == ("complete", 4)


def test_files_that_overlap_do_not_add_up_to_a_day(tmp_path):
    for name, hours in (("00", (0, 23, 34)), ("01", (23, 30, 34.5))):
        (tmp_path / f"FED{name}.csv").write_bytes(fed3([(each * HOUR, "lick") for each in hours], "1"))
    assert {each.status for each in sessions_of(tmp_path, BY_DAY)} == {"cut_off"}


def test_a_poke_whose_side_the_file_does_not_show_is_named(tmp_path):
    rows = "11/15/2019 14:54:00,0,Poke,61,30,60\n11/15/2019 16:01:00,0,Pellet,61,30,61\n"
    (tmp_path / "fed.csv").write_text(FEEDER + rows)
    [session] = sessions_of(tmp_path / "fed.csv", "")
    assert "side of its first poke is unknown" in session.note


def test_a_day_with_no_poke_counts_as_none(tmp_path):
    (tmp_path / "fed.csv").write_bytes(fed3([(hours * HOUR, "lick") for hours in (0, 60, 75)], "1"))
    sessions = analyze("operant", tmp_path, profile=parse_profile(BY_DAY, "p")).study.sessions
    assert sessions.select("session", "left_poke_count", "warning").rows() == [(2, 0, None), (3, 1, None)]


def test_days_need_an_animal_to_belong_to():
    with pytest.raises(InputError, match="day_starts needs a subject"):
        parse_profile('day_starts = "07:00"', "p")


def test_only_the_feeder_whose_profile_asks_is_read_by_day():
    profiles = [parse_profile(BY_DAY, "all"), parse_profile('rig = "2"', "second")]
    events = [(0, "lick"), (30 * HOUR, "lick")]
    assert [len(read_bytes(fed3(events, rig), "file", profiles)[1]) for rig in "12"] == [2, 1]


@pytest.mark.parametrize("given", ["7", '"7"', '"25:00"'])
def test_a_days_start_is_a_time_of_day(given):
    with pytest.raises(InputError, match="give a time of day"):
        parse_profile(f"day_starts = {given}", "p")


@pytest.fixture(params=["fed3", "own"])
def february(request, tmp_path):
    """A file for each of the 11th to the 13th, with the day first, and a profile that does not say so."""
    for day in (11, 12, 13):
        times = [f"{day}/02/2024 10:0{minute}:00" for minute in range(day - 8)]
        rows = [f"{time},1,Left,{count},0,0\n" for count, time in enumerate(times, 1)]
        header = FEEDER if request.param == "fed3" else "When,Tag,What,a,b,c\n"
        (tmp_path / f"{day}.csv").write_text(header + "".join(rows))
    return tmp_path, 'subject = { field = "box" }\n' if request.param == "fed3" else OWN


def test_the_profiles_order_of_dates_holds_for_the_dates_of_rows(february):
    folder, profile = february
    found = sessions_of(folder, profile + 'date_order = "dmy"')
    assert [(each.number, f"{each.start:%m-%d %H:%M}") for each in found] == [
        (1, "02-11 10:00"), (2, "02-12 10:00"), (3, "02-13 10:00"),
    ]  # fmt: skip


def test_rows_dates_that_read_two_ways_are_asked_about(february):
    folder, profile = february
    if profile == OWN:
        with pytest.raises(RiglineError, match="set date_order"):
            sessions_of(folder, profile)
    else:
        assert {q.kind for each in sessions_of(folder, profile) for q in each.questions} == {"date_order"}


def test_a_file_whose_later_rows_settle_its_dates_is_still_the_same_run(tmp_path):
    rows = ["12/02/2024 22:00:00,1,Left,1,0,0\n", "12/02/2024 23:00:00,1,Left,2,0,0\n"]
    (tmp_path / "early.csv").write_text(FEEDER + "".join(rows))
    (tmp_path / "late.csv").write_text(FEEDER + "".join(rows) + "13/02/2024 01:00:00,1,Left,3,0,0\n")
    [session] = sessions_of(tmp_path, 'subject = { field = "box" }\ndate_order = "dmy"')
    assert session.events.counts() == {"left_poke": 3}
