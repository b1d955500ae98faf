"""Routes for a mixed model of a study's sessions or trials. Each fits afresh, and stores nothing."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from rigline.stats.mixed import Family, parse_formula
from rigline.stats.mixed.syntax import MAX_LENGTH
from rigline_services.fitting.model_results import FittedModel, describe_model, model_columns, model_files
from rigline_services.fitting.queue import WorkerQueue
from rigline_services.fitting.selection import SessionSelection, load_now
from rigline_services.platform.access import Viewer
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.downloads import archive_response, report_file_response
from rigline_services.platform.paging import Name
from rigline_services.platform.workers import Workers
from rigline_services.read_models.studies import (
    StudyData,
    StudyRequest,
)

_Result = TypeVar("_Result")
_Fit = Callable[[StudyData, str, Family, str | None], _Result]


class ModelSelection(SessionSelection):
    """The sessions that a model is of."""

    labels: list[Name] = Field([], max_length=10, description="Classes of animals to add as columns.")


class ModelRequest(ModelSelection):
    """A mixed model of some sessions."""

    formula: str = Field(max_length=MAX_LENGTH, description="In lme4's notation.")
    family: Family = "normal"
    rows: Literal["sessions", "trials", "subjects"] | None = Field(
        None, description="Default: the first of these that has the response."
    )


def model_routes(worker: Workers) -> APIRouter:
    """Return the routes that fit a mixed model."""
    router, queue = APIRouter(prefix="/model"), WorkerQueue(worker, "Use fewer sessions or terms.")

    async def fit(runtime: Runtime, asked: ModelRequest, work: _Fit[_Result]) -> _Result:
        parse_formula(asked.formula)
        async with queue.turn():
            data = await _load(runtime, asked)
            return await queue.run(work, data, asked.formula, asked.family, asked.rows)

    @router.get("")
    async def fit_model(
        runtime: CurrentRuntime, _: Viewer, asked: Annotated[ModelRequest, Query()]
    ) -> FittedModel:
        """Fit a mixed model to what is stored now."""
        return await fit(runtime, asked, describe_model)

    @router.get("/columns")
    async def list_model_columns(
        runtime: CurrentRuntime, _: Viewer, asked: Annotated[ModelSelection, Query()]
    ) -> dict[str, list[str]]:
        """The columns that a formula can use, for each choice of `rows`."""
        async with queue.turn():
            return await queue.run(model_columns, await _load(runtime, asked))

    @router.get("/files/{path:path}", response_class=Response)
    async def get_model_file(
        runtime: CurrentRuntime, _: Viewer, path: str, asked: Annotated[ModelRequest, Query()]
    ) -> Response:
        """`report.html`, a table such as `tests.csv`, or a figure such as `figures/model.svg`."""
        files = await fit(runtime, asked, model_files)
        if path not in files:
            raise HTTPException(404, f"The model has no such file. It has: {', '.join(files)}.")
        return report_file_response(path, files[path])

    @router.get("/archive", response_class=Response)
    async def get_model_archive(
        runtime: CurrentRuntime, _: Viewer, asked: Annotated[ModelRequest, Query()]
    ) -> Response:
        """All the files that `rigline model` writes, zipped."""
        return await archive_response("model.zip", await fit(runtime, asked, model_files))

    return router


async def _load(runtime: Runtime, asked: ModelSelection) -> StudyData:
    selection = asked.model_dump(include=set(SessionSelection.model_fields))
    return await load_now(runtime, StudyRequest(**selection, between=tuple(asked.labels)))
