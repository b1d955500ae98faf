"""The report's part on hierarchical fits, made from their tables alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from polars import col

from rigline.fitting import Model
from rigline.hierarchical import HIERARCHICAL
from rigline.hierarchical.figures import animal_figure, check_figures, effect_figure
from rigline.hierarchical.priors import prior_of
from rigline.report import apa
from rigline.report.document import Figure, Findings, Notice, Opening, Section, TableView
from rigline.sampler.settings import MAX_RHAT, MIN_ESS
from rigline.study import Exclusion
from rigline.text.wording import counted, some_of

_TITLE = "Hierarchical fits"
_QUESTION = "How do the model's parameters differ?"
_MOST_SENTENCES, _MOST_IN_ANSWER = 12, 4
_EXCLUDES_ZERO = (col("low") > 0) | (col("high") < 0)
_CLEAR = 2
"""Standard errors by which one model must lead another to count as better."""


def hierarchical_findings(tables: Mapping[str, pl.DataFrame], models: Sequence[Model[Any]]) -> Findings:
    """A report section on the chosen model, with the comparison and the checks of all."""
    compared, noted = tables["hierarchical_models"], tables["hierarchical_notes"].rows()
    titles = {model.name: model.label for model in models}
    blocks: list[str | Notice | Figure | TableView] = [Notice(note) for who, note in noted if who is None]
    findings = Findings(
        sections=[Section(_TITLE, blocks)],
        exclusions=[Exclusion(who, f"not in the hierarchical fits: {note}") for who, note in noted if who],
    )
    if not compared["chosen"].any():
        findings.results = [f"{_TITLE}: no model's chains converged, so there are no estimates."]
        findings.opening = Opening(question=_QUESTION, answer=findings.results)
        blocks.append(_model_view(compared, titles))
        return findings

    model = next(each for each in models if each.name == compared.filter("chosen")["model"].item())
    names = {parameter.name: parameter.label for parameter in model.parameters}
    terms, cells, animals = (
        tables[name].filter(model=model.name).with_columns(col("parameter").replace(names))
        for name in (HIERARCHICAL, "hierarchical_cells", "hierarchical_animals")
    )
    terms = terms.with_columns(factors=col("term").str.replace_all(r"\[.*?\]", ""))
    effects, checks = terms.drop_nulls("contrast"), tables["hierarchical_checks"]
    findings.results = [_comparison(compared, titles), *_sentences(effects if len(effects) else terms, model)]
    findings.methods = [_methods(model, compared.filter("chosen").row(0, named=True))]
    blocks.insert(0, findings.results[0])
    blocks += [effect_figure(effects, model.label)] if len(effects) else []
    blocks += [_term_view(terms, model.label), animal_figure(animals, cells), _model_view(compared, titles)]
    blocks += _misfits(checks.filter(model=model.name), model.label)
    blocks += check_figures(checks.with_columns(col("model").replace(titles)), model.label)
    if len(effects):
        answer = [_answer(effects, model.label)]
        findings.opening = Opening(question=_QUESTION, answer=answer, cautions=findings.notices)
    return findings


def _answer(effects: pl.DataFrame, title: str) -> str:
    clear = effects.filter(_EXCLUDES_ZERO)
    text = (
        f"In the hierarchical {title} model, the 95% credible interval excludes 0 for {len(clear) or 'none'} "
        f"of {counted(len(effects), 'effect')}"
    )
    if clear.is_empty():
        return f"{text}. That does not rule out an effect within those intervals."
    found = [
        f"{_subject(row)}, {_estimate(row['own_mean'], row['own_low'], row['own_high'])}"
        for row in clear.head(_MOST_IN_ANSWER).iter_rows(named=True)
    ]
    more = f"; and {len(clear) - len(found)} more" * (len(clear) > len(found))
    return f"{text}: the {'; the '.join(found)}{more}. The intervals are not adjusted for their number."


def _subject(row: Mapping[str, Any]) -> str:
    """Such as `effect of dose (low − high) on the learning rate`."""
    what = f"effect of {row['factors']} ({row['contrast']}) on the" if row["contrast"] else "typical"
    return f"{what} {row['parameter']}" + " (which involves an empty cell)" * bool(row["empty_cell"])


def _comparison(compared: pl.DataFrame, titles: Mapping[str, str]) -> str:
    ranked = compared.drop_nulls("elpd").sort("elpd", descending=True)
    (best, *_), rivals = ranked.filter("chosen")["model"], ranked.filter(~col("chosen"))
    text = f"{_TITLE}: the estimates are those of the {titles[best]} model."
    if rivals.is_empty():
        return text
    name, gap, error = rivals.select("model", "elpd_diff", "diff_se").row(0)
    verdict = (
        "not clearly better than"
        if abs(gap) <= _CLEAR * error
        else "better than"
        if gap < 0
        else "worse than"
    )
    return (
        f"{text} It predicted left-out animals {verdict} the {titles[name]} model, its "
        f"nearest rival (difference in elpd {apa.number(-gap, 1)}, SE {apa.number(error, 1)})."
    )


def _sentences(terms: pl.DataFrame, model: Model[Any]) -> Iterator[str]:
    """A long list keeps the effects whose intervals exclude 0, and then main effects before interactions."""
    terms = terms.drop_nulls("own_mean")
    kept = terms.filter((~_EXCLUDES_ZERO).cast(pl.Int8).rank("ordinal") <= _MOST_SENTENCES)
    for row in kept.iter_rows(named=True):
        own, normal = (_estimate(row[f"{p}mean"], row[f"{p}low"], row[f"{p}high"]) for p in ("own_", ""))
        scaled = f" ({normal} on the {row['scale']} scale)" if row["scale"] != "identity" else ""
        yield f"Hierarchical {model.label} model, {_subject(row)}: {own}{scaled}."
    if len(terms) > _MOST_SENTENCES:
        yield f"{HIERARCHICAL}.csv has all {len(terms)} effects of the {model.label} model."


def _estimate(mean: float, low: float, high: float) -> str:
    decimals = 2 if high - low > 0.2 else 3 if high - low > 0.02 else 4
    return f"{apa.number(mean, decimals)}, {apa.interval(low, high, decimals).replace('CI', 'CrI')}"


def _misfits(checks: pl.DataFrame, title: str) -> list[Notice]:
    """Some values lie outside their intervals by chance, so a measure must miss in a good part of them."""
    shares = checks.group_by("check", maintain_order=True).agg(col("outside").mean())
    if missed := shares.filter(col("outside") > 1 / 3)["check"].to_list():
        return [
            Notice(
                f"The hierarchical {title} model does not reproduce what the animals did in: "
                f"{some_of(missed, separator='; ')}. Its parameters may stand in for something that it lacks."
            )
        ]
    return []


def _term_view(terms: pl.DataFrame, title: str) -> TableView:
    return TableView(
        title=f"The population, in the {title} model",
        data=terms.select(
            "parameter", "term", "contrast", "scale", "mean", "low", "high", "own_mean", "own_low", "own_high"
        ),
        caption="Posterior means with central 95% intervals, on the scale named and on the parameter's own. "
        f"{HIERARCHICAL}.csv has every model.",
    )


def _model_view(compared: pl.DataFrame, titles: Mapping[str, str]) -> TableView:
    return TableView(
        title="Predicting an animal that was left out",
        data=compared.drop("chains", "draws").with_columns(
            col("model").replace(titles), col("min_ess").round().cast(pl.Int64)
        ),
        caption="elpd is the log probability of each animal's data given the other animals', summed. A "
        f"difference under {_CLEAR} of its standard errors is a tie.",
    )


def _methods(model: Model[Any], run: Mapping[str, Any]) -> str:
    priors = "; ".join(
        f"{each.label}: {prior.scale} scale, normal({prior.mean:.3g}, {prior.sd:g}) and {prior.effect_sd:g}"
        for each in model.parameters
        for prior in [prior_of(each)]
    )
    return (
        "Models were also fitted to all animals at once. Each parameter had a population mean, effects of "
        "the factors and their interactions, and independent normal deviations of each animal in the mean "
        "and in every within-animal effect. The prior of each mean, and the SD of the normal prior of its "
        f"effects and the half-normal prior of its SDs, were as follows ({priors}). The {model.label} model "
        f"had {run['chains']} NUTS chains of {run['draws']:,} draws after warm-up. A model was excluded "
        f"unless R-hat was at most {MAX_RHAT}, every effective sample size at least {MIN_ESS}, and no "
        "transition divergent. Models were compared by leaving out one animal at a time, with "
        "Pareto-smoothed importance sampling. Estimates are posterior means with central 95% credible "
        "intervals (CrI)."
    )
