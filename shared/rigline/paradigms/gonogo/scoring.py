"""One session's stimuli, licks and verdicts as trials."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.events import SECOND, Events, Times, to_microseconds
from rigline.events.cues import Windows
from rigline.events.thinning import any_of, first_from, thinned
from rigline.paradigms.gonogo.settings import NO_RESPONSE_VERDICTS, RESPONSE_VERDICTS, GoNoGoSettings
from rigline.study import Tables

STIMULI = pl.Series(["go", "nogo", "probe"])
GO, NOGO, PROBE = range(3)

Seconds = NDArray[np.float64]
"""One for each trial, from its onset. NaN where there is none."""

_DURATION_TOLERANCE = 0.05
NO_VERDICTS = "There are licks in response windows, but the rig logged no verdict."


@dataclass(frozen=True)
class _Trials:
    """A session's events, and where among them each trial starts."""

    events: Events
    kinds: list[str]
    """Each of the events' names without its label."""
    starts: NDArray[np.intp]
    onsets: Times

    def first(self, kinds: frozenset[str] | set[str]) -> Seconds:
        """By the order of events, since a rig may log a verdict in the same tick as the next onset."""
        latencies = np.full(len(self.starts), np.nan)
        if len(self.starts) and not kinds.isdisjoint(self.kinds):
            places = np.flatnonzero(np.array([kind in kinds for kind in self.kinds])[self.events.codes])
            places = places[places > self.starts[0]]
            trial = np.searchsorted(self.starts, places) - 1
            np.fmin.at(latencies, trial, (self.events.times[places] - self.onsets[trial]) / SECOND)
        return latencies


def score_events(events: Events, settings: GoNoGoSettings) -> Tables:
    """Turn one session's events into its trials and licks, with times in seconds.

    A trial lasts until the next onset, so a live trial appears when the next one starts. The table
    `licks` comes only when the session has ended.
    """
    trials, stimuli, warnings = _find_trials(events, settings)
    if not events.ongoing:
        _check_task(trials, stimuli, settings)
    onsets, licks = trials.onsets, events.times_of("lick")
    # The record's last microsecond belongs to the last trial: a file often ends on a lick.
    ends = np.append(onsets[1:], events.until + 1)[: len(onsets)]
    opens = np.minimum(onsets + round(settings.buffer * SECOND), ends)
    by_rig = settings.scoring == "rig" if settings.scoring else bool(RESPONSE_VERDICTS & set(trials.kinds))
    closes = np.minimum(onsets + round(settings.stimulus_duration * SECOND), ends)
    if by_rig:
        latency = trials.first(RESPONSE_VERDICTS)
    else:
        latency = (settings.buffer + Windows(opens, closes).first_latency(licks)).round(6)
        if settings.scoring is None:
            latency[~np.isnan(trials.first(NO_RESPONSE_VERDICTS))] = np.nan
    responded = ~np.isnan(latency)

    columns: dict[str, pl.Series | NDArray[np.generic]] = {
        "trial": np.arange(1, len(onsets) + 1),
        "stimulus": STIMULI.gather(stimuli),
        "response": responded.astype(np.int64),
        "onset": onsets / SECOND,
        "response_latency": latency,
    }
    # Where responses come from the rig, a record without licks tells nothing about licking.
    if not by_rig or "lick" in trials.kinds:
        reward_ends = onsets + to_microseconds(np.where(responded, latency, 0) + settings.reward_duration)
        edges = np.stack([onsets, opens, reward_ends.clip(opens, ends), ends])
        columns |= _lick_measures(licks, edges, responded & (stimuli == GO))

    finished = len(onsets)
    if events.ongoing:
        finished = max(finished - 1, 0)
    elif not responded[-1] and _ends_undecided(trials, settings):
        warnings.append(f"Trial {finished} is left out: the record ends inside its response window.")
        finished -= 1
    if not by_rig:
        unanswered = ~responded & (np.arange(len(onsets)) < finished)
        warnings += _contradictions(trials, unanswered, stimuli, settings)
        if not events.ongoing and not len(licks):
            warnings.append("There are no licks: check the sensor, and that the profile names them lick.")
    elif not events.ongoing and not responded.any():
        warnings += _doubts_about_no_response(trials, Windows(opens, closes).count(licks))
    tables = {"trials": pl.DataFrame(columns, nan_to_null=True).head(finished)}
    if not events.ongoing:
        tables["licks"] = pl.Series("times", licks / SECOND).implode().to_frame()
    session = {"scored_from": "rig" if by_rig else "licks", "warning": " ".join(warnings) or None}
    return {**tables, "sessions": pl.DataFrame([session], dict.fromkeys(session, pl.String))}


def needed_events(events: Events, onset: int, settings: GoNoGoSettings) -> Events:
    """The events from a trial's onset on, and what decided each earlier trial, which the warnings count."""
    opens = events.times_of("cue_on") + round(settings.buffer * SECOND)
    deciding = first_from(events, events.mask("lick"), opens)
    verdicts = RESPONSE_VERDICTS | NO_RESPONSE_VERDICTS
    return thinned(events, onset, deciding | any_of(events, "cue_on", "cue_off", "reward", *verdicts))


