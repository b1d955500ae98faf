"""How soon a hung rig or a held beam is reported, and how often a healthy one is, on labs' own files.

Both rules' thresholds were chosen from the files of tests/real_profiles. The files of benchmarks/held_out
played no part in that. A session is replayed as a rig that sends each event as it happens, and as one that
sends once a trial, at each cue. A hang is put after each message from the fifth on, and a beam is left broken
at about 20 of its visits. The last rows go through a real gateway and the services, in real time and with
default settings.
"""

import asyncio
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.false_alarms import real_sessions
from benchmarks.harness import SHARED, Result
from rigline.alerts.beams import exit_of, stuck_beams
from rigline.alerts.rhythm import GRACE, Rhythm
from rigline.events import SECOND, Events
from rigline.text.wording import counted
from tests.services.watched_room import RoomClock, watched_room

HELD_OUT = Path(__file__).with_name("held_out")
FAULTS_A_BEAM = 20


def visits(events: Events) -> Iterator[tuple[str, int, int]]:
    """Each visit whose end was logged: its beam, and its first and last microsecond."""
    for name in filter(exit_of, events.names):
        entries, exits = events.times_among([name]), events.times_among([exit_of(name)])
        for entry, following in pairwise([*entries, events.until]):
            if (at := np.searchsorted(exits, entry)) < len(exits) and exits[at] <= following:
                yield name, int(entry), int(exits[at])


def seconds_to_stuck(events: Events, name: str, entry: int) -> int:
    """Leave a beam broken from one entry on, and look each second, as a tapped box allows."""
    edges = events.mask(name) | events.mask(exit_of(name))
    faulty = events.take(~edges | (events.times < entry) | (events.mask(name) & (events.times == entry)))
    return next(wait for wait in count() if any(stuck_beams(faulty.so_far(entry + wait * SECOND))))


def beam_results(sessions: Sequence[Events]) -> Iterator[Result]:
    sessions = [events for events in sessions if any(visits(events))]
    seen = [(events, *visit) for events in sessions for visit in visits(events)]
    false = sum(any(stuck_beams(events.so_far(end - 1))) for events, _, _, end in seen)
    longest = max(end - start for _, _, start, end in seen) / SECOND
    source = counted(len(sessions), "held-out session")
    yield Result(
        what=f"held beam: false alarms in {len(seen):,} visits of {source}",
        ours=f"{false}; the longest visit took {longest:.1f} s",
        target="0",
        met=not false,
    )
    waits = []
    for events in sessions:
        for beam in filter(exit_of, events.names):
            own = [start for name, start, _ in visits(events) if name == beam][1:]
            waits += [seconds_to_stuck(events, beam, at) for at in own[:: max(1, len(own) // FAULTS_A_BEAM)]]
    yield Result(
        what=f"held beam: from the entry to the finding, in {len(waits)} faults put into those visits",
        ours=f"{min(waits)} to {max(waits)} s",
    )


def replay(times: Sequence[float]) -> tuple[int, list[float]]:
    """The false alarms, and for a hang after each message, how long after the next was due it is reported."""
    rhythm, false, late = Rhythm(0), 0, []
    for number, (now, following) in enumerate(pairwise(times), 1):
        rhythm.hear(now)
        false += rhythm.is_overdue(following)
        if number >= 5:
            late.append(now + rhythm.usual_pause + GRACE - following)
    return false, late


def rhythm_results(which: str, sessions: Sequence[Events]) -> Iterator[Result]:
    for how, messages in (
        ("each event", [events.times for events in sessions]),
        ("each trial", [events.times_of("cue_on") for events in sessions]),
    ):
        replays = [replay((np.unique(times) / SECOND).tolist()) for times in messages if len(times) > 5]
        hours = sum(times[-1] for times in messages if len(times) > 5) / SECOND / 3600
        false, late = [each for each, _ in replays], np.concatenate([each for _, each in replays])
        yield Result(
            what=f"hung rig that sends {how}: {len(replays)} {which} sessions, {hours:.1f} h",
            ours=f"{sum(false)} false alarms, in {np.count_nonzero(false)} of them; a hang is found "
            f"{np.median(late):.0f} s (median) after the next message came, at most {late.max():.0f} s",
        )


async def in_real_time(folder: Path) -> dict[str, float]:
    clock, services = RoomClock(datetime.now(UTC)), ("storage", "measures")
    async with watched_room(folder, clock, "1", "2", services=services, sweep_seconds=10) as (_, hung, stuck):
        await hung.begin(subject="R1")
        await stuck.begin(subject="R2")
        for _ in range(4):
            await asyncio.sleep(1)
            await hung.send()
        await stuck.send((1, "magazine_in"), (2, "magazine_out"), (5, "magazine_in"))
        began = time.monotonic()

        async def keep_sending() -> None:
            while True:
                await asyncio.sleep(1)
                await stuck.send(until=5 + time.monotonic() - began)

        async def seconds_until(box, field: str) -> float:
            await box.when(lambda row: row[field])
            return time.monotonic() - began

        sending = asyncio.create_task(keep_sending())
        shown, beam, rig = await asyncio.gather(
            seconds_until(stuck, "held"), seconds_until(stuck, "alerts"), seconds_until(hung, "alerts")
        )
        sending.cancel()
    return {"shown": shown, "beam": beam, "rig": rig - 1}


def run() -> Iterator[Result]:
    held_out = [events for _, events in real_sessions(SHARED / "data", HELD_OUT)]
    yield from beam_results(held_out)
    yield from rhythm_results("held-out", held_out)
    yield from rhythm_results("other", [events for _, events in real_sessions(SHARED / "data")])
    with TemporaryDirectory() as scratch:
        took = asyncio.run(in_real_time(Path(scratch, "data")))
    yield Result(what="end to end: from a beam's breaking to the board", ours=f"{took['shown']:.1f} s")
    yield Result(what="end to end: from a beam's breaking to its alert", ours=f"{took['beam']:.0f} s")
    yield Result(
        what="end to end: from when a rig's sixth message was due to its alert",
        ours=f"{took['rig']:.0f} s",
        target="60 s",
        met=took["rig"] <= 60,
    )
