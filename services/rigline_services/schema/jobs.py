"""Classification runs, fits and reports are all jobs. Each service has its own tables of one shape."""

from dataclasses import dataclass

from sqlalchemy import JSON, Boolean, Column, Date, ForeignKey, Index, Integer, LargeBinary, Table

from rigline_services.schema.columns import METADATA, Moment, Text, serial_id
from rigline_services.schema.masked import Named, Prose

UNFINISHED = ("queued", "running")
"""The states of a job that has yet to end."""


@dataclass(frozen=True)
class JobTables:
    """One service's jobs, with their outputs, inputs and freezes, and the nights that it has begun."""

    service: str
    jobs: Table
    outputs: Table
    nights: Table
    inputs: Table
    frozen: Table


def job_tables(service: str) -> JobTables:
    """Declare a service's tables of jobs."""
    jobs = Table(
        f"{service}_jobs",
        METADATA,
        serial_id(),
        Column("paradigm", Text, nullable=False),
        Column("project", Text, nullable=False),
        Column("cohort", Named, doc="Its real name. The request of a blind job may have its alias."),
        Column("request", JSON, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("cancel", Boolean, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("progress", JSON),
        Column("error", Prose),
        Column("inputs", Text, index=True, doc="A fingerprint of its data, settings and code."),
        Column("provenance", JSON),
        Column("night", Date),
        Column("actor", Text, nullable=False),
        Column("created_at", Moment, nullable=False),
        Column("finished_at", Moment),
        Column(
            "blinding", Integer, doc="The version of its project's settings whose codes it was made from."
        ),
        Index(f"{service}_jobs_by_scope", "paradigm", "project", "cohort"),
    )
    outputs = Table(
        f"{service}_outputs",
        METADATA,
        Column("job_id", ForeignKey(jobs.c.id), primary_key=True),
        Column("name", Text, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
    nights = Table(f"{service}_nights", METADATA, Column("night", Date, primary_key=True))
    inputs = Table(
        f"{service}_inputs",
        METADATA,
        Column("job_id", ForeignKey(jobs.c.id), primary_key=True),
        Column("content", LargeBinary, nullable=False, doc="Its `RunInputs`, as JSON under zstd."),
    )
    frozen = Table(
        f"{service}_frozen",
        METADATA,
        Column("job_id", ForeignKey(jobs.c.id), primary_key=True),
        Column("actor", Text, nullable=False),
        Column("at", Moment, nullable=False),
        Column("note", Prose),
        Column("bundle", LargeBinary),
    )
    return JobTables(service, jobs, outputs, nights, inputs, frozen)
