"""Keeping the list of names that give a blinded level away, for which the blind get aliases."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.database import insert_rows
from rigline_services.read_models.projects import present_settings
from rigline_services.schema.storage.allocations import allocations
from rigline_services.schema.storage.catalogue import recordings
from rigline_services.schema.storage.derived import cohort_members, sessions, subject_ids, subjects
from rigline_services.schema.storage.people import amendments, corrections
from rigline_services.schema.storage.projects import TELLING_NAME, blinded_levels
from rigline_services.schema.storage.run_sheets import run_sheet_lines
from rigline_services.sight import sees_everything
from rigline_services.sight.names import tells_a_level

LONGEST_LISTED = 500
"""A listed level or name is part of a key, and PostgreSQL's keys are limited."""


@sees_everything
async def note_names(connection: AsyncConnection, named: Iterable[tuple[str | None, str | None]]) -> None:
    """List the telling ones among some names. Each comes after its project, or None if it may be any's."""
    blinded = [row for row in (await present_settings(connection)).values() if row.blind]
    distinct, listed = set(named if blinded else ()), blinded_levels.c
    for row in blinded:
        if own := {name for project, name in distinct if name and project in (None, row.project)}:
            known = select(listed.level).where(listed.project == row.project, listed.factor.in_(row.blind))
            levels = tuple(await connection.scalars(known.order_by(listed.level)))
            rows = [
                {"project": row.project, "factor": TELLING_NAME, "level": name[:LONGEST_LISTED]}
                for name in sorted(own)
                if tells_a_level(name, levels)
            ]
            await insert_rows(connection, blinded_levels, rows)


@sees_everything
async def note_stored_names(connection: AsyncConnection, project: str) -> None:
    """List the telling ones among all the names that a project has used, former ones too."""
    animal, line = subjects.c.project == project, run_sheet_lines.c
    recorded = select(recordings.c.header["subject"].as_string())
    names: list[str | None] = []
    for query in (
        select(subjects.c.name).where(animal),
        select(subject_ids.c.name).where(subject_ids.c.project == project),
        select(cohort_members.c.cohort).join(subjects).where(animal),
        select(allocations.c.cohort).where(allocations.c.project == project),
        select(amendments.c.subject).join(corrections).where(corrections.c.project == project),
        select(line.subject).where((line.project == project) | line.project.is_(None)),
        recorded.join(sessions, sessions.c.id == recordings.c.session_id).where(
            sessions.c.project == project
        ),
    ):
        names += await connection.scalars(query.distinct())
    await note_names(connection, ((project, name) for name in names))
