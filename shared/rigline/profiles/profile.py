"""A profile's keys, and what it does with a recording."""

from dataclasses import replace
from datetime import date, time
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from pydantic import Field, field_validator, model_validator

from rigline.errors import InputError, suggest
from rigline.events import Events
from rigline.events.columns import MAX_SECONDS
from rigline.events.header import Header
from rigline.events.values import Value, value_text
from rigline.fingerprint import fingerprint
from rigline.profiles import naming
from rigline.profiles.arrays import ArraysEntry, CodedLayout, EventTimes, Letter, PerTrial, Rows
from rigline.profiles.claims import Claims, header_span, read_claims
from rigline.profiles.corrections import ProfileCorrection
from rigline.profiles.dates import DateOrder, time_of_day
from rigline.profiles.file_layouts import EventColumns, TrackOptions
from rigline.profiles.names import DottedKeys, EventName, EventTable, TrialTypes, closing_name, code_lists
from rigline.profiles.remarks import clock_remarks, session_length
from rigline.profiles.section import Section, Texts, fits
from rigline.profiles.sources import Source, StartSource

Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS, strict=True)]

CHOOSING_KEYS = {"program", "rig", "format", "first_date", "last_date"}
"""The keys that say which sessions a profile is for."""
VALUE_KINDS = {"value", "latest"}
"""The kinds of declared column that read a rig's values, and not its events."""


class Counterbalance(Section):
    """Names that replace those of `[events]` for some animals."""

    when: dict[str, Texts] = Field(min_length=1)
    """`subject`, `phase` or a factor, and the values for which the rule holds."""
    events: EventTable


