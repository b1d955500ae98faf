import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigline.analysis.outputs import write_outputs
from rigline.errors import InputError
from rigline.heidi.designs import parse_design
from rigline.heidi.predictions import simulate
from rigline.heidi.request import parse_simulation
from rigline.report.drawing import draw, specification

BLOCKING = """
model = "rescorla_wagner"
alpha = { A = 0.5, B = 0.5 }
[groups]
blocking = "10 A+ | 10 AB+ | B?"
control = "10 C+ | 10 AB+ | B?"
"""


def trials(text):
    design = parse_design(text)
    return [
        (kind.cues, "?" if kind.probe else kind.outcome) for kind in (design.types[i] for i in design.order)
    ]


def test_commas_mix_evenly_and_then_orders():
    a, b = (("A",), "US"), (("B",), None)
    assert trials("2 A+, 2 B-") == [a, b, a, b]
    assert trials("4A+,2B-") == [a, b, a, a, b, a]
    assert trials("2 A+ then 2 B-") == [a, a, b, b]


@pytest.mark.parametrize(
    ("text", "cues", "outcome"),
    [
        ("AB?", ("A", "B"), "?"),
        ("1 x ToneLight −", ("Tone", "Light"), None),
        ("tone & light -> Pellet", ("tone", "light"), "Pellet"),
        ("CS+", ("CS",), "US"),
        ("(left, lit: 1)A1>(sweet food)", ("left, lit: 1", "A1"), "sweet food"),
    ],
)
def test_ways_to_write_a_trial(text, cues, outcome):
    assert trials(text) == [(cues, outcome)]


@pytest.mark.parametrize("text", ["20xA+", "20 xA+", "20x(A)+", "20 x A+", "20×A+"])
def test_an_x_after_a_count_means_times(text):
    assert trials(text) == [(("A",), "US")] * 20


@pytest.mark.parametrize(("text", "cues"), [("2x+", ("x",)), ("2 x&A+", ("x", "A")), ("2XA+", ("X", "A"))])
def test_a_cue_may_still_be_called_x(text, cues):
    assert trials(text) == [(cues, "US")] * 2


def test_phases_are_named_or_numbered():
    design = parse_design("# a comment\r\ntraining: A+\r\n\r\nA-; test: A?")
    assert [kind.phase for kind in design.types] == ["training", "phase 2", "test"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no trials"),
        ("10 A", "'10 A' is not a trial"),
        ("0 A+", "count of 0"),
        ("LEVER+", "a cue twice"),
        ("999999999 A+", "up to 10,000 trials"),
        ("ABCDEFGHIJKL+", "13 stimuli"),
        ("A>B | B+", "both a cue and an outcome"),
        ("a" * 400_000, "longer than"),
        ('design = "A+"\nalhpa = 1', "Did you mean 'alpha'"),
        ('design = "Tone+"\nalpha = {tone = 0.2}', "Did you mean 'Tone'"),
        ('design = "A+"\nalpha = {A = 2}', "alpha.A: Input should be less"),
        ('design = "A+"\npsi = 2', "psi belongs to the model heidi_epochs"),
        ('design = "A+"\nmodel = "heidi_epochs"\nd = 0.5\nrho = 2', "either d, or lambda"),
        ('design = "AB+"\nmodel = "heidi_epochs"', "one lever at a time"),
        ('design = "9000 A+"\nmodel = "heidi_epochs"\nepochs = 30', "limit is 50,000"),
        ('model = "heidi"', "either design or groups"),
        ("design = ", "not valid TOML"),
        ("200 ABCDEFGH+", "diverges"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_design_says_why(text, message):
    with pytest.raises(InputError, match=message):
        simulate(parse_simulation(text))


@given(st.text("AB ab12+-?>(),|:&x\n#", max_size=14))
def test_any_text_is_simulated_or_refused_clearly(text):
    try:
        table = simulate(parse_simulation(text)).table
    except InputError:
        return
    assert table["strength"].is_finite().all()


def test_groups_show_blocking():
    blocked, control = simulate(parse_simulation(BLOCKING)).table.filter("probe")["strength"]
    assert (blocked, control) == pytest.approx((0.8**10 * (1 - 0.6**10) / 2, (1 - 0.6**10) / 2))


@pytest.mark.parametrize("model", ["heidi", "heidi_epochs", "rescorla_wagner"])
def test_the_figure_draws_and_names_stay_text(model):
    result = simulate(parse_simulation("5 (<b>)+, 5 B- | B?", overrides={"model": model}))
    assert "&lt;b&gt;" in draw(specification(result.figure().chart)).svg


def test_the_command_prints_a_table_or_writes_files(rigline, tmp_path):
    printed = rigline("simulate", "2 A+", "--set", "alpha.A=0.35", "--set", "alpha.US=0.5").stdout
    assert pl.read_csv(io.StringIO(printed))["strength"].to_list() == pytest.approx([0, 0.175])
    (tmp_path / "blocking.toml").write_text(BLOCKING)
    write_outputs(out := tmp_path / "out", {"report.html": b"An analysis"}, ())
    rigline("simulate", tmp_path / "blocking.toml", "--out", out)
    assert sorted(path.suffix for path in out.glob("[!.]*")) == [".csv", ".html", ".pdf", ".svg"]
    (out / "predictions.svg").write_text("Edited for the paper")
    refused = rigline("simulate", "2 A+", "--out", out, check=False)
    assert "predictions.svg, which Rigline did not write or which someone has changed" in refused.stderr
    assert (out / "predictions.svg").read_text() == "Edited for the paper"
    failed = rigline("simulate", tmp_path / "absent.toml", check=False)
    assert failed.returncode == 1
    assert failed.stderr.startswith("rigline: ")
