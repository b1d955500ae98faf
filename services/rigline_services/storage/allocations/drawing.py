"""Drawing an allocation, and storing it with the factors and run sheet lines that follow from it."""

import asyncio
import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from fastapi import HTTPException
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.allocation import Imbalance, assign
from rigline.errors import RiglineError
from rigline.tables.names import plain
from rigline_services.platform.access import Caller
from rigline_services.platform.audit import audited
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import insert_one
from rigline_services.read_models.projects import present_settings
from rigline_services.schema.storage.allocations import allocations
from rigline_services.schema.storage.derived import sessions
from rigline_services.schema.storage.people import corrections
from rigline_services.sight import sees_everything
from rigline_services.storage.allocations.cohort import Member, as_table, load_members
from rigline_services.storage.allocations.request import AllocationRequest
from rigline_services.storage.allocations.sheets import Turn, fill_sheet
from rigline_services.storage.catalogue.roster import AnimalEntry, enter_animals
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.projects.levels import note_levels
from rigline_services.storage.projects.settings import ProjectChange, change_project
from rigline_services.storage.run_sheets.delivery import SHEET_CHANGED


@dataclass
class DrawnFactor:
    """One factor of a design, with its levels in the order given."""

    factor: str
    levels: list[str]
    latin_square: bool


@dataclass
class DrawnAnimal:
    """An animal's groups in `factors`, its dose on each date, and the columns that were balanced."""

    subject: str
    factors: dict[str, str]
    session_factors: list[dict[str, str]]
    balanced_factors: dict[str, str]


@dataclass
class Draw:
    """An allocation's design and result. A blind reader gets codes, and no `seed`, as it gives the key."""

    design: list[DrawnFactor]
    seed: int | None
    dates: list[datetime.date]
    animals: list[DrawnAnimal]
    imbalances: list[Imbalance]


@sees_everything
async def allocate(runtime: Runtime, caller: Caller, request: AllocationRequest) -> int:
    """Randomise a cohort, state the groups, fill the run sheets, and return the allocation's id."""
    project, today = request.project, runtime.local_now().date()
    async with runtime.db.read() as connection:
        members = await load_members(connection, request, today)
        await _check_dates(connection, request, members, today)
        settings = (await present_settings(connection)).get(project)
    blind, keyholders = (settings.blind, settings.keyholders) if settings else ([], [])
    if request.blind:
        blind = [*blind, *request.design()]
        keyholders = keyholders if request.keyholders is None else request.keyholders
    if caller.name not in keyholders and request.design().keys() & set(blind):
        _refuse_what_gives_the_key(caller, request)
    draw = await asyncio.to_thread(_draw, request, members)
    if request.blind:
        await change_project(runtime, caller, project, ProjectChange(blind=blind, keyholders=keyholders))
    detail = {"project": project, "cohort": request.cohort, "drawn": list(request.design())}
    async with audited(runtime, WRITER, caller.name, "allocate animals", **detail) as connection:
        if await load_members(connection, request, today) != members:
            raise HTTPException(409, "The cohort has just been changed. Look at it, and try again.")
        made = await _store(runtime, connection, request, members, draw, caller.name)
    for subject in ("sessions", SHEET_CHANGED):
        runtime.changes.announce(subject)
    return made


def _refuse_what_gives_the_key(caller: Caller, request: AllocationRequest) -> None:
    """A blind caller could repeat a known seed, or see which code comes back for only some of the levels."""
    if request.seed is not None:
        raise HTTPException(403, "Only a keyholder may choose the seed of a blinded factor. Leave it out.")
    blinding = caller.sight().blinding_of(request.project)
    for factor, levels in request.design().items():
        known = {level for name, level in blinding.levels if name == factor} if blinding else set()
        if known and known != set(levels):
            raise HTTPException(
                403, f"Give all the levels that {factor} has had and no other, or ask a keyholder."
            )


async def _check_dates(
    connection: AsyncConnection, request: AllocationRequest, members: Sequence[Member], today: datetime.date
) -> None:
    if request.dates and request.dates[0] < today:
        raise RiglineError(f"{request.dates[0]} is past, so its run sheet cannot be filled.")
    if request.latin_square and request.dates[:1] == [today]:
        ran = set(
            await connection.scalars(select(sessions.c.subject_id).where(sessions.c.start >= str(today)))
        )
        if early := [each.name for each in members if each.id in ran]:
            raise RiglineError(
                f"{early[0]} has already been run today, without its dose. Start on a later date."
            )


def _draw(request: AllocationRequest, members: list[Member]) -> Draw:
    balance = sorted({*request.balance, *request.baselines})
    drawn = assign(
        as_table(members),
        request.factors,
        latin_square=request.latin_square,
        balance=balance,
        seed=request.seed,
    )
    names, balanced = list(request.design()), set(map(plain, balance))
    between = names[: len(request.factors)]
    doses: dict[str, list[dict[str, str]]] = {each.name: [] for each in members}
    for subject, _, dose in () if drawn.sessions is None else drawn.sessions.iter_rows():
        doses[subject].append({names[-1]: dose})
    animals = [
        DrawnAnimal(
            row["subject"],
            {name: row[name] for name in between},
            doses[row["subject"]],
            {name: value for name, value in row.items() if plain(name) in balanced and value},
        )
        for row in drawn.animals.iter_rows(named=True)
    ]
    design = [DrawnFactor(name, levels, name not in between) for name, levels in request.design().items()]
    return Draw(design, drawn.seed, request.dates, animals, drawn.imbalances)


async def _was_undone(connection: AsyncConnection, request: AllocationRequest, date: datetime.date) -> bool:
    """Whether the cohort's last draw for a date was undone."""
    own = allocations.c.project == request.project, allocations.c.cohort == request.cohort
    draws = select(allocations.c.draw, corrections.c.undone_at).outerjoin(corrections).where(*own)
    newest_first = await connection.execute(draws.order_by(allocations.c.id.desc()))
    return bool(next((undone_at for draw, undone_at in newest_first if str(date) in draw["dates"]), None))


async def _store(
    runtime: Runtime,
    connection: AsyncConnection,
    request: AllocationRequest,
    members: Sequence[Member],
    draw: Draw,
    actor: str,
) -> int:
    project, correction_id, now = request.project, None, runtime.now()
    await note_levels(
        connection, ((project, {each.factor: level}) for each in draw.design for level in each.levels)
    )
    if request.factors:
        stated = [
            AnimalEntry(name=each.subject, project=project, factors=dict(each.factors))
            for each in draw.animals
        ]
        correction_id = (
            await enter_animals(runtime, connection, stated, actor, now, "Allocated at random")
        ).correction_id
    for day, date in enumerate(request.dates):
        turns = [
            Turn(
                each.name,
                each.columns.get("box"),
                each.last_line,
                drawn.session_factors[day] if request.latin_square else {},
            )
            for each, drawn in zip(members, draw.animals, strict=True)
        ]
        # Undoing leaves today's doses on the sheet. Any on a later one has been entered by someone.
        redraw = date == runtime.local_now().date() and await _was_undone(connection, request, date)
        await fill_sheet(connection, project, date, turns, redraw=redraw)
    made = {"project": project, "cohort": request.cohort, "actor": actor, "at": now}
    return await insert_one(
        connection, allocations, **made, correction_id=correction_id, draw=msgspec.to_builtins(draw)
    )
