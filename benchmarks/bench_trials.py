"""Declared tasks on 1,000 simulated sessions of 60 trials, from events in memory to measures.

The first two rows are a delay-discounting task, the second with a lickometer's 5,000 events in each session.
Ours starts from each session's own arrays and names, as readers give them. It joins them, and makes the
tables of trials, of sessions and of each choice. The baseline is a pandas script with no loop: a cumulative
sum numbers the trials, and group-bys make the same measures, which are checked to agree. It starts from one
long frame of all events, which is built off its clock, and makes only the columns that the measures need.

The other rows time each preset, and a task of `value` and `time_in` columns, on events drawn at random. One
session alone is what the task editor scores. All are CPU times on one core.
"""

import time
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import Result, best_time, one_core
from rigline.events import SECOND, Events
from rigline.events.values import Print, Values
from rigline.paradigms import PARADIGMS
from rigline.paradigms.measuring import measure_events

TASK = {
    "start": "cue_on",
    "columns": {
        "choice": {"label": "lever_press", "window": [0, 30]},
        "latency": {"latency": "lever_press", "window": [0, 30]},
        "rewarded": {"any": "reward"},
        "entries": {"count": "magazine_in", "after": "reward", "window": [0, 5]},
        "earlier": {"previous": "choice"},
        "forced": "(trial - 1) % 12 < 2",
    },
    "measures": {
        "percent_large": {"mean": "100 * (choice = 'large')", "where": "not forced"},
        "speed": {"median": "latency", "by": "choice"},
        "omissions": {"count": "choice is null"},
        "stay": {"mean": "choice = earlier"},
        "entries_a_reward": {"mean": "entries"},
    },
}
VISITS_TASK = {
    "start": "cue_on",
    "columns": {"delay": {"value": "delay"}, "waited": {"time_in": "magazine", "window": [0, 10]}},
    "measures": {"waiting": {"mean": "waited", "by": "delay"}},
}
# For each task: the events that open its trials in turn, and the mean number of each other event in a trial.
EVENTS = {
    "conditioned-suppression": (["cue_on:CS+"], {"lever_press": 20}),
    "delay-discounting": (["cue_on"], {"lever_press:large": 1, "lever_press:small": 1, "reward": 1}),
    "five-choice": (
        ["trial_start"],
        {"reward": 1, "magazine_in": 1}
        | {f"{on}:{hole}": 0.4 for on in ("cue_on", "poke") for hole in "12345"},
    ),
    "peak-interval": (["cue_on:fixed", "cue_on:probe"], {"lever_press": 20}),
    "self-administration": (
        ["infusion"],
        {"session_start": 0, "lever_press:active": 5, "lever_press:inactive": 1},
    ),
    "two-choice": (["cue_on"], {"lever_press:left": 1, "lever_press:right": 1, "reward": 0.5}),
    "value and time_in": (["cue_on"], {"magazine_in": 3, "magazine_out": 3}),
}
PARADIGM = PARADIGMS.get("trials")
SETTINGS = PARADIGM.settings.model_validate(TASK)


def run() -> Iterator[Result]:
    yield from _against_pandas()
    tasks = {preset.name: tomllib.loads(preset.text)["task"] for preset in PARADIGM.presets()}
    for name, task in {**tasks, "value and time_in": VISITS_TASK}.items():
        settings, random = PARADIGM.settings.model_validate(task), np.random.default_rng(0)
        sessions = [_random_session(random, *EVENTS[name]) for _ in range(1000)]
        with one_core():
            whole, alone = (
                best_time(partial(measure_events, PARADIGM, each, settings), 5, time.process_time)
                for each in (sessions, sessions[:1])
            )
        yield Result(
            what=f"{name}, with {sum(map(len, sessions)) // 1000:,} events a session",
            ours=f"{whole * 1000:.0f} ms; one session alone {alone * 1000:.1f} ms",
        )


