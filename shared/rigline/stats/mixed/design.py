"""A formula and a table as the matrices that are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rigline.errors import InputError
from rigline.stats.layout import Floats
from rigline.stats.mixed.arrays import (
    Codes,
    Flags,
    combine_codes,
    independent_columns,
    representatives,
    standardise,
)
from rigline.stats.mixed.coding import CodedTerm, Variables, code_terms
from rigline.stats.mixed.formula import Formula, RandomTerm, term_name
from rigline.stats.mixed.random_effects import RandomBlock, RandomEffects
from rigline.stats.mixed.response import Family, Response, read_response
from rigline.stats.mixed.variables import Covariate, Factor, Observations

MAX_COEFFICIENTS = 500
MAX_RANDOM_COLUMNS = 20
MAX_NUMBERS = 50_000_000
"""In any one of a fit's arrays, which takes 400 MB."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelDesign:
    """Observations with equal predictors, groups and offsets are pooled into one row of the matrices.

    Their total and their number are all that the likelihoods need, so thousands of trials cost little.
    """

    formula: Formula
    family: Family
    observations: Observations
    response: Response
    pooled_row: Codes
    """Each observation's row."""
    totals: Floats
    sizes: Floats
    """Each row's number of observations, or of trials in a binomial model."""
    offset: Floats
    variables: Variables
    groups: Variables
    terms: Sequence[CodedTerm]
    kept: Flags
    """Which of the terms' columns are not combinations of earlier ones."""
    fixed: Floats
    """Standardised. The terms' own columns, kept or not, are `fixed @ coordinates`."""
    coordinates: Floats
    to_kept: Floats
    """Turns coefficients of the standardised columns into those of the kept ones."""
    random: RandomEffects

    def columns_of(self) -> list[Codes]:
        """For each term, the positions of its columns among those of all terms."""
        widths = [term.width(self.variables) for term in self.terms]
        return np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])


def build_design(formula: Formula, family: Family, observations: Observations) -> ModelDesign:
    """Raises `InputError` if the table cannot support the model, or the model is past a limit."""
    source, count = observations.source, len(observations.frame)
    response = read_response(formula.response, family, observations)
    predictors = {node: observations.variable(node) for node in formula.predictors}
    factors = {node: each for node, each in predictors.items() if isinstance(each, Factor)}
    grouping = {node: factors.get(node) or observations.factor(node) for node in formula.grouping}
    for node, factor in (factors | grouping).items():
        if len(factor.levels) < 2:
            raise InputError(source, f"{node} is {factor.levels[0][:40]!r} in every row. Leave it out")
    offset = sum((observations.numbers(node) for node in formula.offsets), np.zeros(count))

    cells = combine_codes((factor.codes for factor in grouping.values()), count)
    offsets = [np.unique(offset, return_inverse=True)[1]] if formula.offsets else []
    pooled_row = combine_codes([cells, *(each.codes for each in predictors.values()), *offsets], count)
    rows, sizes = representatives(pooled_row), np.bincount(pooled_row, response.trials).astype(np.float64)
    variables = {node: variable.take(rows) for node, variable in predictors.items()}
    groups = {node: factor.take(rows) for node, factor in grouping.items()}

    terms = code_terms(formula.fixed, variables)
    matrix = _model_matrix(terms, variables, len(rows), MAX_COEFFICIENTS, source)
    kept = independent_columns(matrix)
    if not 0 < kept.sum() < response.trials.sum():
        raise InputError(source, f"{count:,} rows cannot estimate the {len(kept):,} fixed coefficients")
    fixed, triangle = standardise(matrix[:, kept], sizes)
    coordinates = np.empty((len(triangle), len(kept)))
    coordinates[:, kept] = triangle
    coordinates[:, ~kept] = fixed.T @ (matrix[:, ~kept] * sizes[:, None]) / sizes.sum()

    blocks = [_random_block(each, variables, groups, sizes, source) for each in formula.random]
    _check_random(blocks, family, len(rows), observations)
    random = RandomEffects(blocks, cells[rows])
    by_column = max(random.pattern.effect_count, random.pattern.effects.size) * len(triangle)
    _check_size(max(random.pattern.workspace, by_column), source)
    return ModelDesign(
        formula=formula,
        family=family,
        observations=observations,
        response=response,
        pooled_row=pooled_row,
        totals=np.bincount(pooled_row, response.values).astype(np.float64),
        sizes=sizes,
        offset=offset[rows],
        variables=variables,
        groups=groups,
        terms=terms,
        kept=kept,
        fixed=fixed,
        coordinates=coordinates,
        to_kept=np.asarray(np.linalg.inv(triangle), np.float64),
        random=random,
    )


