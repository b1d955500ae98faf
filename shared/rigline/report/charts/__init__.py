"""Charts that several paradigms draw. Import this inside `report`, as it loads altair.

Each function takes a tidy table and the names of its columns. Any text is safe as a name or a label, because
the columns are copied to fixed fields: `x`, `y`, `colour`, `panel` and so on. An axis takes its column's
name unless given a title. Labels come in natural order, or in their own if the column is a `polars.Enum`.
Without `panel`, the result is a layered chart, to which `+` adds layers.

In `encode`, give each channel as its class: `alt.Y2("high:Q")`. For `y2="high:Q"` Altair searches its whole
schema, which takes 15 ms each time.
"""

from altair.utils.schemapi import disable_debug_mode

from rigline.report.charts.dots import dot_plot
from rigline.report.charts.lines import line_chart, reference_line
from rigline.report.charts.parts import MAX_PANELS, Chart, colour_scale, levels
from rigline.report.charts.rasters import raster

__all__ = [
    "MAX_PANELS",
    "Chart",
    "colour_scale",
    "dot_plot",
    "levels",
    "line_chart",
    "raster",
    "reference_line",
]

# Checking each part of a chart against Vega-Lite's schema takes longer than drawing it.
disable_debug_mode()
