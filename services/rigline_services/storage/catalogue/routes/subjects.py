"""Animals and cohorts."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.text.ordering import natural_key
from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.paging import Id, Paged, PageResponse, get_list, matching
from rigline_services.platform.rows import select_as
from rigline_services.read_models.filters import in_cohort
from rigline_services.schema.storage.derived import cohort_members, subjects
from rigline_services.storage.catalogue.animal_lists import MOST_ANIMALS
from rigline_services.storage.catalogue.animals import ANIMAL_ROWS, AnimalRow, load_cohorts
from rigline_services.storage.catalogue.correcting_animals import find_animal
from rigline_services.storage.catalogue.roster import AnimalEntry, enter_animals, ids_of
from rigline_services.storage.catalogue.sessions import WRITER

router = APIRouter()

_in_order = cache(natural_key)


@dataclass(slots=True)
class ListedAnimal:
    """An animal. People stated its `factors`, and its files give `recorded_factors`.

    `spellings` are the other names under which it was recorded, and `excluded` is the reason if it is.
    """

    id: int
    project: str
    name: str
    factors: dict[str, str]
    cohorts: list[str]
    recorded_factors: dict[str, str]
    spellings: list[str]
    excluded: str | None


@dataclass(slots=True)
class Cohort:
    """A name that animals of one project share, and how many do."""

    project: str
    cohort: str
    animals: int


@dataclass(frozen=True)
class EnteredAnimals:
    """The animals' ids in the order given. Undoing the correction `correction_id` takes the entry back."""

    ids: list[int]
    correction_id: int


@get_list(router, "/subjects")
async def list_subjects(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    project: str | None = None,
    cohort: str | None = None,
    name: Annotated[str | None, Query(description="Part of the name.")] = None,
) -> PageResponse[ListedAnimal]:
    """Animals in order of name, with R2 before R10."""
    wanted = matching((subjects.c.project, project)) + in_cohort(subjects.c.id, cohort)
    if name:
        wanted.append(subjects.c.name.icontains(name, autoescape=True))
    async with runtime.db.read() as connection:
        named = await connection.execute(select(subjects.c.name, subjects.c.id).where(*wanted))
        # Neither database can put R2 before R10, which is the order of the cages and so of the weighing.
        ids = [subject_id for _, subject_id in sorted((_in_order(name), n) for name, n in named)]
        page = ids[paging.offset :][: paging.limit]
        rows = {row.id: row for row in await ANIMAL_ROWS.among(connection, subjects.c.id, page)}
        animals = await _listed(connection, [rows[subject_id] for subject_id in page])
    return await paging.respond(animals, len(ids))


@router.get("/subjects/{subject_id}")
async def get_subject(runtime: CurrentRuntime, _: Viewer, subject_id: Id) -> ListedAnimal:
    """One animal."""
    async with runtime.db.read() as connection:
        return (await _listed(connection, [await find_animal(connection, subject_id)]))[0]


@router.put("/subjects")
async def put_subjects(
    runtime: CurrentRuntime,
    actor: Researcher,
    animals: Annotated[list[AnimalEntry], Body(max_length=MOST_ANIMALS)],
) -> EnteredAnimals:
    """Enter animals, or change the factors and cohorts of those already known."""
    detail = [animal.model_dump(exclude_unset=True) for animal in animals]
    async with audited(runtime, WRITER, actor.name, "enter animals", animals=detail) as connection:
        entered = await enter_animals(runtime, connection, animals, actor.name, runtime.now())
    runtime.changes.announce("sessions")
    return EnteredAnimals(entered.ids, entered.correction_id)


@router.post("/subjects", status_code=201)
async def add_subject(runtime: CurrentRuntime, actor: Researcher, animal: AnimalEntry) -> EnteredAnimals:
    """Enter one new animal. A name that its project already has, in any spelling, is refused."""
    detail = [animal.model_dump(exclude_unset=True)]
    async with audited(runtime, WRITER, actor.name, "enter animals", animals=detail) as connection:
        if known := (await ids_of(connection, [animal]))[0]:
            name = (await find_animal(connection, known)).name
            raise HTTPException(
                409, f"The project {animal.project} already has an animal {name}. Edit that one."
            )
        entered = await enter_animals(runtime, connection, [animal], actor.name, runtime.now())
    runtime.changes.announce("sessions")
    return EnteredAnimals(entered.ids, entered.correction_id)


@get_list(router, "/cohorts")
async def list_cohorts(
    runtime: CurrentRuntime, _: Viewer, paging: Paged, project: str | None = None
) -> PageResponse[Cohort]:
    """Cohorts by project and name."""
    names = subjects.c.project, cohort_members.c.cohort
    query = select_as(Cohort, subjects, cohort_members, animals=func.count()).join_from(
        subjects, cohort_members
    )
    query = query.where(*matching((subjects.c.project, project)))
    return await paging.by_name(
        runtime.db, query.group_by(*names), lambda row: f"{row.project}\n{row.cohort}"
    )


async def _listed(connection: AsyncConnection, rows: list[AnimalRow]) -> list[ListedAnimal]:
    cohorts = await load_cohorts(connection, [row.id for row in rows])

    def listed(row: AnimalRow) -> ListedAnimal:
        animal = row.derived
        known = row.id, row.project, row.name, row.factors, cohorts[row.id]
        return ListedAnimal(*known, animal.recorded_factors, list(animal.spellings), animal.excluded)

    return list(map(listed, rows))
