"""Alert rules that judge a box's sensors from one session's named events, finished or ongoing."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from rigline.alerts.beams import stuck_beams
from rigline.alerts.chatter import SHORTEST_GAP, Chatter, chattering, count_chatter
from rigline.alerts.suspicion import Suspicion, clock_time, graded, whole_minutes
from rigline.events import SECOND, Events, Times
from rigline.events.thinning import any_of, first_from, thinned

MAGAZINE = "magazine_in"
_OUTPUTS = {"cue_on", "cue_off", "reward", "air_puff", "correct_side", "no_response"}
_MINUTE = 60 * SECOND
_TIME_TO_COLLECT = 2 * _MINUTE
_NO_TIMES: Times = np.empty(0, np.int64)


def is_input(name: str) -> bool:
    """Whether an event comes from a sensor that these rules know, such as a lever or a beam."""
    return _kind(name) in SHORTEST_GAP


def inspect_events(events: Events, declared: Iterable[str] = ()) -> list[Suspicion]:
    """Look for stuck beams, chattering or silent inputs, and uncollected rewards in one session.

    `declared` are the names that the source can log, whether or not it did in this session.
    """
    return apply_rules(events, events, count_chatter(events, {}), declared)


def still_needed(events: Events) -> Events:
    """Those of a running session's events from which the rules on silence and rewards find the same.

    They are the cues and rewards, and the first event of each sensor after each of those.
    """
    keep = any_of(events, "cue_on", "reward")
    prompts = events.times[keep]
    for code, name in enumerate(events.names):
        if is_input(name) or _kind(name) == "magazine_out":
            keep |= first_from(events, events.codes == code, prompts)
    return thinned(events, events.until + 1, keep)


def apply_rules(
    events: Events, visits: Events, chatter: Mapping[str, Chatter], declared: Iterable[str]
) -> list[Suspicion]:
    """Apply every rule. `events` may be thinned by `still_needed`, and `visits` by that of `beams`."""
    names = {*events.names, *declared}
    kinds = set(map(_kind, names))
    inputs = {
        name: times for name in events.names if is_input(name) and len(times := events.times_among([name]))
    }
    cues = events.times_of("cue_on")
    if not inputs:
        can_tell = any(map(is_input, names)) or kinds <= _OUTPUTS
        return list(_no_response(events, cues)) if can_tell and not _logs_responses(events) else []
    stuck = list(stuck_beams(visits, names))
    found = [each for name, counts in chatter.items() for each in chattering(name, counts)]
    # A beam that is stuck is also silent, and sees no reward collected. One cause gets one alert.
    explained = {each.about for each in stuck}
    for name in inputs.keys() - explained:
        found += _fell_silent(name, inputs[name], cues, events.until)
    if MAGAZINE in kinds and MAGAZINE not in map(_kind, explained):
        found += _uncollected(events)
    return sorted([*stuck, *found], key=lambda each: (each.rule, each.about))


def _kind(name: str) -> str:
    return name.partition(":")[0]


def _logs_responses(events: Events) -> bool:
    return bool(events.mask("response").any())


def _no_response(events: Events, cues: Times) -> Iterator[Suspicion]:
    prompts = cues if len(cues) else events.times_of("reward")
    waited = events.until - int(prompts[0]) if len(prompts) else 0
    severity = graded(
        warning=len(prompts) >= 5 and waited >= 5 * _MINUTE,
        critical=len(prompts) >= 10 and waited >= 15 * _MINUTE,
    )
    if severity:
        text = (
            f"The inputs may be unplugged, or the box empty: nothing responded in {whole_minutes(waited)} "
            f"and {len(prompts):,} {'cues' if len(cues) else 'rewards'}."
        )
        evidence = {"trials": len(prompts), "seconds": waited / SECOND}
        yield Suspicion("silent input", "", severity, text, evidence)


def _fell_silent(name: str, times: Times, cues: Times, until: int) -> Iterator[Suspicion]:
    """Report an input that was active in ten trials in a row and then never again.

    A sated animal tails off, whereas a loose wire stops at once. A trial here runs from one cue to the next,
    so a response counts whether or not it came during the cue.
    """
    last = int(times[-1])
    begun = int(np.searchsorted(cues, last, "right"))
    if until - last < 10 * _MINUTE or begun < 10 or len(cues) - begun < 10:
        return
    if np.diff(np.searchsorted(times, cues[begun - 10 : begun + 1], "left")).all():
        text = (
            f"{name} may have failed at {clock_time(last)}, unless the animal stopped: it was active in "
            f"each of the 10 trials before, and in none of the {len(cues) - begun:,} since."
        )
        evidence = {"from": last / SECOND, "to": until / SECOND, "silent_trials": len(cues) - begun}
        yield Suspicion("silent input", name, "warning", text, evidence)


def _uncollected(events: Events) -> Iterator[Suspicion]:
    """Report rewards that no magazine visit followed within 2 min.

    An entry or an exit counts as a visit. Rewards in the last 2 min are not judged.
    """
    rewards = events.times_of("reward")
    rewards = rewards[rewards + _TIME_TO_COLLECT <= events.until]
    edges = events.times[events.mask(MAGAZINE) | events.mask("magazine_out")] if len(rewards) else _NO_TIMES
    left = np.searchsorted(edges, rewards + _TIME_TO_COLLECT, "right") == np.searchsorted(edges, rewards)
    count = int(left.sum())
    severity = graded(
        warning=(count >= 5 and count >= 0.5 * len(left)) or int(left[-10:].sum()) == 10,
        critical=count >= 10 and count >= 0.9 * len(left),
    )
    if severity:
        text = (
            f"The feeder may be jammed or empty, or the magazine's beam dead: {count:,} of {len(left):,} "
            "rewards had no visit within 2 min."
        )
        evidence = {"rewards": len(left), "uncollected": count, "from": int(rewards[left][0]) / SECOND}
        yield Suspicion("rewards not collected", MAGAZINE, severity, text, evidence)
