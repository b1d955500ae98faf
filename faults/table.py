"""Outcomes as the Markdown tables of docs/faults.md."""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import inf
from pathlib import Path
from statistics import mean, median

from faults.run import Outcome

TARGET_SECONDS = 30
PAGE = Path(__file__).parents[1] / "docs/faults.md"


def as_markdown(outcomes: Sequence[Outcome]) -> str:
    runs = [
        ("mode", "seed", "faults", "sessions", "events", "tables", "lost", "doubled", "different", "load")
    ]
    kinds = [("mode", "fault", "count", "median, s", "longest, s", f"over {TARGET_SECONDS} s")]
    pooled: dict[tuple[str, str], list[float]] = defaultdict(list)
    for outcome in outcomes:
        verdict = outcome.verdict
        counts = len(outcome.loads), outcome.sessions, outcome.events, outcome.tables
        found = verdict.lost, verdict.doubled, len(verdict.different)
        load = f"{mean(outcome.loads):.1f}"
        runs.append((outcome.mode, str(outcome.seed), *(f"{n:,}" for n in (*counts, *found)), load))
        for name, times in outcome.catch_up.items():
            pooled[outcome.mode, name] += [inf if seconds is None else seconds for seconds in times]
    for kind, times in sorted(pooled.items()):
        late = sum(seconds > TARGET_SECONDS for seconds in times)
        kinds.append((*kind, str(len(times)), f"{median(times):.1f}", f"{max(times):.1f}", str(late)))
    return f"{_table(runs)}\n\n{_table(kinds)}"


def publish(tables: str) -> None:
    """Replace the results in docs/faults.md."""
    section = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.S)
    PAGE.write_text(section.sub(f"\n{tables}\n\n", PAGE.read_text("utf-8")), "utf-8")


def _table(rows: Sequence[Sequence[str]]) -> str:
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
