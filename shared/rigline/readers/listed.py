"""A recording whose file lists its events, as every format but MED-PC's does."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rigline.events import SECOND, Ending, Events, Times
from rigline.events.header import Header
from rigline.events.packing import digest_events
from rigline.events.values import MAX_CHARACTERS, Print, Value, Values, as_value
from rigline.fingerprint import fingerprint
from rigline.readers.contract import FileRecording
from rigline.readers.limits import MAX_EVENT_KINDS, MAX_EVENTS, field_text, session_times
from rigline.text.files import check_count

if TYPE_CHECKING:
    from rigline.profiles import Profile

_DECIMAL_COMMA = re.compile(r"^(-?\d+),(\d{1,2}|\d{4,})$")
"""With three digits after it a comma may mark thousands, so such a value stays a word."""
SECONDS_IN = {"s": 1.0, "ms": 0.001, "us": 1e-6, "min": 60.0, "h": 3_600.0}
"""The values of the header field `unit`. A file that states none is in the profile's ticks."""


class EventLog:
    """Gathers events in the file's own order and unit of time."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.codes: list[int] = []
        self.names: dict[str, int] = {}
        self.prints: list[tuple[float, dict[str, Value], tuple[str, ...] | None]] = []
        self.once: dict[str, Value] = {}
        """Values that the file holds once for the session."""
        self.by_trial: dict[str, list[Value | None]] = {}
        """Values that it holds for each of the trials that begin at `trial_starts`."""
        self.trial_starts: list[float] = []
        self._state: str | None = None

    def add(self, time: float, name: str) -> None:
        self.times.append(time)
        self.codes.append(self.names.setdefault(name, len(self.names)))

    def extend(self, times: Sequence[float], names: Sequence[str]) -> None:
        self.times += times
        for name in dict.fromkeys(names):
            self.names.setdefault(name, len(self.names))
        self.codes += map(self.names.__getitem__, names)

    def add_values(self, time: float, values: dict[str, Value]) -> None:
        """Add values that the rig printed. They follow the events of that instant which are here already."""
        first = len(self.times)
        while first and self.times[first - 1] == time:
            first -= 1
        if values:
            names = list(self.names) if first < len(self.times) else []
            self.prints.append((time, values, tuple(names[code] for code in self.codes[first:])))

    def add_columns(self, columns: Mapping[str, Sequence[str]], times: Sequence[float] | None = None) -> None:
        """Add the values in a table's further columns. Each row is an event, and its values follow it.

        Where rows are not events, give their `times`. A row's values then follow all events of its instant.
        """
        read = {text: as_value(_DECIMAL_COMMA.sub(r"\1.\2", text)) for text in set().union(*columns.values())}
        names = [name[:MAX_CHARACTERS] for name in columns]
        rows = (
            {name: value for name, text in zip(names, row, strict=True) if (value := read[text]) is not None}
            for row in zip(*columns.values(), strict=True)
        )
        places = self._places() if times is None else ((time, None) for time in times)
        self.prints += [
            (time, values, follows) for (time, follows), values in zip(places, rows, strict=False) if values
        ]
        self.prints.sort(key=lambda each: each[0])

    def _places(self) -> Iterator[tuple[float, tuple[str, ...] | None]]:
        """Each event's time, and the events of that instant up to it. None stands for all of them."""
        names, last = list(self.names), {time: at for at, time in enumerate(self.times)}
        so_far: dict[float, tuple[str, ...]] = {}
        for at, (time, code) in enumerate(zip(self.times, self.codes, strict=True)):
            follows = so_far.pop(time, ())
            if at < last[time]:
                so_far[time] = follows if names[code] in follows else (*follows, names[code])
            yield time, so_far.get(time)

    def enter(self, time: float, state: str) -> None:
        """For systems that log only entries: entering a state leaves the one before."""
        if self._state is not None:
            self.add(time, f"state_{self._state}_exit")
        self.add(time, f"state_{state}")
        self._state = state


