"""Running jobs in worker processes. A job whose process died has no claim on it, and is taken up again."""

import asyncio
import multiprocessing
import time
from multiprocessing.connection import Connection

from prometheus_client import Gauge
from sqlalchemy import Update, null, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.runs.inputs import code_of
from rigline_services.jobs.blinded import sight_of_job
from rigline_services.jobs.computing import Outputs
from rigline_services.jobs.history import pack_inputs
from rigline_services.jobs.kind import REBUILD, Compute, JobKind, JobResult
from rigline_services.jobs.rows import StoredJob, stored_jobs
from rigline_services.platform.context import Runtime
from rigline_services.platform.database import DATABASE_DOWN, insert_rows
from rigline_services.platform.failures import FAILURES, explain
from rigline_services.platform.service import Loop, sweep
from rigline_services.platform.workers import Threads, WorkerDiedError, Workers
from rigline_services.read_models.blinding_methods import blinding_methods
from rigline_services.read_models.jobs import load_fit_outputs
from rigline_services.read_models.studies import NotMeasuredYetError, StudyData, StudyRequest, load_study_data
from rigline_services.schema.jobs import UNFINISHED
from rigline_services.sight import seeing

_AT_ONCE = 2
_ATTEMPTS = 3
_POLL_SECONDS = 0.3
_AGE = Gauge("rigline_oldest_job_seconds", "The age of the oldest unfinished job.", ["service"])


class _CancelledError(Exception):
    pass


def job_loops(runtime: Runtime, kind: JobKind, *, in_process: bool = False) -> dict[str, Loop]:
    """Return the loops that run a service's jobs.

    Each job has a worker to itself, so a long job delays no measures, and cancelling ends only that job.
    `in_process` does without workers, which only a command that serves nothing else should.
    """
    runner = _Runner(kind, [Threads(1) if in_process else runtime.new_workers(1) for _ in range(_AT_ONCE)])
    return {
        f"jobs {n + 1}": sweep(runtime, runner.run_one, kind.service, "measures") for n in range(_AT_ONCE)
    }


