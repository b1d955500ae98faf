"""Box plots of the rates, the contrasts against the ROPE, and the posterior predictive check."""

from typing import Any

import altair as alt
import polars as pl

from rigline.report.charts import colour_scale
from rigline.report.document import Figure
from rigline.report.theme import FAINT, GREEN, GREY, INK, SKY, VERMILION

_RATE = "Responses a second"
_PAGE_WIDTH = 640
_MOST_CONTRASTS = 48
_VERDICTS = alt.Scale(domain=["different", "equivalent", "inconclusive"], range=[VERMILION, GREEN, GREY])


def box_plots(name: str, rates: pl.DataFrame, levels: dict[str, list[str]]) -> Figure:
    """Box plots of each animal's mean rate.

    The first factor gives the colours, the second the x axis, and the others the panels.
    """
    means = rates.group_by("subject", *levels, maintain_order=True).agg(pl.col("rate").mean())
    means = means.cast({factor: pl.Enum(labels) for factor, labels in levels.items()})
    factors = list(levels)
    colour, x, rest = factors[:1], factors[1:2] or factors[:1], factors[2:]

    def label(names: list[str], with_names: bool = False) -> pl.Expr:
        parts = [(f"{each} " if with_names else "") + pl.col(each).cast(pl.String) for each in names]
        return pl.concat_str(parts or [pl.lit("all")], separator=", ")

    ordered = means.sort([*rest, "subject"])
    rows = ordered.select("rate", colour=label(colour), x=label(x), panel=label(rest, with_names=True))
    panels = rows["panel"].unique(maintain_order=True).to_list()
    rows = rows.with_columns(order=pl.col("panel").cast(pl.Enum(panels)).to_physical())
    ticks = levels[x[0]] if x else ["all"]
    side_by_side = len(levels[colour[0]]) if len(factors) > 1 else 1
    columns = min(len(panels), 2 if len(ticks) * side_by_side <= 16 else 1)
    width = min(_PAGE_WIDTH // columns, max(110, 55 * side_by_side) * len(ticks))
    size = min(30, 0.6 * width / len(ticks) / side_by_side)
    crowded = 6.5 * max(map(len, ticks)) * len(ticks) > width

    scale = colour_scale(means[colour[0]] if colour else rows["colour"])
    legend = alt.Legend(title=colour[0]) if len(factors) > 1 else None
    axis = alt.Axis(labelAngle=-45 if crowded else 0)
    chart = (
        alt.Chart(rows, width=width, height=240 if len(panels) == 1 else 160)
        .mark_boxplot(size=size, median={"color": INK}, outliers={"size": 14}, box={"opacity": 0.8})
        .encode(
            alt.X(
                "x:N", title=x[0] if x else None, scale=alt.Scale(domain=ticks, paddingInner=0.2), axis=axis
            ),
            alt.Y("rate:Q", title=_RATE, axis=alt.Axis(tickCount=5)),
            alt.Color("colour:N", scale=scale, legend=legend),
        )
    )
    if len(factors) > 1:
        chart = chart.encode(alt.XOffset("colour:N", scale=alt.Scale(domain=levels[colour[0]])))
    facet = alt.Facet("panel:N", title=None, sort=alt.EncodingSortField("order", op="min"))
    return Figure(
        name=f"hurdle-{name}-rates",
        title="Observed rates",
        caption="Each animal's mean rate. Boxes show the quartiles and median; whiskers reach the last "
        "animal within 1.5 interquartile ranges.",
        chart=chart.facet(facet, columns=columns) if rest else chart,
        data=means,
    )


def contrast_plot(name: str, contrasts: pl.DataFrame) -> Figure:
    """Plot each contrast's median and HDI against the ROPE. Pass only the contrasts that have a verdict."""
    shown = contrasts.head(_MOST_CONTRASTS)
    label = pl.format("{} {} − {} ({})", "factor", "level", "baseline", "within")
    rows = shown.select("median", "hdi_low", "hdi_high", "verdict", label=label)
    rope = shown["rope"][0]
    band = alt.Chart(pl.DataFrame({"low": [-rope], "high": [rope]})).mark_rect(color=FAINT)
    title = "Difference (responses a second)"
    base = alt.Chart(rows).encode(
        alt.Y(
            "label:N",
            title=None,
            scale=alt.Scale(domain=rows["label"].to_list()),
            axis=alt.Axis(labelLimit=380),
        ),
        alt.Color("verdict:N", title=None, scale=_VERDICTS, legend=alt.Legend(orient="top")),
    )
    chart = alt.layer(
        band.encode(alt.X("low:Q", title=title, axis=alt.Axis(tickCount=6)), alt.X2("high:Q")),
        base.mark_rule(strokeWidth=2).encode(alt.X("hdi_low:Q", title=title), alt.X2("hdi_high:Q")),
        base.mark_circle(size=45, opacity=1).encode(alt.X("median:Q", title=title)),
        width=340,
        height=17 * len(rows) + 10,
    )
    rest = f" These are the first {len(shown)} of {len(contrasts)}." if len(shown) < len(contrasts) else ""
    caption = f"Median posterior differences with 95% HDIs. The grey band is the ROPE, ±{rope:.3g}.{rest}"
    return Figure(
        name=f"hurdle-{name}-contrasts", title="Contrasts", caption=caption, chart=chart, data=shown
    )


def predictive_plot(name: str, check: pl.DataFrame) -> Figure:
    """Plot the observed distribution of rates over the band that the model predicts, from `check_table`."""
    panels = check["panel"].unique(maintain_order=True).to_list()
    rows = check.with_columns(order=pl.col("panel").cast(pl.Enum(panels)).to_physical())
    y: dict[str, Any] = {
        "title": "Share of rates up to this",
        "scale": alt.Scale(domain=[0, 1]),
        "axis": alt.Axis(tickCount=5),
    }
    legend = {"line": "observed", "band": "predicted (95%)"}
    rows = rows.with_columns(pl.lit(label).alias(field) for field, label in legend.items())
    colours = alt.Scale(domain=list(legend.values()), range=[INK, SKY])
    base = alt.Chart().encode(
        alt.X("rate:Q", title=_RATE, scale=alt.Scale(nice=False), axis=alt.Axis(tickCount=5))
    )
    band = base.mark_area(opacity=0.5).encode(
        alt.Y("predicted_low:Q", **y),
        alt.Y2("predicted_high:Q"),
        color=alt.Color("band:N", title=None, scale=colours),
    )
    line = base.mark_line().encode(
        alt.Y("observed:Q", **y), color=alt.Color("line:N", title=None, scale=colours)
    )
    facet = alt.Facet("panel:N", title=None, sort=alt.EncodingSortField("order", op="min"))
    return Figure(
        name=f"hurdle-{name}-check",
        title="Posterior predictive check",
        caption="The cumulative distribution of the observed rates, and the band that holds 95% of those "
        "that the model simulates for the same animals. The height at zero is the share with no response. "
        "Where the line leaves the band, the model misdescribes the data.",
        chart=alt.layer(band, line, data=rows, width=270, height=190).facet(
            facet, columns=min(2, len(panels))
        ),
        data=check,
    )
