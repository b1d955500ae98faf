"""The text of docs/benchmarks.md."""

import re
from collections.abc import Iterable, Mapping

from benchmarks.harness import Result, Section
from benchmarks.headlines import HEADLINES

_OPENING = """# Benchmarks

This page says how fast Rigline is, and how each figure was measured. `make bench` writes it.

{headlines}

The benchmarks ran one after another on {days}, in {minutes:.0f} minutes, on {hardware}.
Rigline and its baseline run side by side, unless a row says that the baseline was recorded elsewhere.
A shared host's speed drifts, so a figure near its target can fall on either side.

## Targets missed

{met} of the {targets} rows that have a target meet it.
{missed}"""


def whole_page(sections: Mapping[str, Section]) -> str:
    """The headline figures and the targets missed, and then every benchmark's method and rows."""
    rows = [(name, row) for name, section in sections.items() for row in section.rows if row.met is not None]
    missed = "".join(f"\n- [{name}](#{name}): {row.what}" for name, row in rows if not row.met)
    opening = _OPENING.format(
        headlines=_table(["question", "measured on", "Rigline", "against"], _headlines(sections)),
        days=" and ".join(sorted({section.day for section in sections.values()})),
        minutes=sum(section.seconds for section in sections.values()) / 60,
        hardware=" and ".join(sorted({section.hardware for section in sections.values()})),
        met=sum(bool(row.met) for _, row in rows),
        targets=len(rows),
        missed=missed and missed + "\n",
    )
    return "\n".join([opening, *(one_section(name, section) for name, section in sections.items())])


def one_section(name: str, section: Section) -> str:
    """One benchmark's method and rows."""
    rows = _table(["what", "Rigline", "baseline", "ratio", "target", ""], map(_cells, section.rows))
    return f"## {name}\n\n{section.method}\n\n{rows}\n"


def _headlines(sections: Mapping[str, Section]) -> Iterable[list[str]]:
    for question, name, pattern in HEADLINES:
        row, *_ = (row for row in sections[name].rows if re.search(pattern, row.what))
        against = f"{row.baseline}: {row.ratio:,.1f}x" if row.ratio else ""
        yield [f"[{question}](#{name})", row.what, row.ours, against]


def _cells(row: Result) -> list[str]:
    ratio = "" if row.ratio is None else f"{row.ratio:,.1f}x"
    verdict = {True: "met", False: "**missed**", None: ""}[row.met]
    return [row.what, row.ours, row.baseline, ratio, row.target, verdict]


def _table(head: list[str], body: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *body))
