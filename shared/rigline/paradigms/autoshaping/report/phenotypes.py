"""Each animal's score and class."""

from collections.abc import Iterator

import altair as alt
import polars as pl
from polars import col

from rigline.paradigms.autoshaping.phenotypes import NON_RESPONDER, RESPONDS
from rigline.paradigms.autoshaping.report import style
from rigline.paradigms.autoshaping.report.methods import CITATIONS, methods_text, score_methods
from rigline.paradigms.autoshaping.scores import eligible_sessions, indexed_sessions
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report import apa, charts
from rigline.report.document import Figure, Findings, Section, TableView
from rigline.study import Exclusion, Study
from rigline.text.wording import counted, some_of

_NOUNS = {"ST": "sign-tracker", "IN": "intermediate", "GT": "goal-tracker", NON_RESPONDER: NON_RESPONDER}
_SOURCES = {"sample": "the cohort's own", "reference": "the pooled reference's", "fixed": "fixed"}
_BORDERLINE = 0.05
_MOST_NAMED = 24


def phenotype_findings(study: Study[AutoshapingSettings]) -> Findings:
    """The section that lists the animals, with the exclusions and methods of their classes."""
    if study.is_excerpt:
        return Findings(methods=score_methods(study), citations=CITATIONS)
    scored = study.subjects.filter(RESPONDS)
    findings = Findings(exclusions=list(_exclusions(study)), methods=methods_text(study), citations=CITATIONS)
    blocks: list[str | Figure | TableView] = []
    if len(scored):
        findings.results.append(_classes_sentence(study))
        blocks = [findings.results[0], *_borderline(study, scored), _index_figure(study, scored)]
    findings.results += absent_responses(study)
    findings.sections.append(Section("Phenotypes", [*blocks, _animals_view(study)]))
    return findings


def class_counts(study: Study[AutoshapingSettings]) -> str:
    """Such as `Among 12 animals there were 6 sign-trackers, 2 intermediates and 4 goal-trackers`."""
    labels = study.subjects["label_derivative"].drop_nulls()
    if len(labels) == 1:
        return f"The one animal was classed as {_NOUNS[labels[0]]}"
    return f"Among {counted(len(labels), 'animal')} there were {_counts(study)}"


def absent_responses(study: Study[AutoshapingSettings]) -> Iterator[str]:
    """Responses that no session has. If the profile fails to name one, every class is wrong."""
    if "epochs" in study.tables:
        totals = {
            "lever_press in a reinforced cue": study.tables["epochs"].filter("reinforced")["presses"].sum(),
            "magazine_in event": study.sessions["all_entries"].sum(),
        }
        for event in (event for event, total in totals.items() if not total):
            yield f"No session has a {event}. If the rig logs these, give them that name in the profile."


def _animals_view(study: Study[AutoshapingSettings]) -> TableView:
    names = {"subject": "subject", "scored_sessions": "scored on days", "pavca_index": style.INDEX}
    names |= {"presses": "presses", "entries": "entries"}
    if (study.tables["cutoffs"]["source"] == "fixed").all():
        names["label_fixed"] = "class"
    else:
        for method, title in style.METHOD_TITLES.items():
            names[f"label_{method}"] = title.replace("-", "\N{NON-BREAKING HYPHEN}")
        names["stability_derivative"] = "stability"
    animals = study.subjects.sort(col("subject").cast(pl.Enum(charts.levels(study.subjects["subject"]))))
    table = animals.select(
        col(name).alias(names[name]) for name in names if name in animals and animals[name].count()
    )
    caption = "Means of the scored sessions. ST is a sign-tracker, IN an intermediate and GT a goal-tracker."
    if "stability" in table:
        caption += " Stability is the share of bootstrap resamples that keep the derivative method's class."
    return TableView(title="Animals", data=table, caption=caption)


def _counts(study: Study[AutoshapingSettings]) -> str:
    labels = study.subjects["label_derivative"]
    return apa.listing(
        counted(int((labels == name).sum()), noun)
        for name, noun in _NOUNS.items()
        if name != NON_RESPONDER or name in labels
    )


