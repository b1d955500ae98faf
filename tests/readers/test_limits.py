"""Small files that would take far more memory or time than their size suggests."""

import tracemalloc

import pytest

from benchmarks import oversized
from rigline.combined.plan import load_plan
from rigline.errors import InputError
from rigline.exports.lab import load_lab
from rigline.readers import read_bytes, read_file
from rigline.report.style import load_style
from rigline_cli.config import load_config

UNPACKED = "it takes more than the limit of 4 MiB when it is unpacked"
NESTED = "it is nested deeper than the limit of 32"


@pytest.mark.parametrize(
    ("write", "arguments", "cause"),
    [
        (oversized.mat5_numbers, [5], UNPACKED),
        (oversized.mat5_cells, [20_000], UNPACKED),
        (oversized.mat5, [oversized.nested(32)], NESTED),
        (oversized.mat73_numbers, [2**20], UNPACKED),
        (oversized.mat73_numbers, [1, 2**20], UNPACKED),
        (oversized.mat73_cells, [8, 5], UNPACKED),
        (oversized.mat73_cells, [1, 32], NESTED),
    ],
)
def test_a_mat_file_past_a_limit_is_not_called_damaged(tmp_path, monkeypatch, write, arguments, cause):
    monkeypatch.setattr("rigline.readers.limits.MAX_UNPACKED_BYTES", 4 * 2**20)
    write(tmp_path / "file", *arguments)
    with pytest.raises(InputError) as refused:
        read_file(tmp_path / "file")
    assert refused.value.cause == cause


def test_cells_that_refer_to_one_array_a_billion_times_are_refused(tmp_path):
    oversized.mat73_cells(tmp_path / "file", 8, 10)
    with pytest.raises(InputError, match="192 MiB when it is unpacked"):
        read_file(tmp_path / "file")


def test_a_trial_of_too_many_events_is_refused_before_they_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr("rigline.readers.limits.MAX_EVENTS", 100_000)
    oversized.mat5(tmp_path / "file", oversized.bpod_trial(100_001))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="100,000 events"):
            read_file(tmp_path / "file")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 6 * 800_000  # A few copies of the numbers. A list of the events takes 12 times their size.


def test_a_small_mat_file_cannot_hold_millions_of_events(tmp_path):
    oversized.mat5(tmp_path / "file", oversized.bpod_trial(1_100_000))
    with pytest.raises(InputError, match="events for a file of its size"):
        read_file(tmp_path / "file")


@pytest.mark.parametrize("load", [load_plan, load_lab, load_style, load_config])
def test_no_toml_file_may_have_a_key_of_very_many_parts(tmp_path, load):
    (tmp_path / "file.toml").write_text("a." * 5000 + "a = 1")
    with pytest.raises(InputError, match="nested too deeply"):
        load(tmp_path / "file.toml")


def test_short_rows_under_a_wide_header_count_as_full_ones():
    header = "time,event" + "".join(f",c{n}" for n in range(998))
    with pytest.raises(InputError, match="100,000,000 cells"):
        read_bytes(f"{header}\n".encode() + b"1,a\n" * 100_001, "file")
