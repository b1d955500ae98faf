"""One running session in memory, scored by the same `score` and `measure` as at its end."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

from rigline.alerts import Suspicion
from rigline.alerts.beams import TOO_LONG
from rigline.analysis.profile_set import settings_of
from rigline.events import SECOND, Events
from rigline.events.packing import open_planes
from rigline.events.wire import Batch
from rigline.paradigms import PARADIGMS, Paradigm
from rigline.paradigms.checkpoint import Checkpoint, OutdatedCheckpointError
from rigline.paradigms.measuring import measure_scored
from rigline.study import Settings, Tables
from rigline_services.jobs.measuring import Measurement, set_apart
from rigline_services.measures.live.activity import Activity
from rigline_services.measures.live.tail import Tail
from rigline_services.platform.failures import FAILURES, explain
from rigline_services.read_models.events import EventNamer
from rigline_services.read_models.sessions import StoredSession

_INSPECT_EVERY = 30 * SECOND
_TRIALS_SAVED_A_ROUND = 100
"""Longer tables are saved less often, so that the cost of saving them does not grow."""


@dataclass
class LiveSnapshot:
    """A running session as it stood at one time."""

    session: StoredSession
    until: int
    activity: Activity = field(default_factory=Activity)
    settings: Settings | None = None
    scored: Tables | None = None
    note: str | None = None
    suspicions: Sequence[Suspicion] = ()
    held: dict[str, float] = field(default_factory=dict)
    """The seconds for which each beam that is broken now has been."""

    @property
    def trials(self) -> int:
        """How many trials have ended."""
        return len(self.scored["trials"]) if self.scored and "trials" in self.scored else 0

    @property
    def final_trials(self) -> int:
        """How many trials can be published, as nothing that is still to come can change them."""
        if self.settings and self.trials:
            return self.trials * PARADIGMS.get(self.session.paradigm).has_final_live_trials(self.settings)
        return 0


class Unsaved(NamedTuple):
    """A snapshot to save, how many of its trials have been published, and whether its tables are due."""

    snapshot: LiveSnapshot
    published: int
    with_tables: bool = True


class RunningSession:
    """A running session's events so far, and how many of its trials have been published."""

    def __init__(self, session: StoredSession, naming: EventNamer, published: int) -> None:
        self.read_at: float | None = None
        """When the gateway read the batch that most likely finished a trial since the last snapshot."""
        self.urgent = False
        """Whether an event that can end a trial has come since the last snapshot."""
        self.unsaved: LiveSnapshot | None = None
        self.saved_in = 0
        """The round of saving in which its results were last saved."""
        self.scored_at = 0.0
        self.cost = 0.0
        """The seconds that its last scoring took."""
        self.wants_replay = False
        """Whether it needs its stream from the start again, as what it has let go is out of date."""
        self._tail, self._sequence, self._replayed_until = Tail(), -1, -1
        self._meaning = _meaning(session, naming)
        self.describe(session, naming, published)

    def describe(self, session: StoredSession, naming: EventNamer, published: int) -> None:
        """Take the session's present details, which a correction or a new profile can change."""
        self._trial_ends: dict[str, bool] = {}
        self.session, self._naming, self.published = session, naming, published
        self._settings: Settings | None = None
        self._inspected = -_INSPECT_EVERY
        self._suspicions: Sequence[Suspicion] = ()
        self._stuck: set[str] = set()
        self._tables_due = 0
        self.changed = not self._is_replaying
        if self._meaning != _meaning(session, naming) and self._tail.summary.until is not None:
            self._start_again()
        self._meaning = _meaning(session, naming)

    def add(self, batch: Batch) -> None:
        """Add the stream's next batch of events."""
        if self.wants_replay:
            return
        self._tail.add(part := open_planes(batch.payload, batch.count, batch.until))
        was_replaying, self._sequence = self._is_replaying, batch.sequence
        if self._is_replaying:
            return
        self.changed, self.urgent = True, self.urgent or was_replaying
        if not self.urgent:
            self.urgent = any(map(self._can_end_trial, part.counts()))
            if self.urgent or self.read_at is None:
                self.read_at = batch.read_at

    def take_unsaved(self, round_: int) -> Unsaved:
        """Hand over its latest snapshot for this round of saving."""
        assert self.unsaved
        unsaved = Unsaved(self.unsaved, self.published, with_tables=round_ >= self._tables_due)
        if unsaved.with_tables:
            self._tables_due = round_ + self.unsaved.trials // _TRIALS_SAVED_A_ROUND
        self.unsaved, self.saved_in = None, round_
        return unsaved

    @property
    def _is_replaying(self) -> bool:
        return self._sequence < self._replayed_until

    def _start_again(self) -> None:
        """Forget every event. None is scored until all that had come are back."""
        self._tail, self._sequence, self._replayed_until = Tail(self._tail.margin), -1, self._sequence
        self.wants_replay, self.changed, self.urgent, self.unsaved = True, False, False, None

    def _can_end_trial(self, raw_name: str) -> bool:
        if raw_name not in self._trial_ends:
            self._trial_ends[raw_name] = False
            with suppress(*FAILURES):  # `take_snapshot` meets the same failure, and reports it.
                paradigm, settings = self._task()
                named = self._naming.profile.possible_events(raw_name, self._naming.claims)
                self._trial_ends[raw_name] = not named.isdisjoint(paradigm.trial_end_events(settings))
        return self._trial_ends[raw_name]

    def _task(self) -> tuple[Paradigm[Any], Settings]:
        paradigm = PARADIGMS.get(self.session.paradigm)
        self._settings = self._settings or settings_of(paradigm, self._naming.profile, {})
        return paradigm, self._settings

    def take_snapshot(self) -> LiveSnapshot | None:
        """Score the events so far. If they cannot be scored yet, the snapshot's `note` says why.

        None means that the session `wants_replay`.
        """
        began, snapshot = perf_counter(), LiveSnapshot(self.session, 0)
        try:
            later = self._tail.read(self._naming)
            self._watch(snapshot, later)
            paradigm, snapshot.settings = self._task()
            start = Checkpoint(paradigm, snapshot.settings)
            snapshot.scored = self._tail.score(later, start, self._naming, urgent=self.urgent)
        except OutdatedCheckpointError:
            self._start_again()
            return None
        except FAILURES as error:
            snapshot.note = explain(error)
        snapshot.until = self._tail.until
        self.unsaved, self.changed, self.urgent, self.read_at = snapshot, False, False, None
        self.scored_at = perf_counter()
        self.cost = self.scored_at - began
        return snapshot

    def _watch(self, snapshot: LiveSnapshot, later: Events) -> None:
        summary, declared, now = self._tail.summary, self._naming.profile.event_names, self._tail.until
        snapshot.activity = summary.activity.moved_past(later)
        snapshot.held = summary.watch.held_beams(later, declared)
        stuck = {name for name, seconds in snapshot.held.items() if seconds >= TOO_LONG}
        if stuck != self._stuck or now >= self._inspected + _INSPECT_EVERY:
            self._inspected, self._stuck = now, stuck
            self._suspicions = summary.watch.inspect(later, declared)
        snapshot.suspicions = self._suspicions


