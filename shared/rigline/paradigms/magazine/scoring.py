"""One session's events into trials: entries, percent time and latency, in each cue and before it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.events import SECOND, Events, Times
from rigline.events.cues import Cues, Windows, cue_windows
from rigline.events.thinning import any_of, thinned
from rigline.events.visits import Visits, deciding_edges, find_visits
from rigline.paradigms.magazine.measures import TRAINING
from rigline.paradigms.magazine.settings import MagazineSettings
from rigline.study import Tables
from rigline.text.wording import counted


def score_session(events: Events, settings: MagazineSettings) -> Tables:
    """A session's `trials`, the `visits` within their cues, and its count of entries at any time."""
    on, off = _cue_edges(settings)
    onsets = events.times_of(on)
    if len(events) and not len(onsets) and not events.ongoing:
        raise RiglineError(
            f"There is no {on} event. Name one in the profile, or set task to magazine_training or shaping."
        )
    cues = _compounds(cue_windows(events, settings.cue_duration, on, off))
    visits = find_visits(events)
    if events.ongoing:
        # A trial waits for the rest of its compound, and for the exit that decides its last visit's length.
        waiting = onsets[-cues.unfinished] if cues.unfinished else events.until
        cues = cues.take(
            np.logical_and.accumulate((cues.offsets <= visits.settled) & (cues.onsets < waiting))
        )

    before = Windows(2 * cues.onsets - cues.offsets, cues.onsets)
    last_offset = np.append(0, np.maximum.accumulate(cues.offsets))[:-1]
    rewards = Windows(before.onsets - max(round(settings.reward_duration * SECOND) - 1, 0), before.offsets)
    quiet = (before.onsets >= last_offset) & (rewards.count(events.times_of("reward")) == 0)
    number = np.arange(1, len(cues) + 1)
    trials = {
        "trial": number,
        "cue": pl.Series(
            [TRAINING if settings.is_training else label or "cue" for label in cues.labels.tolist()],
            dtype=pl.String,
        ),
        "onset": cues.onsets / SECOND,
        "cue_duration": cues.seconds,
        "iti": np.where(
            (number > 1) & (cues.onsets >= last_offset), (cues.onsets - last_offset) / SECOND, np.nan
        ),
        **_approach(cues, visits),
        **{
            f"pre_{name}": np.where(quiet, values, np.nan)
            for name, values in _approach(before, visits).items()
        },
    }
    warning = None if events.ongoing else _warning(cues, visits, settings)
    return {
        "trials": pl.DataFrame(trials, nan_to_null=True).cast({"entries": pl.Int64, "pre_entries": pl.Int64}),
        "visits": _visits_in(cues, visits),
        "sessions": pl.DataFrame(
            {
                "total_entries": [len(events.times_of("magazine_in"))],
                "repaired_edges": [visits.repaired],
                "warning": pl.Series([warning], dtype=pl.String),
            }
        ),
    }


def needed_events(events: Events, onset: int, seconds: float, settings: MagazineSettings) -> Events:
    """Every cue and reward, and the visits from the pre-cue period of a trial of this onset and length on."""
    since = onset - round(seconds * SECOND)
    cues = any_of(events, *_cue_edges(settings), "reward")
    return thinned(events, since, cues | deciding_edges(events, since))


def _cue_edges(settings: MagazineSettings) -> tuple[str, str]:
    return ("reward", "reward_off") if settings.is_training else ("cue_on", "cue_off")


def _approach(windows: Windows, visits: Visits) -> dict[str, NDArray[np.float64]]:
    seconds = windows.seconds
    latency = np.where(
        visits.inside_at(windows.onsets), 0, np.fmin(windows.first_latency(visits.starts), seconds)
    )
    return {
        "entries": windows.count(visits.starts).astype(np.float64),
        "percent_time": 100 * visits.seconds_in(windows) / seconds if visits.timed else seconds * np.nan,
        "latency": latency,
        "latency_reversed": np.round(seconds - latency, 6),
    }


def _compounds(cues: Cues) -> Cues:
    """Cues that begin together, such as A and B, are one trial, AB."""
    onsets, first = np.unique(cues.onsets, return_index=True)
    if len(onsets) == len(cues):
        return cues
    labels = np.array(["".join(sorted(parts)) for parts in np.split(cues.labels, first[1:])])
    offsets, assumed = np.maximum.reduceat(cues.offsets, first), np.maximum.reduceat(cues.assumed, first)
    return Cues(onsets, offsets, labels, assumed, cues.unfinished)


def _visits_in(cues: Cues, visits: Visits) -> pl.DataFrame:
    """Each visit's part in each cue, in seconds from the onset."""
    first = np.searchsorted(visits.starts, cues.onsets - 1, side="right") - visits.inside_at(cues.onsets - 1)
    counts = np.searchsorted(visits.starts, cues.offsets) - first
    trial = np.repeat(np.arange(len(cues)), counts)
    visit = np.arange(len(trial)) + np.repeat(first - (np.cumsum(counts) - counts), counts)

    def clipped(times: Times) -> NDArray[np.float64]:
        return np.asarray(np.clip((times[visit] - cues.onsets[trial]) / SECOND, 0, cues.seconds[trial]))

    return pl.DataFrame({"trial": trial + 1, "entry": clipped(visits.starts), "exit": clipped(visits.ends)})


def _warning(cues: Cues, visits: Visits, settings: MagazineSettings) -> str | None:
    remarks = []
    if not len(visits.starts):
        remarks.append("no magazine entry was recorded")
    if not visits.timed:
        remarks.append("no magazine exit was recorded, so percent_time is missing")
    if cues.assumed.any() and not cues.assumed.all():
        lost = counted(int(cues.assumed.sum()), "cue")
        remarks.append(f"{lost} with no offset taken to last {settings.cue_duration:g} s")
    is_known = settings.is_training or "cue_duration" in settings.model_fields_set
    if len(cues) and cues.assumed.all() and not is_known:
        remarks.append(f"no cue_off is logged and cue_duration is not set: took {settings.cue_duration:g} s")
    if cues.unfinished:
        remarks.append(
            f"{counted(cues.unfinished, 'cue')} left out, as the recording stops before the offset"
        )
    return "; ".join(remarks) or None
