"""The columns that derive from others, and each session's measures, for many sessions at once."""

from dataclasses import replace

import numpy as np
import polars as pl

from rigline.paradigms.trials.expressions import evaluate
from rigline.paradigms.trials.groups import Groups
from rigline.paradigms.trials.levels import Levels, absent_levels, by_column
from rigline.paradigms.trials.parsing import names_in
from rigline.paradigms.trials.settings import Measure, TrialsSettings
from rigline.paradigms.trials.vectors import Floats, Vector, exact_text, respelt, take
from rigline.study import SESSION_KEYS, Tables

Vectors = dict[str, Vector]


def measure_sessions(tables: Tables, task: TrialsSettings) -> Tables:
    """`trials` with all its columns, `sessions` with the measures, and `by_COLUMN` for each `by`.

    A measure with `by` is in `sessions` over all its trials, and as `measure:level` for each level.
    """
    sessions = tables["sessions"]
    trials = _Trials(tables["trials"], sessions, task)
    levels = {by: Levels.of(by, trials.columns[by], trials.session) for by in _by_columns(task)}
    whole = dict(trials.of_sessions)
    by_level: dict[str, Vectors] = {by: {} for by in levels}
    for name, measure in task.measures.items():
        by = by_column(task, name) if levels else None
        if measure.expression:
            known = whole | absent_levels(task, measure.of, whole)
            whole[name] = Vector(evaluate(measure.of, known, len(sessions)).number)
            if by:
                rows = levels[by].session
                used = {each: known[each].holding(known[each].data[rows]) for each in names_in(measure.of)}
                by_level[by][name] = Vector(evaluate(measure.of, used | by_level[by], len(rows)).number)
        else:
            for title, kind, terms in _summaries(task, name, trials.terms(measure)):
                dtype = pl.Int64 if kind == "count" else pl.Float64
                whole[title] = Vector(trials.summary(kind, terms), dtype)
                if by:
                    by_level[by][title] = Vector(levels[by].groups.summary(kind, terms), dtype)
        if by:
            whole |= levels[by].side_by_side(name, by_level[by][name], len(sessions))
    keys = pl.DataFrame([sessions[key] for key in SESSION_KEYS])
    names = ["trials", *task.measures, *(f"{name}_trials" for name in _weighted(task))]
    names += [name for name in whole if ":" in name and name not in task.variables]
    return {
        "trials": trials.table(),
        **{f"by_{by}": own.table(by, keys, by_level[by]) for by, own in levels.items()},
        "sessions": keys.hstack([*(whole[name].to_series(name) for name in names), sessions["warning"]]),
    }


class _Trials:
    """The trials of some sessions, with the columns that derive from others. Each session's are together."""

    def __init__(self, trials: pl.DataFrame, sessions: pl.DataFrame, task: TrialsSettings) -> None:
        self._recorded, self._task, self._evaluated = trials, task, Vectors()
        [firsts] = (trials["trial"].to_numpy() == 1).nonzero()
        self._groups, sizes = Groups(firsts), np.diff(firsts, append=len(trials))
        rows = {
            key: at for at, key in enumerate(zip(*(sessions[k].to_list() for k in SESSION_KEYS), strict=True))
        }
        keys = zip(*(take(trials[key], firsts).to_list() for key in SESSION_KEYS), strict=True)
        self._rows, self._sessions = np.array([rows[key] for key in keys], np.intp), len(sessions)
        self.session = self._rows.repeat(sizes)
        """Each trial's row in `sessions`."""
        self.of_sessions = {name: _values(sessions[name]) for name in task.variables}
        """The variables, and the number of trials."""
        self.of_sessions["trials"] = Vector(
            np.bincount(self._rows, sizes, len(sessions)).astype(float), pl.Int64
        )
        self.columns = {name: self._given(name) for name in _used_columns(task)}
        for name, column in task.columns.items():
            if column.expression:
                self.columns[name] = self._evaluate(column.of)
            elif column.previous:
                earlier = np.roll(self.columns[column.of].data, 1)
                earlier[firsts] = np.nan
                self.columns[name] = replace(self.columns[column.of], data=earlier)

    def terms(self, measure: Measure) -> Floats:
        """What each trial adds to a measure. It is empty on the trials that `where` leaves out."""
        term = self._evaluate(measure.of)
        values = term.truth if measure.count else term.number
        return np.where(self._evaluate(measure.where).truth == 1, values, np.nan) if measure.where else values

    def summary(self, kind: str, terms: Floats) -> Floats:
        """A value for each row of `sessions`, also those with no trials."""
        values = np.full(self._sessions, 0.0 if kind == "count" else np.nan)
        values[self._rows] = self._groups.summary(kind, terms)
        return values

    def table(self) -> pl.DataFrame:
        """The table `trials`."""
        columns = [self._recorded[name] for name in (*SESSION_KEYS, "trial", "onset")]
        for name, column in self._task.columns.items():
            if column.is_derived:
                columns.append(self.columns[name].to_series(name))
            elif column.is_value and self._recorded[name].dtype == pl.String:
                columns.append((self.columns.get(name) or self._given(name)).to_series(name))
            else:
                columns.append(self._recorded[name])
        return pl.DataFrame(columns)

    def _given(self, name: str) -> Vector:
        if own := self.of_sessions.get(name):
            return own.holding(own.data.take(self.session))
        is_value = name in self._task.columns and self._task.columns[name].is_value
        return (_values if is_value else Vector.of_series)(self._recorded[name])

    def _evaluate(self, text: str) -> Vector:
        if text not in self._evaluated:
            self._evaluated[text] = evaluate(text, self.columns, len(self.session))
        return self._evaluated[text]


def _values(series: pl.Series) -> Vector:
    """Write 3 as `3` in every session. Stacked with one that has a word there, a session's 3 became `3.0`."""
    return Vector.of_series(series).reworded(lambda word: respelt(word, exact_text))


def _used_columns(task: TrialsSettings) -> set[str]:
    """What the declaration computes with, apart from the columns that it derives."""
    derived = {name: column for name, column in task.columns.items() if column.is_derived}
    used = {*_by_columns(task), *(column.of for column in derived.values() if column.previous)}
    return used.union(*map(names_in, task.trial_expressions)) - derived.keys()


def _by_columns(task: TrialsSettings) -> list[str]:
    return list(dict.fromkeys(measure.by for measure in task.measures.values() if measure.by))


def _summaries(task: TrialsSettings, name: str, terms: Floats) -> list[tuple[str, str, Floats]]:
    """The name, kind and terms of a measure, and of its number of trials if a curve needs that."""
    own = name, task.measures[name].kind, terms
    if name not in _weighted(task):
        return [own]
    return [own, (f"{name}_trials", "count", 1.0 - np.isnan(terms))]


def _weighted(task: TrialsSettings) -> list[str]:
    """The means through which a curve runs. Each comes with its number of trials, as `MEASURE_trials`."""
    used = {curve.measure for curve in task.curves.values()}
    return [name for name, measure in task.measures.items() if measure.mean and name in used]