@dataclass(eq=False, kw_only=True)
class ListedRecording(FileRecording):
    """A header and a log of events, with the fingerprints by which recordings are compared."""

    source: str
    place: str | None = None
    header: Header
    log: EventLog
    ending: Ending = "finished"
    marks_end: bool = True
    since: float = 0.0
    """When the session began on the file's clock. Decoded times count from there."""
    until: float = 0.0
    row_times: Sequence[float] | None = None
    """The times in the file's own order, if the log has another."""
    inferred: tuple[str, ...] = ()
    """The parts of the header that another copy may give otherwise, and so are no part of its identity.

    They came from the file's name, or from a date whose order later rows can settle.
    """

    def __post_init__(self) -> None:
        check_count(len(self.log.times), MAX_EVENTS, "events", self.source, self.place)
        check_count(len(self.log.names), MAX_EVENT_KINDS, "kinds of event", self.source, self.place)

    @cached_property
    def times(self) -> NDArray[np.float64]:
        """In the file's order and unit."""
        return np.array(self.log.times, dtype=np.float64)

    @cached_property
    def _opening(self) -> tuple[object, ...]:
        subject, program, start = (
            None if part in self.inferred else getattr(self.header, part)
            for part in ("subject", "program", "start")
        )
        return subject, program, self.header.rig, str(start), dict(self.header.fields)

    @cached_property
    def _content(self) -> str:
        # The digest takes each time's bits as they are, and does not depend on the order of the rows.
        events = Events(
            self.times.view(np.int64), np.array(self.log.codes, np.int32), tuple(self.log.names), 0
        )
        return fingerprint(len(events), sorted(events.names), digest_events(events))

    @cached_property
    def id(self) -> str:
        return fingerprint(self._opening, str(self.header.end), self._content, self.ending)

    @property
    def data_id(self) -> str | None:
        return self._content if self.times.any() else None

    @property
    def lineage(self) -> str:
        return fingerprint(self._opening)

    @property
    def openings(self) -> tuple[int, ...]:
        # The last row of a part may be torn.
        times = (self.times if self.row_times is None else np.array(self.row_times, np.float64))[:-1]
        return tuple(zlib.crc32(times[: 2**power].data) for power in range(len(times).bit_length()))

    def extends(self, earlier: FileRecording) -> bool:
        if not isinstance(earlier, ListedRecording) or earlier.lineage != self.lineage:
            return False
        ours, theirs = self._rows(), earlier._rows()
        if (
            not earlier.marks_end
            and 0 < len(theirs) <= len(ours)
            and _is_torn(theirs[-1], ours[len(theirs) - 1])
        ):
            return _goes_on_from(ours, theirs[:-1])
        return self._extent > earlier._extent and _goes_on_from(ours, theirs)

    @property
    def _extent(self) -> tuple[int, bool, bool]:
        return len(self.times), self.ending != "cut_off", self.marks_end

    def _rows(self) -> list[tuple[float, str]]:
        return list(zip(self.log.times, map(list(self.log.names).__getitem__, self.log.codes), strict=True))

    def decode(self, profile: "Profile") -> Events:
        times = self._microseconds(np.r_[self.times, max(self.until, self.since)], profile)
        until = int(times[-1])
        if isinstance(profile.duration, float) and self.ending == "finished":
            until = max(until, round(profile.duration * SECOND))
        return Events.from_columns(
            times[:-1],
            self.log.codes,
            [field_text(name) for name in self.log.names],
            until,
            self._values(profile),
        )

    def _microseconds(self, times: NDArray[np.float64], profile: "Profile") -> Times:
        """Times on the file's clock, as times since the session's start."""
        unit = SECONDS_IN.get(self.header.fields.get("unit", ""))
        with np.errstate(over="ignore"):
            seconds = (times - self.since) * (unit or profile.tick)
        return session_times(seconds, self.source, self.place, in_ticks=unit is None)

    def _values(self, profile: "Profile") -> Values:
        log = self.log
        given = np.array([*(time for time, _, _ in log.prints), *log.trial_starts], dtype=np.float64)
        times = self._microseconds(given, profile).tolist()
        prints = [Print(time, *each[1:]) for time, each in zip(times, log.prints, strict=False)]
        return Values(prints, log.by_trial, times[len(prints) :], log.once)


def _goes_on_from(later: list[tuple[float, str]], earlier: list[tuple[float, str]]) -> bool:
    """Whether `later` has all the earlier rows. If it also ends as they do, rows were taken out by hand."""
    ours, theirs = set(later), set(earlier)
    same_end = bool(theirs) and ours != theirs and later[-1] == earlier[-1] and max(ours)[0] == max(theirs)[0]
    return ours >= theirs and (not same_end or later[: len(earlier)] == earlier)


def _is_torn(part: tuple[float, str], whole: tuple[float, str]) -> bool:
    """Whether a row is what is left of another that lost the end of its time or of its name."""
    digits, all_digits = (repr(float(time)).removesuffix(".0") for time, _ in (part, whole))
    return part != whole and all_digits.startswith(digits) and whole[1].startswith(part[1])
