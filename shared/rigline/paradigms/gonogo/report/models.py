"""The Actor-Critic models: their simulation beside the animals, and their fits over each animal's data."""

from typing import Any

import altair as alt
import polars as pl

from rigline.paradigms.gonogo.models import (
    MODELS,
    PAPER_MICE,
    distance,
    fitted_probabilities,
    simulate_thirds,
)
from rigline.paradigms.gonogo.satiation import ruled_out_by_hits
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.report import charts
from rigline.report.document import Figure, Findings, Section, TableView
from rigline.report.fits import fit_findings
from rigline.report.on_request import shows_models
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import condition_label, split_by_condition, varying_factors

_NAMES = [model.name for model in MODELS]
_PARTS = 10


def model_findings(study: Study[GoNoGoSettings], thirds: pl.DataFrame) -> Findings:
    """The paper's simulation and the fits. A small cohort gets only their tables, unless it asks."""
    findings = _simulation(study, thirds)
    if "fits" not in study.tables:
        return findings
    findings += fit_findings(study, MODELS, ruled_out=ruled_out_by_hits(study))
    fitted = fitted_probabilities(study)
    findings.tables["fitted_trials"] = fitted.select(*SESSION_KEYS, "trial", "stimulus", "response", *_NAMES)
    if not shows_models(study):
        return findings
    findings.methods.append(
        "In the motivated Actor-Critic, P(lick) = logistic(Q + 2M), where a lick moves the stimulus's value "
        "Q towards +1 (go) or −1 (no-go) and each hit lowers the motivation M by a step. In the "
        "constant-bias model M does not change, and in the plain model it is 0. All started afresh in each "
        "session. The motivated model counted only if hits also declined within sessions (Mantel's test)."
    )
    factors = varying_factors(study)
    panel = pl.format("{}, {}", "subject", condition_label(factors)) if factors else pl.col("subject")
    panels = study.sessions.select(*SESSION_KEYS, panel=panel)
    if panels["panel"].n_unique() <= charts.MAX_PANELS or study.design.every_animal:
        figure = _fits_over_data(fitted.join(panels, SESSION_KEYS, maintain_order="left"))
        findings.sections.append(Section("The fits over each animal's data", [figure]))
    return findings


def _simulation(study: Study[GoNoGoSettings], thirds: pl.DataFrame) -> Findings:
    """The models with the settings' parameters, beside the animals in their first condition."""
    settings, rates = study.settings, pl.col(list(PAPER_MICE))
    levels, first = split_by_condition(study)[0]
    thirds = thirds.join(first.sessions, SESSION_KEYS, "semi", maintain_order="left")
    animals = thirds.group_by("subject", "third").agg(rates.mean())
    ours = animals.group_by("third").agg(rates.mean()).sort("third")
    comparable = len(ours.drop_nulls()) == 3
    simulated = simulate_thirds(settings)
    distances = pl.DataFrame(
        [
            (name, distance(own, PAPER_MICE), distance(own, ours) if comparable else None)
            for (name,), own in simulated.group_by("model", maintain_order=True)
        ],
        {"model": pl.String, "distance_to_paper": pl.Float64, "distance_to_animals": pl.Float64},
        orient="row",
    )
    tables = {"simulated_thirds": simulated, "simulation_distances": distances}
    if not shows_models(study):
        return Findings(tables=tables)
    whose = ", ".join(["these animals", *filter(None, levels.values())])
    both = pl.concat([ours.with_columns(model=pl.lit(whose)), simulated], how="diagonal")
    shown = both.rename({"hit_rate": "hits", "false_alarm_rate": "false alarms"}).unpivot(
        ["hits", "false alarms"], index=["model", "third"], variable_name="Rate of"
    )
    chart = charts.line_chart(
        shown.cast({"Rate of": pl.Enum(["hits", "false alarms"])}),
        "third",
        "value",
        colour="Rate of",
        panel="model",
        x_title="Third",
        y_title="Rate",
        y_domain=(0, 1),
    )
    caption = f"Each model over {settings.model_trials} trials with the settings' parameters, not fitted."
    blocks: list[Figure | TableView] = [
        Figure(name="simulated_thirds", title="Simulated thirds", caption=caption, chart=chart, data=both),
        TableView(
            title="Distance of each simulation",
            data=distances,
            caption="Euclidean, over the six rates: to the paper's 15 mice, and to these animals' means.",
        ),
    ]
    return Findings(tables=tables, sections=[Section("Actor-Critic simulations", blocks)])


def _fits_over_data(fitted: pl.DataFrame) -> Figure:
    """`fitted` has a `panel` for each fit."""
    part = pl.col("place") * _PARTS // pl.len().over("run") + 1
    means = fitted.group_by("subject", "panel", "stimulus", tenth=part).agg(
        pl.col("response").mean().alias("observed"), pl.col(_NAMES).mean()
    )
    means = means.sort("panel", "stimulus", "tenth")
    order = pl.col("panel").cast(pl.Enum(charts.levels(means["panel"]))).to_physical()
    base = alt.Chart().encode(
        alt.X(
            "tenth:Q", title="Tenth of the session", scale=alt.Scale(domain=[0.5, _PARTS + 0.5], nice=False)
        ),
        alt.Color("stimulus:N", title="Stimulus", scale=charts.colour_scale(means["stimulus"])),
    )
    height: dict[str, Any] = {"title": "P(lick)", "scale": alt.Scale(domain=[0, 1])}
    layers = alt.layer(
        base.mark_line(strokeDash=[4, 3], strokeWidth=1).encode(alt.Y("biased:Q", **height)),
        base.mark_line().encode(alt.Y("motivated:Q", **height)),
        base.mark_circle(size=24, opacity=1).encode(alt.Y("observed:Q", **height)),
        data=means.with_columns(order=order),
        width=155,
        height=120,
    )
    return Figure(
        name="fits_over_data",
        title="Responses and fitted probabilities",
        caption="The fitted sessions pooled. Dots are the responses, the solid line is the motivated "
        "model and the dashed line a constant bias.",
        chart=layers.facet(
            alt.Facet("panel:N", title=None, sort=alt.EncodingSortField("order", op="min")), columns=4
        ),
        data=means,
    )
