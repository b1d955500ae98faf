import polars as pl
import pytest

from rigline import RiglineError, analyze, read_sessions
from rigline.analysis import BadFilesError
from rigline.analysis.options import read_pairs, typed_settings
from rigline.paradigms import PARADIGMS
from rigline.profiles import parse_profile
from rigline.tables.csv import to_csv

ARRAYS = (
    '[[arrays]]\nlayout = "code_time"\nvalues = "B"\nmultiplier = 10000\n[events]\n1 = "press"\n2 = "lick"\n'
)
PROFILE = parse_profile(ARRAYS, "lab")
TRIALS = "subject,session,trial,stimulus,response"


def medpc(subject="a", date=1, hour=9, box=1, times=(10, 20, 3000), code=1, program="FR1", minutes=51):
    values = "".join(f"{n:6}: {code * 10000 + time:.3f}\n" for n, time in enumerate(times))
    return (
        f"Start Date: 01/{date:02}/24\nEnd Date: 01/{date:02}/24\nSubject: {subject}\n"
        f"Experiment: 0\nGroup: 0\nBox: {box}\n"
        f"Start Time: {hour:2}:00:00\nEnd Time: {hour:2}:{minutes:02}:00\n"
        f"MSN: {program}\nA: 1.000\nB:\n{values}\n\n"
    )


@pytest.fixture
def folder(tmp_path):
    def write(**files):
        (tmp_path / "data").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "data" / name).write_text(text)
        return tmp_path / "data"

    return write


def operant(path, **options):
    return analyze("operant", path, **{"profile": PROFILE, **options})


def test_a_session_counts_once_and_a_longer_recording_supersedes_it(folder):
    longer = medpc(times=(10, 20, 3000, 3010))
    result = operant(folder(a=medpc(), b=longer, c=longer.replace("\n", "\r\n"), d=medpc(times=(10, 20))))
    assert result.tables["sessions"].select("source", "press_count").rows() == [("b", 4)]
    assert "counted once" in " ".join(result.study.notices)


def test_sessions_that_went_wrong_are_marked_and_never_averaged(folder):
    files = {
        "a": medpc(hour=8, times=(5,), minutes=1) + medpc(),
        "b": medpc("copy", date=2),
        "c": medpc(date=3, times=()),
        "d": medpc(date=4, times=(1, 2, 3, 4, 3001)),
    }
    result = operant(folder(**files), accept_defaults=True)
    assert result.tables["sessions"].select("subject", "session", "status").rows() == [
        ("a", 1, "complete"),
        ("a", 2, "complete"),
        ("a", None, "restarted"),
        ("a", None, "empty"),
        ("copy", None, "duplicate"),
    ]
    assert result.tables["subjects"].select("subject", "press_count").rows() == [("a", 4)]
    assert len(result.tables["exclusions"]) == 3


def test_both_of_the_labs_aborted_sessions_are_left_out(shared):
    sessions = read_sessions(shared / "data/bpod/larkum-schutte")
    assert [session.status for session in sessions] == ["aborted", "restarted", "complete", "complete"]


def test_a_missing_profile_is_one_problem_for_the_whole_file(folder):
    with pytest.raises(BadFilesError, match=r"^a, 2 sessions: .*needs a profile"):
        analyze("operant", folder(a=medpc() + medpc("b", code=2)))


def test_a_report_says_so_when_no_session_counts(folder, tmp_path):
    page = operant(folder(a=medpc(times=()))).write(tmp_path / "out")
    assert "No session counts" in page.read_text("utf-8")


@pytest.mark.parametrize("subject", ["", "0"])
def test_sessions_without_a_subject_are_never_one_animal(folder, subject):
    sessions = read_sessions(folder(a=medpc(subject) + medpc(subject, box=2, code=2)), profile=PROFILE)
    assert [session.subject for session in sessions] == [
        f"unnamed (box {n}, 2024-01-01 09:00)" for n in (1, 2)
    ]
    assert sessions[1].to_frame().select("time", "event").rows() == [
        (10, "lick"),
        (20, "lick"),
        (3000, "lick"),
    ]


