"""A delimited list of events: a time and a code or name on each row, as `rigline events` writes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rigline.errors import InputError
from rigline.events.header import Header
from rigline.profiles.dates import DateOrder, possible_orders, read_span, sole_order
from rigline.profiles.file_layouts import EventColumns
from rigline.profiles.names import number_text
from rigline.readers.clock_times import Moments, read_moments
from rigline.readers.contract import FileRecording, Reader
from rigline.readers.limits import MAX_SESSIONS
from rigline.readers.listed import EventLog, ListedRecording
from rigline.readers.resaved import UNITS, tidy_texts, unit_in_title, without_units_and_totals
from rigline.readers.rows import Rows, TextColumn, find_header, has_header, plain_name, read_rows
from rigline.tables.dates import is_plausible, read_date
from rigline.tables.delimited import with_line_feeds
from rigline.text.decoding import decode_text
from rigline.text.files import check_count

_TIME_COLUMNS: dict[str, str | None] = {
    **{stem + suffix: unit for stem in ("time", "timestamp", "eventtime") for suffix, unit in UNITS.items()},
    **{word: unit for word, unit in UNITS.items() if word != "s"},
    **dict.fromkeys(("time", "timestamp", "timestamps", "eventtime", "ticks"), None),
}
_EVENT_COLUMNS = ("event", "eventname", "code", "eventcode", "eventid", "eventtype", "events")
_SESSION_COLUMNS = {
    "subject": ("subject", "subjectid", "animal", "animalid", "rat", "mouse"),
    "session": ("session", "day"),
    "start date": ("date",),
    "rig": ("rig", "box"),
    "program": ("program", "protocol"),
    "group": ("group",),
    "phase": ("phase",),
}
_ALIASES = {"event": _EVENT_COLUMNS, **{names[0]: names for names in _SESSION_COLUMNS.values()}}
_OF_TRIALS_OR_TRACKS = {"response", "choice", "entries", "presses", "latency", "x", "y", "currentstate"}
_MOST_VALUES = 50
_OPENING = 16_384
_DATED = re.compile(r"\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}[ T]+\d{1,2}:\d\d")
_CODE = re.compile(r"\d{1,12}(?:[.,]\d+)?", re.ASCII)

_Key = tuple[str, ...]
"""What the columns of `_SESSION_COLUMNS` say of a row."""


def _is_header(names: Sequence[str]) -> bool:
    has_both = any(name in _TIME_COLUMNS for name in names) and any(name in _EVENT_COLUMNS for name in names)
    return has_both and _OF_TRIALS_OR_TRACKS.isdisjoint(names)


class EventListReader(Reader):
    """Reads any delimited file with a column of times and one of events, as a recording for each session.

    With `columns`, it reads the tables whose titles are those.
    """

    name = "event-list"
    version = 2

    def __init__(self, columns: EventColumns | None = None) -> None:
        self._columns = columns
        self._titles = {ours: plain_name(each) for ours, each in columns.titles.items()} if columns else {}

    def _is_header(self, names: Sequence[str]) -> bool:
        return set(self._titles.values()) <= set(names) if self._titles else _is_header(names)

    def detect(self, data: bytes) -> bool:
        if not self._titles:
            return has_header(data, _is_header, "event", "code")
        # A lab's titles need not be ASCII, so whole lines are decoded.
        opening = data[: max(data.rfind(b"\n", 0, _OPENING), data.rfind(b"\r", 0, _OPENING))]
        try:
            text = decode_text(data[:_OPENING] if b"\0" in opening else opening, "")
        except InputError:
            return False
        return find_header(with_line_feeds(text), self._is_header) is not None

    def parse(self, data: bytes, source: str) -> list[FileRecording]:
        rows = read_rows(data, source, self._is_header)
        titled = self._titles.get("time") or next(name for name in rows.header if name in _TIME_COLUMNS)
        column = rows.header.index(titled)
        rows, unit, doubts = without_units_and_totals(self._in_our_titles(rows), column)
        times, moments, clock_unit = _times(rows, column)
        unit = clock_unit or unit or _TIME_COLUMNS.get(titled) or unit_in_title(rows.titles[column])
        facts = {name: tidy_texts(rows, *columns) for name, columns in _SESSION_COLUMNS.items()}
        keys = np.array([fact.codes for fact in facts.values()])
        torn = rows.torn
        if rows.open_ended and column == len(rows.header) - 1 and _last_breaks_order(times, keys):
            torn, keys = True, keys[:, :-1]
        logs, last = _logs(rows, times, column, list(facts.values()), keys)
        if len({bool(subject) for subject, *_ in logs}) > 1:
            raise rows.error(
                facts["subject"].first_row_with(""), "the subject is empty, unlike on other rows"
            )
        dates = [date for date in facts["start date"].texts if date]
        order = sole_order(dates, possible_orders(dates))
        recordings: list[FileRecording] = []
        for number, (key, log) in enumerate(logs.items(), 1):
            header, since = replace(self._header(key, unit, order), doubts=doubts), 0.0
            if moments:
                header = moments.dated(header, since := min(log.times))
            reads_two_ways = "start time" in header.fields
            if moments and moments.is_assumed and reads_two_ways:
                header = replace(header, start=None)
            recording = ListedRecording(
                source=source,
                place=f"session {number}",
                header=header,
                log=log,
                ending="cut_off" if torn and key == last else "finished",
                marks_end=False,
                since=since,
                inferred=("start",) if reads_two_ways else (),
            )
            recordings.append(recording)
        return recordings

    def _in_our_titles(self, rows: Rows) -> Rows:
        """A column that only happens to have one of our titles loses it to the one that the profile names."""
        named = {rows.header.index(theirs): ours for ours, theirs in self._titles.items()}
        taken = {alias for ours in self._titles for alias in _ALIASES.get(ours, (ours,))}
        header = [named.get(at, "" if name in taken else name) for at, name in enumerate(rows.header)]
        return replace(rows, header=header)

    def _header(self, key: _Key, unit: str | None, order: DateOrder | None) -> Header:
        given = dict(zip(_SESSION_COLUMNS, key, strict=True))
        given |= {"day": given["session"], "format": self.name, "unit": unit or ""}
        given["columns"] = self._columns.text if self._columns else ""
        fields = {name: value for name, value in given.items() if value}
        subject, program, rig = (fields.pop(name, None) for name in ("subject", "program", "rig"))
        start = _start(fields, order)
        return Header(subject=subject, program=program, rig=rig, start=start, fields=fields)


def _times(rows: Rows, column: int) -> tuple[list[float], Moments | None, str | None]:
    """The times. If a clock shows them, also their dates, if they have any, and their unit."""
    first = rows.columns[column][0].strip() if rows.lines else ""
    if _DATED.match(first):
        moments = read_moments(rows, column)
        return moments.seconds.tolist(), moments, "s"
    return rows.seconds(column), None, "s" if ":" in first else None


def _logs(
    rows: Rows, times: list[float], time_column: int, facts: Sequence[TextColumn], keys: NDArray[np.int32]
) -> tuple[dict[_Key, EventLog], _Key | None]:
    """Each session's events and values, and the session of the last row. `keys` are the facts' codes."""
    names, values = _names(rows), _value_columns(rows, time_column)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
    runs = list(zip(*(fact.at(firsts) for fact in facts), strict=True))
    logs: dict[_Key, EventLog] = {}
    own_values: dict[_Key, dict[str, list[str]]] = {}
    for key, (first, end) in zip(runs, pairwise([*firsts.tolist(), keys.shape[1]]), strict=True):
        if key not in logs:
            logs[key] = EventLog()
            check_count(len(logs), MAX_SESSIONS, "sessions", rows.source)
        logs[key].extend(times[first:end], names[first:end])
        for name, texts in values.items():
            own_values.setdefault(key, {}).setdefault(name, []).extend(texts[first:end])
    for key, own in own_values.items():
        logs[key].add_columns(own)
    return logs, runs[-1] if runs else None


def _value_columns(rows: Rows, time_column: int) -> dict[str, list[str]]:
    """The columns that say nothing of the event or the session, under their titles."""
    described = {
        "",
        "label",
        *_EVENT_COLUMNS,
        *(name for names in _SESSION_COLUMNS.values() for name in names),
    }
    own = [at for at, name in enumerate(rows.header) if name not in described and at != time_column]
    return {
        "value" if rows.header[at] == "value" else rows.titles[at]: rows.texts(at)
        for at in own[:_MOST_VALUES]
    }


def _start(fields: Mapping[str, str], order: DateOrder | None) -> datetime | None:
    """A session's start from its date.

    None if the date could be read in two ways, so that the profile's `date_order` decides.
    """
    written = fields.get("start date", "")
    if possible_orders([written]):
        return read_span(fields, order)[0] if order else None
    start = read_date(written, day_first=True)
    readable = start and start == read_date(written, day_first=False) and is_plausible(start)
    return start if readable else None


def _names(rows: Rows) -> list[str]:
    events, labels = tidy_texts(rows, *_EVENT_COLUMNS), tidy_texts(rows, "label")
    if "" in events.texts:
        raise rows.error(events.first_row_with(""), "the row has no event")
    pairs, codes = np.unique(
        events.codes.astype(np.int64) * len(labels.texts) + labels.codes, return_inverse=True
    )
    names = []
    for pair in pairs.tolist():
        event, label = events.texts[pair // len(labels.texts)], labels.texts[pair % len(labels.texts)]
        name = f"code_{number_text(float(event.replace(',', '.')))}" if _CODE.fullmatch(event) else event
        names.append(f"{name}:{label}" if label else name)
    return TextColumn(names, codes.astype(np.int32)).at(slice(None))


def _last_breaks_order(times: list[float], keys: NDArray[np.int32]) -> bool:
    """Whether only the last time is out of order in its session, which suggests that it has lost digits."""
    own = np.array(times)[(keys == keys[:, -1:]).all(axis=0)]
    return len(own) > 1 and own[-1] < own[-2] and bool((np.diff(own[:-1]) >= 0).all())


READER = EventListReader()