def _find_trials(events: Events, settings: GoNoGoSettings) -> tuple[_Trials, NDArray[np.int64], list[str]]:
    """The trials, the stimulus of each, and a warning about labels that the settings do not know."""
    kinds = [name.partition(":")[0] for name in events.names]
    labels = [name.partition(":")[2] for name in events.names]
    known = {cue.lower(): GO for cue in settings.go_cues} | {cue.lower(): NOGO for cue in settings.nogo_cues}
    starts = np.flatnonzero(events.mask("cue_on"))
    # A stimulus logged under two codes in one tick is one trial.
    starts = starts[np.diff(events.times[starts], prepend=-1) != 0]
    codes = events.codes[starts]
    stimuli = np.array([known.get(label.lower(), PROBE) for label in labels], np.int64)[codes]
    others = {events.names[code] for code in codes[stimuli == PROBE].tolist()}
    warnings = []
    if unknown := sorted(name for name in others if "probe" not in name.lower()):
        warnings.append(f"Counted as probes, being in neither go_cues nor nogo_cues: {', '.join(unknown)}.")
    return _Trials(events, kinds, starts, events.times[starts]), stimuli, warnings


def _check_task(trials: _Trials, stimuli: NDArray[np.int64], settings: GoNoGoSettings) -> None:
    if (stimuli == PROBE).all():
        raise RiglineError(
            "There are no go or no-go stimuli. In the profile's [events], name their onsets "
            f"cue_on:go and cue_on:nogo, or list your labels in go_cues ({', '.join(settings.go_cues)}) "
            f"and nogo_cues. The events here are: {', '.join(sorted(trials.events.names)[:20]) or 'none'}."
        )
    if {"lick", *RESPONSE_VERDICTS}.isdisjoint(trials.kinds) and trials.events.mask("reward").any():
        raise RiglineError(
            "There are rewards but no responses. In the profile's [events], name the licks lick, "
            "or the rig's own verdict response."
        )


def _ends_undecided(trials: _Trials, settings: GoNoGoSettings) -> bool:
    """Whether the session was stopped inside its last, unanswered, response window.

    A record of nothing but onsets and licks ends on one of them, which does not show when it was stopped.
    """
    events = trials.events
    if events.until >= trials.onsets[-1] + round(settings.stimulus_duration * SECOND):
        return False
    closed = ~np.isnan(trials.first(NO_RESPONSE_VERDICTS | {"cue_off"}))
    return bool(not closed[-1] and (closed.any() or events.until > events.times[-1]))


def _lick_measures(licks: Times, edges: Times, is_hit: NDArray[np.bool_]) -> dict[str, NDArray[np.generic]]:
    """`edges` has four rows: the onset, the buffer's end, the reward's end and the trial's end."""
    periods, whole = Windows(edges[:3], edges[1:]), Windows(edges[0], edges[3])
    counts = periods.count(licks)
    total = counts.sum(axis=0)
    frequency = total / whole.seconds
    with np.errstate(invalid="ignore"):
        relative = np.where(is_hit, counts / periods.seconds / frequency, np.nan)
    return {
        "licks": total,
        "lick_frequency": frequency,
        "first_lick": whole.first_latency(licks),
        "buffer_licks": counts[0],
        "relative_rate_buffer": relative[0],
        "relative_rate_reward": relative[1],
        "relative_rate_iti": relative[2],
    }


def _doubts_about_no_response(trials: _Trials, window_licks: NDArray[np.int64]) -> list[str]:
    """What suggests that a rig which logged no response was not logging them."""
    advice = 'If licks decide, set scoring = "licks".'
    if window_licks.any() and np.isnan(trials.first(NO_RESPONSE_VERDICTS)).all():
        return [f"{NO_VERDICTS} {advice}"]
    if trials.events.mask("reward").any():
        return [f"The rig gave rewards but logged no response. {advice}"]
    return []


def _contradictions(
    trials: _Trials, unanswered: NDArray[np.bool_], stimuli: NDArray[np.int64], settings: GoNoGoSettings
) -> list[str]:
    """What the rig did that it would not have done with these settings."""
    warnings = []
    if rewarded_misses := np.isfinite(trials.first({"reward"})[unanswered & (stimuli == GO)]).sum():
        warnings.append(
            f"{rewarded_misses} go trials were rewarded without a lick from {settings.buffer:g} to "
            f"{settings.stimulus_duration:g} s, and count as misses: check buffer and stimulus_duration."
        )
    lengths = trials.first({"cue_off"})[unanswered]
    lengths = np.sort(lengths[np.isfinite(lengths)])
    if len(lengths) and "stimulus_duration" not in settings.model_fields_set:
        usual = lengths[len(lengths) // 2]
        if abs(usual / settings.stimulus_duration - 1) > _DURATION_TOLERANCE:
            warnings.append(
                f"Unanswered stimuli last {usual:g} s, not {settings.stimulus_duration:g} s: "
                "set stimulus_duration."
            )
    return warnings
