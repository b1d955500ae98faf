"""Scoring sessions in batches as they are read, so that few events stay in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

import polars as pl
from msgspec.structs import replace

from rigline.analysis.around import Aligner
from rigline.analysis.event_files import EventFiles
from rigline.analysis.profile_set import settings_of
from rigline.analysis.session_table import session_table
from rigline.errors import InputError, RiglineError
from rigline.events import Events
from rigline.events.statuses import COMPLETE
from rigline.paradigms import Paradigm
from rigline.paradigms.measuring import measure_stacked
from rigline.profiles import Profile
from rigline.sessions.results import Session
from rigline.study import SettingsT, Tables
from rigline.text.wording import some_of

_BATCH_SESSIONS = 250
_BATCH_EVENTS = 1_000_000
# Text points into the buffers of the small frames that it came from, 8 kB each, until it is copied.
_OWN_TEXT = pl.col(pl.String) + ""


@dataclass
class _Batch(Generic[SettingsT]):
    profile: Profile
    settings: SettingsT
    keys: set[int] = field(default_factory=set)
    waiting: dict[int, Events] = field(default_factory=dict)
    waiting_events: int = 0


class Scorer(Generic[SettingsT]):
    """Each session is scored and measured with its own profile's settings, as the services do it."""

    def __init__(self, paradigm: Paradigm[SettingsT], overrides: Mapping[str, Any], aligner: Aligner) -> None:
        self.paradigm, self._overrides, self._aligner = paradigm, overrides, aligner
        self._batches: dict[int, _Batch[SettingsT]] = {}
        self._measured: list[Tables] = []
        self.failures: dict[int, str] = {}
        """Why a session could not be scored. That is a fault only if it would otherwise count."""

    def add(self, key: int, profile: Profile, events: Events) -> None:
        """Take one session, whose measures will have this key."""
        if id(profile) not in self._batches:
            self._batches[id(profile)] = _Batch(profile, settings_of(self.paradigm, profile, self._overrides))
        batch = self._batches[id(profile)]
        batch.keys.add(key)
        batch.waiting[key] = events
        batch.waiting_events += len(events) + len(events.values.prints)
        if len(batch.waiting) == _BATCH_SESSIONS or batch.waiting_events > _BATCH_EVENTS:
            self._measure_waiting(batch)

    def finish(self, files: EventFiles, sessions: Sequence[Session]) -> pl.DataFrame:
        """Score again the sessions that were joined or reassigned, and give the `session_table` of all.

        A session that should count but could not be scored is excluded, and added to the files' problems.
        """
        keys, marked = [], []
        for at, session in enumerate(sessions):
            lead = files.local.lead(session)
            key = lead.number
            if lead.error:
                session = replace(session, status="excluded", notes=("excluded",))
            elif files.local.changes_events(session):
                self.add(key := len(files.local.found) + at, lead.profile, files.local.events(session))
            keys.append(key)
            marked.append(session)
        for batch in self._batches.values():
            self._measure_waiting(batch)
        for at, (key, session) in enumerate(zip(keys, marked, strict=True)):
            if (failure := self.failures.get(key)) is not None and session.status == COMPLETE:
                files.problems.append(InputError(session.source, failure, f"subject {session.subject}"))
                marked[at] = replace(session, status="excluded", notes=(*session.notes, failure))
        return session_table(files, marked, keys)

    def _measure_waiting(self, batch: _Batch[SettingsT]) -> None:
        waiting, batch.waiting, batch.waiting_events = batch.waiting, {}, 0
        if waiting:
            self._measure(batch, list(waiting), list(waiting.values()))

    def _measure(self, batch: _Batch[SettingsT], keys: list[int], sessions: list[Events]) -> None:
        """If scoring fails, halve the sessions until the one that fails stands alone."""
        try:
            scored = self.paradigm.score_many(sessions, batch.settings)
        except RiglineError as error:
            if half := len(keys) // 2:
                self._measure(batch, keys[:half], sessions[:half])
                self._measure(batch, keys[half:], sessions[half:])
            else:
                self.failures[keys[0]] = str(error)
            return
        self._aligner.add(keys, batch.profile, sessions, scored)
        measured = measure_stacked(self.paradigm, scored, len(keys), batch.settings)
        key = pl.lit(pl.Series(keys, dtype=pl.Int64)).gather(pl.col("session"))
        self._measured.append(
            {name: table.with_columns(_OWN_TEXT, session=key) for name, table in measured.items()}
        )

    def take_batches(self) -> list[Tables]:
        """The measures of every session, with keys in `session`. They are given once, and not kept."""
        measured, self._measured = self._measured, []
        return measured

    def usual_settings(self, counting: set[int]) -> tuple[SettingsT, list[str]] | None:
        """The settings of most sessions, for the stages that compare animals, and how the others differ."""
        batches = sorted(self._batches.values(), key=lambda b: (-len(b.keys & counting), b.profile.name))
        if not batches:
            return None
        usual, notices = batches[0], []
        for batch in batches[1:]:
            changes = [
                _change(name, value, getattr(usual.settings, name))
                for name, value in batch.settings
                if value != getattr(usual.settings, name)
            ]
            if changes and batch.keys & counting:
                notices.append(
                    f"Sessions of the profile {batch.profile.name} were measured with {', '.join(changes)}. "
                    f"Classes, fits and tests use the settings shown, those of {usual.profile.name}."
                )
        return usual.settings, notices


def first_free_key(files: EventFiles) -> int:
    """A key above all that `Scorer` uses: one for each recording, and one for each session scored again."""
    return 2 * len(files.local.found) + 1


def _change(name: str, value: object, usual: object) -> str:
    """A setting that is a table is too long to show, so only its keys that differ are named."""
    if isinstance(value, dict) and isinstance(usual, dict):
        return f"other {name} ({some_of(key for key in value | usual if value.get(key) != usual.get(key))})"
    return f"{name} = {value}"