def _random_session(random: np.random.Generator, starts: list[str], rates: dict[str, float]) -> Events:
    onsets, counts = np.arange(60) * 60 * SECOND, random.poisson(60 * np.array(list(rates.values())))
    times = np.append(onsets, random.integers(0, 3600 * SECOND, counts.sum()))
    codes = np.append(np.arange(60) % len(starts), (np.arange(len(rates)) + len(starts)).repeat(counts))
    prints = [
        Print(at * 60 * SECOND, {"delay": at // 12 * 10.0, "forced": float(at % 12 < 2)}) for at in range(60)
    ]
    return replace(Events.from_columns(times, codes, [*starts, *rates]), values=Values(prints))


def _against_pandas() -> Iterator[Result]:
    random = np.random.default_rng(0)
    sparse = [PARADIGM.simulate(number // 10, number % 10, SETTINGS) for number in range(1000)]
    licks = (
        Events.from_columns(random.integers(0, each.until, 5000), [0] * 5000, ["lick"]) for each in sparse
    )
    dense = [Events.concat(both) for both in zip(sparse, licks, strict=True)]
    for sessions in (sparse, dense):
        long = _long_frame(sessions)
        measures, expected = _ours(sessions), _script(long)
        for name in expected:
            assert np.allclose(measures[name].to_numpy(), expected[name].to_numpy(float), equal_nan=True), (
                name
            )
        with one_core():
            tenth, whole, theirs = (
                best_time(work, 5, time.process_time)
                for work in (partial(_ours, sessions[:100]), partial(_ours, sessions), partial(_script, long))
            )
        yield Result(
            what=f"1,000 sessions of {len(long) // 1000:,} events, from events to measures",
            ours=f"{whole * 1000:.0f} ms, {whole / tenth:.1f}x the time of 100",
            baseline=f"{theirs * 1000:.0f} ms, vectorised pandas",
            ratio=theirs / whole,
            target="10x",
            met=theirs / whole >= 10,
        )


def _ours(sessions: list[Events]) -> pl.DataFrame:
    return measure_events(PARADIGM, sessions, SETTINGS)["sessions"]


def _long_frame(sessions: list[Events]) -> pd.DataFrame:
    """Sessions have their own codes, so each is recoded to one list of names."""
    names = sorted({name for each in sessions for name in each.names})
    codes = np.concatenate([np.searchsorted(names, each.names)[each.codes] for each in sessions])
    events, _, labels = zip(*(name.partition(":") for name in names), strict=True)
    return pd.DataFrame(
        {
            "session": np.repeat(np.arange(len(sessions)), list(map(len, sessions))),
            "time": np.concatenate([each.times for each in sessions]) / SECOND,
            "event": pd.Categorical(events).take(codes),
            "label": pd.Categorical(labels).take(codes),
        }
    )


def _script(events: pd.DataFrame) -> pd.DataFrame:
    keys = ["session", "trial"]
    is_start = events["event"] == "cue_on"
    events = events.assign(trial=is_start.groupby(events["session"]).cumsum())
    events["since"] = events["time"] - events["time"].where(is_start).ffill()
    trials = events.loc[is_start, keys].set_index(keys)
    presses = events[(events["event"] == "lever_press") & (events["since"] < 30)].drop_duplicates(keys)
    trials[["choice", "latency"]] = presses.set_index(keys)[["label", "since"]]
    trials["paid"] = events[events["event"] == "reward"].groupby(keys)["time"].first()
    entries = events[events["event"] == "magazine_in"].join(trials["paid"], on=keys)
    counts = entries[(entries["time"] - entries["paid"]).between(0, 5, "left")].groupby(keys).size()
    trials["entries"] = counts.reindex(trials.index, fill_value=0).where(trials["paid"].notna())
    trials = trials.reset_index()
    earlier, chose = trials.groupby("session")["choice"].shift(), trials["choice"].notna()
    trials["large"] = (100.0 * (trials["choice"] == "large")).where(chose & ((trials["trial"] - 1) % 12 >= 2))
    trials["stay"] = (trials["choice"] == earlier).astype(float).where(chose & earlier.notna())
    trials["omitted"] = ~chose
    measures = trials.groupby("session").agg(
        percent_large=("large", "mean"),
        speed=("latency", "median"),
        omissions=("omitted", "sum"),
        stay=("stay", "mean"),
        entries_a_reward=("entries", "mean"),
    )
    speeds = trials.groupby(["session", "choice"], observed=True)["latency"].median().unstack()
    return measures.join(speeds.add_prefix("speed:"))