def _classes_sentence(study: Study[AutoshapingSettings]) -> str:
    labels = study.subjects["label_derivative"]
    low, high = study.tables["cutoffs"].filter(method="derivative").to_dicts()
    rules = [
        f"{row['class']} {signs[row['source'] == 'fixed']} {apa.number(row['cutoff']).replace('-', '−')}, "
        f"{_SOURCES[row['source']]}"
        for row, signs in ((high, ">≥"), (low, "<≤"))
    ]
    method = "" if low["source"] == high["source"] == "fixed" else " by the derivative method"
    return (
        f"The PavCA index of {counted(labels.count(), 'animal')} gave {_counts(study)}{method} "
        f"(cutoffs: {'; '.join(rules)})."
    )


def _borderline(study: Study[AutoshapingSettings], scored: pl.DataFrame) -> Iterator[str]:
    cutoffs = study.tables["cutoffs"]
    gaps = [(col("pavca_index") - at).abs() for at in cutoffs.filter(method="derivative")["cutoff"]]
    if len(close := scored.filter(pl.min_horizontal(gaps) < _BORDERLINE)):
        yield f"Within {_BORDERLINE:g} of a cutoff: {some_of(close['subject'])}."


def cutoff_cautions(study: Study[AutoshapingSettings]) -> Iterator[str]:
    """Which of the default cutoffs are not the cohort's own, and whether the classes are in doubt."""
    if study.is_excerpt or (scored := study.subjects.filter(RESPONDS)).is_empty():
        return
    cutoffs = study.tables["cutoffs"].filter(method="derivative")
    for (reason, source), rows in cutoffs.drop_nulls("reason").group_by(
        "reason", "source", maintain_order=True
    ):
        what = "Both cutoffs come" if len(rows) > 1 else f"The cutoff for {_NOUNS[rows['class'][0]]}s comes"
        used = f"the pooled reference, {rows['reference'][0]}" if source == "reference" else "the fixed rule"
        yield f"{what} from {used} ({reason})."
    differing = (scored["label_derivative"] != scored["label_fixed"]).sum()
    if differing > len(scored) / 3:
        yield (
            f"The fixed cutoffs would put {differing} of {counted(len(scored), 'animal')} in another class. "
            "Estimated cutoffs divide any cohort, even one of a single type: look at the index itself before "
            "comparing these classes with another cohort's."
        )


def _index_figure(study: Study[AutoshapingSettings], scored: pl.DataFrame) -> Figure:
    data = scored.select("subject", "pavca_index", col("label_derivative").alias("class"))
    data = data.sort("pavca_index", descending=True, maintain_order=True)
    named = study.design.every_animal or len(data) <= _MOST_NAMED
    axis = alt.Axis(labels=named, ticks=False, domain=False, labelPadding=6)
    bars = (
        alt.Chart(data)
        .mark_bar()
        .encode(
            style.index_axis(),
            alt.Y("subject:N", title=None if named else "Animals, by index", sort=None, axis=axis),
            style.class_colour(),
        )
    )
    cutoffs = study.tables["cutoffs"].filter(method="derivative")["cutoff"]
    height = len(data) * (24 if len(data) <= 8 else 13) if named else 240
    return Figure(
        name="pavca_index",
        title="Each animal's PavCA index",
        caption="Dashed lines are the cutoffs. ST: sign-tracker; IN: intermediate; GT: goal-tracker.",
        chart=alt.layer(bars, *(charts.reference_line(x=at) for at in cutoffs), width=300, height=height),
        data=data,
    )


def _exclusions(study: Study[AutoshapingSettings]) -> Iterator[Exclusion]:
    settings, sessions = study.settings, indexed_sessions(study)
    phases = dict(
        sessions.group_by("subject").agg(col("phase").cast(pl.String).fill_null("extinction")).rows()
    )
    conditioned = set(sessions.filter("conditioning")["subject"])
    days = dict(eligible_sessions(study).group_by("subject").agg("session").rows())
    for subject, silent in study.subjects.filter(~RESPONDS).select("subject", "non_responder").rows():
        if silent:
            reason = "a non-responder, with no press and no entry in its scored sessions"
        elif subject not in phases:
            reason = "it has no PavCA index"
        elif settings.score_sessions:
            lacking = [day for day in settings.score_sessions if day not in days.get(subject, ())]
            reason = f"it has no index in session {apa.listing(lacking)}"
        elif subject in days:
            reason = (
                f"it has too little training beside the others, only session {apa.listing(days[subject])}"
            )
        elif subject in conditioned:
            reason = "it has no training before a treatment began to vary"
        else:
            reason = f"it has no conditioning, only {some_of(phases[subject])} (see conditioning_phases)"
        yield Exclusion(subject, f"not classed as ST, IN or GT: {reason}")
