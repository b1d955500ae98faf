"""Putting allocated animals on the run sheets, each with its dose of the day."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.sessions.names import box_name, name_key
from rigline.tables.names import factor_name
from rigline_services.platform.database import insert_rows, update_rows
from rigline_services.platform.rows import select_as, values_of
from rigline_services.read_models.visibility import owner_of
from rigline_services.schema.storage.run_sheets import run_sheet_lines
from rigline_services.storage.run_sheets.spreadsheet import MOST_LINES

_LINE = run_sheet_lines.c
LINE_OWNER = cast(ColumnElement[str], owner_of(run_sheet_lines, run_sheet_lines))
_LOOKING_BACK = datetime.timedelta(days=30)


@dataclass(slots=True)
class LastLine:
    """What a new line takes over from the animal's last one."""

    subject: str
    rig: str
    gateway: str | None = None
    protocol: str | None = None
    paradigm: str | None = None
    time_limit: float | None = None
    stated_at: datetime.datetime | None = None


@dataclass(frozen=True)
class Turn:
    """An animal's session on one day, with the factors that belong to that session."""

    subject: str
    box: str | None
    last_line: LastLine | None
    factors: Mapping[str, str]


async def last_lines(connection: AsyncConnection, project: str, today: datetime.date) -> dict[str, LastLine]:
    """Return the last line of each of a project's animals, by its `name_key`, from the past 30 days on."""
    own = LINE_OWNER.in_([project]), _LINE.date >= today - _LOOKING_BACK
    query = select_as(LastLine, run_sheet_lines).where(*own).order_by(_LINE.date, _LINE.line)
    return {name_key(line.subject): line for line in await query.all(connection)}


async def fill_sheet(
    connection: AsyncConnection, project: str, date: datetime.date, turns: Sequence[Turn], *, redraw: bool
) -> None:
    """Add each turn's factors to the lines that its animal has that day, or else add a line at the end.

    A line that has one of those factors already is refused, unless `redraw`.
    """
    owner = func.coalesce(LINE_OWNER, project).label("owner")
    saved = (
        await connection.execute(
            select(*_LINE["line", "subject", "factors"], owner).where(_LINE.date == date)
        )
    ).all()
    waiting = {name_key(turn.subject): turn for turn in turns}
    own = [
        (row, waiting[key])
        for row in saved
        if row.owner == project and (key := name_key(row.subject)) in waiting
    ]
    for row, turn in () if redraw else own:
        if given := turn.factors.keys() & set(map(factor_name, row.factors)):
            raise RiglineError(
                f"{row.subject} already has a {min(given)} on the run sheet of {date}, and none is drawn a "
                "second time. To draw again, take it off the sheets first."
            )
    changed = [
        {"date": date, "line": row.line, "project": project, "factors": {**row.factors, **turn.factors}}
        for row, turn in own
    ]
    await update_rows(connection, run_sheet_lines, changed, "date", "line")
    listed = {turn.subject for _, turn in own}
    new = [turn for turn in turns if turn.subject not in listed]
    if len(saved) + len(new) > MOST_LINES:
        raise RiglineError(f"The run sheet of {date} would have more than {MOST_LINES:,} lines.")
    first = max((row.line for row in saved), default=-1) + 1
    rows = [
        {
            **values_of(_line_for(turn, date)),
            "date": date,
            "line": at,
            "project": project,
            "factors": turn.factors,
        }
        for at, turn in enumerate(new, first)
    ]
    await insert_rows(connection, run_sheet_lines, rows)


def _line_for(turn: Turn, date: datetime.date) -> LastLine:
    if turn.box is None:
        raise RiglineError(
            f"{turn.subject} has no box. Give it the factor box, or a line on the sheet of {date}."
        )
    if turn.last_line and box_name(turn.last_line.rig) == box_name(turn.box):
        return turn.last_line
    return LastLine(turn.subject, turn.box)
