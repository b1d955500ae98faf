"""Alerts from recent sessions: their sensors, their gaps, and each box against the others."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

from rigline.alerts import Severity, Suspicion
from rigline.alerts.boxes import Outing, lost_inputs, worse_boxes
from rigline.paradigms import PARADIGMS
from rigline.text.wording import counted
from rigline_services.measures.alerts.alert import (
    RECENT,
    Alert,
    alert_of,
    first_recent_day,
    rig_title,
    session_alert,
)
from rigline_services.measures.alerts.owners import MOST_LISTED
from rigline_services.measures.alerts.sensors import by_box
from rigline_services.measures.alerts.suspicions import SUSPECT_IDS, load_suspicions
from rigline_services.platform.context import Runtime
from rigline_services.read_models.recent_sessions import (
    ComparedSession,
    DatedSession,
    LateSession,
    WatchedSession,
    comparable_sessions,
    late_sessions,
    recent_sessions,
    sessions_with_gaps,
    watched_sessions,
)

_HISTORY = timedelta(days=7)
"""How far before a recent session its animal's and its box's earlier sessions are looked at."""


async def suspect_sessions(runtime: Runtime) -> list[Alert]:
    """Return the alerts for recent sessions with a suspect sensor or a gap, and for suspect imports."""
    first = first_recent_day(runtime)
    async with runtime.db.read() as connection:
        suspects = await recent_sessions(first, SUSPECT_IDS).all(connection)
        suspicions = await load_suspicions(connection, [session.id for session in suspects])
        with_gaps = await sessions_with_gaps(first).all(connection)
        imported = await late_sessions(first, runtime.now() - RECENT, SUSPECT_IDS).all(connection)
        watched = await watched_sessions(first).all(connection) if suspects else []
    findings = [(each, session) for session in suspects for each in suspicions[session.id]]
    return [
        *by_box("events", findings, watched),
        *(session_alert(gap, session) for session in with_gaps if (gap := _gap(session))),
        *_backlog(runtime, imported),
    ]


def _gap(session: DatedSession) -> Suspicion | None:
    if session.status == "running" and "gap from" not in (session.note or ""):
        return None
    text = f"Events may be missing, so the session will not count unless someone includes it: {session.note}."
    severity: Severity = "warning" if session.status == "cut_off" else "critical"
    return Suspicion("gap in events", "", severity, text, {"note": session.note})


def _backlog(runtime: Runtime, sessions: Sequence[LateSession]) -> Iterator[Alert]:
    """Sessions that were old or undated when they came get one alert for the day of their import."""
    by_day: dict[date, list[int]] = defaultdict(list)
    for session in sessions:
        came = session.received_at.astimezone(runtime.settings.time_zone).date()
        if (session.start or "") < (came - RECENT).isoformat():
            by_day[came].append(session.id)
    for day, ids in by_day.items():
        text = f"A sensor may have been faulty in {counted(len(ids), 'old or undated session')}."
        suspicion = Suspicion("suspect imports", "", "warning", text, {"sessions": ids[:MOST_LISTED]})
        yield alert_of(suspicion, f"Files of {day}", day, cases=len(ids))


async def suspect_boxes(runtime: Runtime) -> list[Alert]:
    """Return the alerts for boxes that have lost an input, or in which animals do worse than elsewhere."""
    first = first_recent_day(runtime)
    async with runtime.db.read() as connection:
        sessions = await comparable_sessions(first - _HISTORY, PARADIGMS.working()).all(connection)
        suspicions = await load_suspicions(connection, [session.id for session in sessions])
        watched = await watched_sessions(first).all(connection)
    return await asyncio.to_thread(lambda: list(_compare(sessions, suspicions, watched, first)))


def _compare(
    sessions: Sequence[ComparedSession],
    suspicions: Mapping[int, list[Suspicion]],
    watched: Sequence[WatchedSession],
    first: date,
) -> Iterator[Alert]:
    """Only sessions of one task and phase are compared, as extinction rightly lowers everything."""
    by_id, tasks = {row.id: row for row in sessions}, defaultdict(list)
    for row in sessions:
        headline = PARADIGMS.get(row.paradigm).headline_of(row.settings)
        value = row.measures.get(headline)
        usable = value if row.rig and isinstance(value, int | float) and math.isfinite(value) else None
        box, day = (row.gateway, row.rig) if row.rig else row.id, date.fromisoformat(row.start[:10])
        outing = Outing(row.id, row.subject, box, day, usable, row.counts)
        tasks[row.task or row.paradigm, row.project, row.program, row.phase, headline].append(outing)
    lost = []
    for key, outings in tasks.items():
        task, headline = key[:-1], key[-1]
        for outing, suspicion in lost_inputs(outings):
            session = by_id[outing.session]
            # Where the session's own events already explain it, that alert is enough.
            if outing.day >= first and not any(
                own.about in ("", suspicion.about) for own in suspicions.get(session.id, ())
            ):
                lost.append((suspicion, session))
        for outing, suspicion in worse_boxes(outings, headline):
            session = by_id[outing.session]
            if outing.day >= first:
                where, identity = (
                    f"{rig_title(session.rig or '')}, {outing.day}",
                    (task, outing.box, outing.day),
                )
                place = {"gateway": session.gateway, "rig": session.rig, "project": session.project}
                yield alert_of(suspicion, where, *identity, **place)
    yield from by_box("earlier days", lost, watched)
