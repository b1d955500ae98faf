import polars as pl
import pytest

from rigline.study import Design, Settings, Study
from rigline.study.conditions import split_by_condition, training_sessions, varying_factors


def study_of(*animals, column="dose", **design):
    """Each animal is spelt with a letter for each session's level, and a dot for a blank."""
    rows = [
        (f"r{animal}", session, None if level == "." else level)
        for animal, levels in enumerate(animals)
        for session, level in enumerate(levels, 1)
    ]
    sessions = pl.DataFrame(rows, {"subject": str, "session": int, column: str}, orient="row")
    tables = {"sessions": sessions, "subjects": sessions.select("subject").unique(maintain_order=True)}
    factors = [] if column == "phase" else [column]
    return Study(
        paradigm="",
        settings=Settings(),
        tables=tables,
        fingerprint="",
        factors=factors,
        design=Design(**design),
    )


@pytest.mark.parametrize(
    ("animals", "options", "varies"),
    [
        (["sd", "ds"], {}, True),
        (["..d", "..d"], {}, True),
        (["m..", "f.."], {"column": "sex"}, False),
        (["ab", "aa", "aa", "bb", "bb"], {"column": "group"}, False),
        (["ab", "aa", "aa", "aa", "aa"], {"column": "phase"}, True),
        (["ab", "ba"], {"column": "body weight (g)"}, False),
        (["ab", "ba"], {"column": "dosage"}, True),
        (["ab", "ba"], {"column": "box", "within": ("box",)}, True),
        (["..d", "..d", *["..."] * 8], {}, True),
        (["..d", *["..."] * 9], {}, False),
        (["..d", "..d", *["..."] * 8], {"column": "batch"}, False),
        (["aab", "aab", *["aaa"] * 8], {"column": "laser"}, True),
        (["aab", "aab", *["aaa"] * 4, *["bbb"] * 4], {"column": "group"}, False),
        ([".mm", ".mm", *["mmm"] * 8], {"column": "sex"}, False),
        (["abcde", "fghij"], {}, False),
        (["abcdefghi"] * 3, {}, True),
        (["abc", "def", "ghi"] * 2, {"column": "drug"}, True),
        (["abc", "def", "ghi"] * 2, {"column": "dose volume"}, False),
        (["abcdefghi", "bcdefghia", "cdefghiab"], {"column": "odour"}, True),
        (["abcdefghi", "abcdfghi", "abcdefghi"], {"column": "run"}, False),
        (["abcdefghi" * 2] * 3, {"column": "step"}, False),
        (["abcdefghi" * 2, "abcdefghi" * 2, "bcdefghiabcdefghi"], {"column": "step"}, False),
        (["abcdefghiajk"], {"column": "pellets"}, False),
        (["aabcccdeb", "fgghiiiaf", "ddcbhheea"], {"column": "pellets"}, False),
        (["sd", "ds"], {"pool": ("dose",)}, False),
    ],
)
def test_treatments_and_phases_vary_and_records_do_not(animals, options, varies):
    assert varying_factors(study_of(*animals, **options)) == [options.get("column", "dose")] * varies


@pytest.mark.parametrize(
    ("animals", "days"),
    [
        (["...sd", "...ds"], [3, 3]),
        (["bbdb", "bbdb"], [2, 2]),
        (["ssdd", "ddss"], [0, 0]),
        (["..sd", "..sd", "..ds", "sd"], [2, 2, 2, 0]),
        (["aat", "bbt"], [2, 2]),
    ],
)
def test_training_ends_where_a_treatment_first_changes(animals, days):
    kept = training_sessions(study_of(*animals))["subject"].to_list()
    assert [kept.count(f"r{animal}") for animal in range(len(animals))] == days


def test_conditions_come_in_order_with_their_own_sessions_and_animals():
    found = split_by_condition(study_of(".sd", ".s"))
    assert [each.levels["dose"] for each in found] == [None, "s", "d"]
    assert found[2].study.sessions["subject", "session"].rows() == [("r0", 3)]
    assert found[2].study.subjects["subject"].to_list() == ["r0"]
