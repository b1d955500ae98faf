"""Whose project each alert is, and the alert as someone who holds no key may read it."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.measures.alerts.alert import Alert
from rigline_services.read_models.projects import load_owners
from rigline_services.sight import Sight, only_project

MOST_LISTED = 200
"""How many sessions an alert lists."""


async def with_projects(connection: AsyncConnection, found: Sequence[Alert]) -> list[Alert]:
    """Return the alerts, each with its project if all that it is about is in one."""
    about = [_about(alert) for alert in found]
    owners = await load_owners(connection, {each for own in about for each in own})
    return [
        alert if alert.project else replace(alert, project=only_project(map(owners.get, own)))
        for alert, own in zip(found, about, strict=True)
    ]


def _about(alert: Alert) -> list[tuple[str, int]]:
    listed = alert.evidence.get("sessions")
    sessions = [alert.session_id, *(listed if isinstance(listed, list) else ())]
    # An alert that lists only the first of its sessions may also be about other projects'.
    if isinstance(listed, list) and len(listed) >= MOST_LISTED:
        return []
    named = [("animal", alert.subject_id), ("file", alert.evidence.get("file_id"))]
    return [(kind, n) for kind, n in (*named, *(("session", n) for n in sessions)) if isinstance(n, int)]


def masked(alert: Alert, sight: Sight) -> Alert:
    """Return an alert with no blinded level in it."""
    mask = sight.mask_of(alert.project)
    if not mask.blindings:
        return alert
    evidence = {name: mask.details(value, name) for name, value in alert.evidence.items()}
    subject = alert.subject and mask.name(alert.subject)
    return replace(
        alert, subject=subject, title=mask.text(alert.title), text=mask.text(alert.text), evidence=evidence
    )
