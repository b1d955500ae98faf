"""How the classes come about over conditioning: each day classed alone, and each class's path."""

import altair as alt
import polars as pl
from polars import col

from rigline.classifiers import classify_scores
from rigline.paradigms.autoshaping.phenotypes import CLASSES, METHODS, RESPONDS, reference_scores, rule_for
from rigline.paradigms.autoshaping.report import style
from rigline.paradigms.autoshaping.report.cutoff_figures import by_method
from rigline.paradigms.autoshaping.scores import indexed_sessions
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report import charts
from rigline.report.document import Figure, Findings, Section
from rigline.report.on_request import shows_paper_tests
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import training_sessions

_BINS = 10


def daily_findings(study: Study[AutoshapingSettings]) -> Findings:
    """The section on the classes day by day. The paper's comparison adds the other methods' histograms."""
    scored, sessions = study.subjects.filter(RESPONDS), indexed_sessions(study)
    days = sessions.filter("conditioning", ~col("silent").fill_null(False))
    days = days.join(training_sessions(study), SESSION_KEYS, "semi", maintain_order="left")
    if days["subject"].is_unique().all() or len(scored) < 2:
        return Findings()
    classed, cutoffs = _class_each_day(study, days)
    figures = [_trajectories(scored, sessions), _counts(classed)]
    if len(scored) >= study.settings.min_animals:
        figures += [
            _histograms(classed, method) for method in (METHODS if shows_paper_tests(study) else METHODS[:1])
        ]
    return Findings(tables={"daily_cutoffs": cutoffs}, sections=[Section("The classes, day by day", figures)])


def _class_each_day(
    study: Study[AutoshapingSettings], days: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    pooled = reference_scores(study.reference)
    classed, cutoffs = [], []
    for (session,), day in (
        days.select("session", "pavca_index").sort("session").group_by("session", maintain_order=True)
    ):
        for method in METHODS:
            found = classify_scores(day["pavca_index"], rule_for(method, study.settings), pooled)
            labels = pl.Series("class", found.classes).replace_strict(CLASSES)
            classed.append(day.with_columns(labels, method=pl.lit(style.METHOD_TITLES[method])))
            cutoffs += [
                (
                    session,
                    method,
                    CLASSES[side.side],
                    side.value,
                    side.source,
                    int(side.passes(found.scores).sum()),
                )
                for side in (found.low, found.high)
            ]
    columns = ["session", "method", "class", "cutoff", "source", "animals"]
    return pl.concat(classed), pl.DataFrame(cutoffs, schema=columns, orient="row")


def _trajectories(scored: pl.DataFrame, sessions: pl.DataFrame) -> Figure:
    labels = by_method(scored, "label", "Class").drop("pavca_index")
    rows = labels.join(sessions.select("subject", "session", "pavca_index"), "subject")
    rows = rows.cast({"Class": style.CLASS}).sort("method", "Class", "session", "subject")
    index = col("pavca_index")
    data = rows.group_by("method", "Class", "session", maintain_order=True).agg(
        n=pl.len(), mean=index.mean(), se=index.std() / pl.len().sqrt()
    )
    chart = charts.line_chart(
        data,
        "session",
        "mean",
        colour="Class",
        error="se",
        panel="method",
        x_title="Session",
        y_title=style.INDEX,
        y_domain=(-1, 1),
        colours=style.CLASS_COLOURS,
        animals=rows.rename({"pavca_index": "mean"}),
    )
    caption = (
        "Means with standard errors between animals, and each animal as a faint line. The classes were made "
        "from the last sessions, so their paths must part there even if all animals are alike."
    )
    return Figure(name="trajectories", title="Each class's path", caption=caption, chart=chart, data=data)


def _counts(classed: pl.DataFrame) -> Figure:
    data = classed.group_by("method", "session", "class").len("animals").sort("method", "session", "class")
    bars = (
        alt.Chart(data, width=200, height=150)
        .mark_bar()
        .encode(
            alt.X(
                "session:O", title="Session", axis=alt.Axis(labelOverlap=True, labelSeparation=4, ticks=False)
            ),
            alt.Y("animals:Q", title="Animals", axis=alt.Axis(tickCount=4, tickMinStep=1, format="d")),
            style.class_colour(),
            alt.Order("class:N"),
        )
    )
    return Figure(
        name="daily_counts",
        title="Animals in each class, by session",
        caption="Each session of conditioning classed alone, without the animals that did not respond in it. "
        "daily_cutoffs.csv has the cutoffs and their sources.",
        chart=bars.facet(alt.Facet("method:N", title=None, sort=list(style.METHOD_TITLES.values()))),
        data=data,
    )


def _histograms(classed: pl.DataFrame, method: str) -> Figure:
    title, width = style.METHOD_TITLES[method], 2 / _BINS
    position = ((col("pavca_index") + 1) / width).round(7).floor().clip(0, _BINS - 1)
    binned = classed.filter(method=title).with_columns(low=(position * width - 1).round(7))
    data = binned.group_by("session", "low", "class").len("animals").sort("session", "low", "class")
    top = col("animals").cum_sum().over("session", "low")
    stacked = data.with_columns(high=col("low") + width, top=top, bottom=top - col("animals"))
    bars = (
        alt.Chart(stacked, width=90, height=64)
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            style.index_axis("low", ticks=2),
            alt.Y("top:Q", title="Animals", axis=alt.Axis(tickCount=2, format="d")),
            style.class_colour(),
            alt.X2("high:Q"),
            alt.Y2("bottom:Q"),
        )
    )
    header = alt.Header(labelExpr="'Session ' + datum.value")
    return Figure(
        name=f"daily_histograms_{method}",
        title=f"The index in each session: {title}",
        caption="Coloured by that session's own classes.",
        chart=bars.facet(alt.Facet("session:O", title=None, header=header), columns=6),
        data=data,
    )
