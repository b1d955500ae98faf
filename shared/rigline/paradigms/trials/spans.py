"""Where each trial lies on a timeline.

A span has both times and positions, because events of one instant keep their source's order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rigline.events import Events, Times
from rigline.paradigms.trials.settings import TrialsSettings
from rigline.paradigms.trials.timeline import Positions, Timeline

_T = TypeVar("_T", bound=np.generic)


@dataclass(frozen=True)
class Spans:
    """For each trial, the positions [`first`, `stop`) of its events, and the times at which it runs."""

    counts: Positions
    """How many trials each session has."""
    first: Positions
    stop: Positions
    onsets: Times
    offsets: Times
    following: Positions
    """The position of the next trial's start, or past its session's last event."""
    has_ended: NDArray[np.bool_]
    """Whether the next trial, or the task's `end`, has come."""

    def spread(self, of_sessions: NDArray[_T]) -> NDArray[_T]:
        """Give each trial its session's value."""
        return of_sessions.repeat(self.counts)


def find_trials(sessions: Sequence[Events], line: Timeline, task: TrialsSettings) -> Spans:
    """The trials of the sessions on a timeline."""
    counts, starts, onsets = _starts(sessions, line, task)
    has_trials = counts > 0
    lasts = counts.cumsum()[has_trials] - 1
    following, offsets, has_next = np.empty_like(starts), np.empty_like(onsets), np.ones(len(starts), bool)
    following[:-1], offsets[:-1] = starts[1:], onsets[1:]
    following[lasts], offsets[lasts], has_next[lasts] = line.stops[has_trials], line.untils[has_trials], False
    if task.end is None:
        return Spans(counts, starts, following, onsets, offsets, following, has_next)
    ends = line.track(task.end)
    closing = ends.positions.take(ends.before(starts + 1))
    closed = closing < following
    stop, offsets = np.minimum(closing + 1, following), np.where(closed, line.times.take(closing), offsets)
    return Spans(counts, starts, stop, onsets, offsets, following, closed | has_next)


def _starts(
    sessions: Sequence[Events], line: Timeline, task: TrialsSettings
) -> tuple[Positions, Positions, Times]:
    """How many trials each session has, and the position and the time at which each starts."""
    if not task.start:
        own = [each.values.trial_starts for each in sessions]
        counts = np.array(list(map(len, own)))
        onsets = np.array([time for times in own for time in times], np.int64) + line.shifts.repeat(counts)
        return counts, line.times.searchsorted(onsets), onsets
    track = line.track(*task.start)
    starts, onsets = track.positions[:-1], track.times[:-1]
    # Two levers that come out together open one trial.
    if (is_repeat := onsets[1:] == onsets[:-1]).any():
        is_new = np.append(True, ~is_repeat)
        starts, onsets = starts[is_new], onsets[is_new]
    return np.diff(starts.searchsorted(line.stops), prepend=0), starts, onsets