class Profile(Section):
    """What the files of one of a lab's programs mean. `Profile()` matches everything and names nothing."""

    name: str = "default"
    paradigm: str | None = None
    project: str = Field(default="default", min_length=1, max_length=200)

    program: Texts = ()
    rig: Texts = ()
    format: Texts = ()
    first_date: date | None = None
    last_date: date | None = None

    tick: Seconds = 1.0
    duration: Seconds | Letter | None = None
    arrays: tuple[ArraysEntry, ...] = ()
    columns: EventColumns | None = None
    track: TrackOptions = TrackOptions()

    events: EventTable = Field(default_factory=dict)
    trial_types: TrialTypes = Field(default_factory=dict)
    debounce: dict[EventName, Seconds] = Field(default_factory=dict)
    durations: dict[EventName, Seconds] = Field(default_factory=dict)
    counterbalance: tuple[Counterbalance, ...] = ()

    subject: Source | None = None
    day: Source | None = None
    start: StartSource | None = None
    phase: Source | str | None = None
    factors: dict[str, Source | str] = Field(default_factory=dict)
    variables: dict[str, str] = Field(default_factory=dict, max_length=200)
    """Values that the rig stored once for the session: the name of the factor, and the rig's own name."""
    aliases: Annotated[dict[str, str], DottedKeys] = Field(default_factory=dict)
    corrections: dict[str, ProfileCorrection] = Field(default_factory=dict)
    timezone: str | None = None
    date_order: DateOrder | None = None
    day_starts: time | None = None
    """Makes each day of a feeder's file a session, from this time of day."""
    min_duration: float = Field(default=0.0, ge=0)

    task: dict[str, Any] = Field(default_factory=dict)

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError) as error:
            near = suggest(str(name), available_timezones())
            hint = near if near.startswith("Did") else 'Give one such as "Europe/London".'
            raise ValueError(f"there is no time zone {name!r}. {hint}") from error

    @field_validator("day_starts", mode="before")
    @classmethod
    def _is_time_of_day(cls, given: object) -> time | None:
        return None if given is None else time_of_day(given)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.first_date and self.last_date and self.first_date > self.last_date:
            raise ValueError("first_date is after last_date")
        if self.day_starts and not self.subject:
            raise ValueError(
                'day_starts needs a subject, such as { field = "box" }, to keep the days together'
            )
        for closing in map(closing_name, self.durations):
            if any(closing in (name, name.partition(":")[0]) for name in self.event_names):
                raise ValueError(f"[durations] would add {closing}, which the profile already names")
        apart = {each.letter for each in self.arrays if isinstance(each, CodedLayout) and each.own_codes}
        for letter in code_lists(self.events).keys() - apart:
            raise ValueError(f"[events.{letter}] needs own_codes = true in the [[arrays]] table for {letter}")
        timed = [each for each in self.arrays if not isinstance(each, Rows)]
        if len(timed) > 1 and any(isinstance(each, CodedLayout) and each.from_first for each in timed):
            raise ValueError("from_first would put one array on another clock than the rest")
        for alias, subject in self.aliases.items():
            if self.aliases.get(subject, subject) != subject:
                raise ValueError(f"[aliases] makes {alias!r} into {subject!r}, which is itself an alias")
        known = {"subject", "phase", "group", *self.factors}
        for key in {key for rule in self.counterbalance for key in rule.when} - known:
            raise ValueError(
                f"[[counterbalance]] depends on {key!r}, which is no factor. {suggest(key, known)}"
            )
        return self

    @property
    def event_names(self) -> set[str]:
        """The names that it can give, whether or not a session has such events."""
        arrays = [entry.event for entry in self.arrays if isinstance(entry, EventTimes)]
        columns = [entry.columns.values() for entry in self.arrays if isinstance(entry, PerTrial)]
        # A column with `at` gives numbered events, such as side_1, which only the file can tell.
        arrays += [column.event for each in columns for column in each if not column.at]
        own = {name: (name,) for name in arrays} | self.events
        tables = [own, *(rule.events for rule in self.counterbalance)]
        return {name for table in tables for names in table.values() for name in names}

    @property
    def uses_values(self) -> bool:
        """Whether it asks for values, so that a recording with no events can still be a session."""
        columns = self.task.get("columns")
        declared = columns.values() if isinstance(columns, dict) else ()
        return bool(self.variables) or any(
            isinstance(each, dict) and each.keys() & VALUE_KINDS for each in declared
        )

    @property
    def reading_key(self) -> str:
        """A fingerprint of all that `FileRecording.decode` uses."""
        layouts = [layout.model_dump_json() for layout in self.arrays]
        layouts += [self.track.model_dump_json()] if self.track != TrackOptions() else []
        return fingerprint(
            self.tick, self.duration, self.timezone, self.date_order, layouts, self.uses_values
        )

    def matches(self, header: Header) -> bool:
        """Whether the profile is for this session. What a header lacks fits no condition."""
        stated = (
            (header.program, self.program),
            (header.rig, self.rig),
            (header.fields.get("format"), self.format),
        )
        if header.fields.get("columns") != (self.columns and self.columns.text):
            return False
        if not all(fits(value, patterns) for value, patterns in stated if patterns):
            return False
        if self.first_date is None and self.last_date is None:
            return True
        start, _ = header_span(self, header)
        return start is not None and (self.first_date or date.min) <= start.date() <= (
            self.last_date or date.max
        )

    def in_zone(self, zone: ZoneInfo | str | None) -> Self:
        """This profile, with the facility's time zone if it names none of its own."""
        return self if self.timezone or not zone else self.model_copy(update={"timezone": str(zone)})

    def claims(self, header: Header, file_name: str, zone: ZoneInfo | str | None = None) -> Claims:
        """Subject, start, day, phase and factors. Raises `InputError` on an ambiguous date."""
        return read_claims(self.in_zone(zone), header, file_name)

    def name_events(self, raw_events: Events, claims: Claims) -> Events:
        """The events under the profile's names, for this animal. It works on ongoing events too."""
        events = naming.rename(raw_events, self._counterbalanced(claims), self.events)
        events = naming.label_trial_types(events, raw_events, self.trial_types)
        if self.debounce:
            events = naming.debounce(events, self.debounce)
        if self.durations:
            events = naming.add_endings(events, self.durations)
        if not raw_events.values and not self.variables:
            return events
        followed = {name for each in raw_events.values.prints for name in each.follows or ()}
        values = msgspec.structs.replace(
            raw_events.values,
            variables=self._variable_values(raw_events),
            renamed={name: sorted(self.possible_events(name, claims)) for name in sorted(followed)},
        )
        return replace(events, values=values)

    def variable_levels(self, raw_events: Events) -> dict[str, str]:
        """The `[variables]` that a recording has, as factors."""
        found = self._variable_values(raw_events)
        return {name: value_text(value) for name, value in found.items() if value is not None}

    def possible_events(self, raw_name: str, claims: Claims) -> set[str]:
        """The events, without their labels, that a raw event can become for this animal."""
        names = naming.possible_names(raw_name, self._counterbalanced(claims), self.events)
        return {name.partition(":")[0] for name in names}

    def length(self, header: Header, raw_events: Events) -> float:
        """Seconds that the session ran, by which it is told from a false start."""
        return session_length(self, header, raw_events)

    def remarks(self, header: Header, raw_events: Events, *, rates: bool | None = None) -> list[str]:
        """Sentences on midnight, a clock change, and times that contradict the header.

        `rates` says whether counts will be divided by the session's length. Unset, the paradigm decides.
        """
        rates = self.paradigm in (None, "operant") if rates is None else rates
        return clock_remarks(self, header, raw_events, rates=rates)

    def _variable_values(self, raw_events: Events) -> dict[str, Value | None]:
        return {name: raw_events.values.of_session(own) for name, own in self.variables.items()}

    def _counterbalanced(self, claims: Claims) -> naming.Table:
        facts = {**claims.factors, "subject": claims.subject, "phase": claims.phase}
        table: dict[str, tuple[str, ...]] = {}
        for rule in self.counterbalance:
            if unknown := [key for key in rule.when if facts.get(key) is None]:
                raise InputError(self.name, f"[[counterbalance]] needs a {unknown[0]}; the session has none")
            if all(fits(facts[key], values) for key, values in rule.when.items()):
                if twice := [key for key, names in rule.events.items() if table.get(key, names) != names]:
                    raise InputError(self.name, f"two [[counterbalance]] rules name {twice[0]!r} differently")
                table |= rule.events
        return table
