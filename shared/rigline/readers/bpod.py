"""Bpod's MATLAB files: `SessionData`, with each trial's states and events in seconds from its start."""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from rigline.errors import InputError
from rigline.events.columns import MAX_SECONDS
from rigline.events.header import Header
from rigline.profiles.names import number_text
from rigline.readers.bpod_values import read_values
from rigline.readers.contract import FileRecording, Reader
from rigline.readers.limits import field_text, most_packed_events
from rigline.readers.listed import EventLog, ListedRecording
from rigline.readers.matfile import read_variable
from rigline.tables.dates import is_plausible, read_date
from rigline.text.files import check_count

# Bpod names a file Subject_Protocol_date_time, or in early versions Subject_Protocol_Mar04_2024_Session1.
# With more underscores, nothing shows where the subject ends.
_FILE_NAME = re.compile(
    r"(?:^|[/\\])([^_/\\]+)_([^_/\\]+)_(?:\d{8}_\d{6}|[a-z]{3}\d\d_\d{4}_session\d+)\.mat$", re.IGNORECASE
)
_DATE_IN_NAME = re.compile(r"_(\d{8}_\d{6}|[a-z]{3}\d\d_\d{4})(?:_session\d+)?\.mat$", re.IGNORECASE)
# Its own folders do show it.
_IN_FOLDERS = re.compile(r"(?:^|[/\\])([^/\\]+)[/\\]([^/\\]+)[/\\]Session Data[/\\]\1_\2_[^/\\]*$")
# Among events of one instant: the trial's type, the input, the state that it ends, the state that it starts.
_TYPE, _INPUT, _EXIT, _ENTRY, _INSTANT_EXIT = range(5)


class BpodReader(Reader):
    """Reads the one session in a Bpod MAT-file."""

    name = "bpod"
    version = 2

    def detect(self, data: bytes) -> bool:
        return data.startswith((b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file"))

    def parse(self, data: bytes, source: str) -> list[FileRecording]:
        session = read_variable(data, "SessionData", source)
        if not isinstance(session, dict):
            raise InputError(source, "this MAT-file has no SessionData struct, so it is not a Bpod session")
        try:
            log, since, until = _read_trials(session, source, most_packed_events(len(data)))
        except (TypeError, ValueError) as error:
            raise InputError(source, f"SessionData is not laid out as Bpod saves it: {error}") from error
        named = _IN_FOLDERS.search(source) or _FILE_NAME.search(source)
        stated = _start(_struct(session.get("Info")))
        header = Header(
            subject=field_text(named[1]) if named else None,
            program=field_text(named[2]) if named else None,
            start=stated or _start_in_name(source),
            fields={"format": self.name, "unit": "s"},
        )
        # Bpod saves after every trial, so nothing marks the last save.
        return [
            ListedRecording(
                source=source,
                header=header,
                log=log,
                since=since,
                until=until,
                marks_end=False,
                inferred=("subject", "program") if stated else ("subject", "program", "start"),
            )
        ]


def _read_trials(
    session: Mapping[str, object], source: str, most_events: int
) -> tuple[EventLog, float, float]:
    """The events, the first trial's start and the last one's end, in seconds on Bpod's clock."""
    listed = _struct(session.get("RawEvents")).get("Trial", [])
    trials = list(listed) if isinstance(listed, list | np.ndarray) else [listed]
    stamps = _numbers(session.get("TrialStartTimestamp", []))
    # Bpod's emulator counts from the year 0. Adding a trial's times to that would cost their last digits.
    origin = stamps[0] if len(stamps) and MAX_SECONDS < stamps[0] < math.inf else 0.0
    starts = (stamps - origin).tolist()
    if len(starts) < len(trials):
        raise ValueError(f"it has {len(trials)} trials and {len(starts)} start times")
    types = _trial_types(session.get("TrialTypes", []))
    log = EventLog()
    for number, trial in enumerate(trials):
        if not isinstance(trial, dict):
            raise TypeError(f"trial {number + 1} is not a struct")
        # One trial can hold too many by itself, which shows before any is listed.
        listed_times = [*_struct(trial.get("Events")).values(), *_struct(trial.get("States")).values()]
        held = len(log.times) + sum(getattr(each, "size", 1) for each in listed_times)
        check_count(held, most_events, "events for a file of its size", source)
        events = _trial_events(trial)
        if types:
            events.append((0.0, _TYPE, f"trial_type_{types[number] if number < len(types) else 'unknown'}"))
        for time, _, name in sorted(events):
            log.add(starts[number] + time, name)
    log.trial_starts = starts[: len(trials)]
    log.by_trial, log.once = read_values(session, len(trials))
    ends = _numbers(session.get("TrialEndTimestamp", []))[: len(trials)] - origin
    since = starts[0] if trials and 0 < starts[0] < math.inf else 0.0
    return log, since, float(ends[np.isfinite(ends)].max(initial=0.0))


def _trial_events(trial: Mapping[str, object]) -> list[tuple[float, int, str]]:
    events = [
        (time, _INPUT, name)
        for name, times in _struct(trial.get("Events")).items()
        for time in _numbers(times).tolist()
    ]
    for name, visits in _struct(trial.get("States")).items():
        for entered, left in _numbers(visits).reshape(-1, 2).tolist():
            events.append((entered, _ENTRY, f"state_{name}"))
            events.append((left, _EXIT if left > entered else _INSTANT_EXIT, f"state_{name}_exit"))
    # A state that was not visited has NaN for its times.
    return [event for event in events if not math.isnan(event[0])]


def _trial_types(given: object) -> list[str]:
    """The protocol fills this as it likes. Only one number or word for each trial is a list of types."""
    types = np.asarray(given, dtype=object)
    if types.ndim > 1 or not all(isinstance(kind, str | Real) for kind in types.flat):
        return []
    return [field_text(kind) if isinstance(kind, str) else number_text(float(kind)) for kind in types.flat]


def _start(info: Mapping[str, object]) -> datetime | None:
    """Despite its name, `SessionStartTime_UTC` is local time: it agrees with the time in the file's name."""
    return _read_start(f"{info.get('SessionDate')} {info.get('SessionStartTime_UTC')}")


def _start_in_name(source: str) -> datetime | None:
    """Early versions saved no `Info`, and have the date only in the file's name."""
    if not (found := _DATE_IN_NAME.search(source)):
        return None
    written = found[1]
    if written[0].isdigit():
        written = f"{written[:8]} {written[9:11]}:{written[11:13]}:{written[13:]}"
    return _read_start(written)


def _read_start(written: str) -> datetime | None:
    start = read_date(written, day_first=False)
    return start if start and is_plausible(start) else None


def _struct(given: object) -> Mapping[str, object]:
    """MATLAB saves an empty struct as an empty matrix."""
    return given if isinstance(given, dict) else {}


def _numbers(given: object) -> NDArray[np.float64]:
    return np.asarray(given).astype(np.float64, casting="same_kind").ravel()


READER = BpodReader()
