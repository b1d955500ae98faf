"""Thinning the older events of a running session, so that only those which still matter are kept."""

from dataclasses import replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from rigline.events.columns import Events, Times
from rigline.events.values import Values

Mask = NDArray[np.bool_]


def thinned(events: Events, since: int, keep: Mask | bool = False) -> Events:
    """All events and values from `since` (microseconds) on, and the earlier events that `keep` marks.

    The last two earlier events of each name stay too, as does the last print of each value. So the result
    still shows which events and values there have been, and which came last.

    >>> events = Events.from_pairs([(1, "cue_on"), *((time, "lick") for time in range(2, 8))])
    >>> (thinned(events, since=7_000_000).times // 1_000_000).tolist()
    [1, 5, 6, 7]
    """
    kept = (events.times >= since) | keep
    earlier = events.codes[: events.times.searchsorted(since)]
    for code in np.flatnonzero(np.bincount(earlier)):
        kept[np.flatnonzero(earlier == code)[-2:]] = True
    return replace(events.take(kept), values=_thinned_values(events.values, since))


def _thinned_values(values: Values, since: int) -> Values:
    earlier, later = values.split(since - 1)
    last = {name: place for place, each in enumerate(earlier.prints) for name in each.values}
    kept = [earlier.prints[place] for place in sorted(set(last.values()))]
    return structs.replace(values, prints=kept + later.prints)


def first_from(events: Events, among: Mask, times: Times) -> Mask:
    """Mark, for each of some times in microseconds, the first event of `among` at or after it."""
    places = np.flatnonzero(among)
    firsts = events.times[places].searchsorted(times)
    marked = np.zeros(len(events), bool)
    marked[places[firsts[firsts < len(places)]]] = True
    return marked


def any_of(events: Events, *names: str) -> Mask:
    """Mark the events that have any of these names. A name without a label matches every label."""
    return np.asarray(np.any([events.mask(name) for name in names], axis=0))


def followed_by(earlier: Events | None, later: Events) -> Events:
    """What was kept of a running session's earlier events, if anything, and then its later ones."""
    if earlier is None:
        return later
    return replace(Events.concat([earlier, later]), ongoing=later.ongoing)
