"""One live recording, as numbered records in the spool."""

import uuid
from collections import Counter
from datetime import datetime
from typing import Self, TypedDict

import msgspec
import numpy as np

from rigline.events import SECOND, Ending, Events
from rigline.events.packing import digest_events, pack_events
from rigline.events.wire import MAX_BATCH_EVENTS, Anchor, Assignment, Batch, Closing, Gap, Opening
from rigline_gateway import metrics
from rigline_gateway.clock import Clock
from rigline_gateway.spool import Spool

NOTES = "recording/"
"""The prefix of the spool's notes that hold open recordings' states."""
QUIET_INTERVAL = 0.9
"""Seconds without a batch after which an empty one is sent."""
_MOST_NAME_CHARACTERS = 50_000
_BATCH_EVENTS_WITH_MANY_NAMES = 100
_NO_EVENTS = pack_events(Events.from_pairs([]))


class RecordingState(msgspec.Struct, array_like=True):
    """All that is needed to close or carry on a recording after a crash. It is saved with every batch."""

    gateway: str
    stream: str
    rig: str
    driver: str
    start: float
    """Time 0 in seconds since 1970."""
    origin: int
    """Time 0 on the rig's clock."""
    time_limit: float | None
    unassigned: bool
    sequence: int = 0
    """The number of the next record."""
    count: int = 0
    digest: str = "0"
    until: int = 0
    """Microseconds since time 0 up to which the events are complete."""
    dropped_from: int | None = None
    """Since when events have been dropped because the spool cannot be written; None if they are not."""


class _Address(TypedDict):
    gateway: str
    stream: str
    sequence: int


class Recording:
    """Writes one recording into the spool as an opening, batches, gaps, anchors and a closing.

    Its methods take microseconds on the rig's clock. The records hold microseconds since the recording's
    start.
    """

    def __init__(self, state: RecordingState, spool: Spool, clock: Clock) -> None:
        self.state = state
        self.counts: Counter[str] = Counter()
        self._written_until = state.until
        self._spool, self._clock = spool, clock
        self._parts: list[Events] = []
        self._read_at: float | None = None
        self._flushed = clock.steady()

    @classmethod
    def open(
        cls,
        session: Assignment,
        *,
        gateway: str,
        driver: str,
        start: datetime,
        origin: int,
        names: tuple[str, ...],
        unassigned: bool,
        by_day: bool,
        opened: datetime | None,
        spool: Spool,
        clock: Clock,
    ) -> Self:
        """Begin a recording that starts at `start`, when the rig's clock read `origin`."""
        stream, limit = uuid.uuid4().hex, session.time_limit
        state = RecordingState(
            gateway, stream, session.rig, driver, start.timestamp(), origin, limit, unassigned
        )
        recording = cls(state, spool, clock)
        details = msgspec.structs.asdict(session)
        spool.add(
            Opening(
                **recording._next_address(),
                **details,
                driver=driver,
                start=start.isoformat(),
                names=names,
                unassigned=unassigned,
                by_day=by_day,
                opened=opened.isoformat() if opened else None,
            )
        )
        return recording

    def add(self, events: Events) -> None:
        """Queue events for the next commit. While the spool overflows they are dropped, and a gap says so."""
        state = self.state
        if self._spool.overflowing:
            self._flush_events()
            if state.dropped_from is None:
                state.dropped_from = state.until
        else:
            self._record_dropped_as_gap()
            if len(events) or events.values:
                self._parts.append(events)
                self._read_at = self._read_at or self._clock.wall()
                self._spool.before_commit(self._flush_events)
        state.until = max(state.until, events.until - state.origin)

    def gap(self, start: int, end: int, reason: str) -> None:
        """Record that events may be missing between two times."""
        self._flush_events()
        start, end = (max(time - self.state.origin, 0) for time in (start, end))
        self._spool.add(Gap(**self._next_address(), start=start, end=end, reason=reason[:1000]))
        metrics.GAPS.inc()

    def anchor(self, time: int, wall: float) -> None:
        """Record that the computer's clock read `wall`, in seconds since 1970, at the rig's `time`."""
        self._spool.add(
            Anchor(**self._next_address(), time=time - self.state.origin, wall=round(wall * SECOND))
        )

    def keep_alive(self) -> None:
        """Send an empty batch if there has been no other for a while, to show that the recording goes on."""
        quiet = self._clock.steady() - self._flushed >= QUIET_INTERVAL
        if quiet and not self._parts and self._spool.failure is None:
            self._write(Events.from_columns([], [], (), self.state.until))

    def close(self, ending: Ending) -> None:
        """Write the remaining events and a closing record, whose count and digest storage checks."""
        state = self.state
        self._record_dropped_as_gap()
        self._flush_events()
        self._spool.add(
            Closing(
                **self._next_address(),
                count=state.count,
                digest=state.digest,
                until=state.until,
                ending=ending,
            )
        )
        self._spool.note(NOTES + state.stream, None)

    def cut_off(self, reason: str) -> None:
        """Close a recording whose source was lost, with a gap that lasts until now."""
        state = self.state
        now = max(state.until, round((self._clock.wall() - state.start) * SECOND))
        self.gap(state.origin + state.until, state.origin + now, reason)
        self.close("cut_off")

    def _record_dropped_as_gap(self) -> None:
        state = self.state
        if (start := state.dropped_from) is not None:
            state.dropped_from = None
            self.gap(
                state.origin + start, state.origin + state.until, "the gateway's disk was full or failing"
            )

    def _flush_events(self) -> None:
        if not self._parts:
            return
        events = self._parts[0] if len(self._parts) == 1 else Events.concat(self._parts)
        self._parts = []
        # Values go first, so that no trial looks finished before they have come.
        for values in events.values.shifted(-self.state.origin).pieces() if events.values else ():
            self._write(Events.from_columns([], [], (), self._written_until, values))
        times = events.times - np.int64(self.state.origin)
        # Every batch has to fit in one bus message, names and all.
        many_names = sum(map(len, events.names)) > _MOST_NAME_CHARACTERS
        size = _BATCH_EVENTS_WITH_MANY_NAMES if many_names else MAX_BATCH_EVENTS
        for first in range(0, len(times), size):
            end = first + size
            codes, names = events.codes[first:end], events.names
            if many_names:
                used, places = np.unique(codes, return_inverse=True)
                codes, names = places.astype(np.int32), tuple(names[code] for code in used)
            until = self.state.until if end >= len(times) else max(int(times[end]) - 1, self._written_until)
            self._write(Events(times[first:end], codes, names, until))
        self._read_at = None

    def _write(self, events: Events) -> None:
        self.state.count += len(events)
        payload = _NO_EVENTS
        if len(events) or events.values:
            payload = pack_events(events)
            self.state.digest = digest_events(events, self.state.digest)
            self.counts.update(events.counts())
        self._spool.add(
            Batch(
                **self._next_address(),
                count=len(events),
                until=events.until,
                payload=payload,
                read_at=self._read_at,
            )
        )
        self._flushed, self._written_until = self._clock.steady(), events.until

    def _next_address(self) -> _Address:
        state = self.state
        state.sequence += 1
        self._spool.note(NOTES + state.stream, msgspec.structs.replace(state))
        return {"gateway": state.gateway, "stream": state.stream, "sequence": state.sequence - 1}
