"""One session's events as trials and epochs."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.events import SECOND, Events, Times
from rigline.events.cues import Cues, Windows, cue_windows
from rigline.events.thinning import any_of, thinned
from rigline.paradigms.autoshaping.settings import PAPER_CUE_DURATION, AutoshapingSettings
from rigline.study import Tables
from rigline.text.wording import some_of

LEVER_ABSENT = "no press has the label in the setting lever"

_MAX_EPOCHS = 1_000_000
_DURATION_TOLERANCE = 0.05
_EPOCH_SHORTFALL = 0.25
"""A cue that is this share of an epoch short of a whole number of them still has that number."""


def score_session(events: Events, settings: AutoshapingSettings) -> Tables:
    """Count one session's presses and magazine entries in each cue and epoch. Latencies are in seconds."""
    logged = cue_windows(events, settings.cue_duration or PAPER_CUE_DURATION)
    if not len(logged) and not logged.unfinished and not events.ongoing:
        raise RiglineError("There is no cue_on event. Name the lever's insertion as cue_on in the profile.")
    cues = _with_durations(logged, settings.cue_duration)
    cues = cues.take(np.logical_and.accumulate(cues.offsets <= events.until) | (not events.ongoing))
    labels = cues.labels.tolist()
    target = reinforced_cue(set(labels), settings)
    reinforced = np.array([label == target for label in labels], dtype=bool)
    entries, rewards = events.times_of("magazine_in"), events.times_of("reward")
    trial, number, epochs = _split(cues, settings.epoch)

    press_latency, epoch_presses = np.empty(len(cues)), np.empty(len(epochs), dtype=np.int64)
    for label in set(labels):
        own, presses = cues.labels == label, _presses_on(events, label, label == target, settings)
        press_latency[own] = cues.first_latency(presses)[own]
        epoch_presses[own[trial]] = epochs.count(presses)[own[trial]]
    epoch_entries, seconds = epochs.count(entries), cues.seconds
    rewarded = _reward_windows(logged, settings).count(rewards)[: len(cues)] > 0

    names = [label or None for label in labels]
    trials = {
        "trial": np.arange(1, len(cues) + 1),
        "cue": pl.Series(names, dtype=pl.String),
        "reinforced": reinforced,
        "onset": cues.onsets / SECOND,
        "cue_duration": seconds,
        "presses": np.bincount(trial, epoch_presses, len(cues)).astype(np.int64),
        "entries": cues.count(entries),
        "press_latency": np.fmin(press_latency, seconds),
        "entry_latency": np.fmin(cues.first_latency(entries), seconds),
    }
    by_epoch = {
        "trial": trial + 1,
        "cue": pl.Series([names[each] for each in trial.tolist()], dtype=pl.String),
        "reinforced": reinforced[trial],
        "rewarded": rewarded[trial] if len(rewards) else pl.Series([None] * len(trial), dtype=pl.Boolean),
        "epoch": number + 1,
        "presses": epoch_presses,
        "entries": epoch_entries,
        "press_rate": epoch_presses / epochs.seconds,
        "entry_rate": epoch_entries / epochs.seconds,
    }
    warnings = _duration_warnings(logged, settings.cue_duration)
    if not events.ongoing:
        warnings += _session_warnings(logged, target, len(rewards) > 0 and not rewarded.any(), settings)
        warnings += _lever_warnings(events, set(labels) - {target}, settings.lever)
    session = {
        "all_entries": np.array([len(entries)]),
        "warning": pl.Series(["; ".join(warnings) or None], dtype=pl.String),
    }
    return {
        "trials": pl.DataFrame(trials),
        "epochs": pl.DataFrame(by_epoch),
        "sessions": pl.DataFrame(session),
    }


def needed_events(events: Events, onset: int) -> Events:
    """The events from a trial's onset on. All cues and rewards stay, as they decide how any trial is read."""
    return thinned(events, onset, any_of(events, "cue_on", "cue_off", "reward"))


def reinforced_cue(labels: set[str], settings: AutoshapingSettings) -> str | None:
    """The stated cue; or else CS+, or the only cue that is not marked with a minus."""
    named = [label for label in labels if _same(label, settings.cue or "CS+")]
    if named or settings.cue:
        return min(named, default=None)
    candidates = sorted(label for label in labels if not _is_unreinforced(label))
    if len(candidates) > 1:
        listed = ", ".join(repr(label) for label in candidates)
        raise RiglineError(
            f"Which of the cues {listed} is reinforced? Label it CS+, or name it in the setting cue."
        )
    return min(candidates, default=None)


def _same(label: str, other: str) -> bool:
    return label.replace(" ", "").casefold() == other.replace(" ", "").casefold()


