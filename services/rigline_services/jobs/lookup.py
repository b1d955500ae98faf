"""Looking up a job: its state, its outputs and, if it is frozen, what has changed since."""

import asyncio
from datetime import date, datetime

import polars as pl
from fastapi import HTTPException
from pydantic import BaseModel
from sqlalchemy import select

from rigline.errors import suggest
from rigline.runs.compare import InputChanges
from rigline_services.jobs.history import changes_since
from rigline_services.jobs.kind import JobKind
from rigline_services.jobs.rows import JobProgress, JobState, Provenance, job_by_id
from rigline_services.platform.changes import wait_for
from rigline_services.platform.context import Runtime
from rigline_services.platform.paging import get_or_404, value_or_404
from rigline_services.platform.rows import JsonObject, values_of
from rigline_services.schema.jobs import UNFINISHED


class Frozen(BaseModel):
    """Who froze a job, and how its inputs have changed since."""

    actor: str
    at: datetime
    note: str | None
    outdated: bool
    """Whether the same request would now have other inputs. The job's own results never change."""
    changes: InputChanges


class Job(BaseModel):
    """A classification run, a fit or a report. `outputs` names its tables or files."""

    id: int
    state: JobState
    request: JsonObject
    progress: JobProgress | None
    error: str | None
    inputs: str | None
    provenance: Provenance | None
    outputs: list[str]
    night: date | None
    actor: str
    created_at: datetime
    finished_at: datetime | None
    frozen: Frozen | None


async def job_table(runtime: Runtime, kind: JobKind, job_id: int, name: str) -> pl.DataFrame:
    """Return one of a finished job's tables, by the part of its output's name after the slash."""
    job = await get_or_404(runtime.db, job_by_id(kind.tables, job_id), "job")
    if job.state != "done":
        raise HTTPException(409, f"The job is {job.state}. {job.error or ''}".strip())
    # An extra's table replaces the fit's of the same name, as it does in a report.
    outputs = sorted(await _output_names(runtime, kind, job_id), key=lambda o: not o.startswith("fit/"))
    by_table = {output.partition("/")[2]: output for output in outputs}
    if name not in by_table:
        raise HTTPException(404, f"The job has no table {name!r}. {suggest(name, by_table)}")
    return pl.read_parquet(await job_output(runtime, kind, job_id, by_table[name]))


async def job_output(runtime: Runtime, kind: JobKind, job_id: int, name: str) -> bytes:
    """Return one of a job's outputs as it is stored, or answer 404."""
    output = kind.tables.outputs.c
    query = select(output.content).where(output.job_id == job_id, output.name == name)
    return bytes(await value_or_404(runtime.db, query, "output"))


async def _output_names(runtime: Runtime, kind: JobKind, job_id: int) -> list[str]:
    output = kind.tables.outputs.c
    rows = await runtime.db.rows(select(output.name).where(output.job_id == job_id).order_by(output.name))
    return [row.name for row in rows]


async def describe_job(runtime: Runtime, kind: JobKind, job_id: int) -> Job:
    """Return a job as the API shows it, or answer 404."""
    pin, frozen = kind.tables.frozen.c, None
    job = await get_or_404(runtime.db, job_by_id(kind.tables, job_id), "job")
    if row := await runtime.db.row(select(pin.actor, pin.at, pin.note).where(pin.job_id == job_id)):
        changes = await changes_since(runtime, kind, job_id)
        frozen = Frozen(**row._asdict(), outdated=bool(changes.sessions or changes.settings), changes=changes)
    return Job(**values_of(job), outputs=await _output_names(runtime, kind, job_id), frozen=frozen)


async def when_finished(
    runtime: Runtime, kind: JobKind, job_id: int, seconds: float, *, early: bool = False
) -> Job:
    """Return a job once it has ended, or as it stands after `seconds`. With `early`, a first part will do."""
    deadline = asyncio.get_running_loop().time() + seconds
    with runtime.changes.listen(kind.service) as changed:
        while True:
            job = await describe_job(runtime, kind, job_id)
            left = deadline - asyncio.get_running_loop().time()
            if job.state not in UNFINISHED or (early and job.provenance) or left <= 0:
                return job
            await wait_for(changed, min(left, 1))
