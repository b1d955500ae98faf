"""Mistakes that show only in a whole study."""

import polars as pl

from rigline.errors import RiglineError
from rigline.paradigms.gonogo.scoring import NO_VERDICTS
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.study import Study
from rigline.text.wording import some_of


def require_one_scoring(study: Study[GoNoGoSettings]) -> None:
    """Raise `RiglineError` if licks gave responses in a task whose other sessions use the rig's verdicts.

    The rig may have counted none of those licks, or may not have been logging its verdicts that day.
    """
    if study.settings.scoring or "scored_from" not in study.sessions:
        return
    by_rig = pl.col("scored_from") == "rig"
    in_doubt = study.sessions.filter(
        ~by_rig, by_rig.any().over("subject", "program"), pl.col("hits") + pl.col("false_alarms") > 0
    )
    if len(in_doubt):
        which = some_of(f"{subject} session {day}" for subject, day in in_doubt["subject", "session"].rows())
        raise RiglineError(
            f"The rig logged no response in {which}, though there were licks, and it did log responses in "
            'other sessions. Set scoring to "rig" if its verdicts decide, or to "licks".'
        )


def require_some_verdict(study: Study[GoNoGoSettings]) -> None:
    """Raise `RiglineError` if the rig decides, but logged no response in a whole study that has licks.

    One such session may be the animal's doing. All of them suggest that the profile names the wrong event.
    """
    sessions = study.sessions
    if study.is_excerpt or "scored_from" not in sessions or "warning" not in sessions:
        return
    in_doubt = sessions["warning"].str.contains(NO_VERDICTS, literal=True).any()
    if in_doubt and not study.tables["trials"]["response"].sum():
        raise RiglineError(
            "The rig logged no response in any session, though there were licks in response windows, so "
            "every hit rate would be 0. Check which event the profile names response, hit or false_alarm, "
            'or set scoring to "licks".'
        )
