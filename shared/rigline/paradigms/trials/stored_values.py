"""Values that a rig stored with no time: for each of its own trials, in an array, or once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.events import Events
from rigline.events.values import Value, Values
from rigline.paradigms.trials.settings import TrialsSettings
from rigline.paradigms.trials.spans import Spans
from rigline.paradigms.trials.timeline import Positions, Timeline

_MOST_TRIALS = 1_000_000


class StoredValues:
    """Matches each trial to the rig's trial in which it began or, with no times, to that of its number."""

    def __init__(self, sessions: Sequence[Events], line: Timeline, trials: Spans) -> None:
        self._parts: list[Values] = []
        beginnings, starts = [], list[int]()
        for events, beginning, shift in zip(
            sessions, line.beginnings.tolist(), line.shifts.tolist(), strict=True
        ):
            for at, (start, part) in enumerate(events.values.parts or [(0, events.values)]):
                self._parts.append(part)
                beginnings.append(shift + start if at else beginning)
                starts += [shift + start + time for time in part.trial_starts]
        firsts = trials.onsets.searchsorted(beginnings)
        sizes, timed = (
            np.diff(firsts, append=len(trials.onsets)),
            np.array([len(p.trial_starts) for p in self._parts]),
        )
        self._counts = np.where(timed, timed, sizes)
        # Each part's trials are numbered from 1 here, which leaves 0 for one of ours that began before them.
        numbers = np.arange(1, len(trials.onsets) + 1) - firsts.repeat(sizes)
        if starts:
            begun = np.searchsorted(starts, trials.onsets, "right") - (timed.cumsum() - timed).repeat(sizes)
            numbers = np.where(timed.repeat(sizes), begun.clip(0, timed.repeat(sizes)), numbers)
        self._rows: Positions = numbers + ((self._counts + 1).cumsum() - self._counts - 1).repeat(sizes)

    def of_trials(self, name: str) -> NDArray[np.object_]:
        """The value of this name for each trial."""
        values: list[Value | None] = []
        for part, count in zip(self._parts, self._counts.tolist(), strict=True):
            values.append(None if part.by_trial.get(name) or name in part.arrays else part.of_session(name))
            values += stored(part, name, count)
        return np.fromiter(values, object).take(self._rows)


def stored(values: Values, name: str, count: int) -> list[Value | None]:
    """A stored value on the rig's first `count` trials."""
    if listed := values.by_trial.get(name):
        return [*listed[:count], *[None] * (count - len(listed))]
    if array := values.arrays.get(name):
        return [*array.filled[:count], *map(array.at, range(len(array.filled), count))]
    return [values.of_session(name)] * count


def count_untimed_trials(events: Events, task: TrialsSettings) -> int:
    """How many trials a session has whose rig recorded no times for them."""
    values = events.values
    if task.trial_count:
        count = values.of_session(task.trial_count)
        if not isinstance(count, float) or not count.is_integer() or not 0 <= count <= _MOST_TRIALS:
            raise RiglineError(f"trial_count needs a whole number, and {task.trial_count} is {count}.")
        return int(count)
    if values.by_trial:
        return max(map(len, values.by_trial.values()))
    arrays = [values.arrays[c.of] for c in task.columns.values() if c.is_value and c.of in values.arrays]
    count = max((len(array.filled) for array in arrays), default=0)
    # An array's unused slots are zeros, so only one that is never 0 on a trial shows where the trials end.
    if arrays and not any(len(a.filled) == count and (all(a.filled) or a.length == count) for a in arrays):
        raise RiglineError(
            "The arrays do not show how many trials there were, as 0 is both a value and an unused slot. "
            'Name the variable that counts the trials, as in trial_count = "N".'
        )
    return count
