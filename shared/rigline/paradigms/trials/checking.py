"""Checking a declaration by itself, before any session is scored. Each error names its key."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from pydantic import ValidationError
from pydantic_core import InitErrorDetails

from rigline.errors import suggest
from rigline.paradigms.trials.expressions import evaluate
from rigline.paradigms.trials.levels import absent_levels, by_column
from rigline.paradigms.trials.parsing import words_compared
from rigline.paradigms.trials.settings import Curve, TrialsSettings
from rigline.paradigms.trials.vectors import Vector
from rigline.profiles.names import TRIAL_TYPE
from rigline.study import SESSION_DETAILS, SESSION_KEYS

_NAME = re.compile(r"[^\W\d]\w{0,59}")
_RESERVED = {*SESSION_KEYS, "trial", "trials", "onset", "key", "block", "warning"}
_NO_ROWS = Vector(np.empty(0))
"""An expression is checked by computing it on no rows."""


def check_declaration(task: TrialsSettings) -> None:
    """Raise pydantic's `ValidationError` at the first key that cannot work."""
    with _at("end"):
        if task.end and not task.start:
            raise ValueError("it needs `start`")
    variables = dict.fromkeys(task.variables, _NO_ROWS)
    with _at("variables"):
        if taken := _RESERVED.intersection(variables):
            raise ValueError(f"Rigline uses the name {min(taken)!r} itself")
    columns = dict.fromkeys(["trial", "onset", "trials", *variables], _NO_ROWS)
    for name, column in task.columns.items():
        with _at("columns", name):
            _check_name(name, variables)
            if column.expression:
                _check_expression(task, column.expression, columns)
            elif column.previous and column.previous not in columns:
                raise ValueError(
                    f"there is no {column.previous!r} above it. {suggest(column.previous, columns)}"
                )
            columns[name] = _NO_ROWS
    _check_measures(task, columns, {"trials": _NO_ROWS, **variables})
    for name, curve in task.curves.items():
        with _at("curves", name):
            _check_name(name, set())
            _check_curve(task, curve)
    for role in ("choice", "reward", "forced") if task.models else ():
        with _at("models", role):
            if (name := getattr(task.models, role)) and name not in task.columns:
                raise ValueError(f"there is no column {name!r}. {suggest(name, task.columns)}")
    with _at("headline"):
        if task.headline not in (None, "trials", *task.measures):
            raise ValueError(
                f"there is no measure {task.headline!r}. {suggest(task.headline or '', task.measures)}"
            )


def _check_measures(task: TrialsSettings, columns: Mapping[str, Vector], measures: dict[str, Vector]) -> None:
    for name, measure in task.measures.items():
        with _at("measures", name):
            _check_name(
                name,
                {*task.variables, *SESSION_DETAILS, *(f"{c.measure}_trials" for c in task.curves.values())},
            )
            if measure.expression:
                evaluate(measure.of, measures | absent_levels(task, measure.of, measures), 0)
                by_column(task, name)
            else:
                for text in filter(None, (measure.of, measure.where)):
                    _check_expression(task, text, columns)
            if measure.by and measure.by not in (known := ["trial", "onset", *task.columns]):
                raise ValueError(f"there is no column {measure.by!r}. {suggest(measure.by, known)}")
            if measure.by in task.measures:
                raise ValueError(f"{measure.by!r} names both a column and a measure, so it cannot be `by`")
            measures[name] = _NO_ROWS


def _check_curve(task: TrialsSettings, curve: Curve) -> None:
    if curve.measure not in task.measures:
        raise ValueError(f"there is no measure {curve.measure!r}. {suggest(curve.measure, task.measures)}")
    if not curve.over and not by_column(task, curve.measure):
        raise ValueError(f"give {curve.measure} a `by`, or name a factor of the sessions in `over`")
    if curve.fit == "psychometric" and not task.measures[curve.measure].mean:
        raise ValueError("a psychometric curve needs a `mean` over trials, as it weighs each level by them")


def _check_name(name: str, taken: Mapping[str, object] | set[str]) -> None:
    if not _NAME.fullmatch(name):
        raise ValueError("a name is up to 60 letters, digits and underscores, and starts with no digit")
    if name in _RESERVED or name in taken:
        raise ValueError(f"the name {name!r} is taken; choose another")


def _check_expression(task: TrialsSettings, text: str, columns: Mapping[str, Vector]) -> None:
    """A misspelt label would never match, and give 0 in silence."""
    evaluate(text, columns, 0)
    for name, word in words_compared(text):
        parts = (event.partition(":") for event in task.named_events)
        labels = [label for event, _, label in parts if event == task.labelled_event(name) and label]
        if labels and word not in labels and not any(TRIAL_TYPE in label for label in labels):
            raise ValueError(f"the profile gives {name} no label {word!r}. {suggest(word, labels)}")


@contextmanager
def _at(*place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        details = InitErrorDetails(type="value_error", loc=place, input=None, ctx={"error": error})
        raise ValidationError.from_exception_data("task", [details]) from None
