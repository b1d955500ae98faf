"""From one session's events to its trials."""

import numpy as np
import polars as pl

from rigline.errors import RiglineError
from rigline.events import SECOND, Events, Times
from rigline.events.thinning import any_of, first_from, thinned
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.study import Tables
from rigline.text.wording import some_of

_NEVER = np.iinfo(np.int64).max


def score_events(events: Events, settings: ReversalSettings) -> Tables:
    """Turn one session's events into its trials, with times in seconds.

    A trial runs from one `cue_on` to the next. Without any, each press is a trial.
    """
    presses, sides = events.labelled("lever_press")
    _, announced = events.labelled("correct_side")
    _check_sides({*sides.tolist(), *announced.tolist()})
    onsets = np.unique(events.times_of("cue_on"))
    cued = bool(len(onsets)) or events.ongoing
    if not cued and not len(presses):
        raise RiglineError("There is no cue_on and no lever_press. Name those events in the profile.")
    onsets = onsets if cued else np.unique(presses)
    ends = np.append(onsets, _NEVER)[1:]
    deadlines = _deadlines(events, onsets, ends, settings)

    first = np.searchsorted(presses, onsets)
    pressed_at = np.append(presses, _NEVER)[first]
    chose = pressed_at <= deadlines
    rewards = events.times_of("reward")
    paid = np.searchsorted(rewards, ends) > np.searchsorted(rewards, np.where(chose, pressed_at, onsets))
    # By place in the record, as a rig can log a press and the reversal that it causes at one time.
    decided = np.where(
        chose,
        np.append(np.flatnonzero(events.mask("lever_press")), 0)[first],
        np.searchsorted(events.times, deadlines),
    )
    in_force = np.searchsorted(np.flatnonzero(events.mask("correct_side")), decided)
    trials = pl.DataFrame(
        {
            "trial": np.arange(1, len(onsets) + 1),
            "onset": onsets / SECOND,
            "choice": _text(np.where(chose, np.append(sides, "")[first], "")),
            "reward": (paid & chose).astype(np.int64),
            "correct_side": _text(np.append("", announced)[in_force]),
            "latency": np.where(chose & cued, (pressed_at - onsets) / SECOND, np.nan),
        },
        nan_to_null=True,
    )

    stopped = bool(len(onsets) and not events.ongoing and not chose[-1] and deadlines[-1] > events.until)
    remarks = {
        "the last trial had not ended when the record did, and is left out": stopped,
        "rewards came on trials with no choice: check response_window": (paid & ~chose).any(),
        "no reward was logged: check that the profile names it": chose.sum() > 20 and not len(rewards),
        "no lever_press was logged: check that the profile names it": not len(presses) and not events.ongoing,
    }
    warning = "; ".join(remark for remark, applies in remarks.items() if applies) or None
    return {
        "trials": trials[:-1] if events.ongoing or stopped else trials,
        "sessions": pl.DataFrame({"cued": [cued], "warning": pl.Series([warning], dtype=pl.String)}),
    }


def needed_events(events: Events, onset: int) -> Events:
    """The events from a trial's onset on, and what decided each earlier trial, which the warnings count."""
    choices = first_from(events, events.mask("lever_press"), events.times_of("cue_on"))
    return thinned(events, onset, choices | any_of(events, "cue_on", "cue_off", "reward", "correct_side"))


def _deadlines(events: Events, onsets: Times, ends: Times, settings: ReversalSettings) -> Times:
    """The last moment to choose. It includes `cue_off`, because the press itself retracts the levers."""
    offsets = events.times_of("cue_off")
    logged = np.append(offsets, _NEVER)[np.searchsorted(offsets, onsets, side="right")]
    assumed = onsets + round(settings.response_window * SECOND)
    return np.minimum(np.where(logged < ends, logged, assumed), ends - 1)


def _check_sides(sides: set[str]) -> None:
    if "" in sides:
        raise RiglineError(
            "Each lever_press and correct_side needs its side. Name them in the profile as "
            "lever_press:left and lever_press:right."
        )
    if len(sides) > 2:
        raise RiglineError(
            f"The task has two sides, but lever_press and correct_side have these: {some_of(sorted(sides))}. "
            "Give them the same two labels in the profile."
        )


def _text(labels: np.typing.NDArray[np.str_]) -> pl.Series:
    return pl.Series([label or None for label in labels.tolist()], dtype=pl.String)
