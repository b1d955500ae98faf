"""The figures of `operant`."""

from collections.abc import Sequence

import polars as pl

from rigline.paradigms.operant.events import event_words
from rigline.paradigms.operant.settings import OperantSettings
from rigline.report import charts
from rigline.report.document import Figure
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import condition_label, varying_factors

_MOST_BINS = 200
_MINUTES = "Time (min)"


def time_course(study: Study[OperantSettings], events: Sequence[str]) -> Figure:
    """Rates in each time bin, for each group and condition.

    An animal's rate in a bin is its events there over its time there, in all its sessions of that condition.
    """
    between, varying = study.design.between, varying_factors(study)
    parts = [*map(pl.col, between), *([condition_label(varying)] if varying else [])]
    series = pl.concat_str(parts, separator=", ") if parts else pl.lit("")
    sessions = study.sessions.select(*SESSION_KEYS, series=series).drop_nulls("series")
    bins = study.tables["bins"]
    # Each event of a session has the same bins. One event at a time keeps a backlog's copies small.
    spans = bins.filter(pl.col("event") == pl.col("event").first().over(SESSION_KEYS))
    merged = -(-(spans.join(sessions, SESSION_KEYS).select(pl.col("bin").max()).item() or 1) // _MOST_BINS)
    keys, width = ["series", "step", "subject"], study.settings.bin * merged

    def in_steps(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.join(sessions, SESSION_KEYS).with_columns(step=(pl.col("bin") - 1) // merged)

    counts = pl.concat(
        in_steps(bins.filter(event=event)).group_by(*keys, "event").agg(pl.sum("count")) for event in events
    )
    animals = (
        _well_covered(in_steps(spans), width)
        .join(pl.DataFrame({"event": events}), how="cross")
        .join(counts, on=[*keys, "event"], how="left")
        .sort("event", *keys)
        .with_columns(
            minute=(pl.col("step") + 0.5) * width / 60,
            rate=pl.col("count").fill_null(0) * 60 / pl.col("seconds"),
        )
    )
    rate = pl.col("rate")
    data = animals.group_by("event", "series", "minute", maintain_order=True).agg(
        rate=rate.mean(), sem=rate.std() / pl.len().sqrt(), animals=pl.len()
    )
    legend = "Condition" if varying else "Group"
    chart = charts.line_chart(
        _in_words(data).rename({"series": legend}),
        "minute",
        "rate",
        colour=legend if parts else None,
        error="sem",
        panel="event",
        x_title=_MINUTES,
        y_title="Events per minute",
        animals=_in_words(animals).rename({"series": legend}),
    )
    return Figure(
        name="time_course",
        title="Rates within the session",
        caption=f"Means with standard errors between animals, in bins of {width:g} s pooled over each "
        "animal's sessions. Faint lines are single animals. A bin that most animals ran under half of is "
        "left out.",
        chart=chart.resolve_scale(y="independent"),
        data=data if parts else data.drop("series"),
    )


def _well_covered(spans: pl.DataFrame, width: float) -> pl.DataFrame:
    """Each animal's `seconds` in each step that it ran half of, if most animals of its series did too."""
    sessions = spans.group_by("series", "step", *SESSION_KEYS).agg(
        seconds=(pl.col("to") - pl.col("from")).sum()
    )
    seconds, count = pl.col("seconds"), pl.col("subject").n_unique()
    return (
        sessions.group_by("series", "step", "subject")
        .agg(seconds.sum(), longest=seconds.max())
        .with_columns(everyone=count.over("series"))
        .filter(seconds > 0, (2 * pl.col("longest") >= width) | (pl.col("step") == 0))
        .filter(2 * count.over("series", "step") > pl.col("everyone"))
    )


def _in_words(rows: pl.DataFrame) -> pl.DataFrame:
    names = rows["event"].unique()
    return rows.with_columns(pl.col("event").replace(names, [event_words(name) for name in names]))


def marks_of(study: Study[OperantSettings], sessions: pl.DataFrame, events: Sequence[str]) -> pl.DataFrame:
    """The record of some sessions, with a row for each mark."""
    rows = study.tables["record"].join(
        sessions.select(*SESSION_KEYS, "duration"), SESSION_KEYS, maintain_order="left"
    )
    return (
        rows.filter(pl.col("event").is_in(events))
        .explode("time", "total")
        .with_columns(
            panel=pl.format("{}, session {}", *SESSION_KEYS),
            minute=(pl.col("time").cast(pl.Float64) / 60).round(4),
        )
    )


def cumulative_record(marks: pl.DataFrame) -> Figure:
    """Each event's running total, with a panel for each session in `marks`."""
    lines = marks.group_by(*SESSION_KEYS, "panel", "event", maintain_order=True)
    first = lines.agg(minute=pl.lit(0.0), total=pl.lit(0, pl.Int32))
    last = lines.agg(minute=pl.max("duration") / 60, total=pl.max("total"))
    data = pl.concat([first, marks.select(first.columns), last]).sort("subject", "event", maintain_order=True)
    chart = charts.line_chart(
        _in_words(data),
        "minute",
        "total",
        colour="event",
        panel="panel",
        points=False,
        steps=True,
        x_title=_MINUTES,
        y_title="Events so far",
    )
    return Figure(
        name="cumulative_record",
        title="Cumulative records",
        caption="Each animal's last session. A line's slope is the rate of its event.",
        chart=chart,
        data=data.drop("panel"),
    )


def event_raster(marks: pl.DataFrame) -> Figure:
    """A row of ticks for each event, with a panel for each session in `marks`."""
    return Figure(
        name="raster",
        title="Event rasters",
        caption="Each animal's last session. Events closer than a 400th of the session share a mark.",
        chart=charts.raster(
            _in_words(marks), "minute", "event", panel="panel", x_title=_MINUTES, y_title="Event"
        ),
        data=marks.select(*SESSION_KEYS, "event", "minute"),
    )
