"""The fitted models against the choices that the animals made."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import polars as pl
from polars import col

from rigline.fitting import optimum_of, rows_at
from rigline.paradigms.reversal.kernels import FIRST, SHIFTED, Choices
from rigline.paradigms.reversal.likelihoods import chosen_probabilities
from rigline.paradigms.reversal.models import family
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.report import charts
from rigline.report.document import Figure, Findings, Notice, Section
from rigline.report.on_request import EVERY_ANIMAL, shows_models
from rigline.report.theme import GREY, INK
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import split_by_condition

_BINS = 10
_FEWEST_IN_BIN = 10


class _Fitted(NamedTuple):
    """One condition's trials, with each animal's choices in them and its fits."""

    trials: pl.DataFrame
    choices: Mapping[str, Choices]
    fits: pl.DataFrame


def choice_findings(study: Study[ReversalSettings]) -> Findings:
    """The table `fitted_choices` and, where models are shown, figures of how well they predict."""
    fits = study.tables["fits"].drop_nulls("nll")
    if fits.is_empty():
        return Findings()
    parts = [
        _Fitted(part.tables["trials"], family(study.settings).animals(part), own)
        for levels, part in split_by_condition(study)
        if len(own := rows_at(fits, levels))
    ]
    tables = {}
    if len(study.subjects) <= charts.MAX_PANELS or study.design.every_animal:
        tables["fitted_choices"] = pl.concat(map(_fitted_choices, parts)).sort(
            SESSION_KEYS, maintain_order=True
        )
    if not shows_models(study):
        return Findings(tables=tables)
    blocks: list[Figure | Notice] = [*_calibration(parts)]
    if tables:
        blocks += _by_animal(tables["fitted_choices"])
    else:
        blocks.append(
            Notice(f"With over {charts.MAX_PANELS} animals, use {EVERY_ANIMAL} to draw each one's choices.")
        )
    return Findings(tables=tables, sections=[Section("Fitted against observed choices", blocks)])


def _binned_stays(parts: Sequence[_Fitted], model: str) -> pl.DataFrame:
    """Choices in bins of a model's probability of staying, and how often the animals did stay."""
    sums = np.zeros((3, _BINS))
    for part in parts:
        for row in part.fits.filter(model=model).select("subject", "optimum").iter_rows(named=True):
            flags = part.choices[row["subject"]]
            later = flags & FIRST == 0
            chosen = chosen_probabilities(flags, model, optimum_of(row) or {})[later]
            stayed = flags[later] & SHIFTED == 0
            fitted = np.where(stayed, chosen, 1 - chosen)
            bins = np.minimum((fitted * _BINS).astype(np.intp), _BINS - 1)
            sums += [np.bincount(bins, weights, _BINS) for weights in (None, fitted, stayed)]
    count, fitted, stayed = sums[:, sums[0] >= _FEWEST_IN_BIN]
    columns = {"choices": count.astype(np.int64), "fitted": fitted / count, "observed": stayed / count}
    return pl.DataFrame(columns).insert_column(0, pl.Series("model", [model] * len(count), pl.String))


def _calibration(parts: Sequence[_Fitted]) -> Iterator[Figure]:
    learners = parts[0].fits.filter(col("model") != "random")["model"].unique(maintain_order=True)
    data = pl.concat(_binned_stays(parts, model) for model in learners)
    if data.is_empty():
        return
    curves = charts.line_chart(
        data,
        "fitted",
        "observed",
        colour="model",
        x_title="Fitted probability of staying",
        y_title="Observed share of stays",
        y_domain=(0, 1),
    )
    diagonal = alt.Chart(pl.DataFrame({"x": [0, 1], "y": [0, 1]})).mark_line(color=GREY, strokeDash=[4, 3])
    yield Figure(
        name="fitted_against_observed",
        title="Staying on the same side",
        caption=(
            f"All animals' choices, in bins of {_FEWEST_IN_BIN} or more by fitted probability. A model "
            "that describes the animals lies on the dashed line."
        ),
        chart=(curves + diagonal.encode(alt.X("x:Q"), alt.Y("y:Q"))).properties(width=300, height=300),
        data=data,
    )


def _fitted_choices(part: _Fitted) -> pl.DataFrame:
    """Every choice, with the probability that the animal's best model gave it."""
    trials, choices, best = part.trials, part.choices, part.fits.filter("best")
    made = trials.drop_nulls("choice").select(*SESSION_KEYS, "trial", "choice")
    made = best.select("subject", "model").join(made, "subject", maintain_order="left_right")
    fitted = [
        chosen_probabilities(choices[row["subject"]], row["model"], optimum_of(row) or {})
        for row in best.iter_rows(named=True)
    ]
    return made.select(*SESSION_KEYS, "trial", "choice", "model", p_choice=pl.Series(np.concatenate(fitted)))


def _by_animal(fitted: pl.DataFrame) -> Iterator[Figure]:
    last = fitted.filter(col("session") == col("session").max().over("subject"))
    side = col("choice").max().over("subject")
    chose_it = col("choice") == side
    data = last.select(
        *SESSION_KEYS,
        "trial",
        "model",
        side=side,
        chosen=chose_it.cast(pl.Int64),
        fitted=pl.when(chose_it).then("p_choice").otherwise(1 - col("p_choice")),
    )
    subjects = charts.levels(data["subject"])
    for page, first in enumerate(range(0, len(subjects), charts.MAX_PANELS), 1):
        own = subjects[first : first + charts.MAX_PANELS]
        rows = data.filter(col("subject").is_in(own))
        shown = rows.select(
            "trial",
            "chosen",
            col("fitted").round(3),
            animal=pl.format("{}: {}, side {}", "subject", "model", "side"),
            order=col("subject").replace_strict(own, range(len(own))),
        )
        x = alt.X(
            "trial:Q", title="Trial", scale=alt.Scale(nice=False), axis=alt.Axis(tickCount=5, format="d")
        )
        y: dict[str, Any] = {
            "title": "P(side)",
            "scale": alt.Scale(domain=[0, 1]),
            "axis": alt.Axis(values=[0, 0.5, 1]),
        }
        chart = alt.layer(
            alt.Chart()
            .mark_area(interpolate="step", color=GREY, opacity=0.3)
            .encode(x, alt.Y("chosen:Q", stack=None, **y)),
            alt.Chart().mark_line(color=INK, strokeWidth=1).encode(x, alt.Y("fitted:Q", **y)),
            data=shown,
            width=340,
            height=54,
        ).facet(alt.Facet("animal:N", title=None, sort=alt.EncodingSortField("order", op="min")), columns=2)
        yield Figure(
            name="choices" if page == 1 else f"choices_{page}",
            title="Each animal's last session",
            caption=(
                "Grey marks choices of the named side, and the line is its probability under the best "
                "model, given the earlier trials. fitted_choices.csv has every session."
            ),
            chart=chart,
            data=rows,
        )
