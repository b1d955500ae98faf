"""The running sessions in memory: whose turn it is to be scored, and which trials are new. It does no I/O."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from time import perf_counter
from typing import cast

from rigline.bus.contract import Message
from rigline.events.wire import Batch, decode_upstream
from rigline.runs.inputs import code_of
from rigline_services.measures.finished.trial_messages import trial_messages
from rigline_services.measures.live.provisional import Provisional, provisional_results
from rigline_services.measures.live.running import LiveSnapshot, RunningSession, measure_snapshots
from rigline_services.read_models.events import EventNamer
from rigline_services.read_models.running_sessions import FollowedSession

_ROUTINE_SHARE = 0.1
"""The share of time for scoring sessions in which nothing suggests that a trial has ended."""
_ROUTINE_BURST_SECONDS = 0.01
ROUTINE_PERIOD = _ROUTINE_BURST_SECONDS / _ROUTINE_SHARE


@dataclass
class Scored:
    """What a pass of scoring found: a message for each new trial."""

    messages: list[Message] = field(default_factory=list)
    behind: bool = False
    """Whether a session still waits for its turn."""
    replay: list[int] = field(default_factory=list)
    """The streams whose next batches must be their first again."""


class Scoreboard:
    """All the running sessions, by the id of their stream."""

    def __init__(self) -> None:
        self._by_stream: dict[int, RunningSession] = {}
        self._allowance, self._allowed_at = _ROUTINE_BURST_SECONDS, perf_counter()

    def follow(self, streams: Collection[int], changed: Sequence[tuple[FollowedSession, EventNamer]]) -> None:
        """Keep only these streams. `changed` has the sessions that are new or have been corrected."""
        self._by_stream = {key: each for key, each in self._by_stream.items() if key in streams}
        for session, naming in changed:
            published = session.published if session.code == code_of(session.paradigm) else 0
            about = session, naming, published
            if known := self._by_stream.get(session.stream_id):
                known.describe(*about)
            else:
                self._by_stream[session.stream_id] = RunningSession(*about)

    def score_urgent(self, fetched: Mapping[int, Sequence[bytes]]) -> Scored:
        """Take new batches, and score the sessions in which they may have ended a trial."""
        for stream_id, bodies in fetched.items():
            for body in bodies:
                self._by_stream[stream_id].add(cast(Batch, decode_upstream(body)))
        return self._score([each for key in fetched if (each := self._by_stream[key]).urgent])

    def score_routine(self) -> Scored:
        """Score other sessions that have new events, to keep the board fresh."""
        return self._score(self._in_turn())

    def _score(self, due: Iterable[RunningSession]) -> Scored:
        """Score sessions and mark their new trials as published.

        If publishing then fails, the caller must drop this scoreboard, so that the next finds them again.
        """
        finished: list[tuple[RunningSession, LiveSnapshot, float | None]] = []
        for running in due:
            read_at, snapshot = running.read_at, running.take_snapshot()
            if snapshot and snapshot.final_trials > running.published:
                finished.append((running, snapshot, read_at))
        scored = Scored(behind=any(each.changed for each in self._by_stream.values()))
        for stream_id, running in self._by_stream.items():
            if running.wants_replay:
                running.wants_replay = False
                scored.replay.append(stream_id)
        measured = measure_snapshots([snapshot for _, snapshot, _ in finished])
        for (running, snapshot, read_at), result in zip(finished, measured, strict=True):
            if not result.problem:
                new, measures = result.tables["trials"][running.published :], result.measures
                scored.messages += trial_messages(
                    snapshot.session, new.to_dicts(), measures, running.published, live=True, read_at=read_at
                )
                running.published = snapshot.trials
        return scored

    def take_unsaved(self, most: int, round_: int, now: datetime) -> list[Provisional]:
        """The results that have waited longest to be saved. A session gives one in each round."""
        unsaved = (each for each in self._by_stream.values() if each.unsaved and each.saved_in < round_)
        chosen = sorted(unsaved, key=lambda each: each.saved_in)[:most]
        return provisional_results([each.take_unsaved(round_) for each in chosen], now)

    def _in_turn(self) -> Iterable[RunningSession]:
        """The changed sessions that have waited longest, until routine scoring has used its share of time."""
        now = perf_counter()
        earned = (now - self._allowed_at) * _ROUTINE_SHARE
        self._allowance, self._allowed_at = min(self._allowance + earned, _ROUTINE_BURST_SECONDS), now
        changed = (each for each in self._by_stream.values() if each.changed)
        for running in sorted(changed, key=lambda each: each.scored_at):
            if self._allowance <= 0:
                return
            yield running
            self._allowance -= running.cost