def centred(design: ModelDesign) -> ModelDesign:
    """The same model with each covariate measured from its mean.

    It is the design itself if that would be another model, as when `a:x` stands without `a`.
    """
    variables = {
        node: Covariate(each.values - np.average(each.values, 0, design.sizes))
        if isinstance(each, Covariate)
        else each
        for node, each in design.variables.items()
    }
    if not any(isinstance(variables[node], Covariate) for each in design.terms for node in each.term):
        return design
    matrix = np.hstack([term.columns(variables, len(design.sizes)) for term in design.terms])
    coordinates = design.fixed.T @ (matrix * design.sizes[:, None]) / design.sizes.sum()
    outside = np.linalg.norm(matrix - design.fixed @ coordinates, axis=0)
    is_same = (outside <= 1e-6 * np.linalg.norm(matrix, axis=0)).all()
    if not is_same or not independent_columns(coordinates[:, design.kept]).all():
        return design
    to_kept = np.asarray(np.linalg.inv(coordinates[:, design.kept]), np.float64)
    return replace(design, variables=variables, coordinates=coordinates, to_kept=to_kept)


def _model_matrix(
    terms: Sequence[CodedTerm], variables: Variables, rows: int, limit: int, source: str
) -> Floats:
    widths = {term_name(term.term): term.width(variables) for term in terms}
    if (total := sum(widths.values())) > limit:
        widest = max(widths, key=widths.__getitem__)
        cause = f"{' + '.join(widths)} has {total:,} columns, {widths[widest]:,} of them for {widest}"
        raise InputError(source, f"{cause}; the limit is {limit}")
    _check_size(rows * total, source)
    return np.hstack([term.columns(variables, rows) for term in terms])


def _random_block(
    random: RandomTerm, variables: Variables, groups: Variables, sizes: Floats, source: str
) -> RandomBlock:
    terms, group = code_terms(random.terms, variables), term_name(random.group)
    matrix = _model_matrix(terms, variables, len(sizes), MAX_RANDOM_COLUMNS, source)
    names = [name for term in terms for name, _ in term.names(variables)]
    if not (kept := independent_columns(matrix)).all():
        cause = f"the random effect {names[kept.argmin()]} of {group} is constant or repeats the others"
        raise InputError(source, f"{cause}. Leave it out")
    levels = combine_codes((groups[node].codes for node in random.group), len(sizes))
    return RandomBlock(group, levels, names, *standardise(matrix, sizes))


def _check_random(blocks: Sequence[RandomBlock], family: Family, rows: int, data: Observations) -> None:
    if (columns := sum(len(block.names) for block in blocks)) > MAX_RANDOM_COLUMNS:
        raise InputError(
            data.source, f"the model has {columns} random columns; the limit is {MAX_RANDOM_COLUMNS}"
        )
    _check_size(rows * columns**2, data.source)
    for block in blocks:
        effects = block.level_count * len(block.names)
        if family == "normal" and effects >= len(data.frame):
            raise InputError(
                data.source,
                f"{block.group} has {effects:,} random effects for {len(data.frame):,} rows, so they "
                "cannot be told from the residual. Leave out a random slope, or that term",
            )


def _check_size(numbers: int, source: str) -> None:
    if numbers > MAX_NUMBERS:
        cause = f"the fit would need arrays of {numbers:,} numbers; the limit is {MAX_NUMBERS:,}"
        raise InputError(source, f"{cause}. Use fewer rows, terms or crossed groups")
