"""A mixed model of stored sessions, as the API gives it. The functions here run in a worker.

The rows' fields are the columns of `rigline model`'s files, and a value is null where the data give none.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from rigline.analysis.stages import classify_study
from rigline.paradigms import PARADIGMS
from rigline.stats.mixed import Family
from rigline.study import Study
from rigline_services.jobs.computing import study_of
from rigline_services.platform.paging import TableRow
from rigline_services.read_models.studies import StudyData

if TYPE_CHECKING:
    from rigline.modelling import ModelAnalysis


@dataclass(frozen=True)
class ModelSummary:
    """The whole fit."""

    formula: str
    family: Family
    method: str
    rows: int
    dropped_rows: int
    parameters: int
    log_likelihood: float
    aic: float
    bic: float
    dispersion: float | None
    converged: bool
    singular: bool
    separation: bool


@dataclass(frozen=True)
class TermTest:
    """The type III test of one fixed term."""

    effect: str
    df1: int
    df2: float | None
    F: float | None
    p: float | None
    chi_square: float | None
    reported_df2: float | None
    reported_F: float | None
    reported_p: float | None


@dataclass(frozen=True)
class Coefficient:
    """A fixed coefficient, with its test and its 95% interval."""

    term: str
    level: str | None
    estimate: float | None
    se: float | None
    df: float | None
    statistic: float | None
    p: float | None
    lower: float | None
    upper: float | None
    reported_p: float | None
    reported_lower: float | None
    reported_upper: float | None


@dataclass(frozen=True)
class RandomEffect:
    """The SD of `term`, or its correlation with `other`."""

    group: str
    term: str | None
    other: str | None
    sd: float | None
    correlation: float | None


@dataclass(frozen=True)
class ModelFigure:
    """A figure, whose files are `figures/NAME` with .svg, .pdf and .csv."""

    name: str
    title: str
    caption: str


class FittedModel(BaseModel):
    """A mixed model's tables and text. Read `notices` before trusting them."""

    model: ModelSummary
    notices: list[str]
    results: list[str]
    methods: list[str]
    tests: list[TermTest]
    fixed: list[Coefficient]
    random: list[RandomEffect]
    means: list[TableRow]
    slopes: list[TableRow]
    contrasts: list[TableRow]
    diagnostics: dict[str, float]
    figures: list[ModelFigure]


def describe_model(data: StudyData, formula: str, family: Family, rows: str | None) -> FittedModel:
    """Fit a model, and return its tables and text."""
    from rigline.report.figures import figures_of

    fit = _fit(data, formula, family, rows)
    tables = ("tests", "fixed", "random", "means", "slopes", "contrasts")
    return FittedModel(
        model=ModelSummary(**fit.summary.row(0, named=True)),
        notices=fit.notices,
        results=fit.findings.results,
        methods=fit.findings.methods,
        diagnostics=dict(fit.diagnostics.iter_rows()),
        figures=[ModelFigure(name, f.title, f.caption) for name, f in figures_of(fit.findings).items()],
        **{name: getattr(fit, name).to_dicts() for name in tables},
    )


def model_files(data: StudyData, formula: str, family: Family, rows: str | None) -> dict[str, bytes]:
    """Fit a model, and return the files that `rigline model` writes."""
    return _fit(data, formula, family, rows).files()


def model_columns(data: StudyData) -> dict[str, list[str]]:
    """Return the columns of each table that a model can be fitted to."""
    from rigline.modelling.inputs import study_tables

    return {name: table.columns for name, table in study_tables(_study(data)).items()}


def _fit(data: StudyData, formula: str, family: Family, rows: str | None) -> "ModelAnalysis":
    from rigline.modelling import model

    return model(_study(data), formula, family, rows=rows)


def _study(data: StudyData) -> Study[Any]:
    """The animals are classified only if the request names one of the paradigm's own labels."""
    study, paradigm = study_of(data), PARADIGMS.get(data.request.paradigm)
    return classify_study(paradigm, study)[0] if set(study.design.between) & set(paradigm.labels) else study