def test_every_bad_file_is_named_at_once(folder):
    path = folder(good=medpc(), bad="shopping list", worse="", **{".hidden": "", "lab.toml": ARRAYS})
    with pytest.raises(BadFilesError, match=r"(?s)2 inputs.*bad: .*worse: .*--skip-bad"):
        operant(path)
    result = operant(path, skip_bad=True)
    assert (len(result.study.sessions), len(result.study.exclusions)) == (1, 2)


def test_a_profile_that_matches_nothing_says_why(folder):
    profile = parse_profile(f'program = "PR*"\n{ARRAYS}', "ratio")
    with pytest.raises(RiglineError, match=r"ratio .*PR\*.*program 'FR1'"):
        operant(folder(a=medpc()), profile=profile)
    result = operant(folder(b=medpc("b", program="PR5", code=2)), profile=profile)
    assert [(each.subject, each.reason[:21]) for each in result.study.exclusions] == [
        ("a", "no profile matches it")
    ]


def test_each_profile_in_a_folder_brings_its_own_settings(folder, tmp_path):
    for program, width in (("FR1", 1500), ("FR5", 1000), ("unused", 1)):
        (tmp_path / f"{program}.toml").write_text(f'program = "{program}"\n{ARRAYS}[task]\nbin = {width}')
    result = operant(folder(a=medpc() + medpc("b", program="FR5", code=2)), profile=tmp_path)
    assert result.tables["bins"].group_by("subject").len().sort("subject").rows() == [("a", 3), ("b", 4)]
    assert result.study.sessions["lick_count"].to_list() == [0, 3]
    assert any("FR5 were measured with bin = 1000" in notice for notice in result.study.notices)


def test_warnings_and_remarks_reach_the_notices(folder):
    late = (
        medpc(hour=23, times=(2000, 3000))
        .replace("End Date: 01/01", "End Date: 01/02")
        .replace("23:51", "00:01")
    )
    notices = " ".join(operant(folder(a=late)).study.notices)
    assert "a session 1: the first event comes at 2000 s" in notices
    assert "midnight" in notices


def test_a_list_of_animals_gives_factors_and_names_those_it_lacks(folder, tmp_path):
    (tmp_path / "subjects.csv").write_text("subject,Phenotype,events\n1.10,ST,7\n1.1,GT,8\n")
    path = folder(a="".join(medpc(name, times=(n, 3000)) for n, name in enumerate(["1.1", "1.10", "x"], 1)))
    study = operant(path, subjects=tmp_path / "subjects.csv").study
    assert study.sessions.select("phenotype", "events_given", "events").rows() == [
        ("GT", "8", 2),
        ("ST", "7", 2),
        (None, None, 2),
    ]
    assert "1 animal not in the list of animals: x." in study.notices
    with pytest.raises(RiglineError, match="Did you mean 'phenotype'"):
        operant(path, subjects=tmp_path / "subjects.csv", between="fenotype")


def gonogo_rows():
    return [
        f"{subject},{session},{trial},{'go' if trial % 2 else 'nogo'},{int(trial % (session + 2) > 0)}"
        for subject in ("007", "7")
        for session in (1, 2)
        for trial in range(1, 9)
    ]


def test_the_fingerprint_follows_data_and_settings_but_not_rows_or_files(folder):
    rows = gonogo_rows()
    texts = {"all": rows, "back": rows[::-1], "one": rows[:8], "other": rows[8:], "less": rows[1:]}
    path = folder(**{name: "\n".join([TRIALS, *lines]) for name, lines in texts.items()})

    def fingerprint(*names, **options):
        return analyze("gonogo", [path / name for name in names], **options).study.fingerprint

    assert fingerprint("all") == fingerprint("back") == fingerprint("other", "one", "all")
    assert len({fingerprint("all"), fingerprint("less"), fingerprint("all", settings={"window": 4})}) == 3
    with pytest.raises(
        RiglineError, match="007 has more than one session 1, with different data: in all, less"
    ):
        fingerprint("all", "less")


