"""Measuring many recorded sessions in one pass."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rigline.events import Events
from rigline.paradigms.contract import Paradigm
from rigline.paradigms.stacking import stack_sessions, without
from rigline.study import SettingsT, Tables


def measure_events(paradigm: Paradigm[SettingsT], sessions: Sequence[Events], settings: SettingsT) -> Tables:
    """Score and measure one or more sessions. In the result, `session` is the position in `sessions`."""
    return measure_stacked(paradigm, paradigm.score_many(sessions, settings), len(sessions), settings)


def measure_scored(paradigm: Paradigm[SettingsT], scored: Sequence[Tables], settings: SettingsT) -> Tables:
    """Measure what `score` gave for each session. In the result, `session` is the position in `scored`."""
    return measure_stacked(paradigm, stack_sessions(dict(enumerate(scored))), len(scored), settings)


def measure_stacked(paradigm: Paradigm[SettingsT], scored: Tables, count: int, settings: SettingsT) -> Tables:
    """Measure what `score_many` gave for this many sessions."""
    if count == 1:
        # A session's numbers must not depend on how many are measured with it. Polars divides and sums a
        # lone row by another route, which changes the last bit, so the session is given company.
        pair = {
            name: pl.concat([table, table.with_columns(pl.col("session") + 1)], rechunk=True)
            for name, table in scored.items()
        }
        return {
            name: table.filter(session=0)
            for name, table in measure_stacked(paradigm, pair, 2, settings).items()
        }
    everyone = pl.DataFrame({"session": np.arange(count)})
    known = scored.get("sessions", everyone)
    if not known["session"].equals(everyone["session"]):
        known = everyone.join(known, "session", "left", maintain_order="left")
    # `measure` groups by animal and session, and here the position alone tells sessions apart.
    tables = {
        name: pl.Series("subject", [""]).new_from_index(0, len(table)).to_frame().hstack(table)
        for name, table in {**scored, "sessions": known}.items()
    }
    return {name: without(table, "subject") for name, table in paradigm.measure(tables, settings).items()}
