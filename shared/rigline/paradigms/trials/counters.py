"""Telling a variable that counts what the animal did from one that a person set, such as a dose."""

import re

import polars as pl

from rigline.paradigms.trials.parsing import names_in
from rigline.paradigms.trials.settings import TrialsSettings
from rigline.tables.names import factor_name

_LEVEL = pl.col("level")
_SETTING = re.compile(
    r"(?<![a-z])(dos(e|age)|drug|concentration|mg|delay|ratio|fr|price|magnitude|size|intensity|per)(?![a-z])"
)
"""Words in the name of what a person sets."""
_COUNT = re.compile(
    r"(?<![a-z])(count|counter|total|earned|completed|correct|incorrect|premature|presses|entries|misses"
    r"|(poke|nosepoke|lick|response|reward|reinforcer|pellet|infusion|omission|error|hit)s)(?![a-z])"
)
"""Words in the name of what an animal does or earns."""


def find_counters(task: TrialsSettings, sessions: pl.DataFrame) -> list[str]:
    """The factors from `[variables]` that are counters. A curve's `over` is none.

    A counter holds whole numbers, and is not named like a setting. If it is named like a count, or a measure
    is computed from it, it is one unless the animals follow a schedule of its levels. Otherwise it is one
    only if most of its levels are a single animal's.
    """
    measured = {name for each in task.measures.values() if each.expression for name in names_in(each.of)}
    counters = []
    for variable in task.variables.keys() - {curve.over for curve in task.curves.values()}:
        if (name := factor_name(variable)) not in sessions or _SETTING.search(name):
            continue
        rows = sessions.select("subject", "session", level=pl.col(name).cast(pl.String)).drop_nulls()
        if len(rows) and rows["level"].str.contains(r"^\d+$").all():
            is_likely = variable in measured or _COUNT.search(name)
            is_counter = not _is_scheduled(rows) if is_likely else _is_personal(rows)
            counters += [name] * is_counter
    return sorted(counters)


def _is_scheduled(rows: pl.DataFrame) -> bool:
    """Whether most animals have each level about as often as they have the others, or share each day's.

    The first is a crossover, and the second a series that groups of animals go through together.
    """
    animals = (
        rows.group_by("subject")
        .agg(
            levels=_LEVEL.unique().sort().str.join(" "),
            is_even=_LEVEL.unique_counts().max() - _LEVEL.unique_counts().min() <= 1,
            course=_LEVEL.sort_by("session").rle().struct.field("value").str.join(" "),
            changes=_LEVEL.n_unique() > 1,
        )
        .filter("changes")
    )
    has_twin = (pl.col("is_even") & (pl.len().over("levels") > 2)) | (pl.len().over("course") > 1)
    return bool(2 * animals.select(has_twin.sum()).item() > len(animals))


def _is_personal(rows: pl.DataFrame) -> bool:
    animals = rows.group_by("level").agg(pl.col("subject").n_unique())["subject"]
    return rows["subject"].n_unique() > 1 and 2 * (animals == 1).sum() > len(animals)
