"""Keeping the list of a blinded factor's levels, by which they are found in texts and codes are read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.tables.names import factor_name
from rigline_services.platform.database import insert_rows
from rigline_services.read_models.projects import present_settings
from rigline_services.schema.storage.catalogue import recordings
from rigline_services.schema.storage.derived import sessions, subjects
from rigline_services.schema.storage.people import corrections, statements
from rigline_services.schema.storage.projects import blinded_levels
from rigline_services.schema.storage.run_sheets import run_sheet_lines
from rigline_services.sight import names_a_level, sees_everything
from rigline_services.storage.projects.telling_names import LONGEST_LISTED, note_stored_names


@sees_everything
async def note_levels(
    connection: AsyncConnection, stated: Iterable[tuple[str, Mapping[str, str | None]]]
) -> None:
    """List the blinded levels among some factors, each of which comes with its project.

    A factor that tells a blinded level, as a header's `group` or a column of notes may, is blinded with it.
    """
    blind = {name: row.blind for name, row in (await present_settings(connection)).items() if row.blind}
    found = defaultdict[str, set[tuple[str, str]]](set)
    for project, factors in stated if blind else ():
        if project in blind:
            found[project] |= {
                (factor_name(name), level[:LONGEST_LISTED]) for name, level in factors.items() if level
            }
    for project, levels in sorted(found.items()):
        if await _note(connection, project, blind[project], levels):
            await note_stored_levels(connection, project)


async def _note(
    connection: AsyncConnection, project: str, blind: Sequence[str], found: set[tuple[str, str]]
) -> bool:
    """List one project's blinded levels. Return whether a further factor has turned out to be a copy."""
    listed = select(*blinded_levels.c["factor", "level", "copy_of"]).where(
        blinded_levels.c.project == project
    )
    known = (await connection.execute(listed)).all()
    copies = {name: of for name, _, of in known if of in blind}
    others = {(name, level) for name, level in found if name not in blind and name not in copies}
    new: dict[str, str] = {}
    for factor in blind:
        own = {(name, level) for name, level, *_ in (*known, *found) if name == factor}
        # A level such as `A` or `10` can be a coincidence.
        telling = tuple(sorted(each for each in own if sum(map(str.isalpha, each[1])) > 2))
        new |= {name: factor for name, level in others if names_a_level(level, telling)}
    copies |= new
    rows = [
        {"project": project, "factor": name, "level": level, "copy_of": copies.get(name)}
        for name, level in sorted(found)
        if name in blind or name in copies
    ]
    await insert_rows(connection, blinded_levels, rows, replace=True)
    if {each for each in found if each[0] in blind} - {(name, level) for name, level, _ in known}:
        await note_stored_names(connection, project)
    return bool(new)


@sees_everything
async def note_stored_levels(connection: AsyncConnection, project: str) -> None:
    """List the blinded levels in all that a project holds, also those that have been corrected since."""
    session, line = sessions.c, run_sheet_lines.c
    names = select(subjects.c.name).where(subjects.c.project == project)
    on_sheet = (line.project == project) | (line.project.is_(None) & line.subject.in_(names))
    found = [
        *await connection.scalars(select(session.factors).where(session.project == project)),
        *await connection.scalars(select(subjects.c.factors).where(subjects.c.project == project)),
        *await connection.scalars(select(line.factors).where(on_sheet)),
    ]
    recorded = select(recordings.c.claims).join(sessions, session.id == recordings.c.session_id)
    found += [
        claims["factors"] for claims in await connection.scalars(recorded.where(session.project == project))
    ]
    said = select(statements.c.statement).join(corrections).where(corrections.c.project == project)
    for statement in await connection.scalars(said):
        found += [each.get("factors", {}) for each in (statement, *statement.get("changes", {}).values())]
    await note_levels(connection, ((project, factors) for factors in found))
    await note_stored_names(connection, project)
