"""The tables of a fit: coefficients, type III tests, and the random effects' SDs and correlations."""

import itertools

import numpy as np
import polars as pl
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from rigline.stats.layout import Floats
from rigline.stats.mixed.arrays import Flags
from rigline.stats.mixed.design import ModelDesign, centred
from rigline.stats.mixed.estimates import Estimates
from rigline.stats.mixed.few_animals import between_within
from rigline.stats.mixed.formula import term_name
from rigline.stats.mixed.hypotheses import type_three
from rigline.stats.mixed.random_effects import SINGULAR

_TESTS = pl.Schema({"effect": pl.String, "df1": pl.Int64, **dict.fromkeys(("df2", "F", "p"), pl.Float64)})
_RANDOM = pl.Schema(
    {**dict.fromkeys(("group", "term", "other"), pl.String), "sd": pl.Float64, "correlation": pl.Float64}
)


def estimate_functions(design: ModelDesign, fit: Estimates, functions: Floats) -> pl.DataFrame:
    """`estimate`, `se`, `df`, `statistic` (t or z), `p` and the 95% interval `lower` to `upper`.

    Each row of `functions` weighs the formula's columns. Its values are null if the data cannot estimate it.
    """
    standardised = functions[:, design.kept] @ design.to_kept
    dropped = design.coordinates[:, ~design.kept]
    tolerance = 1e-6 * np.linalg.norm(standardised, axis=1)[:, None] * np.linalg.norm(dropped, axis=0)
    estimable = (np.abs(standardised @ dropped - functions[:, ~design.kept]) <= tolerance).all(axis=1)
    return _t_tests(design, fit, functions[:, design.kept], estimable, reported=True)


def coefficient_table(design: ModelDesign, fit: Estimates) -> pl.DataFrame:
    """A row for each fixed coefficient. One that the data cannot estimate has no values.

    `p` and the interval are R's. The `reported_` ones also allow for few animals in a model of counts.
    """
    names = [name for term in design.terms for name in term.names(design.variables)]
    functions = np.eye(len(names))[:, design.kept]
    tests, reported = (_t_tests(design, fit, functions, design.kept, reported=r) for r in (False, True))
    terms, levels = pl.Series("term", [n for n, _ in names]), [level or None for _, level in names]
    tests = tests.insert_column(0, terms).hstack([pl.Series("level", levels, pl.String)])
    return tests.hstack(reported.select(pl.col("p", "lower", "upper").name.prefix("reported_")))


def term_tests(design: ModelDesign, fit: Estimates) -> pl.DataFrame:
    """Type III tests as R gives them, and as they are reported.

    R's hold a covariate at 0, and unless the model is normal they are Wald's: F is chi_square / df1, with no
    df2. The `reported_` ones hold a covariate at its mean, and allow for few animals.
    """
    tests, reported = _f_tests(design, fit, reported=False), _f_tests(centred(design), fit, reported=True)
    chi_square = pl.when(pl.col("df2").is_null()).then(pl.col("F") * pl.col("df1"))
    return tests.with_columns(chi_square=chi_square).hstack(
        reported.select(pl.col("df2", "F", "p").name.prefix("reported_"))
    )


def _f_tests(design: ModelDesign, fit: Estimates, *, reported: bool) -> pl.DataFrame:
    rows: list[tuple[str, int, float | None, float | None, float | None]] = []
    for term, hypothesis in type_three(design).items():
        name, count, functions = term_name(term), len(hypothesis), hypothesis @ design.to_kept
        if not count or not _bounded(fit, functions).all():
            rows.append((name, count, None, None, None))
            continue
        f, df = fit.joint_test(functions)
        if reported and design.family != "normal":
            dfs, inflations = between_within(design, hypothesis)
            f, df = f / inflations[dfs.argmin()], dfs.min()
        if np.isfinite(df):
            rows.append((name, count, df, f, float(fdtrc(count, df, f))))
        else:
            rows.append((name, count, None, f, float(chdtrc(count, count * f))))
    return pl.DataFrame(rows, _TESTS, orient="row")


def random_table(design: ModelDesign, fit: Estimates) -> pl.DataFrame:
    """The SD of each random effect and of a normal model's residual, and the correlations of effects."""
    residual = fit.dispersion if design.family == "normal" else None
    rows: list[tuple[str, str | None, str | None, float | None, float | None]] = []
    for block, root in zip(design.random.blocks, design.random.block_roots(fit.parameters), strict=True):
        own = np.linalg.solve(block.triangle, root * (np.linalg.norm(root, axis=0) > SINGULAR / 10))
        sds = np.linalg.norm(own, axis=1)
        for name, sd in zip(block.names, sds * (residual or 1), strict=True):
            rows.append((block.group, name, None, sd, None))
        for a, b in itertools.combinations(range(len(sds)), 2):
            r = float(np.clip(own[a] @ own[b] / (sds[a] * sds[b]), -1, 1)) if sds[a] and sds[b] else None
            rows.append((block.group, block.names[a], block.names[b], None, r))
    if residual:
        rows.append(("Residual", None, None, residual, None))
    return pl.DataFrame(rows, _RANDOM, orient="row")


def _bounded(fit: Estimates, functions: Floats) -> Flags:
    drift = np.linalg.norm(functions @ fit.unbounded, axis=1)
    return np.asarray(drift <= 1e-6 * np.linalg.norm(functions, axis=1))


def _t_tests(
    design: ModelDesign, fit: Estimates, of_kept: Floats, estimable: Flags, *, reported: bool
) -> pl.DataFrame:
    functions = of_kept @ design.to_kept
    known = estimable & functions.any(axis=1) & _bounded(fit, functions)
    functions = np.where(known[:, None], functions, np.nan)
    estimate, se = functions @ fit.coefficients, np.sqrt(fit.variances(functions))
    df = fit.degrees_of_freedom(functions)
    if reported and design.family != "normal":
        df, inflation = between_within(design, of_kept)
        df, se = np.where(known, df, np.nan), se * np.sqrt(inflation)
    reach = stdtrit(df, 0.975) * se
    columns = {
        "estimate": estimate,
        "se": se,
        "df": np.where(np.isfinite(df), df, np.nan),
        "statistic": estimate / se,
        "p": 2 * stdtr(df, -np.abs(estimate / se)),
        "lower": estimate - reach,
        "upper": estimate + reach,
    }
    return pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in columns.items()])
