"""A rig as its driver sees it: the place to put events, which sorts them into sessions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rigline.alerts.rhythm import Rhythm
from rigline.events import SECOND, Ending, Events
from rigline.events.columns import DAY_BEGINS, DAY_ENDS
from rigline.events.packing import MAX_PACKED_EVENTS
from rigline.events.values import NO_VALUES, Values
from rigline.events.wire import MAX_BATCH_EVENTS, Assignment, RigState, Silence
from rigline_gateway import metrics
from rigline_gateway.clock import Clock, local_time
from rigline_gateway.days import Day, NextDay, TimeOfDay
from rigline_gateway.open_session import OPEN_SESSIONS, OpenSession, overlay
from rigline_gateway.recording import Recording, RecordingState
from rigline_gateway.run_sheet import RunSheetKeeper
from rigline_gateway.spool import Spool

UNASSIGNED_QUIET = 30 * 60 * SECOND
"""Microseconds without an event after which a recording that belongs to no session is closed."""
_MOST_EVENTS = MAX_PACKED_EVENTS - 20 * MAX_BATCH_EVENTS

Label = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class RigSettings(BaseModel):
    """What every rig's entry can say. The run sheet overrides the protocol, paradigm and time limit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    driver: str
    name: Label
    protocol: Label | None = None
    paradigm: Label | None = None
    time_limit: float | None = Field(None, gt=0, le=1e7)
    day_starts: TimeOfDay | None = None
    """For a home cage: the time of day at which its animal's next session begins."""
    timezone: ZoneInfo | None = None
    """The zone of `day_starts`, if it is not the computer's."""

    def ends_on_silence(self, setting: str) -> bool:
        """Whether a driver's limit on silence holds. In a home cage, only one that was stated does."""
        return self.day_starts is None or setting in self.model_fields_set


@dataclass(frozen=True)
class Site:
    """What all of a gateway's rigs share."""

    gateway: str
    spool: Spool
    run_sheet: RunSheetKeeper
    clock: Clock


def events_from(pairs: Sequence[tuple[int, str]], until: int, values: Values = NO_VALUES) -> Events:
    """Build `Events` from (microseconds, name) pairs. They are complete up to `until`, in microseconds."""
    index: dict[str, int] = {}
    codes = [index.setdefault(name, len(index)) for _, name in pairs]
    return Events.from_columns([time for time, _ in pairs], codes, list(index), until, values)


