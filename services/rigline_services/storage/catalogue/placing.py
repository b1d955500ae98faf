"""Giving recordings that have just been read the project that they arrived for, or that they are in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.placements import Placement
from rigline_services.platform.database import rows_among
from rigline_services.platform.failures import FAILURES
from rigline_services.schema.storage.catalogue import recordings
from rigline_services.schema.storage.derived import sessions
from rigline_services.sight import only_project
from rigline_services.storage.catalogue.interpret import ReadRecording, ReadSource
from rigline_services.storage.catalogue.line_factors import line_factors
from rigline_services.storage.catalogue.mixed_files import SentFile
from rigline_services.storage.catalogue.moves import load_moves
from rigline_services.storage.catalogue.rules import Rules
from rigline_services.storage.catalogue.sources import StoredRun
from rigline_services.storage.projects.arrivals import load_origins
from rigline_services.storage.run_sheets.matching import load_candidates

_recording = recordings.c
_KNOWN = select(
    *_recording["key", "arrived_for", "line_factors", "problem", "profile_id"], sessions.c.project
).outerjoin(sessions, sessions.c.id == _recording.session_id)


async def load_placements(
    connection: AsyncConnection, read: Sequence[ReadSource], rules: Rules
) -> dict[str, Placement]:
    """Return what is settled of each recording, by its key. One never read is still new."""
    found = {each.summary.key: each for source in read for each in source.recordings}
    stored = {
        row.key: Placement(row.arrived_for, row.project if row.profile_id else None, row.line_factors)
        for row in await rows_among(connection, _KNOWN, _recording["key"], found)
        if row.arrived_for or row.profile_id or not row.problem
    }
    moves = await load_moves(connection)
    placements = {
        key: placement
        for key, each in found.items()
        if (placement := moves.placement_of(each.summary, stored.get(key)))
    }
    new = [each.as_recorded() for key, each in found.items() if key not in placements]
    opened = {
        source.recordings[0].summary.key: datetime.fromisoformat(source.source.opening.opened)
        for source in read
        if isinstance(source.source, StoredRun) and source.source.opening.opened
    }
    lines = await load_candidates(connection, new, opened)
    origins = await load_origins(connection, new, lines)
    arrived = {key: Placement(origin.project) for key, origin in origins.items()}
    for source in read:
        keys = [each.summary.key for each in source.recordings]
        if sender := only_project(origins[key].sender for key in keys if key in origins):
            file = SentFile(sender, source.recordings, origins, placements, rules)
            arrived |= await file.placements(connection)
    for each in new:
        placement = arrived[each.key]
        factors = line_factors(each, lines, placement.arrived_for)
        if factors or placement.arrived_for or placement.disputed:
            placements[each.key] = replace(placement, line_factors=factors)
    return placements


def apply_placements(read: ReadSource, placements: Mapping[str, Placement], rules: Rules) -> bool:
    """Give a source's recordings their projects. Return false if one needs another profile."""
    paradigm = read.source.opening.paradigm if isinstance(read.source, StoredRun) else None

    def has_its_profile(each: ReadRecording, placement: Placement) -> bool:
        try:
            version = rules.match(each.header, paradigm, placement)
        except FAILURES:
            return False
        return each.profile_id == version.id if version else not (each.profile_id or each.summary.problem)

    for each in read.recordings:
        placement = placements.get(each.summary.key)
        if placement:
            can_differ = placement.arrived_for or placement.disputed or rules.confined
            if can_differ and not has_its_profile(each, placement):
                return False
            each.place(placement)
    return True
