"""Finding the line of the run sheet that an arriving recording is for, which gives its project and factors.

Which lines a day's sessions have used up, after corrections, is decided by `rigline.sessions.sheets`.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.facts import Recording
from rigline.sessions.names import box_name, name_key
from rigline_services.platform.rows import select_as
from rigline_services.schema.storage.run_sheets import run_sheet_lines


@dataclass(slots=True)
class Line:
    """What a line says of the recording that it is for."""

    date: date
    subject: str
    rig: str
    gateway: str | None
    protocol: str | None
    project: str | None
    factors: dict[str, str]
    skipped: bool


Candidates = Mapping[str, Sequence[Line]]
"""The lines with a recording's day, animal and box, by its key."""

_LINES = select_as(Line, run_sheet_lines)


async def load_candidates(
    connection: AsyncConnection, recordings: Collection[Recording], opened: Mapping[str, datetime] = {}
) -> Candidates:
    """Return the lines that each recording may be for.

    One that carries on an earlier recording is for the line of the day in `opened`, which is by its key.
    """
    turns = {
        each.key: (opened.get(each.key, each.start).date(), name_key(each.subject), box_name(each.rig))
        for each in recordings
        if each.start and each.subject and each.rig
    }
    lines = defaultdict(list)
    for line in await _LINES.among(connection, run_sheet_lines.c.date, {day for day, *_ in turns.values()}):
        lines[line.date, name_key(line.subject), box_name(line.rig)].append(line)
    return {key: lines[turn] for key, turn in turns.items()}


def likeliest(recording: Recording, lines: Sequence[Line]) -> Sequence[Line]:
    """Narrow a recording's lines by room, then by protocol, and then to those that are not skipped.

    Two labs can have one rat's name in a Box 1, and a line can be skipped in favour of another.
    """
    if recording.live:  # A file can come by any gateway.
        lines = [line for line in lines if line.gateway in (None, recording.gateway)]
    lines = [line for line in lines if line.gateway == recording.gateway] or lines
    program = (recording.program or "").casefold()
    lines = [line for line in lines if line.protocol and line.protocol.casefold() == program] or lines
    return [line for line in lines if not line.skipped] or lines
