"""Beams that are held: which are broken now, and which have been broken for too long."""

from collections.abc import Iterable, Iterator

import numpy as np

from rigline.alerts.suspicion import Suspicion, clock_time, graded, whole_minutes
from rigline.events import SECOND, Events, Times
from rigline.events.thinning import first_from, thinned

STUCK = "stuck beam"
TOO_LONG = 60
"""Seconds after which a beam that is still broken is suspect: 1.5 times the longest healthy visit seen."""
SPOILING = 300
"""Seconds for which a beam must have been broken to cast doubt on its session, once it is free again."""
_EXITS = {"magazine_in": "magazine_out", "poke_in": "poke_out"}


def exit_of(entry: str) -> str | None:
    """The event that ends a visit, as `poke_out:left` for `poke_in:left`. None if `entry` begins no visit."""
    kind, colon, label = entry.partition(":")
    return _EXITS[kind] + colon + label if kind in _EXITS else None


def held_beams(events: Events, declared: Iterable[str] = ()) -> dict[str, float]:
    """For each beam that is broken at the end of the events, the seconds for which it has been.

    `declared` are the names that the source can log, whether or not it did in this session.
    """
    return {
        name: (events.until - int(entries[-1])) / SECOND
        for name, entries, exits in _beams(events, declared)
        if not len(exits) or exits[-1] < entries[-1]
    }


def stuck_beams(events: Events, declared: Iterable[str] = ()) -> Iterator[Suspicion]:
    """Report each beam that has been broken for a minute and still is, or that once was for several."""
    for name, entries, exits in _beams(events, declared):
        # A file can be saved long after its task has stopped, and an exit in that time is not logged. The
        # task is known to have run only until its last event, which is soon if it gave cues.
        surely_until = events.until if events.ongoing else int(events.times[-1])
        last = surely_until if events.mask("cue_on").any() else events.until
        ends, lengths = _visits(entries, exits, last)
        unfreed = not len(exits) or exits[-1] < entries[-1]
        held = bool(unfreed and surely_until - entries[-1] >= TOO_LONG * SECOND)
        visit = len(entries) - 1 if held and events.ongoing else int(lengths.argmax())
        if held or lengths[visit] >= 2 * TOO_LONG * SECOND:
            over = not held and not (unfreed and visit == len(entries) - 1)
            yield from _judge(events, name, int(entries[visit]), int(ends[visit]), held=held, over=over)


def still_needed(events: Events) -> Events:
    """Those of a running session's events from which `held_beams` and `stuck_beams` find the same.

    They are each beam's longest visit and its last two, with the presses during those that could be reported.
    """
    keep, presses = np.zeros(len(events), bool), events.mask("lever_press")
    for code, name in enumerate(events.names):
        if (leaving := exit_of(name)) and len(places := np.flatnonzero(events.codes == code)):
            entries = events.times[places]
            ends, lengths = _visits(entries, events.times_of(leaving), events.until + 1)
            # The last visit may yet turn out to be a missed exit, so it does not stand for the longest.
            longest = [int(lengths[:-1].argmax())] if lengths[:-1].any() else []
            for visit in [*longest, len(entries) - 1]:
                keep[places[visit]] = True
                keep |= presses & (events.times > entries[visit]) & (events.times < ends[visit])
            keep |= first_from(events, events.mask(leaving), np.append(entries[longest], entries[-2:]))
    return thinned(events, events.until + 1, keep)


def _visits(entries: Times, exits: Times, last: int) -> tuple[Times, Times]:
    """When each visit ends, which is at `last` if it has no exit, and how long it is."""
    ends = np.append(exits, last)[np.searchsorted(exits, entries)]
    # Two entries in a row mean a missed exit, not a long visit.
    return ends, np.where(ends <= np.append(entries[1:], last), ends - entries, 0)


def _beams(events: Events, declared: Iterable[str]) -> Iterator[tuple[str, Times, Times]]:
    """Each beam that was broken and whose exits are logged, with the times of its entries and exits."""
    kinds = {name.partition(":")[0] for name in (*events.names, *declared)}
    for name in events.names:
        if (leaving := exit_of(name)) and leaving.partition(":")[0] in kinds:
            entries, exits = events.times_among([name]), events.times_of(leaving)
            if len(entries) == 1 or (len(entries) and len(exits)):
                yield name, entries, exits


def _judge(events: Events, name: str, start: int, end: int, *, held: bool, over: bool) -> Iterator[Suspicion]:
    seconds, presses = (end - start) / SECOND, events.times_of("lever_press")
    pressed = int(((presses > start) & (presses < end)).sum())
    # An animal can sleep in the magazine, but not while it works a lever.
    critical = seconds >= 3 * SPOILING or (pressed >= 10 and seconds >= 2 * TOO_LONG)
    if severity := graded(warning=held or seconds >= SPOILING, critical=critical):
        meanwhile = f", while the lever was pressed {pressed:,} times" if pressed > 1 else ""
        text = (
            f"The beam of {name} may be stuck: it stayed broken for {whole_minutes(end - start)} "
            f"from {clock_time(start)}{meanwhile}."
        )
        evidence = {"from": start / SECOND, "to": end / SECOND, "presses_meanwhile": pressed}
        yield Suspicion(STUCK, name, severity, text, evidence, over)
