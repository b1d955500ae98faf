"""Degrees of freedom for models of counts and choices, whose z and chi-square tests assume many animals.

An effect that differs or varies between animals is seen once in each. So it is tested on the number of
animals less the coefficients that are constant within them, the between-within rule (Li & Redden, 2015).
Maximum likelihood divides the animals' variance by their number and not by those degrees of freedom, which is
put right too. The same holds for any other random group, such as litters.
"""

from collections.abc import Iterator

import numpy as np

from rigline.stats.layout import Floats
from rigline.stats.mixed.arrays import Flags, combine_codes
from rigline.stats.mixed.design import ModelDesign


def between_within(design: ModelDesign, functions: Floats) -> tuple[Floats, Floats]:
    """For each function of the kept coefficients, its degrees of freedom and a factor for its variance.

    They are infinite, and 1, for an effect that the model takes to be the same in every animal.
    """
    df, inflation = np.full(len(functions), np.inf), np.ones(len(functions))
    weights = np.abs(functions)
    used = weights > 1e-9 * weights.max(axis=1, keepdims=True)
    for levels, own_df, columns in _strata(design):
        fewer = used[:, columns].any(axis=1) & (own_df < df)
        df[fewer], inflation[fewer] = own_df, levels / own_df
    return df, inflation


def _strata(design: ModelDesign) -> Iterator[tuple[int, int, Flags]]:
    """For each random term: its number of levels, its degrees of freedom, and the coefficients it governs."""
    rows, widths = len(design.sizes), [len(columns) for columns in design.columns_of()]
    for random in design.formula.random:
        group = combine_codes((design.groups[node].codes for node in random.group), rows)
        levels = len(np.unique(group))
        changing = {
            node
            for node, variable in design.variables.items()
            if len(np.unique(combine_codes([group, variable.codes], rows))) > levels
        }
        within = [set(coded.term) & changing for coded in design.terms]
        constant = np.repeat([not part for part in within], widths)[design.kept]
        governed = np.repeat([part in map(set, random.terms) for part in within], widths)[design.kept]
        yield levels, max(1, levels - int(constant.sum())), governed
