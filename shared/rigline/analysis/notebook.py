"""Named events for a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl

from rigline.analysis.event_files import EventFiles
from rigline.analysis.files import BadFilesError, PathLike, as_paths, find_files
from rigline.analysis.profile_set import ProfileLike, ProfileSet
from rigline.analysis.session_table import subject_names
from rigline.errors import InputError
from rigline.events import Events
from rigline.events.columns import STANDARD_EVENTS
from rigline.profiles import Profile
from rigline.readers import read_bytes
from rigline.sessions.results import Question
from rigline.tables.calendar import Days, check_days
from rigline.tables.events import events_table
from rigline.text.files import file_bytes

_ASKED_BY_PARADIGMS = (*STANDARD_EVENTS, "reward_off", "correct_side", "response")
"""A notebook may give a session to a paradigm, which looks for these even where a task has none."""


@dataclass(frozen=True, kw_only=True)
class Session:
    """One session with its named events."""

    subject: str
    number: int | None
    status: str
    """Only `complete` sessions count in an analysis."""
    note: str
    start: datetime | None
    rig: str | None
    program: str | None
    phase: str | None
    factors: Mapping[str, str]
    source: str
    events: Events
    questions: Sequence[Question] = ()
    """The open questions that are about it."""
    profile: Profile = field(default_factory=Profile, repr=False)
    """The profile that named its events."""

    def to_frame(self) -> pl.DataFrame:
        """The events as `subject`, `session`, `time` (s), `event` and `label`."""
        keys = pl.lit(self.subject).alias("subject"), pl.lit(self.number, pl.Int64).alias("session")
        return events_table(self.events).select(*keys, pl.all())


def read_sessions(
    paths: PathLike | Sequence[PathLike],
    *,
    profile: ProfileLike = None,
    days: Days = "squad",
    accept_defaults: bool = True,
) -> list[Session]:
    """The sessions in some files or folders that a profile matches, each once, in the order of the files.

    Without `accept_defaults` it raises `OpenQuestionsError` where `analyze` would.
    """
    check_days(days)
    files = EventFiles(profiles := ProfileSet(profile))
    events: dict[int, Events] = {}
    problems = []
    for path, source in find_files(as_paths(paths)).items():
        try:
            _, recordings = read_bytes(file_bytes(path), source, profiles.all)
        except InputError as error:
            problems.append(error)
        else:
            events |= {found.number: named for found, named in files.add(path, source, recordings)}
    sessions, local = files.close(days), files.local
    if problems := problems + files.problems:
        raise BadFilesError(problems, others_usable=False)
    if not accept_defaults:
        files.stop_if_urgent()
    names = profiles.event_names().union(_ASKED_BY_PARADIGMS, *(each.names for each in events.values()))
    known = frozenset(name.partition(":")[0] for name in names)
    asked: dict[str, list[Question]] = {}
    for question in files.questions:
        for key in question.recordings:
            asked.setdefault(key, []).append(question)
    return [
        Session(
            subject=subject,
            number=each.number,
            status=each.status,
            note="; ".join(each.notes),
            start=each.start,
            rig=each.rig,
            program=each.program,
            phase=each.phase,
            factors=each.factors,
            source=each.source,
            profile=local.lead(each).profile,
            events=replace(
                local.events(each) if local.changes_events(each) else events[local.lead(each).number],
                known=known,
            ),
            questions=[question for key in each.recordings for question in asked.get(key, ())],
        )
        for each, subject in zip(sessions, subject_names(files, sessions), strict=True)
    ]
