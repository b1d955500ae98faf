"""Days, phases and treatments in the shared comparison, and what it says of them."""

import numpy as np
import polars as pl
import pytest
from scipy import stats as scipy

from rigline import analyze
from rigline.report.answers import leading_answer
from rigline.report.blocks import with_blocks
from rigline.report.comparisons import compare_blocks
from rigline.report.document import Figure
from rigline.report.pooled import compare_pooled, pool_sessions
from rigline.study import Design, Settings, Study

Y = {"y": "Presses"}


def study_of(values, first_day=1, columns=None, **design):
    """Animals by days, with NaN for a missed day. The first half of the animals are group a."""
    animal, day = np.nonzero(~np.isnan(values))
    table = pl.DataFrame(
        {
            "subject": [f"r{a}" for a in animal],
            "session": day + first_day,
            "group": ["ab"[int(2 * a >= len(values))] for a in animal],
            "y": values[animal, day],
            **{name: list(map(level, animal, day)) for name, level in (columns or {}).items()},
        }
    )
    tables = {"sessions": table, "subjects": table.select("subject", "group").unique(maintain_order=True)}
    factors = [name for name in columns or () if name != "phase"]
    return Study(
        paradigm="test",
        settings=Settings(),
        tables=tables,
        fingerprint="",
        design=Design(**design),
        factors=factors,
    )


def noise(animals, days):
    random = np.random.default_rng(0)
    return 3 * random.normal(size=(animals, 1)) + random.normal(size=(animals, days))


def figures(findings):
    return [block for section in findings.sections for block in section.blocks if isinstance(block, Figure)]


def p_of(findings, effect, measure="y"):
    return findings.tables["anova"].filter(measure=measure, effect=effect)["reported_p"].item()


def test_groups_that_lack_different_days_show_no_interaction(shared, tmp_path):
    trials = pl.read_csv(shared / "data/tables/prl-metha/trials.csv", infer_schema=False)
    lost = pl.concat_str("group", "session").is_in(["S13", "T19"])
    wins = trials.filter(~lost).select("subject", "group", "session", "reward")
    wins.write_csv(tmp_path / "wins.csv")
    result = analyze("table", tmp_path / "wins.csv", measures="reward", between="group")
    assert p_of(result.findings, "group:block", "reward") > 0.05
    assert any("session 13 and 19" in notice for notice in result.findings.notices)
    assert set(figures(result.findings)[0].data["block"]) == set(range(11, 21))


@pytest.mark.parametrize(("size", "expected"), [(1, [11, 13, 14, 15]), (2, [1, 2, 2, 3])])
def test_a_missed_day_moves_no_other(size, expected):
    values = noise(3, 5)
    values[0, 1] = np.nan
    study = study_of(values, first_day=11, block=size)
    assert with_blocks(study, study.sessions).filter(subject="r0")["block"].to_list() == expected


