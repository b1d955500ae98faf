"""`rigline align` and `rigline export` on a MED-PC file of two rats, read back with other programs."""

import warnings
import zipfile

import h5py
import numpy as np
import openpyxl
import polars as pl
import pytest
from typer.testing import CliRunner

from rigline.errors import RiglineError
from rigline.exporting import export_files
from rigline_cli.main import build_app
from tests.readers.test_tracks import XT

PROFILE = """
paradigm = "autoshaping"
timezone = "UTC"
arrays = [{ values = "B", layout = "code_time", multiplier = 10000 }]
[events]
1 = "lever_press:CS+"
2 = "lever_press:CS-"
5 = "cue_on:CS+"
6 = "cue_off:CS+"
8 = "sync"
"""
LAB = """
institution = "A university"
experimenter = "Lastname, Firstname"
experiment_description = "Autoshaping with photometry."
keywords = ["sign-tracking"]
species = "rat"
"""
ONSETS = np.array([30.0, 100, 190, 260])


def pulses_of(rat):
    return np.cumsum(np.random.default_rng(rat).uniform(1, 9, 60)).round(2)


def session_of(rat):
    events = [(8, pulses_of(rat)), (5, ONSETS), (6, ONSETS + 10), (1, ONSETS[:rat] + 2), (2, [50])]
    values = [f"{code * 10000 + time:.3f}" for time, code in sorted((t, c) for c, ts in events for t in ts)]
    header = f"Start Date: 03/02/26\nEnd Date: 03/02/26\nSubject: R{rat}\nBox: {rat}\n"
    header += "Start Time: 09:00:00\nEnd Time: 09:06:00\nMSN: PavCA\nB:\n"
    return header + "".join(f"{at:6d}: {' '.join(values[at : at + 5])}\n" for at in range(0, len(values), 5))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "day1.txt").write_text("File: day1\n\n" + "\n".join(map(session_of, (1, 2))))
    (tmp_path / "p.toml").write_text(PROFILE)
    (tmp_path / "lab.toml").write_text(LAB)
    (tmp_path / "rats.csv").write_text(
        "subject,sex,dob,weight\nR1,F,2025-12-02,251\nR2,M,2025-12-02,0.4 kg\n"
    )
    (tmp_path / "ttl").mkdir()
    for rat in (1, 2):
        np.savetxt(tmp_path / f"ttl/day1_R{rat}.csv", pulses_of(rat) + 100 * rat)
    return tmp_path


