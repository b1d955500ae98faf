"""The conditions that an animal goes through: phases, and treatments that change from session to session.

Classes, fits and tests ask here which sessions belong together, so that none of them pools a drug day with a
saline day. See docs/analyze.md.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from rigline.study import SESSION_KEYS, Study

PHASE = "phase"
_MOST_LEVELS = 8
"""A column with more is a record of each session, such as a body weight, rather than a treatment."""
_RECORD = re.compile(
    r"(?<![a-z])(date|weekday|weight|bw|age|box|chamber|cage|room|experimenter|operator|technician|handler"
    r"|notes?|comments?|remarks?|file|filename)(?![a-z])|^(start |end |run )?time$|^day$"
)
"""The names of columns in which labs keep their records. They are conditions only if the design says so."""
_DRUG = re.compile(r"(?<![a-z])(dos(e|age)|drug|injection|infusion)s?(?![a-z])")
"""The names of columns that are treatments even if only a small group has them. One animal may be a slip."""


class Condition(NamedTuple):
    """One combination of levels, with the study cut down to its sessions."""

    levels: dict[str, str | None]
    study: Study[Any]


def varying_factors(study: Study[Any]) -> list[str]:
    """The factors across which an animal's sessions must not be pooled.

    They are the design's within factors, the phase if it changes, and any other column that looks like a
    treatment: it has at most 8 levels, and changes in at least a quarter of the animals, or in two of them
    if it is named for a drug. Factors that the design names in `pool` are left out.
    """
    design, sessions = study.design, study.sessions
    found = list(design.within)
    counters = study.settings.counters(sessions)
    for name in (PHASE, *(factor for factor in study.factors if factor not in counters)):
        if name in sessions and name not in (*found, *design.between) and _is_condition(sessions, name):
            found.append(name)
    return [name for name in found if name not in design.pool]


def names_a_record(name: str) -> bool:
    """Whether a column's name, in lower case, is that of a lab's own record, such as `date` or `box`."""
    return bool(_RECORD.search(name))


def _is_condition(sessions: pl.DataFrame, name: str) -> bool:
    level = pl.col(name)
    if not sessions[name].count():
        return False
    if name == PHASE:
        return bool(sessions.select((level.n_unique().over("subject") > 1).any()).item())
    if names_a_record(name) or sessions[name].drop_nulls().n_unique() > _MOST_LEVELS:
        return False
    # A drug column is often blank until the drug days. Blanks after a value, as of sex, are no change.
    changes = level.forward_fill().n_unique() > 1
    animals = sessions.group_by("subject").agg(changes)[name]
    return 4 * animals.sum() >= len(animals) or (animals.sum() >= 2 and bool(_DRUG.search(name)))


def training_sessions(study: Study[Any]) -> pl.DataFrame:
    """The rows of `study.sessions` on which classes may rest: each animal's, until a treatment first changes.

    The phase is not looked at, as each paradigm knows which of its phases are training. In a crossover that
    starts on the first day, the animals begin under different treatments, and no session is training.
    """
    factors = [name for name in varying_factors(study) if name != PHASE]
    if not factors:
        return study.sessions
    levels = pl.struct(factors)
    runs = study.sessions.select(
        "subject", levels=levels, start=levels.first().over("subject"), run=levels.rle_id().over("subject")
    )
    first = pl.col("levels").eq_missing(pl.col("start"))
    starting = pl.col("subject").filter(first).n_unique().over("levels")
    arriving_later = pl.col("subject").filter(~first).n_unique().over("levels")
    is_training = runs.select((pl.col("run") == 0) & (2 * arriving_later < starting)).to_series()
    return study.sessions.filter(is_training)


def split_by_condition(study: Study[Any], spans: Collection[str] = ()) -> list[Condition]:
    """The study's conditions, in the order in which they first occur. With no varying factor there is one.

    Factors in `spans` do not split it. A blank is a level of its own.
    """
    factors = [name for name in varying_factors(study) if name not in spans]
    if not factors:
        return [Condition({}, study)]
    in_order = study.sessions.select(*SESSION_KEYS, *factors).sort("session", maintain_order=True)
    return [
        Condition(dict(zip(factors, levels, strict=True)), only_sessions(study, sessions))
        for levels, sessions in in_order.group_by(factors, maintain_order=True)
    ]


def only_sessions(study: Study[Any], sessions: pl.DataFrame) -> Study[Any]:
    """The same study with only the given rows of `subject` and `session`, and the animals that have any."""

    def cut(table: pl.DataFrame) -> pl.DataFrame:
        if "subject" not in table:
            return table
        keys = [key for key in SESSION_KEYS if key in table]
        return table.join(sessions.select(keys), keys, "semi", maintain_order="left")

    return replace(study, tables={name: cut(table) for name, table in study.tables.items()})


def condition_label(factors: Sequence[str]) -> pl.Expr:
    """Each row's condition in words, such as `dose high, phase test`. A blank level reads `no dose`."""
    parts = (
        pl.concat_str(pl.lit(f"{word} "), pl.col(name).cast(pl.String)).fill_null(f"no {word}")
        for name, word in zip(factors, (name.replace("_", " ") for name in factors), strict=True)
    )
    return pl.concat_str(parts, separator=", ")
