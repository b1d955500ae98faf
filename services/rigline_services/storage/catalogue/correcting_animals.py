"""Putting a request about an animal into the library's statements, which name it by project and name."""

from fastapi import HTTPException
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.sessions.statements import Describe, ExcludeAnimal, RemoveAnimal, Rename, Statement
from rigline.welfare.life import Life
from rigline_services.platform.paging import get_or_404
from rigline_services.platform.rows import JsonObject
from rigline_services.read_models.welfare import load_lives
from rigline_services.schema.storage.derived import subjects
from rigline_services.schema.storage.husbandry import stage_moves, weighings
from rigline_services.storage.catalogue.animals import ANIMAL_ROWS, AnimalRow, load_cohorts
from rigline_services.storage.catalogue.corrections import Amended, Correction
from rigline_services.storage.catalogue.effects import Effects
from rigline_services.storage.catalogue.requests import AboutAnimal, MergeAnimals, RenameAnimal
from rigline_services.storage.catalogue.roster import AnimalEntry, ids_of

_WEIGHED = select(weighings.c.date).where(weighings.c.withdrawn_at.is_(None))
_IN_STAGE = select(func.count()).where(stage_moves.c.until.is_(None))


async def find_animal(connection: AsyncConnection, subject_id: int) -> AnimalRow:
    """Return an animal, or answer 404."""
    return await get_or_404(connection, ANIMAL_ROWS.where(subjects.c.id == subject_id), "animal")


async def correction_of_animal(connection: AsyncConnection, request: AboutAnimal) -> Correction:
    """Return the correction that a request asks for, or refuse it with the reason."""
    animal = await find_animal(connection, request.subject_id)
    project, name = animal.project, animal.name
    # The library does not know an animal that only weights or stages name.
    stated: list[Statement] = [] if animal.key else [Describe(project=project, animal=name)]
    changes: JsonObject
    also: list[Amended] = []
    if isinstance(request, MergeAnimals):
        into = await find_animal(connection, request.into_id)
        stated += [] if into.key else [Describe(project=project, animal=into.name)]
        stated.append(Rename(project=project, animal=name, to=into.name, exactly=animal.derived.shares_name))
        stated += await prepare_merge(connection, animal, into)
        changes, also = {"merged_into": into.name}, [Amended(None, into.id, into.name, {"took_in": name})]
    elif isinstance(request, RenameAnimal):
        if await ids_of(connection, [AnimalEntry(project=project, name=request.name)]) not in (
            [None],
            [animal.id],
        ):
            raise HTTPException(409, f"The name {request.name} is taken. If they are one animal, merge them.")
        stated.append(
            Rename(project=project, animal=name, to=request.name, exactly=animal.derived.shares_name)
        )
        changes = {"name": request.name}
    elif request.kind == "remove animal":
        await _check_removable(connection, animal)
        stated.append(RemoveAnimal(project=project, animal=name))
        changes = {"removed": True}
    else:
        stated.append(ExcludeAnimal(project=project, animal=name))
        changes = {"counts": False}

    async def check(effects: Effects) -> None:
        if isinstance(request, RenameAnimal):
            _check_still_an_animal(effects, animal.id, request.name)
        is_excluded_again = (
            request.kind == "exclude animal" and animal.derived.excluded and not effects.sessions
        )
        if not effects or is_excluded_again:
            raise RiglineError(f"The correction changes nothing. {name} is already as you ask.")

    amended = [Amended(None, animal.id, name, changes), *also]
    return Correction(request.kind, request.reason, stated, amended, check=check)


async def prepare_merge(connection: AsyncConnection, animal: AnimalRow, into: AnimalRow) -> list[Statement]:
    """Refuse a merge of two animals that contradict each other, or return what must follow its `Rename`.

    Of two statements the later stands, so one animal's blanks or cohorts would replace what the other has.
    """
    await _check_mergeable(connection, animal, into)
    factors: dict[str, str | None] = {**animal.factors, **into.factors}
    cohorts = await load_cohorts(connection, [animal.id, into.id])
    joined = sorted(set().union(*cohorts.values())) if cohorts[animal.id] != cohorts[into.id] else []
    kept = Describe(project=into.project, animal=into.name, factors=factors, add_cohorts=tuple(joined))
    return [kept] if factors or joined else []


def _check_still_an_animal(effects: Effects, subject_id: int, name: str) -> None:
    lost_sessions = (each.after and not each.after.subject for each in effects.sessions)
    if any(lost_sessions) or any(
        each.subject_id == subject_id and not each.after for each in effects.animals
    ):
        cause = f"The name {name} stands for no animal, as it marks a test run or was removed"
        raise HTTPException(409, f"{cause}. Choose another.")


async def _check_mergeable(connection: AsyncConnection, animal: AnimalRow, into: AnimalRow) -> None:
    """An animal has one sex and group, one weight a day and one stage. Only a person can say which stands."""
    if animal.id == into.id or animal.project != into.project:
        raise RiglineError("A merge needs two different animals of one project.")
    both, ids = f"Both {animal.name} and {into.name}", (animal.id, into.id)
    for factor, level in animal.factors.items():
        if (other := into.factors.get(factor, level)) != level:
            cause = f"The {factor} of {animal.name} is {level}, and that of {into.name} is {other}"
            raise HTTPException(409, f"{cause}. If they are one animal, correct the wrong one first.")
    if animal.derived.excluded and not into.derived.excluded:
        cause = f"{animal.name} is excluded, so this would exclude the sessions of {into.name} too"
        raise HTTPException(409, f"{cause}. Undo the exclusion first, or exclude both.")
    twice = (
        _WEIGHED.where(weighings.c.subject_id.in_(ids)).group_by(weighings.c.date).having(func.count() > 1)
    )
    if day := await connection.scalar(twice.order_by(weighings.c.date).limit(1)):
        raise HTTPException(409, f"{both} have an entry in the weights for {day}. Withdraw one first.")
    if (await connection.scalar(_IN_STAGE.where(stage_moves.c.subject_id.in_(ids))) or 0) > 1:
        raise HTTPException(409, f"{both} are in a training stage. End the training of one first.")
    lives = (await load_lives(connection, ids)).values()
    if clash := Life(event for life in lives for event in life.events).contradiction():
        raise HTTPException(409, f"As one animal, {into.name} {clash}. Withdraw the wrong life event first.")


async def _check_removable(connection: AsyncConnection, animal: AnimalRow) -> None:
    weighed = await connection.scalar(_WEIGHED.where(weighings.c.subject_id == animal.id).limit(1))
    lived = (await load_lives(connection, [animal.id]))[animal.id].events
    if weighed or lived or await connection.scalar(_IN_STAGE.where(stage_moves.c.subject_id == animal.id)):
        cause = f"{animal.name} has weights, life events or a training stage, so it is an animal"
        raise HTTPException(409, f"{cause}. Merge it into the right one, or exclude it.")
