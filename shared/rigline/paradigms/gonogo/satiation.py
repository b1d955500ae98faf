"""Whether hits really grow rarer within sessions, which the motivated Actor-Critic claims."""

import polars as pl

from rigline.paradigms.gonogo.detection import IS_GO
from rigline.paradigms.gonogo.segments import tested_trials
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.study import Study

_Z_LIMIT = 1.96


def ruled_out_by_hits(study: Study[GoNoGoSettings]) -> dict[str, str]:
    """The motivated model with the reason, unless the study's hits decline."""
    if hits_decline(study.tables["trials"], study.settings):
        return {}
    return {"motivated": "hits did not clearly grow rarer within sessions"}


def hits_decline(trials: pl.DataFrame, settings: GoNoGoSettings) -> bool:
    """Mantel's test for a downward trend of responses to go trials, with each session as a stratum.

    A fit has one set of parameters for many sessions, so the motivated model can also win by mimicking a
    change from day to day, as in a mouse that is learning. This test compares trials only within a session.
    """
    place, response = (pl.col(name) - pl.col(name).mean() for name in ("place", "response"))
    sessions = (
        tested_trials(trials, settings)
        .filter(IS_GO)
        .group_by("run")
        .agg(trend=(place * response).sum(), variance=(place**2).sum() * pl.col("response").var())
    )
    return bool(sessions["trend"].sum() < -_Z_LIMIT * float(sessions["variance"].sum()) ** 0.5)
