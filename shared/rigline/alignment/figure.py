"""The figure of an alignment: how the two clocks differ at the matched pulses."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rigline.alignment.clock import Alignment
from rigline.alignment.following import Indices

if TYPE_CHECKING:
    import altair as alt

_MOST_DRAWN = 1_500


def drawn_pulses(alignment: Alignment) -> Indices:
    """The matched pulses that a figure shows: all, or of many the two furthest out in each stretch."""
    if alignment.matched <= _MOST_DRAWN:
        return np.arange(alignment.matched)
    residuals = alignment.residuals
    stretches = np.array_split(np.arange(alignment.matched), _MOST_DRAWN // 2)
    return np.unique([own[[residuals[own].argmin(), residuals[own].argmax()]] for own in stretches])


def alignment_chart(alignment: Alignment) -> "alt.TopLevelMixin":
    """The difference between the clocks at each matched pulse, above what the map leaves of it."""
    import altair as alt

    from rigline.report.theme import INK, PALETTE

    drawn = drawn_pulses(alignment)
    rig, other, left = alignment.rig[drawn], alignment.other[drawn], alignment.residuals[drawn].round(7)
    pulses = pl.DataFrame(
        {
            "minutes": rig / 60,
            "difference": other - rig,
            "fitted": other - rig - left,
            "residual": left * 1000,
        }
    )
    base = alt.Chart(width=520, height=170).encode(alt.X("minutes:Q", title="Minutes on the rig's clock"))
    dots, title = base.mark_circle(size=12, color=PALETTE[0]), "Other clock − rig's (s)"
    difference = dots.encode(alt.Y("difference:Q", title=title, scale=alt.Scale(zero=False)))
    fitted = base.mark_line(color=INK, strokeWidth=1).encode(alt.Y("fitted:Q", title=title))
    residuals = dots.encode(alt.Y("residual:Q", title="Residual (ms)"))
    heading = alt.Title("Matched sync pulses", subtitle=alignment.describe().split(": "))
    return alt.vconcat(difference + fitted, residuals, data=pulses, title=heading)
