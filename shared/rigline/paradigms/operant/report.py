"""The findings of `operant`."""

from collections.abc import Mapping

import polars as pl

from rigline.errors import suggest
from rigline.paradigms.operant import figures
from rigline.paradigms.operant.events import event_words, ranked_events, worth_testing
from rigline.paradigms.operant.measures import BOUT_MEASURES, latency_column
from rigline.paradigms.operant.settings import OperantSettings, ends_of
from rigline.report.answers import leading_answer
from rigline.report.comparisons import compare_blocks
from rigline.report.document import Findings, Notice, Opening, Section, TableView
from rigline.report.last_day import last_day_means
from rigline.report.on_request import EVERY_ANIMAL
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import condition_label, varying_factors
from rigline.text.ordering import natural_key

_DRAWN, _IN_RASTER, _IN_TABLE, _MOST_PANELS = 4, 12, 8, 16


def describe(study: Study[OperantSettings]) -> Findings:
    """Counts, rates and time courses of the events, and tests of those that are the animals' behaviour."""
    settings, counts = study.settings, study.tables["counts"]
    if counts.is_empty():
        return Findings(sections=[Section("Events", ["These sessions hold no events."])])
    ranked = ranked_events(study)
    drawn = list(dict.fromkeys(settings.events)) or ranked[:_DRAWN]
    latencies = {
        latency_column(pair, "median"): "Median latency from {} to {} (s)".format(
            *map(event_words, ends_of(pair))
        )
        for pair in settings.latencies
    }
    bouts = BOUT_MEASURES if "lick_bouts" in study.sessions else {}
    by_event = [f"{event}_{value}" for event in ranked for value in ("count", "rate")]
    animals = study.sessions.group_by("subject", maintain_order=True).agg(
        pl.col("duration", "events", *by_event, *latencies, *bouts).mean()
    )
    findings = Findings(tables={"subjects": animals}, methods=_methods(settings, bool(bouts)))
    findings.results = [_sentence(study, *each) for each in (_rates(drawn) | latencies).items()]
    findings.sections += [
        Section("Events", [_overview(study), _by_session(study, ranked)]),
        _within_sessions(study, drawn, ranked),
    ]
    if further := latencies | bouts:
        blocks: list[Notice | TableView] = [*_absent(counts, settings), _summary(study, further)]
        findings.sections.append(Section("Latencies and bouts", blocks))
    tested = _rates(worth_testing(study, drawn)) | latencies
    tested |= {"licks_per_bout": bouts["licks_per_bout"]} if bouts else {}
    if tested and (study.sessions["session"].n_unique() > 1 or study.design.between or study.design.within):
        findings += compare_blocks(study, tested, name="sessions", title="Across sessions and groups")
    findings.opening = _opening(study, findings, tested)
    return findings


def _opening(study: Study[OperantSettings], findings: Findings, tested: Mapping[str, str]) -> Opening:
    """The first event's leading test and its rate. With no test, the rates of the events that are drawn."""
    question = "How often do the animals respond, and what does that depend on?"
    chosen = (
        []
        if study.settings.events
        else [
            "The commonest events are shown, as none was chosen. The setting events names those that matter."
        ]
    )
    if (answer := leading_answer(findings)) is None:
        figures = ["time_course", "cumulative_record" if len(study.subjects) <= _DRAWN else ""]
        return Opening(question=question, answer=findings.results[:_DRAWN], figures=figures, cautions=chosen)
    several = (
        [f"{len(tested)} measures were tested, and no p is adjusted for that."] if len(tested) > 1 else []
    )
    return Opening(
        question=question,
        answer=[answer.text, _sentence(study, *next(iter(tested.items())))],
        figures=[answer.figure or "", "time_course"],
        cautions=[*answer.cautions, *chosen, *several],
    )


def _rates(events: list[str]) -> dict[str, str]:
    return {
        f"{event}_rate": f"{event_words(event)[0].upper()}{event_words(event)[1:]} per minute"
        for event in events
    }


