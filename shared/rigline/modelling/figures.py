"""A mixed model's figures. Importing this loads altair."""

import altair as alt
import numpy as np
import polars as pl
from scipy.special import ndtri

from rigline.modelling.predictions import predict
from rigline.report import charts
from rigline.report.document import Figure
from rigline.report.theme import INK
from rigline.stats.mixed import MixedModel

_MOST_DOTS = 1000
_BINS = 40


def prediction_figure(model: MixedModel) -> Figure | None:
    """The model's means with their intervals, in front of each animal's. None with no variable to draw."""
    if (predicted := predict(model)) is None or not predicted.model["mean"].count():
        return None
    design, response = model.design, _response_title(model)
    # The chart takes its legend's title from a column's name. Only it could be one of the other columns'.
    names = dict(predicted.titles)
    if len({*names.values(), "mean", "lower", "upper", "subject"}) < len(names) + 4:
        names = {role: title + " " * number for number, (role, title) in enumerate(names.items(), 1)}
    data = predicted.model.rename(names)
    chart = charts.line_chart(
        data,
        names["x"],
        "mean",
        colour=names.get("colour"),
        panel=names.get("panel"),
        error=("lower", "upper"),
        y_title=response,
        animals=None if predicted.animals is None else predicted.animals.rename(names),
    )
    caption = "The model's marginal means with 95% confidence intervals"
    caption += "." if design.family == "normal" else ", for an animal whose random effects are 0."
    if predicted.animals is not None:
        caption += " Faint lines are each animal's observed means."
    title = f"{response} by {', '.join(predicted.titles.values())}"
    return Figure(name="model", title=title, caption=caption, chart=chart, data=data)


def residual_figure(model: MixedModel) -> Figure:
    """Residuals against fitted values and, in a normal model, against normal quantiles."""
    rows = model.residuals.select("fitted", "residual")
    caption = "Residuals are in SDs. They should lie evenly about 0 at every fitted value."
    if model.design.family == "binomial" and model.design.response.trials.max() == 1:
        # The residuals of single trials fall on two curves, whatever the fit.
        bins = pl.int_range(pl.len()) * min(_BINS, int(np.sqrt(len(rows)))) // pl.len()
        shuffled = rows.sample(fraction=1, shuffle=True, seed=0).sort("fitted", maintain_order=True)
        rows = shuffled.group_by(bins.alias("bin"), maintain_order=True).agg(
            pl.col("fitted").mean(), pl.col("residual").sum() / pl.len().sqrt()
        )
        caption += " Each dot pools trials with similar fitted values."
    rows = rows.sort("residual").with_columns(quantile=ndtri((np.arange(len(rows)) + 0.5) / len(rows)))
    if len(rows) > _MOST_DOTS:
        rows = rows[np.linspace(0, len(rows) - 1, _MOST_DOTS).round().astype(np.intp)]
        caption += f" {_MOST_DOTS:,} are shown, evenly from the lowest to the highest."
    dots = alt.Chart(width=300).mark_circle(color=INK, size=16, opacity=0.45)
    residual = alt.Y("residual:Q", title="Residual")
    fitted = alt.X("fitted:Q", title="Fitted value", scale=alt.Scale(zero=False))
    panels = [alt.layer(dots.encode(fitted, residual), charts.reference_line(y=0), data=rows)]
    if model.design.family == "normal":
        quantile = alt.X("quantile:Q", title="Normal quantile")
        diagonal = alt.Chart().mark_line(color=INK, strokeWidth=0.75).encode(quantile, alt.Y("quantile:Q"))
        panels.append(alt.layer(dots.encode(quantile, residual), diagonal, data=rows))
        caption += " Normal residuals follow the line on the right."
    return Figure(name="residuals", title="Residuals", caption=caption, chart=alt.hconcat(*panels), data=rows)


def _response_title(model: MixedModel) -> str:
    design = model.design
    response = design.formula.response
    if design.family == "binomial":
        success = response.parts[0] if response.is_call("cbind") else design.response.success or response
        return f"Probability of {success}"
    if not design.formula.offsets:
        return str(response)
    offset, *others = design.formula.offsets
    if design.family != "normal" and offset.is_call("log") and not others:
        return f"{response} / {offset.parts[0]}"
    return f"{response} at an offset of 0"
