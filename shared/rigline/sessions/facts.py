"""What rigs recorded, in summary. With people's statements, these are all that sessions follow from."""

from datetime import date, datetime, time, timedelta
from typing import Literal

from msgspec import field

from rigline.fingerprint import fingerprint
from rigline.sessions.statements import Change, Record, Statement

DEFAULT_PROJECT = "default"
"""The project of a recording for which nothing states one."""
ANY_TASK = "operant"
"""The paradigm of a recording whose profile names none."""

RecordedEnding = Literal["finished", "closed", "unmarked", "aborted", "cut_off", "gap", "running"]
"""How a recording ends.

`finished`: a live rig said that the task was done. `closed`: a file is whole, but does not say why the run
stopped. `unmarked`: the format has no mark of an end, so the file may still grow. The rest are statuses.
"""


class Recording(Record, frozen=True, kw_only=True):
    """One recording as its profile reads it, without its events. `summarize` makes one."""

    key: str
    """From `recording_key`. It stays the same when the profile changes, and statements refer to it."""
    source: str
    """The file's path, or the name of a live rig, as people see it."""
    gateway: str = ""
    position: int | None = None
    """Its place in its file, from 0. A live recording has none."""

    project: str = DEFAULT_PROJECT
    paradigm: str = ANY_TASK
    task: str | None = None
    """The name of its declared task. Each has its own days and studies, as a paradigm does."""
    program: str | None = None
    rig: str | None = None
    subject: str | None = None
    start: datetime | None = None
    """Local time, with its offset from UTC. Exactly midnight means that only the date is known."""
    end: datetime | None = None
    """When it was saved, if its header says."""
    other_start: datetime | None = None
    """The start with day and month swapped, if nothing shows which comes first."""
    day: int | None = None
    phase: str | None = None
    factors: dict[str, str] = field(default_factory=dict)
    corrected: Change | None = None
    """What the profile's `[corrections]` say of it."""

    ending: RecordedEnding = "closed"
    duration: float = 0.0
    """Seconds that it ran."""
    min_duration: float = 0.0
    events: int = 0
    values: int = 0
    """How many values it holds, if its profile uses them. They make a session even with no events."""
    responded: bool | None = None
    """Whether the events include the animal's responses. None if their names do not tell."""
    restart_resets: bool = False
    """Whether the task begins afresh when it is restarted, as a progressive ratio does."""
    may_miss_test: bool = False
    """Whether it is of a test of fixed length, and is not known to last that long."""
    feeder_day: date | None = None
    """If its profile has `day_starts`, the date on which the day that it belongs to began."""
    by_day: bool = False
    """Whether it is a day of a home cage that was recorded live."""

    data: str | None = None
    """A fingerprint of the data without the header."""
    lineage: str | None = None
    """A fingerprint that all saved states of one run share."""
    openings: tuple[int, ...] = ()
    """Checksums of the first 1, 2, 4, 8... rows, which rule out most recordings as its later states."""
    sample: tuple[int, ...] = ()
    """The smallest checksums of its responses. Two recordings that share most of them are much alike."""
    variables: str = ""
    """The letters of a MED-PC session's variables, in the file's order."""
    open_ended: bool = False
    """Whether it stops at a place where its file could have been cut without a trace."""

    doubt: str | None = None
    """Evidence within the recording that its file was cut off."""
    remarks: tuple[str, ...] = ()
    problem: str | None = None
    """Why its events could not be read."""

    @property
    def size(self) -> int:
        """How much data it holds: its events, or else its values."""
        return self.events or self.values

    @property
    def live(self) -> bool:
        return self.position is None

    @property
    def timed(self) -> bool:
        """Whether its time of day is known."""
        return self.start is not None and (self.live or self.start.time() != time())

    @property
    def id(self) -> str:
        """The reader's fingerprint of it, or a live recording's stream."""
        return self.key.partition("/")[2]

    @property
    def label(self) -> str:
        """What a profile's `[corrections]` call it. It stays the same when the file is moved."""
        name = self.source.replace("\\", "/").rpartition("/")[2]
        return f"{name} {self.id[:8]}"


class FileVersion(Record, frozen=True, kw_only=True):
    """What one path held at one time. A recording that no version lists is taken to be in the latest."""

    gateway: str = ""
    path: str
    order: int
    """Larger for each later version of the path."""
    recordings: tuple[str, ...]
    """The keys of its recordings."""
    changed_at: datetime | None = None
    """When this version was saved or first seen."""


Fact = Recording | FileVersion | Statement

STILL = timedelta(minutes=15)
"""A file with no mark of its end is taken to be whole once it has not changed for this long."""


def recording_key(gateway: str, path: str | None, recording_id: str) -> str:
    """The key of a recording in one file, or of a live one if there is no `path`.

    The reader's id is not enough: two files with the same content can be named for two animals.
    """
    return f"{place_key(gateway, recording_id if path is None else path)}/{recording_id}"


def place_key(gateway: str, path: str) -> str:
    """The first part of the key of every recording that a path has held."""
    return fingerprint(gateway, path)[:16]
