"""Corrections: audited records on top of what was recorded, each of which can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Query
from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.database import rows_among
from rigline_services.platform.paging import Id, IdFilter, Paged, PageResponse, get_list, matching
from rigline_services.platform.searching import Search, searched_page
from rigline_services.read_models.corrections import amendments_in_words
from rigline_services.schema.storage.people import amendments, corrections
from rigline_services.storage.allocations.undoing import withdraw_doses
from rigline_services.storage.catalogue.correcting_animals import correction_of_animal
from rigline_services.storage.catalogue.correcting_sessions import correction_of_sessions
from rigline_services.storage.catalogue.corrections import (
    CORRECTIONS,
    Correction,
    ListedAmendment,
    ListedCorrection,
    record_correction,
    undo_correction,
)
from rigline_services.storage.catalogue.deriving import refuse_while_upgrading, trial_write
from rigline_services.storage.catalogue.effects import Effects, Preview
from rigline_services.storage.catalogue.moves import moves_in
from rigline_services.storage.catalogue.requests import AboutAnimal, AboutSessions
from rigline_services.storage.catalogue.roster import DETAILS
from rigline_services.storage.catalogue.sessions import WRITER

router = APIRouter(prefix="/corrections")

_Requested = Annotated[AboutSessions | AboutAnimal, Body(discriminator="kind")]


@dataclass(frozen=True)
class Corrected:
    """The id by which a correction can be undone, and what it did."""

    id: int
    effects: Preview


@get_list(router, "")
async def list_corrections(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    session_id: IdFilter = None,
    subject_id: IdFilter = None,
    kind: Annotated[str | None, Query(description=f"Default: all but `{DETAILS}`.")] = None,
    q: Search = None,
) -> PageResponse[ListedCorrection]:
    """Corrections, newest first, each with what it changes."""
    query = CORRECTIONS.where(corrections.c.kind == kind if kind else corrections.c.kind != DETAILS)
    if about := matching((amendments.c.session_id, session_id), (amendments.c.subject_id, subject_id)):
        query = query.where(corrections.c.id.in_(select(amendments.c.correction_id).where(*about)))
    describe = partial(_describe, about)
    return await searched_page(runtime.db, paging, query, corrections.c.id, describe, q)


async def _describe(
    about: Sequence[ColumnElement[bool]], connection: AsyncConnection, listed: Sequence[ListedCorrection]
) -> list[str]:
    """Give corrections their amendments that meet `about`, and return the words that each can be found by."""
    by_id = {each.id: each for each in listed}
    words = await amendments_in_words(connection, by_id)
    own = select(amendments).where(*about).order_by(amendments.c.part)
    for row in await rows_among(connection, own, amendments.c.correction_id, by_id):
        said = words[row.correction_id][row.part]
        made = row.session_id, row.subject_id, row.subject, row.changes
        by_id[row.correction_id].amendments.append(ListedAmendment(*made, said.about, said.change))
    return [
        " ".join(
            [c.actor, c.undone_by or "", c.kind, c.reason, *(f"{a.about} {a.change}" for a in c.amendments)]
        )
        for c in listed
    ]


@router.post("", status_code=201)
async def correct(runtime: CurrentRuntime, actor: Researcher, request: _Requested) -> Corrected:
    """Record a correction. All that depends on it is recomputed. One that would change nothing is refused."""
    detail = request.model_dump(mode="json", exclude_unset=True)
    async with audited(runtime, WRITER, actor.name, "correct", **detail) as connection:
        correction = await _correction(connection, request)
        correction_id, effects = await record_correction(
            runtime, connection, correction, actor.name, runtime.now()
        )
    announce(runtime)
    return Corrected(correction_id, _preview(correction, effects))


@router.post("/preview")
async def preview_correction(runtime: CurrentRuntime, actor: Researcher, request: _Requested) -> Preview:
    """Say what a correction would do, or why it would be refused, without making it."""
    async with trial_write(runtime) as connection:
        correction = await _correction(connection, request)
        _, effects = await record_correction(runtime, connection, correction, actor.name, runtime.now())
    return _preview(correction, effects)


@router.post("/{correction_id}/undo", status_code=204)
async def undo(runtime: CurrentRuntime, actor: Researcher, correction_id: Id) -> None:
    """Undo a correction, an answer to a question, or an entry or import of animals."""
    async with audited(runtime, WRITER, actor.name, "undo correction", id=correction_id) as connection:
        await undo_correction(runtime, connection, correction_id, actor.name, runtime.now())
        await withdraw_doses(connection, correction_id, runtime.local_now().date())
    announce(runtime)


def announce(runtime: Runtime) -> None:
    """Wake all that follows a correction: measuring, reading with another program, and training progress."""
    for subject in ("sessions", "streams", "stages"):
        runtime.changes.announce(subject)


async def _correction(connection: AsyncConnection, request: AboutSessions | AboutAnimal) -> Correction:
    await refuse_while_upgrading(connection)
    if isinstance(request, AboutAnimal):
        return await correction_of_animal(connection, request)
    return await correction_of_sessions(connection, request)


def _preview(correction: Correction, effects: Effects) -> Preview:
    programs = {each.program for each in correction.programs}
    remarks = [f"Reads the session again as the program {name}." for name in programs]
    for move in moves_in(correction.statements).values():
        remarks.append(f"Moves the session to the project {move.target}, which reads it again.")
        if move.line_factors != move.before.line_factors:
            names = sorted({*(move.line_factors or ()), *(move.before.line_factors or ())})
            remarks.append(f"Its line on the run sheet changes with it, so check its {' and '.join(names)}.")
    return effects.preview(*dict.fromkeys(remarks))
