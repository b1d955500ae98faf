"""The words of a comparison by block: its results, cautions, table of tests and methods."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from rigline import stats
from rigline.report import apa
from rigline.report.blocks import BLOCK, block_noun
from rigline.report.document import Findings, TableView
from rigline.report.measure_tests import AVAILABLE, MIXED, MeasureTests
from rigline.report.parts import Part, levels_taking_turns
from rigline.study import SESSION_KEYS, Design, Tables
from rigline.study.conditions import PHASE
from rigline.text.wording import counted, some_of

CENTRED_NOTE = "every animal's mean is 0 by construction, so a between-group main effect means nothing"
_WITHIN_SUBJECT_ERRORS = [
    "Cousineau D (2005). Confidence intervals in within-subject designs: a simpler solution to Loftus and "
    "Masson's method. Tutorials in Quantitative Methods for Psychology, 1, 42–45.",
    "Morey RD (2008). Confidence intervals from normalized data: a correction to Cousineau (2005). "
    "Tutorials in Quantitative Methods for Psychology, 4, 61–64.",
]
_SANDWICH = (
    "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors for linear regression with multi-stage "
    "samples. Survey Methodology, 28, 169–181."
)
_MIXED_MODEL = (
    "Where values were missing, every animal was kept in a mixed model for repeated measures, fitted by "
    "restricted maximum likelihood, with bias-reduced sandwich errors (Bell and McCaffrey, 2002)."
)
_SPHERICITY = (
    "Degrees of freedom were always corrected for lack of sphericity, by the lower of the Huynh–Feldt ε and "
    "that of a fitted covariance, moved a fifth of the way to the Greenhouse–Geisser ε if that was lower."
)
_PAIRWISE = (
    "Pairwise tests compared marginal means, each with its own error term, under Tukey's adjustment for all "
    "pairs of the term's means."
)
Item = TypeVar("Item", bound=Hashable)


def effect_words(factors: Iterable[str], design: Design) -> str:
    """An effect as the text names it, such as `group × session`."""
    return " × ".join(block_noun(design) if name == BLOCK else name.replace("_", " ") for name in factors)


def results(tests: MeasureTests, tables: Tables, label: str, design: Design) -> list[str]:
    """A sentence with every effect of one measure, and one for each factor whose levels are followed up."""
    effects = [
        apa.effect(row, effect_words(effect.factors, design)) + (f" ({row['note']})" if row["note"] else "")
        for effect, row in zip(tests.effects, tables["anova"].to_dicts(), strict=True)
    ]
    method = f", {MIXED}" if tests.method == MIXED else ""
    sentences = [f"{label} (n = {len(tests.model.layout.subjects)}{method}): {'; '.join(effects)}."]
    for factor in tests.followed_up():
        pairs = tables["pairwise"].filter(pl.col("note").is_null(), term=factor).to_dicts()
        if texts := [f"{row['first']} against {row['second']}, {apa.contrast(row)}" for row in pairs]:
            sentences.append(f"{label}, by {effect_words([factor], design)}: {'; '.join(texts)}.")
    return sentences


def untested(tests: MeasureTests, design: Design) -> list[str]:
    """The levels that the tests leave out, such as `session 13 and 19`."""
    return [f"{effect_words([name], design)} {apa.listing(own)}" for name, own in tests.untested.items()]


def gather(by_measure: Iterable[tuple[str, Iterable[Item]]]) -> dict[Item, list[str]]:
    """Each remark once, with the measures to which it applies."""
    measures: dict[Item, list[str]] = {}
    for measure, remarks in by_measure:
        for remark in remarks:
            measures.setdefault(remark, []).append(measure)
    return measures


def cautions(model: stats.RepeatedModel, tests: MeasureTests | None, design: Design) -> Iterator[str]:
    """What one measure lacks, and what was done about it."""
    if dropped := model.layout.dropped:
        yield f"Left out for want of a value or a group: {apa.animals(dropped)}."
    if tests is None:
        return
    if levels := untested(tests, design):
        lacking = "some group" if design.between else "the cohort"
        yield f"The tests leave out {apa.listing(levels)}, where {lacking} has too few animals."
    layout = tests.tested.layout
    if incomplete := [layout.subjects[i] for i in np.flatnonzero(~layout.observed.all(axis=1)).tolist()]:
        yield (
            f"Values are missing for {counted(len(incomplete), 'animal')} ({some_of(incomplete)}). The "
            "other values count, which is sound unless one is missing because of what it would have been."
        )


def order_cautions(part: Part) -> Iterator[str]:
    """A caution for each treatment that was not counterbalanced.

    That is so if all animals get a drug on day 4, or if all get saline first, whatever the days.
    """
    sessions = part.study.sessions.join(part.rows, SESSION_KEYS, "semi")
    for factor in part.study.design.within:
        given = sessions.drop_nulls(factor)
        if factor == PHASE or given[factor].n_unique() < 2:
            continue
        same_days = given.select("session", factor).unique()["session"].is_unique().all()
        if same_days or not levels_taking_turns(given, factor):
            name = factor.replace("_", " ")
            yield (
                f"The animals had the levels of {name} in the same {'sessions' if same_days else 'order'}, "
                f"so a difference by {name} may instead be a change over the sessions."
            )


def view(tests: Sequence[tuple[str, MeasureTests]], design: Design) -> TableView:
    """The tests that the text reports. Each measure's come with its title."""
    rows = [
        (label, effect_words(effect.factors, design), *effect[1:], own.method)
        for label, own in tests
        for effect in own.effects
    ]
    table = pl.DataFrame(rows, ["measure", "effect", "F", "df1", "df2", "p", "method"], orient="row")
    caption = "The degrees of freedom are corrected. anova.csv has more, and pairwise.csv the contrasts."
    return TableView(title="Tests", data=table.fill_nan(None), caption=caption)


