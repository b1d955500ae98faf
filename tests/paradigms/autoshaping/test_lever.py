"""A mistyped `lever`, and cohorts that only look like one."""

from dataclasses import replace

import pytest

from rigline import analyze
from rigline.errors import RiglineError
from rigline.paradigms.autoshaping import PARADIGM

CUES = {10: "cue_on:CS+", 18: "cue_off:CS+", 50: "cue_on:CS-", 58: "cue_off:CS-"}


def analysed(folder, lever, *animals):
    rows = [
        f"r{number},1,{time},{event}\n"
        for number, presses in enumerate(animals)
        for time, event in sorted((CUES | presses | {12 + number: "magazine_in"}).items())
    ]
    (folder / "events.csv").write_text("subject,session,time_s,event\n" + "".join(rows))
    return analyze("autoshaping", folder / "events.csv", settings={"lever": lever, "resamples": 0})


def test_a_mistyped_lever_is_refused(tmp_path):
    with pytest.raises(RiglineError, match="'lefft', but some have 'left'"):
        analysed(tmp_path, "lefft", {11: "lever_press:left"}, {})


def test_one_animal_may_press_only_another_lever(tmp_path):
    study = analysed(tmp_path, "left", {11: "lever_press:left"}, {11: "lever_press:right"}).study
    assert study.sessions["presses"].to_list() == [1, 0]
    PARADIGM.check(replace(study.only(["r1"]), is_excerpt=True))


@pytest.mark.parametrize("presses", [{}, {51: "lever_press:CS-"}])
def test_a_cohort_that_never_pressed_the_reinforced_lever_gets_a_caution(tmp_path, presses):
    cautions = analysed(tmp_path, "left", presses, {}).findings.opening.cautions
    assert "No session has a lever_press" in " ".join(cautions)
