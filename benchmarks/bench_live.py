"""Live rigs, from the gateway's read to a client of the stream, in both ways of running Rigline.

A generator feeds a real gateway's rigs every 20 ms with an autoshaping task: events at random times, and a
trial every 5 s (10 s on the slow rigs). No driver or device takes part. Kafka, PostgreSQL, the gateway, the
five services, the generator and the client all share the machine. CPU and memory are those of Rigline's own
processes, without Kafka and PostgreSQL.

A load holds if every session ends complete with its digest matched, the client gets every trial, and 99% of
them arrive within 250 ms, the sessions' first trials included. The delay is counted from the gateway's read
of the event that ends the trial, and also from when that was due, which would show a generator that fell
behind. `declared` is the same task, scored from a profile's declaration. The search for the highest load
uses runs of 5 s.

The two hours are session time, and do not take two hours. After 10 s, a window is timed in real time. The
same sessions are then fast-forwarded: all their events go through the gateway, storage and scoring, but 10 s
at a time. After 10 s in real time again, a second window is timed, which ends at two hours. So the sessions
hold every event and trial, in far fewer batches than they would have, and anything that grows with the time
on the wall alone would not show.

`LIVE_SECONDS` (20, a window), `LIVE_HOURS` (2), `LIVE_MODES` (`kafka embedded`) and `LIVE_LOADS`
(`declared 1000x2 highest long`, or any such as `48x1000`) choose a part.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import uuid4

from benchmarks.harness import Result
from benchmarks.live_driving import Run, Window, facility_of
from benchmarks.live_generator import READ_SECONDS, Load
from tests.system.processes import Facility

LIMIT, LONG_LIMIT = 0.25, 0.1
FLAT_SHARE = 0.15
MODES = {"kafka": "Kafka and PostgreSQL", "embedded": "embedded"}
_RATES = (3000, 10_000, 30_000, 100_000)
_SHORT_RUN, _SETTLING = 5, 10
_DECLARED = """
paradigm = "trials"
[task]
start = "cue_on"
end = "cue_off"
[task.columns]
cue_duration = { latency = "cue_off" }
presses = { count = "lever_press" }
latency = { latency = "lever_press" }
entries = { count = "magazine_in" }
licks_before = { count = "lick", window = [-1, 0] }
pressed = "presses > 0"
[task.measures]
percent_pressed = { mean = "100 * pressed" }
entries_a_trial = { mean = "entries", by = "pressed" }
speed = { median = "latency" }
"""


@dataclass
class _Outcome:
    run: Run
    window: Window
    lost_events: int
    lost_trials: int

    def holds(self, limit: float = LIMIT) -> bool:
        in_time = self.window.from_read < limit and self.window.from_due < limit + READ_SECONDS
        return in_time and not self.lost_events and not self.lost_trials

    def __str__(self) -> str:
        window = self.window
        return (
            f"p99 {window.from_read * 1000:,.0f} ms ({window.from_due * 1000:,.0f} ms from when due) of "
            f"{window.trials:,} trials; {self.lost_events:,} of {self.run.sent.events:,} events and "
            f"{self.lost_trials} trials lost; Rigline took {window.share:.0%} of the cores and the generator "
            f"{window.generator_share:.1%}"
        )


def _start(facility: Facility, rigs: int, rate: int, paradigm: str = "autoshaping") -> Run:
    return Run(facility, Load(uuid4().hex[:6], rigs, rate, paradigm))


def _timed(run: Run, seconds: float) -> _Outcome:
    return _Outcome(run, run.play(seconds), *run.finish())


def _title(mode: str, load: Load) -> str:
    rigs = "rigs of a declared task" if load.paradigm == "trials" else "rigs"
    return f"{MODES[mode]}: {load.rigs:,} {rigs} at {load.rate:,} events a second"


def _held(mode: str, run: Run, seconds: float) -> Result:
    outcome, what = _timed(run, seconds), f"{_title(mode, run.load)} for {seconds:g} s"
    return Result(what=what, ours=str(outcome), target="nothing lost, p99 under 250 ms", met=outcome.holds())


def _long(mode: str, run: Run, hours: float, seconds: float) -> Iterator[Result]:
    run.play(_SETTLING)
    first = run.play(seconds)
    run.skip_to(hours * 3600 - seconds - _SETTLING)
    run.play(_SETTLING)
    outcome = _timed(run, seconds)
    last, title, flat = outcome.window, _title(mode, run.load), f"within {FLAT_SHARE:.0%} of the start"
    yield Result(
        what=f"{title}, after {'two' if hours == 2 else f'{hours:g}'} hours",
        ours=f"{outcome}; at the start, p99 was {first.from_read * 1000:,.0f} ms",
        target="nothing lost, p99 under 100 ms",
        met=outcome.holds(LONG_LIMIT),
    )
    yield Result(
        what=f"{title}, CPU at the start and end",
        ours=f"{first.share:.1%} of the cores, then {last.share:.1%}",
        target=flat,
        met=last.share <= first.share * (1 + FLAT_SHARE),
    )
    yield Result(
        what=f"{title}, memory at the start and end",
        ours=f"{first.megabytes:,.0f} MB, then {last.megabytes:,.0f} MB",
        target=flat,
        met=last.megabytes <= first.megabytes * (1 + FLAT_SHARE),
    )


def _highest(mode: str, facility: Facility) -> Result:
    """Raise the rate until a load fails."""
    best, beyond = None, "no higher load was tried"
    for rate in _RATES:
        if not (outcome := _timed(_start(facility, 48, rate), _SHORT_RUN)).holds():
            beyond = f"{rate:,} a second did not hold"
            break
        best = outcome
    if best is None:
        return Result(what=f"{MODES[mode]}: the highest load that held", ours=beyond)
    return Result(what=f"{_title(mode, best.run.load)}, the highest that held", ours=f"{best}; {beyond}")


def run() -> Iterator[Result]:
    seconds, hours = float(os.environ.get("LIVE_SECONDS", "20")), float(os.environ.get("LIVE_HOURS", "2"))
    for mode in os.environ.get("LIVE_MODES", " ".join(MODES)).split():
        parts = os.environ.get("LIVE_LOADS", "declared 1000x2 highest long").split()
        if short := [part for part in parts if part != "long"]:
            with facility_of(mode) as facility:
                facility.request("PUT", "storage/profiles/declared", {"text": _DECLARED})
                yield from (_short(mode, facility, part, seconds) for part in short)
        if "long" in parts:
            # A facility of its own, so that memory left by other loads cannot hide any growth.
            with facility_of(mode) as facility:
                yield from _long(mode, _start(facility, 48, 1000), hours, seconds)


def _short(mode: str, facility: Facility, part: str, seconds: float) -> Result:
    if part == "highest":
        return _highest(mode, facility)
    if part == "declared":
        return _held(mode, _start(facility, 48, 1000, "trials"), seconds)
    return _held(mode, _start(facility, *map(int, part.split("x"))), seconds)


if __name__ == "__main__":
    for row in run():
        print(f"{row.what}: {row.ours}{'' if row.met is not False else ' (missed)'}", flush=True)
