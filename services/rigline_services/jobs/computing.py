"""From stored data to a study, and from its results to a job's outputs. These run in a worker."""

from typing import Any

import msgspec

from rigline.events.statuses import COMPLETE, FAILED
from rigline.paradigms.stacking import stack_sessions
from rigline.runs.inputs import build_study
from rigline.runs.results import as_parquet
from rigline.study import Study, Tables
from rigline_services.jobs.measuring import measure_recorded
from rigline_services.jobs.rows import Provenance
from rigline_services.read_models.packed_tables import stack_packed
from rigline_services.read_models.studies import StudyData

Outputs = dict[str, bytes]
"""A job's results by name. A stage's table is `stage/table`, in Parquet."""


def study_of(data: StudyData) -> Study[Any]:
    """Build the study, measuring its sessions again if the request has settings of its own."""
    measured = _rescored(data) if data.events else stack_packed(data.tables)
    return build_study(data.inputs, measured, data.pooled)


def _rescored(data: StudyData) -> Tables:
    """Measure the events with the request's settings, and note each session's settings or failure."""
    request = data.request
    measured = measure_recorded(request.paradigm, list(data.events.values()), request.settings)
    results = dict(zip(data.events, measured, strict=True))
    for session in data.inputs.measured:
        result = results[session.key]
        session.settings = None if result.problem else result.settings
        if result.problem and session.status == COMPLETE:
            session.status, session.note = FAILED, result.problem
    return stack_sessions({key: result.tables for key, result in results.items()})


def as_outputs(tables: Tables) -> Outputs:
    """Return each table as Parquet."""
    return {name: as_parquet(table) for name, table in tables.items()}


def provenance(study: Study[Any]) -> Provenance:
    """Return what a job reports of the study that it was made from."""
    return {
        "animals": len(study.subjects),
        "sessions": len(study.sessions),
        "settings": study.settings.model_dump(mode="json"),
        "fingerprint": study.fingerprint,
        "reference": study.reference.version if study.reference else None,
        "notices": list(study.notices),
        "left_out": msgspec.to_builtins(list(study.exclusions)),
    }
