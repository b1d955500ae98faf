"""Files like those on which drafts once went wrong. A draft states what the file shows, or asks."""

from collections import Counter
from datetime import datetime

import pytest

from rigline.errors import InputError
from rigline.inspection import inspect_bytes, render
from rigline.profiles import Profile, load_profile, parse_profile
from rigline.readers import read_bytes, read_file
from rigline.sessions.printing import list_events
from tests.readers.samples import medpc_file, medpc_session, named, pairs

PRESSES = [round(9.37 + 43.13 * step + 7.71 * (step % 3), 2) for step in range(40)]


def draft_of(data, program=None):
    return render(inspect_bytes(data, "file", program))


def drafted(data, program=None, more=""):
    return named(read_bytes(data, "file")[1][0], parse_profile(draft_of(data, program) + more, "draft"))


def half_hour(**variables):
    return medpc_file(medpc_session(end="09:30:00", **variables))


@pytest.fixture
def case(shared):
    return lambda name: next((shared / "cases").glob(name)).read_bytes()


def test_old_bpod_files_are_dated_by_their_names(shared):
    found = [read_file(path)[0] for path in (shared / "cases/01_bpod_order").iterdir()]
    found.sort(key=lambda recording: recording.header.start)
    assert [each.decode(Profile()).counts()["Port1In"] for each in found] == [5, 10, 15, 20]
    assert found[0].header.start == datetime(2024, 1, 30)


def test_bpods_emulator_counts_from_the_year_zero(shared):
    [recording] = read_file(next((shared / "cases/11_bpod_absolute").iterdir()))
    events = recording.decode(Profile())
    assert (len(events.values.trial_starts), events.counts()["Port1In"]) == (5, 10)
    assert (events.times_of("Port1In")[0], recording.header.start) == (4_338_000, datetime(2024, 3, 14, 9))


def test_a_box_that_may_have_been_saved_late_leaves_the_tick_open(case):
    text = draft_of(case("03_*"))
    assert "0.01 s fits too, if the box was saved 15 min after" in text
    with pytest.raises(InputError, match="tick: the draft leaves it to you"):
        parse_profile(text, "draft")


def test_milliseconds_in_a_box_saved_late_are_not_taken_for_two():
    values = [round(time * 500) + (0.1, 0.2, 0.3)[at % 3] for at, time in enumerate(PRESSES)]
    assert inspect_bytes(half_hour(A=values), "file").tasks[0].tick.tick is None


@pytest.mark.parametrize(("last", "tick"), [(1800.5, 1), (1_800_000.5, None)])
def test_decimals_suggest_seconds_only_if_the_session_then_has_a_usual_length(last, tick):
    assert inspect_bytes(f"time,event\n{last},lick\n".encode(), "file").tasks[0].tick.tick == tick


def test_arrays_with_few_codes_and_a_list_of_intervals(case):
    assert drafted(case("04_*")).counts() == {"code_300": 300, "code_600": 300, "code_111": 1, "code_999": 1}


def test_short_arrays_are_drafted_if_the_program_names_them(case):
    events = drafted(case("05_*.txt"), case("05_*.MPC").decode())
    assert [pair for pair in pairs(events) if pair[1] != "press"] == [
        (60, "cueon"), (660, "cueoff"), (960, "cueon"), (1560, "cueoff"),
    ]  # fmt: skip
    assert "# D rises over 2 values, 60 to 960, too few to tell" in draft_of(case("05_*.txt"))


def test_a_few_uneven_times_are_drafted_beside_many():
    counts = drafted(half_hour(A=PRESSES, B=[910.22, 1229.23], C=[40, 600])).counts()
    assert counts == {"array_A": 40, "array_B": 2}


@pytest.mark.parametrize(
    ("values", "doubt"),
    [
        ([110_000 + int(time) for time in PRESSES], "nothing happens in its first half"),
        ([round(100 * time) + (11 + 7 * at) / 1000 for at, time in enumerate(PRESSES)], "may be codes"),
    ],
)
def test_a_tick_that_fits_by_chance_is_asked_about(values, doubt):
    guess = inspect_bytes(half_hour(A=values), "file").tasks[0].tick
    assert (guess.tick, doubt in guess.evidence) == (None, True)


def test_an_empty_array_is_drafted_if_the_program_stores_its_clock_there():
    program = "#R^Left: SET A(I) = T ---> SX\n#R^Right: SET B(J) = T ---> SX\n#Z1: SET C(0) = I ---> SX"
    text = draft_of(half_hour(A=PRESSES, B=[0, 0], C=[40, 0]), program)
    assert [layout.event for layout in parse_profile(text, "draft").arrays] == ["left", "right"]


def test_an_array_that_may_be_on_another_clock_is_asked_about():
    text = draft_of(half_hour(A=[round(100 * time) for time in PRESSES], B=PRESSES))
    with pytest.raises(InputError, match=r"arrays #2\.tick: the draft leaves it to you"):
        parse_profile(text, "draft")
    events = read_bytes(half_hour(A=[937], B=[9.37]), "file")[1][0].decode(
        parse_profile(text.replace('"choose"', "1"), "draft")
    )
    assert pairs(events) == [(9.37, "array_A"), (9.37, "array_B")]


def test_trial_types_beside_their_times_do_not_hide_other_arrays():
    cues = [100.5 + 85.25 * trial for trial in range(20)]
    counts = drafted(half_hour(K=[1, 2, 2, 1] * 5, P=PRESSES, S=cues)).counts()
    assert counts == {"code_1": 10, "code_2": 10, "array_P": 40}


