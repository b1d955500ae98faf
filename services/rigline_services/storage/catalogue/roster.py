"""What people state about animals: that they exist, and their factors and cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.facts import DEFAULT_PROJECT
from rigline.sessions.names import name_key
from rigline.sessions.statements import Describe
from rigline.tables.names import factor_name
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import rows_among
from rigline_services.platform.paging import AnimalName, Name
from rigline_services.schema.storage.derived import subjects
from rigline_services.sight import current_sight
from rigline_services.storage.catalogue.corrections import Amended, Correction, record_correction
from rigline_services.storage.catalogue.effects import Effects
from rigline_services.storage.catalogue.statements import load_renames

DETAILS = "animals"
"""The kind of the corrections that enter animals, by which they can be undone like any other."""


class AnimalEntry(BaseModel):
    """An animal to enter, or what changes of one that is known."""

    model_config = ConfigDict(extra="forbid")

    name: AnimalName
    project: Name = DEFAULT_PROJECT
    factors: dict[Name, Name | None] = Field(
        {}, max_length=50, description="Null makes one blank; the rest stay."
    )
    cohorts: list[Name] | None = Field(None, max_length=50, description="Replaces its cohorts, if given.")
    add_cohorts: list[Name] = Field([], max_length=50, description="Cohorts that it joins.")

    def as_statement(self) -> Describe:
        """Return what this says, in the library's terms."""
        return Describe(
            project=self.project,
            animal=self.name,
            factors={factor_name(name): level for name, level in self.factors.items()},
            cohorts=None if self.cohorts is None else tuple(self.cohorts),
            add_cohorts=tuple(self.add_cohorts),
        )


@dataclass
class Entered:
    """The ids of animals in the order given, and the correction that entered them."""

    ids: list[int]
    correction_id: int
    effects: Effects


async def enter_animals(
    runtime: Runtime,
    connection: AsyncConnection,
    animals: Sequence[AnimalEntry],
    actor: str,
    now: datetime,
    reason: str = "Entered by hand",
) -> Entered:
    """Enter animals, or change those that are known, as one correction."""
    await refuse_former_names(connection, animals)
    amended = [Amended(None, None, None, {"animals": len(animals)})]
    correction = Correction(DETAILS, reason, [animal.as_statement() for animal in animals], amended)
    correction_id, effects = await record_correction(runtime, connection, correction, actor, now)
    return Entered(cast(list[int], await ids_of(connection, animals)), correction_id, effects)


async def refuse_former_names(connection: AsyncConnection, animals: Sequence[AnimalEntry]) -> None:
    """Files follow a rename, so a new animal with the old name would lose its sessions to the renamed one."""
    for project in {animal.project for animal in animals}:
        current_sight().require(project)
    renames = {(each.project, name_key(each.animal)): each for each in await load_renames(connection)}
    former = [each for each in animals if (each.project, name_key(each.name)) in renames]
    for animal, known in zip(former, await ids_of(connection, former), strict=True):
        if known is None:
            present = renames[animal.project, name_key(animal.name)].to
            present = current_sight().mask_of(animal.project).name(present)
            raise HTTPException(
                409,
                f"{animal.name} was renamed or merged to {present}, which takes its files too. If this is "
                f"that animal, call it {present}. If it is another, undo that correction and reassign the "
                "earlier sessions instead.",
            )


async def ids_of(connection: AsyncConnection, animals: Sequence[AnimalEntry]) -> list[int | None]:
    """Return the id of the animal with each name, in that spelling or else in another."""
    query, projects = select(*subjects.c["project", "name", "id"]), {animal.project for animal in animals}
    known = await rows_among(connection, query, subjects.c.project, projects)
    exact = {(project, name): subject_id for project, name, subject_id in known}
    alike = {(project, name_key(name)): subject_id for project, name, subject_id in known}
    shown = [(each.project, current_sight().mask_of(each.project).name(each.name)) for each in animals]
    return [exact.get((project, name)) or alike.get((project, name_key(name))) for project, name in shown]
