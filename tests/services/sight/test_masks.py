"""Finding blinded levels in texts, and coding them in data."""

from dataclasses import replace

import pytest

from rigline.errors import RiglineError
from rigline.events.values import Print, Values
from rigline.profiles import Profile
from rigline_services.jobs.blinded import masked_events
from rigline_services.sight import Blinding, Mask
from rigline_services.storage.projects.maskable import check_maskable
from tests.services.sources import named, trials

LEVELS = [("drug", "Cocaine"), ("drug", "veh"), ("sex", "male"), ("sex", "female"), ("dose", "10")]
BLINDING = Blinding(1, "a", ("dose", "drug", "sex"), "secret", 1, tuple(LEVELS))
MASK = Mask((BLINDING,), has_codes=True)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("R1_COCAINE2: cut off", "R1_[blind]2: cut off"),
        ("9 events, in room/R1-ctl.txt.", "9 events, in [blind]."),
        ("in R1_coc or coca_R2, by a coca leaf", "in R1_[blind] or [blind]_R2, by a coca leaf"),
        ("a female and a male", "a [blind] and a [blind]"),
        ("precocaine day", "[blind] day"),
        ("VEH, in a vehement rat", "[blind], in a vehement rat"),
        ("session 10 of R10", "session 10 of R10"),
        ("its dose was 10, not 100", "its dose was [blind], not 100"),
        ("R1_10", "R1_[blind]"),
    ],
)
def test_a_level_is_blanked_out_whole(text, shown):
    assert MASK.text(text) == shown


def test_codes_depend_on_the_secret_and_turn_back():
    code = BLINDING.code("Drug", "Cocaine")
    assert BLINDING.level("drug", code) == "Cocaine"
    assert BLINDING.level("sex", code) is None
    assert Blinding(1, "a", ("drug",), "another", 1).code("drug", "Cocaine") != code


def test_factors_are_coded_at_any_depth_and_names_of_files_withheld():
    detail = {"file": "coc.csv", "animals": [{"factors": {"Drug": "veh", "strain": "SD", "sex": None}}]}
    factors = {"Drug": BLINDING.code("drug", "veh"), "strain": "SD", "sex": None}
    assert MASK.details(detail) == {"file": "withheld while blind", "animals": [{"factors": factors}]}


def test_a_bundle_has_no_level_that_a_rig_stored_but_keeps_what_the_animal_did():
    prints = [Print(1, {"got": "cocaine", "chose": "male"}), Print(2, {"got": "cocaine", "chose": "female"})]
    values = Values(
        prints, by_trial={"Dose": [10.0, 10.0], "side": ["l", "l"]}, once={"note": "on veh", "fr": 5.0}
    )
    shown = masked_events(replace(named(trials()), values=values), MASK).values
    assert [each.values for each in shown.prints] == [{"chose": "male"}, {"chose": "female"}]
    assert (shown.by_trial, shown.once) == ({"side": ["l", "l"]}, {"fr": 5.0})


@pytest.mark.parametrize(
    "reading",
    [
        {"variables": {"Dose": "D"}},
        {"variables": {"given": "dose"}},
        {"task": {"columns": {"dose": {"value": "D"}}}},
        {"task": {"columns": {"given": {"latest": "Dose"}}}},
    ],
)
def test_a_profile_may_not_read_a_blinded_factor_into_the_measures(reading):
    profile = Profile(**reading)
    check_maskable(profile, ["drug"])
    with pytest.raises(RiglineError, match="its levels would show in the measures"):
        check_maskable(profile, ["dose"])
