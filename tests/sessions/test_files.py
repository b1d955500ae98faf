"""The rules on files, through `analyze`, `read_sessions` and `rigline events`."""

import random
import tomllib
from datetime import UTC, datetime

import pytest

from rigline.analysis import OpenQuestionsError, analyze, read_sessions
from rigline.combined import analyze_study
from rigline.errors import InputError, RiglineError
from rigline.events.header import Header
from rigline.profiles import Profile, match_profile, parse_profile
from rigline.readers import read_bytes, read_file
from rigline.sessions.facts import FileVersion
from rigline.sessions.printing import list_events
from rigline.sessions.summaries import summarize, summarize_unread
from tests.readers.instruments import ethovision
from tests.readers.samples import SAMPLES, medpc_file, medpc_session
from tests.sessions.builders import account

PRESSES = '[[arrays]]\nlayout = "times"\nvalues = "A"\nevent = "lever_press"\n'
PROFILE = parse_profile(PRESSES, "lab")
FROM_NAME = """
subject = { field = "file", pattern = '^([^_]+)_' }
start = { field = "file", pattern = '\\d{4}-\\d\\d-\\d\\d', format = "%Y-%m-%d" }
"""


def run(subject, day, start="09:00:00", end="09:25:00", presses=12):
    rng = random.Random(f"{subject} {day} {start}")
    times = sorted(round(rng.uniform(1, 700), 2) for _ in range(presses))
    return medpc_session(subject, date=f"03/{day}/24", start=start, end=end, A=[*times, 0, 0])


def write(folder, **files):
    for name, sessions in files.items():
        (folder / name).write_bytes(medpc_file(*sessions))
    return folder


def table(result, *columns):
    return result.study.sessions.select("subject", "session", *columns).rows()


def test_two_projects_animals_of_one_name_stay_apart(tmp_path):
    write(tmp_path, a=[run("R1", 13)], b=[run("R1", 14).replace("MSN: Task", "MSN: Other")])
    profiles = [
        parse_profile(f'project = "{lab}"\nprogram = "{program}"\n{PRESSES}', lab)
        for lab, program in (("x", "Task"), ("y", "Other"))
    ]
    result = analyze("operant", tmp_path, profile=profiles)
    assert table(result) == [("x/R1", 1), ("y/R1", 1)]
    assert "share a name" in " ".join(result.study.notices)


def test_lists_with_no_responses_are_each_their_own_animals(tmp_path):
    for name in ("M1_2024-03-04.csv", "M2_2024-03-05.csv", "M2_2024-03-06.csv"):
        (tmp_path / name).write_text("time,event\n1,cue_on\n2,cue_off\n")
    sessions = read_sessions(tmp_path, profile=parse_profile(FROM_NAME, "lab"))
    assert [(s.subject, s.number, s.status) for s in sessions] == [
        ("M1", 1, "complete"),
        ("M2", 1, "complete"),
        ("M2", 2, "complete"),
    ]


def test_an_interrupted_run_is_scored_as_one_without_its_gap(tmp_path):
    parts = [run("R1", 14, "11:00:00", "11:12:00", 12), run("R1", 14, "11:20:00", "11:33:00", 13)]
    write(tmp_path, all=[run("R1", 13, presses=25), *parts, run("R1", 15, presses=50)])
    for keys in ("", "duration = 1500\n"):
        result = analyze("operant", tmp_path, profile=parse_profile(keys + PRESSES, "lab"))
        assert table(result, "lever_press_rate") == [("R1", 1, 1.0), ("R1", 2, 1.0), ("R1", 3, 2.0)]
    assert [len(each.events) for each in list_events(tmp_path / "all", PROFILE).sessions] == [25, 25, 50]


def test_analyze_stops_at_an_urgent_question_and_each_profile_line_answers_it(tmp_path):
    wrong_year = run("R1", 15).replace("/24", "/23")
    write(tmp_path, a=[run("R1", 13), run("R1", 14), wrong_year], b=[run("331", 13), run("M331", 14)])
    with pytest.raises(OpenQuestionsError, match="--accept-defaults") as stopped:
        analyze("operant", tmp_path, profile=PROFILE)
    assert len(analyze("operant", tmp_path, profile=PROFILE, accept_defaults=True).questions) == 2
    for question in stopped.value.questions:
        for answer in question.answers:
            assert tomllib.loads(answer.profile_line)
            profile = parse_profile(PRESSES + answer.profile_line, "lab")
            left = {each.kind for s in read_sessions(tmp_path, profile=profile) for each in s.questions}
            assert left == {"far_date", "near_name"} - {question.kind}


def test_analyze_stops_where_two_animals_have_the_same_data(tmp_path):
    write(tmp_path, a=[run("R1", 13)], b=[run("R1", 13).replace("R1", "R2")])
    with pytest.raises(OpenQuestionsError, match="Whose are they"):
        analyze("operant", tmp_path, profile=PROFILE)


