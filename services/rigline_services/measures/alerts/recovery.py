"""Alerts for a database that went back in time, for what it still lacks, and for gateways with one name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from zoneinfo import ZoneInfo

from rigline.alerts import Suspicion
from rigline.fingerprint import fingerprint
from rigline.text.wording import counted
from rigline_services.measures.alerts.alert import RECENT, Alert, alert_of
from rigline_services.platform.context import Runtime
from rigline_services.read_models.audit import details_since
from rigline_services.read_models.gateways import Gateway, load_gateways
from rigline_services.read_models.recovery import (
    LOST_ACCESS,
    MissingStream,
    Rollback,
    missing_streams,
    newest_rollbacks,
)


async def threats_to_the_record(runtime: Runtime) -> list[Alert]:
    """Return an alert for each recent rollback, each gateway's missing data, and each shared name."""
    now, zone = runtime.now(), runtime.settings.time_zone
    async with runtime.db.read() as connection:
        rollbacks, missing = await newest_rollbacks().all(connection), await missing_streams().all(connection)
        gateways = await load_gateways(connection)
        lost = await details_since(connection, LOST_ACCESS, now - RECENT) if rollbacks else []
    return [
        *(_went_back(each, zone) for each in rollbacks if each.witness and now - each.noticed_at < RECENT),
        *(_lost_access(each["changes"]) for each in lost),
        *_missing(missing, zone),
        *(_shared_name(each) for each in gateways if each.shares_name(now)),
    ]


def _went_back(rollback: Rollback, zone: ZoneInfo) -> Alert:
    text = (
        f"The database has been put back to an earlier state: {rollback.witness} remembers a later one. "
        "Gateways send their sessions again. Uploads, weights, corrections and run sheets that people "
        "made since that state are lost, and must be made again."
    )
    suspicion = Suspicion("database went back in time", "", "critical", text, {"witness": rollback.witness})
    return alert_of(suspicion, f"{rollback.noticed_at.astimezone(zone):%Y-%m-%d %H:%M}", rollback.id)


def _lost_access(changes: list[str]) -> Alert:
    text = " ".join(["The database went back to before some changes of roles or blinding.", *changes])
    suspicion = Suspicion("changes of access lost", "", "critical", text, {"changes": len(changes)})
    return alert_of(suspicion, counted(len(changes), "change"), fingerprint(changes))


def _missing(missing: Sequence[MissingStream], zone: ZoneInfo) -> Iterator[Alert]:
    groups = defaultdict[tuple[str, bool], list[MissingStream]](list)
    for each in missing:
        groups[each.gateway, each.in_spool].append(each)
    for (gateway, in_spool), members in groups.items():
        first, last = (
            f"{each.delivered_at.astimezone(zone):%Y-%m-%d %H:%M}" for each in (members[0], members[-1])
        )
        text = f"Storage has lost {len(members):,} of the recordings and files of {first} to {last}. "
        evidence = {"streams": len(members), "first": first, "last": last}
        if in_spool:
            text += "The gateway is sending them again; keep it running."
            suspicion = Suspicion("data being refilled", "", "warning", text, evidence)
        else:
            text += "The spool no longer has them. Restore a newer backup, or upload the rigs' own files."
            suspicion = Suspicion("data lost", "", "critical", text, evidence)
        yield alert_of(suspicion, gateway, gateway, gateway=gateway)


def _shared_name(gateway: Gateway) -> Alert:
    text = (
        f"Several gateways are called {gateway.name}: {'; '.join(gateway.twins)}. All deliver, but only one "
        "gets the run sheet. Give each its own name."
    )
    suspicion = Suspicion("gateways share a name", "", "critical", text, {"computers": gateway.twins})
    return alert_of(suspicion, gateway.name, gateway.name, gateway=gateway.name)
