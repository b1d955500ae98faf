"""The comparison by block of one part of a study's sessions, such as one phase."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from rigline import stats
from rigline.report import apa, comparison_text
from rigline.report.answers import Answer, all_reported, answer_for
from rigline.report.blocks import Blocks, block_noun, block_rows
from rigline.report.comparison_text import CENTRED_NOTE
from rigline.report.curves import learning_curve
from rigline.report.document import Compared, Figure, Findings, Notice, Section, TableView
from rigline.report.measure_tests import MeasureTests, run_tests
from rigline.report.parts import Part
from rigline.report.shared_days import on_shared_days
from rigline.study import Exclusion


@dataclass(frozen=True)
class Request:
    """The arguments of `compare_blocks`, as they apply to one part."""

    measures: Mapping[str, str]
    repeated: Sequence[str]
    centred: Collection[str]
    curves: bool
    name: str
    title: str
    suffix: str = ""
    """Ends the measures' names in the tables, for a later phase."""
    only: str | None = None
    real_sessions: bool = True


@dataclass(frozen=True)
class PartComparison:
    """What one part gave."""

    findings: Findings
    answers: Sequence[Answer] = ()
    failure: str | None = None
    """Why its design cannot be estimated, if no measure has a test."""


@dataclass
class _Measure:
    """One measure, as far as its analysis got."""

    column: str
    label: str
    centred: bool
    model: stats.RepeatedModel | None = None
    tests: MeasureTests | None = None
    figure: Figure | None = None
    failure: str | None = None


def place_measures(
    part: Part, measures: Collection[str], repeated: Sequence[str] = ()
) -> tuple[Blocks, pl.DataFrame]:
    """A part's blocks, and each animal's mean of each measure in each of their cells."""
    blocks = block_rows(
        part.study,
        part.rows,
        repeated,
        keep_rare=True,
        pooled=part.pooled,
        counted_within=part.counted_within,
    )
    rows, notices = on_shared_days(part.study, blocks.rows, blocks.within)
    cells = rows.group_by("subject", *part.study.design.between, *blocks.within, maintain_order=True)
    blocks = replace(blocks, notices=[*blocks.notices, *notices])
    return blocks, cells.agg(pl.col(*measures).cast(pl.Float64).mean())


def fit_measure(part: Part, blocks: Blocks, means: pl.DataFrame, measure: str) -> stats.RepeatedModel:
    """The model of one measure, from what `place_measures` gave. It keeps every animal that has a value."""
    between = part.study.design.between
    layout = stats.arrange(means, measure, within=blocks.within, between=between, keep_incomplete=True)
    return stats.fit_repeated(layout)


def compare_part(part: Part, request: Request) -> PartComparison:
    """Test and draw each measure. One that cannot be tested gives a notice."""
    design = part.study.design
    blocks, means = place_measures(part, request.measures, request.repeated)
    findings, measures = Findings(exclusions=list(blocks.exclusions)), []
    for column, title in request.measures.items():
        label = f"{title} ({part.label})" if part.label else title
        measures.append(
            measure := _Measure(column, label, bool(design.between) and column in request.centred)
        )
        try:
            measure.model = fit_measure(part, blocks, means, column)
            layout = measure.model.layout
            findings.compared.append(Compared(column + request.suffix, label, layout, request.only))
            tests = run_tests(measure.model, request.only)
            findings += _test_findings(measure, tests, part, column + request.suffix)
            measure.tests = tests
        except stats.DesignError as error:
            measure.failure = str(error)
        if request.curves and (blocks.within or design.between):
            measure.figure = _curve(measure, part, f"{request.name}_{column}{request.suffix}")

    tested = [(each.label, each.tests) for each in measures if each.tests]
    figures = [each.figure for each in measures if each.figure]
    failures = comparison_text.gather((each.label, [each.failure]) for each in measures if each.failure)
    if tested and request.real_sessions:
        blocks = replace(blocks, notices=[*blocks.notices, *comparison_text.order_cautions(part)])
    notices = [*blocks.notices, *_cautions(measures, part)]
    notices += [f"No test of {apa.listing(labels)}: {why}." for why, labels in failures.items()]
    views = [comparison_text.view(tested, design)] if tested else []
    shown: list[Notice | Figure | TableView] = [*map(Notice, notices), *figures, *views]
    if shown or request.curves:
        findings.sections.append(Section(request.title, shown))
    findings.exclusions += _exclusions(measures, part)
    findings += comparison_text.methods(part, [tests for _, tests in tested], drawn=bool(figures))
    if failures and not tested:
        factors = comparison_text.effect_words([*design.between, *blocks.within], design)
        return PartComparison(
            findings, failure=f"The design {factors} cannot be estimated: {next(iter(failures))}."
        )
    return PartComparison(
        findings, [a for each in measures for a in _answers(each, part, blocks, request.suffix)]
    )


def _test_findings(measure: _Measure, tests: MeasureTests, part: Part, name: str) -> Findings:
    design = part.study.design
    between_only = [effect.name for effect in tests.effects if set(effect.factors) <= set(design.between)]
    meaningless = between_only if measure.centred else []
    note = pl.when(pl.first().is_in(meaningless)).then(pl.lit(CENTRED_NOTE)).alias("note")
    tables = {
        kind: rows.select(pl.lit(name).alias("measure"), pl.all(), note)
        for kind, rows in tests.tables().items()
    }
    results = comparison_text.results(tests, tables, measure.label, design)
    return Findings(tables=tables, results=results) + all_reported(name, tests.printed())


def _curve(measure: _Measure, part: Part, name: str) -> Figure | None:
    if measure.model is None:
        return None
    return learning_curve(
        measure.model,
        measure.tests.tested if measure.tests else None,
        name=name,
        label=measure.label,
        design=part.study.design,
        counted_within=[*part.study.design.within, *part.counted_within],
        note=f" {CENTRED_NOTE.capitalize()}." if measure.centred else "",
    )


def _cautions(measures: Sequence[_Measure], part: Part) -> list[str]:
    """Each caution once. It names its measures, unless it holds for them all."""
    design = part.study.design
    remarks = [(m.label, comparison_text.cautions(m.model, m.tests, design)) for m in measures if m.model]
    return [
        remark if len(labels) == len(remarks) else f"{apa.listing(labels)}: {remark}"
        for remark, labels in comparison_text.gather(remarks).items()
    ]


def _exclusions(measures: Sequence[_Measure], part: Part) -> Iterator[Exclusion]:
    dropped = ((each.label, each.model.layout.dropped.items()) for each in measures if each.model)
    for (subject, lack), labels in comparison_text.gather(dropped).items():
        yield Exclusion(
            subject, f"left out of the curves and tests of {apa.listing(labels)}, as it has {lack}"
        )
    design = part.study.design
    untested = ((each.label, comparison_text.untested(each.tests, design)) for each in measures if each.tests)
    for levels, labels in comparison_text.gather(untested).items():
        yield Exclusion(None, f"left out of the tests of {apa.listing(labels)}: {levels}")


def _answers(measure: _Measure, part: Part, blocks: Blocks, suffix: str) -> Iterator[Answer]:
    if measure.tests is None:
        return
    design, cautions = part.study.design, (*blocks.notices, *_cautions([measure], part))
    for factor in (*(() if measure.centred else design.between), *blocks.within):
        if answer := answer_for(
            measure.tests, factor, measure.column + suffix, measure.label, block_noun(design)
        ):
            yield replace(answer, cautions=cautions, figure=measure.figure.name if measure.figure else None)