def _is_unreinforced(label: str) -> bool:
    return label.casefold().endswith(("-", "−", "–", "minus", "inactive"))


def _levers(events: Events) -> dict[str, str]:
    """The names of the presses, each with its label."""
    return {name: name.partition(":")[2] for name in events.names if name.partition(":")[0] == "lever_press"}


def _lever_warnings(events: Events, other_cues: set[str], stated: str | None) -> list[str]:
    """If no press has the stated label, the presses that may have been meant."""
    levers = set(_levers(events).values())
    if not stated or any(_same(lever, stated) for lever in levers):
        return []
    uncounted = [
        repr(lever) if lever else "no label"
        for lever in sorted(levers)
        if not _is_unreinforced(lever) and not any(_same(lever, cue) for cue in other_cues)
    ]
    return [f"{LEVER_ABSENT}, {stated!r}, but some have {some_of(uncounted)}"] if uncounted else []


def _presses_on(events: Events, cue: str, reinforced: bool, settings: AutoshapingSettings) -> Times:
    """Presses of a cue's own lever: those with its label, or with none."""
    levers = _levers(events)
    if reinforced and settings.lever:
        own = [settings.lever]
    else:
        own = [cue, "", "CS+", "active"] if reinforced else [cue, ""]
    names = [name for name, lever in levers.items() if any(_same(lever, label) for label in own)]
    if reinforced and not names and not settings.lever:
        for lever in levers.values():
            if not _is_unreinforced(lever) and f"cue_on:{lever}" not in events.names:
                raise RiglineError(
                    f"Presses labelled {lever!r} belong to no cue. Give the reinforced lever's presses the "
                    "label of its cue, or name their label in the setting lever."
                )
    return events.times_among(names)


def _with_durations(cues: Cues, stated: float | None) -> Cues:
    """A stated duration cuts a cue short. With none, a cue that lost its offset is as long as the last."""
    if stated:
        return replace(cues, offsets=np.minimum(cues.offsets, cues.onsets + round(stated * SECOND)))
    last_logged = np.maximum.accumulate(np.where(cues.assumed, 0, np.arange(len(cues))))
    return replace(cues, offsets=cues.onsets + (cues.offsets - cues.onsets)[last_logged])


def _split(cues: Cues, epoch: float) -> tuple[NDArray[np.intp], NDArray[np.int64], Windows]:
    """Each epoch's trial and number (from 0), and its window. The last of a cue runs to the cue's end."""
    counts = np.maximum(1, (cues.seconds / epoch + _EPOCH_SHORTFALL).astype(np.int64))
    if counts.sum() > _MAX_EPOCHS:
        raise RiglineError(f"The cues last up to {cues.seconds.max():g} s. Check the profile's tick.")
    trial = np.repeat(np.arange(len(cues)), counts)
    number = np.arange(len(trial)) - (counts.cumsum() - counts)[trial]
    onsets = cues.onsets[trial] + number * round(epoch * SECOND)
    offsets = np.where(number == counts[trial] - 1, cues.offsets[trial], onsets + round(epoch * SECOND))
    return trial, number, Windows(onsets, offsets)


def _reward_windows(cues: Cues, settings: AutoshapingSettings) -> Windows:
    ends = cues.offsets + round(settings.reward_window * SECOND)
    ends[:-1] = np.minimum(ends[:-1], np.maximum(cues.onsets[1:], cues.offsets[:-1] + 1))
    return Windows(cues.onsets, ends)


def _duration_warnings(cues: Cues, stated: float | None) -> list[str]:
    if len(cues) and cues.assumed.all():
        return (
            []
            if stated
            else [f"no cue_off is logged and cue_duration is not set: took {PAPER_CUE_DURATION:g} s"]
        )
    warnings = [f"cues with no cue_off: {cues.assumed.sum()}"] if cues.assumed.any() else []
    if stated and len(cues):
        usual = float(np.median(cues.seconds[~cues.assumed]))
        if abs(usual - stated) > _DURATION_TOLERANCE * stated:
            warnings.append(f"the logged cue lasts {usual:g} s, but cue_duration is {stated:g} s")
    return warnings


def _session_warnings(
    cues: Cues, target: str | None, stray_rewards: bool, settings: AutoshapingSettings
) -> list[str]:
    warnings = []
    if cues.unfinished:
        warnings.append(f"unfinished cues left out: {cues.unfinished}")
    if target is None:
        warnings.append(f"no trial of the reinforced cue, {settings.cue or 'CS+'}")
    if stray_rewards:
        warnings.append(f"no reward came within {settings.reward_window:g} s of a cue")
    return warnings
