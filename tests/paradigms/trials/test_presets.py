"""Each preset on events made by hand, and a declared task's choices under the reversal models."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from rigline import RiglineError, analyze
from rigline.analysis import align_file
from rigline.hierarchical.cohort import arrange
from rigline.hierarchical.tables import trial_table
from rigline.paradigms import PARADIGMS
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.profiles import parse_profile
from tests.paradigms.trials.declaring import TRIALS, declared, measured, session

PRESETS = {preset.name: preset for preset in TRIALS.presets()}


def task_of(name):
    return PRESETS[name].text.removeprefix('paradigm = "trials"')


def check(name, events, expected):
    row = measured(task_of(name), events)["sessions"].row(0, named=True)
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    return row


def in_trials(start, *trials, every=100):
    """Each trial is its events as (seconds from its start, name)."""
    starts = [(every * number, start) for number in range(1, len(trials) + 1) if start]
    rest = [(every * number + at, name) for number, own in enumerate(trials, 1) for at, name in own]
    return starts + rest


def test_every_preset_has_a_title_and_a_source():
    assert len(PRESETS) == 6
    assert all(f"# {each.title}\n# Source: {each.source}\n" in each.text for each in PRESETS.values())


def test_delay_discounting():
    """A delay is printed only when it changes, and `forced` only when true. The last press is too late."""
    large, small = "lever_press:large", "lever_press:small"
    choices = [(9, small)], [(1, large)], [(2, large)], [(3, large)], [(4, small)], [(31, large)]
    prints = [(100, {"delay": 0.0, "forced": 1.0}), (400, {"delay": 10.0})]
    events = session(in_trials("cue_on", *choices), 700, prints)
    expected = {"percent_large": 75, "percent_large:0": 100, "percent_large:10": 50}
    assert not check("delay-discounting", events, expected | {"choice_latency": 2.5, "omissions": 1})[
        "warning"
    ]


def test_five_choice():
    correct = [
        (5, "cue_on:1"),
        (6, "poke:1"),
        (6, "reward"),
        (7, "poke:1"),
        (7.5, "poke:2"),
        (8, "magazine_in"),
    ]
    slower = [(5, "cue_on:2"), (7, "poke:2"), (7, "reward"), (8, "magazine_in")]
    wrong, omitted = [(5, "cue_on:3"), (6, "poke:4")], [(5, "cue_on:5"), (12, "poke:5")]
    early, early_then_lit = [(2, "poke:1")], [(2, "poke:1"), (5, "cue_on:1"), (6, "poke:1")]
    events = session(in_trials("trial_start", correct, slower, wrong, omitted, early, early_then_lit), 700)
    percentages = {"accuracy": 200 / 3, "percent_omitted": 25, "percent_premature": 100 / 3}
    check(
        "five-choice",
        events,
        percentages | {"perseverative": 2, "correct_latency": 1.5, "collection_latency": 1.5},
    )


def test_self_administration_and_its_extinction():
    active, inactive = "lever_press:active", "lever_press:inactive"
    taking = [(10, active), (10, "infusion"), (15, active), (40, inactive), (50, active), (50, "infusion")]
    expected = {"active_presses": 3, "inactive_presses": 1, "infusions": 2, "timeout_presses": 1}
    check(
        "self-administration", session([(0, "session_start"), *taking], 99), expected | {"percent_active": 75}
    )
    extinction = session([(0, "session_start"), (5, active), (6, active)], 99)
    expected = {"active_presses": 2, "inactive_presses": 0, "infusions": 0, "timeout_presses": 0}
    check("self-administration", extinction, expected | {"percent_active": 100})


def test_conditioned_suppression():
    presses = [[(at, "lever_press") for at in own] for own in ([-60, -30, -1, 0, 60], [-5, 59], [])]
    events = session(in_trials("cue_on:CS+", *presses, every=200), 800)
    expected = {"suppression_ratio": (1 / 4 + 1 / 2) / 2, "pooled_ratio": 2 / 6, "presses_before": 4 / 3}
    check("conditioned-suppression", events, expected)


def test_peak_interval():
    def trial(kind, *times):
        return [(0, f"cue_on:{kind}"), *((at, "lever_press") for at in times)]

    trials = trial("fixed", 1, 2, 3, 4, 5), trial("probe", 25, 31, 35, 44), trial("probe", 39, 89)
    expected = {"probes": 2, "peak_time": 35, "peak_rate": 9, "rate_5": 0, "rate_85": 3}
    check("peak-interval", session(in_trials(None, *trials), 400), expected)
    assert check("peak-interval", session(trial("probe"), 100), {"peak_rate": 0})["peak_time"] is None


def test_two_choice():
    left, right, paid = (1, "lever_press:left"), (3, "lever_press:right"), (4, "reward")
    trials = [left, paid], [left, paid], [right], [right], [left], [right, paid], [], [right]
    expected = {"win_stay": 1 / 2, "lose_stay": 1 / 3, "lose_shift": 2 / 3, "rewards": 3, "omissions": 1}
    check("two-choice", session(in_trials("cue_on", *trials), 900), expected | {"choice_latency": 3})


@pytest.fixture
def choices(tmp_path):
    """Three simulated animals' sessions of the reversal task, as event lists."""
    (tmp_path / "events").mkdir()
    for animal in (1, 2, 3):
        events = PARADIGMS.get("reversal").simulate(animal, 1, ReversalSettings(trials=80))
        names = [events.names[code].partition(":") for code in events.codes]
        columns = {"event": [name[0] for name in names], "label": [name[2] for name in names]}
        table = pl.DataFrame({"subject": f"R{animal}", "session": 1, "time": events.times / 1e6, **columns})
        table.write_csv(tmp_path / "events" / f"R{animal}.csv")
    (tmp_path / "task.toml").write_text(PRESETS["two-choice"].text)
    return tmp_path / "events", tmp_path / "task.toml"


