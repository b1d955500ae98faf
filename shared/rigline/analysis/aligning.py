"""`rigline align`: a file's session on another device's clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from rigline.alignment import TRIAL_TIMES, Alignment, AlignmentError, align, on_other_clock, read_pulses
from rigline.alignment.figure import alignment_chart
from rigline.alignment.following import Seconds
from rigline.alignment.results import pulses_table, summary_table, sync_times
from rigline.analysis.files import PathLike
from rigline.analysis.notebook import Session, read_sessions
from rigline.analysis.outputs import write_outputs
from rigline.analysis.profile_set import ProfileLike, settings_of
from rigline.errors import InputError, RiglineError
from rigline.events import SECOND
from rigline.paradigms import PARADIGMS
from rigline.paradigms.measuring import measure_events
from rigline.report.drawing import draw_all, specification
from rigline.sessions.local import UNNAMED
from rigline.sessions.names import name_key
from rigline.tables.columns import NamedColumns, read_columns
from rigline.tables.csv import to_csv
from rigline.text.files import file_bytes
from rigline.text.wording import some_of

ALWAYS_WRITTEN = ("alignment.csv", "events.csv", "pulses.csv")
_VALUE_KEYS = ("subject", "session", "trial", "onset")


@dataclass(frozen=True)
class AlignedSession:
    """A session, its alignment, and its tables on the other clock. A time that is not known is null."""

    session: Session
    alignment: Alignment
    events: pl.DataFrame
    trials: pl.DataFrame | None
    """None unless the session's profile names a paradigm that has trials."""
    notices: Sequence[str]
    inputs: Sequence[Path]

    def write(self, folder: PathLike) -> None:
        """Write the tables and the figure in place of earlier ones."""
        [drawing] = draw_all([specification(alignment_chart(self.alignment))])
        tables = summary_table(self.alignment), self.events, pulses_table(self.alignment)
        files = {name: to_csv(table) for name, table in zip(ALWAYS_WRITTEN, tables, strict=True)}
        files |= {} if self.trials is None else {"trials.csv": to_csv(self.trials)}
        files |= {"alignment.svg": drawing.svg.encode(), "alignment.pdf": drawing.pdf}
        write_outputs(Path(folder), files, self.inputs)


def align_file(
    path: PathLike,
    *,
    sync: str,
    to: PathLike,
    profile: ProfileLike = None,
    subject: str | None = None,
    column: str | None = None,
    rate: float | None = None,
    values: PathLike | None = None,
) -> AlignedSession:
    """Align a file's session by its event `sync`, whose times on the other clock are in the file `to`.

    Of several sessions it takes the one whose pulses match. `column` and `rate` are as for `read_pulses`.
    `values` is a table with a row for each trial, whose other columns are added to the trials.
    """
    pulses = read_pulses(file_bytes(Path(to)), str(to), column=column, rate=rate)
    sessions = read_sessions(path, profile=profile)
    if not (
        chosen := [each for each in sessions if not subject or name_key(each.subject) == name_key(subject)]
    ):
        raise InputError(str(path), f"it has no session of {subject}: {some_of(map(_label, sessions))}")
    session, alignment = _only_match(chosen, sync, pulses, Path(path), Path(to))
    notices = [f"{_label(session)} is {session.status}: {session.note}."] * (session.status != "complete")
    notices += alignment.cautions(session.events.times / SECOND)
    try:
        trials = _trials(session)
    except RiglineError as error:
        trials = None
        notices.append(f"There is no trials.csv, as the session cannot be scored: {error}")
    if values:
        given = _read_values(Path(values))
        trials = _with_values(trials, session, Path(values), given.frame)
        notices += given.notices
    events = on_other_clock(session.to_frame(), alignment, "time")
    if session.subject.startswith(UNNAMED):
        events = events.with_columns(subject=None)
    trials = None if trials is None else on_other_clock(trials, alignment, *TRIAL_TIMES)
    inputs = [Path(each) for each in (path, to, values) if each]
    return AlignedSession(session, alignment, events, trials, notices, inputs)


def _only_match(
    sessions: Sequence[Session], sync: str, pulses: Seconds, path: Path, to: Path
) -> tuple[Session, Alignment]:
    matches, failures = [], []
    for session in sessions:
        try:
            matches.append((session, align(sync_times(session.events, sync), pulses)))
        except RiglineError as error:
            failures.append(f"{_label(session)}: {error}")
    if not matches:
        raise AlignmentError(f"{path} cannot be aligned to {to}.\n" + some_of(failures, 8, "\n"))
    if len(matches) > 1:
        which = some_of((_label(session) for session, _ in matches), separator="; ")
        raise AlignmentError(f"The pulses fit several sessions of {path}: {which}. Name one with --subject.")
    return matches[0]


def _label(session: Session) -> str:
    return session.subject + (f", session {session.number}" if session.number else "")


def _trials(session: Session) -> pl.DataFrame | None:
    if not session.profile.paradigm:
        return None
    paradigm = PARADIGMS.get(session.profile.paradigm)
    settings = settings_of(paradigm, session.profile, {})
    trials = measure_events(paradigm, [session.events], settings).get("trials")
    if trials is None:
        return None
    keys = pl.lit(session.subject).alias("subject"), pl.lit(session.number, pl.Int64).alias("session")
    return trials.select(*keys, ~pl.selectors.nested() - pl.selectors.by_name("session"))


def _read_values(path: Path) -> NamedColumns:
    """Read a table of values for each trial. A column of whole numbers stays whole."""
    given = read_columns(file_bytes(path), str(path), _VALUE_KEYS, identifiers=["subject"], others=True)
    numbers = given.frame.drop("onset").select(pl.selectors.float())
    as_whole = [(column, column.cast(pl.Int64, strict=False)) for column in numbers]
    frame = given.frame.with_columns(whole for column, whole in as_whole if whole.eq_missing(column).all())
    if not frame["trial"].dtype.is_integer() or not frame["onset"].dtype.is_numeric():
        raise InputError(
            given.source, "each trial must be a whole number, and each onset a number of seconds"
        )
    return replace(given, frame=frame)


def _with_values(
    trials: pl.DataFrame | None, session: Session, path: Path, table: pl.DataFrame
) -> pl.DataFrame:
    """A file alone does not show its day in the study, so the session's rows are found by their onsets."""
    if trials is None or "onset" not in trials:
        raise RiglineError(f"{path} can be joined only to timed trials. Give a profile that has a paradigm.")
    names = [
        name for name in table["subject"].drop_nulls().unique() if name_key(name) == name_key(session.subject)
    ]
    own = table.filter(pl.col("subject").is_in(names)).join(trials.select("trial", "onset"), "trial")
    same = own.filter(((pl.col("onset") - pl.col("onset_right")).abs() < 1e-4).all().over("session"))
    if same["session"].n_unique() > 1:
        same = same.filter(pl.col("session").cast(pl.String) == str(session.number))
    if same.is_empty():
        raise InputError(str(path), f"no session of {session.subject} in it has this session's onsets")
    if same["trial"].is_duplicated().any():
        raise InputError(str(path), "it has several rows for one trial")
    added = same.select("trial", pl.exclude(*trials.columns, "onset_right"))
    return trials.join(added, "trial", "left", maintain_order="left")
