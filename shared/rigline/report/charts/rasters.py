"""Rasters of events and visits."""

from collections.abc import Mapping

import altair as alt
import polars as pl

from rigline.report.charts import parts
from rigline.tables.frames import Frame, as_polars


def raster(
    data: Frame,
    time: str,
    row: str,
    *,
    end: str | None = None,
    colour: str | None = None,
    panel: str | None = None,
    x_title: str = "Time (s)",
    y_title: str | None = None,
    colours: Mapping[str, str] | None = None,
) -> parts.Chart:
    """A tick at each time, or with `end` a bar for each visit. `row` is a trial's number or a label."""
    data = as_polars(data)
    rows = parts.fields(data, x=time, x2=end, y=row, colour=colour, panel=panel)
    width, height, columns = parts.panel_size(data, panel)
    base = alt.Chart().encode(
        alt.X("x:Q", title=x_title, scale=alt.Scale(nice=False), axis=alt.Axis(tickCount=width // 60)),
        *parts.colour_by(data, colour, colours),
    )
    if data[row].dtype.is_numeric():
        rows = rows.with_columns(y=pl.col("y") - 0.45, y2=pl.col("y") + 0.45)
        axis = alt.Axis(tickMinStep=1, format="d", tickCount=height // 40)
        scale = alt.Scale(reverse=True, zero=False, nice=False)
        base = base.encode(alt.Y("y:Q", title=y_title or row, axis=axis, scale=scale), alt.Y2("y2:Q"))
        marks = base.mark_rect().encode(alt.X2("x2:Q")) if end else base.mark_rule(strokeWidth=1)
    else:
        labels = parts.levels(data[row])
        height = 14 * max(len(labels), 2)
        base = base.encode(alt.Y("y:N", title=y_title or row, scale=alt.Scale(domain=labels)))
        marks = (
            base.mark_bar(size=10).encode(alt.X2("x2:Q"))
            if end
            else base.mark_tick(size=10, thickness=1, opacity=1)
        )
    chart = alt.layer(marks, data=rows, width=width, height=height)
    return parts.in_panels(chart, data[panel], columns) if panel else chart
