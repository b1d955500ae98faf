from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from rigline.analysis import analyze
from rigline.errors import RiglineError
from rigline.paradigms.gonogo import PARADIGM
from rigline.report.document import Figure

PROFILES = Path(__file__).parents[2] / "real_profiles"
COUNTS = ["hits", "misses", "correct_rejections", "false_alarms", "probes"]


def figures(analysis):
    blocks = [block for section in analysis.findings.sections for block in section.blocks]
    return {block.name: block for block in blocks if isinstance(block, Figure)}


def test_trial_tables_give_the_labs_rates_through_the_command(rigline, shared, tmp_path):
    folder = shared / "data/tables/gonogo-hoang"
    rigline("analyze", "gonogo", folder / "trials.csv", "--with", "intervals", "--out", tmp_path)
    lab = pl.read_csv(folder / "lab_results.csv")
    assert_frame_equal(pl.read_csv(tmp_path / "sessions.csv").select(lab.columns), lab, rel_tol=1e-9)
    assert len(pl.read_csv(tmp_path / "trials.csv")) == 7866
    assert len(pl.read_csv(tmp_path / "intervals.csv")) == 5 * (2 + 3 + 4)
    drawn = {path.stem for path in tmp_path.glob("figures/*.svg")}
    assert {"roc_path", "roc_thirds", "simulated_thirds", "fits_over_data"} <= drawn


@pytest.mark.parametrize("scoring", ["rig", "licks"])
def test_the_rigs_verdicts_and_its_licks_both_give_the_labs_counts(shared, scoring):
    profile = PROFILES / "gonogo-wilbrecht.toml"
    files = shared / "data/tables/gonogo-wilbrecht"
    tables = analyze("gonogo", files, profile=profile, settings={"scoring": scoring}).tables
    assert tables["sessions"].select(COUNTS).row(0) == (170, 1, 120, 73, 42)
    assert tables["trials"]["licks"].sum() == 2795


def test_a_response_that_is_a_state_gives_the_labs_counts(shared):
    profile = PROFILES / "larkum-schutte.toml"
    study = analyze("gonogo", shared / "data/bpod/larkum-schutte", profile=profile).study
    assert study.sessions.select(COUNTS).rows() == [
        (22, 93 - 22, 57 - 11, 11, 0),
        (75, 93 - 75, 57 - 12, 12, 0),
    ]
    assert len(study.left_out) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Mouse;Trial;Trial type;Licked\nm1;3;No-Go;no\nm1;1;S+;yes\nm1;2;S-;yes\nm1;4;GO;no\n",
        "subject,outcome\nm1,Hit\nm1,FA\nm1,correct rejection\nm1,miss\n",
    ],
)
def test_tables_as_labs_spell_them(tmp_path, text):
    (tmp_path / "trials.csv").write_text(text)
    trials = analyze("gonogo", tmp_path).tables["trials"]
    assert trials["outcome"].to_list() == ["hit", "false_alarm", "correct_rejection", "miss"]


def test_an_unknown_stimulus_is_refused_by_row(tmp_path):
    (tmp_path / "trials.csv").write_text("subject,stimulus,response\nm1,go,1\nm1,tone,0\n")
    with pytest.raises(RiglineError, match="row 3: stimulus is 'tone'"):
        analyze("gonogo", tmp_path)


@pytest.mark.parametrize(
    "rows",
    [
        ["m1,go,1,0.1"],
        ["m1,probe,1,"],
        ["m1,go,0,3"] * 40,
        ["m1,go,1,"] * 40,
        ["m1,go,0,"] * 12 + ["m2,nogo,1,5"],
    ],
)
def test_sessions_with_little_in_them_still_give_a_report(tmp_path, rows):
    (tmp_path / "trials.csv").write_text("\n".join(["subject,stimulus,response,first_lick", *rows]))
    analysis = analyze("gonogo", tmp_path)
    assert analysis.tables["sessions"]["d_prime"].is_null().all()
    assert "Discrimination" in analysis.write(tmp_path / "out").read_text()


def test_satiated_against_deprived_sessions_from_licks(tmp_path):
    """A satiated session is a deprived one without its first 25 rewards."""
    settings = PARADIGM.settings()
    for state, day in (("deprived", 8), ("satiated", 9)):
        rows = []
        for animal in range(6):
            events = PARADIGM.simulate(animal, day, settings)
            start = events.times_of("reward")[25] if state == "satiated" else 0
            events = events.take(events.times > start)
            names = [events.names[code] for code in events.codes]
            rows.append(
                pl.DataFrame(
                    {"subject": f"m{animal}", "day": day, "time": events.times / 1e6, "event": names}
                )
            )
        pl.concat(rows).write_csv(tmp_path / f"{state}.csv")
    profile = tmp_path / "rig.toml"
    profile.write_text("[factors]\nstate = { field = 'file', pattern = 'satiated|deprived' }")

    analysis = analyze("gonogo", tmp_path, profile=profile, within="state")
    p = {
        (measure, effect): p
        for measure, effect, p in analysis.tables["anova"]["measure", "effect", "p"].rows()
    }
    assert p["criterion", "state"] < 0.01
    assert p["lick_frequency_by_third", "third:state"] < 0.01
    peaks = analysis.tables["first_lick_peaks"].filter(outcome="hit")
    assert peaks.filter(group="deprived", third="initial")["peak_latency"].item() < 0.2
    assert peaks.filter(group="satiated", third="final")["peak_latency"].item() > 0.5
    raster = figures(analysis)["lick_raster"].data.filter(pl.col("time") < 0.5, subject="m0", session=8)
    assert len(raster) == analysis.tables["trials"].filter(subject="m0", session=8)["buffer_licks"].sum()
    assert any("had no response" in reason for reason in analysis.tables["exclusions"]["reason"])


def test_the_answer_names_a_session_whose_d_prime_is_0_for_want_of_any_response(tmp_path):
    outcomes = {"keen": ["hit", "hit", "FA", "CR"], "asleep": ["miss", "CR"], "shy": ["hit", "miss", "CR"]}
    rows = [(subject, 1, outcome) for subject, own in outcomes.items() for outcome in own * 4]
    pl.DataFrame(rows, ["subject", "session", "outcome"], orient="row").write_csv(tmp_path / "trials.csv")
    cautions = analyze("gonogo", tmp_path / "trials.csv").findings.opening.cautions
    assert any("in 1 session (asleep session 1)" in caution for caution in cautions)


def test_novices_that_lick_at_everything_differ_from_experts(tmp_path):
    rows = [
        (f"m{animal}", day, outcome)
        for animal in range(4)
        for day in range(1, 5)
        for outcome in ["hit", "FA"] * (40 if day == 1 else 5 + animal)
        + ["hit", "CR"] * (0 if day == 1 else 40)
    ]
    pl.DataFrame(rows, ["subject", "session", "outcome"], orient="row").write_csv(tmp_path / "trials.csv")
    assert "expertise" not in analyze("gonogo", tmp_path).tables["anova"]["effect"]
    tables = analyze("gonogo", tmp_path, extras=["paper-tests"]).tables
    assert tables["subjects"]["trained_at"].to_list() == [4] * 4
    assert tables["expertise"].filter(expertise="novice")["share_over_motivated"].to_list() == [1] * 4
    assert tables["anova"].filter(measure="share_over_motivated_by_expertise")["p"].item() < 0.001
