"""What only a person can know, as one list of open questions, and what an upgrade has changed."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.sessions.statements import QuestionKind, Rename, Statement
from rigline.text.ordering import natural_key
from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.paging import IdFilter, Name, Paged, PageResponse, Reason, get_list
from rigline_services.platform.rows import JsonObject, select_as
from rigline_services.schema.storage.derived import questions, upgrade_changes
from rigline_services.sight import EVERYTHING, seeing
from rigline_services.storage.catalogue.correcting_animals import find_animal, prepare_merge
from rigline_services.storage.catalogue.corrections import Amended, Correction, record_correction
from rigline_services.storage.catalogue.effects import AnimalState, SessionState
from rigline_services.storage.catalogue.questions import OpenQuestion, describe_questions, load_questions
from rigline_services.storage.catalogue.roster import AnimalEntry, ids_of
from rigline_services.storage.catalogue.routes.corrections import Corrected, announce
from rigline_services.storage.catalogue.sessions import WRITER

router = APIRouter()


class GivenAnswer(BaseModel):
    """An answer to an open question."""

    model_config = ConfigDict(extra="forbid")

    answer: Name = Field(description="The `key` of one of the question's answers.")
    reason: Reason | None = Field(None, description="Default: the question and its answer.")


@dataclass(slots=True)
class UpgradeChange:
    """A session or an animal that the rules of a new version read otherwise. Null means that it is absent."""

    id: int
    at: datetime
    session_id: int | None
    subject_id: int | None
    text: str
    before: SessionState | AnimalState | None
    after: SessionState | AnimalState | None


@get_list(router, "/questions")
async def list_questions(
    runtime: CurrentRuntime,
    _: Viewer,
    paging: Paged,
    project: str | None = None,
    kind: QuestionKind | None = None,
    subject_id: IdFilter = None,
    session_id: IdFilter = None,
) -> PageResponse[OpenQuestion]:
    """Open questions with their evidence, the urgent first. An answer or a later file settles one."""
    async with runtime.db.read() as connection:
        asked = [
            q
            for q in await load_questions(connection)
            if project in (None, q.project) and kind in (None, q.kind)
        ]
        described = await describe_questions(connection, asked)
    wanted = [
        q for q in described if subject_id in (None, *q.subject_ids) and session_id in (None, *q.session_ids)
    ]
    return await paging.items(
        sorted(wanted, key=lambda q: (not q.urgent, q.project, natural_key(q.text), q.id))
    )


@router.post("/questions/{question_id}/answer", status_code=201)
async def answer_question(
    runtime: CurrentRuntime, actor: Researcher, question_id: Name, given: GivenAnswer
) -> Corrected:
    """Answer a question. The answer is a correction, and undoing that opens the question again."""
    in_words: list[str] = []
    detail = {"question": question_id, "answered": in_words, **given.model_dump(exclude_unset=True)}
    async with audited(runtime, WRITER, actor.name, "answer question", **detail) as connection:
        if not (asked := await load_questions(connection, questions.c.id == question_id)):
            raise HTTPException(404, "There is no such open question. It may have been settled meanwhile.")
        with seeing(EVERYTHING):  # An answer's statement is stored, so it must not be a masked one.
            asked = await load_questions(connection, questions.c.id == question_id)
        answers = {answer.key: answer for answer in asked[0].answers}
        if (answer := answers.get(given.answer)) is None:
            raise RiglineError(f"The answer must be one of {', '.join(map(repr, answers))}.")
        [question] = await describe_questions(connection, asked)
        in_words.append(f"{question.text} {answer.text}")
        said: JsonObject = {"question": question.text, "answer": answer.text}
        amended = [Amended(each, None, None, said) for each in question.session_ids]
        amended += [Amended(None, each, None, said) for each in question.subject_ids]
        reason = given.reason or in_words[0]
        correction = Correction("answer", reason, await _statements(connection, answer.statement), amended)
        correction_id, effects = await record_correction(
            runtime, connection, correction, actor.name, runtime.now()
        )
    announce(runtime)
    return Corrected(correction_id, effects.preview())


async def _statements(connection: AsyncConnection, answer: Statement) -> list[Statement]:
    """An answer that makes two animals one is a merge like any other."""
    if not isinstance(answer, Rename):
        return [answer]
    named = [AnimalEntry(project=answer.project, name=name) for name in (answer.animal, answer.to)]
    pair = [await find_animal(connection, n) for n in dict.fromkeys(await ids_of(connection, named)) if n]
    return [answer, *await prepare_merge(connection, *pair)] if len(pair) == 2 else [answer]


@get_list(router, "/upgrade-changes")
async def list_upgrade_changes(
    runtime: CurrentRuntime, _: Viewer, paging: Paged
) -> PageResponse[UpgradeChange]:
    """The animals and sessions whose name, day number, start or status changed when Rigline was upgraded."""
    query = select_as(UpgradeChange, upgrade_changes)
    return await paging.rows(runtime.db, query.order_by(upgrade_changes.c.id))
