"""A mixed model's results and methods as APA-style sentences."""

import math

import polars as pl

from rigline.report import apa
from rigline.stats import TestResult
from rigline.stats.mixed import MixedModel
from rigline.stats.mixed.design import centred
from rigline.stats.mixed.formula import Term, term_name
from rigline.stats.mixed.variables import Covariate
from rigline.text.wording import counted

_MOST_CONTRASTS = 12
_RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio", "negative-binomial": "rate ratio"}
_LI_REDDEN = (
    "Li P, Redden DT (2015). Comparing denominator degrees of freedom approximations for the generalized "
    "linear mixed model in analyzing binary outcome in small sample cluster-randomized trials. BMC Medical "
    "Research Methodology, 15, 38."
)
_MODELS = {
    "normal": "A linear {} was fitted by restricted maximum likelihood",
    "binomial": "A binomial {} with a logit link was fitted by maximum likelihood",
    "poisson": "A Poisson {} with a log link was fitted by maximum likelihood",
    "negative-binomial": "A negative binomial {} with a log link was fitted by maximum likelihood",
}


def results(model: MixedModel) -> list[str]:
    """A paragraph for each fixed term: its test, and its size with a 95% interval."""
    terms = [term for term in model.design.formula.fixed if term]
    paragraphs = [" ".join([_test(model, term), *_sizes(model, term)]) for term in terms]
    paragraphs = paragraphs or _sizes(model, ())
    return paragraphs if model.converged else ["The model did not converge, so it has no results to report."]


def extent(model: MixedModel) -> str:
    """Such as `466 rows, with 32 levels of subject`."""
    levels = {block.group: block.level_count for block in model.design.random.blocks}
    groups = apa.listing(f"{count:,} levels of {group}" for group, count in levels.items())
    return counted(len(model.design.pooled_row), "row") + (f", with {groups}" if groups else "")


def methods(model: MixedModel) -> list[str]:
    """Sentences for a paper, made from what was done."""
    design = model.design
    mixed, normal = bool(design.formula.random), design.family == "normal"
    fitted = _MODELS[design.family].format("mixed model" if mixed else "model")
    laplace = ", with Laplace's approximation" if mixed and not normal else ""
    tests = "F tests with Satterthwaite's degrees of freedom" if normal else "Wald χ² tests"
    if citations(model):
        tests = (
            "Wald tests. Effects that differ or vary between the levels of a random group had F tests on "
            "between-within degrees of freedom (Li & Redden, 2015). In addition, their variances were "
            "multiplied by the number of levels over those degrees, to offset the bias of maximum likelihood"
        )
    sentences = [
        f"{fitted}{laplace}: {design.formula.text} ({extent(model)}).",
        f"Factors were coded to sum to zero, and terms were tested by type III {tests}.",
    ]
    if design.response.success:
        sentences.append(
            f"The model is of the chance that {design.formula.response} is {design.response.success}."
        )
    if len(model.contrasts):
        sentences.append(
            "Marginal means weigh the levels of other factors equally, with covariates at their means. "
            "Contrasts were adjusted by Holm's method within each term."
        )
    if len(model.dropped):
        sentences.append(f"Rows that lacked a value were left out (n = {len(model.dropped):,}).")
    if model.singular:
        sentences.append("The fit was singular.")
    return sentences


def citations(model: MixedModel) -> list[str]:
    """The source of the between-within rule, if a test used it."""
    return [_LI_REDDEN] if model.design.family != "normal" and model.tests["reported_df2"].count() else []


def _test(model: MixedModel, term: Term) -> str:
    row = model.tests.row(by_predicate=pl.col("effect") == term_name(term), named=True)
    name = " × ".join(map(str, term))
    df1, df2, f, p = (row[key] for key in ("df1", "reported_df2", "reported_F", "reported_p"))
    if p is None:
        return f"{name} could not be tested."
    test = TestResult("χ²", df1 * f, p, (df1,)) if df2 is None else TestResult("F", f, p, (df1, df2))
    where = ""
    if covariates := _interacting_covariates(model, term):
        at_zero = f" (where {apa.listing(f'{each} is 0' for each in covariates)})"
        where = (
            at_zero if centred(model.design) is model.design else f" (at the mean {apa.listing(covariates)})"
        )
    return f"{name}{where}, {apa.statistic(test)}."


def _sizes(model: MixedModel, term: Term) -> list[str]:
    """A covariate's coefficient, a lone contrast, or the contrasts of a term that is significant."""
    name, covariates = term_name(term), _covariates(model, term)
    if len(covariates) == len(term):
        rows = model.fixed.filter(pl.col("term") == name).drop_nulls("estimate")
        what = "For each unit" if term else "The intercept"
        if held := _interacting_covariates(model, term):
            what += f", where {apa.listing(f'{each} is 0' for each in held)}"
        sizes = rows["estimate", "reported_lower", "reported_upper"]
        return [f"{what}: {_size(model, 'b', *row)}." for row in sizes.iter_rows()]
    if model.contrasts.is_empty():
        return []
    rows = model.contrasts.filter(pl.col("term") == name).drop_nulls("estimate")
    significant = (model.tests.filter(pl.col("effect") == name)["reported_p"] < apa.ALPHA).any()
    if not len(rows) or len(rows) > (_MOST_CONTRASTS if significant else 1):
        return []
    contrasts = [
        f"{row['first']} against {row['second']}, "
        f"{_size(model, 'difference', row['estimate'], row['lower'], row['upper'])}, "
        f"{'Holm ' * (len(rows) > 1)}{apa.p_value(row['p_holm'])}"
        for row in rows.iter_rows(named=True)
    ]
    held = _interacting_covariates(model, term)
    lead = f"Slopes on {covariates[0]}" if covariates else "Means"
    return [f"{lead}{f' at the mean {apa.listing(held)}' if held else ''}: {'; '.join(contrasts)}."]


def _size(model: MixedModel, name: str, *estimate_and_ends: float) -> str:
    """A difference or, for counts, its ratio, with enough decimals to show the interval's width."""
    values = list(estimate_and_ends)
    if model.design.family in _RATIOS:
        name, values = _RATIOS[model.design.family], [math.exp(min(value, 30)) for value in values]
    decimals = min(12, max(2, 1 - math.floor(math.log10(values[2] - values[1] or 1))))
    estimate, lower, upper = (apa.number(value, decimals) for value in values)
    return f"{name} = {estimate}, 95% CI [{lower}, {upper}]"


def _covariates(model: MixedModel, term: Term) -> list[str]:
    return [str(node) for node in term if isinstance(model.design.variables[node], Covariate)]


def _interacting_covariates(model: MixedModel, term: Term) -> list[str]:
    """Those that higher terms add to this one."""
    higher = [other for other in model.design.formula.fixed if set(term) < set(other)]
    added = (name for other in higher for name in _covariates(model, other))
    return [name for name in dict.fromkeys(added) if name not in _covariates(model, term)]
