"""Whether the intervals of hierarchical fits hold the truth, on cohorts simulated from the priors.

    python -m benchmarks.hierarchical_coverage [COHORTS]

Each cohort is small, so that hundreds can be fitted: 12 animals in two groups, with one session of 80 trials
under each of two treatments. The model is `dual`, and its chains are shorter than in a
report (2 of 300 draws); every cohort counts, whether or not they converged. A further half as many cohorts
have no effects at all. Each cohort's result is kept in `.cache/` as it comes, so a run that is stopped goes
on where it was. Delete those results after a change to the sampler.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtr

from rigline.fitting import Plan
from rigline.hierarchical.design import Layout
from rigline.hierarchical.posterior import ATTEMPTS, sample_once
from rigline.paradigms.reversal.models import family
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.sampler.settings import Sampling

KEPT = Path(__file__).parents[1] / ".cache" / "hierarchical-coverage"
SHORT = Sampling(chains=2, draws=300, warmup=100)
EFFECTS = ("group", "treatment", "group:treatment")
FAMILY = family(ReversalSettings())
DUAL = FAMILY.models[1]
NAMES = [parameter.name for parameter in DUAL.parameters]


def simulate(animals: int, plan: Plan, truth: dict, random: np.random.Generator) -> tuple[list, Layout]:
    """Each animal's choices under each treatment. `truth` has each term's values for the three parameters."""
    units, cells = [], []
    for animal in range(animals):
        group, (own, own_effect) = animal % 2 - 0.5, random.standard_normal((2, 3))
        for treatment in (-0.5, 0.5):
            theta = truth["mean"] + truth["group"] * group + truth["sd_animal"] * own
            theta += treatment * (truth["treatment"] + truth["group:treatment"] * group)
            theta += treatment * truth["sd_treatment"] * own_effect
            values = dict(zip(NAMES, [*ndtr(theta[:2]).tolist(), float(np.exp(theta[2]))], strict=True))
            units.append(FAMILY.simulate("dual", values, plan, random))
            cells.append(2 * (group > 0) + (treatment > 0))
    levels = {"group": ["a", "b"], "treatment": ["a", "b"]}
    return units, Layout(levels, ["treatment"], np.arange(animals).repeat(2), np.array(cells))


def fit_cohort(number: int, null: bool) -> pl.DataFrame:
    """A row for each term of one cohort, with its true value and its 95% interval."""
    random = np.random.default_rng([number, null])
    truth = {"mean": random.normal([0, 0, 1], 1)}
    truth |= {term: random.normal(0, 0 if null else 0.5, 3) for term in EFFECTS}
    truth |= {term: np.abs(random.normal(0, 0.5, 3)) for term in ("sd_animal", "sd_treatment")}
    posterior = sample_once(DUAL, *simulate(12, Plan(1, 80), truth, random), number, SHORT, ATTEMPTS[0][0])
    rows = [
        (name := term.parameter.name, term.name, truth[term.name][NAMES.index(name)], low, high)
        for term in posterior.terms
        for low, high in [np.quantile(term.draws, [0.025, 0.975])]
    ]
    return pl.DataFrame(rows, ["parameter", "term", "true", "low", "high"], orient="row").with_columns(
        cohort=number, null=null, divergences=posterior.divergences
    )


def intervals(cohorts: int) -> pl.DataFrame:
    """Every cohort's intervals, with `covered`. Those that are not kept yet are fitted."""
    KEPT.mkdir(parents=True, exist_ok=True)
    tables = []
    for null, count in ((False, cohorts), (True, cohorts // 2)):
        for number in range(count):
            if not (path := KEPT / f"{'null' if null else 'prior'}-{number}.csv").exists():
                fit_cohort(number, null).write_csv(partial := path.with_suffix(".partial"))
                partial.replace(path)
            tables.append(pl.read_csv(path))
    return pl.concat(tables).with_columns(covered=pl.col("true").is_between("low", "high"))


def main(cohorts: int) -> None:
    """Print the three shares that docs/methods/hierarchical.md gives, each with its target."""
    found = intervals(cohorts)
    drawn, null = found.filter(~pl.col("null")), found.filter("null", pl.col("term").is_in(EFFECTS))
    worst = drawn.group_by("parameter", "term").agg(pl.mean("covered"))["covered"].min()
    print(f"95% intervals that hold the truth: {drawn['covered'].mean():.1%} (93 to 97%)")
    print(f"the same for the worst term: {worst:.1%} (at least 89%)")
    print(f"null effects whose interval excludes zero: {1 - null['covered'].mean():.1%} (at most 7%)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
