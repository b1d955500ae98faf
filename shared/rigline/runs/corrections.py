"""Corrections of method: why a run that an earlier version froze may now give other results.

Add one here whenever a paradigm's `version` rises because its measures, classes or fits have changed.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import polars as pl


@dataclass(frozen=True)
class MethodCorrection:
    """One change to a paradigm's results."""

    paradigm: str
    version: int
    """The paradigm's first version that has the correction."""
    tables: tuple[str, ...]
    """The bundle's tables that it can change, such as `classify/subjects` or `fit/*`."""
    text: str
    """What is now done, in a sentence for a researcher."""
    renamed: tuple[tuple[str, str], ...] = ()
    """Columns of `sessions` whose values moved, as the old name and the new. Seeds depend on those names."""


_FITS_APART = "Models are fitted apart for each phase and each level of a treatment."
CORRECTIONS: tuple[MethodCorrection, ...] = (
    MethodCorrection(
        "autoshaping",
        2,
        ("classify/*",),
        "A class rests on the days before any treatment varies, passes over a session with no response, and "
        "is not given to an animal with too few days.",
    ),
    MethodCorrection(
        "autoshaping", 2, ("fit/*", "intervals/*"), "HeiDI is fitted apart for each level of a treatment."
    ),
    MethodCorrection(
        "magazine",
        2,
        (),
        "`total_entries` counts a whole session's entries, and `cue_entries` those in cues.",
        renamed=(("total_entries", "cue_entries"),),
    ),
    MethodCorrection(
        "magazine",
        2,
        ("bootstrap/*",),
        "The bootstrap covers only training, keeps treatments apart, and keeps a missed day's place.",
    ),
    MethodCorrection(
        "operant", 2, ("*",), "Sync pulses are not counted as events, unless the settings name them."
    ),
    MethodCorrection(
        "reversal",
        2,
        ("classify/*",),
        "Screening uses one phase's sessions before any treatment varies, and does not class an animal that "
        "has under half of the usual number.",
    ),
    MethodCorrection("reversal", 2, ("fit/*", "intervals/*"), _FITS_APART),
    MethodCorrection(
        "gonogo", 2, ("classify/*",), "The training criterion uses only sessions before any treatment varies."
    ),
    MethodCorrection("gonogo", 2, ("fit/*", "intervals/*"), _FITS_APART),
    MethodCorrection(
        "gonogo", 2, ("*",), "A rig's own verdicts also decide a session in which it logged no response."
    ),
    MethodCorrection(
        "gonogo",
        2,
        ("fit/*", "intervals/*"),
        "A constant-bias model competes with the motivated Actor-Critic.",
    ),
    MethodCorrection(
        "open-field", 2, ("*",), "A track with much jitter is refused until `smoothing` is set."
    ),
    MethodCorrection(
        "light-dark", 2, ("*",), "A track that shows no wall across x is refused until `axis` is set."
    ),
)


def as_measured_by(paradigm: str, version: int, sessions: pl.DataFrame) -> pl.DataFrame:
    """A `sessions` table with the column names that an earlier version of a paradigm gave it."""
    for each in reversed(CORRECTIONS):
        if each.paradigm == paradigm and each.version > version:
            for old, new in each.renamed:
                sessions = sessions.drop(old, strict=False).rename({new: old})
    return sessions


def corrections_since(paradigm: str, version: int, table: str) -> list[MethodCorrection]:
    """The corrections after one version of a paradigm that can change one table."""
    return [
        each
        for each in CORRECTIONS
        if each.paradigm == paradigm and each.version > version
        if any(fnmatchcase(table, pattern) for pattern in each.tables)
    ]
