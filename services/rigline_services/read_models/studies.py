"""A request for a study of stored sessions, and the data that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import polars as pl
from pydantic import Field, JsonValue
from sqlalchemy import ColumnElement
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.analysis.profile_set import settings_of
from rigline.analysis.stages import check_extras
from rigline.errors import RiglineError
from rigline.events.statuses import COMPLETE
from rigline.paradigms import PARADIGMS
from rigline.profiles import Profile
from rigline.runs.inputs import RunInputs, RunSession, code_of
from rigline.sessions.facts import DEFAULT_PROJECT
from rigline.study import Design
from rigline.tables.names import factor_name
from rigline_services.platform.paging import IdField, Name
from rigline_services.platform.rows import RowQuery, select_as
from rigline_services.read_models.events import StoredEvents, load_events
from rigline_services.read_models.filters import SessionFilter
from rigline_services.read_models.labels import load_labels, pooled_animals, reference_in_use
from rigline_services.read_models.measures import load_packed_tables
from rigline_services.read_models.results import SessionWithResult, chosen_sessions, sessions_with_results
from rigline_services.read_models.sessions import load_sessions
from rigline_services.read_models.tasks import require_one_task
from rigline_services.schema.views.storage import cohort_members, sessions


class StudyRequest(Design):
    """Which sessions, and what to compare. Any stored label can be a between factor."""

    paradigm: Name
    task: Name | None = Field(None, description="One declared task. Needed if the sessions are of several.")
    project: Name = DEFAULT_PROJECT
    cohort: Name | None = Field(None, description="Default: the whole project.")
    without_cohort: bool = Field(False, description="Only the animals that are in no cohort.")
    subjects: list[Name] = Field([], max_length=5000, description="Only these animals.")
    sessions: list[IdField] = Field([], max_length=5000, description="Only these sessions, by id.")
    phase: Name | None = None
    since: date | None = None
    until: date | None = None
    settings: dict[Name, JsonValue] = Field({}, description="Task settings, over those of the profiles.")
    extras: list[Name] = Field([], max_length=20, description="Slow work that runs only on request.")

    def check(self) -> None:
        """Raise `RiglineError` for an unknown paradigm, extra or setting."""
        paradigm = PARADIGMS.get(self.paradigm)
        check_extras(paradigm, self.extras)
        settings_of(paradigm, Profile(), self.settings)

    def chosen(self) -> list[ColumnElement[bool]]:
        """Return the conditions that its sessions meet."""
        wanted = SessionFilter(**self.model_dump(include=set(SessionFilter.model_fields)))
        return chosen_sessions(wanted, self.sessions, self.subjects, without_cohort=self.without_cohort)

    @property
    def is_plain(self) -> bool:
        """Whether it takes all of a cohort's or project's sessions, with the profiles' settings."""
        scope = {"paradigm", "task", "project", "cohort", "without_cohort"}
        return self.model_dump(exclude_defaults=True).keys() <= scope

    @property
    def design(self) -> Design:
        """The request's design alone, with its factors' names as tables spell them."""
        between, within, pool = (tuple(map(factor_name, f)) for f in (self.between, self.within, self.pool))
        return Design(
            block=self.block, between=between, within=within, pool=pool, every_animal=self.every_animal
        )


@dataclass(slots=True)
class CohortScope:
    """A paradigm or task, and a cohort with sessions of it. `cohort` is None for animals in none."""

    paradigm: str
    task: str | None
    project: str
    cohort: str | None


@dataclass(kw_only=True)
class StudyData:
    """All that a study is made from, as plain values that can go to a worker."""

    request: StudyRequest
    inputs: RunInputs
    fingerprint: str
    pooled: pl.DataFrame | None = None
    tables: dict[int, bytes] = field(default_factory=dict)
    events: dict[int, StoredEvents] = field(default_factory=dict)
    """In place of `tables` when the request has settings of its own, which may change the scoring."""
    earlier_fits: dict[str, bytes] = field(default_factory=dict)
    """Outputs of a fitting job with the same inputs."""
    blinding: list[str] = field(default_factory=list)
    """What a report's methods say of the project's blinding."""


class NotMeasuredYetError(RiglineError):
    """Some of a study's sessions have yet to be measured, so asking again later will help."""


def cohort_scopes() -> RowQuery[CohortScope]:
    """Return the query for every pair of a paradigm and a cohort that a study could be made of, in order."""
    scopes = (
        select_as(CohortScope, sessions, cohort_members)
        .outerjoin_from(sessions, cohort_members, cohort_members.c.subject_id == sessions.c.subject_id)
        .where(sessions.c.status == COMPLETE)
        .distinct()
    )
    return scopes.order_by(*scopes.selected_columns)


async def present_inputs(connection: AsyncConnection, request: StudyRequest) -> tuple[RunInputs, int]:
    """Return what a request covers now, and how many of its sessions have yet to be measured."""
    rows = await sessions_with_results(request.chosen()).all(connection)
    inputs = RunInputs(
        paradigm=request.paradigm,
        code=code_of(request.paradigm),
        design=request.design.model_dump(mode="json"),
        overrides=request.settings,
        extras=request.extras,
        labels=await _compared_labels(connection, request, rows),
        reference=await reference_in_use(connection, request.paradigm, request.project),
        sessions=[_run_session(row) for row in rows],
    )
    return inputs, sum(row.is_waiting for row in rows)


async def ready_inputs(connection: AsyncConnection, request: StudyRequest) -> RunInputs:
    """Return what a request covers now. Raise if it covers no session, or one that is not measured yet."""
    await require_one_task(connection, request.chosen())
    inputs, waiting = await present_inputs(connection, request)
    if not inputs.sessions:
        raise RiglineError(f"No stored session of {request.paradigm} matches the request.")
    if waiting:
        raise NotMeasuredYetError(f"waiting for {waiting:,} sessions to be measured")
    return inputs


async def load_study_data(connection: AsyncConnection, request: StudyRequest) -> StudyData:
    """Load a study's inputs with its sessions' tables, on a connection from `Database.read`."""
    inputs = await ready_inputs(connection, request)
    data = StudyData(request=request, inputs=inputs, fingerprint=inputs.fingerprint())
    data.pooled = await pooled_animals(connection, inputs.reference)
    ids = [session.key for session in inputs.measured]
    if request.settings:
        stored = await load_sessions(connection, ids)
        data.events = dict(zip((s.id for s in stored), await load_events(connection, stored), strict=True))
    else:
        data.tables = await load_packed_tables(connection, ids)
    return data


def _run_session(row: SessionWithResult) -> RunSession:
    return RunSession(
        key=row.id,
        subject=row.subject or f"unnamed (session {row.id})",
        subject_id=row.subject_id,
        session=row.session,
        status=row.status,
        note=row.note,
        start=row.start,
        rig=row.rig,
        program=row.program,
        phase=row.phase,
        source=row.source,
        factors=row.factors,
        inputs=row.inputs,
        settings=row.settings if row.is_measured else None,
    )


async def _compared_labels(
    connection: AsyncConnection, request: StudyRequest, rows: Sequence[SessionWithResult]
) -> dict[str, dict[str, str | None]]:
    """By animal, the labels from other paradigms that the design uses as factors."""
    names = set(request.design.between) - set(PARADIGMS.get(request.paradigm).labels)
    labels: dict[str, dict[str, str | None]] = {}
    animals = {row.subject_id for row in rows if row.subject_id}
    for label in await load_labels(connection, animals, names, request.cohort):
        labels.setdefault(label.subject, {})[label.name] = label.value
    return labels
