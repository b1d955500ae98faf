"""Figures of fitted models: each fit's AIC, and the intervals of its parameters."""

from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import polars as pl
from polars import col

from rigline.fitting import Model, condition_columns
from rigline.report import charts
from rigline.report.document import Figure, Notice
from rigline.report.on_request import EVERY_ANIMAL
from rigline.report.theme import INK
from rigline.study import Study
from rigline.study.conditions import condition_label


def fit_label(table: pl.DataFrame) -> pl.Expr:
    """Whose fit each row of `fits` or `intervals` is: the animal, and any condition."""
    factors = condition_columns(table)
    return pl.format("{}, {}", "subject", condition_label(factors)) if factors else col("subject")


def aic_figure(fits: pl.DataFrame, models: Sequence[Model[Any]]) -> Figure:
    """How far each model's AIC lies above that of the best model of the same data."""
    data = fits.select("subject", *condition_columns(fits), "model", "delta_aic")
    titles = {model.name: model.label for model in models}
    rows = data.select(
        col("model").replace(titles), "delta_aic", spread=fit_label(data).rank("dense") * 0.618 % 1
    )
    ticks = [0, 2, *(10**power for power in range(1, len(str(int(max(data["delta_aic"])))) + 1))]
    chart = (
        alt.Chart(rows, width=400, height=44 * len(models))
        .mark_circle(size=30, opacity=0.45, color=INK)
        .encode(
            alt.X(
                "delta_aic:Q",
                title="AIC above the animal's best model",
                scale=alt.Scale(type="symlog", domain=[0, ticks[-1]], nice=False),
                axis=alt.Axis(values=ticks, format=",d", grid=True, offset=4),
            ),
            alt.Y(
                "model:N", title=None, scale=alt.Scale(domain=list(titles.values())), axis=alt.Axis(offset=8)
            ),
            alt.YOffset("spread:Q", scale=alt.Scale(domain=[-0.3, 1.3])),
        )
    )
    caption = "A dot for each fit, on a scale that is logarithmic above 1. Under 2, the data hardly choose."
    return Figure(name="model_comparison", title="Each animal's AIC", caption=caption, chart=chart, data=data)


def interval_figures(study: Study[Any], model: Model[Any]) -> Iterator[Figure | Notice]:
    """Each fit's estimates with their intervals, if the study has them."""
    if "intervals" not in study.tables:
        return
    data = study.tables["intervals"].filter(model=model.name)
    titles = {parameter.name: parameter.label for parameter in model.parameters}
    rows = data.select("low", "high", "estimate", col("parameter").replace(titles), fit=fit_label(data))
    fits = charts.levels(rows["fit"])
    if len(fits) > charts.MAX_PANELS and not study.design.every_animal:
        yield Notice(f"intervals.csv has each animal's intervals. Use {EVERY_ANIMAL} to draw them.")
        return
    base = alt.Chart().encode(alt.Y("fit:N", title=None, scale=alt.Scale(domain=fits)))
    x: dict[str, Any] = {"title": None, "axis": alt.Axis(tickCount=4, grid=True)}
    chart = alt.layer(
        base.mark_rule(strokeWidth=1.25).encode(alt.X("low:Q", **x), alt.X2("high:Q")),
        base.mark_circle(size=36, opacity=1, color=INK).encode(alt.X("estimate:Q", **x)),
        data=rows,
        width=min(300, 640 // len(titles) - 16),
        height=14 * max(len(fits), 2),
    ).facet(column=alt.Column("parameter:N", title=None, sort=list(titles.values())))
    yield Figure(
        name="intervals",
        title="Each animal's estimates",
        caption="With 95% profile-likelihood intervals. A line with no dot is an unidentified parameter.",
        chart=chart.resolve_scale(x="independent"),
        data=data,
    )