def test_a_track_that_was_cut_short_does_not_pass_for_an_animal_that_moved_little(tmp_path):
    for animal in range(1, 6):
        seconds = [0, *range(animal, 101 if animal == 3 else 301)]
        (tmp_path / f"{animal}.txt").write_bytes(ethovision([(each, "on") for each in seconds], f"M{animal}"))
    with pytest.raises(OpenQuestionsError, match="100 s where nearly all last 5 min"):
        analyze("open-field", tmp_path)
    counted = analyze("open-field", tmp_path, accept_defaults=True).study.sessions
    assert counted["subject"].to_list() == ["M1", "M2", "M4", "M5"]
    shorter_test = parse_profile('paradigm = "open-field"\n[task]\nduration = 100', "lab")
    # The animals move 3 cm across and 4 cm up each second.
    distances = analyze("open-field", tmp_path, profile=shorter_test).study.sessions["distance"]
    assert distances.to_list() == pytest.approx([500] * 5)


def test_a_study_file_can_accept_defaults_and_count_each_animals_own_days(tmp_path):
    wrong_year = run("R1", 15).replace("/24", "/23")
    write(tmp_path, a=[run("R1", 13), run("R1", 14), wrong_year])
    (tmp_path / "lab.toml").write_text(PRESSES)
    plan = '[[analysis]]\nparadigm = "operant"\nfiles = "a"\nprofile = "lab.toml"\ndays = "own"\n'
    (tmp_path / "study.toml").write_text(plan)
    with pytest.raises(InputError, match="accept_defaults = true"):
        analyze_study(tmp_path / "study.toml")
    (tmp_path / "study.toml").write_text(plan + "accept_defaults = true")
    assert "own sessions are counted" in " ".join(analyze_study(tmp_path / "study.toml").findings.methods)


def test_the_command_prints_questions_and_takes_the_options(tmp_path, rigline):
    write(tmp_path, a=[run("331", 13), run("M331", 14), run("M331", 15)])
    (tmp_path / "lab.toml").write_text(PRESSES)
    arguments = [
        "analyze",
        "operant",
        tmp_path / "a",
        "--profile",
        tmp_path / "lab.toml",
        "--out",
        tmp_path / "out",
    ]
    done = rigline(*arguments, "--accept-defaults", "--days", "own")
    assert '"331" = "M331"' in done.stderr
    assert "own sessions are counted" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(("days", "expected"), [("squad", [1, 3]), ("own", [1, 2])])
def test_a_missed_day_is_a_hole_in_files_and_in_tables(tmp_path, days, expected):
    ran = [(name, day) for name in ("R1", "R2", "R3") for day in (13, 14, 15) if (name, day) != ("R3", 14)]
    write(tmp_path, a=[run(*each) for each in ran])
    rows = [
        f"{name},2024-03-{day},{n},{kind},1" for name, day in ran for n, kind in enumerate(("go", "nogo"), 1)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["subject,session,trial,stimulus,response", *rows]))
    for result in (
        analyze("operant", tmp_path / "a", profile=PROFILE, days=days),
        analyze("gonogo", tmp_path / "t.csv", days=days),
    ):
        assert result.study.sessions.filter(subject="R3")["session"].to_list() == expected
        assert ("no session for day 2" in " ".join(result.study.notices)) == (days == "squad")


def test_a_list_of_animals_keeps_its_blanks_and_has_one_spelling_of_each_level(tmp_path):
    write(tmp_path, a=[run(name, 13) for name in ("R1", "R2", "r03")])
    (tmp_path / "list.csv").write_text("subject,group,sex\nR1,L,M\nR2,L.,Male\nR3,,M\n")
    result = analyze("operant", tmp_path / "a", profile=PROFILE, subjects=tmp_path / "list.csv")
    assert table(result, "group", "sex") == [("R1", 1, "L", "M"), ("R2", 1, "L", "M"), ("R3", 1, None, "M")]


def test_a_medpc_file_that_is_cut_at_a_lines_end_is_not_taken_for_whole(tmp_path):
    def session(name):
        return medpc_session(
            name, date="03/13/24", end="09:25:00", A=[15.5 * n + int(name[1]) for n in range(97)], B=[1, 0]
        )

    write(tmp_path, a=[session("R1")], b=[session("R2")], c=[session("R3").partition("    60:")[0]])
    assert [s.status for s in read_sessions(tmp_path, profile=PROFILE)] == ["complete", "complete", "cut_off"]
    [alone] = read_sessions(tmp_path / "c", profile=PROFILE)
    assert [question.kind for question in alone.questions] == ["cut_off"]