@pytest.mark.parametrize(
    "decimals",
    [[0.011] * 40, [0.1] * 40, [(1 + 4 * at % 9) / 10 for at in range(40)], [0.333, 0.051, 0.031, 0.032]],
)
def test_decimals_that_may_be_parts_of_a_second_or_codes_are_asked_about(decimals):
    values = [int(time) + part for time, part in zip(PRESSES[-len(decimals) :], decimals, strict=True)]
    text, [recording] = draft_of(half_hour(A=values)), read_bytes(half_hour(A=values), "file")[1]
    with pytest.raises(InputError, match=r"arrays #1\.layout: the draft leaves it to you"):
        parse_profile(text, "draft")
    plain = parse_profile(text.replace('"choose"', '"times"'), "draft")
    coded = parse_profile(text.replace('"choose"', '"time_code"').replace("\nevent =", "\n#"), "draft")
    assert pairs(recording.decode(plain))[-1] == (pytest.approx(values[-1]), "array_A")
    assert pairs(recording.decode(coded))[-1] == (1691, f"code_{round(1000 * decimals[-1])}")


def test_cues_on_a_fixed_schedule_are_times_beside_other_times():
    cues = [60.01 + 90 * trial for trial in range(18)]
    assert drafted(half_hour(A=PRESSES, B=cues)).counts() == {"array_A": 40, "array_B": 18}


def test_codes_of_four_decimals_stay_apart():
    values = [round(100 * time) + (0.1011, 0.1012)[at % 2] for at, time in enumerate(PRESSES)]
    data = half_hour(A=[0.0]).replace(
        b"     0:        0.000", "\r\n".join(f"{at:6}: {each:.4f}" for at, each in enumerate(values)).encode()
    )
    assert drafted(data).counts() == {"code_1011": 20, "code_1012": 20}


@pytest.mark.parametrize(
    ("pattern", "seconds", "counts"),
    [
        ("cases/06_*.txt", 1799, {116: 1, 113: 1, 1011: 17, 1001: 11, 25: 30, 114: 1}),
        ("data/medpc/nautiyal/*", 3118.3, {1011: 215, 27: 61, 29: 61, 115: 31}),
    ],
)
def test_time_then_code_on_a_clock_that_was_not_zeroed(shared, pattern, seconds, counts):
    events = drafted(next(shared.glob(pattern)).read_bytes())
    assert (events.times[0], events.until / 1e6) == (0, seconds)
    assert {code: events.counts()[f"code_{code}"] for code in counts} == counts


def test_whole_numbers_are_not_read_as_codes_in_decimals(shared):
    [recording] = read_file(shared / "cases/06_time_then_code.txt")
    with pytest.raises(InputError, match="set multiplier = 10000"):
        recording.decode(load_profile(shared / "cases/06_time_then_code.toml"))


def test_rows_of_trials(case):
    columns = drafted(case("07_*")).values.by_trial
    assert [len(columns["K_1"]), *(sum(columns[f"K_{at}"]) for at in (2, 3, 4))] == [12, 6, 3, 3]


def test_a_session_with_no_response_still_shows_its_codes(case):
    [guess] = inspect_bytes(case("09_*.txt"), "file").tasks[0].layouts
    assert (guess.layout.codes, guess.layout.times) == ("E", "T")


def test_times_that_lost_digits_get_a_note(shared):
    path = shared / "cases/10_rounded_times.txt"
    text = draft_of(path.read_bytes())
    assert "out by up to 50 s" in text
    assert "out by up to 50 s" in " ".join(list_events(path, parse_profile(text, "draft")).notes)


def test_each_array_keeps_its_own_codes(case):
    counts = drafted(case("13_*")).counts()
    assert (counts["C_code_200"], counts["D_code_200"]) == (10, 100)
    text = draft_of(case("13_*")).replace('# C.200 = ""', 'C.200 = "reward"\n"200-201" = "lever_press"')
    events = named(read_bytes(case("13_*"), "file")[1][0], parse_profile(text, "draft"))
    assert Counter(events.counts()) >= Counter(reward=10, lever_press=100)


def test_a_list_of_codes_needs_its_array_kept_apart():
    with pytest.raises(InputError, match=r"\[events.C\] needs own_codes = true"):
        parse_profile('[[arrays]]\nlayout = "time_code"\nvalues = "C"\n[events.C]\n1 = "lick"', "p")


@pytest.mark.parametrize(
    "first_slots",
    [lambda count: [], lambda count: [count], lambda count: [count + 1], lambda count: [-1, count]],
    ids=["none", "count", "next free slot", "marker and count"],
)
def test_a_draft_skips_just_the_slots_that_hold_no_time(first_slots):
    times = [[60 + 40 * n + n * n % 17 for n in range(count)] for count in (40, 30, 25)]
    if not first_slots(0):
        times[0].insert(0, 40)  # By chance, this first time is the number of those that follow.
    data = medpc_file(
        *(
            medpc_session(f"R{n}", end="09:30:00", A=[*first_slots(len(own)), *own])
            for n, own in enumerate(times)
        )
    )
    profile = parse_profile(draft_of(data), "p")
    found = [(each.decode(profile).times / 1e6).tolist() for each in read_bytes(data, "f")[1]]
    assert found == times
