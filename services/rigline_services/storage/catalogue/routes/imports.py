"""Making sense of people's files: a list of animals, and a stored file whose codes have no names yet."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile
from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy import select

from rigline.inspection import Inspection, inspect_bytes
from rigline.sessions.facts import DEFAULT_PROJECT
from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.paging import Id, Name
from rigline_services.schema.storage.derived import subjects
from rigline_services.storage.catalogue.animal_lists import near_misses, read_animals
from rigline_services.storage.catalogue.deriving import trial_write
from rigline_services.storage.catalogue.effects import Preview
from rigline_services.storage.catalogue.roster import AnimalEntry, enter_animals
from rigline_services.storage.catalogue.routes.files import stored_file
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.catalogue.sources import StoredFile, is_heavy

router = APIRouter()

_LIGHT_BYTES = 2**20


class ImportedAnimals(BaseModel):
    """The animals in a list, and what entering them does. `new` has the names that were not known before."""

    animals: list[AnimalEntry]
    new: list[str]
    notices: list[str]
    effects: Preview
    correction_id: int | None = Field(description="Undo this to take the import back. Null in a preview.")


@router.post("/subjects/import")
async def import_subjects(
    runtime: CurrentRuntime,
    actor: Researcher,
    file: UploadFile,
    project: Annotated[Name, Query(description="For rows that state none.")] = DEFAULT_PROJECT,
    cohort: Annotated[Name | None, Query(description="Rows that state no cohort join this one.")] = None,
    sheet: Name | None = None,
    preview: Annotated[bool, Query(description="Only say what would be entered.")] = False,
) -> ImportedAnimals:
    """Enter animals from CSV, TSV or xlsx. Columns other than the name, cohort and project are factors."""
    source = (file.filename or "the list of animals")[-200:]
    animals = await runtime.read_upload(read_animals, await file.read(), source, sheet, project, cohort)
    detail = {"file": source, "animals": [animal.model_dump() for animal in animals]}
    write = (
        trial_write(runtime) if preview else audited(runtime, WRITER, actor.name, "import animals", **detail)
    )
    async with write as connection:
        known = (await connection.execute(select(subjects.c.project, subjects.c.name))).all()
        entered = await enter_animals(
            runtime, connection, animals, actor.name, runtime.now(), f"Imported from {source}"
        )
    if not preview:
        runtime.changes.announce("sessions")
    added = {change.subject_id for change in entered.effects.animals if change.before is None}
    new = [(each.project, each.name) for each, n in zip(animals, entered.ids, strict=True) if n in added]
    return ImportedAnimals(
        animals=animals,
        new=[name for _, name in new],
        notices=near_misses(new, known),
        effects=entered.effects.preview(),
        correction_id=None if preview else entered.correction_id,
    )


@router.get("/files/{file_id}/inspection", response_model=Inspection)
async def inspect_file(runtime: CurrentRuntime, _: Viewer, file_id: Id) -> Response:
    """What `rigline inspect` shows. Each task has its codes with their counts, and a draft profile."""
    file = await stored_file(runtime, file_id)
    content = await runtime.compute(partial(_inspect, file), heavy=is_heavy([file], _LIGHT_BYTES))
    return Response(content, media_type="application/json")


def _inspect(file: StoredFile) -> bytes:
    return TypeAdapter(Inspection).dump_json(inspect_bytes(file.content(), file.manifest.name))
