"""Figures of a hierarchical fit: its effects, the animals' estimates, and the predictive checks."""

from collections.abc import Iterator
from textwrap import wrap
from typing import Any

import altair as alt
import polars as pl
from polars import col

from rigline.report import charts
from rigline.report.document import Figure
from rigline.report.theme import GREY, INK, SKY

_WIDTH = 600


def _in_order(column: pl.Series) -> list[str]:
    return column.unique(maintain_order=True).to_list()


def _in_panels(rows: pl.DataFrame, height: int, *layers: Any) -> alt.FacetChart:
    """A panel for each value of the field `panel`, three to a row, each with an x axis of its own."""
    panels = _in_order(rows["panel"])
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = rows.with_columns(order=col("panel").replace_strict(panels, range(len(panels))))
    chart = alt.layer(*layers, data=rows, width=min(300, _WIDTH // columns), height=height)
    facet = alt.Facet("panel:N", title=None, sort=alt.EncodingSortField("order", op="min"))
    panelled: alt.FacetChart = chart.facet(facet, columns=columns).resolve_scale(x="independent")
    return panelled


def _rows_axis(rows: pl.DataFrame) -> alt.Y:
    scale = alt.Scale(domain=_in_order(rows["row"]))
    return alt.Y("row:N", title=None, scale=scale, axis=alt.Axis(labelLimit=_WIDTH))


def _x(field: str, title: str | None = None) -> alt.X:
    return alt.X(
        f"{field}:Q", title=title, scale=alt.Scale(zero=False, padding=6), axis=alt.Axis(tickCount=4)
    )


def effect_figure(effects: pl.DataFrame, model: str) -> Figure:
    """Each effect with its interval, on the parameters' own scales."""
    row = pl.format(
        "{}: {}{}", "factors", "contrast", pl.when("empty_cell").then(pl.lit(" *")).otherwise(pl.lit(""))
    )
    rows = effects.select("own_mean", "own_low", "own_high", panel="parameter", row=row, zero=0)
    base, title = alt.Chart().encode(_rows_axis(rows)), "Difference"
    chart = _in_panels(
        rows,
        26 * rows["row"].n_unique() + 10,
        alt.Chart().mark_rule(color=GREY, strokeDash=[4, 3]).encode(_x("zero", title)),
        base.mark_rule(strokeWidth=2).encode(_x("own_low", title), alt.X2("own_high:Q")),
        base.mark_circle(size=55, opacity=1).encode(_x("own_mean", title)),
    )
    caption = (
        f"Differences in a typical animal's parameters under the {model} model, with 95% credible intervals. "
        "An interaction is a difference of differences."
    ) + " A star marks those that involve levels with no animal." * effects["empty_cell"].any()
    return Figure(name="hierarchical_effects", title="Effects", caption=caption, chart=chart, data=effects)


def animal_figure(animals: pl.DataFrame, cells: pl.DataFrame) -> Figure:
    """Each animal's shrunken estimates, above those of a typical animal of its cell."""
    keys = {"panel": col("parameter"), "row": col("condition")}
    own = animals.select(**keys, animal="mean", spread=col("subject").rank("dense") * 0.618 % 1)
    rows = pl.concat([cells.select("mean", "low", "high", **keys, spread=1.7), own], how="diagonal")
    base = alt.Chart().encode(_rows_axis(rows), alt.YOffset("spread:Q", scale=alt.Scale(domain=[-0.6, 2.4])))
    chart = _in_panels(
        rows,
        46 * rows["row"].n_unique() + 10,
        base.mark_circle(size=22, opacity=0.7, color=GREY).encode(_x("animal")),
        base.mark_rule(strokeWidth=2).encode(_x("low"), alt.X2("high:Q")),
        base.mark_circle(size=55, opacity=1).encode(_x("mean")),
    )
    caption = (
        "Grey dots are the animals' estimates, which are drawn towards their group's. "
        "Black is a typical animal, with its 95% credible interval."
    )
    return Figure(name="hierarchical_animals", title="Animals", caption=caption, chart=chart, data=animals)


def check_figures(checks: pl.DataFrame, chosen: str) -> Iterator[Figure]:
    """Single measures under every model, and each curve under the chosen one."""
    if len(single := checks.filter(col("position").is_null())):
        yield _single_measures(single)
    curves = checks.drop_nulls("position").filter(model=chosen)
    for place, curve in enumerate(curves.partition_by("check", maintain_order=True), 1):
        yield _curve(curve, f"hierarchical_curve_{place}".removesuffix("_1"))


def _single_measures(checks: pl.DataFrame) -> Figure:
    rows = checks.select(
        "observed", "predicted", "low", "high", panel="check", row="condition", colour="model"
    )
    models = _in_order(rows["colour"])
    base = alt.Chart().encode(_rows_axis(rows))
    predicted = base.encode(
        alt.YOffset("colour:N", scale=alt.Scale(domain=models, paddingOuter=0.8)),
        alt.Color("colour:N", title="model", scale=charts.colour_scale(rows["colour"])),
    )
    band = 10 * len(models) + 16
    chart = _in_panels(
        rows,
        band * rows["row"].n_unique() + 10,
        predicted.mark_rule(strokeWidth=2.5).encode(_x("low"), alt.X2("high:Q")),
        predicted.mark_circle(size=36, opacity=1).encode(_x("predicted")),
        base.mark_tick(color=INK, thickness=2, size=band - 8, opacity=1).encode(_x("observed")),
    )
    caption = (
        "Black is what the animals did. Each bar holds 95% of a model's simulations of the same animals and "
        "sessions. Where black misses a bar, that model misdescribes them."
    )
    return Figure(
        name="hierarchical_checks", title="Predictive checks", caption=caption, chart=chart, data=checks
    )


def _curve(curve: pl.DataFrame, name: str) -> Figure:
    check, axis, model = curve.select("check", "axis", "model").row(0)
    rows = curve.select("position", "observed", "low", "high", panel="condition")
    base = alt.Chart().encode(
        alt.X("position:Q", title=axis, scale=alt.Scale(nice=False), axis=alt.Axis(format="d"))
    )
    title = wrap(check.capitalize(), 24)
    y: dict[str, Any] = {"title": title, "scale": alt.Scale(zero=False), "axis": alt.Axis(tickCount=5)}
    chart = _in_panels(
        rows,
        150,
        base.mark_area(color=SKY, opacity=0.5).encode(alt.Y("low:Q", **y), alt.Y2("high:Q")),
        base.mark_line(color=INK, point={"color": INK, "size": 14}).encode(alt.Y("observed:Q", **y)),
    )
    caption = f"The line is what the animals did, and the band holds 95% of the {model} model's simulations."
    return Figure(name=name, title=check.capitalize(), caption=caption, chart=chart, data=curve)
