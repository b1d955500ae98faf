"""From a study to the tables of its hierarchical fits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rigline.fingerprint import seed_from
from rigline.fitting import Model, ModelFamily
from rigline.hierarchical import HIERARCHICAL
from rigline.hierarchical.cohort import Cohort, arrange
from rigline.hierarchical.comparison import LeftOut, leave_animals_out
from rigline.hierarchical.posterior import sample_population
from rigline.hierarchical.tables import animal_table, cell_table, check_table, term_table, trial_table
from rigline.progress import Progress, quietly
from rigline.report.circularity import own_class_factors, with_between
from rigline.sampler.settings import MAX_PARETO_K
from rigline.study import Study, Tables
from rigline.text.wording import counted, some_of

_MODELS = {
    "model": pl.String,
    **dict.fromkeys(["converged", "chosen"], pl.Boolean),
    **dict.fromkeys(["elpd", "elpd_diff", "diff_se"], pl.Float64),
    "high_pareto_k": pl.Int64,
    **dict.fromkeys(["max_rhat", "min_ess"], pl.Float64),
    **dict.fromkeys(["divergences", "chains", "draws"], pl.Int64),
}
_TRIALS = "hierarchical_trials"


@dataclass(frozen=True)
class _Result:
    """What is kept of one model. Chains that did not converge leave only their diagnostics."""

    diagnostics: Mapping[str, float] = field(default_factory=dict)
    left_out: LeftOut | None = None
    tables: Tables = field(default_factory=dict)


def fit_hierarchical(
    family: ModelFamily[Any], study: Study[Any], progress: Progress = quietly, labels: Sequence[str] = ()
) -> Tables:
    """Fit each of the family's models to all the animals at once, and compare the models.

    `labels` names the classes that the paradigm made from these same data, which cannot be a factor.
    """
    circular = own_class_factors(study, labels)
    cohort = arrange(family, with_between(study, [f for f in study.design.between if f not in circular]))
    results = {
        model.name: _fit(model, family, cohort, seed_from(study.fingerprint, model.name), progress)
        for model in family.models
    }
    scores = {name: each.left_out for name, each in results.items() if each.left_out}
    ruled_out = family.ruled_out(study) if "fits" in study.tables else {}
    estimated = [name for name in scores if results[name].tables]
    ranked = sorted(estimated, key=lambda name: -scores[name].elpd.sum())
    chosen = min(ranked, key=lambda name: name in ruled_out, default=None)

    tables = {"hierarchical_models": _model_table(results, scores, chosen)}
    for name in (HIERARCHICAL, "hierarchical_cells", "hierarchical_animals", "hierarchical_checks"):
        if parts := [each.tables[name] for each in results.values() if each.tables]:
            tables[name] = pl.concat(parts)
    for name, each in results.items():
        if len(trials := each.tables.get(_TRIALS, pl.DataFrame())):
            tables[_TRIALS if name == chosen else f"{_TRIALS}_{name}"] = trials
    notes = [
        f"There is no effect of {name}, as those classes were made from these same data." for name in circular
    ]
    notes += [
        f"The {name} model predicts best but is not supported, because {ruled_out[name]}."
        for name in ranked[:1]
        if name in ruled_out
    ]
    notes += [*cohort.notes, *_notes(results, scores, chosen)]
    rows = [*((None, note) for note in notes), *cohort.left_out.items()]
    tables["hierarchical_notes"] = pl.DataFrame(rows, {"subject": pl.String, "note": pl.String}, orient="row")
    return tables


def _fit(
    model: Model[Any], family: ModelFamily[Any], cohort: Cohort, seed: int, progress: Progress
) -> _Result:
    units, random = [unit.data for unit in cohort.units], np.random.default_rng(seed)
    if not model.parameters:
        nll = np.concatenate([model.likelihood.nll(data, np.empty((1, 0)), ()) for data in units])
        return _Result(left_out=LeftOut(-np.bincount(cohort.layout.animal, nll).astype(np.float64), 0))
    stage = f"The hierarchical {model.label} model"
    posterior = sample_population(model, units, cohort.layout, seed, partial(progress, stage))
    length = {"chains": posterior.chains, "draws": len(posterior.positions) // posterior.chains}
    diagnostics = asdict(posterior.convergence) | length
    if not posterior.convergence.reached:
        return _Result(diagnostics)
    tables = {
        HIERARCHICAL: term_table(posterior),
        "hierarchical_cells": cell_table(posterior, cohort),
        "hierarchical_animals": animal_table(posterior, cohort),
        "hierarchical_checks": check_table(posterior, cohort, family, random),
        _TRIALS: trial_table(posterior, cohort, family),
    }
    report = partial(progress, f"{stage}, leaving out animals")
    return _Result(diagnostics, leave_animals_out(posterior, random, report), tables)


def _model_table(
    results: Mapping[str, _Result], scores: Mapping[str, LeftOut], chosen: str | None
) -> pl.DataFrame:
    rows = []
    for name, result in results.items():
        row = {"model": name, "converged": name in scores, "chosen": name == chosen, **result.diagnostics}
        if name in scores and chosen:
            gap = scores[name].elpd - scores[chosen].elpd
            row |= {"elpd": scores[name].elpd.sum(), "high_pareto_k": scores[name].unreliable}
            row |= {"elpd_diff": gap.sum(), "diff_se": np.sqrt(len(gap) * gap.var(ddof=1))}
        rows.append(row)
    return pl.DataFrame(rows, _MODELS).fill_nan(None)


def _notes(results: Mapping[str, _Result], scores: Mapping[str, LeftOut], chosen: str | None) -> list[str]:
    notes = []
    if failed := [name for name in results if name not in scores]:
        notes.append(
            f"The chains of these models did not converge, so they give no estimates and are not compared: "
            f"{some_of(failed)}. A model that suits the animals badly, or that has parameters which the data "
            "cannot tell apart, is the usual cause."
        )
    plain = [name for name in scores if not results[name].tables]
    if chosen and (better := [n for n in plain if scores[n].elpd.sum() > scores[chosen].elpd.sum()]):
        notes.append(
            f"The {better[0]} model, which has no parameters, predicts a new animal better than any other. "
            "The estimates may describe nothing that the animals do."
        )
    if most := max((each.unreliable for each in scores.values()), default=0):
        notes.append(
            f"Leaving out is imprecise (Pareto k above {MAX_PARETO_K}) for up to {counted(most, 'animal')} "
            "in a model, as each weighs much in the fit. Read small differences between models as ties."
        )
    return notes
