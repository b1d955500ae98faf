"""The writers as a notebook uses them."""

import zipfile
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest

from rigline.analysis import analyze
from rigline.errors import RiglineError
from rigline.exports import Spool, export_study, write_export
from rigline.exports.nwb_subject import subject_facts


def spooled(folder, **columns):
    spool = Spool(folder)
    spool.add("autoshaping", {"sessions": pl.DataFrame({"status": "complete", **columns})}, ["dose"])
    return spool


def test_no_text_becomes_a_formula_a_number_a_link_or_markup(tmp_path):
    names = ["=1+1", "{=1+1}", "<b>", "<r>&</r>", "007", "1e5", "mailto:a", "@x", "Mäuschen"]
    write_export(spooled(tmp_path, subject=names), "xlsx", tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx")["sessions"]["B"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(n, "s", None) for n in names]


def test_one_row_more_than_excel_holds_is_refused(tmp_path):
    spool = spooled(tmp_path, session=pl.int_range(1_048_576, eager=True))
    with pytest.raises(RiglineError, match=r"1,048,576 rows .* holds 1,048,575\. .* CSV or Parquet"):
        write_export(spool, "xlsx", tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("factor", "cause"), [("dose", "changes from session to session for R1"), ("dos", "'dose'")]
)
def test_prism_groups_need_a_factor_of_the_animal(tmp_path, factor, cause):
    spool = spooled(tmp_path, subject=["R1", "R1"], session=[1, 2], dose=["low", "high"], presses=[1, 2])
    with pytest.raises(RiglineError, match=cause):
        write_export(spool, "prism", tmp_path / "a.xlsx", [factor])


def test_a_study_from_a_table_is_exported_but_has_no_start_for_nwb(tmp_path):
    (table := tmp_path / "rats.csv").write_text(
        "subject,session,trial,presses,entries,press_latency,entry_latency\nR1,1,1,3,0,2,8\nR2,1,1,0,1,8,4\n"
    )
    study = analyze("autoshaping", table).study
    export_study(study, "csv", tmp_path / "a.zip")
    sessions = pl.read_csv(zipfile.ZipFile(tmp_path / "a.zip").read("sessions.csv"))
    assert sessions["response_bias"].to_list() == [1, -1]
    with pytest.raises(RiglineError, match=r"NWB needs a session's start.*R1 session 1"):
        export_study(study, "nwb", tmp_path / "b.zip")


@pytest.mark.parametrize(
    ("factors", "name", "value"),
    [
        ({"age": "12 weeks"}, "age", "P12W"),
        ({"Age": "3mo"}, "age", "P3M"),
        ({"age": "P90D/P120D"}, "age", "P90D/P120D"),
        ({"age": "12"}, "age", None),
        ({"age": "P"}, "age", None),
        ({"date of birth": "2026-02-01 00:00:00", "age": "1 year"}, "age", "P28D"),
        ({"dob": "01/02/2026"}, "age", None),
        ({"dob": "2027-01-01"}, "age", None),
        ({"sex": "Male"}, "sex", "M"),
        ({"sex": "1"}, "sex", None),
        ({"species": "Mouse"}, "species", "Mus musculus"),
        ({"species": "Mesocricetus auratus"}, "species", "Mesocricetus auratus"),
        ({"species": "deer mouse"}, "species", None),
        ({"species": "Wistar rats"}, "species", None),
        ({"species": "guinea pig"}, "species", None),
        ({"sex": "Females"}, "sex", "F"),
    ],
)
def test_an_animals_facts_are_read_or_missing_but_never_guessed(factors, name, value):
    assert getattr(subject_facts(factors, datetime(2026, 3, 1, 9, tzinfo=UTC)), name) == value
