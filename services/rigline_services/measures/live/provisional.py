"""Writing running sessions' provisional results, which never replace a final one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from rigline.alerts import Suspicion
from rigline.events import SECOND
from rigline.runs.inputs import code_of
from rigline_services.measures.alerts.suspicions import store_suspicions
from rigline_services.measures.finished.sweep import WRITER
from rigline_services.measures.live.running import Unsaved, measure_snapshots
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import Values, insert_rows
from rigline_services.read_models.packed_tables import pack_tables
from rigline_services.read_models.running_sessions import running_ids, unread_ids
from rigline_services.schema.measures.live import standings
from rigline_services.schema.measures.results import results, scores

_RUNNING = running_ids()
_ENDED = select(standings.c.session_id).where(standings.c.session_id.not_in(_RUNNING))


@dataclass(frozen=True)
class Provisional:
    """A running session's rows for the tables `results`, `scores` and `standings`."""

    session_id: int
    result: Values
    score: Values | None
    standing: Values
    suspicions: Sequence[Suspicion]


async def save_provisional(runtime: Runtime, latest: Sequence[Provisional]) -> None:
    """Store the results of those sessions that are still running."""
    if latest:
        async with runtime.db.write(WRITER) as connection:
            # Final results take turns with this, and are written only once a session has stopped running.
            running = set(await connection.scalars(running_ids([each.session_id for each in latest])))
            kept = [each for each in latest if each.session_id in running]
            for table, part in ((results, "result"), (scores, "score"), (standings, "standing")):
                rows = [
                    {"session_id": each.session_id, **row} for each in kept if (row := getattr(each, part))
                ]
                await insert_rows(connection, table, rows, replace=True)
            changed = await store_suspicions(connection, {each.session_id: each.suspicions for each in kept})
        if changed:
            runtime.changes.announce("findings")
    await forget_ended(runtime)


async def forget_ended(runtime: Runtime) -> None:
    """Delete the board's rows of sessions that have ended.

    A session that ended unreadable gets no final result, so its provisional one is deleted too.
    """
    if await runtime.db.row(_ENDED):
        unread = unread_ids(_ENDED)
        async with runtime.db.write(WRITER) as connection:
            await connection.execute(
                results.delete().where(results.c.session_id.in_(unread), results.c.provisional)
            )
            await connection.execute(standings.delete().where(standings.c.session_id.not_in(_RUNNING)))


def provisional_results(snapshots: Sequence[Unsaved], now: datetime) -> list[Provisional]:
    """Measure snapshots as rows to save."""
    all_measured = measure_snapshots([snapshot for snapshot, *_ in snapshots])
    return [
        Provisional(
            snapshot.session.id,
            {
                "inputs": snapshot.session.inputs,
                "code": code_of(snapshot.session.paradigm),
                "provisional": True,
                "problem": None,
                "settings": measured.settings,
                "measures": measured.measures,
                "trials": published,
                "measured_at": now,
            },
            {"tables": pack_tables(measured.tables)} if with_tables else None,
            {
                "elapsed": snapshot.until / SECOND,
                "events": snapshot.activity.counts.total(),
                "trials": snapshot.trials,
                "counts": dict(snapshot.activity.counts),
                "recent": snapshot.activity.recent(),
                "held": snapshot.held,
                "note": measured.problem,
                "updated_at": now,
            },
            snapshot.suspicions,
        )
        for (snapshot, published, with_tables), measured in zip(snapshots, all_measured, strict=True)
    ]
