"""A session that is given to another animal gives up what its line said, and takes that of the animal's line.

A line's factors, such as the day's dose, describe its animal. So they must not stay with a session that turns
out to be another's, whether it is reassigned at the box, on its page, by a swap or by answering a question.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any

from msgspec import structs
from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.statements import NO_PHASE, Amend, Change, Statement
from rigline.tables.names import factor_name, plain
from rigline_services.platform.database import rows_among
from rigline_services.read_models.gateways import load_gateways
from rigline_services.read_models.run_sheets import Rigs, SheetLine
from rigline_services.read_models.sheet_days import SessionStart, SheetDay, load_sheet_day
from rigline_services.schema.storage.catalogue import recordings
from rigline_services.schema.storage.derived import sessions

_SESSIONS = select(*recordings.c["key", "line_factors"], *sessions.c["id", "start", "phase"]).join(
    sessions, sessions.c.id == recordings.c.session_id
)


async def with_new_lines(
    connection: AsyncConnection, stated: Sequence[Statement], zone: tzinfo
) -> list[Statement]:
    """Return a correction's statements with the phase and factors that follow from its new names."""
    changes = {
        key: change for each in stated if isinstance(each, Amend) for key, change in each.changes.items()
    }
    named = {key: change.subject for key, change in changes.items() if change.subject and not change.move}
    rows = await rows_among(connection, _SESSIONS, recordings.c["key"], named)
    began = [datetime.fromisoformat(row.start) for row in rows if row.start]
    if not began:
        return list(stated)
    rigs, names = Rigs(await load_gateways(connection)), {row.id: named[row.key] for row in rows}
    for date in sorted({day for each in began for day in (each.date(), each.astimezone(zone).date())}):
        before = await load_sheet_day(connection, date, rigs, zone)
        after = before.renamed(names)
        starts = {each.session_id: each for each in before.starts}
        for row in rows:
            if start := starts.get(row.id):
                changes[row.key] = _with_line(changes[row.key], row, start, before, after)
    return [
        structs.replace(each, changes={key: changes[key] for key in each.changes})
        if isinstance(each, Amend)
        else each
        for each in stated
    ]


def _with_line(
    change: Change, row: Row[Any], start: SessionStart, before: SheetDay, after: SheetDay
) -> Change:
    """Add to a change what the two lines mean for its session. What a person states in it stands.

    It also takes away what the sheet could have given and the session lacks now. An earlier reassignment may
    have taken that, and to undo that one must not bring it back.
    """
    new, is_confirmed = _line_due(after, start.session_id), start.is_of(change.subject)
    if is_confirmed and (new is None or change != Change(subject=change.subject)):
        return change
    listed = [each.line for each in before.saved if start.may_be_in(each.turn().project)]
    old = [each for each in listed if start.is_of(each.subject)]
    old += [used.line] if (used := before.line_of(start.session_id)) else []
    # Its line may have been edited since it gave its factors.
    sources = [*(each.factors for each in old), *([] if is_confirmed else [row.line_factors or {}])]
    given = {(factor_name(name), plain(level)) for each in sources for name, level in each.items()}
    spelt = {factor_name(name): name for name in start.factors}
    factors: dict[str, str | None] = {
        name: None for name, level in start.factors.items() if (factor_name(name), plain(level)) in given
    }
    possible = {name for each in (*sources, *(line.factors for line in listed)) for name in each}
    lacking = {name for name in possible if factor_name(name) not in spelt}
    # A live recording keeps the sheet's spelling of a factor's name, and a file does not.
    factors |= dict.fromkeys(sorted({*lacking, *map(factor_name, lacking)}))
    for levels in (new.factors if new else {}, change.factors):
        factors |= {spelt.setdefault(factor_name(name), name): level for name, level in levels.items()}
    phase = change.phase
    # Only a live recording has its phase from the sheet.
    if phase is None and start.stream:
        is_taken = any(each.phase for each in (old if row.phase else listed))
        phase = (new.phase if new else None) or (NO_PHASE if is_taken else None)
    return structs.replace(change, factors=factors, phase=phase)


def _line_due(day: SheetDay, session_id: int) -> SheetLine | None:
    """The line that a session uses, or would use if its animal had no other session and its lines agree.

    When two sessions are put right one after the other, the first finds its line still held by the second.
    """
    if used := day.line_of(session_id):
        return used.line
    alone = replace(day, starts=[each for each in day.starts if each.session_id == session_id])
    if not (found := alone.line_of(session_id)):
        return None
    start, line = alone.starts[0], found.line
    own = (
        each.line
        for each in day.saved
        if start.is_of(each.line.subject) and start.may_be_in(each.turn().project)
    )
    return line if all((each.phase, each.factors) == (line.phase, line.factors) for each in own) else None
