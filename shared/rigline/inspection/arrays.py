"""Which of a MED-PC program's arrays a draft takes, leaves as a comment, or asks about."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from rigline.errors import InputError
from rigline.events import Events
from rigline.events.columns import MAX_SECONDS
from rigline.inspection.counting import TRIAL_TICK, header_seconds
from rigline.inspection.findings import LayoutGuess
from rigline.inspection.first_slots import with_first_slots, without_marker
from rigline.inspection.layouts import as_times, candidates, may_hold_codes, trial_rows, trial_slots
from rigline.inspection.program import ProgramNotes
from rigline.profiles.arrays import ArrayLayout, CodedLayout, EventTimes
from rigline.readers.medpc.layouts import decode_arrays
from rigline.readers.medpc.recording import MedPcRecording
from rigline.readers.medpc.variables import Values

_MOST_SESSIONS = 20
_FEWEST_IN_A_LIST = 8
_ANOTHER_CLOCK = 0.12
"""An array that stops within this share of the longest may count in a unit ten times as large."""
_ROOM_FOR_A_RECORD = 100
_NO_TIMES = re.compile(r"count|total|number|latenc|duration|interval|param|setting|list|bin", re.IGNORECASE)


def guess_layouts(sessions: Sequence[MedPcRecording], notes: ProgramNotes) -> list[LayoutGuess]:
    """Guess each array's layout, from the fullest session that allows a guess."""
    guesses: list[LayoutGuess] = []
    explained = set(notes.lists)
    fullest = sorted(sessions, key=lambda session: -session.filled)[:_MOST_SESSIONS]
    for session in fullest:
        arrays = {
            letter: without_marker(array.values)
            for letter, array in session.arrays.items()
            if len(array.values) > 1 and np.abs(array.values).max() < MAX_SECONDS * 1e6
        }
        seconds = max(header_seconds(session.header) or 0, 0) or None
        rows = (guess for letter in arrays for guess in trial_rows(letter, session.arrays[letter].values))
        found = (with_first_slots(guess, session, fullest) for guess in candidates(arrays, seconds))
        for guess in (*rows, *found):
            letters = guess.layout.letters()
            if explained.isdisjoint(letters) and not _rose_by_chance(guess.layout, fullest):
                explained |= letters
                guesses.append(guess)
    events = [_all_events(guess.layout, fullest) for guess in guesses]
    guesses = _with_own_codes(list(_weighed(guesses, events, fullest)), events)
    guesses += list(_short_arrays(guesses, fullest, explained, notes))
    return _asking_about_decimals(guesses, fullest) or list(trial_slots(fullest[0]))


def _asking_about_decimals(
    guesses: list[LayoutGuess], sessions: Sequence[MedPcRecording]
) -> list[LayoutGuess]:
    """Plain times can also be whole seconds with codes. The arrays share a clock, so they tell together."""
    plain: dict[ArrayLayout, Values] = {}
    for layout in (guess.layout for guess in guesses if guess.drafted):
        if isinstance(layout, EventTimes):
            own = [
                s.arrays[layout.values].values[layout.skip :] for s in sessions if layout.values in s.arrays
            ]
            values = np.concatenate(own)
            if (values[values > 0] % 1).any():
                plain[layout] = values[values > 0]
    if not plain or not may_hold_codes(np.concatenate(list(plain.values()))):
        return guesses
    doubt = "None is a whole number, so the decimals may be codes"
    return [
        replace(guess, evidence=f"{guess.evidence}. {doubt}", asks_layout=True)
        if isinstance(guess.layout, EventTimes) and guess.layout in plain
        else guess
        for guess in guesses
    ]


def _rose_by_chance(layout: ArrayLayout, sessions: Sequence[MedPcRecording]) -> bool:
    """Whether an array that looks like plain times in one session falls somewhere in most of them."""
    if not isinstance(layout, EventTimes):
        return False
    arrays = [s.arrays[layout.values].values[layout.skip :] for s in sessions if layout.values in s.arrays]
    return 2 * sum(bool((np.diff(values[values > 0]) < 0).any()) for values in arrays) > len(arrays)


def _all_events(layout: ArrayLayout, sessions: Sequence[MedPcRecording]) -> Events:
    """The events that a layout gives in all the sessions that it fits, merged."""
    parts = []
    for session in sessions:
        with suppress(InputError):
            parts.append(decode_arrays(session, layout, TRIAL_TICK))
    return Events.concat(parts)


