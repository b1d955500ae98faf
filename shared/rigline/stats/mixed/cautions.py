"""Says in plain words what a reader must know before trusting a fit."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from rigline.stats.mixed.arrays import combine_codes, representatives
from rigline.stats.mixed.design import ModelDesign
from rigline.stats.mixed.diagnostics import OUTLYING, Diagnostics
from rigline.stats.mixed.estimates import Estimates
from rigline.stats.mixed.formula import term_name
from rigline.stats.mixed.margins import margins_of
from rigline.stats.mixed.random_effects import SINGULAR, RandomBlock
from rigline.stats.mixed.variables import Factor
from rigline.text.wording import counted, some_of

_FEW_LEVELS = 5
_EXTREME_SD = 5
"""On the scale of log odds or logarithms, where it puts most animals at a floor or a ceiling."""


def singular_blocks(design: ModelDesign, fit: Estimates) -> list[RandomBlock]:
    """The random terms with an SD of 0, or with effects that follow exactly from one another."""
    pairs = zip(design.random.blocks, design.random.block_roots(fit.parameters), strict=True)
    return [block for block, root in pairs if np.linalg.svdvals(root).min() < SINGULAR]


def fit_cautions(design: ModelDesign, fit: Estimates, coefficients: pl.DataFrame) -> Iterator[str]:
    """About the search and its result, the gravest first."""
    if not fit.converged:
        yield (
            "The fit did not converge, so none of its numbers can be trusted. Simplify the random terms, and "
            "check that the family suits the response."
        )
    if fit.unbounded.size:
        terms = coefficients.filter(design.kept, pl.col("estimate").is_null())["term"]
        values = "0 or always 1" if design.family == "binomial" else "0"
        yield (
            f"There is separation: under some conditions the response is always {values}. So "
            f"{some_of(terms)} cannot be estimated, and the tests and means that depend on that are left "
            "empty. Merge those levels with others, or leave out their rows or the term."
        )
    singular = singular_blocks(design, fit)
    for block in singular:
        if len(block.names) == 1:
            cause = f"the SD of {block.names[0]} by {block.group} is estimated as 0"
        else:
            cause = f"{some_of(block.names)} by {block.group} have an SD of 0 or are perfectly correlated"
        yield (
            f"The fit is singular: {cause}. The data cannot support that part of the random effects. "
            "The fixed effects can still be read, but consider a simpler random term."
        )
    if fit.flat and fit.converged and not singular and not fit.unbounded.size:
        yield (
            "The random effects are not identified: other SDs and correlations fit as well. Check that "
            "each random slope varies within its group's levels, and that no two random terms repeat."
        )
    if design.family != "normal" and np.linalg.norm(fit.parameters) > _EXTREME_SD:
        yield (
            "The random effects are extremely large, as when some animals never or always respond. Laplace's "
            "approximation is poor there, so the estimates may be far off."
        )
    if fit.dispersion == math.inf:
        yield "The counts vary no more than Poisson counts, so theta is infinite and this is the Poisson fit."


def design_cautions(design: ModelDesign, coefficients: pl.DataFrame) -> Iterator[str]:
    """About what the table cannot tell of the formula."""
    for margin in margins_of(design):
        factors = [each for node in margin.term if isinstance(each := design.variables[node], Factor)]
        rows = representatives(combine_codes((factor.codes for factor in factors), len(design.sizes)))
        seen = set(zip(*(factor.codes[rows] for factor in factors), strict=True))
        cells = zip(margin.labels, margin.levels, strict=True)
        if empty := [label for label, levels in cells if tuple(levels) not in seen]:
            yield (
                f"{term_name(margin.term)} has {counted(len(empty), 'empty cell')}: {some_of(empty)}. Tests "
                "compare only the filled cells, and means that need an empty one are left empty."
            )
    if not design.kept.all():
        dropped = some_of(coefficients["term"].filter(~design.kept))
        yield (
            f"The fixed effects are rank deficient. The earlier terms already give {dropped}, so the model "
            "drops that, and the other coefficients take up its part."
        )
    levels = {block.group: block.level_count for block in design.random.blocks}
    if not levels:
        yield (
            "The formula has no random term, so every row counts as independent. If an animal has several "
            "rows, add a term such as (1 | subject)."
        )
    for group, count in levels.items():
        if count < _FEW_LEVELS:
            yield f"{group} has only {count} levels, which say little about the SD between them."


def residual_cautions(design: ModelDesign, found: Diagnostics, residuals: pl.DataFrame) -> Iterator[str]:
    """About signs that the family does not suit the response. Each limit allows for chance."""
    chance = 3 / math.sqrt(len(residuals))
    if found.outliers:
        worst = residuals.sort(pl.col("residual").abs(), descending=True)["row"][: found.outliers]
        yield f"Some residuals are beyond {OUTLYING} SDs. Check these rows: {some_of(map(str, worst))}."
    if found.skewness and abs(found.skewness) > max(1, chance * math.sqrt(6)):
        yield (
            f"The residuals are skewed ({found.skewness:.2f}). Consider a transformation such as log(), or a "
            "family for counts."
        )
    if found.spread_ratio and abs(math.log(found.spread_ratio)) > max(math.log(2), 1.5 * chance):
        yield (
            f"The residuals' SD is {found.spread_ratio:.2f} times as large at high fitted values as at "
            "low ones, but the model takes it to be the same."
        )
    if found.dispersion_ratio and found.dispersion_ratio > 1 + max(0.3, chance * math.sqrt(2)):
        poisson = design.family == "poisson"
        yield (
            f"The response is overdispersed: its variance is {found.dispersion_ratio:.1f} times what the "
            "model expects, so errors and p are too small. "
            + (
                "Use the negative-binomial family."
                if poisson
                else "Add a random term with a level for each row."
            )
        )
    expected = found.expected_zeros or 0
    if found.zeros and found.zeros > 1.2 * expected + 3 * math.sqrt(expected + 1):
        yield f"The response has {found.zeros:,} zeros, where the model expects {expected:,.0f}."
