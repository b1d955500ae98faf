"""Whose each table's rows are. `row_security` applies these rules to every statement of a request.

A table or view with a column `project`, `subject_id` or `session_id` needs no entry here. Any other is closed
to a user who has roles only in some projects, until it is listed. The type of a column, from `schema.masked`,
says how a blind reader sees it.
"""

from collections.abc import Callable
from typing import Any

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Table,
    and_,
    case,
    column,
    exists,
    func,
    literal,
    or_,
    select,
)
from sqlalchemy import table as named_table

from rigline.sessions.facts import DEFAULT_PROJECT
from rigline_services.read_models.unplaced import known_project, unplaced_sessions
from rigline_services.sight import Sight

_Project = ColumnElement[Any]

SHARED = {
    "gateways",
    "classification_nights",
    "fitting_nights",
    "reporting_nights",
    "nights_begun",
    "derivation_state",
    "measures_revisions",
    "tokens",
    "users",
}
"""These hold nothing of any project. Their routes decide who may read and write them."""

FACILITY_WIDE = {
    *("set_aside", "rollbacks", "shortfalls", "missing_streams"),
    *("alert_messages", "measures_outbox", "reporting_outbox", "digests"),
}
"""These are empty for a user who has no role in all projects."""

INTERNAL = {
    *("records", "batches", "chunks", "compacted", "readings"),
    *("derivation_cache", "moved_records", "statements", "stated_programs"),
    *("keyed_requests", "gateway_keys", "fit_outputs", "run_outputs", "progress"),
}
"""Closed on purpose. Only functions that are marked `sees_everything` use these."""


def _project_in(parent: str, key: ColumnElement[Any], match: str = "id") -> _Project:
    """Look a row's project up in another table, which is named so that its own rule is not applied too."""
    other = named_table(parent, column(match), column("project")).alias(f"its_{parent}")
    return select(other.c.project).where(other.c[match] == key).correlate_except(other).scalar_subquery()


def _of_stream(row: FromClause) -> _Project:
    live = named_table("recordings", column("stream_id"), column("position"), column("session_id")).alias(
        "live"
    )
    own = select(_project_in("sessions", live.c.session_id)).select_from(live).correlate_except(live)
    own = own.where(live.c.stream_id == row.c.id, live.c.position.is_(None)).limit(1)
    return func.coalesce(_project_in("files", row.c.id), own.scalar_subquery())


def _of_line(row: FromClause) -> _Project:
    """A run sheet's line that states no project is that of its animal, unless two projects have the name."""
    animal = named_table("subjects", column("name"), column("project")).alias("named")
    only = select(case((func.count() == 1, func.min(animal.c.project)))).correlate_except(animal)
    return func.coalesce(row.c.project, only.where(animal.c.name == row.c.subject).scalar_subquery())


_OWNERS: dict[str, Callable[[FromClause], _Project]] = {
    "streams": _of_stream,
    "run_sheet_lines": _of_line,
    "stages": lambda row: func.nullif(row.c.project, ""),
    "event_counts": lambda row: _project_in("sessions", row.c.id),
    "amendments": lambda row: _project_in("corrections", row.c.correction_id),
    "acknowledgements": lambda row: _project_in("alerts", row.c["key"], "key"),
}
_SHARED_IF_NO_PROJECT = {"stages", "pooled_references"}
_OF_SESSIONS = {"sessions", "measured", "recorded_runs", "event_counts"}
"""A row's `id` is a session's."""


def _name(table: Table) -> str:
    return table.name.removeprefix("v_")


def _jobs_of(table: Table) -> str | None:
    """Return the name of the table of jobs to which a table of outputs, inputs or freezes belongs."""
    return (
        next((key.column.table.name for key in table.c.job_id.foreign_keys), None)
        if "job_id" in table.c
        else None
    )


def owner_of(table: Table, row: FromClause) -> _Project | None:
    """Return the project of a row of `table`, as an expression on `row`. None if the table does not say."""
    if rule := _OWNERS.get(_name(table)):
        return rule(row)
    if jobs := _jobs_of(table):
        return _project_in(jobs, row.c.job_id)
    if "project" in table.c:
        return row.c.project
    found: list[_Project] = []
    for name, parent in (("session_id", "sessions"), ("subject_id", "subjects")):
        if name in table.c:
            found.append(_project_in(parent, row.c[name]))
    return func.coalesce(*found) if len(found) > 1 else next(iter(found), None)


def is_declared(table: Table) -> bool:
    """Whether a table has a rule, or is closed on purpose."""
    return _name(table) in SHARED | FACILITY_WIDE | INTERNAL or owner_of(table, table) is not None


def conditions(table: Table, row: FromClause, sight: Sight) -> list[ColumnElement[bool]]:
    """Return what a row of `table` must meet to exist for a reader. Answer 403 if the table is closed."""
    name, owner, wanted = _name(table), owner_of(table, row), list[ColumnElement[bool]]()
    if sight.projects is not None and name not in SHARED:
        if name in FACILITY_WIDE:
            return [literal(False)]
        if owner is None:
            sight.require(None)
        else:
            own: ColumnElement[bool] = owner.in_([literal(project) for project in sorted(sight.projects)])
            if name in _SHARED_IF_NO_PROJECT:
                own |= owner.is_(None)
            elif name in ("audit", "corrections"):
                own |= owner.is_(None) & (row.c.actor == sight.user)
            wanted.append(own)
            if DEFAULT_PROJECT in sight.projects and (session_id := _session_of(table, row)) is not None:
                wanted.append(session_id.is_(None) | session_id.not_in(unplaced_sessions()))
    if sight.blindings and name == "audit":
        # An upload's entry is its file's name and nothing else.
        blinded = [literal(project) for project in ("", *(each.project for each in sight.blindings))]
        wanted.append((row.c.action != "upload file") | masking_project(table, row).not_in(blinded))
    elif sight.blindings and "blinding" in table.c:
        wanted.append(_is_coded(row, sight))
    elif sight.blindings and (jobs := _jobs_of(table)):
        job = named_table(jobs, column("id"), column("project"), column("blinding")).alias("its_job")
        wanted.append(exists().where(job.c.id == row.c.job_id, _is_coded(job, sight)).correlate_except(job))
    return wanted


def _session_of(table: Table, row: FromClause) -> ColumnElement[Any] | None:
    return row.c.id if _name(table) in _OF_SESSIONS else row.c.get("session_id")


def _is_coded(job: FromClause, sight: Sight) -> ColumnElement[bool]:
    """A job's results cannot be masked afterwards, so a blind reader gets only those made from codes."""
    made_under = func.coalesce(job.c.blinding, 0)
    return and_(*(or_(job.c.project != each.project, made_under >= each.widened) for each in sight.blindings))


def masking_project(table: Table, row: FromClause) -> _Project:
    """Return the project whose blinding masks a row. It is '' if that could be any project's."""
    owner = owner_of(table, row)
    if owner is None:
        return literal("")
    session_id = _session_of(table, row)
    return func.coalesce(owner if session_id is None else known_project(session_id, owner), "")