def methods(part: Part, tests: Sequence[MeasureTests], drawn: bool) -> Findings:
    """Sentences on what was done to these measures, with sources. `drawn` says whether they have curves."""
    if not tests:
        return Findings()
    design, used = part.study.design, {own.method for own in tests}
    within = {name: levels for own in tests for name, levels in own.tested.layout.within.items()}
    kinds = {"within": within, "between": design.between}
    factors = [
        f"{apa.listing(effect_words([name], design) for name in names)} {kind} subjects"
        for kind, names in kinds.items()
        if names
    ]
    where = f"For {part.label}, effects" if part.label else "Effects"
    said, citations = [f"{where} were tested by type III ANOVA with {', and '.join(factors)}."], []
    treatments = apa.listing(design.within)
    if BLOCK in within and design.block > 1:
        said.append(f"Sessions were pooled in blocks of {design.block} consecutive days.")
    if BLOCK in within and (restarting := apa.listing([*design.within, *part.counted_within])):
        said.append(f"{block_noun(design).title()}s were counted within each level of {restarting}.")
    elif treatments and _several_sessions(part):
        said.append(f"Each animal's sessions were pooled within each level of {treatments}.")
    if MIXED in used:
        said.append(_MIXED_MODEL)
        citations.append(_SANDWICH)
    if AVAILABLE in used:
        said.append(
            "Where values were missing and no covariance could be fitted, means were of those present."
        )
    if design.between:
        said.append("Groups were not assumed to have equal variances (Welch's correction).")
    if math.prod(len(levels) - 1 for levels in within.values()) > 1:
        said.append(_SPHERICITY)
    if len(within) > 1 or any(own.followed_up() for own in tests):
        said.append(_PAIRWISE)
    if drawn and design.between:
        said.append("Error bars on groups' means are standard errors between animals.")
    elif drawn:
        said.append("Error bars on curves are within-subject standard errors (Cousineau, 2005; Morey, 2008).")
        citations += _WITHIN_SUBJECT_ERRORS
    return Findings(methods=said, citations=citations)


def _several_sessions(part: Part) -> bool:
    """Whether some animal has two sessions at the same levels of the within factors."""
    sessions = part.study.sessions.join(part.rows, SESSION_KEYS, "semi")
    return sessions.n_unique(["subject", *part.study.design.within]) < len(sessions)
