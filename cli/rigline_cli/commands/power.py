"""`rigline power`."""

import importlib
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rigline.processes import usable_cores, worker_pool
from rigline_cli.progress import progress_bars
from rigline_cli.study_options import StudyOptions, with_study_options

_MOST_PROCESSES = 8


@with_study_options
def power(
    given: StudyOptions,
    paradigm: Annotated[str, Argument(help="As for analyze; table for any table.")],
    pilot: Annotated[list[Path], Argument(help="The pilot's files or folders.", readable=False)],
    effect: Annotated[str, Option(metavar="TERM", help="The term to detect, such as group or group:block.")],
    animals: Annotated[str, Option(metavar="LOW..HIGH", help="The numbers of animals in each group.")],
    size: Annotated[
        str | None,
        Option(metavar="N|Nsd|N%", help="The effect's size, such as 12, 0.8sd or 20%. Default: the pilot's."),
    ] = None,
    measure: Annotated[
        str | None, Option(metavar="NAME", help="The outcome. Default: the paradigm's main measure.")
    ] = None,
    groups: Annotated[int, Option(metavar="N", help="The levels of a factor that the pilot lacks.")] = 2,
    missing: Annotated[
        float | None,
        Option(metavar="SHARE", help="The share of days missed, such as 0.1. Default: the pilot's."),
    ] = None,
    target: Annotated[float, Option(metavar="POWER", help="The power that is wanted.")] = 0.8,
    runs: Annotated[int, Option(metavar="N", help="Simulated experiments of each size.")] = 1000,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for the figure, table and text.")
    ] = None,
) -> None:
    """Find how many animals an experiment needs, by simulating it from a pilot."""
    from rigline import power as planning
    from rigline.analysis.outputs import check_folder
    from rigline.power.run import ALWAYS_WRITTEN

    request = planning.PowerRequest.checked(
        effect=effect,
        animals=animals,
        size=size,
        measure=measure,
        groups=groups,
        missing=missing,
        target=target,
        runs=runs,
    )
    is_table = paradigm == "table"
    if out:
        check_folder(out, [*pilot, *filter(None, [given.subjects])], ALWAYS_WRITTEN)
    with _started_pool() as workers, progress_bars() as progress:
        analysed = given.analyze(
            paradigm,
            pilot,
            measures=measure if is_table and measure else (),
            progress=progress,
        )
        result = planning.power(analysed, **request.model_dump(), pool=workers, progress=progress)
    for notice in (*analysed.study.notices, *result.cautions):
        print(f"note: {notice}", file=sys.stderr)
    print("animals  total  power  95% CI")
    for each, total, share, low, high, _ in result.curve.rows():
        print(f"{each:7}  {total:5}  {share:5.3f}  {low:.3f} to {high:.3f}")
    print(f"\n{result.paragraph}")
    if out:
        print(result.write(out))


def _started_pool() -> ProcessPoolExecutor:
    """Processes for the simulations, which load their libraries while the pilot is read."""
    count = min(usable_cores(), _MOST_PROCESSES)
    pool = worker_pool(count)
    for _ in range(count):
        pool.submit(_load_libraries)
    return pool


def _load_libraries() -> None:
    importlib.import_module("rigline.power.simulation")
