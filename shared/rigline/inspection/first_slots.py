"""Whether a MED-PC array opens with the count of its values, which a draft must skip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rigline.inspection.findings import LayoutGuess
from rigline.inspection.layouts import as_times
from rigline.profiles.arrays import EventTimes, Parallel
from rigline.readers.medpc.recording import MedPcRecording
from rigline.readers.medpc.variables import Values


def with_first_slots(
    guess: LayoutGuess, session: MedPcRecording, sessions: Sequence[MedPcRecording]
) -> LayoutGuess:
    """A guess from one `session`, with the `skip` that all the `sessions` bear out.

    In one session a first time can equal the count by chance, and the number of the next free slot can pass
    for a first time.
    """
    layout = guess.layout
    if isinstance(layout, Parallel):
        return guess
    [letter], has_count = layout.letters(), bool(layout.skip)
    own = session.arrays[letter].values
    arrays = [without_marker(each.arrays[letter].values) for each in sessions if letter in each.arrays]
    votes = [abs(values[0] - np.count_nonzero(values[1:])) <= 1 for values in arrays if len(values) > 1]
    if isinstance(layout, EventTimes) and len(votes) > 1:
        has_count = 2 * sum(votes) > len(votes) or bool((np.diff(own[own > 0]) < 0).any())
        times = without_marker(own)[int(has_count) :]
        guess = as_times(letter, times[times != 0])
    if not has_count:
        return guess
    layout = guess.layout.model_copy(update={"skip": 1 + int(own[0] < 0)})
    return replace(guess, layout=layout, evidence=f"{guess.evidence}, after a slot that counts them")


def without_marker(values: Values) -> Values:
    """An array without the negative number with which some labs mark its first slot."""
    return values[int(len(values) > 0 and values[0] < 0) :]
