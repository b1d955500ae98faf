"""The reversal task's report."""

from collections.abc import Sequence
from dataclasses import replace

from rigline.hierarchical import HIERARCHICAL
from rigline.paradigms.reversal.choices import side_labels
from rigline.paradigms.reversal.models import family
from rigline.paradigms.reversal.report import stability
from rigline.paradigms.reversal.report.choices import choice_findings
from rigline.paradigms.reversal.report.classes import class_findings, classes_on_other_days
from rigline.paradigms.reversal.report.paper_tests import paper_findings
from rigline.paradigms.reversal.report.titles import TITLES, reported_measures
from rigline.paradigms.reversal.report.training import training_findings
from rigline.paradigms.reversal.screening import KINDS, screening_days
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.report.circularity import fair_to_compare, own_class_factors, without_own_classes
from rigline.report.comparisons import compare_blocks
from rigline.report.document import Findings, Opening
from rigline.report.fits import fit_findings, supported_model
from rigline.report.last_day import last_day_means
from rigline.report.main_answers import cautions_of, design_answers, figures_for
from rigline.report.on_request import shows_models, shows_paper_tests
from rigline.study import Study
from rigline.study.conditions import varying_factors

_QUESTION = (
    "How well do the animals follow the better side, and is their response to feedback a stable trait?"
)
_LABELS = [kind.label for kind in KINDS]


def report(study: Study[ReversalSettings]) -> Findings:
    """Performance by session, the stability of feedback sensitivity, the classes, and the models."""
    days = screening_days(study)
    compared, cautions = fair_to_compare(study, _LABELS, days)
    by_session = Findings()
    if measures := reported_measures(compared):
        by_session = compare_blocks(compared, measures, name="cohort", title="Measures by session")

    own_classes = own_class_factors(study, _LABELS)
    groups = [factor for factor in study.design.between if factor not in own_classes]
    grouped_days = days.join(study.subjects.select("subject", *groups), "subject", maintain_order="left")
    traits = stability.measure_stability(grouped_days, groups)
    training = training_findings(study)
    findings = by_session + stability.stability_findings(traits, grouped_days) + training
    kinds = [kind for kind in KINDS if kind.label in study.subjects]
    if kinds:
        findings += class_findings(study, days)
    for kind in kinds:
        if kind.label not in own_classes:
            findings += classes_on_other_days(study, days, kind)
    findings += _models(study)
    if shows_paper_tests(study):
        comparison = findings.tables.get("model_comparison")
        models = family(study.settings).models
        model = None if comparison is None else supported_model(comparison, models)
        for kind in kinds:
            findings += paper_findings(study, days, kind, model)
    opening = _opening(compared, by_session, traits)
    return replace(
        findings, opening=replace(opening, cautions=[*cautions, *opening.cautions, *training.notices])
    )


def _models(study: Study[ReversalSettings]) -> Findings:
    if "fits" not in study.tables:
        return Findings()
    beta_max = study.settings.beta_max
    method = (
        "The basic, dual and fictitious learning models, with values reset to 0.5 in each session and a "
        f"softmax choice (learning rates 0 to 1, inverse temperature 0 to {beta_max:g}), were set against "
        "random choice. The dual and fictitious models counted only if they also beat the basic one when "
        "each session had its own inverse temperature."
    )
    own = family(study.settings)
    return (
        Findings(methods=[method] if shows_models(study) else [])
        + _habits(study)
        + fit_findings(without_own_classes(study, _LABELS), own.models, ruled_out=own.ruled_out(study))
        + choice_findings(study)
    )


def _habits(study: Study[ReversalSettings]) -> Findings:
    """Which habits the models had, and what the sign of a side bias means."""
    habits = [name.replace("_", " ") for name in study.settings.habits]
    if not habits or not (shows_models(study) or HIERARCHICAL in study.extras):
        return Findings()
    findings = Findings(methods=[f"The models also had a parameter for each of these: {', '.join(habits)}."])
    if study.settings.side_bias and len(sides := side_labels(study.tables["trials"])) == 2:
        findings.results = [f"A positive side bias favours {sides[1]}, and a negative one {sides[0]}."]
    return findings


def _opening(
    study: Study[ReversalSettings], by_session: Findings, traits: Sequence[stability.Stability]
) -> Opening:
    measures = [name for name in reported_measures(study) if name != "reversals"]
    by_measure = [design_answers(study, by_session, measure) for measure in measures]
    effects = by_measure[0] if by_measure else []
    if study.design.between or varying_factors(study):
        # A treatment or a group may change how animals use feedback and leave their accuracy as it was.
        effects = [*effects, *(answer for answers in by_measure[1:] for answer in answers[-1:])]
    cautions = cautions_of(effects)
    for kind in KINDS:
        classed = kind.label in study.subjects and study.subjects[kind.label].count()
        if classed and not any(each.measure == kind.measure and each.animals_differ for each in traits):
            cautions.append(
                f"The classes for {kind.name} feedback may be chance: any cohort has a top quartile, and "
                f"these data show no reliable difference in {TITLES[kind.measure].lower()}."
            )
    paragraphs = [
        _performance(study),
        " ".join(answer.text for answer in effects),
        " ".join(each.sentence() for each in traits)
        or "Stability needs three animals with two screening days.",
    ]
    curves = figures_for([answer for answers in by_measure for answer in answers[-1:]])
    return Opening(
        question=_QUESTION,
        answer=[paragraph for paragraph in paragraphs if paragraph],
        figures=[*curves[:1], stability.FIGURE, *reversed(curves[1:])],
        cautions=cautions,
    )


def _performance(study: Study[ReversalSettings]) -> str:
    if means := last_day_means(study, "percent_correct", (0, 100)):
        shares = "; ".join(mean.text("%", 1) for mean in means)
        return f"The share of choices on the better side was {shares}. Chance is 50%."
    if means := last_day_means(study, "win_stay", (0, 1)):
        return (
            f"The share of rewards after which the animals stayed was {'; '.join(m.text() for m in means)}."
        )
    return "No choice was followed by another, so there is nothing to measure."
