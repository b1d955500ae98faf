"""Line charts."""

import math
from collections.abc import Mapping
from typing import Any, cast

import altair as alt
import polars as pl

from rigline.report.charts import parts
from rigline.report.theme import GREY
from rigline.tables.frames import Frame, as_polars

_MOST_TICKS = 12
_MOST_BEHIND = 200
"""More animals' lines than this only darken the haze, and slow the drawing."""


def line_chart(
    data: Frame,
    x: str,
    y: str,
    *,
    colour: str | None = None,
    error: str | tuple[str, str] | None = None,
    line: str | None = None,
    panel: str | None = None,
    points: bool = True,
    steps: bool = False,
    x_title: str | None = None,
    y_title: str | None = None,
    y_domain: tuple[float, float] | None = None,
    colours: Mapping[str, str] | None = None,
    animals: pl.DataFrame | None = None,
    tests: pl.DataFrame | None = None,
    dots: pl.DataFrame | None = None,
) -> parts.Chart:
    """Lines, with one row for each point.

    `error` is the column of half-widths, or the columns of the bars' two ends; a bar stops at the edge of
    `y_domain`. `line` separates lines that share a colour. `panel="subject"` gives per-animal small
    multiples. `animals` has `subject` and the same columns for `x`, `y`, `colour` and `panel`: each animal is
    drawn as a faint line behind the means, or every nth animal of over 200. `tests` has `p` and the columns
    for `x` and `panel`, and gives the significance marks that a style can ask for. `dots` has the
    columns of `data`, and is drawn with no line, as observations beside a fitted curve are.
    """
    data = as_polars(data)
    rows = parts.fields(data, x=x, y=y, colour=colour, line=line, panel=panel)
    width, height, columns = parts.panel_size(data, panel)
    scale = alt.Scale(domain=list(y_domain)) if y_domain else alt.Scale()
    along = _x_axis(data[x], x_title, width)
    shared = [along, *parts.colour_by(data, colour, colours)]
    y_axis: dict[str, Any] = {"title": y_title or y, "scale": scale, "axis": alt.Axis(tickCount=height // 40)}
    base = alt.Chart().encode(alt.Y("y:Q", **y_axis), *shared)
    lines = base.mark_line(interpolate="step-after" if steps else "linear")
    layers = [lines.encode(alt.Detail("line:N")) if line else lines]
    if error:
        ends = (data[y] - data[error], data[y] + data[error]) if isinstance(error, str) else data[list(error)]
        low, high = (end.cast(pl.Float64).clip(*y_domain) if y_domain else end for end in ends)
        rows = rows.with_columns(low=low, high=high)
        bars = alt.Chart().mark_rule(strokeWidth=1.25)
        layers.append(bars.encode(alt.Y("low:Q", **y_axis), *shared, alt.Y2("high:Q")))
    if points:
        layers.append(base.mark_circle(size=min(42, width // 8), opacity=1))

    # Panels need all their layers' rows in one table, so each layer picks its own by a filter.
    others = []
    if any(extra is not None for extra in (animals, tests, dots)):
        rows = rows.with_columns(summary=True)
        layers = [layer.transform_filter("datum.summary") for layer in layers]
    if animals is not None:
        names = animals["subject"].unique().sort()
        names = names.gather_every(math.ceil(len(names) / _MOST_BEHIND) or 1)
        animals = animals.filter(pl.col("subject").is_in(names.implode()))
        others.append(parts.fields(animals, x=x, y=y, colour=colour, panel=panel, animal="subject"))
        opacity = min(0.35, max(0.05, 1.2 / (len(names) + 1) ** 0.5))
        faint = base.mark_line(strokeWidth=0.75, opacity=round(opacity, 2)).encode(alt.Detail("animal:N"))
        layers.insert(0, faint.transform_filter("isValid(datum.animal)"))
    if dots is not None:
        others.append(parts.fields(dots, x=x, y=y, colour=colour, panel=panel).with_columns(dot=True))
        layers.append(base.mark_circle(size=min(42, width // 8), opacity=1).transform_filter("datum.dot"))
    if tests is not None:
        others.append(parts.significant(parts.fields(tests, x=x, panel=panel, p="p")))
        marks = parts.significance_layer().mark_text(baseline="bottom")
        top = alt.YValue(0)  # type: ignore[no-untyped-call]
        layers.append(marks.encode(along, top, alt.Text("stars:N")))
    as_text = {} if data[x].dtype.is_numeric() else {"x": pl.String}
    rows = pl.concat([each.cast(pl.Schema(as_text)) for each in (rows, *others)], how="diagonal_relaxed")
    chart = parts.layered(layers, rows, width, height)
    return parts.in_panels(chart, data[panel], columns) if panel else chart


def reference_line(*, x: float | None = None, y: float | None = None) -> alt.Chart:
    """A dashed line, such as chance or a cutoff, to add to a chart that has no panels."""
    rule = alt.Chart(pl.DataFrame({"at": [0]})).mark_rule(color=GREY, strokeDash=[4, 3])
    return cast(alt.Chart, rule.encode(alt.XDatum(x)) if y is None else rule.encode(alt.YDatum(y)))


def _x_axis(column: pl.Series, title: str | None, width: int) -> alt.X:
    title = title or column.name
    if not column.dtype.is_numeric():
        return alt.X("x:N", title=title, scale=alt.Scale(type="point", domain=parts.levels(column)))
    axis = alt.Axis(tickCount=width // 55)
    if column.dtype.is_integer():
        few = column.n_unique() <= min(_MOST_TICKS, width // 20)
        values = column.drop_nulls().unique().sort().to_list() if few else alt.Undefined
        axis = alt.Axis(
            tickCount=_MOST_TICKS if few else width // 55, tickMinStep=1, format="d", values=values
        )
    return alt.X("x:Q", title=title, axis=axis, scale=alt.Scale(zero=False, nice=False, padding=10))