def test_a_lone_date_that_reads_two_ways_gets_a_note(tmp_path):
    write(tmp_path, a=[run("R1", "06")])
    assert "date_order" in read_sessions(tmp_path, profile=PROFILE)[0].note
    stated = parse_profile(f'date_order = "mdy"\n{PRESSES}', "lab")
    assert "date_order" not in read_sessions(tmp_path, profile=stated)[0].note


def test_a_files_clock_is_in_the_facilitys_zone_unless_its_profile_names_one():
    [recording] = read_bytes(medpc_file(run("R1", 13)), "a")[1]
    for keys, hour in (("", 13), ('timezone = "Europe/Berlin"\n', 8)):
        profile = parse_profile(keys + PRESSES, "lab")
        raw = recording.decode(profile)
        found = summarize(recording, profile, raw, source="a", position=0, zone="America/New_York")
        assert found.start == datetime(2024, 3, 13, hour, tzinfo=UTC)


def test_the_narrower_profile_wins():
    header = Header(program="FR1", rig="1", fields={"format": "medpc"})
    scopes = ["", 'format = "medpc"', 'program = "FR*"', 'program = "FR1"', 'program = "FR1"\nrig = 1']
    profiles = [parse_profile(scope, str(at)) for at, scope in enumerate(scopes)]
    assert [match_profile(profiles[:count], header).name for count in range(1, 6)] == list("01234")
    with pytest.raises(RiglineError, match="match one session"):
        match_profile([profiles[3], parse_profile("rig = 1", "box")], header)


def sessions_of_versions(versions, name, profile):
    """The account of one path that held each of these contents in turn."""
    facts, recordings = [], {}
    for order, content in enumerate(versions):
        try:
            parsed = read_bytes(content, name)[1]
        except InputError:
            parsed = []
        keys = []
        for position, recording in enumerate(parsed):
            place = {"source": name, "position": position}
            try:
                facts.append(summarize(recording, profile, recording.decode(profile), **place))
            except InputError as error:
                facts.append(summarize_unread(recording, profile, str(error), **place))
            keys.append(facts[-1].key)
            recordings[keys[-1]] = recording
        facts.append(FileVersion(path=name, order=order, recordings=tuple(keys)))
    return account(facts, holds_all=lambda later, earlier: recordings[later].extends(recordings[earlier]))


def check_cuts(data, name, profile, cuts):
    whole = sessions_of_versions([data], name, profile)
    expected = [(each.parts, each.status) for each in whole.sessions.values()]
    for cut in cuts:
        found = sessions_of_versions([data[:cut], data], name, profile)
        assert sorted((each.parts, each.status) for each in found.sessions.values()) == sorted(expected), cut
        assert not found.questions, cut


@pytest.mark.parametrize("name", sorted(set(SAMPLES) - {"bpod"}))
def test_a_part_is_replaced_by_the_whole_wherever_it_was_cut(name):
    data = SAMPLES[name].data()
    check_cuts(data, "file", SAMPLES[name].profile, range(1, min(len(data), 700), 5))


@pytest.mark.parametrize("pattern", ["tables/gonogo-wilbrecht/*", "coulbourn/ucsf-ding/*"])
def test_a_part_of_a_real_file_is_replaced_by_the_whole(shared, pattern):
    [path] = (shared / "data").glob(pattern)
    data = path.read_bytes()
    check_cuts(data, path.name, Profile(), [98_743, *random.Random(1).sample(range(len(data)), 12)])


@pytest.mark.parametrize(
    ("case", "column", "expected"),
    [
        ("08_same_start_superseded", "outcome_1_count", [4, 9, 14]),
        ("08_same_start_restarted", "poke_count", [60, 70, 80]),
        ("09_non_responders", "subject", ["R1", "R2", "R3"]),
    ],
)
def test_sessions_that_share_a_start_or_their_data_all_count(shared, case, column, expected):
    result = analyze("operant", shared / f"cases/{case}.txt", profile=shared / f"cases/{case}.toml")
    assert (result.study.sessions[column].to_list(), list(result.questions)) == (expected, [])


def test_bpods_wait_for_its_first_trial_is_no_session_time(shared):
    [path] = (shared / "cases/02_bpod_clock").iterdir()
    assert read_file(path)[0].decode(Profile()).until == 50e6


def test_a_real_animals_nine_sessions_under_one_start_all_count(shared):
    folder = shared / "data/medpc/five-choice"
    profile = parse_profile(
        '[[arrays]]\nlayout = "per_trial"\ninterval = 1\ncolumns.K = { event = "k", at = "trial" }', "lab"
    )
    sessions = read_sessions(folder / "2013-02-11_Subject_2756", profile=profile)
    assert [(s.number, s.status, list(s.questions)) for s in sessions] == [
        (n, "complete", []) for n in range(1, 10)
    ]