def test_extra_columns_become_factors_or_stay_on_trials_and_overwrite_nothing(folder, tmp_path):
    rows = [f"{row},F,early,high,{n}" for n, row in enumerate(gonogo_rows())]
    path = folder(a="\n".join([f"{TRIALS},SEX,Phase,hit_rate,pupil", *rows]))
    tables = analyze("gonogo", path).tables
    first = tables["sessions"].select("sex", "phase", "hit_rate_given", "hit_rate").row(0)
    assert first == ("F", "early", "high", 0.75)
    assert tables["trials"]["pupil"].to_list() == [str(n) for n in range(32)]
    with pytest.raises(RiglineError, match="changes within a session"):
        analyze("gonogo", path, within="Pupil")

    (tmp_path / "trials.csv").write_bytes(to_csv(tables["trials"]))
    again = analyze("gonogo", tmp_path / "trials.csv").tables["sessions"]
    assert again.select("subject", "sex", "phase", "d_prime").equals(
        tables["sessions"]["subject", "sex", "phase", "d_prime"]
    )


@pytest.mark.parametrize(
    ("paradigm", "header", "cells"),
    [
        ("magazine", "cue,entries,percent_time,latency", "A+,1,20,3"),
        ("autoshaping", "presses,entries,press_latency,entry_latency", "1,1,2,3"),
        ("reversal", "choice,reward,correct_side", "A,1,A"),
    ],
)
def test_a_users_own_column_stays_with_its_trial(folder, paradigm, header, cells):
    path = folder(a=f"subject,trial,{header},pupil\na,2,{cells},wide\na,1,{cells},narrow\n")
    assert analyze(paradigm, path).tables["trials"].select("trial", "pupil").rows() == [
        (1, "narrow"),
        (2, "wide"),
    ]


def test_our_sessions_table_reads_back_without_those_that_do_not_count(folder, tmp_path):
    sessions = analyze("autoshaping", folder(a="ID,pavca_index\na,0.6\nb,-0.7\nc,0.1\n")).tables["sessions"]
    marked = sessions.with_columns(status=pl.Series(["complete", "aborted", "complete"]))
    (tmp_path / "sessions.csv").write_bytes(to_csv(marked))
    result = analyze("autoshaping", tmp_path / "sessions.csv")
    assert result.study.sessions.select("subject", "pavca_index").rows() == [("a", 0.6), ("c", 0.1)]
    assert result.study.left_out.select("subject", "status").rows() == [("b", "aborted")]


def test_settings_are_typed_as_their_fields_are():
    texts = read_pairs(["bin=60", "events=a,b", "lick=3", "bout-gap = 1.5", "latencies=a->b"], "--set")
    expected = {"bin": 60, "events": ["a", "b"], "lick": "3", "bout_gap": 1.5, "latencies": ["a->b"]}
    assert typed_settings(PARADIGMS.get("operant").settings, texts) == expected


def test_the_command_writes_a_report_and_prints_its_results(folder, rigline, tmp_path):
    path = folder(a=medpc(), junk="?", **{"lab.toml": ARRAYS})
    arguments = ["analyze", "operant", path, "--profile", path / "lab.toml", "--out", path / "out"]
    failed = rigline(*arguments, "--set", "binn=60", check=False)
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "Did you mean 'bin'" in failed.stderr
    done = rigline(*arguments, "--skip-bad", "--set", "bin=1000")
    assert "Press per minute: 0.06" in done.stdout
    assert "1 input skipped: junk" in done.stderr
    assert pl.read_csv(path / "out/bins.csv")["count"].to_list() == [2, 0, 0, 1]
    assert len(operant(path, skip_bad=True).study.exclusions) == 1


def test_a_real_days_file_gives_the_labs_counts(shared):
    sessions = read_sessions(shared / "data/medpc/townsend", profile=PROFILE)
    assert {s.subject: len(s.events) for s in sessions} == {
        "C6_01": 385,
        "C6_02": 707,
        "C6_03": 759,
        "C6_04": 655,
    }


