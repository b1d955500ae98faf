"""Measuring users' tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from rigline.analysis.content import content_digest, same_values
from rigline.errors import InputError, RiglineError
from rigline.events.statuses import COMPLETE
from rigline.paradigms import Paradigm
from rigline.study import SESSION_KEYS, SettingsT, Tables, given_name
from rigline.tables.calendar import Days
from rigline.tables.forms import ORIGIN
from rigline.tables.reading import NotATableError, UserTable, naming, read_table
from rigline.tables.sessions import check_rows, describe_sessions, refuse_repeats, with_session_numbers
from rigline.text.wording import counted, some_of

_TRIAL_KEYS = [*SESSION_KEYS, "trial"]
_UNKNOWN = "this is in no format that Rigline reads"


@dataclass
class TableSessions:
    """The sessions in users' tables, with their measures and what went wrong."""

    registers: list[pl.DataFrame] = field(default_factory=list)
    measured: list[Tables] = field(default_factory=list)
    trial_extras: list[pl.DataFrame] = field(default_factory=list)
    """Columns that change within a session, by trial. They join `trials` after every stage has run."""
    notices: list[str] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)

    def trials_with_extras(self, tables: Mapping[str, pl.DataFrame]) -> Tables:
        """The table `trials` with `trial_extras` added, or no table if there is nothing to add."""
        if self.trial_extras and "trials" in tables:
            return {"trials": _with_trial_extras(tables["trials"], self.trial_extras)}
        return {}


def read_paradigm_table(
    task: Paradigm[Any],
    data: bytes,
    source: str,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> UserTable:
    """Read a file in which no reader found events, as one of the paradigm's tables."""
    if not data.strip():
        raise InputError(source, "the file is empty")
    if not task.table_forms:
        raise InputError(source, f"{_UNKNOWN} as events, and {task.name} takes no tables")
    try:
        return read_table(data, source, task.table_forms, sheet=sheet, columns=columns)
    except NotATableError as error:
        raise InputError(error.source, f"{_UNKNOWN} as events. As a table, {error.cause}") from None


def measure_tables(
    paradigm: Paradigm[SettingsT],
    tables: Sequence[UserTable],
    settings: SettingsT,
    first_key: int,
    days: Days = "squad",
) -> TableSessions:
    """Keys count from `first_key`. A session that an earlier table has, with the same rows, counts once."""
    result = TableSessions()
    if not tables:
        return result
    tables, result.notices = with_session_numbers(tables, days)
    holders: dict[tuple[str, int], UserTable] = {}
    for table in tables:
        try:
            with naming(table.source):
                check_rows(table)
                register, extras = describe_sessions(table)
                register = register.with_columns(key=pl.int_range(first_key, first_key + pl.len()))
                first_key += len(register)
                measured, origins = _measure(paradigm, table, register, settings, len(extras.columns) > 0)
        except RiglineError as error:
            result.problems.append(
                error if isinstance(error, InputError) else InputError(table.source, str(error))
            )
            continue
        result.registers.append(_without_repeats(register, table, holders, result.notices))
        result.measured.append(measured)
        result.notices += table.notices
        if origins is not None:
            numbered = extras.with_columns(table.rows["row"].alias(ORIGIN))
            own = numbered.rename(
                {name: given_name(name, extras.columns) for name in _TRIAL_KEYS}, strict=False
            )
            result.trial_extras.append(origins.join(own, on=ORIGIN).drop(ORIGIN))
        elif extras.width:
            result.notices.append(
                f"{table.source}: columns that vary in a session are not used: {some_of(extras.columns)}."
            )
    return result


def _measure(
    paradigm: Paradigm[SettingsT], table: UserTable, register: pl.DataFrame, settings: SettingsT, trace: bool
) -> tuple[Tables, pl.DataFrame | None]:
    """The measures by key and, if `trace` is set and the paradigm keeps the rows, each trial's row."""
    if table.rows.is_empty():
        return {}, None
    rows = table.rows.with_columns(pl.col("row").alias(ORIGIN)) if trace else table.rows
    scored = paradigm.from_table(table.form.name, rows, settings)
    origins = None
    if trace and "trials" in scored and "trial" in scored["trials"] and ORIGIN in scored["trials"]:
        traced = scored["trials"].select(*_TRIAL_KEYS, ORIGIN)
        origins = traced if traced.n_unique(_TRIAL_KEYS) == len(traced) else None
    scored = {name: each.drop(ORIGIN, strict=False) for name, each in scored.items()}
    keys = register.filter(status=COMPLETE).select(*SESSION_KEYS, "key")
    sessions = keys.select(SESSION_KEYS)
    if "sessions" in scored:
        if scored["sessions"].n_unique(SESSION_KEYS) < len(scored["sessions"]):
            refuse_repeats(table.rows, ())
        sessions = sessions.join(scored["sessions"], on=SESSION_KEYS, how="left", maintain_order="left")
    measured = paradigm.measure({**scored, "sessions": sessions}, settings)
    keyed = {name: each.join(keys, on=SESSION_KEYS, maintain_order="left") for name, each in measured.items()}
    return {name: each.drop(SESSION_KEYS).rename({"key": "session"}) for name, each in keyed.items()}, origins


def _without_repeats(
    register: pl.DataFrame, table: UserTable, holders: dict[tuple[str, int], UserTable], notices: list[str]
) -> pl.DataFrame:
    """Sessions whose rows differ stay, so that assembling refuses them by name."""
    shared: dict[int, tuple[UserTable, list[int]]] = {}
    for key, subject, session in register.filter(status=COMPLETE).select("key", *SESSION_KEYS).iter_rows():
        holder = holders.setdefault((subject, session), table)
        if holder is not table:
            shared.setdefault(id(holder), (holder, []))[1].append(key)
    for holder, keys in shared.values():
        repeated = pl.col("key").is_in(keys)
        ours, theirs = (
            each.rows.drop("row").join(register.filter(repeated), SESSION_KEYS, "semi")
            for each in (table, holder)
        )
        if content_digest(ours) == content_digest(theirs):
            register = register.filter(~repeated)
            notices.append(
                f"{counted(len(keys), 'session')} of {holder.source} found again in {table.source} "
                "and counted once."
            )
    return register


def _with_trial_extras(trials: pl.DataFrame, extras: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Add users' own columns. One that has the name of ours is renamed, or dropped if it only repeats it."""
    known = pl.concat(extras, how="diagonal").unique(_TRIAL_KEYS, keep="first")
    joined = trials.select(_TRIAL_KEYS).join(known, on=_TRIAL_KEYS, how="left", maintain_order="left")
    for column in joined.drop(_TRIAL_KEYS).iter_columns():
        if column.name not in trials:
            trials = trials.with_columns(column)
        elif not same_values(column, trials[column.name]):
            trials = trials.with_columns(
                column.alias(given_name(column.name, trials.columns + joined.columns))
            )
    return trials
