"""A session in which the rig counted none of the animal's licks as a response."""

import pytest

from rigline.analysis import analyze
from rigline.errors import RiglineError


def hit_rates(folder, verdict, unanswered="", profile="", **settings):
    """The mouse licks on all four trials of both days. The rig counts the go trials of only the first."""
    for day in (1, 2):
        lines = ["time_s,event"]
        for trial, cue in enumerate(["go", "nogo"] * 2):
            logged = verdict if (day, cue) == (1, "go") else unanswered
            lines += [f"{10 * trial},cue_on:{cue}", f"{10 * trial + 1},lick"]
            lines += [f"{10 * trial + 2},{logged}"] * bool(logged)
        (folder / f"M1_2024-03-0{day}.csv").write_text("\n".join([*lines, "45,lick\n"]))
    (folder / "rig.toml").write_text(
        f"""paradigm = "gonogo"
subject = {{ field = "file", pattern = '^(M\\d)' }}
day = {{ field = "file", pattern = '-0(\\d)\\.csv' }}
{profile}"""
    )
    files = sorted(folder.glob("*.csv"))
    result = analyze("gonogo", files, profile=folder / "rig.toml", settings=settings)
    return result.tables["sessions"]["hit_rate"].to_list()


def test_a_profile_that_names_the_rigs_responses_makes_them_decide_every_session(tmp_path):
    assert hit_rates(tmp_path, "valve", profile='[events]\nvalve = "response"') == [1, 0]


def test_the_rigs_verdict_of_no_response_stands(tmp_path):
    assert hit_rates(tmp_path, "hit", unanswered="no_response") == [1, 0]


def test_a_session_with_no_verdict_among_others_is_refused_until_scoring_is_set(tmp_path):
    with pytest.raises(RiglineError, match=r"no response in M1 session 2.*Set scoring"):
        hit_rates(tmp_path, "hit")
    assert hit_rates(tmp_path, "hit", scoring="licks") == [1, 1]


def test_a_profile_whose_response_no_session_logged_is_refused(tmp_path):
    profile = '[events]\nvalve = "response"'
    with pytest.raises(RiglineError, match="no response in any session"):
        hit_rates(tmp_path, "", profile=profile)
    assert hit_rates(tmp_path, "", profile=profile, scoring="licks") == [1, 1]


def test_a_study_in_which_the_rig_denied_every_response_stands(tmp_path):
    profile = '[events]\nvalve = "response"'
    assert hit_rates(tmp_path, "miss", unanswered="no_response", profile=profile) == [0, 0]
