"""The text of docs/methods/calibration.md."""

import textwrap
from collections.abc import Sequence

from benchmarks.calibration.rates import LEAST, MOST, MOST_POWER_LOST, RUNS, Power, Rate
from benchmarks.calibration.scenario import PowerScenario, Scenario

_OPENING = f"""# Calibration

A test at .05 should find something in about 5% of the experiments in which there is nothing to find. This
page shows how often Rigline's [reports](statistics.md) do, in {RUNS:,} simulated experiments of each kind.

<!-- not run: it takes about 12 minutes -->
```sh
python -m benchmarks.calibration             # writes this page
python -m benchmarks.calibration 200 gonogo  # prints the rates of some scenarios, from 200 runs
```

Every p that a report prints, and every claim about classes, traits or mechanisms, must come out in at most
{MOST:.0%} of the runs. A main test, in bold, must also come out in at least {LEAST:.0%}. Chance alone moves a
rate near 5% by up to one point. A test of a pair is printed only after its factor's test is significant.

Unless a row says otherwise, what is simulated is one measure's value in each session, not events or trials.
The values then take the report's own steps: the split by phase and treatment, blocks, the model, and the
choice of tests to print. Scoring, figures and sentences are skipped. An effect that is real in a scenario,
such as learning, is not counted there. Days are missed by chance, never because of how an animal did. The
rates are of single tests: a report that prints 20 will often have one that is significant.

## False positives
"""
_POWER = f"""
## Power

Some scenarios again, with real effects. Keeping every animal may cost {100 * MOST_POWER_LOST:.0f} points
against the same test on only the animals that missed nothing. Where too few of those are left for a test,
they count as finding nothing.
"""


def write(
    rates: Sequence[tuple[Scenario, Sequence[Rate]]], powers: Sequence[tuple[PowerScenario, Sequence[Power]]]
) -> str:
    """The whole page."""
    lines = [_OPENING, textwrap.fill(_verdict(rates), 110), ""]
    lines += [_row("paradigm", "what is simulated", "% of runs", ""), _row(*["---"] * 4)]
    for scenario, own in rates:
        shown = "<br>".join(f"{_name(each)} {100 * each.rate:.1f}" for each in own)
        simulated = f"*{scenario.name[0].upper()}{scenario.name[1:]}.* {scenario.simulated}"
        lines.append(_row(scenario.paradigm, simulated, shown, _mark(all(each.met for each in own))))
    lines += [
        _POWER,
        _row("scenario", "test", "every animal, %", "complete animals, %", ""),
        _row(*["---"] * 5),
    ]
    for effect, found in powers:
        for test in found:
            shares = (f"{100 * share:.1f}" for share in (test.everyone, test.complete))
            lines.append(
                _row(f"{effect.paradigm}, {effect.name}", _words(test.test), *shares, _mark(test.met))
            )
    return "\n".join(lines) + "\n"


def _verdict(rates: Sequence[tuple[Scenario, Sequence[Rate]]]) -> str:
    misses = [
        f"{_words(each.test)} in {scenario.paradigm}, {scenario.name} ({each.rate:.1%})"
        for scenario, own in rates
        for each in own
        if not each.met
    ]
    count = sum(len(own) for _, own in rates)
    kept = f"{count - len(misses)} of {count} rates are within the limits."
    return f"{kept} Outside them: {'; '.join(misses)}." if misses else kept


def _name(rate: Rate) -> str:
    return f"**{_words(rate.test)}**" if rate.main else _words(rate.test)


def _words(test: str) -> str:
    return test if ": " in test else test.replace(":", " × ")


def _mark(met: bool) -> str:
    return "met" if met else "**missed**"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
