"""Taking a draw's doses off the run sheets when the draw is undone."""

import datetime

import msgspec
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.names import name_key
from rigline_services.platform.database import update_rows
from rigline_services.schema.storage.allocations import allocations
from rigline_services.schema.storage.run_sheets import run_sheet_lines
from rigline_services.sight import sees_everything
from rigline_services.storage.allocations.drawing import Draw
from rigline_services.storage.allocations.sheets import LINE_OWNER


@sees_everything
async def withdraw_doses(connection: AsyncConnection, correction_id: int, today: datetime.date) -> None:
    """Clear the doses that a correction's draw, if it has one, gave for the days after today.

    Today's may have been injected already, and a dose that someone has changed since is no longer the draw's.
    """
    drawn = select(*allocations.c["project", "draw"]).where(allocations.c.correction_id == correction_id)
    for project, stored in (await connection.execute(drawn)).all():
        draw, line = msgspec.convert(stored, Draw), run_sheet_lines.c
        doses = {
            (date, name_key(animal.subject)): dose
            for animal in draw.animals
            for date, dose in zip(draw.dates, animal.session_factors, strict=False)
        }
        later = select(run_sheet_lines).where(
            func.coalesce(LINE_OWNER, project) == project, line.date > today
        )
        cleared = [
            {
                "date": row.date,
                "line": row.line,
                "factors": {n: v for n, v in row.factors.items() if dose.get(n) != v},
            }
            for row in await connection.execute(later)
            if (dose := doses.get((row.date, name_key(row.subject))))
        ]
        await update_rows(connection, run_sheet_lines, cleared, "date", "line")
