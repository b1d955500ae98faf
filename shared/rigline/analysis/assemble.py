"""From a register of sessions and their measures to a study. The command and the services share this."""

from collections.abc import Iterator, Sequence

import polars as pl

from rigline.analysis.content import content_digest
from rigline.analysis.factors import check_design, join_subject_factors, make_room, subject_table
from rigline.errors import RiglineError
from rigline.events.statuses import COMPLETE
from rigline.fingerprint import fingerprint
from rigline.paradigms.contract import Paradigm
from rigline.study import (
    SESSION_DETAILS,
    SESSION_KEYS,
    Design,
    Exclusion,
    Reference,
    SettingsT,
    Study,
    Tables,
)
from rigline.text.wording import counted, some_of
from rigline.version import __version__

_COUNTS = pl.col("status") == COMPLETE
_MOST_WARNINGS = 12
_MOST_NAMED = 4


def assemble_study(
    paradigm: Paradigm[SettingsT],
    settings: SettingsT,
    register: pl.DataFrame,
    measured: Tables,
    *,
    design: Design,
    subject_factors: pl.DataFrame | None = None,
    sources: Sequence[str] = (),
    notices: Sequence[str] = (),
    reference: Reference | None = None,
    versions: tuple[str, int] | None = None,
) -> Study[SettingsT]:
    """Keep the sessions that count, give them their factors, and name the rest.

    `register` has a row for each session, counted or not: `key`, `subject`, `session`, the session details
    and any factors. `measured` is as `measure_scored` gives it, with keys in `session`. `subject_factors` has
    `subject` and a column for each factor. If no session counts, the study's tables have no rows.
    `versions` gives Rigline's and the paradigm's when an earlier run is repeated, to draw the same resamples.
    """
    register = register.select(
        pl.col("key", "session").cast(pl.Int64),
        *(pl.col(name).cast(pl.String) for name in ("subject", *SESSION_DETAILS, *_factors_of(register))),
    )
    _refuse_repeats(register.filter(_COUNTS))
    notices = list(notices)
    if subject_factors is not None:
        register, remarks = join_subject_factors(register, subject_factors, design)
        notices += remarks
    keyed = {name: _by_key(table) for name, table in measured.items()}
    # Each table is let go once it is copied into order, so that a large study is never in memory twice.
    del measured
    keyed["sessions"] = paradigm.align(keyed.get("sessions", register.select("key")))
    register, design, remarks = make_room(register, keyed, paradigm.labels, design)
    factors = _factors_of(register)
    trial_columns = keyed["trials"].columns if "trials" in keyed else []
    register, design = check_design(register, factors, design, paradigm.labels, trial_columns)

    register = register.select("key", *SESSION_KEYS, *factors, *SESSION_DETAILS)
    everyone = register.join(keyed.pop("sessions"), on="key", how="left")
    everyone = everyone.sort(*SESSION_KEYS, "start", "key", nulls_last=True)
    sessions, left_out = everyone.filter(_COUNTS), everyone.filter(~_COUNTS).drop("key")
    tables = {
        "subjects": subject_table(sessions, factors),
        "sessions": sessions.drop("key"),
        **{name: _rows_of(sessions, keyed.pop(name)) for name in list(keyed)},
    }
    provenance = {*SESSION_DETAILS, "warning"} - {"phase"}
    content = {**tables, "sessions": tables["sessions"].drop(provenance, strict=False)}
    digests = {name: content_digest(table) for name, table in content.items() if len(table)}
    release, version = versions or (__version__, paradigm.version)
    return Study(
        paradigm=paradigm.name,
        title=paradigm.title,
        settings=settings,
        tables=tables,
        fingerprint=fingerprint(paradigm.name, version, release, settings.model_dump(mode="json"), digests),
        design=design,
        factors=factors,
        left_out=left_out,
        exclusions=list(_exclusions(left_out)),
        notices=[*_left_out_notice(left_out), *_warnings(sessions), *notices, *remarks],
        sources=list(sources),
        reference=reference,
    )


def _factors_of(register: pl.DataFrame) -> list[str]:
    return register.drop("key", *SESSION_KEYS, *SESSION_DETAILS).columns


def _by_key(table: pl.DataFrame) -> pl.DataFrame:
    return table.rename({"session": "key"}).cast({"key": pl.Int64}).fill_nan(None)


def _refuse_repeats(sessions: pl.DataFrame) -> None:
    repeated = sessions.filter(pl.len().over(SESSION_KEYS) > 1).sort(SESSION_KEYS)
    if len(repeated):
        subject, session = repeated.select(SESSION_KEYS).row(0)
        files = repeated.filter(subject=subject, session=session)["source"].fill_null("a live recording")
        raise RiglineError(
            f"Animal {subject} has more than one session {session}, with different data: in "
            f"{some_of(files)}. Give each session its own number or date, or leave one file out."
        )


def _rows_of(sessions: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """A table's rows for these sessions, in their order. Rows with no `trial` keep their own."""
    keys = sessions.select("key").with_row_index("session order")
    # A session's rows mostly lie together, so joining their runs takes far less memory than joining rows.
    length, end = pl.col("len"), pl.col("len").cum_sum()
    rows = pl.int_ranges(end - length, end, dtype=pl.UInt32)
    runs = table["key"].rle().struct.unnest().select(key="value", place=rows)
    places = keys.join(runs, on="key", maintain_order="left_right").drop("key").explode("place")
    if "trial" in table and table["trial"].dtype != pl.String:
        places = places.with_columns(table["trial"][places["place"]]).sort("session order", "trial", "place")
    return sessions.select(SESSION_KEYS)[places["session order"]].hstack(table.drop("key")[places["place"]])


def _exclusions(left_out: pl.DataFrame) -> Iterator[Exclusion]:
    for row in left_out.select(*SESSION_KEYS, "status", "note", "start", "source").iter_rows(named=True):
        where = ", ".join(filter(None, (row["start"], row["source"])))
        reason = row["status"].replace("_", " ") + (f": {row['note']}" if row["note"] else "")
        yield Exclusion(row["subject"], f"{reason} ({where})" if where else reason, row["session"])


def _label(subject: str, session: int | None) -> str:
    return subject if session is None else f"{subject} session {session}"


def _left_out_notice(left_out: pl.DataFrame) -> Iterator[str]:
    if len(left_out):
        rows = left_out.select(*SESSION_KEYS, "status").iter_rows()
        which = some_of(f"{_label(subject, session)} ({status})" for subject, session, status in rows)
        yield f"{counted(len(left_out), 'session')} kept in sessions.csv but not analysed: {which}."


def _warnings(sessions: pl.DataFrame) -> Iterator[str]:
    """What is remarkable about sessions that count, once for each distinct remark."""
    for column in ("warning", "note"):
        if column not in sessions:
            continue
        marked = sessions.filter(pl.col(column).cast(pl.String) != "")
        remarks = marked.group_by(column, maintain_order=True).agg(SESSION_KEYS)
        for remark, subjects, numbers in remarks.head(_MOST_WARNINGS).iter_rows():
            everyone = len(subjects) == len(sessions) > _MOST_NAMED
            which = "Every session" if everyone else some_of(map(_label, subjects, numbers), _MOST_NAMED)
            yield f"{which}: {remark.rstrip('.')}."
        if len(remarks) > _MOST_WARNINGS:
            yield f"{len(remarks) - _MOST_WARNINGS:,} more are in the column `{column}` of sessions.csv."
