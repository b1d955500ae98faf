"""Aligning a stored session to pulses that come with the request. Nothing is stored."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, UploadFile

from rigline.alignment import Alignment, align, read_pulses
from rigline.alignment.figure import drawn_pulses
from rigline.alignment.results import pulses_table, summary_table, sync_times
from rigline.events import SECOND
from rigline.text.archives import may_expand
from rigline_services.platform.access import Viewer
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.paging import Id, Name, get_or_404
from rigline_services.read_models.events import StoredEvents, load_events
from rigline_services.read_models.sessions import session_by_id

router = APIRouter()

MOST_BYTES = 32 * 2**20
_LIGHT_BYTES = 100_000


@dataclass(slots=True)
class MatchedPulse:
    """One pulse's seconds on each clock, and how much later it came than the fit puts it."""

    rig_time: float
    other_time: float
    residual: float


@dataclass(slots=True)
class SessionAlignment:
    """As in alignment.csv, in seconds. `pulses` has up to 1,500 for a figure, with the furthest out."""

    matched: int
    offset: float
    drift_ppm: float
    residual_sd: float
    rig_pulses: int
    other_pulses: int
    jumps: int
    notices: list[str]
    pulses: list[MatchedPulse]


@dataclass(frozen=True)
class _Aligned:
    session_id: int
    alignment: Alignment
    notices: list[str]


async def _aligned(
    runtime: CurrentRuntime,
    _: Viewer,
    session_id: Id,
    file: UploadFile,
    sync: Annotated[Name, Query(description="The event that marks each sync pulse.")],
    column: Annotated[Name | None, Query(description="The file's column of times.")] = None,
    rate: Annotated[float | None, Query(gt=0, le=1e9, description="Hz, if it counts samples.")] = None,
) -> _Aligned:
    if len(data := await file.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise HTTPException(413, f"The file is over {MOST_BYTES >> 20} MB. Give only the pulses' times.")
    async with runtime.db.read() as connection:
        session = await get_or_404(connection, session_by_id(session_id), "session")
        [stored] = await load_events(connection, [session])
    work = partial(_align, stored, sync, data, (file.filename or "the pulses")[-200:], column, rate)
    heavy = len(data) > _LIGHT_BYTES or may_expand(data)
    return _Aligned(session_id, *await runtime.compute(work, heavy=heavy))


Aligned = Annotated[_Aligned, Depends(_aligned)]
"""A route's session, aligned to the request's file of pulses."""


def _align(
    stored: StoredEvents, sync: str, data: bytes, source: str, column: str | None, rate: float | None
) -> tuple[Alignment, list[str]]:
    events = stored.events()
    alignment = align(sync_times(events, sync), read_pulses(data, source, column=column, rate=rate))
    return alignment, alignment.cautions(events.times / SECOND)


@router.post("/sessions/{session_id}/alignment")
async def align_session(_: Viewer, aligned: Aligned) -> SessionAlignment:
    """Match a session's sync pulses to a file of their times on another device's clock."""
    found = aligned.alignment
    drawn = await asyncio.to_thread(drawn_pulses, found)
    return SessionAlignment(
        **summary_table(found).row(0, named=True),
        notices=aligned.notices,
        pulses=[MatchedPulse(*row) for row in pulses_table(found)[drawn].iter_rows()],
    )
