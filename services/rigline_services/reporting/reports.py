"""Reports on stored sessions: the same files that `rigline analyze` writes."""

import asyncio

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy import select

from rigline_services.jobs.kind import JobKind
from rigline_services.jobs.lookup import Job, job_output, when_finished
from rigline_services.jobs.routes import Early, Wait
from rigline_services.platform.access import Viewer
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.downloads import archive_response, report_file_response
from rigline_services.platform.paging import Id
from rigline_services.read_models.studies import StudyRequest
from rigline_services.reporting.composing import first_part, whole_report
from rigline_services.reporting.requests import find_or_start
from rigline_services.reporting.retention import drop_old_reports
from rigline_services.schema.reporting.reports import REPORTS

router = APIRouter(prefix="/reports")


REPORTING = JobKind(REPORTS, whole_report, on_done=drop_old_reports, first_part=first_part)


@router.post("", status_code=202)
async def request_report(
    runtime: CurrentRuntime, actor: Viewer, request: StudyRequest, wait: Wait = 0, early: Early = False
) -> Job:
    """The report on what is stored now: at once if it was made before. Extras need a researcher."""
    await asyncio.to_thread(request.check)
    job_id = await find_or_start(runtime, REPORTING, actor, request)
    return await when_finished(runtime, REPORTING, job_id, wait, early=early)


@router.get("/{job_id}/files/{path:path}", response_class=Response)
async def get_report_file(runtime: CurrentRuntime, _: Viewer, job_id: Id, path: str) -> Response:
    """`report.html`, a table such as `sessions.csv`, or a figure: any of the report's `outputs`."""
    content = await job_output(runtime, REPORTING, job_id, path)
    return report_file_response(path, content)


@router.get("/{job_id}/archive", response_class=Response)
async def get_report_archive(runtime: CurrentRuntime, _: Viewer, job_id: Id) -> Response:
    """All of a report's files, zipped."""
    done = select(REPORTS.jobs.c.id).where(REPORTS.jobs.c.id == job_id, REPORTS.jobs.c.state == "done")
    rows = await runtime.db.rows(select(REPORTS.outputs).where(REPORTS.outputs.c.job_id.in_(done)))
    if not rows:
        raise HTTPException(404, "There is no such finished report.")
    return await archive_response(f"report-{job_id}.zip", {row.name: row.content for row in rows})
