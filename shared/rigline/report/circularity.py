"""Keeping a comparison of classes away from the sessions that defined them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from rigline.report import apa
from rigline.report.document import Findings, Notice, Section
from rigline.report.on_request import PAPER_TESTS, shows_paper_tests
from rigline.study import SESSION_KEYS, Study, given_name
from rigline.study.conditions import only_sessions

CIRCULAR = (
    "The classes were made from these same sessions, so they differ on them even when all animals are alike. "
    "These p values are no evidence."
)


def own_class_factors(study: Study[Any], labels: Sequence[str]) -> list[str]:
    """The design's between factors that are classes which this study itself made.

    So are their copies, when a report's subjects.csv is passed back with the same data.
    """
    animals = study.subjects
    own = [label for label in labels if label in animals]
    if _lists_its_own_numbers(animals):
        copies = {label: given_name(label, ()) for label in own}
        own += [
            copy for label, copy in copies.items() if copy in animals and animals[copy].equals(animals[label])
        ]
    return [factor for factor in study.design.between if factor in own]


def _lists_its_own_numbers(animals: pl.DataFrame) -> bool:
    """Whether the list of animals came from these data. A retest may repeat classes, but hardly numbers."""
    matches = [
        ours.is_close(animals[copy].cast(pl.Float64, strict=False), rel_tol=1e-6)
        for ours in animals.select(pl.selectors.numeric().cast(pl.Float64))
        if (copy := given_name(ours.name, ())) in animals
    ]
    return any(same.any() for same in matches) and all(same.all() for same in matches)


def with_between(study: Study[Any], factors: Sequence[str]) -> Study[Any]:
    """The same study with other between factors."""
    return replace(study, design=study.design.model_copy(update={"between": tuple(factors)}))


def without_own_classes(study: Study[Any], labels: Sequence[str]) -> Study[Any]:
    """The study with its own classes out of the design, unless the paper's tests were asked for."""
    own = [] if shows_paper_tests(study) else own_class_factors(study, labels)
    return with_between(study, [factor for factor in study.design.between if factor not in own])


def fair_to_compare(
    study: Study[Any], labels: Sequence[str], defining: pl.DataFrame
) -> tuple[Study[Any], list[str]]:
    """The part of a study on which its design can be tested, and cautions that say what was changed.

    If the design compares the study's own classes, that is the sessions other than the `defining` ones. Where
    there are none, the classes leave the design.
    """
    own = own_class_factors(study, labels)
    if not own:
        return study, []
    if shows_paper_tests(study):
        return study, [circular_caution(study, own)]
    others = study.sessions.join(defining, SESSION_KEYS, "anti")
    if 2 * others["subject"].n_unique() > len(study.subjects):
        caution = f"The tests by {_names(own)} leave out the sessions from which those classes were made."
        return only_sessions(study, others), [caution]
    return without_own_classes(study, labels), [
        f"{circular_caution(study, own)} Compare them on other days or another task, or see the circular "
        f"tests with the extra “{PAPER_TESTS}”."
    ]


def circular_caution(study: Study[Any], factors: Sequence[str]) -> str:
    """Say that tests by these classes were left out, or are circular if the paper's tests were asked for."""
    if shows_paper_tests(study):
        return f"The tests by {_names(factors)} are circular. {CIRCULAR}"
    return f"There is no test by {_names(factors)}, as those classes were made from these same sessions."


def _names(factors: Sequence[str]) -> str:
    return apa.listing(name.replace("_", " ") for name in factors)


def marked_circular(findings: Findings, title: str) -> Findings:
    """A paper's tests of classes on their own data, as one section, with each result marked."""
    blocks = [block for section in findings.sections for block in section.blocks]
    return replace(
        findings,
        sections=[Section(f"{title} (circular)", [Notice(CIRCULAR), *blocks])],
        results=[f"Circular test, as in the paper: {result}" for result in findings.results],
    )