class Rig:
    """What a driver reports to: it opens and closes sessions, and puts events into the open recording.

    Times are microseconds on the rig's clock. A rig has at most one recording open. A driver might call:

    rig.open(0)
        rig.feed(events_from([(1_500_000, "lick")], until=2_000_000))
        rig.close("finished")
    """

    def __init__(self, settings: RigSettings, site: Site) -> None:
        self.settings, self.site = settings, site
        self.recording: Recording | None = None
        self.signals: frozenset[str] = frozenset()
        """Sync pulses, and marks of a session's start or end. They begin or prolong no other recording."""
        self._connected = False
        self._failure: str | None = None
        self._wall_at_zero = site.clock.wall()
        self._last_event = 0
        self._rhythm = Rhythm(site.clock.steady())
        self._silence: Silence | None = None
        self._session: OpenSession | None = None
        self._day: Day | None = None
        self._last_gap: tuple[int, int, str] | None = None
        """A gap that reaches into the next day."""

    @property
    def in_session(self) -> bool:
        """Whether a session is open. A recording of events that came outside any session does not count."""
        return self.recording is not None and not self.recording.state.unassigned

    def state(self) -> RigState:
        """The rig's state, as heartbeats report it."""
        rig, driver = self.settings.name, self.settings.driver
        if self._failure is not None:
            return RigState(rig=rig, driver=driver, state="failed", detail=self._failure)
        if not self._connected:
            return RigState(rig=rig, driver=driver, state="connecting")
        if self.in_session:
            return RigState(rig=rig, driver=driver, state="recording", overdue=self._overdue())
        detail = "keeping events that have no session" if self.recording else ""
        return RigState(rig=rig, driver=driver, state="idle", detail=detail)

    def _overdue(self) -> Silence | None:
        clock, rhythm = self.site.clock, self._rhythm
        if not rhythm.is_overdue(clock.steady()):
            self._silence = None
        elif self._silence is None:
            since = clock.wall() - (clock.steady() - rhythm.last)
            self._silence = Silence(since=round(since), usual_pause=round(rhythm.usual_pause))
        return self._silence

    def connected(self) -> None:
        """Report that the driver is reading its source, which clears any failure."""
        self._connected, self._failure = True, None

    def failed(self, reason: str) -> None:
        """Report that the source cannot be read. People are shown the reason."""
        self._failure = reason.encode(errors="replace").decode().replace("\0", "")[:1000]

    def recall(self, session: OpenSession | None) -> None:
        """Take the session that was open when the gateway last stopped."""
        self._session = session

    def resume(self, saved: RecordingState) -> None:
        """Carry on with a recording that was open when the gateway last stopped."""
        self.recording = Recording(saved, self.site.spool, self.site.clock)
        self._wall_at_zero, self._last_event = saved.start - saved.origin / SECOND, saved.origin + saved.until
        self._find_day()

    def anchor(self, time: int, wall: float) -> None:
        """Report that the computer's clock read `wall`, in seconds since 1970, at the rig's `time`.

        This dates the sessions that follow. It never corrects the times of events.
        """
        self._wall_at_zero = wall - time / SECOND
        if self.recording:
            self.recording.anchor(time, wall)

    def open(
        self,
        time: int = 0,
        *,
        start: datetime | None = None,
        claims: Assignment | None = None,
        names: tuple[str, ...] = (),
    ) -> None:
        """Start a session at `time`, and close any recording that is open.

        `start` is its date and time, if the source knows them. `claims` is what the source says of the
        session; it overrides the run sheet, which overrides the rig's settings. `names` are the events that
        the source can give.
        """
        self.close("aborted" if self.in_session else "finished")
        start = start or self._date_of(time)
        self._wall_at_zero = start.timestamp() - time / SECOND
        self._rhythm = Rhythm(self.site.clock.steady())
        settings, sheet = self.settings, self.site.run_sheet
        session = Assignment(
            rig=settings.name,
            protocol=settings.protocol,
            paradigm=settings.paradigm,
            time_limit=settings.time_limit,
        )
        if line := sheet.next_for(settings.name, start.timestamp(), claims.subject if claims else None):
            session = overlay(session, line)
        session = overlay(session, claims) if claims else session
        self._remember(OpenSession(session, names, start, settings.day_starts is not None))
        self._begin_recording(session, time, start)
        if line and self.recording:
            sheet.mark_used(line, self.recording.state.stream)

    def feed(self, events: Events) -> None:
        """Add events, possibly none, that are complete up to their `until`.

        A session closes when they pass its time limit, and a home cage's is followed by the next day's.
        Events outside any session go into an unassigned recording. Each call shows that the source is alive.
        """
        metrics.EVENTS_READ.inc(len(events))
        self._rhythm.hear(self.site.clock.steady())
        while True:
            if self.recording is None and self._session and self._session.by_day:
                first = int(events.times[0]) if len(events) else events.until
                self._carry_on(first, self._date_of(first))
            if self.recording is None:
                if self.signals:
                    events = self._past_signals(events)
                if not len(events):
                    return
                self._open_unassigned(int(events.times[0]))
            assert self.recording
            state = self.recording.state
            end, next_day = self._end_of(state), self._next_day(state)
            if next_day and next_day.time <= events.until and (end is None or next_day.time < end):
                events = self._add_until(events, next_day.time - 1, next_day.time)
                self._next_recording(next_day.time, next_day.start)
            elif end is not None and end < events.until:
                before, events = len(events), self._add_until(events, end, end)
                if self.in_session or len(events) == before:
                    self.close("finished")
            else:
                break
        self._add(events)
        if state.count > _MOST_EVENTS:
            now = state.origin + state.until
            self._next_recording(now, self._date_of(now))

    def gap(self, start: int, end: int, reason: str) -> None:
        """Report that events may be missing between two times."""
        if self.recording:
            next_day = self._next_day(self.recording.state)
            if next_day is None or start < next_day.time:
                self.recording.gap(start, min(end, next_day.time) if next_day else end, reason)
            self._last_gap = (start, end, reason) if next_day and end >= next_day.time else None

    def close(self, ending: Ending) -> None:
        """End the open recording, if there is one."""
        self._remember(None)
        if self.recording:
            self.recording.close(ending)
            self.recording = None

    def cut_off(self, reason: str) -> None:
        """End the open recording because its source was lost, with a gap that lasts until now.

        A home cage goes on with the same animal when the source is back.
        """
        if self.recording:
            self.recording.cut_off(reason)
            self.recording = None

    def ends_at(self) -> int | None:
        """When the open recording will close by itself, unless more happens."""
        return self._end_of(self.recording.state) if self.recording else None

    def _end_of(self, saved: RecordingState) -> int | None:
        if saved.unassigned:
            return self._last_event + UNASSIGNED_QUIET
        return saved.origin + round(saved.time_limit * SECOND) if saved.time_limit else None

    def _remember(self, session: OpenSession | None) -> None:
        if session != self._session:
            self.site.spool.note(OPEN_SESSIONS + self.settings.name, session)
        self._session = session
        if session is None:
            self._last_gap = None

    def _find_day(self) -> None:
        self._day, starts = None, self.settings.day_starts
        if self.recording and self._session and starts is not None:
            self._day = Day.from_start(self.recording.state.start, starts, self.settings.timezone)

    def _next_day(self, state: RecordingState) -> NextDay | None:
        return self._day.end(state, self._wall_at_zero) if self._day else None

    def _next_recording(self, time: int, start: datetime) -> None:
        """Finish the open recording, at the end of a day or because it is full, and go on in a new one."""
        assert self.recording
        if self._day:
            self.recording.add(events_from([(time - 1, DAY_ENDS)], time))
        self.recording.close("finished")
        self.recording = None
        self._carry_on(time, start)
        if self._last_gap:
            self.gap(*self._last_gap)

    def _carry_on(self, time: int, start: datetime) -> None:
        """Begin another recording of the open session, if there is one and it has time left."""
        if self._session and (rest := self._session.rest_from(start)):
            self._begin_recording(rest, time, start, opened=self._session.start)
        else:
            self._remember(None)

    def _date_of(self, time: int) -> datetime:
        return local_time(self._wall_at_zero + time / SECOND)

    def _add_until(self, events: Events, last: int, until: int) -> Events:
        """Add the events up to and including the time `last`, and return the rest."""
        within = int(np.searchsorted(events.times, last, side="right"))
        earlier, later = events.values.split(last)
        self._add(replace(events.take(slice(within)), until=until, values=earlier))
        return replace(events.take(slice(within, None)), values=later)

    def _past_signals(self, events: Events) -> Events:
        others = (at for at, code in enumerate(events.codes) if events.names[code] not in self.signals)
        return events.take(slice(next(others, len(events)), None))

    def _add(self, events: Events) -> None:
        assert self.recording
        self.recording.add(events)
        if self._session and events.values.prints:
            self._remember(self._session.after(events.values.prints))
        if self.signals and not self.in_session:
            events = events.take(
                np.array([name not in self.signals for name in events.names], bool)[events.codes]
            )
        if len(events):
            self._last_event = int(events.times[-1])

    def _open_unassigned(self, time: int) -> None:
        session = Assignment(
            rig=self.settings.name, protocol=self.settings.protocol, paradigm=self.settings.paradigm
        )
        self._last_event = time
        self._remember(None)
        self._begin_recording(session, time, self._date_of(time))

    def _begin_recording(
        self, assignment: Assignment, origin: int, start: datetime, opened: datetime | None = None
    ) -> None:
        """Begin a recording of the open session or, if there is none, an unassigned one."""
        session = self._session
        self.recording = Recording.open(
            assignment,
            gateway=self.site.gateway,
            driver=self.settings.driver,
            start=start,
            origin=origin,
            names=session.names if session else (),
            unassigned=session is None,
            by_day=bool(session and session.by_day),
            opened=opened,
            spool=self.site.spool,
            clock=self.site.clock,
        )
        self._find_day()
        if session and (self._day or session.values):
            marks = [(origin, DAY_BEGINS)] if self._day else []
            self.recording.add(events_from(marks, origin, session.values_at(origin)))
