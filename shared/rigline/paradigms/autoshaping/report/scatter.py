"""Animals in the three dimensions that k-means also works on, drawn in an oblique projection."""

import altair as alt
import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rigline.paradigms.autoshaping.report import style
from rigline.paradigms.autoshaping.scores import DIMENSIONS
from rigline.report.document import Figure
from rigline.report.theme import FAINT, GREY

# Where a whole axis of latency score, presses and entries goes on the page.
_AXES = np.array([[0.0, 1.0], [1.0, -0.12], [0.55, 0.38]])
_SHARES = (0.0, 0.5, 1.0)


def scatter_figure(scored: pl.DataFrame) -> Figure:
    """The scored animals in a box of latency score, presses and entries."""
    data = scored.select("subject", *DIMENSIONS, "pavca_index", pl.col("label_kmeans_3d").alias("class"))
    points = data.select(DIMENSIONS).to_numpy()
    low = np.array([-1.0, 0.0, 0.0])
    high = np.array([1.0, *(20 * np.ceil(points[:, 1:].max(axis=0) / 20).clip(1))])
    units = (points - low) / (high - low)

    grid = [
        (
            np.roll([0, share, 0], plane),
            np.roll([0, share, 1], plane),
            np.roll([0, 0, share], plane),
            np.roll([0, 1, share], plane),
        )
        for plane in range(3)
        for share in _SHARES
    ]
    # Of the box's walls, those at the back and the left are drawn, with the floor.
    ends = np.array(grid).reshape(3, -1, 2, 3)
    ends[2, ..., 2] = 1
    walls = _segments(*ends.reshape(-1, 2, 3).transpose(1, 0, 2))
    edges = _segments([[0, 0, 0], [0, 0, 0], [0, 1, 0]], [[1, 0, 0], [0, 1, 0], [0, 1, 1]])
    places = [(share, -0.07, 0.0) for share in _SHARES] + [(-0.07, share, 0.0) for share in _SHARES]
    places += [(-0.02, 1.09, share) for share in _SHARES]
    ticks = [f"{low[axis] + share * (high[axis] - low[axis]):g}" for axis in range(3) for share in _SHARES]
    places += [(1.08, -0.05, 0), (-0.17, 0.45, 0), (-0.1, 1.32, 0.45)]
    words = _projected(places).with_columns(
        text=pl.Series([*ticks, "Latency score", style.PRESSES, style.ENTRIES])
    )
    animals = _segments(units, units * [0, 1, 1]).with_columns(data["class"])

    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.25, 1.85], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-0.28, 1.42], nice=False))
    chart = alt.layer(
        alt.Chart(walls).mark_rule(color=FAINT).encode(x, y, alt.X2("x2:Q"), alt.Y2("y2:Q")),
        alt.Chart(edges).mark_rule(color=GREY).encode(x, y, alt.X2("x2:Q"), alt.Y2("y2:Q")),
        alt.Chart(animals).mark_rule(color=GREY, opacity=0.25).encode(x, y, alt.X2("x2:Q"), alt.Y2("y2:Q")),
        alt.Chart(animals).mark_circle(size=44, opacity=0.9).encode(x, y, style.class_colour()),
        alt.Chart(words).mark_text(fontSize=11).encode(x, y, alt.Text("text:N")),
        width=480,
        height=380,
    )
    caption = (
        "Each animal's means over its scored sessions, with a stem to the floor, coloured by k-means on "
    )
    caption += "the three standardised measures."
    return Figure(name="three_dimensions", title="Three measures", caption=caption, chart=chart, data=data)


def _projected(units: ArrayLike) -> pl.DataFrame:
    return pl.DataFrame(np.asarray(units) @ _AXES, schema=["x", "y"], orient="row")


def _segments(starts: ArrayLike, ends: ArrayLike) -> pl.DataFrame:
    return _projected(starts).hstack(_projected(ends).rename({"x": "x2", "y": "y2"}))
