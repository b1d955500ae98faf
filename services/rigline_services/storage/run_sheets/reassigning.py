"""A session that is given to another animal gives up what its line said, and takes that of the animal's line.

A line's factors, such as the day's dose, describe its animal. So they must not stay with a session that turns
out to be another's, whether it is reassigned at the box, on its page, by a swap or by answering a question.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo

from msgspec import structs
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.statements import NO_PHASE, Amend, Change, Statement
from rigline.tables.names import factor_name, plain
from rigline_services.platform.database import rows_among
from rigline_services.read_models.gateways import load_gateways
from rigline_services.read_models.run_sheets import Rigs, SheetLine
from rigline_services.read_models.sheet_days import SessionStart, SheetDay, load_sheet_day
from rigline_services.schema.storage.catalogue import recordings
from rigline_services.schema.storage.derived import sessions

_SESSIONS = select(recordings.c["key"], sessions.c.id, sessions.c.start).join(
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
                changes[row.key] = _with_line(changes[row.key], start, before, after)
    return [
        structs.replace(each, changes={key: changes[key] for key in each.changes})
        if isinstance(each, Amend)
        else each
        for each in stated
    ]


def _with_line(change: Change, start: SessionStart, before: SheetDay, after: SheetDay) -> Change:
    """Add to a change what the two lines mean for its session. What a person states in it stands."""
    if start.is_of(change.subject) and change != Change(subject=change.subject):
        return change
    old, new = _line_given(before, start), after.line_of(start.session_id)
    given = _by_name(old.factors if old else {})
    factors: dict[str, str | None] = {
        name: None
        for name, level in start.factors.items()
        if plain(level) == plain(given.get(factor_name(name), ""))
    }
    spelt = {factor_name(name): name for name in start.factors}
    for levels in (new.line.factors if new else {}, change.factors):
        factors |= {spelt.setdefault(factor_name(name), name): level for name, level in levels.items()}
    phase = change.phase
    # Only a live recording has its phase from the sheet.
    if phase is None and start.stream:
        phase = (new.line.phase if new else None) or (NO_PHASE if old and old.phase else None)
    return structs.replace(change, factors=factors, phase=phase)


def _line_given(day: SheetDay, start: SessionStart) -> SheetLine | None:
    """The line that a session used. A second one under that name in the box took the same line's factors."""
    own = (each for each in day.saved if start.is_of(each.line.subject) and start.is_in_box_of(each.turn()))
    found = day.line_of(start.session_id) or next(own, None)
    return found.line if found else None


def _by_name(factors: Mapping[str, str]) -> dict[str, str]:
    return {factor_name(name): level for name, level in factors.items()}
