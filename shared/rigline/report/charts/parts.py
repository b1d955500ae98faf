"""What the kinds of chart share: their fields, the order and colours of labels, and panels."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import altair as alt
import polars as pl

from rigline.report import apa
from rigline.report.theme import PALETTE, SIGNIFICANCE
from rigline.text.ordering import natural_key

Chart = alt.LayerChart | alt.FacetChart
MAX_PANELS = 48
"""Beyond this many animals, a report draws a panel for each only if `Design.every_animal` is set."""

PAGE_WIDTH = 760
_STARS = {0.001: "***", 0.01: "**", apa.ALPHA: "*"}


def levels(column: pl.Series) -> list[str]:
    """A column's labels in the order in which charts show them."""
    present = column.drop_nulls().unique()
    if column.dtype == pl.String:
        return sorted(present, key=natural_key)
    return present.sort().cast(pl.String).to_list()


def colour_scale(column: pl.Series, colours: Mapping[str, str] | None = None) -> alt.Scale:
    """The palette over a column's labels. `colours` gives the colours that some labels prefer.

    A report may change them, so that each label has one colour of its own in all the figures.
    """
    fixed = colours or {}
    spare = cycle([colour for colour in PALETTE if colour not in fixed.values()] or PALETTE)
    labels = levels(column)
    return alt.Scale(domain=labels, range=[fixed.get(label) or next(spare) for label in labels])


def colour_by(data: pl.DataFrame, column: str | None, colours: Mapping[str, str] | None) -> list[alt.Color]:
    """The encoding of the field `colour`, or none if no column gives the colours."""
    if column is None:
        return []
    return [alt.Color("colour:N", title=column, scale=colour_scale(data[column], colours))]


def fields(data: pl.DataFrame, **columns: str | None) -> pl.DataFrame:
    """Copy columns to the fields that the keywords name, leaving out those that are None."""
    rows = pl.DataFrame({field: data[name] for field, name in columns.items() if name is not None})
    return rows.cast({field: pl.String for field in ("colour", "line", "panel") if field in rows})


def panel_size(data: pl.DataFrame, panel: str | None) -> tuple[int, int, int]:
    """A panel's width and height in pixels, and the panels in a row: 0 for a chart without panels."""
    if panel is None:
        return 340, 220, 0
    count = data[panel].n_unique()
    columns = max(count, 1) if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4
    width = min(340 if count == 1 else 260, (PAGE_WIDTH - 60) // columns - 16)
    return width, min(220, round(width * 0.75)), columns


def layered(layers: Sequence[alt.Chart], data: pl.DataFrame, width: int, height: int) -> alt.LayerChart:
    """Lay charts over each other that have no data or size of their own."""
    chart = alt.LayerChart(data=data, width=width, height=height)
    # Altair's constructors copy each inner chart twice, which is a third of the time that a report takes.
    chart.layer = list(layers)
    return chart


def in_panels(chart: alt.LayerChart | alt.FacetChart, panels: pl.Series, columns: int) -> alt.FacetChart:
    """Repeat a chart for each label of its field `panel`, in the order of the column `panels`."""
    facet = alt.Facet("panel:N", title=None, sort=levels(panels))
    repeated = alt.FacetChart(data=chart.data, spec=alt.Chart(), facet=facet, columns=columns)
    repeated.spec = chart.copy(deep=False)  # Set afterwards, for the reason given in `layered`.
    repeated.spec.data = alt.Undefined
    return repeated


def significant(tests: pl.DataFrame) -> pl.DataFrame:
    """The rows with `p` below .05, each with both ways of marking it: `stars` and `p_text`."""
    rows = tests.filter(pl.col("p") < apa.ALPHA)
    stars = [next(mark for limit, mark in _STARS.items() if p < limit) for p in rows["p"]]
    return rows.with_columns(
        stars=pl.Series(stars, dtype=pl.String),
        p_text=pl.Series([apa.p_value(p) for p in rows["p"]], dtype=pl.String),
    )


def significance_layer() -> alt.Chart:
    """The base of a layer that draws the rows from `significant`. A style decides whether it is shown."""
    layer: alt.Chart = alt.Chart(description=SIGNIFICANCE).transform_filter("isValid(datum.stars)")
    return layer
