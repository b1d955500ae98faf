"""Dot plots: each animal beside its group's mean."""

from collections.abc import Mapping
from typing import cast

import altair as alt
import polars as pl

from rigline.report.charts import parts
from rigline.report.theme import GREY, INK
from rigline.tables.frames import Frame, as_polars

_GOLDEN = 0.6180339887
_BRACKET_GAP = 16
"""Pixels between the brackets of significance marks, which stack above the dots."""


def dot_plot(
    data: Frame,
    group: str,
    y: str,
    *,
    panel: str | None = None,
    x_title: str | None = None,
    y_title: str | None = None,
    colours: Mapping[str, str] | None = None,
    coloured: bool = True,
    tests: pl.DataFrame | None = None,
) -> parts.Chart:
    """A dot for each row, with each group's mean and its standard error. Panels have their own y scales.

    Without `coloured` the dots are grey, for groups that no other figure shows. `tests` has two groups in
    `first` and `second`, their `p`, and the column for `panel`. It gives the significance marks that a style
    can ask for.
    """
    data = as_polars(data)
    rows = parts.fields(data, x=group, y=y, panel=panel).drop_nulls(["x", "y"]).cast({"x": pl.String})
    cell = ["x", "panel"] if panel else ["x"]
    value = pl.col("y")
    mean, error = value.mean(), value.std() / value.count().sqrt()
    once = pl.when(pl.int_range(pl.len()) == 0)
    rows = rows.with_columns(
        # Steps of the golden ratio spread the dots evenly, with no random numbers.
        jitter=((pl.int_range(pl.len()) * _GOLDEN + 0.5) % 1).over(cell),
        mean=once.then(mean).over(cell),
        low=once.then(mean - error).over(cell),
        high=once.then(mean + error).over(cell),
    )
    labels, title = parts.levels(data[group]), y_title or y
    step = min(110, max(64, 7 * max(map(len, labels), default=0)))
    width = min(step * max(len(labels), 2), parts.PAGE_WIDTH)
    x = alt.X("x:N", title=x_title or group, scale=alt.Scale(domain=labels))
    base = alt.Chart().encode(x)
    dots = base.mark_circle(size=38, opacity=0.75, color=GREY).encode(
        alt.Y("y:Q", title=title, axis=alt.Axis(tickCount=5)),
        alt.XOffset("jitter:Q", scale=alt.Scale(domain=[-0.5, 1.5])),
    )
    if coloured:
        dots = dots.encode(alt.Color("x:N", scale=parts.colour_scale(data[group], colours), legend=None))
    bars = base.mark_rule(color=INK, strokeWidth=1.25).encode(alt.Y("low:Q", title=title), alt.Y2("high:Q"))
    means = base.mark_tick(color=INK, size=26, thickness=2, opacity=1).encode(alt.Y("mean:Q", title=title))
    layers = [dots, bars, means]
    if tests is not None:
        pairs = parts.fields(tests, x="first", x2="second", panel=panel, p="p")
        tier = pl.int_range(pl.len()).over("panel") if panel else pl.int_range(pl.len())
        pairs = parts.significant(pairs).with_columns(pl.col("x", "x2").cast(pl.String), tier=tier)
        rows = pl.concat([rows, pairs], how="diagonal_relaxed")
        layers += _brackets(x)
    chart = parts.layered(layers, rows, width, 200)
    if not panel:
        return chart
    panels = parts.in_panels(chart, data[panel], max(1, parts.PAGE_WIDTH // (width + 60)))
    return cast(parts.Chart, panels.resolve_scale(y="independent").resolve_axis(x="independent"))


def _brackets(x: alt.X) -> list[alt.Chart]:
    """A line from one group to the other, with the mark above its middle."""
    above = alt.YValue(alt.expr(f"-8 - {_BRACKET_GAP} * datum.tier"))  # type: ignore[no-untyped-call]
    base = parts.significance_layer().encode(above)
    # A mark's own x cannot be the middle of two labels, so the text is given as pixels along the same scale.
    middle = "(scale('x', datum.x) + scale('x', datum.x2) + bandwidth('x')) / 2"
    between = alt.XValue(alt.expr(middle))  # type: ignore[no-untyped-call]
    return [
        base.mark_rule(strokeWidth=1).encode(x, alt.X2("x2:N")),
        base.mark_text(baseline="bottom").encode(between, alt.Text("stars:N")),
    ]
