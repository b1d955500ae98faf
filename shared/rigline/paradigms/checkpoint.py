"""Scoring a running session from its last finished trial, with the paradigm's own `score`.

A checkpoint holds the rows of the trials that were finished by some time, and the few events up to then that
the paradigm still needs. Scoring those events and all later ones gives the rest of the rows.

The needed events also give rows for earlier trials. These stand-ins are wrong, as most of their events are
gone, and are never shown. They serve as a check: if later events change one, as a first reward does to the
column `rewarded`, the real rows have changed as well.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from rigline.events import Events
from rigline.events.thinning import followed_by
from rigline.paradigms.contract import Paradigm
from rigline.study import Settings, Tables


class OutdatedCheckpointError(Exception):
    """Later events have changed earlier trials, so the session must be scored from its start."""


@dataclass(frozen=True)
class Checkpoint:
    """How far a running session has been scored for good. A new one stands at the session's start."""

    paradigm: Paradigm[Any]
    settings: Settings
    needed: Events | None = None
    finished: Tables = field(default_factory=dict)
    """The rows of all finished trials but the last, in each table that has the column `trial`."""
    stand_ins: Tables = field(default_factory=dict)
    """What `needed` gives in place of those rows."""
    first_trial: int = 1
    """The number that scoring `needed` gives to the first trial that is not in `finished`."""
    missing_counts: dict[str, int] = field(default_factory=dict)
    """What the events that are gone add to each whole number in `sessions`."""

    def score(self, later: Events) -> Tables:
        """What `score` gives for the whole session, from all the events that follow the checkpoint."""
        return self._completed(self.paradigm.score(followed_by(self.needed, later), self.settings))

    def moved_past(self, settled: Events) -> Self | None:
        """The checkpoint at the end of the events that follow this one, or None if there can be none yet."""
        events = followed_by(self.needed, settled)
        own = self.paradigm.score(events, self.settings)
        if "trials" not in own or own["trials"].is_empty():
            return None
        needed = self.paradigm.still_needed(events, own["trials"], self.settings)
        if needed is None:
            return None
        whole, rest = self._completed(own), self.paradigm.score(needed, self.settings)
        moved = replace(
            self,
            needed=needed,
            finished=_before(whole, len(whole["trials"])),
            stand_ins=_before(rest, len(rest["trials"])),
            first_trial=len(rest["trials"]),
            missing_counts={
                name: count - _counts(rest).get(name, 0) for name, count in _counts(whole).items()
            },
        )
        return moved if _same(moved._completed(rest), whole) else None

    def _completed(self, scored: Tables) -> Tables:
        if self.needed is None:
            return scored
        if not _same(_before(scored, self.first_trial), self.stand_ins):
            raise OutdatedCheckpointError
        tables, shift = dict(scored), len(self.finished["trials"]) + 1 - self.first_trial
        for name, rows in self.finished.items():
            later = scored[name].slice(len(self.stand_ins[name]))
            later = later.with_columns(later["trial"] + shift) if shift else later
            tables[name] = pl.concat([rows, later], how="vertical_relaxed", rechunk=True)
        if self.missing_counts:
            row = scored["sessions"]
            tables["sessions"] = row.with_columns(row[name] + n for name, n in self.missing_counts.items())
        return tables


def _before(tables: Tables, trial: int) -> Tables:
    """The rows of the trials before this one. Rows are in the order of their trials."""
    return {
        name: table.head(int(table["trial"].to_numpy().searchsorted(trial)))
        for name, table in tables.items()
        if "trial" in table
    }


def _counts(tables: Tables) -> dict[str, int]:
    row = tables["sessions"].row(0, named=True) if "sessions" in tables else {}
    return {name: value for name, value in row.items() if type(value) is int}


def _same(one: Tables, other: Tables) -> bool:
    return one.keys() == other.keys() and all(table.equals(other[name]) for name, table in one.items())
