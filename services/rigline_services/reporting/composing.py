"""What a report's worker makes: for a large study the opening first, and then the whole report."""

from dataclasses import replace
from typing import Any

from rigline.analysis.stages import classify_study, days_method, report_study
from rigline.paradigms import PARADIGMS
from rigline.progress import Progress
from rigline.report.bundle import build_report
from rigline.report.document import Findings
from rigline.report.drawing import draw
from rigline.report.figures import figures_of, opening_figures
from rigline.report.page import opening_cautions
from rigline.report.style import Style
from rigline.report.styling import apply_style
from rigline.runs.results import fitted
from rigline.study import Study
from rigline_services.jobs.computing import provenance, study_of
from rigline_services.jobs.kind import Compute, JobResult
from rigline_services.jobs.rows import Provenance, ReportFigure, ReportOpening
from rigline_services.read_models.studies import StudyData

FEW_SESSIONS = 50
"""Up to this many, the whole report is ready soon enough."""


def whole_report(data: StudyData, progress: Progress) -> JobResult:
    """Return the files that `rigline analyze` writes, and what a page shows of them."""
    study, _ = fitted(_study(data), data.request.extras, progress, data.earlier_fits)
    progress("Drawing the report", 0, 1)
    findings = report_study(PARADIGMS.get(study.paradigm), study) + days_method(study, "squad")
    findings += Findings(methods=data.blinding)
    about: Provenance = {**_shown(data, study, findings, _listed(findings)), "results": findings.results}
    return JobResult(build_report(study, findings), about)


def first_part(data: StudyData) -> Compute | None:
    """Return what makes the opening alone, where that is worth it. An extra may add to the opening."""
    is_possible = PARADIGMS.get(data.request.paradigm).opens_before_fitting and not data.request.extras
    return _opening if is_possible and len(data.inputs.sessions) > FEW_SESSIONS else None


def _opening(data: StudyData, _: Progress) -> JobResult:
    """Its figures are under `opening/`, as the whole report may give a level another colour."""
    paradigm = PARADIGMS.get(data.request.paradigm)
    study = classify_study(paradigm, _study(data))[0]
    findings = paradigm.opening(study)
    listed, figures = _listed(findings)[: len(opening_figures(findings))], figures_of(findings)
    styled = apply_style({each["stem"]: figures[each["stem"]] for each in listed}, Style()).figures
    files = {f"opening/{stem}.svg": draw(each.spec.to_json()).svg.encode() for stem, each in styled.items()}
    return JobResult(files, _shown(data, study, findings, listed))


def _study(data: StudyData) -> Study[Any]:
    """One animal that was picked by name or by its sessions is an excerpt of its cohort."""
    study, is_picked = study_of(data), bool(data.request.subjects or data.request.sessions)
    return replace(study, is_excerpt=is_picked and len(study.subjects) == 1)


def _listed(findings: Findings) -> list[ReportFigure]:
    """The figures in the page's order, which has the opening's first."""
    headings = {id(block): section.title for section in findings.sections for block in section.blocks}
    return [
        {"stem": stem, "title": figure.title, "caption": figure.caption, "section": headings[id(figure)]}
        for stem, figure in figures_of(findings).items()
    ]


def _shown(data: StudyData, study: Study[Any], findings: Findings, figures: list[ReportFigure]) -> Provenance:
    opening: ReportOpening | None = None
    if findings.opening:
        opening = {
            "question": findings.opening.question,
            "answer": list(findings.opening.answer),
            "cautions": opening_cautions(study, findings),
            "figures": [figure["stem"] for figure in figures[: len(opening_figures(findings))]],
        }
    return {**provenance(study), "opening": opening, "figures": figures, "blinding": data.blinding}
