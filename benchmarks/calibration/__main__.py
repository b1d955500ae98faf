"""`python -m benchmarks.calibration` runs every scenario and writes docs/methods/calibration.md.

With `RUNS [WORD]...` it only prints the rates of some scenarios.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.calibration import page
from benchmarks.calibration.rates import RUNS, all_scenarios, false_positives, power
from benchmarks.harness import one_core

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "calibration.md"


def write_page() -> None:
    """Run every scenario, with and without real effects."""
    nulls, effects = all_scenarios()
    with one_core():
        rates = [(scenario, false_positives(scenario, RUNS)) for scenario in nulls]
        powers = [(scenario, power(scenario, RUNS)) for scenario in effects]
    PAGE.write_text(page.write(rates, powers), "utf-8")


def print_rates(runs: int, words: Sequence[str]) -> None:
    """Print the rates of the scenarios whose paradigm or name holds one of the words."""
    for scenario in all_scenarios()[0]:
        title = f"{scenario.paradigm}, {scenario.name}"
        if any(word in title for word in words):
            start = time.process_time()
            rates = [
                f"{each.test} {each.rate:.1%}{'!' * (not each.met)}"
                for each in false_positives(scenario, runs)
            ]
            print(
                f"{title} ({(time.process_time() - start) / runs * 1000:.0f} ms): {'; '.join(rates)}",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:]:
        print_rates(int(sys.argv[1]), sys.argv[2:] or [""])
    else:
        write_page()
