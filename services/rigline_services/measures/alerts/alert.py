"""An alert, and a watch, which finds the alerts of one kind that hold now."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from rigline.alerts import Severity, Suspicion
from rigline.fingerprint import fingerprint
from rigline_services.platform.context import Runtime
from rigline_services.platform.rows import JsonObject
from rigline_services.platform.service import Marker
from rigline_services.read_models.recent_sessions import DatedSession

WRITER = "alerts"
RECENT = timedelta(days=7)
"""Sessions and weights raise alerts only for this long."""


@dataclass(frozen=True)
class Alert:
    """One thing that looks wrong. Its `key` stays the same for as long as it is the same thing."""

    key: str
    rule: str
    severity: Severity
    title: str
    text: str
    evidence: JsonObject
    cases: int = 1
    gateway: str | None = None
    rig: str | None = None
    subject: str | None = None
    subject_id: int | None = None
    session_id: int | None = None
    project: str | None = None
    """Default: that of its session, animal or file. With none, only the facility's staff see it."""


@dataclass(frozen=True)
class Watch:
    """A function that finds one kind of alert, and what tells that it should run again."""

    name: str
    find: Callable[[Runtime], Awaitable[list[Alert] | None]]
    """All that looks wrong now, or None if it is too soon to tell."""
    markers: tuple[Marker, ...]
    """It is checked when one of these has changed. With none, it is checked at every sweep."""
    wake_on: tuple[str, ...] = ()
    """The announced changes that it does not wait for the next sweep to look at."""
    recomputed: bool = False
    """Whether its findings go for a moment while sessions are measured again.

    One that comes back unchanged is then the same alert, and keeps its acknowledgement.
    """


def alert_of(suspicion: Suspicion, where: str, *identity: object, **about: Any) -> Alert:
    """Make an alert of a suspicion. `where` begins its title, and `about` fills its other fields.

    The key comes from the rule and `identity`, and from no figure, so an acknowledgement survives a
    recomputation.
    """
    key, title = fingerprint(suspicion.rule, suspicion.about, identity), f"{where}: {suspicion.rule}"
    return Alert(key, suspicion.rule, suspicion.severity, title, suspicion.text, suspicion.evidence, **about)


def rig_title(rig: str) -> str:
    """Return a rig's name for a title: `3` becomes `Box 3`."""
    return f"Box {rig}" if rig.isdigit() else rig


def session_alert(suspicion: Suspicion, session: DatedSession, identity: object = None) -> Alert:
    """Make an alert about one session. Its identity is the session's id, unless another is given."""
    start = session.start and session.start[:16].replace("T", " ")
    where = ", ".join(filter(None, [session.rig and rig_title(session.rig), session.subject, start]))
    about = {name: getattr(session, name) for name in ("gateway", "rig", "subject", "subject_id")}
    return alert_of(suspicion, where, identity or session.id, session_id=session.id, **about)


def first_recent_day(runtime: Runtime) -> date:
    """Return the earliest local date that still raises alerts."""
    return runtime.local_now().date() - RECENT


def capped(grouped: Iterable[tuple[str, Alert]], most: int, see: str) -> list[Alert]:
    """Return the first `most` alerts of each group, rule and project, and one that stands for the rest.

    That one tells the reader to look at `see`.
    """
    groups: dict[tuple[str, str, str | None], list[Alert]] = defaultdict(list)
    for group, alert in grouped:
        groups[group, alert.rule, alert.project].append(alert)
    kept = []
    for (group, rule, project), members in groups.items():
        kept += members[:most]
        if rest := members[most:]:
            worst = min(rest, key=lambda each: each.severity != "critical")
            text = f"There are {len(rest):,} more, such as: {worst.text} See {see}."
            summary = Suspicion(rule, "more", worst.severity, text, {"first": [a.title for a in rest[:20]]})
            kept.append(alert_of(summary, group, group, project, cases=len(rest), project=project))
    return kept
