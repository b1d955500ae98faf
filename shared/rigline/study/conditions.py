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
"""A column with more is a record of each session, such as a body weight, unless its levels were planned."""
_LEAST_SHUFFLING = 1 / 3
"""One minus Kendall's W of the orders in which animals meet the levels. A missed day gives less."""
_RECORD = re.compile(
    r"(?<![a-z])(date|weekday|weight|bw|age|box|chamber|cage|room|experimenter|operator|technician|handler"
    r"|batch|notes?|comments?|remarks?|file|filename)(?![a-z])|^(start |end |run )?time$|^day$"
)
"""The names of columns in which labs keep their records. They are conditions only if the design says so."""
_DRUG = re.compile(r"(?<![a-z])(dos(e|age)|drug|injection|infusion)s?(?![a-z])")
"""The names of columns that are treatments even if only a small group has them. One animal may be a slip."""
_GIVEN = re.compile(r"(?!.*(volume|time|(?<![a-z])[muµ]l$)).*(?<![a-z])(dos(e|age)|drug|treatment)(?![a-z])")
"""The names of columns that say what was given, and not its volume or time. They can have many levels."""


class Condition(NamedTuple):
    """One combination of levels, with the study cut down to its sessions."""

    levels: dict[str, str | None]
    study: Study[Any]


def varying_factors(study: Study[Any]) -> list[str]:
    """The factors across which an animal's sessions must not be pooled.

    They are the design's within factors, the phase if it changes, and any other column that looks like a
    treatment by the rules in docs/analyze.md. Factors that the design names in `pool` are left out.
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
    if names_a_record(name):
        return False
    # A drug column is often blank until the drug days. Blanks after a value, as of sex, are no change.
    rows = sessions.select(
        "subject", level=level, changes=(level.forward_fill().n_unique() > 1).over("subject")
    )
    changing = rows.filter("changes").drop_nulls("level")
    if changing.is_empty():
        return False
    if sessions[name].drop_nulls().n_unique() > _MOST_LEVELS:
        return _is_planned(changing, name)
    animals = changing["subject"].n_unique()
    if 4 * animals >= rows["subject"].n_unique() or (animals >= 2 and _DRUG.search(name)):
        return True
    # A slip gives an animal a level that others have throughout. A small group's treatment is its own.
    own = changing.join(rows.filter(~pl.col("changes")), "level", "anti")
    return bool(own.select((pl.col("subject").n_unique().over("level") >= 2).any()).item())


def _is_planned(rows: pl.DataFrame, name: str) -> bool:
    """Whether a column's many levels were given by design. `rows` have `subject` and `level`, in time order.

    Animals share a drug's levels. Under any other name, they must get the levels equally often, as a count
    does not, and in different orders, as a number for the day does not.
    """
    cells = rows.group_by("subject", "level").len()
    levels = rows["level"].n_unique()
    if _GIVEN.match(name):
        return len(cells) >= 2 * levels
    usual = cells["len"].unique_counts().sort()[-1]
    if 4 * usual < 3 * levels * rows["subject"].n_unique():
        return False
    firsts = rows.unique(["subject", "level"], keep="first", maintain_order=True)
    places = firsts.with_columns(place=pl.int_range(pl.len()).over("subject"))
    place = pl.col("place")
    scatter = (place - place.mean().over("level")).var() / place.var()
    return bool(places.select(scatter).item() > _LEAST_SHUFFLING)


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