class _Runner:
    def __init__(self, kind: JobKind, workers: list[Workers]) -> None:
        self._kind, self._idle, self._jobs = kind, workers, kind.tables.jobs

    async def run_one(self, runtime: Runtime) -> bool:
        """Work on the next job, and return whether there was one. People's requests go before the night's."""
        job = self._jobs.c
        unfinished = stored_jobs(self._kind.tables).where(job.state.in_(UNFINISHED))
        waiting = await unfinished.order_by(job.night.is_not(None), job.id).all(runtime.db)
        ages = ((runtime.now() - row.created_at).total_seconds() for row in waiting)
        _AGE.labels(self._kind.service).set(max(ages, default=0))
        for candidate in waiting:
            async with runtime.db.claim(f"{self._kind.service} {candidate.id}") as mine:
                still = mine and await unfinished.where(job.id == candidate.id).first(runtime.db)
                if still and await self._attempt(runtime, still):
                    runtime.changes.announce(self._kind.service)
                    return True
        return False

    async def _attempt(self, runtime: Runtime, job: StoredJob) -> bool:
        try:
            if job.cancel:
                raise _CancelledError
            data = await self._load(runtime, job)
            await self._update(
                runtime, job, state="running", progress=None, provenance=null(), inputs=data.fingerprint
            )
            await self._work(runtime, job, data)
        except NotMeasuredYetError as error:
            if job.progress != (progress := {"stage": str(error), "done": 0, "total": 0}):
                # A first part from before a restart was made of other inputs.
                await self._update(runtime, job, progress=progress, provenance=null())
            return False
        except _CancelledError:
            await self._end(runtime, job, state="cancelled")
        except DATABASE_DOWN:
            raise
        except FAILURES as error:
            # Left unfinished, a job that cannot even be loaded would stand for ever before all the others.
            if isinstance(error, WorkerDiedError) and job.attempts + 1 < _ATTEMPTS:
                await self._update(runtime, job, attempts=job.attempts + 1)
            else:
                cause = explain(error, f"A job on {job.paradigm}")
                await self._end(runtime, job, state="failed", error=cause)
        return True

    async def _load(self, runtime: Runtime, job: StoredJob) -> StudyData:
        async with runtime.db.read() as connection:
            with seeing(await sight_of_job(connection, job)):
                data = await load_study_data(connection, StudyRequest.model_validate(job.request))
                data.blinding = await blinding_methods(connection, job.project, runtime.settings.time_zone)
            if job.actor != REBUILD:
                data.earlier_fits = await load_fit_outputs(connection, data.fingerprint)
        return data

    async def _work(self, runtime: Runtime, job: StoredJob, data: StudyData) -> None:
        # The worker that was used last is the likeliest to be running still, with its libraries loaded.
        worker = self._idle.pop()
        try:
            if job.actor != REBUILD and (first_part := self._kind.first_part(data)):
                part, _ = await self._compute(runtime, job, data, worker, first_part)
                async with runtime.db.write(self._kind.service) as connection:
                    await self._store(connection, job, part.outputs, provenance=part.provenance)
                runtime.changes.announce(self._kind.service)
            done, inputs = await self._compute(runtime, job, data, worker, self._kind.compute)
        finally:
            self._idle.append(worker)
        await self._finish(runtime, job, data, done, inputs)

    async def _compute(
        self, runtime: Runtime, job: StoredJob, data: StudyData, worker: Workers, compute: Compute
    ) -> tuple[JobResult, bytes]:
        reports, reporter = multiprocessing.Pipe(duplex=False)
        work = asyncio.ensure_future(worker.run(_compute, compute, data, reporter))
        try:
            while not (await asyncio.wait([work], timeout=_POLL_SECONDS))[0]:
                progress = None
                while reports.poll():
                    progress = reports.recv()
                if progress:
                    await self._update(runtime, job, progress=progress)
                if await runtime.db.row(
                    select(self._jobs.c.id).where(self._jobs.c.id == job.id, self._jobs.c.cancel)
                ):
                    raise _CancelledError
            return work.result()
        finally:
            if work.cancel():
                worker.close()
            # The other end closes with its last reference: the pool's thread may still be pickling it.
            reports.close()

    async def _finish(
        self, runtime: Runtime, job: StoredJob, data: StudyData, done: JobResult, inputs: bytes
    ) -> None:
        provenance = {**done.provenance, "code": code_of(job.paradigm)}
        finished = {
            "state": "done",
            "inputs": data.fingerprint,
            "progress": None,
            "finished_at": runtime.now(),
        }
        async with runtime.db.write(self._kind.service) as connection:
            if await self._store(connection, job, done.outputs, provenance=provenance, **finished):
                await insert_rows(
                    connection, self._kind.tables.inputs, [{"job_id": job.id, "content": inputs}]
                )
                if self._kind.on_done:
                    await self._kind.on_done(connection, job.id, data, done)

    async def _end(self, runtime: Runtime, job: StoredJob, **values: object) -> None:
        """End a job without a result, and take back any first part of one."""
        async with runtime.db.write(self._kind.service) as connection:
            await self._store(connection, job, {}, provenance=null(), finished_at=runtime.now(), **values)

    async def _store(
        self, connection: AsyncConnection, job: StoredJob, outputs: Outputs, **values: object
    ) -> bool:
        """Change a job's row and replace its outputs. Return false if it had already finished."""
        if not (await connection.execute(self._changing(job).values(**values))).rowcount:
            return False
        table = self._kind.tables.outputs
        await connection.execute(table.delete().where(table.c.job_id == job.id))
        rows = [{"job_id": job.id, "name": name, "content": content} for name, content in outputs.items()]
        await insert_rows(connection, table, rows)
        return True

    async def _update(self, runtime: Runtime, job: StoredJob, **values: object) -> None:
        async with runtime.db.write(self._kind.service) as connection:
            await connection.execute(self._changing(job).values(**values))

    def _changing(self, job: StoredJob) -> Update:
        """A finished job never changes, even if a replica that lost its claim comes back to it."""
        return self._jobs.update().where(self._jobs.c.id == job.id, self._jobs.c.state.in_(UNFINISHED))


def _compute(compute: Compute, data: StudyData, reporter: Connection) -> tuple[JobResult, bytes]:
    reported_at = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > _POLL_SECONDS:
            reported_at = time.monotonic()
            reporter.send({"stage": stage, "done": int(done), "total": int(total)})

    try:
        with reporter:
            return compute(data, progress), pack_inputs(data.inputs)
    except FAILURES as error:
        raise RiglineError(explain(error, f"A job on {data.request.paradigm}")) from None
