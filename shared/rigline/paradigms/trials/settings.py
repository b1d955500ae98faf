"""A declared task: what a trial is, its columns, and the session's measures. See docs/declared-tasks.md."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from rigline.errors import suggest
from rigline.events.columns import MAX_SECONDS
from rigline.profiles import Profile
from rigline.profiles.names import closing_name
from rigline.profiles.profile import VALUE_KINDS
from rigline.profiles.section import Texts
from rigline.study import Settings
from rigline.text.wording import in_words

MAX_ENTRIES = 200
"""Of columns, and of measures."""

_Seconds = Annotated[float, Field(ge=-MAX_SECONDS, le=MAX_SECONDS)]
_Text = Annotated[str, Field(min_length=1)]


def _check_window(window: tuple[float, float]) -> tuple[float, float]:
    if window[0] >= window[1]:
        raise ValueError("a window is [from, to] in seconds, and must end after it begins")
    return window


def _text_is_expression(given: object) -> object:
    return {"expression": given} if isinstance(given, str) else given


class _OneKind(Settings):
    """A table in which exactly one key says what kind of thing it is."""

    KINDS: ClassVar[tuple[str, ...]]

    @model_validator(mode="before")
    @classmethod
    def _has_one_kind(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        for key in given.keys() - cls.model_fields.keys():
            raise ValueError(f"there is no key {key!r}. {suggest(str(key), cls.model_fields)}")
        if sum(given.get(kind) is not None for kind in cls.KINDS) != 1:
            raise ValueError(f"give one of {', '.join(cls.KINDS[:-1])}, or an expression as text")
        return given

    @cached_property
    def kind(self) -> str:
        return next(kind for kind in self.KINDS if getattr(self, kind) is not None)

    @cached_property
    def of(self) -> str:
        """What the kind applies to: an event, a value, a column or an expression."""
        return str(getattr(self, self.kind))


class Column(_OneKind):
    """One value for each trial."""

    KINDS = ("count", "any", "latency", "label", "time_in", "value", "latest", "previous", "expression")

    count: _Text | None = None
    any: _Text | None = None
    latency: _Text | None = None
    label: _Text | None = None
    time_in: _Text | None = None
    value: _Text | None = None
    latest: _Text | None = None
    previous: _Text | None = None
    expression: _Text | None = None
    after: _Text | None = Field(None, description="The event from which the window is timed.")
    window: Annotated[tuple[_Seconds, _Seconds], AfterValidator(_check_window)] | None = None

    @model_validator(mode="after")
    def _is_timed_only_if_recorded(self) -> Self:
        if self.is_derived and (self.after or self.window):
            raise ValueError(f"`after` and `window` do not apply to `{self.kind}`")
        return self

    @cached_property
    def is_derived(self) -> bool:
        """Whether it is computed from other columns, and not from what the rig recorded."""
        return self.kind in ("previous", "expression")

    @cached_property
    def is_value(self) -> bool:
        return self.kind in VALUE_KINDS


class Measure(_OneKind):
    """One value for each session and, with `by`, one more for each level of that column."""

    KINDS = ("mean", "median", "sum", "min", "max", "count", "expression")

    mean: _Text | None = None
    median: _Text | None = None
    sum: _Text | None = None
    min: _Text | None = None
    max: _Text | None = None
    count: _Text | None = None
    expression: _Text | None = None
    where: _Text | None = None
    by: _Text | None = None
    title: _Text | None = Field(None, max_length=80, description="What reports call it, with its unit.")

    @model_validator(mode="after")
    def _chooses_only_among_trials(self) -> Self:
        if self.expression and (self.where or self.by):
            raise ValueError(
                "`where` and `by` choose trials, so give them to the measures that this one uses"
            )
        return self


class Curve(Settings):
    """A curve through a measure's levels, fitted for each animal."""

    fit: Literal["hyperbolic", "psychometric", "demand"]
    measure: _Text
    over: _Text | None = Field(None, description="A factor of the sessions, in place of the measure's `by`.")


class ChoiceModels(Settings):
    """The columns to which the reversal paradigm's learning models are fitted, and the habits they add."""

    choice: _Text
    reward: _Text
    forced: _Text | None = Field(
        None, description="True on trials to skip. Default: a column named `forced`."
    )
    side_bias: bool = False
    perseveration: bool = False
    forgetting: bool = False


class TrialsSettings(Settings):
    name: str | None = Field(
        None, pattern=r"^\w[\w -]{0,59}$", description="Profiles with the same name declare one task."
    )
    start: Texts = Field((), description="The events that open a trial. Default: the rig's own trials.")
    end: _Text | None = Field(None, description="The event that closes a trial. Default: the next start.")
    trial_count: _Text | None = Field(None, description="The value that says how many trials there were.")
    headline: _Text | None = Field(None, description="The measure that leads. Default: the first.")
    columns: dict[str, Annotated[Column, BeforeValidator(_text_is_expression)]] = Field(
        {}, max_length=MAX_ENTRIES
    )
    measures: dict[str, Annotated[Measure, BeforeValidator(_text_is_expression)]] = Field(
        {}, max_length=MAX_ENTRIES
    )
    curves: dict[str, Curve] = Field({}, max_length=20)
    models: ChoiceModels | None = Field(None, description="The columns for the learning models.")
    variables: dict[str, str] = Field({}, description="The profile's `[variables]`.")
    named_events: tuple[str, ...] = Field((), description="The events that the profile names.")

    @model_validator(mode="before")
    @classmethod
    def _take_the_profiles_names(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(profile := info.context, Profile) or not isinstance(given, dict):
            return given
        events = profile.event_names | {closing_name(name) for name in profile.durations}
        return {**given, "variables": profile.variables, "named_events": sorted(events)}

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if any(
            (self.columns, self.measures, self.curves, self.models, self.headline, self.end, self.variables)
        ):
            from rigline.paradigms.trials.checking import check_declaration

            check_declaration(self)
        return self

    @property
    def trial_expressions(self) -> list[str]:
        """The expressions that are computed for each trial, in columns and in measures."""
        texts = [column.expression for column in self.columns.values()]
        texts += [text for m in self.measures.values() if not m.expression for text in (m.of, m.where)]
        return list(filter(None, texts))

    def counters(self, sessions: pl.DataFrame) -> list[str]:
        from rigline.paradigms.trials.counters import find_counters

        return find_counters(self, sessions) if self.variables else []

    def labelled_event(self, name: str) -> str | None:
        """The event whose labels a column holds, also by way of `previous`. None for any other column."""
        column = self.columns.get(name)
        while column and column.previous:
            column = self.columns.get(column.previous)
        return column.label if column else None

    def title_of(self, measure: str) -> str:
        """What a report calls a measure."""
        return (measure in self.measures and self.measures[measure].title) or in_words(measure)
