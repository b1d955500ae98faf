"""A study's sessions, split so that no comparison pools across a phase or a treatment unless asked to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from rigline.report.schedules import repetitions
from rigline.stats import ordered_levels
from rigline.study import SESSION_KEYS, Study
from rigline.study.conditions import PHASE, varying_factors

_REPETITION = "repetition of the level"


@dataclass(frozen=True)
class Part:
    """Sessions that are compared with each other."""

    study: Study[Any]
    """With a design whose within factors include the treatments that vary among these sessions."""
    rows: pl.DataFrame
    where: tuple[tuple[str, str], ...] = ()
    """The factors that are held at one level here, each with that level."""
    only: str | None = None
    """A factor whose levels have parts of their own, so that only its effects are left to test here."""
    pooled: bool = False
    """Whether the sessions at each level make one block."""
    counted_within: tuple[str, ...] = ()
    """Factors whose level here began on different days for different animals. Blocks count from its start."""
    notices: tuple[str, ...] = ()
    """What a reader must know of how the rows were made."""

    @property
    def label(self) -> str:
        """Such as `phase extinction`. It is empty for a part that holds no factor at one level."""
        return ", ".join(level if level == _blank(name) else f"{name} {level}" for name, level in self.where)


def comparison_parts(study: Study[Any], rows: pl.DataFrame) -> list[Part]:
    """Split rows that have `subject` and `session` by the varying factors that the design does not name.

    A treatment whose levels take turns, as in a Latin square, becomes a within factor. A phase, or any level
    that is a stretch of training, is followed over its own days, and then compared with the other levels.
    """
    unasked = [name for name in varying_factors(study) if name not in study.design.within]
    return list(_split(Part(study, rows), unasked)) or [Part(study, rows)]


def _split(part: Part, factors: Sequence[str]) -> Iterator[Part]:
    if not factors:
        yield part
        return
    design = part.study.design
    sessions = part.study.sessions.join(part.rows, SESSION_KEYS, "semi")
    sessions = sessions.drop_nulls(design.within) if design.within else sessions
    factor, *others = factors
    if not _varies(sessions, factor, design.within) or _defines_groups(sessions, factor, design.between):
        yield from _split(part, others)
        return
    named = sessions[factor].drop_nulls().n_unique()
    sessions = sessions.with_columns(pl.col(factor).fill_null(_blank(factor)))
    sessions = sessions.with_columns(repetitions(sessions, [factor]).alias(_REPETITION))
    stretches = _stretches(sessions, factor, design.block)
    # A blank is the baseline if there is only one other level. Otherwise it is no level of the treatment.
    compared = sessions if named == 1 else sessions.filter(pl.col(factor) != _blank(factor))
    if factor == PHASE and any(_varies(compared, other, [*design.within, factor]) for other in others):
        stretches, compared = _in_order(sessions, factor), compared.clear()
    for level in stretches:
        own = sessions.filter(pl.col(factor) == level)
        stretch = replace(part, rows=_rows_of(part, own), where=(*part.where, (factor, level)))
        if own.n_unique(["session", _REPETITION]) > own["session"].n_unique():
            stretch = replace(stretch, counted_within=(*part.counted_within, factor))
        yield from _split(stretch, others)
    if len(compared):
        filled = pl.col(factor).fill_null(_blank(factor)) if named == 1 else pl.col(factor)
        study = replace(
            part.study,
            tables={**part.study.tables, "sessions": part.study.sessions.with_columns(filled)},
            design=design.model_copy(update={"within": (*design.within, factor)}),
        )
        rows = _rows_of(part, compared) if _blank(factor) in stretches else part.rows
        pooled = part.pooled or compared[factor].is_in(stretches).any()
        yield from _split(Part(study, rows, part.where, factor if stretches else part.only, pooled), others)


def _blank(factor: str) -> str:
    return f"no {factor}"


def _rows_of(part: Part, sessions: pl.DataFrame) -> pl.DataFrame:
    return part.rows.join(sessions, SESSION_KEYS, "semi", maintain_order="left")


def _varies(sessions: pl.DataFrame, factor: str, given: Sequence[str]) -> bool:
    """Whether some animal has two levels of `factor` at the same levels of the `given` factors."""
    return sessions.n_unique(["subject", *given, factor]) > sessions.n_unique(["subject", *given])


def _defines_groups(sessions: pl.DataFrame, factor: str, between: Sequence[str]) -> bool:
    """Whether some group never has some level. The factor is then what was done to the groups, day by day."""
    if not between or factor == PHASE:
        return False
    known = sessions.drop_nulls(between)
    return known.n_unique([*between, factor]) < known.n_unique(between) * known[factor].n_unique()


def _in_order(sessions: pl.DataFrame, factor: str) -> list[str]:
    first = dict(sessions.group_by(factor).agg(pl.col("session").min()).rows())
    return sorted(map(str, ordered_levels(sessions[factor])), key=first.__getitem__)


def levels_taking_turns(sessions: pl.DataFrame, factor: str) -> set[str]:
    """The levels that do not come wholly before, or wholly after, each other level in every animal alike."""
    day = pl.col("session")
    spans = sessions.group_by("subject", factor).agg(first=day.min(), last=day.max())
    pairs = spans.join(spans, "subject").filter(pl.col(factor) != pl.col(f"{factor}_right"))
    before, after = pl.col("last") < pl.col("first_right"), pl.col("first") > pl.col("last_right")
    orders = pairs.group_by(factor, f"{factor}_right").agg(fixed=before.all() | after.all())
    return set(orders.filter(~pl.col("fixed"))[factor])


def _stretches(sessions: pl.DataFrame, factor: str, block: int) -> list[str]:
    """The levels that last over a block, and do not just take turns with the others."""
    days = sessions.group_by("subject", factor).agg(days=pl.len())
    lengths = dict(days.group_by(factor).agg(pl.col("days").median()).rows())
    taking_turns = levels_taking_turns(sessions, factor)

    def stands_apart(level: str) -> bool:
        longest_other = max(days for other, days in lengths.items() if other != level)
        special = factor == PHASE or level == _blank(factor)
        return special or level not in taking_turns or lengths[level] >= 2 * longest_other

    return [level for level in _in_order(sessions, factor) if lengths[level] > block and stands_apart(level)]
