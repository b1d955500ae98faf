"""Finding an analysis that would test classes on the sessions from which an earlier one made them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from rigline.analysis import Analysis
from rigline.combined.merge import animals_with_classes
from rigline.combined.plan import Step, StudyPlan
from rigline.paradigms import PARADIGMS
from rigline.paradigms.battery.paradigm import BatteryTest
from rigline.report.circularity import circular_caution
from rigline.tables.names import plain


def circular_factors(
    step: Step,
    result: Analysis,
    earlier: Mapping[str, Analysis],
    plan: StudyPlan,
    listed: pl.DataFrame | None,
) -> list[str]:
    """The step's between factors that are classes of an earlier analysis of any of the same sessions."""
    # A follow-up test measures something else, even where its column stands in the same table.
    if isinstance(PARADIGMS.get(step.paradigm), BatteryTest):
        return []
    classes: set[str] = set()
    so_far: dict[str, Analysis] = {}
    for other, (name, part) in zip(plan.analysis, earlier.items(), strict=False):
        before = animals_with_classes(so_far, listed).columns
        so_far[name] = part
        if other.sheet == step.sheet and _share_sessions(part, result):
            classes |= {plain(column) for column in animals_with_classes(so_far, listed).drop(before).columns}
    return [factor for factor in step.between if plain(factor) in classes]


def with_caution(result: Analysis, factors: Sequence[str]) -> Analysis:
    """Say in an analysis's report that its tests by these factors are circular, or were left out."""
    caution = circular_caution(result.study, factors)
    return replace(result, study=replace(result.study, notices=[caution, *result.study.notices]))


def _share_sessions(first: Analysis, second: Analysis) -> bool:
    if not {path.resolve() for path in first.inputs} & {path.resolve() for path in second.inputs}:
        return False
    keys = ["subject", "source", "start"]
    return not first.study.sessions.join(second.study.sessions, keys, "semi", nulls_equal=True).is_empty()
