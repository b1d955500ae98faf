"""The hierarchical dual model on 20 simulated rats in two groups, under two treatments: 12,000 trials.

Speed is the lowest bulk effective sample size among the 18 terms of the population, per CPU second, with
warm-up and without compiling. Ours also counts its approximation and its checks of convergence. Stan runs
`benchmarks/stan/dual.stan`, compiled with `--O1` and no range checks, in 2 chains of 1,000 draws after 400;
set `CMDSTAN` to CmdStan's folder, as activating an environment with conda-forge's package does.
"""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import hierarchical_coverage as coverage
from benchmarks.harness import SHARED, Result, one_core
from rigline.analysis import analyze
from rigline.fitting import Plan
from rigline.hierarchical.cohort import arrange
from rigline.hierarchical.posterior import sample_once, sample_population
from rigline.sampler.convergence import mixing

REFERENCE = SHARED / "reference" / "hierarchical"
TARGET, STAN_CHAINS, RECORDED = 10, 2, 6.7


def stan_data(trials: pl.DataFrame) -> dict:
    sessions = trials.sort("subject", "session", "trial").group_by("subject", "session", maintain_order=True)
    rows = sessions.agg(
        pl.first("group", "treatment"), "reward", right=(pl.col("choice") == "R").cast(pl.Int64)
    ).with_columns(pl.col("subject", "group", "treatment").rank("dense"))
    return {
        "animals": rows["subject"].max(),
        "sessions": len(rows),
        "trials": len(rows["right"][0]),
        "animal": rows["subject"].to_list(),
        **{name: (rows[name] - 1.5).to_list() for name in ("group", "treatment")},
        **{name: np.array(rows[name].to_list()).T.tolist() for name in ("right", "reward")},
    }


def stan_speed() -> float:
    with tempfile.TemporaryDirectory() as name:
        program, data = Path(name, "dual"), Path(name, "data.json")
        shutil.copy(Path(__file__).with_name("stan") / "dual.stan", name)
        data.write_text(json.dumps(stan_data(pl.read_csv(REFERENCE / "trials.csv"))))
        options = ["STANCFLAGS=--O1", "STAN_NO_RANGE_CHECKS=true"]
        subprocess.run(
            ["make", "-C", os.environ["CMDSTAN"], *options, program], check=True, capture_output=True
        )
        start, chains = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), []
        for chain in range(1, STAN_CHAINS + 1):
            output = Path(name, f"{chain}.csv")
            arguments = [
                "sample",
                "num_warmup=400",
                f"id={chain}",
                "random",
                "seed=1",
                "data",
                f"file={data}",
            ]
            subprocess.run([program, *arguments, "output", f"file={output}"], check=True, capture_output=True)
            chains.append(pl.read_csv(output, comment_prefix="#", infer_schema_length=None))
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
    terms = pl.concat(chains, how="vertical_relaxed").select(pl.col(r"^(b\.|sd_).*$"))
    return min(mixing(term.to_numpy(), STAN_CHAINS)["ess_bulk"] for term in terms) / seconds


def speed() -> Iterator[Result]:
    study = analyze("reversal", REFERENCE / "trials.csv", between="group", within="treatment").study
    cohort = arrange(coverage.FAMILY, study)
    units = [unit.data for unit in cohort.units]
    sample_once(coverage.DUAL, units, cohort.layout, 0, coverage.SHORT, 0.8)
    start = time.process_time()
    posterior = sample_population(coverage.DUAL, units, cohort.layout, seed=1)
    seconds = time.process_time() - start
    ours = posterior.term_mixing["ess_bulk"].min() / seconds
    theirs, how = (stan_speed(), "side by side") if "CMDSTAN" in os.environ else (RECORDED, "as recorded")
    yield Result(
        what="effective samples a CPU second",
        ours=f"{ours:,.0f}, in {seconds:.1f} s",
        baseline=f"{theirs:.1f}, Stan, {how}",
        ratio=ours / theirs,
        target=f"{TARGET}x",
        met=ours / theirs >= TARGET,
    )


def growth() -> Iterator[Result]:
    truth = {"mean": np.array([0.2, -0.3, 1.1]), "sd_animal": 0.3, "sd_treatment": 0.1}
    truth |= dict.fromkeys(coverage.EFFECTS, 0.0)
    costs = []
    for sessions in (1, 10):
        cohort = coverage.simulate(20, Plan(sessions, 150), truth, np.random.default_rng(0))
        start = time.process_time()
        posterior = sample_once(coverage.DUAL, *cohort, 1, coverage.SHORT, 0.85)
        costs.append((time.process_time() - start) / posterior.term_mixing["ess_bulk"].min())
    yield Result(
        what="CPU time an effective sample, from 6,000 to 60,000 trials",
        ours=f"{costs[1] / costs[0]:.1f}x",
        target="12x",
        met=costs[1] / costs[0] <= 12,
    )


def run() -> Iterator[Result]:
    with one_core():
        yield from speed()
        yield from growth()
