"""Sessions' events and values as the declared trials, with the columns that the rig's record gives."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.events import SECOND, Events, Times
from rigline.events.cues import Windows
from rigline.events.values import Value
from rigline.events.visits import find_visits
from rigline.paradigms.trials.names import absent_names, visit_edges
from rigline.paradigms.trials.settings import Column, TrialsSettings
from rigline.paradigms.trials.spans import TrialFinder
from rigline.paradigms.trials.value_columns import ValueFinder, count_untimed_trials
from rigline.paradigms.trials.vectors import exact_text, take
from rigline.study import Tables


def score_sessions(sessions: Sequence[Events], task: TrialsSettings) -> Tables:
    """`trials` without the columns that derive from others, and `sessions` with the variables.

    In both, `session` is the position in `sessions`.
    """
    untimed = [
        _untimed_trials(at, each, task)
        for at, each in enumerate(sessions)
        if not task.start and not each.values.trial_starts
    ]
    trials = _timed_trials(sessions, task)
    if untimed:
        trials = pl.concat([trials, *untimed], how="vertical_relaxed").sort("session", maintain_order=True)
    own = [
        pl.Series("session", np.arange(len(sessions))),
        *(
            _value_series(name, [each.values.variables.get(name) for each in sessions])
            for name in task.variables
        ),
        pl.Series("warning", absent_names(sessions, task), pl.String),
    ]
    return {"trials": trials, "sessions": pl.DataFrame(own)}


def _timed_trials(sessions: Sequence[Events], task: TrialsSettings) -> pl.DataFrame:
    finder = TrialFinder(sessions, task)
    line, trials = finder.line, finder.spans
    first_row = trials.session.searchsorted(np.arange(len(sessions)))[trials.session]
    is_ongoing = np.array([each.ongoing for each in sessions])[trials.session]
    finished = trials.has_ended if task.end else trials.has_ended | ~is_ongoing
    columns = [
        pl.Series("session", trials.session),
        pl.Series("trial", np.arange(1, len(first_row) + 1) - first_row),
        pl.Series("onset", (trials.onsets - line.shifts[trials.session]) / SECOND),
    ]
    values = (
        [ValueFinder(each) for each in sessions] if any(c.is_value for c in task.columns.values()) else []
    )
    for name, column in task.columns.items():
        if column.is_derived:
            continue
        settled = line.untils
        if column.is_value:
            own = (finder.in_own_session(at, finder.window(column)) for at in range(len(sessions)))
            found = (each.column(column, *part) for each, part in zip(values, own, strict=True))
            columns.append(_value_series(name, [value for part in found for value in part]))
        elif column.time_in:
            seconds, settled = _time_in(column, sessions, task, finder)
            columns.append(pl.Series(name, seconds, nan_to_null=True))
        else:
            columns.append(_event_column(column, finder).alias(name))
        if is_ongoing.any():
            finished = finished & (~is_ongoing | _is_settled(column, task, finder, settled))
    if finished.all():
        return pl.DataFrame(columns)
    # A trial waits for those before it in its session.
    waiting = np.append(0, (~finished).cumsum())
    return pl.DataFrame(columns).filter(waiting[1:] == waiting[first_row])


def _is_settled(
    column: Column, task: TrialsSettings, finder: TrialFinder, untils: Times
) -> NDArray[np.bool_]:
    """On which trials nothing that is still to come can change the column."""
    trials, window = finder.spans, finder.window(column)
    stays_in_trial = column.kind in ("latency", "label", "value")
    last = np.minimum(window.closes, trials.offsets) if stays_in_trial else window.closes
    # A rig may print a trial's values in the very instant of its `end`, and after that event.
    return ~window.found | (last + bool(column.is_value and task.end) <= untils[trials.session])


def _event_column(column: Column, finder: TrialFinder) -> pl.Series:
    line, window = finder.line, finder.window(column)
    positions = line.positions_of(column.of)
    first = positions.searchsorted(window.first)
    if column.count:
        return _where(window.found, np.maximum(positions.searchsorted(window.stop) - first, 0))
    chosen = np.append(positions, len(line.times))[first]
    if column.any:
        return _where(window.found, chosen < window.stop)
    happened = window.found & (chosen < np.minimum(window.stop, finder.spans.stop))
    if not happened.any():
        return pl.Series(dtype=pl.Float64 if column.latency else pl.String).extend_constant(None, len(first))
    if column.latency:
        return _where(happened, (line.times.take(chosen, mode="clip") - window.anchors) / SECOND)
    labels = pl.Series([name.partition(":")[2] or None for name in line.names], dtype=pl.String)
    return take(labels, line.codes.take(chosen, mode="clip") * happened)


def _where(known: NDArray[np.bool_], values: NDArray[np.generic]) -> pl.Series:
    """The values, empty where they are not known."""
    return pl.Series(values) if known.all() else pl.Series(values).set(pl.Series(~known), None)


def _time_in(
    column: Column, sessions: Sequence[Events], task: TrialsSettings, finder: TrialFinder
) -> tuple[NDArray[np.float64], Times]:
    """The seconds spent there in each window, and for each session the time up to which that is certain."""
    seconds, settled = [], []
    for at, events in enumerate(sessions):
        _, window = finder.in_own_session(at, finder.window(column))
        visits = find_visits(events, *visit_edges(column.of, events.names, task))
        inside = visits.seconds_in(Windows(window.opens, window.closes))
        seconds.append(np.where(window.found & visits.timed, inside, np.nan))
        settled.append(visits.settled)
    return np.concatenate(seconds), finder.line.shifts + settled


def _untimed_trials(session: int, events: Events, task: TrialsSettings) -> pl.DataFrame:
    count, values = count_untimed_trials(events, task), ValueFinder(events)
    columns = [
        pl.Series("session", np.full(count, session)),
        pl.Series("trial", np.arange(1, count + 1)),
        pl.Series("onset", [None] * count, pl.Float64),
    ]
    printed = {name for each in events.values.prints for name in each.values}
    for name, column in task.columns.items():
        if column.is_derived:
            continue
        if not column.is_value or column.after or column.window or column.of in printed:
            raise RiglineError(f"The column {name} needs to know when trials begin. Give the task a `start`.")
        columns.append(_value_series(name, values.stored(column.of, count)))
    return pl.DataFrame(columns)


def _value_series(name: str, values: list[Value | None]) -> pl.Series:
    """Numbers, unless there is a word among them."""
    kinds = set(map(type, values))
    if str not in kinds:
        return pl.Series(name, values, pl.Float64 if float in kinds else pl.Null)
    return pl.Series(
        name, [exact_text(each) if isinstance(each, float) else each for each in values], pl.String
    )
