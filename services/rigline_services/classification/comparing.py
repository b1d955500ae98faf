"""Two classification runs side by side."""

from dataclasses import dataclass

import polars as pl
from fastapi import APIRouter
from sqlalchemy import select

from rigline.errors import RiglineError
from rigline.paradigms import PARADIGMS
from rigline.runs.compare import (
    ClassChange,
    CutoffChange,
    InputChanges,
    compare_classes,
    compare_cutoffs,
    compare_inputs,
)
from rigline.runs.results import CUTOFFS, SUBJECTS
from rigline_services.classification.runs import CLASSIFYING
from rigline_services.jobs.history import finished_job
from rigline_services.platform.access import Viewer
from rigline_services.platform.context import CurrentRuntime, Runtime
from rigline_services.platform.paging import Id
from rigline_services.schema.classification import RUNS

router = APIRouter(prefix="/runs")


@dataclass(frozen=True)
class RunComparison:
    """What differs between two runs, whose ids are `before` and `after`."""

    before: int
    after: int
    classes: list[ClassChange]
    cutoffs: list[CutoffChange]
    inputs: InputChanges


@router.get("/{before}/compare/{after}")
async def compare_runs(runtime: CurrentRuntime, _: Viewer, before: Id, after: Id) -> RunComparison:
    """Who changed class, and which cutoffs, sessions and settings differ. Only differences are listed."""
    old, new = [(await finished_job(runtime, CLASSIFYING, run))[1] for run in (before, after)]
    if old.paradigm != new.paradigm:
        raise RiglineError(f"Run {before} is of {old.paradigm} and run {after} of {new.paradigm}.")
    subjects, cutoffs = [
        [await _table(runtime, run, t) for run in (before, after)] for t in (SUBJECTS, CUTOFFS)
    ]
    return RunComparison(
        before,
        after,
        compare_classes(subjects[0], subjects[1], PARADIGMS.get(new.paradigm).labels),
        compare_cutoffs(*cutoffs),
        compare_inputs(old, new),
    )


async def _table(runtime: Runtime, run: int, name: str) -> pl.DataFrame:
    output = RUNS.outputs.c
    row = await runtime.db.row(select(output.content).where(output.job_id == run, output.name == name))
    return pl.read_parquet(row.content) if row else pl.DataFrame()
