"""Alerts for the run sheet's sessions that never came."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import chain

from rigline.alerts import Severity, Suspicion
from rigline.sessions.names import name_key
from rigline_services.measures.alerts.alert import Alert, alert_of, capped, first_recent_day, rig_title
from rigline_services.platform.context import Runtime
from rigline_services.read_models.gateways import load_gateways
from rigline_services.read_models.projects import load_projects_of_names
from rigline_services.read_models.run_sheets import Rigs, days_with_sheets
from rigline_services.read_models.sheet_days import SheetDay, load_sheet_day

NEVER_CAME = "session never came"
_LISTED_A_DAY = 10


async def missing_sessions(runtime: Runtime) -> list[Alert]:
    """Return an alert for each line of a recent run sheet whose session is overdue."""
    now = runtime.local_now()
    last = now.date() - timedelta(days=now.time() < runtime.settings.sessions_due.replace(tzinfo=None))
    alerts: list[tuple[str, Alert]] = []
    async with runtime.db.read() as connection:
        rigs = Rigs(await load_gateways(connection))
        for day in await days_with_sheets(connection, first_recent_day(runtime), last):
            sheet = await load_sheet_day(connection, day, rigs, runtime.settings.time_zone)
            severity: Severity = "warning" if day == now.date() else "critical"
            owners = await load_projects_of_names(connection, {each.line.subject for each in sheet.saved})
            alerts += [(f"Run sheet of {day}", alert) for alert in _not_run(sheet, severity, owners)]
    return capped(alerts, _LISTED_A_DAY, "the run sheet")


def _not_run(sheet: SheetDay, severity: Severity, owners: Mapping[str, str]) -> Iterator[Alert]:
    """An animal that ran anywhere that day has had its turn, though it may not have used its line."""
    day, placed = sheet.date, {start.session_id for start in sheet.used if start}
    spare = {each.session_id: each for each in sheet.starts if each.subject and each.session_id not in placed}
    waiting = [sheet.saved[at].line for at in sorted(chain(*sheet.waiting.values()))]
    owed = Counter((line.project, name_key(line.subject)) for line in waiting)
    for start in (each for each in spare.values() if each.status != "duplicate"):
        name = name_key(start.names[0])
        owed[start.project if owed[start.project, name] else None, name] -= 1
    for line in waiting:
        if (left := owed[animal := (line.project, name_key(line.subject))]) > 0:
            owed[animal] -= 1
            text = f"{line.subject} may not have been run on {day}, or its file may not have been saved."
            absent = Suspicion(NEVER_CAME, "", severity, text, {"protocol": line.protocol})
            where = f"{rig_title(line.rig)}, {line.subject}, {day}"
            about = line.model_dump(include={"gateway", "rig", "subject"})
            about["project"] = line.project or owners.get(line.subject)
            yield alert_of(absent, where, day, *filter(None, animal), left, **about)
