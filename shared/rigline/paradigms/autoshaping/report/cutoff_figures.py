"""Figures of where the cutoffs lie and what they do to the classes."""

import altair as alt
import numpy as np
import polars as pl
from polars import col

from rigline.classifiers import Density
from rigline.paradigms.autoshaping.phenotypes import reference_scores
from rigline.paradigms.autoshaping.report import style
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report import charts
from rigline.report.document import Figure
from rigline.report.theme import FAINT, GREY, INK
from rigline.study import Study

_DASHES = {"Derivative": [1, 0], "k-means": [7, 3], "Fixed": [1, 3]}


def density_figure(study: Study[AutoshapingSettings], scored: pl.DataFrame) -> Figure:
    """The density of the scores and its slope, with every method's cutoffs."""
    at, bounds = np.linspace(-1, 1, 201), study.settings.density_bounds
    density = Density(scored["pavca_index"], bounds)
    data = pl.DataFrame({"pavca_index": at, "density": density.height(at), "slope": density.slope(at)})
    caption = f"Gaussian density (h = {density.bandwidth:.3f}) with a dot for each animal, and its slope. "
    caption += "Vertical lines are the cutoffs in use."
    if len(pooled := reference_scores(study.reference)) >= study.settings.min_animals:
        data = data.with_columns(reference_density=Density(pooled, bounds).height(at))
        caption += f" The grey curve is the pooled reference ({len(pooled)} animals)."
    cutoffs = study.tables["cutoffs"].select(col("method").replace(style.METHOD_TITLES), pavca_index="cutoff")
    dashes = alt.Scale(domain=list(_DASHES), range=list(_DASHES.values()))
    legend = alt.Legend(symbolType="stroke", symbolSize=500, symbolStrokeColor=INK)
    rules = (
        alt.Chart(cutoffs)
        .mark_rule(strokeWidth=1.5)
        .encode(
            style.index_axis(),
            alt.StrokeDash("method:N", title="Cutoff", scale=dashes, legend=legend),
        )
    )
    curve = alt.Chart(data).encode(style.index_axis())
    height = alt.Y("density:Q", title="Density", axis=alt.Axis(tickCount=4))
    animals = scored.select("pavca_index", col("label_derivative").alias("class"))
    layers = [
        curve.mark_area(color=FAINT, line={"color": INK}).encode(height),
        alt.Chart(animals)
        .mark_circle(size=34, yOffset=-6)
        .encode(style.index_axis(), style.class_colour(), alt.YDatum(0)),
        rules,
    ]
    if "reference_density" in data:
        pooled_height = alt.Y("reference_density:Q", title="Density")
        layers.append(curve.mark_line(color=GREY).encode(pooled_height))
    slope = curve.mark_line(color=INK).encode(alt.Y("slope:Q", title="Slope", axis=alt.Axis(tickCount=3)))
    chart = alt.vconcat(
        alt.layer(*layers, width=480, height=190),
        alt.layer(slope, charts.reference_line(y=0), rules, width=480, height=100),
    )
    return Figure(name="density", title="The index's density", caption=caption, chart=chart, data=data)


def by_method(scored: pl.DataFrame, column: str, name: str) -> pl.DataFrame:
    """A row for each animal and method that has a value in `column`_METHOD, which is called `name`."""
    titles = {f"{column}_{method}": title for method, title in style.METHOD_TITLES.items()}
    own = [key for key in titles if key in scored]
    rows = scored.unpivot(own, index=["subject", "pavca_index"], variable_name="method", value_name=name)
    return rows.drop_nulls(name).with_columns(col("method").replace_strict(titles, return_dtype=style.METHOD))


def counts_figure(scored: pl.DataFrame) -> Figure:
    """A stacked bar of the three classes for each method."""
    rows = by_method(scored, "label", "class").cast({"class": style.CLASS})
    data = rows.group_by("method", "class").len("animals").sort("method", "class", descending=[False, True])
    end = col("animals").cum_sum().over("method")
    stacked = data.with_columns(start=end - col("animals"), end=end, middle=end - col("animals") / 2)
    base = alt.Chart(stacked).encode(alt.Y("method:N", title=None, sort=None))
    scale = alt.Scale(domain=[0, len(scored)], nice=False)
    bars = base.mark_bar().encode(
        alt.X("start:Q", title="Animals", scale=scale), style.class_colour(), alt.X2("end:Q")
    )
    numbers = base.mark_text(color="white", fontWeight="bold").encode(
        alt.X("middle:Q"), alt.Text("animals:Q")
    )
    chart = alt.layer(bars, numbers, width=440, height=28 * data["method"].n_unique())
    caption = "The same animals, classed by each method."
    return Figure(name="class_counts", title="Animals in each class", caption=caption, chart=chart, data=data)


def stability_figure(scored: pl.DataFrame) -> Figure:
    """Each animal's share of resamples that keep its class, against its score."""
    labels = by_method(scored, "label", "class").drop("pavca_index")
    data = by_method(scored, "stability", "stability").join(
        labels, ["subject", "method"], maintain_order="left"
    )
    share = alt.Y(
        "stability:Q",
        title="Share that keep the class",
        scale=alt.Scale(domain=[0, 1]),
        axis=alt.Axis(tickCount=4),
    )
    dots = alt.Chart(data, width=280, height=160).mark_circle(size=38, opacity=0.8)
    return Figure(
        name="stability",
        title="Stability of each animal's class",
        caption="The share of bootstrap resamples whose cutoffs give the animal the class that it has here.",
        chart=dots.encode(style.index_axis(), share, style.class_colour()).facet(
            alt.Facet("method:N", title=None)
        ),
        data=data,
    )
