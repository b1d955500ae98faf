"""The ROC chart, with its lines of equal d′ and its regions of motivation."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from rigline.paradigms.gonogo.segments import THIRDS
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.report import charts
from rigline.report.theme import GREY, INDIGO, ORANGE, WINE

THIRD_COLOURS = dict(zip(THIRDS, (ORANGE, WINE, INDIGO), strict=True))
LEGEND = (
    "Dashed lines join equal d′ (0, 1, 2, 3). The upper right region is over-motivated, and the lower left "
    "under-motivated."
)

_RATES = np.sin(np.linspace(0, np.pi / 2, 33)) ** 2
"""Closer together near 0 and 1, where the curves bend."""


def roc_chart(points: pl.DataFrame, settings: GoNoGoSettings, *, path: bool) -> charts.Chart:
    """`points` has `hit_rate`, `false_alarm_rate` and `third`.

    A path has a `panel` for each session, and its rows in order. Otherwise each row is a point, and those of
    one `line` are joined.
    """
    count = points["panel"].n_unique()
    side = 280 if count == 1 else 205 if count <= 3 else 150
    rows = points.select("panel", "third", x="false_alarm_rate", y="hit_rate", order=pl.int_range(pl.len()))
    axis: dict[str, Any] = {
        "scale": alt.Scale(domain=[0, 1]),
        "axis": alt.Axis(values=[0, 0.5, 1], format="~g"),
    }
    place = alt.X("x:Q", title="False-alarm rate", **axis), alt.Y("y:Q", title="Hit rate", **axis)
    colour = alt.Color("third:N", title="Third", scale=charts.colour_scale(rows["third"], THIRD_COLOURS))
    base = alt.Chart().encode(*place)
    if path:
        marks = [base.mark_line(strokeWidth=1.25).encode(colour, alt.Order("order:Q"))]
    else:
        rows = rows.with_columns(line=points["line"])
        joins = base.mark_line(color=GREY, strokeWidth=0.6).encode(alt.Detail("line:N"), alt.Order("order:Q"))
        marks = [joins, base.mark_circle(size=45, opacity=0.9).encode(colour)]

    z = ndtri(_RATES)
    equal = pl.concat(pl.DataFrame({"x": _RATES, "y": ndtr(z + d), "d": d}) for d in range(4))
    guides = alt.Chart(equal).mark_line(color=GREY, strokeDash=[3, 3], strokeWidth=0.75)
    regions = [
        alt.Chart(pl.DataFrame({"x": _RATES, "y": ndtr(-2 * criterion - z)}))
        .mark_area(color=GREY, opacity=0.18)
        .encode(*place, alt.Y2Datum(edge))
        for criterion, edge in ((settings.over_motivated_below, 1), (settings.under_motivated_above, 0))
    ]
    layers = [*regions, guides.encode(*place, alt.Detail("d:N")), *marks]
    chart = alt.layer(*layers, data=rows.cast({"third": pl.String}), width=side, height=side)
    first = alt.EncodingSortField("order", op="min")
    return chart.facet(alt.Facet("panel:N", title=None, sort=first), columns=4)
