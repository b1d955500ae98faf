"""The classes: how screening made them, and how they differ on days that screening did not use."""

from collections.abc import Iterator

import polars as pl
from polars import col

from rigline.paradigms.reversal.report.titles import TITLES
from rigline.paradigms.reversal.screening import INSENSITIVE, KINDS, SENSITIVE, Kind
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.report import apa
from rigline.report.circularity import with_between
from rigline.report.document import Findings, Notice, Section, TableView
from rigline.report.pooled import compare_pooled, pool_sessions
from rigline.study import SESSION_KEYS, Exclusion, Study
from rigline.study.conditions import only_sessions, varying_factors
from rigline.text.wording import counted, some_of


def outer_quartiles(study: Study[ReversalSettings], kind: Kind) -> Study[ReversalSettings]:
    """The sensitive and insensitive animals, which are those that the paper compares, with their class."""
    animals = study.subjects.filter(col(kind.label).is_in([SENSITIVE, INSENSITIVE]))
    return with_between(study.only(animals["subject"].to_list()), [kind.label])


def class_findings(study: Study[ReversalSettings], days: pl.DataFrame) -> Findings:
    """How many animals are in each class, and who has none. `days` are the screening days."""
    if days.is_empty():
        factors = apa.listing(varying_factors(study))
        notice = Notice(f"There are no classes, as {factors} differs between animals from the first session.")
        return Findings(sections=[Section("Screening", [notice])])
    animals, findings, notices = study.subjects, Findings(), list(_about_days(study, days))
    for kind in KINDS:
        classed, measure = animals[kind.label].count(), TITLES[kind.measure].lower()
        sizes = [(animals[kind.label] == name).sum() for name in (SENSITIVE, INSENSITIVE)]
        if not classed:
            notices.append(f"No classes for {kind.name} feedback: it needs four animals with {measure}.")
            continue
        if sizes != [classed // 4] * 2:
            notices.append(f"Ties in {measure} make the quartiles differ from {classed // 4} animals each.")
        highest = "highest" if sizes[0] == 1 else f"{sizes[0]} highest"
        lowest = "lowest" if sizes[1] == 1 else f"{sizes[1]} lowest"
        findings.results.append(
            f"Of {classed} animals, the {highest} in {measure} {'was' if sizes[0] == 1 else 'were'} classed "
            f"as sensitive to {kind.name} feedback, and the {lowest} as insensitive."
        )
        for subject, value in animals.filter(col(kind.label).is_null())["subject", kind.measure].rows():
            cause = f"screening has no {measure} for it" if value is None else "it has too few screening days"
            findings.exclusions.append(
                Exclusion(subject, f"has no class for {kind.name} feedback, as {cause}")
            )
    if findings.results:
        findings.methods.append(
            f"By their mean lose-shift (negative feedback) and win-stay (positive feedback) over up to "
            f"{counted(days['day'].n_unique(), 'session')}, the top quartile of animals was classed as "
            "sensitive and the bottom one as insensitive, with those that tied at its edge."
        )
    findings.sections.append(Section("Screening", [*map(Notice, notices), *_views(study)]))
    return findings


def classes_on_other_days(study: Study[ReversalSettings], days: pl.DataFrame, kind: Kind) -> Findings:
    """Sensitive against insensitive animals, on the sessions that played no part in classing them."""
    outer = outer_quartiles(study, kind)
    others = outer.sessions.join(days, SESSION_KEYS, "anti", maintain_order="left").drop_nulls(kind.measure)
    sizes = only_sessions(outer, others).subjects[kind.label].value_counts()["count"]
    if (sizes > 1).sum() < 2:
        return Findings()
    name = f"{kind.measure}_on_other_days"
    return compare_pooled(
        pool_sessions(outer, others.select(*SESSION_KEYS, col(kind.measure).alias(name)), [name]),
        {name: f"{TITLES[kind.measure]} outside screening"},
        name="classes",
        title=f"Classes for {kind.name} feedback, on other days",
    )


def _about_days(study: Study[ReversalSettings], days: pl.DataFrame) -> Iterator[str]:
    wanted, animals = study.settings.screening_sessions, study.subjects
    if len(short := animals.filter(col("screened_sessions") < wanted)["subject"]):
        who = "every animal" if len(short) == len(animals) else some_of(short, 20)
        yield f"Screening has fewer than {wanted} sessions for {who}."
    if others := len(study.sessions) - len(days):
        factors = varying_factors(study)
        scope = f" before a change of {apa.listing(factors)}" if factors else ""
        yield (
            f"Screening uses each animal's last sessions{scope}, and leaves out {counted(others, 'other')}. "
            "sessions.csv marks the screening days."
        )


def _views(study: Study[ReversalSettings]) -> Iterator[TableView]:
    if len(ranges := study.tables["classes"]):
        caption = "Any cohort has a top and a bottom quartile, so these differences are not tested."
        yield TableView(
            title="Classes", data=ranges.with_columns(col("measure").replace(TITLES)), caption=caption
        )
    if len(overlap := study.tables["overlap"]):
        caption = "Animals by their class for negative feedback (rows) and for positive feedback (columns)."
        crossed = overlap.pivot(KINDS[1].label, index=KINDS[0].label, values="animals")
        yield TableView(title="Overlap of the classes", data=crossed, caption=caption)
