"""Run the benchmarks, or those named, each in a process of its own.

Each one's results are kept in `.cache/`, so a run that was stopped can be finished by naming those that are
left. docs/benchmarks.md is written once every benchmark has results. A run of all starts afresh.
"""

import multiprocessing
import pickle
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import run_benchmark
from benchmarks.page import one_section, whole_page

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
KEPT = HERE.parent / ".cache" / "benchmarks"


def main() -> None:
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    if not sys.argv[1:]:
        shutil.rmtree(KEPT, ignore_errors=True)
    KEPT.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or known:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            section = pool.submit(run_benchmark, name).result()
        (KEPT / name).write_bytes(pickle.dumps(section))
        print(one_section(name, section), flush=True)
    if all((KEPT / name).exists() for name in known):
        sections = {name: pickle.loads((KEPT / name).read_bytes()) for name in known}
        PAGE.write_text(whole_page(sections), "utf-8")


if __name__ == "__main__":
    main()