def test_declared_choices_get_the_reversal_paradigms_fits(choices):
    files, profile = choices
    result = analyze("trials", files, profile=profile, extras=["models"])
    assert_frame_equal(result.tables["fits"], analyze("reversal", files).tables["fits"])
    assert len(result.tables["fits"]) == 3 * 4
    assert "Model comparison" in [section.title for section in result.findings.sections]


@pytest.mark.parametrize(("column", "key"), [("forced", ""), ("guided", ', forced = "guided"')])
def test_the_models_skip_forced_trials(choices, column, key):
    files, profile = choices
    text = profile.read_text().replace('"rewarded" }', f'"rewarded"{key} }}', 1)
    profile.write_text(text.replace("[task.columns]", f'[task.columns]\n{column} = "trial <= 30"'))
    study = analyze("trials", files, profile=profile).study
    free = study.tables["trials"].filter(pl.col("trial") > 30, subject="R1")["choice"].count()
    assert len(TRIALS.model_family(study.settings).animals(study)["R1"]) == free > 0


def test_an_event_lists_further_columns_are_values(tmp_path):
    rows = ["subject,session,time,event,delay", "R1,1,1,cue_on,5", "R1,1,2,lick,", "R1,1,9,cue_on,20"]
    (tmp_path / "R1.csv").write_text("\n".join([*rows, ""]))
    profile, _ = declared('[task]\nstart = "cue_on"\ncolumns.delay = { value = "delay" }')
    trials = analyze("trials", tmp_path / "R1.csv", profile=profile).tables["trials"]
    assert trials["delay"].to_list() == [5, 20]


def test_an_event_lists_value_stays_with_its_row_when_the_next_trial_starts_in_that_instant(tmp_path):
    rows = ["1,cue_on,5,", "9,outcome,5,hit", "9,cue_on,20,", "15,outcome,20,miss"]
    (tmp_path / "R1.csv").write_text("subject,time,event,delay,result\n" + "".join(f"R1,{r}\n" for r in rows))
    columns = 'columns.delay = { value = "delay" }\ncolumns.result = { value = "result" }'
    profile, _ = declared(f'[task]\nstart = "cue_on"\n{columns}')
    trials = analyze("trials", tmp_path / "R1.csv", profile=profile).tables["trials"]
    assert trials["delay", "result"].rows() == [(5, "hit"), (20, "miss")]


def test_declared_choices_get_habits_on_request(choices):
    files, profile = choices
    models = {"choice": "choice", "reward": "rewarded", "side_bias": True}
    tables = analyze("trials", files, profile=profile, settings={"models": models}).tables
    right = tables["trials"].filter(subject="R1")["choice"].eq("right").mean()
    bias = tables["fits"].filter(subject="R1", model="random")["side_bias"].item()
    assert bias == pytest.approx(np.log(right / (1 - right)), abs=1e-4)


@pytest.mark.parametrize("name", ["trials", "reversal"])
def test_a_hierarchical_fits_trial_values_can_be_aligned(choices, tmp_path, name):
    files, profile = choices
    pulses = np.random.default_rng(0).uniform(1, 9, 60).cumsum().round(3)
    with (files / "R2.csv").open("a") as events:
        events.writelines(f"R2,1,{time},sync,\n" for time in pulses)
    pl.read_csv(files / "R2.csv").sort("time", maintain_order=True).write_csv(files / "R2.csv")
    np.savetxt(tmp_path / "pulses.txt", pulses + 100, "%.3f")
    profile = profile if name == "trials" else parse_profile('paradigm = "reversal"', "lab")
    study = analyze(name, files, profile=profile).study
    family = PARADIGMS.get(name).model_family(study.settings)
    posterior = SimpleNamespace(model=family.models[0], units=np.full((1, 3, 2), 0.5))
    trial_table(posterior, arrange(family, study), family).write_csv(tmp_path / "values.csv")
    aligned = align_file(
        files / "R2.csv",
        sync="sync",
        to=tmp_path / "pulses.txt",
        profile=profile,
        values=tmp_path / "values.csv",
    ).trials.drop_nulls("choice")
    first = aligned.row(0, named=True)
    assert first["prediction_error"] == first["reward"] - 0.5
    assert not aligned["prediction_error"].has_nulls()


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"choice": "latency", "reward": "rewarded"}, "between two options"),
        ({"choice": "choice", "reward": "last_choice"}, "it has words"),
    ],
)
def test_columns_that_cannot_be_choices_or_rewards_are_refused(choices, models, message):
    with pytest.raises(RiglineError, match=message):
        analyze("trials", choices[0], profile=choices[1], settings={"models": models})


def test_a_misspelt_column_of_the_models_is_named():
    with pytest.raises(RiglineError, match=r"task\.models\.reward: .*Did you mean 'rewarded'"):
        declared(task_of("two-choice").replace('reward = "rewarded"', 'reward = "rewardd"'))
