"""A job as it is stored and listed."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from rigline_services.platform.rows import JsonObject, RowQuery, select_as
from rigline_services.schema.jobs import JobTables

JobState = Literal["queued", "running", "done", "failed", "cancelled"]


class JobProgress(TypedDict):
    """What a job is doing, and how many of that stage's steps are done."""

    stage: str
    done: int
    total: int


class ReportFigure(TypedDict):
    """A figure of a report. Its files' names begin with `stem`."""

    stem: str
    title: str
    caption: str
    section: NotRequired[str]


class ReportOpening(TypedDict):
    """A report's first screen. `figures` holds the stems of the figures on it."""

    question: str
    answer: list[str]
    cautions: list[str]
    figures: list[str]


@with_config(ConfigDict(extra="allow"))
class Provenance(TypedDict):
    """What a finished job was made from. Only a report has `opening`, `results` and `figures`.

    A report that is still running may already have its `opening`, with the figures on it.
    """

    animals: int
    sessions: int
    settings: JsonObject
    fingerprint: str
    reference: str | None
    notices: list[str]
    left_out: list[JsonObject]
    opening: NotRequired[ReportOpening | None]
    results: NotRequired[list[str]]
    figures: NotRequired[list[ReportFigure]]
    blinding: NotRequired[list[str]]
    code: NotRequired[str]


@dataclass(slots=True)
class _JobFields:
    id: int
    paradigm: str
    project: str
    cohort: str | None
    request: JsonObject
    state: JobState
    progress: JobProgress | None
    error: str | None
    inputs: str | None
    night: date | None
    actor: str
    created_at: datetime
    finished_at: datetime | None


@dataclass(slots=True)
class ListedJob(_JobFields):
    """A job in a list. `inputs` is a fingerprint of its data, settings and code."""

    frozen_at: datetime | None


@dataclass(slots=True)
class StoredJob(_JobFields):
    """A job's whole row. `attempts` counts the times that its worker died."""

    cancel: bool
    attempts: int
    provenance: Provenance | None
    blinding: int | None


def stored_jobs(tables: JobTables) -> RowQuery[StoredJob]:
    """Return the query for all of one service's jobs."""
    return select_as(StoredJob, tables.jobs)


def job_by_id(tables: JobTables, job_id: int) -> RowQuery[StoredJob]:
    """Return the query for one job."""
    return stored_jobs(tables).where(tables.jobs.c.id == job_id)
