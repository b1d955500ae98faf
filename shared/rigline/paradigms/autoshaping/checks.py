"""Mistakes that show only in a whole study."""

import polars as pl

from rigline.errors import RiglineError
from rigline.paradigms.autoshaping.scoring import LEVER_ABSENT
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.study import Study


def require_stated_lever(study: Study[AutoshapingSettings]) -> None:
    """Raise `RiglineError` if the setting `lever` counts no press in a study that has uncounted ones.

    One such animal may have pressed only another lever. All of them suggest that the label is mistyped.
    """
    sessions = study.sessions
    if study.is_excerpt or "epochs" not in study.tables or sessions["presses"].sum():
        return
    doubts = sessions["warning"].cast(pl.String).str.extract(f"({LEVER_ABSENT}.*)").drop_nulls()
    if len(doubts):
        raise RiglineError(
            f"Every session would have 0 presses: {doubts[0]}. Correct the setting. If it is right and "
            "those presses are of an unreinforced lever, name them lever_press:inactive in the profile."
        )
