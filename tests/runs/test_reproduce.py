"""The released bundle, edited to stand for results that an older method gave."""

import io
import zipfile
from pathlib import Path

import polars as pl
from typer.testing import CliRunner

from rigline.paradigms import PARADIGMS
from rigline.runs import corrections
from rigline.runs.bundle import Bundle
from rigline.runs.corrections import MethodCorrection
from rigline.runs.reproduce import reproduce
from rigline_cli.main import build_app

RELEASED = Path(__file__).parents[1] / "stored/v0.1.0/bundle.zip"
SUBJECTS = "results/classify/subjects.parquet"


def edited(folder, change, keep_other_results=True):
    with zipfile.ZipFile(RELEASED) as source, zipfile.ZipFile(folder / "bundle.zip", "w") as copy:
        for name in source.namelist():
            if name == SUBJECTS:
                change(pl.read_parquet(source.read(name))).write_parquet(table := io.BytesIO())
                copy.writestr(name, table.getvalue())
            elif keep_other_results or not name.startswith("results/"):
                copy.writestr(name, source.read(name))
    return folder / "bundle.zip"


def test_new_tables_and_columns_are_no_difference(tmp_path):
    again = reproduce(edited(tmp_path, lambda table: table.drop("label_fixed"), keep_other_results=False))
    assert (again.differences, again.corrections) == ([], [])


def test_a_lost_column_is_a_difference(tmp_path):
    again = reproduce(edited(tmp_path, lambda table: table.with_columns(old=1)))
    assert again.differences == ["classify/subjects: it no longer has the columns old"]


def test_only_later_corrections_of_the_table_that_differs_are_named(tmp_path, monkeypatch):
    _, version = Bundle(RELEASED).manifest.inputs.versions
    declared = [
        MethodCorrection("autoshaping", version + 1, ("classify/*",), "This one."),
        MethodCorrection("autoshaping", version, ("classify/*",), "Too early."),
        MethodCorrection("autoshaping", version + 1, ("classify/cutoffs",), "Another table."),
        MethodCorrection("gonogo", version + 1, ("classify/*",), "Another paradigm."),
    ]
    monkeypatch.setattr(corrections, "CORRECTIONS", declared)
    bundle = edited(tmp_path, lambda table: table.with_columns(label_fixed=pl.lit("none")))
    done = CliRunner().invoke(build_app(), ["reproduce", str(bundle)])
    assert done.exit_code == 1
    assert [line for line in done.output.splitlines() if "Corrected" in line] == [
        "Corrected since then: This one."
    ]


def test_no_correction_is_ahead_of_its_paradigms_version():
    assert all(each.version <= PARADIGMS.get(each.paradigm).version for each in corrections.CORRECTIONS)


def test_a_released_bootstrap_draws_the_same_resamples_though_a_column_was_renamed():
    """Rigline 0.1.0 made this bundle, from three simulated rats."""
    again = reproduce(Path(__file__).with_name("magazine-bootstrap-0.1.0.zip"))
    assert "bootstrap/bootstrap" in again.tables
    assert again.differences == []