def _animal_means(
    study: Study[OperantSettings], columns: list[str]
) -> list[tuple[tuple[str, ...], pl.DataFrame]]:
    """For each condition, its label if there are several, and each animal's means over its sessions."""
    factors, rows = varying_factors(study), study.sessions
    parts = rows.group_by(condition_label(factors), maintain_order=True) if factors else [((), rows)]
    return [(label, own.group_by("subject").agg(pl.col(columns).mean())) for label, own in parts]


def _overview(study: Study[OperantSettings]) -> TableView:
    events = sorted(study.tables["counts"]["event"].unique(), key=natural_key)
    means = _animal_means(study, [f"{event}_{value}" for event in events for value in ("count", "rate")])
    rows = [
        (event, *label, animals[f"{event}_count"].mean(), rate.mean(), rate.std())
        for event in events
        for label, animals in means
        for rate in [animals[f"{event}_rate"]]
    ]
    names = ["event", *["condition"] * len(means[0][0]), "per session", "per minute", "SD"]
    return TableView(
        title="Counts and rates",
        data=pl.DataFrame(rows, names, orient="row", infer_schema_length=None),
        caption="Means of the animals' means, and the SD of their rates. Events have the names that the "
        "setting events takes. An event with labels also counts under its name alone.",
    )


def _by_session(study: Study[OperantSettings], ranked: list[str]) -> TableView:
    counts = [study.sessions[f"{event}_count"].alias(f"{event} ") for event in ranked[:_IN_TABLE]]
    return TableView(
        title="Counts by session",
        data=study.sessions.select(*SESSION_KEYS, (pl.col("duration") / 60).alias("minutes"), *counts),
        caption="sessions.csv has every event's count and rate, and bins.csv its time bins.",
    )


def _within_sessions(study: Study[OperantSettings], chosen: list[str], ranked: list[str]) -> Section:
    last = study.sessions.unique("subject", keep="last", maintain_order=True)
    shown = last if study.design.every_animal else last.head(_MOST_PANELS)
    marks = figures.marks_of(study, shown, ranked[: max(_IN_RASTER, len(chosen))])
    remarks = (
        []
        if len(shown) == len(last)
        else [f"The first {len(shown)} of {len(last)} animals are drawn. Use {EVERY_ANIMAL} for all."]
    )
    return Section(
        "Within the session",
        [
            figures.time_course(study, chosen),
            *remarks,
            figures.cumulative_record(marks.filter(pl.col("event").is_in(chosen))),
            figures.event_raster(marks),
        ],
    )


def _absent(counts: pl.DataFrame, settings: OperantSettings) -> list[Notice]:
    known = set(counts["event"].unique())
    names = dict.fromkeys(name for pair in settings.latencies for name in ends_of(pair) if name not in known)
    return [Notice(f"No session has the event {name!r}. {suggest(name, known)}") for name in names]


def _summary(study: Study[OperantSettings], measures: Mapping[str, str]) -> TableView:
    means = _animal_means(study, list(measures))
    rows = [
        (title, *label, animals[column].count(), animals[column].mean(), animals[column].std())
        for column, title in measures.items()
        for label, animals in means
    ]
    names = ["measure", *["condition"] * len(means[0][0]), "animals", "mean", "SD"]
    table = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
    return TableView(title="Means across animals", data=table)


def _sentence(study: Study[OperantSettings], column: str, title: str) -> str:
    means = "; ".join(mean.text() for mean in last_day_means(study, column))
    return f"{title}: {means or 'no animal has a value'}."


def _methods(settings: OperantSettings, has_bouts: bool) -> list[str]:
    sentences = [
        f"Each event was counted per session and in bins of {settings.bin:g} s, and its rate was its count "
        "over the time recorded."
    ]
    if settings.latencies:
        sentences.append(
            "A latency ran from the first event to the next occurrence of "
            "the second, and was missing if the first recurred or the session ended before that."
        )
    if has_bouts:
        sentences.append(
            f"A lick bout was at least {settings.bout_licks} licks with every pause under "
            f"{settings.bout_gap:g} s."
        )
    return sentences