def _weighed(
    guesses: Sequence[LayoutGuess], events: Sequence[Events], sessions: Sequence[MedPcRecording]
) -> Iterator[LayoutGuess]:
    """Compare each array with the others. Rising values may also be a setting, a copy or on another clock."""
    pairs = list(zip(guesses, events, strict=True))
    coded = Events.concat([own for guess, own in pairs if isinstance(guess.layout, CodedLayout)])
    longest = coded.until or max((own.until for own in events), default=0)
    for guess, own in pairs:
        is_plain, share = isinstance(guess.layout, EventTimes), own.until / max(longest, 1)
        if is_plain and _is_a_schedule(own):
            yield _left_out(guess, "but by ever larger steps, as a list of intervals or ratios does")
        elif is_plain and len(coded) and np.isin(own.times, coded.times).all():
            yield _left_out(guess, "but the coded events have these times already")
        elif is_plain and len(coded) and not 0.5 <= share <= 2:
            yield _left_out(guess, "which is not the span of the coded events")
        elif len(own) >= _FEWEST_IN_A_LIST * len(sessions) and share < _ANOTHER_CLOCK:
            doubt = (
                f"It stops at {share:.0%} of the longest array, and may count in another unit. "
                "Set its tick, or delete this table if it holds no events"
            )
            yield replace(guess, evidence=f"{guess.evidence}. {doubt}", asks_tick=True)
        else:
            yield guess


def _is_a_schedule(events: Events) -> bool:
    """Progressive ratios and Fleshler and Hoffman's intervals both rise by ever larger steps."""
    steps = np.diff(np.unique(events.times))
    return len(steps) >= _FEWEST_IN_A_LIST and bool((np.diff(steps) >= 0).all() and steps[-1] > 2 * steps[0])


def _left_out(guess: LayoutGuess, reason: str) -> LayoutGuess:
    return replace(guess, evidence=f"{guess.evidence}, {reason}", drafted=False)


def _with_own_codes(guesses: list[LayoutGuess], events: Sequence[Events]) -> list[LayoutGuess]:
    """Keep the arrays' codes apart if two use one number, which need not mean one thing."""
    if max(Counter(name for own in events for name in own.counts()).values(), default=0) < 2:
        return guesses
    return [
        replace(guess, layout=guess.layout.model_copy(update={"own_codes": True}))
        if isinstance(guess.layout, CodedLayout)
        else guess
        for guess in guesses
    ]


def _short_arrays(
    guesses: Sequence[LayoutGuess],
    sessions: Sequence[MedPcRecording],
    explained: set[str],
    notes: ProgramNotes,
) -> Iterator[LayoutGuess]:
    """Beside arrays of plain times, those with too few values to tell. The program can settle them."""
    plain = [g.layout.values for g in guesses if g.drafted and isinstance(g.layout, EventTimes)]
    clocks = {expression for letter in plain for expression in notes.written.get(letter, ())}
    known = [s.arrays[letter].values for s in sessions for letter in plain if letter in s.arrays]
    for letter in sorted({letter for s in sessions for letter in s.arrays} - explained) if plain else ():
        arrays = [session.arrays[letter] for session in sessions if letter in session.arrays]
        own = [array.values[array.values > 0] for array in arrays if not array.fault]
        times = max(own, key=len, default=np.empty(0))
        if len(times) >= _FEWEST_IN_A_LIST or any((np.diff(each) <= 0).any() for each in own):
            continue
        guess, written = as_times(letter, times), notes.written.get(letter, set())
        has_room = max(notes.sizes.get(letter, 0), arrays[0].length) >= _ROOM_FOR_A_RECORD
        is_named = bool(notes.array(letter)) and not _NO_TIMES.search(notes.array(letter))
        if written and written <= clocks:
            yield replace(guess, evidence=f"{guess.evidence}, and the program stores its clock there")
        elif not written and has_room and is_named and len(times):
            yield replace(guess, evidence=f"{guess.evidence}, and the program gives it a name and room")
        elif not written and (len(times) > 1 or has_room) and _are_like(times, np.concatenate(known)):
            yield replace(guess, evidence=f"{guess.evidence}, as large and as uneven as the other times")
        elif len(times) and not written:
            yield _left_out(guess, "too few to tell times from counts. If they are times, take out the #")


def _are_like(values: Values, times: Values) -> bool:
    """Whether a few values lie among known times, and are not round as settings and counts are."""
    round_unit = 1 if (times % 1).any() else 10
    within = len(values) > 0 and times.max() / 5 < values.max() < 1.1 * times.max()
    return bool(within and 2 * np.count_nonzero(values % round_unit) > len(values))