def test_an_animal_that_stops_responding_early_counts_and_a_false_start_does_not(folder):
    files = {name: medpc(name, times=(10, 3000 + n)) for n, name in enumerate("abc")}
    result = operant(folder(**files, d=medpc("d", times=(5, 40)), e=medpc("e", times=(5, 41), minutes=1)))
    statuses = dict(result.tables["sessions"].select("subject", "status").rows())
    assert (statuses["d"], statuses["e"]) == ("complete", "aborted")
    assert "d session 1: its file may be cut off; The events span 40 s" in " ".join(result.study.notices)


def test_a_misspelt_event_is_refused_also_where_the_profile_names_no_paradigm(folder):
    profile = parse_profile(ARRAYS.replace('"press"', '"cue_on"').replace('"lick"', '"lever_pres"'), "lab")
    with pytest.raises(RiglineError, match="Did you mean 'lever_press'"):
        analyze("autoshaping", folder(a=medpc()), profile=profile)


@pytest.mark.parametrize(
    ("response", "absent"), [("lever_press", "magazine_in"), ("magazine_in", "lever_press")]
)
def test_autoshaping_names_a_response_that_no_session_has(folder, response, absent):
    data = folder(a=f"time,event\n1,cue_on\n2,{response}\n3,poke\n9,cue_off\n")
    said = [text for text in analyze("autoshaping", data).findings.results if text.startswith("No session")]
    assert [absent in text for text in said] == [True]


def test_magazine_says_when_it_assumes_the_cues_duration(folder):
    data = folder(a="subject,time,event\nr,20,cue_on\nr,22,magazine_in\nr,23,magazine_out\nr,90,reward\n")
    assert "took 10 s" in " ".join(analyze("magazine", data).study.notices)
    assert not analyze("magazine", data, settings={"cue_duration": 10}).study.notices


@pytest.mark.parametrize(
    ("go", "nogo", "settings", "noted"),
    [
        ("GO", "No-Go", {}, False),
        ("G", "NG", {}, False),
        ("1", "0", {}, True),
        ("TRUE", "FALSE", {}, True),
        ("0", "1", {"go_cues": ["0"], "nogo_cues": ["1"]}, False),
        ("8 kHz", "4 kHz", {"go_cues": ["8 khz"], "nogo_cues": ["4 khz"]}, False),
    ],
)
def test_a_labs_own_labels_for_go_and_no_go(folder, go, nogo, settings, noted):
    rows = f"a,1,1,{go},1\na,1,2,{go},1\na,1,3,{nogo},1\na,1,4,{nogo},0\n"
    result = analyze("gonogo", folder(a=f"{TRIALS}\n{rows}"), settings=settings)
    assert result.tables["sessions"].select("hit_rate", "false_alarm_rate").row(0) == (1, 0.5)
    assert bool(result.study.notices) == noted


def test_stimuli_numbered_1_and_2_are_not_guessed(folder):
    with pytest.raises(RiglineError, match=r"row 2.*go_cues"):
        analyze("gonogo", folder(a=f"{TRIALS}\na,1,1,1,1\na,1,2,2,0\n"))


def test_a_code_for_omissions_beside_two_sides(folder):
    rows = "subject,choice,reward,correct_side\na,1,1,1\na,0,{},1\na,1,0,2\na,2,1,2\n"
    sessions = analyze("reversal", folder(a=rows.format(0))).tables["sessions"]
    assert sessions.select("omissions", "win_stay").row(0) == (1, 1)
    with pytest.raises(RiglineError, match="more than two sides"):
        analyze("reversal", folder(a=rows.format(1)))


def test_csv_drops_float_noise_and_nothing_else():
    values = [10.009999999999996, 1 / 3, 2.5e-20, 1e300, None]
    written = pl.read_csv(to_csv(pl.DataFrame({"n": range(5), "x": values})))
    assert written["x"].to_list() == [10.01, *values[1:]]


def test_sessions_in_exponent_notation(folder):
    rows = "a,1.2E+01,1,go,1\na,2.000000000000000000e+00,1,go,0\n"
    sessions = analyze("gonogo", folder(a=f"{TRIALS}\n{rows}")).tables["sessions"]
    assert sessions.select("session", "hit_rate").rows() == [(2, 0), (12, 1)]
