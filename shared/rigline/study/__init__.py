"""A study: the measured sessions of some animals in one paradigm, and all that is derived from them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from rigline.progress import Progress

Tables = dict[str, pl.DataFrame]
"""Tidy tables by name. `subject` is text, `session` a whole number, and an undefined value is null."""

SESSION_KEYS = ["subject", "session"]
SESSION_DETAILS = ["status", "note", "start", "rig", "program", "phase", "source"]
"""Text columns that `sessions` has beside its keys, factors and measures. Any can be null but `status`."""

_KEYS = {"subjects": ["subject"], "sessions": SESSION_KEYS}


def given_name(name: str, taken: Collection[str]) -> str:
    """The name for a user's column when Rigline needs its own for something else."""
    name = f"{name}_given"
    return given_name(name, taken) if name in taken else name


class Settings(BaseModel):
    """The base of a paradigm's settings: a profile's `[task]`, with the paper's values as defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def counters(self, sessions: pl.DataFrame) -> Collection[str]:
        """The factors of a study's `sessions` that count what an animal did, and so are no treatment."""
        return ()


SettingsT = TypeVar("SettingsT", bound=Settings)


class Design(BaseModel):
    """The comparison that a researcher asks for."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    block: int = Field(default=1, ge=1, description="Sessions to a block.")
    between: tuple[str, ...] = Field(default=(), description="Factors that differ between animals.")
    within: tuple[str, ...] = Field(default=(), description="Factors that differ between sessions.")
    pool: tuple[str, ...] = Field(default=(), description="Factors across which sessions are pooled.")
    every_animal: bool = Field(default=False, description="Draw per-animal figures for a large cohort too.")

    def renamed(self, names: Mapping[str, str]) -> Self:
        roles = {"between": self.between, "within": self.within, "pool": self.pool}
        return self.model_copy(
            update={role: tuple(names.get(f, f) for f in factors) for role, factors in roles.items()}
        )


@dataclass(frozen=True)
class Exclusion:
    """An animal, session or trial that was left out, and why."""

    subject: str | None
    reason: str
    session: int | None = None
    trial: int | None = None


@dataclass(frozen=True)
class Reference:
    """The lab's pooled reference: the `subjects` rows of earlier cohorts, under a version's name."""

    version: str
    subjects: pl.DataFrame


@dataclass(frozen=True, kw_only=True)
class Study(Generic[SettingsT]):
    """`tables` always has `subjects` and `sessions`, and holds only sessions that count.

    Each factor is a text column of `sessions`, and of `subjects` too if no animal has two levels of it. Rows
    are in order of subject, session and trial.
    """

    paradigm: str
    settings: SettingsT
    tables: Mapping[str, pl.DataFrame]
    fingerprint: str
    """Of the data, settings and code version. Seeds derive from it."""
    title: str | None = None
    """The heading of its report, if that is not just the paradigm's name."""
    design: Design = field(default_factory=Design)
    factors: Sequence[str] = ()
    left_out: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The `sessions` rows of those that do not count."""
    exclusions: Sequence[Exclusion] = ()
    notices: Sequence[str] = ()
    """What a reader must know before trusting the numbers."""
    sources: Sequence[str] = ()
    reference: Reference | None = None
    extras: Sequence[str] = ()
    """The names of the paradigm's extras that were asked for."""
    is_excerpt: bool = False
    """Whether it is one animal taken out of its cohort, and so gets no class that depends on the others."""

    @property
    def subjects(self) -> pl.DataFrame:
        return self.tables["subjects"]

    @property
    def sessions(self) -> pl.DataFrame:
        return self.tables["sessions"]

    def with_tables(self, tables: Mapping[str, pl.DataFrame]) -> Self:
        """Add tables. `subjects` and `sessions` gain columns by their keys; any other table is replaced.

        A factor that has the name of a new column, but other values, is renamed rather than overwritten.
        """
        keyed = {name: keys for name, keys in _KEYS.items() if name in tables}
        clashes = [
            factor
            for factor in self.factors
            for name, keys in keyed.items()
            if factor in tables[name].columns and self._differs(factor, tables[name], keys)
        ]
        study = self.set_aside(clashes, {column for name in keyed for column in tables[name].columns})
        merged = {**study.tables, **tables}
        for name, keys in keyed.items():
            added = tables[name].drop(set(study.factors) & set(study.tables[name].columns), strict=False)
            kept = study.tables[name].drop(set(added.columns) - set(keys), strict=False)
            merged[name] = kept.join(added, on=keys, how="left", maintain_order="left")
        return replace(study, tables=merged)

    def _differs(self, factor: str, table: pl.DataFrame, keys: list[str]) -> bool:
        if table.schema[factor] != pl.String:
            return True
        known = self.sessions.select(*keys, factor).drop_nulls()
        both = known.join(table.select(*keys, factor), on=keys)
        return both[factor].ne_missing(both[f"{factor}_right"]).any()

    def set_aside(self, factors: Iterable[str], taken: Collection[str]) -> Self:
        """The same study with some factors under other names, which avoid those in `taken`."""
        names = {factor: given_name(factor, {*taken, *self.sessions.columns}) for factor in factors}
        renamed = {name: self.tables[name].rename(names, strict=False) for name in _KEYS}
        return replace(
            self,
            tables={**self.tables, **renamed},
            left_out=self.left_out.rename(names, strict=False),
            factors=[names.get(factor, factor) for factor in self.factors],
            design=self.design.renamed(names),
        )

    def only(self, subjects: Sequence[str]) -> Self:
        """The same study with only some of its animals."""
        wanted = pl.col("subject").is_in(list(subjects))
        tables = {name: t.filter(wanted) if "subject" in t.columns else t for name, t in self.tables.items()}
        return replace(self, tables=tables)


@dataclass(frozen=True)
class Extra(Generic[SettingsT]):
    """Work that is slow by nature and runs on request. The report shows its tables when they are there."""

    summary: str
    run: Callable[[Study[SettingsT], Progress], Tables]
