"""Sessions' events and values as the declared trials, with the columns that the rig's record gives."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.events import SECOND, Events, Times
from rigline.events.values import Value
from rigline.paradigms.trials.event_columns import Place, event_column
from rigline.paradigms.trials.names import absent_names
from rigline.paradigms.trials.settings import Column, TrialsSettings
from rigline.paradigms.trials.spans import Spans, find_trials
from rigline.paradigms.trials.stored_values import count_untimed_trials, stored
from rigline.paradigms.trials.timeline import Positions, Timeline
from rigline.paradigms.trials.value_columns import ValueFinder
from rigline.paradigms.trials.vectors import exact_text
from rigline.paradigms.trials.windows import Window, WindowFinder
from rigline.study import Tables


def score_sessions(sessions: Sequence[Events], task: TrialsSettings) -> Tables:
    """`trials` without the columns that derive from others, and `sessions` with the variables.

    In both, `session` is the position in `sessions`.
    """
    recorded = {name: column for name, column in task.columns.items() if not column.is_derived}
    untimed = (
        {} if task.start else {at: each for at, each in enumerate(sessions) if not each.values.trial_starts}
    )
    if not untimed:
        trials = _timed_trials(sessions, recorded, task)
    elif len(untimed) == len(sessions):
        trials = _untimed_trials(untimed, recorded, task)
    else:
        both = _timed_trials(sessions, recorded, task), _untimed_trials(untimed, recorded, task)
        trials = pl.concat(both, how="vertical_relaxed").sort("session", maintain_order=True)
    own = [
        pl.Series("session", np.arange(len(sessions))),
        *(
            _value_series(name, [each.values.variables.get(name) for each in sessions])
            for name in task.variables
        ),
        pl.Series("warning", absent_names(sessions, task), pl.String),
    ]
    return {"trials": trials, "sessions": pl.DataFrame(own)}


def _timed_trials(
    sessions: Sequence[Events], recorded: Mapping[str, Column], task: TrialsSettings
) -> pl.DataFrame:
    places = {each.of: Place(each.of, sessions, task) for each in recorded.values() if each.time_in}
    line = _timeline(sessions, list(recorded.values()), places, task)
    trials = find_trials(sessions, line, task)
    windows = WindowFinder(line, trials)
    values = ValueFinder(sessions, line, trials) if any(each.is_value for each in recorded.values()) else None
    columns = _numbered(np.arange(len(sessions)), trials.counts)
    columns.append(pl.Series("onset", (trials.onsets - trials.spread(line.shifts)) / SECOND))
    is_ongoing = trials.spread(np.array([each.ongoing for each in sessions]))
    finished = trials.has_ended if task.end else trials.has_ended | ~is_ongoing
    for name, column in recorded.items():
        window = windows.window(column)
        if values and column.is_value:
            columns.append(_value_series(name, values.column(column, window)))
        elif column.time_in:
            columns.append(places[column.of].time_in(line, trials, window).alias(name))
        else:
            columns.append(event_column(column, line, trials, window).alias(name))
        if is_ongoing.any():
            untils = places[column.of].settled(line) if column.time_in else line.untils
            finished = finished & (~is_ongoing | _is_settled(column, task, trials, window, untils))
    return _finished_rows(pl.DataFrame(columns), finished, trials)


def _timeline(
    sessions: Sequence[Events], columns: Sequence[Column], places: Mapping[str, Place], task: TrialsSettings
) -> Timeline:
    """The events that the task needs, with room between the sessions for its widest window."""
    named = {*task.start, task.end, *(name for each in columns for name in (each.of, each.after))}
    named.update(*(place.events for place in places.values()))
    reach = max((abs(seconds) for each in columns for seconds in each.window or ()), default=0)
    # A print that says which events it follows has its place among all events.
    needs_all = any(each.is_value for each in columns) and any(
        any(map(attrgetter("follows"), each.values.prints)) for each in sessions
    )
    return Timeline(sessions, None if needs_all else set(filter(None, named)), round(reach * SECOND) + 1)


def _is_settled(
    column: Column, task: TrialsSettings, trials: Spans, window: Window, untils: Times
) -> NDArray[np.bool_]:
    """On which trials nothing that is still to come can change the column."""
    stays_in_trial = column.kind in ("latency", "label", "value")
    last = np.minimum(window.closes.times, trials.offsets) if stays_in_trial else window.closes.times
    # A rig may print a trial's values in the very instant of its `end`, and after that event.
    return ~window.found | (last + bool(column.is_value and task.end) <= trials.spread(untils))


def _finished_rows(table: pl.DataFrame, finished: NDArray[np.bool_], trials: Spans) -> pl.DataFrame:
    """The trials that are finished, as are all before them in their session."""
    if finished.all():
        return table
    if len(trials.counts) == 1:
        return table.head(int(finished.argmin()))
    waiting = np.append(0, (~finished).cumsum())
    return table.filter(waiting[1:] == trials.spread(waiting[trials.counts.cumsum() - trials.counts]))


def _untimed_trials(
    sessions: Mapping[int, Events], recorded: Mapping[str, Column], task: TrialsSettings
) -> pl.DataFrame:
    counts = [count_untimed_trials(each, task) for each in sessions.values()]
    columns = _numbered(np.array(list(sessions)), np.array(counts))
    columns.append(pl.Series("onset", np.full(sum(counts), np.nan), nan_to_null=True))
    printed = {name for events in sessions.values() for each in events.values.prints for name in each.values}
    for name, column in recorded.items():
        if not column.is_value or column.after or column.window or column.of in printed:
            raise RiglineError(f"The column {name} needs to know when trials begin. Give the task a `start`.")
        own = (
            stored(each.values, column.of, count)
            for each, count in zip(sessions.values(), counts, strict=True)
        )
        columns.append(_value_series(name, [value for values in own for value in values]))
    return pl.DataFrame(columns)


def _numbered(sessions: Positions, counts: Positions) -> list[pl.Series]:
    """The columns `session` and `trial`, for sessions that have these numbers of trials."""
    numbers = np.arange(1, counts.sum() + 1) - (counts.cumsum() - counts).repeat(counts)
    return [pl.Series("session", sessions.repeat(counts)), pl.Series("trial", numbers)]


def _value_series(name: str, values: list[Value | None]) -> pl.Series:
    """Numbers, unless there is a word among them."""
    kinds = set(map(type, values))
    if str not in kinds:
        return pl.Series(name, values, pl.Float64 if float in kinds else pl.Null)
    texts = [exact_text(each) if isinstance(each, float) else each for each in values]
    return pl.Series(name, texts, pl.String)
