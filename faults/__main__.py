"""python -m faults [MODE ...]"""

import logging
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from faults.plans import PLANS, schedule
from faults.run import Outcome, Run, carry_out
from faults.stand import MODES
from faults.table import as_markdown, publish


def _reported(run: Run) -> Outcome:
    outcome = carry_out(run)
    logging.getLogger("faults").info("%s", outcome)
    return outcome


def main(
    modes: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(MODES)}; default: all.")] = None,
    seed: int = 1,
    stands: Annotated[int, typer.Option(min=1, help="Facilities that share a mode's faults.")] = 1,
    minutes: Annotated[float, typer.Option(help="Begin no fault after this long in a mode.")] = math.inf,
    only: Annotated[str, typer.Option(help="Only the faults whose name holds this text.")] = "",
    logs: Annotated[Path | None, typer.Option(help="A folder for the logs of Rigline's processes.")] = None,
) -> None:
    """Stream known events through faults, check what is stored, and print the tables.

    A run of every fault also writes them to docs/faults.md.
    """
    if unknown := set(modes or ()) - PLANS.keys():
        raise typer.BadParameter(f"there is no mode {unknown.pop()!r}")
    logging.basicConfig(level=logging.CRITICAL, format="%(asctime)s %(message)s")
    logging.getLogger("faults").setLevel(logging.INFO)
    if logs:
        logs.mkdir(parents=True, exist_ok=True)
    outcomes = []
    for mode in modes or MODES:
        faults = [name for name in schedule(mode, seed) if only in name]
        shares = filter(None, (faults[number::stands] for number in range(stands)))
        runs = [Run(mode, seed + n, share, minutes * 60, logs=logs) for n, share in enumerate(shares)]
        with ThreadPoolExecutor(stands) as threads:
            outcomes += threads.map(_reported, runs)
    print(tables := as_markdown(outcomes))
    if not (modes or only) and minutes == math.inf:
        publish(tables)
    for outcome in outcomes:
        for name in outcome.verdict.different[:20]:
            print(f"{outcome.mode}: different: {name}")
    wrong = any(o.verdict.lost or o.verdict.doubled or o.verdict.different for o in outcomes)
    sys.exit(wrong or any(None in times for o in outcomes for times in o.catch_up.values()))


typer.run(main)
