"""Animals' classes, and the pooled reference that classification can use for its cutoffs."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl
from pydantic import BaseModel
from sqlalchemy import ColumnElement, Table, case, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.events.statuses import COMPLETE
from rigline.runs.results import SUBJECTS
from rigline_services.platform.database import rows_among
from rigline_services.platform.paging import IdField, matching
from rigline_services.platform.rows import RowQuery, select_as
from rigline_services.read_models.filters import in_cohort
from rigline_services.schema.views.jobs import (
    cohort_jobs,
    label_history,
    labels,
    pooled_references,
    run_outputs,
)
from rigline_services.schema.views.storage import cohort_members, sessions, subjects
from rigline_services.sight import sees_everything

_label, _subject, _reference = labels.c, subjects.c, pooled_references.c


@dataclass(slots=True)
class Label:
    """An animal's class, such as its phenotype, and the run that gave it. `cohort` is that run's."""

    subject: str
    project: str
    subject_id: int
    name: str
    run_id: int
    value: str | None
    paradigm: str
    cohort: str | None


@dataclass(slots=True)
class LabelChange:
    """A label to which a run gave another value than it had."""

    subject_id: int
    subject: str
    project: str
    run_id: int
    label: str
    before: str
    after: str | None


class LabelFilter(BaseModel):
    """Which labels to list."""

    paradigm: str | None = None
    project: str | None = None
    cohort: str | None = None
    subject_id: IdField | None = None
    name: str | None = None


def present_labels(wanted: LabelFilter, *, preferred: str | None = None) -> RowQuery[Label]:
    """Return the query for the labels that match, by animal.

    A label holds while its animal is in the run's cohort and has a session of the paradigm that counts. Of
    several, that of the cohort asked for or `preferred` wins, then the newest cohort's, then the project's.
    """
    session = sessions.c
    its_sessions = select(session.id).where(
        session.subject_id == _label.subject_id,
        session.paradigm == _label.paradigm,
        session.status == COMPLETE,
    )
    # Given EXISTS, PostgreSQL pairs every animal with every run before it looks for their labels.
    has_run = its_sessions.limit(1).scalar_subquery().is_not(None)
    precedence = case(
        (_label.cohort.is_(None), 2), (_label.cohort == (wanted.cohort or preferred), 0), else_=1
    )
    rank = func.row_number().over(
        partition_by=(_label.subject_id, _label.name), order_by=(precedence, _label.run_id.desc())
    )
    ranked = (
        select(labels, _subject.name.label("subject"), _subject.project, rank.label("rank"))
        .join_from(labels, subjects, _subject.id == _label.subject_id)
        .where(_still_in_cohort(labels), has_run, *in_cohort(_label.subject_id, wanted.cohort))
        .where(*matching((_label.paradigm, wanted.paradigm), (_label.name, wanted.name)))
        .where(*matching((_label.subject_id, wanted.subject_id), (_subject.project, wanted.project)))
        .subquery()
    )
    label = ranked.c
    return (
        select_as(Label, ranked).where(label.rank == 1).order_by(label.subject, label.subject_id, label.name)
    )


def _still_in_cohort(given: Table) -> ColumnElement[bool]:
    """Return the condition that a label's animal is in its run's cohort, if the run had one."""
    member = cohort_members.c
    belongs = select(member.cohort).where(
        member.subject_id == given.c.subject_id, member.cohort == given.c.cohort
    )
    return given.c.cohort.is_(None) | belongs.exists()


async def load_labels(
    connection: AsyncConnection, subject_ids: Collection[int], names: Collection[str], cohort: str | None
) -> list[Label]:
    """Return these animals' present labels of these names, from the runs of `cohort` where it has any."""
    query = present_labels(LabelFilter(), preferred=cohort)
    query = query.where(query.selected_columns.name.in_(names))
    return await query.among(connection, query.selected_columns.subject_id, subject_ids) if names else []


def label_changes(since: datetime, until: datetime) -> RowQuery[LabelChange]:
    """Return the query for the labels that differ at the end of a period from what they were at its start.

    A first label is no change, and nor is a change that was taken back within the period. A cohort's label is
    compared with that cohort's or the project's, never with another cohort's.
    """
    label, job = label_history.c, cohort_jobs.c
    earlier, later = label_history.alias().c, label_history.alias().c
    runs = select(job.id).where(
        job.service == "classification", job.finished_at > since, job.finished_at <= until
    )
    before = (
        select(earlier.value)
        .where(
            earlier.subject_id == label.subject_id, earlier.name == label.name, earlier.run_id < label.run_id
        )
        .where(earlier.cohort.is_(None) | (earlier.cohort == label.cohort), earlier.run_id.not_in(runs))
        .order_by(earlier.run_id.desc())
        .limit(1)
        .scalar_subquery()
    )
    replaced = select(later.run_id).where(
        later.subject_id == label.subject_id,
        later.name == label.name,
        later.cohort.is_not_distinct_from(label.cohort),
        later.run_id > label.run_id,
        later.run_id.in_(runs),
    )
    named = {"subject": _subject.name, "label": label.name, "before": before, "after": label.value}
    return (
        select_as(LabelChange, label_history, subjects, **named)
        .join_from(label_history, subjects, _subject.id == label.subject_id)
        .where(
            label.run_id.in_(runs), _still_in_cohort(label_history), before != func.coalesce(label.value, "")
        )
        .where(~replaced.exists())
        .order_by(_subject.name, label.subject_id, label.name, label.run_id)
    )


async def reference_in_use(connection: AsyncConnection, paradigm: str, project: str) -> int | None:
    """Return the newest version of a project's pooled reference, or None if it has none or an empty one."""
    versions = select(_reference.id, _reference.runs).where(
        _reference.paradigm == paradigm, _reference.project.is_(None) | (_reference.project == project)
    )
    newest = (await connection.execute(versions.order_by(_reference.id.desc()).limit(1))).first()
    return newest.id if newest and newest.runs else None


@sees_everything
async def pooled_animals(connection: AsyncConnection, version: int | None) -> pl.DataFrame | None:
    """Return the `subjects` rows of the runs in a version of the pooled reference."""
    if version is None:
        return None
    output = run_outputs.c
    runs = (await connection.execute(select(_reference.runs).where(_reference.id == version))).scalar_one()
    query = select(output.content).where(output.name == SUBJECTS).order_by(output.job_id)
    rows = await rows_among(connection, query, output.job_id, runs)
    return pl.concat([pl.read_parquet(row.content) for row in rows], how="diagonal_relaxed")