def _meaning(session: StoredSession, naming: EventNamer) -> object:
    """All that decides how a session's events are named and scored."""
    claims = naming.claims if naming.profile.counterbalance else None
    return session.paradigm, naming.version and naming.version.content, claims


def measure_snapshots(snapshots: Sequence[LiveSnapshot]) -> list[Measurement]:
    """Measure each snapshot. Those of one task go together, which costs little more than measuring one."""
    alike: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    results = [Measurement(problem=snapshot.note) for snapshot in snapshots]
    for position, snapshot in enumerate(snapshots):
        if snapshot.scored is not None:
            alike[snapshot.session.paradigm, snapshot.session.profile_id].append(position)
    for positions in alike.values():
        for position, result in zip(positions, _measure([snapshots[at] for at in positions]), strict=True):
            results[position] = result
    return results


def _measure(snapshots: Sequence[LiveSnapshot]) -> list[Measurement]:
    paradigm, settings = PARADIGMS.get(snapshots[0].session.paradigm), snapshots[0].settings
    assert settings is not None
    try:
        measured = measure_scored(paradigm, [snapshot.scored or {} for snapshot in snapshots], settings)
        return set_apart(measured, len(snapshots), settings)
    except FAILURES as error:
        if len(snapshots) == 1:
            return [Measurement(problem=explain(error))]
        return [result for snapshot in snapshots for result in _measure([snapshot])]
