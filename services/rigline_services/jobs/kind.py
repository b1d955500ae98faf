"""What one service's jobs do."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.progress import Progress
from rigline_services.jobs.computing import Outputs
from rigline_services.jobs.rows import Provenance
from rigline_services.platform.audit import audit_projects
from rigline_services.platform.database import Database, insert_one
from rigline_services.read_models.studies import StudyData, StudyRequest, present_inputs
from rigline_services.read_models.tasks import require_one_task
from rigline_services.schema.jobs import JobTables
from rigline_services.sight import current_sight

REBUILD = "rigline rebuild"
"""The actor of jobs that must reuse no earlier result."""


@dataclass(frozen=True)
class JobResult:
    """What a job's computation gives."""

    outputs: Outputs
    provenance: Provenance


Compute = Callable[[StudyData, Progress], JobResult]


@dataclass(frozen=True)
class JobKind:
    """One service's kind of job: its tables, and how a job is checked, computed and stored."""

    tables: JobTables
    compute: Compute
    """Runs in a worker, so it is a module's function."""
    check: Callable[[StudyRequest], None] = lambda _: None
    """Raises `RiglineError` for a request that this service has nothing to do for."""
    on_done: Callable[[AsyncConnection, int, StudyData, JobResult], Awaitable[None]] | None = None
    """Writes more in the transaction that finishes the job."""
    bundled_as: Literal["classification", "fitting"] | None = None
    """What the bundle of a frozen job says it is. A report has no bundle."""
    check_settings: Callable[[StudyRequest, Mapping[str, object]], None] | None = None
    """Raises `RiglineError` if the task settings of the request's sessions leave nothing to do."""
    first_part: Callable[[StudyData], Compute | None] = lambda _: None
    """Gives what computes a part of the result that can be shown while the job runs, if there is one."""

    @property
    def service(self) -> str:
        """The name of the service that runs these jobs."""
        return self.tables.service

    async def require_work(self, db: Database, request: StudyRequest) -> None:
        """Raise `RiglineError` if a job would have nothing to do.

        While sessions wait to be measured their settings are not known, so the request passes.
        """
        current_sight().require(request.project)
        self.check(request)
        async with db.read() as connection:
            await require_one_task(connection, request.chosen())
        if self.check_settings:
            async with db.read() as connection:
                inputs, waiting = await present_inputs(connection, request)
            if not waiting and (usual := inputs.usual_settings()[0]):
                self.check_settings(request, usual | request.settings)

    async def enqueue(
        self,
        connection: AsyncConnection,
        request: StudyRequest,
        actor: str,
        now: datetime,
        night: date | None = None,
    ) -> int:
        """Queue a job and return its id. `night` is set for a job of the nightly run.

        If the present sight is blind in the project, the job will be made from codes.
        """
        current_sight().require(request.project)
        audit_projects(request.project)
        blinding = current_sight().blinding_of(request.project)
        return await insert_one(
            connection,
            self.tables.jobs,
            **request.model_dump(include={"paradigm", "project"}),
            cohort=current_sight().with_real_names(request.cohort),
            request=request.model_dump(mode="json"),
            state="queued",
            cancel=False,
            attempts=0,
            night=night,
            blinding=blinding and blinding.version,
            actor=actor,
            created_at=now,
        )