def test_a_missed_day_moves_no_other_within_a_crossovers_level():
    values = noise(4, 6)
    values[0, 1] = np.nan
    study = study_of(values, columns={"dose": lambda a, d: "xy"[(a + d // 3) % 2]}, within=("dose",))
    assert with_blocks(study, study.sessions).filter(subject="r0")["block"].to_list() == [1, 3, 1, 2, 3]


def test_a_latin_squares_dose_is_tested_unless_pooled():
    values, columns = noise(6, 2), {"dose": lambda a, d: "xy"[(a + d) % 2]}
    by_dose = np.array([row[:: -1 if a % 2 else 1] for a, row in enumerate(values)])
    findings = compare_blocks(study_of(values, columns=columns), Y)
    assert findings.tables["anova"]["effect"].to_list() == ["dose"]
    assert p_of(findings, "dose") == pytest.approx(scipy.ttest_rel(*by_dose.T).pvalue)
    pooled = compare_blocks(study_of(values, columns=columns, pool=("dose",)), Y)
    assert pooled.tables["anova"]["effect"].to_list() == ["block"]


def test_drug_days_stay_out_of_the_training_curve():
    values = noise(6, 4)
    findings = compare_blocks(
        study_of(values, columns={"dose": lambda a, d: "xy"[(a + d) % 2] if d > 1 else None}), Y
    )
    assert findings.tables["anova"]["effect"].to_list() == ["block", "dose"]
    assert p_of(findings, "block") == pytest.approx(scipy.ttest_rel(*values.T[:2]).pvalue)
    assert leading_answer(findings).factor == "dose"
    assert not findings.exclusions


def test_each_phase_is_followed_from_its_own_start():
    values = noise(6, 5)
    values[:3, 4] = np.nan
    phases = {"phase": lambda a, d: "extinction" if d >= 2 + (a >= 3) else "training"}
    findings = compare_blocks(study_of(values, columns=phases), Y)
    tested = findings.tables["anova"].select("measure", "effect").rows()
    assert tested == [("y", "block"), ("y_extinction", "block"), ("y", "phase")]
    extinction = np.concatenate([values[:3, 2:4], values[3:, 3:]])
    assert p_of(findings, "block", "y_extinction") == pytest.approx(scipy.ttest_rel(*extinction.T).pvalue)


def test_groups_curves_carry_errors_between_animals_and_the_text_says_so():
    values = noise(8, 3)
    findings = compare_blocks(study_of(values, between=("group",)), Y)
    assert figures(findings)[0].data["se"].to_list() == pytest.approx(
        scipy.sem(values.reshape(2, 4, 3), axis=1).ravel()
    )
    text = " ".join([*findings.results, *findings.methods])
    assert "group × session" in text
    assert "between animals" in text
    assert not any(word in text for word in ("block", "Cousineau", "mixed model"))


def test_the_answer_has_welchs_interval_and_hedges_g():
    values = noise(10, 2) + np.repeat([0, 12], 5)[:, None]
    findings = compare_blocks(study_of(values, between=("group",)), Y)
    low, high = values.mean(axis=1).reshape(2, 5)
    welch, answer = scipy.ttest_ind(high, low, equal_var=False), leading_answer(findings)
    assert (answer.low, answer.high, answer.p) == pytest.approx((*welch.confidence_interval(), welch.pvalue))
    sd = np.sqrt((low.var(ddof=1) + high.var(ddof=1)) / 2)
    assert answer.hedges_g == pytest.approx((high.mean() - low.mean()) / sd * (1 - 3 / 31))
    assert answer.text.startswith("Presses differed by group")


def test_every_printed_p_is_in_the_table_of_reported_tests():
    values = noise(6, 3) + 4 * (np.add(*np.indices((6, 3))) % 3)
    values[0, 0] = np.nan
    findings = compare_blocks(study_of(values, columns={"dose": lambda a, d: "xyz"[(a + d) % 3]}), Y)
    text = " ".join(findings.results)
    assert text.count("p = ") + text.count("p < ") == len(findings.tables["reported_tests"]) == 4


@pytest.mark.parametrize(
    ("dose", "cautioned"),
    [
        (lambda a, d: "01"[int(d == 3)], True),
        (lambda a, d: "01"[int(d >= 2 + a % 2)], True),  # All have the drug last, but start it on two days.
        (lambda a, d: "01"[(a + d) % 2], False),
    ],
)
def test_a_drug_day_or_order_that_all_animals_share_may_be_only_their_learning(dose, cautioned):
    study = study_of(noise(8, 4) + np.arange(4), columns={"dose": dose})
    answer = leading_answer(compare_blocks(study, Y), factor="dose")
    assert any("a change over the sessions" in caution for caution in answer.cautions) == cautioned
    assert " for dose 1" in answer.text
    pooled = compare_pooled(pool_sessions(study, study.sessions, Y), Y, name="pooled", title="Pooled")
    assert not leading_answer(pooled, factor="dose").cautions
