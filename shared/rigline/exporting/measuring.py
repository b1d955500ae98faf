"""Measures files as `analyze` does, but of any number of paradigms, and with no fits or tests."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from msgspec.structs import replace

from rigline.analysis.animals import listed_statements, under_distinct_names
from rigline.analysis.around import Aligner
from rigline.analysis.event_files import EventFiles
from rigline.analysis.from_events import Scorer, first_free_key
from rigline.analysis.from_files import study_of_files
from rigline.analysis.from_tables import measure_tables, read_paradigm_table
from rigline.analysis.profile_set import ProfileLike, ProfileSet, one_of, settings_of
from rigline.errors import InputError
from rigline.paradigms import FALLBACK, PARADIGMS
from rigline.readers import find_recordings, read_bytes
from rigline.sessions.local import FoundRecording
from rigline.sessions.results import Session
from rigline.study import Design, Study
from rigline.tables.calendar import Days
from rigline.tables.reading import UserTable
from rigline.text.files import file_bytes


class TaskKind(NamedTuple):
    """A paradigm and, if it is declared, the task. Each kind has its own tables."""

    paradigm: str
    task: str | None = None


class MeasuredKind(NamedTuple):
    """One kind's measures, and those of its sessions that have events."""

    study: Study[Any]
    task: str | None
    sessions: list[Session]


class FileMeasurer:
    """Measures rigs' files and tables of trials. What cannot be used goes to the `problems` of `files`."""

    def __init__(self, profile: ProfileLike, paradigm: str | None, days: Days) -> None:
        """With `paradigm`, everything is measured as that. Otherwise each profile names its own."""
        self._profiles, self._days, self._given = ProfileSet(profile, paradigm or FALLBACK), days, paradigm
        self.files = EventFiles(self._profiles, paradigm)
        named = {paradigm} if paradigm else {each.paradigm for each in self._profiles.all} - {None}
        self._of_tables = named.pop() if len(named) == 1 else None
        self._scorers: dict[TaskKind, Scorer[Any]] = {}
        self._tables: list[UserTable] = []

    def read(self, sources: dict[Path, str], *, events_only: bool) -> None:
        """Read every file, and score each session of events as its own paradigm."""
        for path, source in sources.items():
            try:
                data = file_bytes(path)
                if read := (read_bytes if events_only else find_recordings)(data, source, self._profiles.all):
                    for found, events in self.files.add(path, source, read[1]):
                        self._scorer(self._kind(found)).add(found.number, found.profile, events)
                else:
                    self._add_table(data, source)
            except InputError as error:
                self.files.problems.append(error)

    def studies(self, listed: pl.DataFrame | None) -> list[MeasuredKind]:
        """Call once, after `read`. `listed` is the table of animals."""
        projects = {found.summary.project for found in self.files.local.found.values()}
        sessions = self.files.close(self._days, listed_statements(listed, projects))
        return [found for kind in self._scorers if (found := self._study(kind, sessions, listed))]

    def _kind(self, found: FoundRecording) -> TaskKind:
        return TaskKind(self._given or found.profile.paradigm or FALLBACK, found.summary.task)

    def _scorer(self, kind: TaskKind) -> Scorer[Any]:
        if kind not in self._scorers:
            self._scorers[kind] = Scorer(PARADIGMS.get(kind.paradigm), {}, Aligner(()))
        return self._scorers[kind]

    def _add_table(self, data: bytes, source: str) -> None:
        if not self._of_tables:
            raise InputError(
                source,
                "this is in no event format that Rigline reads. For a table of trials, give --paradigm. "
                "For a table of events of your own, name its columns under [columns] in a profile",
            )
        self._tables.append(read_paradigm_table(PARADIGMS.get(self._of_tables), data, source))
        self._scorer(TaskKind(self._of_tables))

    def _table_settings(self, name: str) -> Any:
        profiles = ProfileSet([each for each in self._profiles.all if each.paradigm in (None, name)], name)
        return one_of(settings_of(PARADIGMS.get(name), each, {}) for each in profiles.for_tables())

    def _study(
        self, kind: TaskKind, sessions: Sequence[Session], listed: pl.DataFrame | None
    ) -> MeasuredKind | None:
        files, scorer, paradigm = self.files, self._scorers[kind], PARADIGMS.get(kind.paradigm)
        own = [each for each in sessions if self._kind(files.local.lead(each)) == kind]
        register = scorer.finish(files, own)
        own = [replace(each, status=status) for each, status in zip(own, register["status"], strict=True)]
        settings, _ = scorer.usual_settings(set(register["key"])) or (self._table_settings(kind.paradigm), [])
        given = self._tables if kind == (self._of_tables, None) else []
        tables = measure_tables(paradigm, given, settings, first_free_key(files), self._days)
        files.problems += tables.problems
        if (register := pl.concat([register, *tables.registers], how="diagonal")).is_empty():
            return None
        listed = under_distinct_names(listed, files.account)
        study = study_of_files(scorer, tables, register, settings=settings, design=Design(), listed=listed)
        study = study.with_tables(tables.trials_with_extras(study.tables))
        return MeasuredKind(study, kind.task, own)
