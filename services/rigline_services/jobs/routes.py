"""The routes that every kind of job has."""

import asyncio
from dataclasses import dataclass
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query, Response
from sqlalchemy import select

from rigline.runs.compare import InputChanges
from rigline_services.jobs.blinded import blind_sight
from rigline_services.jobs.freezing import freeze
from rigline_services.jobs.history import changes_since
from rigline_services.jobs.kind import JobKind
from rigline_services.jobs.lookup import Job, describe_job, job_table, when_finished
from rigline_services.jobs.nightly import changed_cohorts, enqueue_cohorts
from rigline_services.jobs.rows import JobState, ListedJob, job_by_id
from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.audit import audit_projects, audited
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.paging import (
    FreeText,
    Id,
    Paged,
    PageResponse,
    TableRow,
    get_list,
    get_or_404,
    matching,
    value_or_404,
)
from rigline_services.platform.rows import select_as
from rigline_services.read_models.studies import StudyRequest
from rigline_services.schema.jobs import UNFINISHED
from rigline_services.sight import seeing

Wait = Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job to finish.")]
Early = Annotated[bool, Query(description="Stop waiting as soon as a report has its opening.")]


@dataclass(frozen=True)
class StartedJobs:
    """The ids of the jobs that a request has queued."""

    jobs: list[int]


def job_routes(kind: JobKind, path: str) -> APIRouter:
    """Return the routes that list, show, cancel and freeze jobs."""
    router, jobs, frozen = APIRouter(prefix=path), kind.tables.jobs, kind.tables.frozen

    @get_list(router, "")
    async def list_jobs(
        runtime: CurrentRuntime,
        _: Viewer,
        paging: Paged,
        paradigm: str | None = None,
        project: str | None = None,
        cohort: str | None = None,
        state: JobState | None = None,
        night: date | None = None,
        only_frozen: bool = False,
    ) -> PageResponse[ListedJob]:
        """Newest first."""
        job = jobs.c
        wanted = matching(
            (job.paradigm, paradigm),
            (job.project, project),
            (job.cohort, cohort),
            (job.state, state),
            (job.night, night),
        )
        query = select_as(ListedJob, jobs, frozen_at=frozen.c.at).join(frozen, isouter=not only_frozen)
        return await paging.rows(runtime.db, query.where(*wanted).order_by(job.id.desc()))

    @router.get("/{job_id}")
    async def get_job(
        runtime: CurrentRuntime, _: Viewer, job_id: Id, wait: Wait = 0, early: Early = False
    ) -> Job:
        """One job, with its progress or its outputs."""
        return await when_finished(runtime, kind, job_id, wait, early=early)

    @router.get("/{job_id}/changes")
    async def get_changes(runtime: CurrentRuntime, _: Viewer, job_id: Id) -> InputChanges:
        """How a finished job's inputs would differ now. Both lists are empty while it is up to date."""
        return await changes_since(runtime, kind, job_id)

    @router.post("/{job_id}/cancel", status_code=202)
    async def cancel_job(runtime: CurrentRuntime, actor: Researcher, job_id: Id, wait: Wait = 0) -> Job:
        """Stop a job that is queued or running."""
        async with audited(
            runtime, kind.service, actor.name, f"cancel {kind.service}", id=job_id
        ) as connection:
            this, job = (
                jobs.c.id == job_id,
                await get_or_404(connection, job_by_id(kind.tables, job_id), "job"),
            )
            audit_projects(job.project)
            if job.state not in UNFINISHED:
                raise HTTPException(409, "That job has already finished.")
            await connection.execute(jobs.update().where(this).values(cancel=True))
            await connection.execute(
                jobs.update()
                .where(this, jobs.c.state == "queued")
                .values(state="cancelled", finished_at=runtime.now())
            )
        runtime.changes.announce(kind.service)
        return await when_finished(runtime, kind, job_id, wait)

    @router.post("/{job_id}/freeze")
    async def freeze_job(
        runtime: CurrentRuntime,
        actor: Researcher,
        job_id: Id,
        note: Annotated[FreeText | None, Body(embed=True)] = None,
    ) -> Job:
        """Keep a finished job for good. From then on it says which of its inputs have changed."""
        await freeze(runtime, kind, job_id, actor.name, note)
        return await describe_job(runtime, kind, job_id)

    return router


def nightly_routes(kind: JobKind, path: str) -> APIRouter:
    """Return the further routes of jobs that run each night and give tables."""
    router = APIRouter()

    @router.post(path, status_code=202)
    async def start_job(
        runtime: CurrentRuntime, actor: Researcher, request: StudyRequest, wait: Wait = 0
    ) -> Job:
        """Start a job. It survives a restart."""
        await asyncio.to_thread(request.check)
        await kind.require_work(runtime.db, request)
        asked = request.model_dump(mode="json", exclude_defaults=True)
        async with audited(runtime, kind.service, actor.name, f"start {kind.service}", **asked) as connection:
            job_id = await kind.enqueue(connection, request, actor.name, runtime.now())
        runtime.changes.announce(kind.service)
        return await when_finished(runtime, kind, job_id, wait)

    @router.get(path + "/{job_id}/bundle", response_class=Response)
    async def get_bundle(runtime: CurrentRuntime, _: Viewer, job_id: Id) -> Response:
        """A frozen job with its events and settings, for `rigline reproduce`."""
        frozen = kind.tables.frozen.c
        query = select(frozen.bundle).where(frozen.job_id == job_id)
        bundle = await value_or_404(runtime.db, query, "frozen job. A job has a bundle once it is frozen")
        headers = {"Content-Disposition": f'attachment; filename="{kind.service}-{job_id}.zip"'}
        return Response(bundle, headers=headers, media_type="application/zip")

    @get_list(router, path + "/{job_id}/tables/{name}")
    async def get_table(
        runtime: CurrentRuntime, _: Viewer, paging: Paged, job_id: Id, name: str
    ) -> PageResponse[TableRow]:
        """One of a finished job's tables, by the part of its output's name after the slash."""
        return await paging.frame(await job_table(runtime, kind, job_id, name))

    @router.post("/refresh", status_code=202)
    async def refresh(runtime: CurrentRuntime, actor: Researcher) -> StartedJobs:
        """Do now what the night would: start a job for each cohort whose inputs have changed."""
        return StartedJobs(await refresh_cohorts(runtime, kind, actor.name))

    return router


async def refresh_cohorts(runtime: Runtime, kind: JobKind, actor: str) -> list[int]:
    """Queue a job for each cohort whose inputs have changed, and return their ids."""
    with seeing(await blind_sight(runtime.db)):
        requests, today = await changed_cohorts(runtime, kind), runtime.local_now().date()
        async with audited(runtime, kind.service, actor, f"refresh {kind.service}") as connection:
            ids = await enqueue_cohorts(connection, kind, requests, actor, runtime.now(), today)
    runtime.changes.announce(kind.service)
    return ids
