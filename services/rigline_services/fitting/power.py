"""Planning an experiment from stored sessions, as `rigline power` does from files."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from rigline.analysis.stages import fit_study
from rigline.paradigms import PARADIGMS
from rigline.power import PowerAnalysis, PowerRequest, power
from rigline.progress import quietly
from rigline_services.fitting.queue import WorkerQueue
from rigline_services.fitting.selection import SessionSelection, load_now
from rigline_services.jobs.computing import study_of
from rigline_services.platform.access import Viewer
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.downloads import archive_response
from rigline_services.platform.paging import Name
from rigline_services.platform.workers import Workers
from rigline_services.read_models.studies import StudyData, StudyRequest
from rigline_services.sight import current_sight

_LATEST: dict[tuple[str, str, PowerRequest], PowerAnalysis] = {}


class PlannedExperiment(SessionSelection, PowerRequest):
    """The pilot's sessions and design, and the effect to detect."""

    block: int = Field(1, ge=1, le=1000, description="Sessions to a block.")
    between: list[Name] = Field([], max_length=10, description="Factors that differ between animals.")
    within: list[Name] = Field([], max_length=10, description="Factors that differ between sessions.")


@dataclass(slots=True)
class PowerPoint:
    """The power with this many `animals` in each group, and its 95% interval."""

    animals: int
    total: int
    power: float
    low: float
    high: float
    untested: float
    """The share of runs with too few values for a test."""


@dataclass(slots=True)
class PowerEstimate:
    """`needed` animals in each group reach the target. It is null if the most that were simulated do not."""

    measure: str
    needed: int | None
    question: str
    answer: str
    paragraph: str
    """For an ethics application."""
    cautions: list[str]
    curve: list[PowerPoint]


def power_routes(worker: Workers) -> APIRouter:
    """Return the routes that estimate power."""
    router, queue = (
        APIRouter(prefix="/power"),
        WorkerQueue(worker, "Use fewer runs or animals, or longer blocks."),
    )

    @router.get("")
    async def estimate_power(
        runtime: CurrentRuntime, _: Viewer, asked: Annotated[PlannedExperiment, Query()]
    ) -> PowerEstimate:
        """Simulate a planned experiment from what is stored now. It can take a minute."""
        request = _checked(asked)
        async with queue.turn():
            return await queue.run(_estimate, await _pilot(runtime, asked), request)

    @router.get("/archive", response_class=Response)
    async def get_power_archive(
        runtime: CurrentRuntime, _: Viewer, asked: Annotated[PlannedExperiment, Query()]
    ) -> Response:
        """All the files that `rigline power` writes, zipped."""
        request = _checked(asked)
        async with queue.turn():
            files = await queue.run(_files, await _pilot(runtime, asked), request)
        return await archive_response("power.zip", files)

    return router


def _checked(asked: PlannedExperiment) -> PowerRequest:
    return PowerRequest.checked(**asked.model_dump(include=set(PowerRequest.model_fields)))


async def _pilot(runtime: Runtime, asked: PlannedExperiment) -> StudyData:
    current_sight().require(asked.project)
    return await load_now(runtime, StudyRequest(**asked.model_dump(exclude=set(PowerRequest.model_fields))))


def _estimate(data: StudyData, request: PowerRequest) -> PowerEstimate:
    found = _analyse(data, request)
    return PowerEstimate(
        found.measure,
        found.needed,
        found.question,
        found.answer,
        found.paragraph,
        cautions=[*found.cautions, *found.pilot.notices],
        curve=[PowerPoint(*row) for row in found.curve.rows()],
    )


def _files(data: StudyData, request: PowerRequest) -> dict[str, bytes]:
    return _analyse(data, request).files()


def _analyse(data: StudyData, request: PowerRequest) -> PowerAnalysis:
    """The worker keeps its latest result, as a page asks for the files of what it has just shown."""
    study = study_of(data)
    if (key := (data.fingerprint, study.fingerprint, request)) not in _LATEST:
        fitted, _ = fit_study(PARADIGMS.get(study.paradigm), study, (), quietly, {})
        _LATEST.clear()
        _LATEST[key] = power(fitted, **request.model_dump())
    return _LATEST[key]