def run(line):
    result = CliRunner().invoke(build_app(), [*line.split(), "--profile", "p.toml"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_align_finds_whose_pulses_they_are_and_moves_events_trials_and_values(folder):
    values = {"subject": "R2", "trial": [1, 2, 3, 4], "value": [0.0, 0.1, 0.2, 0.3]}
    days = [pl.DataFrame({**values, "session": day, "onset": ONSETS + 7 - day}) for day in (1, 7)]
    pl.concat([days[0].with_columns(value=9.0), days[1]]).write_csv("values.csv")
    assert "R2: 60 pulses matched" in run(
        "align day1.txt --sync sync --to ttl/day1_R2.csv --values values.csv --out a"
    )
    assert pl.read_csv("a/alignment.csv").row(0)[:4] == pytest.approx((60, 200, 0, 0), abs=1e-3)
    events, trials = pl.read_csv("a/events.csv"), pl.read_csv("a/trials.csv")
    assert events.columns == ["subject", "session", "time", "event", "label"]
    assert events.filter(event="lever_press", label="CS+")["time"].to_list() == [232, 302]
    assert trials.select("onset", "value").rows() == [(230, 0), (300, 0.1), (390, 0.2), (460, 0.3)]
    assert "Residual (ms)" in (folder / "a/alignment.svg").read_text()


def test_values_are_read_as_a_spreadsheet_saves_them(folder):
    rows = [f"r2;1;{trial};{onset:.0f},0;0,{trial}5;{trial % 2};NA" for trial, onset in enumerate(ONSETS, 1)]
    (folder / "values.csv").write_text(
        "\n".join(["Subject;Session;Trial;Onset;Q;Laser;Note", *rows]), "utf-16"
    )
    run("align day1.txt --sync sync --to ttl/day1_R2.csv --values values.csv --out a")
    trials = pl.read_csv("a/trials.csv", infer_schema=False)
    assert trials["Q", "Laser", "Note"].rows()[:2] == [("0.15", "1", None), ("0.25", "0", None)]


def test_a_refused_alignment_writes_nothing(folder):
    np.savetxt("other.csv", pulses_of(3))
    with pytest.raises(RiglineError, match=r"(?s)R1.*another session.*R2"):
        run("align day1.txt --sync sync --to other.csv --out a")
    with pytest.raises(RiglineError, match="Did you mean 'sync'"):
        run("align day1.txt --sync synk --to other.csv --out a")
    assert not (folder / "a").exists()


def test_the_tables_formats_agree():
    for target in (
        "csv --out csv",
        "parquet --out p.zip",
        "xlsx --out a.xlsx",
        "prism --between sex --out p.xlsx",
    ):
        run(f"export {target} day1.txt --subjects rats.csv")
    sessions = pl.read_csv("csv/sessions.csv")
    assert sessions.select("subject", "sex", "presses").rows() == [("R1", "F", 1), ("R2", "M", 2)]
    assert pl.read_parquet(zipfile.ZipFile("p.zip").read("events.parquet")).equals(
        pl.read_csv("csv/events.csv")
    )
    assert len(pl.read_csv("csv/events.csv")) == 2 * (60 + 8 + 1) + 3
    assert openpyxl.load_workbook("a.xlsx")["trials"].max_row == 9
    assert list(openpyxl.load_workbook("p.xlsx")["presses"].values) == [
        ("presses", "F", "M"),
        ("session", "R1", "R2"),
        (1, 1, 2),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("csv --out day1.txt", "its own input"),
        ("csv --out ttl", "is there already"),
        ("csv --out a.csv", r"ends in \.zip"),
        ("nwb --out a.nwb", "holds one session"),
        ("nwb --out a --lab p.toml", "paradigm: there is no such key"),
        ("csv --out a --sync sync --to ttl/day1_R1.csv", "R2 in day1.txt cannot be aligned"),
        ("cvs --out a", "Did you mean 'csv'"),
    ],
)
def test_an_export_that_would_mislead_or_harm_is_refused(line, cause):
    with pytest.raises(RiglineError, match=cause):
        run(f"export {line} day1.txt")


def test_aligned_nwb_passes_dandis_checks_and_opens_in_pynapple(folder):
    from nwbinspector import Importance, inspect_nwbfile, load_config

    with warnings.catch_warnings(action="ignore"):
        import pynapple
    # The photometer pauses for 3 s between the pulses on either side of R1's press on the other lever.
    np.savetxt("ttl/day1_R1.csv", pulses_of(1) + 100 - 3 * (pulses_of(1) > 50))
    run("export nwb day1.txt --subjects rats.csv --lab lab.toml --sync sync --to ttl --out nwb")
    first, second = sorted((folder / "nwb").glob("*.nwb"))
    level = Importance.BEST_PRACTICE_VIOLATION
    assert list(inspect_nwbfile(second, config=load_config("dandi"), importance_threshold=level)) == []
    data = pynapple.load_file(str(second))
    try:
        assert data["cue_on"].t.tolist() == data["trials"].start.tolist() == [230, 300, 390, 460]
        assert (data["lever_press_CS+"].t.tolist(), list(data["trials"].presses)) == (
            [232, 302],
            [1, 1, 0, 0],
        )
        with warnings.catch_warnings(action="ignore"):  # pynapple warns of any series with one time.
            assert data["lever_press_CS-"].t.tolist() == [250]
        file = data.nwb
        assert file.events["cue_on"]["rig_time"][:].tolist() == ONSETS.tolist()
        assert (file.session_start_time - file.timestamps_reference_time).total_seconds() == 200
        assert (file.institution, file.experimenter) == ("A university", ("Lastname, Firstname",))
        assert (file.subject.species, file.subject.age, file.subject.weight) == (
            "Rattus norvegicus",
            "P90D",
            "0.4 kg",
        )
    finally:
        data.close()
    data = pynapple.load_file(str(first))
    try:
        assert data["trials"].start.tolist() == [130, 197, 287, 357]
        assert data["cue_on_CS+"].t.tolist() == [130, 197, 287, 357]
        assert data.nwb.processing["behavior"]["unaligned_events"]["rig_time"][:].tolist() == [50]
    finally:
        data.close()


def test_a_trial_keeps_its_length_when_the_next_has_no_aligned_time():
    # The photometer starts 40 s late, and loses 3 s around the second trial's onset.
    np.savetxt("ttl/day1_R1.csv", (pulses_of(1) - 40 - 3 * (pulses_of(1) > 100))[pulses_of(1) > 40])
    run("export nwb day1.txt --sync sync --to ttl --out nwb")
    with h5py.File("nwb/sub-R1_task-autoshaping_ses-1.nwb") as file:
        trials = file["intervals/trials"]
        assert trials["start_time"][:].tolist() == [-10, 147, 217]
        assert trials["stop_time"][:2] == pytest.approx([60, 217], abs=1e-4)


def test_of_files_with_one_name_the_one_whose_pulses_match_is_taken(folder):
    (folder / "ttl/other").mkdir()
    np.savetxt("ttl/other/day1_R1.csv", pulses_of(3))
    run("export csv day1.txt --sync sync --to ttl --out csv")
    assert pl.read_csv("csv/sessions.csv")["clock_offset"].to_list() == [100, 200]


def test_two_days_on_one_schedule_cannot_both_take_one_days_pulses(folder):
    (folder / "a.txt").write_text(session_of(1))
    (folder / "b.txt").write_text(session_of(1).replace("03/02", "03/03").replace("20050.0", "20051.0"))
    with pytest.raises(RiglineError, match="fit both R1, session 1 and R1, session 2"):
        run("export csv a.txt b.txt --sync sync --to ttl/day1_R1.csv --out csv")


def test_a_table_of_trials_is_exported_with_its_own_columns(folder):
    rows = ["M1,1,1,go,1,a", "M1,1,2,go,0,b", "M1,1,3,nogo,0,a", "M1,1,4,nogo,0,b"]
    (folder / "t.csv").write_text("\n".join(["subject,session,trial,stimulus,response,laser", *rows, ""]))
    with pytest.raises(RiglineError, match="--paradigm"):
        export_files("csv", "t.csv", "csv")
    export_files("csv", "t.csv", "csv", paradigm="gonogo")
    assert pl.read_csv("csv/sessions.csv").select("subject", "hits", "misses").rows() == [("M1", 1, 1)]
    assert pl.read_csv("csv/trials.csv")["laser"].to_list() == list("abab")


def test_a_paradigm_that_is_given_comes_before_the_profiles():
    run("export csv day1.txt --paradigm operant --out csv")
    assert pl.read_csv("csv/sessions.csv")["events"].to_list() == [10, 11]


def test_sync_pulses_under_any_spelling_stay_out_of_the_measures(folder):
    names = ["sync", "rsync", "SyncPulse", "TTL-sync", "camera sync", "camSync", "SYNC_2", "async", "Syncope"]
    (folder / "m1.csv").write_text("time,event\n" + "".join(f"{at},{n}\n" for at, n in enumerate(names, 1)))
    export_files("csv", "m1.csv", "csv")
    assert (pl.read_csv("csv/sessions.csv")["events"].item(), len(pl.read_csv("csv/events.csv"))) == (2, 9)


def test_the_notes_say_that_a_tracks_positions_are_left_out(folder):
    (folder / "track.csv").write_text(XT.replace("3/4/", "3/24/"))
    assert any("positions of a track" in note for note in export_files("csv", "track.csv", "csv"))
