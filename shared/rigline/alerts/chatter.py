"""Inputs that give events faster than an animal can."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from rigline.alerts.suspicion import Suspicion, graded
from rigline.events import SECOND, Events, Times

SHORTEST_GAP = {
    "magazine_in": 50_000,
    "poke_in": 50_000,
    "poke": 50_000,
    "lever_press": 50_000,
    "lick": 25_000,
}
"""For each input, a gap in microseconds that an animal seldom gets under. Rodents lick at under 12 Hz."""
_BURST = 40


@dataclass(frozen=True)
class Chatter:
    """How fast one input's events have come."""

    events: int
    too_fast: int
    most_in_a_second: int
    last_second: Times


_UNHEARD = Chatter(0, 0, 0, np.empty(0, np.int64))


def count_chatter(events: Events, earlier: Mapping[str, Chatter]) -> dict[str, Chatter]:
    """The counts of each input that has had an event, carried on from those of the `earlier` events."""
    counts = dict(earlier)
    for name in events.names:
        if (gap := _gap_of(name)) and len(new := events.times_among([name])):
            before = earlier.get(name, _UNHEARD)
            times = np.concatenate([before.last_second, new])
            too_fast = int((np.diff(times)[max(len(before.last_second) - 1, 0) :] < gap).sum())
            counts[name] = Chatter(
                before.events + len(new),
                before.too_fast + too_fast,
                max(before.most_in_a_second, _most_in_a_second(times)),
                times[times > times[-1] - SECOND],
            )
    return counts


def chattering(name: str, chatter: Chatter) -> Iterator[Suspicion]:
    """Report an input of which many events came too fast, or that gave a burst."""
    fast, busiest = chatter.too_fast, chatter.most_in_a_second
    share = fast / chatter.events
    severity = graded(
        warning=(fast >= 30 and share >= 0.2) or (fast > 0 and busiest >= _BURST),
        critical=fast >= 100 and share >= 0.5,
    )
    if severity:
        text = (
            f"{name} may be chattering: {fast:,} of its {chatter.events:,} events came under "
            f"{_gap_of(name) // 1000} ms after the last, and up to {busiest:,} came in one second."
        )
        evidence = {"events": chatter.events, "too_fast": fast, "most_in_a_second": busiest}
        yield Suspicion("chattering input", name, severity, text, evidence)


def _gap_of(name: str) -> int:
    return SHORTEST_GAP.get(name.partition(":")[0], 0)


def _most_in_a_second(times: Times) -> int:
    def spread_out(steps: int) -> bool:
        return bool((times[steps:] - times[: len(times) - steps]).min() >= SECOND)

    # Doubling first takes fewer passes than bisecting at once, as the answer is mostly small.
    most = 1
    while most < len(times) and not spread_out(most):
        most *= 2
    return bisect_left(range(min(most, len(times))), True, most // 2, key=spread_out)
