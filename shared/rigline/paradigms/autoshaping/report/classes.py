"""The classifiers side by side: cutoffs, counts, agreement, and the index by a factor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from rigline import stats
from rigline.paradigms.autoshaping.phenotypes import LABELS, RESPONDS
from rigline.paradigms.autoshaping.report import style
from rigline.paradigms.autoshaping.report.cutoff_figures import (
    counts_figure,
    density_figure,
    stability_figure,
)
from rigline.paradigms.autoshaping.report.scatter import scatter_figure
from rigline.paradigms.autoshaping.scores import scored_sessions
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report import apa, charts
from rigline.report.circularity import own_class_factors
from rigline.report.comparisons import compare_groups
from rigline.report.document import Figure, Findings, Notice, Section, TableView
from rigline.report.on_request import shows_paper_tests
from rigline.report.secondary import without_p_values
from rigline.report.shared_days import unless_days_differ
from rigline.study import Study

_USUAL_FACTORS = ("sex", "group")
_MCNEMAR_ALPHA = 0.01
"""The paper's level, as each class and pair of methods is tested on the same animals."""


def class_findings(study: Study[AutoshapingSettings]) -> Findings:
    """The sections on the cutoffs, and on the scores of groups."""
    scored = study.subjects.filter(RESPONDS)
    if study.is_excerpt or scored.is_empty():
        return Findings()
    findings = Findings()
    if "peaks" in study.tables or study.reference:
        findings.sections.append(Section("Cutoffs", list(_cutoff_blocks(study, scored))))
    if "peaks" in study.tables:
        findings.results.append(_counts_sentence(scored))
        if shows_paper_tests(study):
            findings += _mcnemar(study.tables["mcnemar"])
    usual = [name for name in study.factors if name.lower() in _USUAL_FACTORS and "peaks" in study.tables]
    for factor in study.design.between or usual:
        if factor in scored and factor not in (*LABELS, *own_class_factors(study, LABELS)):
            findings += _by_factor(study, scored, factor)
    return findings


def _cutoff_blocks(study: Study[AutoshapingSettings], scored: pl.DataFrame) -> Iterator[Figure | TableView]:
    method = col("method").replace(style.METHOD_TITLES)
    cutoffs = study.tables["cutoffs"].with_columns(method).drop("reference")
    caption = "The cutoff in use and its source, beside the sample's own"
    caption += " and the pooled reference's." if study.reference else "."
    if cutoffs["ci_low"].count():
        caption += (
            " The interval holds 95% of the bootstrap resamples' cutoffs, fall-backs included; own share "
        )
        caption += "is how often a resample's own could be used."
    if "peaks" in study.tables:
        yield density_figure(study, scored)
    yield TableView(title="Cutoffs", data=cutoffs.select(c for c in cutoffs if c.count()), caption=caption)
    if "peaks" not in study.tables:
        return
    yield TableView(
        title="Peaks of the density", data=study.tables["peaks"], caption="Widths are at half prominence."
    )
    if "clusters" in study.tables:
        yield TableView(title="k-means clusters", data=study.tables["clusters"])
    yield counts_figure(scored)
    if scored["stability_derivative"].count():
        yield stability_figure(scored)
    if scored["label_kmeans_3d"].count():
        yield scatter_figure(scored)


def _counts_sentence(scored: pl.DataFrame) -> str:
    counts = [
        f"{title}, {'/'.join(str((labels == name).sum()) for name in ('ST', 'IN', 'GT'))}"
        for method, title in style.METHOD_TITLES.items()
        if (labels := scored[f"label_{method}"]).count()
    ]
    return f"ST/IN/GT by each method: {'; '.join(counts)}."


def _mcnemar(tests: pl.DataFrame) -> Findings:
    """The paper's comparison of the methods. It ignores that the cutoffs come from the same animals."""
    named = tests.with_columns(col("first", "second").replace(style.METHOD_TITLES))
    differences = [
        f"{row['class']}, {row['first']} against {row['second']}, "
        + apa.statistic(stats.TestResult("χ²", row["chi_square"], row["p"], (1,)))
        for row in named.filter(col("p") < _MCNEMAR_ALPHA).to_dicts()
    ]
    found = "; ".join(differences) or "no two methods differed in the size of a class"
    caption = "Animals that only one of two methods puts in a class. With none, there is no test."
    caution = Notice("These tests treat the cutoffs as known, but they were estimated from the same animals.")
    view = TableView(title="McNemar's tests", data=named, caption=caption)
    return Findings(
        sections=[Section("The paper's comparison of methods", [caution, view])],
        results=[f"The paper's test (McNemar, α = {apa.bounded(_MCNEMAR_ALPHA)}), not calibrated: {found}."],
        methods=["Methods were compared by McNemar's test without continuity correction."],
    )


def _by_factor(study: Study[AutoshapingSettings], scored: pl.DataFrame, factor: str) -> Findings:
    """The scores by one factor. One in the design is tested across sessions, and only drawn here."""
    data = scored.select("subject", "pavca_index", factor).drop_nulls(factor)
    groups = {
        level: data.filter(col(factor) == level)["pavca_index"] for level in charts.levels(data[factor])
    }
    if (test := stats.kruskal_wallis(*groups.values())) is None or len(groups) == len(data):
        return Findings()
    title = f"The score by {factor.replace('_', ' ')}"
    findings = compare_groups(scored, {"pavca_index": "PavCA score"}, factor, name="index_by", title=title)
    if study.design.between:
        findings = replace(without_p_values(findings), methods=[])
    findings = unless_days_differ(findings, scored_sessions(study), data.select("subject", factor))
    row = {"factor": factor, "n": len(data), "H": test.statistic, "df": int(test.df[0]), "p": test.p}
    findings.tables["kruskal_wallis"] = pl.DataFrame([row])
    if shows_paper_tests(study):
        medians = [
            f"{level}, Mdn = {np.median(values.to_numpy()):.2f}, n = {len(values)}"
            for level, values in groups.items()
        ]
        findings.results.append(
            f"The paper's test (Kruskal–Wallis), which needs groups of equal spread. {title}: "
            f"{'; '.join(medians)}; {apa.statistic(test)}."
        )
    return findings
