"""A mixed model's report."""

from collections.abc import Sequence

import polars as pl

from rigline.modelling import text
from rigline.report.document import Figure, Findings, Opening, Section, TableView
from rigline.stats.mixed import MixedModel
from rigline.study import Exclusion

_MOST_ANSWERS = 4
_TESTS = (
    "Each term is tested with all the others in the model. Quote the reported columns, which hold a "
    "covariate at its mean and allow for few animals. The others are as R gives them."
)
_COEFFICIENTS = "Levels are measured from the mean of all. Quote the reported p and interval."


def model_findings(model: MixedModel, cautions: Sequence[str]) -> Findings:
    """The opening, tables, figures and text."""
    from rigline.modelling.figures import prediction_figure, residual_figure

    design, results = model.design, text.results(model)
    scale = {"normal": "", "binomial": " Values are log odds."}.get(design.family, " Values are logarithms.")
    main = prediction_figure(model)
    sections = [
        _section(
            "Fixed effects",
            main,
            _table("Type III tests", model.tests, _TESTS),
            _table("Coefficients", model.fixed, f"{_COEFFICIENTS}{scale}"),
        ),
        _section(
            "Means and contrasts",
            _table("Marginal means", model.means, f"Covariates are at their means.{scale}"),
            _table("Slopes", model.slopes, f"For one unit of the covariate.{scale}"),
            _table("Contrasts", model.contrasts, f"The first minus the second.{scale}"),
        ),
        _section("Random effects", _table("SDs and correlations", model.random, scale)),
        _section(
            "Diagnostics",
            _table("The fit", model.summary.drop("formula")),
            residual_figure(model),
            _table("Checks of the residuals", model.diagnostics),
        ),
    ]
    answer = [f"{design.formula.text} was fitted to {text.extent(model)}.", *results[:_MOST_ANSWERS]]
    if len(results) > _MOST_ANSWERS:
        answer.append("The other terms are under Results.")
    return Findings(
        opening=Opening(
            question=f"What does {design.formula.response} depend on?",
            answer=answer,
            figures=["model", "residuals"],
            cautions=cautions,
        ),
        sections=[section for section in sections if section.blocks],
        results=results,
        methods=text.methods(model),
        citations=text.citations(model),
        exclusions=[Exclusion(None, f"row {row} has {reason}") for row, reason in model.dropped.iter_rows()],
    )


def _section(title: str, *blocks: Figure | TableView | None) -> Section:
    return Section(title, [block for block in blocks if block])


def _table(title: str, data: pl.DataFrame, caption: str = "") -> TableView | None:
    """Without the columns that do not apply to this model. None if it has no rows."""
    if data.is_empty():
        return None
    filled = [column for column in data.iter_columns() if column.count()]
    return TableView(title=title, data=pl.DataFrame(filled), caption=caption.strip())
