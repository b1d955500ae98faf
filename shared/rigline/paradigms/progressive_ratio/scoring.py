"""Presses and rewards as completed ratios."""

import numpy as np
import polars as pl

from rigline.errors import RiglineError
from rigline.events import SECOND, Events, Times
from rigline.events.thinning import any_of, thinned
from rigline.paradigms.progressive_ratio.schedule import ProgressiveRatioSettings, schedule
from rigline.study import Tables

_ENOUGH_TO_JUDGE = 3
"""Completed ratios, below which a mismatch may be one bounce of the lever."""


def score_events(events: Events, settings: ProgressiveRatioSettings) -> Tables:
    """Turn one session's events into its trials, with times in seconds.

    A trial is a completed ratio. Its presses run from the previous reward up to and with its own.
    """
    active, inactive = _presses(events, settings)
    logged = events.times_of("reward")
    if events.ongoing:
        # The press that earned a reward may be logged after it, in the same tick.
        logged = logged[logged < events.until]
    rewards = logged[np.diff(np.searchsorted(active, logged, "right"), prepend=0) > 0]
    ratios = schedule(len(rewards), settings)

    totals = np.searchsorted(active, rewards, "right")
    presses = np.diff(totals, prepend=0)
    iti_ends = np.append(0, rewards + round(settings.iti * SECOND))[: len(rewards)]
    after_iti = totals - np.clip(np.searchsorted(active, iti_ends), totals - presses, totals)
    first_presses = active[totals - presses]
    trials = pl.DataFrame(
        {
            "trial": np.arange(1, len(rewards) + 1),
            "ratio": ratios,
            "completed_at": rewards / SECOND,
            "active_presses": presses,
            "inactive_presses": np.diff(np.searchsorted(inactive, rewards, "right"), prepend=0),
            "pause": (first_presses - np.append(np.nan, rewards)[: len(rewards)]) / SECOND,
            "run_duration": (rewards - first_presses) / SECOND,
        },
        nan_to_null=True,
    )

    off_schedule = np.flatnonzero((ratios > presses) | (ratios < after_iti))
    if not events.ongoing:
        _check_schedule(len(active), presses.tolist(), len(off_schedule), settings)
    warnings = []
    if len(off_schedule):
        first = off_schedule[0]
        warnings.append(
            f"Reward {first + 1} took {presses[first]} presses, where the schedule has {ratios[first]}."
        )
    if free := len(logged) - len(rewards):
        warnings.append(f"{free} rewards followed no press, and do not count.")
    if not (len(active) or len(inactive) or events.ongoing):
        warnings.append("No lever_press was logged: check that the profile names it.")
    session = {
        "rewards": len(rewards),
        "active_presses": len(active),
        "inactive_presses": len(inactive),
        "warning": " ".join(warnings) or None,
    }
    return {"trials": trials, "sessions": pl.DataFrame([session], schema_overrides={"warning": pl.String})}


def needed_events(events: Events) -> Events:
    """Every press and reward, since the schedule is checked against them all."""
    return thinned(events, events.until, any_of(events, "lever_press", "reward"))


def _presses(events: Events, settings: ProgressiveRatioSettings) -> tuple[Times, Times]:
    """On the active lever, and on any other. A press without a label is on the active one."""
    times, labels = events.labelled("lever_press")
    labels = np.strings.lower(labels)
    is_active = np.isin(labels, ["", settings.active_lever.lower()])
    if not events.ongoing and not is_active.any() and events.mask("reward").sum() > 1:
        raise RiglineError(
            f"There are rewards but no lever_press:{settings.active_lever}. Name the active lever's presses "
            f"so in the profile, or set active_lever. The events are: {', '.join(sorted(events.names)[:20])}."
        )
    return times[is_active], times[~is_active]


def _check_schedule(
    total: int, presses: list[int], off_schedule: int, settings: ProgressiveRatioSettings
) -> None:
    """Refuse where the break point would come from a schedule that the rig did not run."""
    if not presses and total >= schedule(1, settings)[0]:
        raise RiglineError(
            f"There are {total} active presses but no reward follows them. Name the reward event in the "
            "profile, or give your schedule in ratios."
        )
    if len(presses) >= _ENOUGH_TO_JUDGE and 2 * off_schedule > len(presses):
        raise RiglineError(
            f"The rewards took {presses[:8]} presses, but the schedule starts "
            f"{schedule(8, settings).tolist()}. Give yours in ratios, or set scale, growth and iti."
        )
