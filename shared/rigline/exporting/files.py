"""Exports the sessions in some files, a batch at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from rigline.alignment.results import aligned_tables
from rigline.analysis.event_files import EventFiles
from rigline.analysis.files import BadFilesError, PathLike, as_paths, find_files
from rigline.analysis.profile_set import ProfileLike
from rigline.analysis.session_table import subject_names
from rigline.errors import RiglineError
from rigline.events import SECOND
from rigline.events.statuses import COMPLETE
from rigline.exporting.measuring import FileMeasurer
from rigline.exporting.pulses import PulseFiles, Pulses
from rigline.exporting.saving import check_target, save
from rigline.exports import Spool, events_table, write_export
from rigline.exports.formats import find_format
from rigline.exports.lab import load_lab
from rigline.paradigms.stacking import stack
from rigline.report.bundle import output_tables
from rigline.report.document import Findings
from rigline.sessions.results import Session
from rigline.study import SESSION_KEYS, Study, Tables
from rigline.tables.calendar import Days, check_days
from rigline.tables.reading import read_subjects
from rigline.text.files import file_bytes

_EVENTS_AT_ONCE = 250_000
_NO_SAMPLES = "Samples, such as the positions of a track, are left out. Their measures and events are here."
_KEY_TYPES = {"subject": pl.String, "session": pl.Int64}


def export_files(
    format_name: str,
    paths: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    profile: ProfileLike = None,
    paradigm: str | None = None,
    subjects: PathLike | None = None,
    lab: PathLike | None = None,
    pulses: Pulses | None = None,
    between: Sequence[str] = (),
    days: Days = "squad",
    accept_defaults: bool = False,
    skip_bad: bool = False,
) -> list[str]:
    """Write the sessions in some files or folders to `out`, and give the export's notes.

    Each is scored as `paradigm`, or else as its profile's. A table of trials needs one of the two.
    `subjects` is a table of animals, and `lab` a lab's details.
    """
    wanted, details = find_format(format_name).tables, load_lab(Path(lab) if lab else None)
    lists = as_paths([each for each in (subjects, lab, pulses and pulses.to) if each])
    apart = list(find_files(lists)) if lists else []
    sources = find_files(as_paths(paths), apart=apart)
    check_target(Path(out), format_name, [*sources, *apart])
    listed = read_subjects(file_bytes(Path(subjects)), Path(subjects).name) if subjects else None
    measurer = FileMeasurer(profile, paradigm, check_days(days))
    measurer.read(sources, events_only=pulses is not None)
    files, studies = measurer.files, measurer.studies(listed)
    if files.problems and not (skip_bad and studies):
        raise BadFilesError(files.problems, others_usable=bool(studies))
    if not studies:
        raise RiglineError(f"These files hold no session. {' '.join(files.notices())}")
    if not accept_defaults:
        files.stop_if_urgent()
    with TemporaryDirectory() as folder:
        notes = [*(f"Skipped: {problem}" for problem in files.problems), *files.notices()]
        spool = Spool(Path(folder), notes=notes, lab=details)
        aligner = PulseFiles(pulses) if pulses else None
        for study, task, own in studies:
            spool.notes += study.notices
            for tables in _batches(study, own, files, wanted, aligner, spool.notes):
                chosen = {name: tables[name] for name in wanted if name in tables}
                spool.add(study.paradigm, chosen, list(study.factors), task)
        write_export(spool, format_name, written := Path(folder, "export"), between)
        return save(written, Path(out), format_name) or spool.notes


def _batches(
    study: Study[Any],
    sessions: Sequence[Session],
    files: EventFiles,
    wanted: Sequence[str],
    pulses: PulseFiles | None,
    notes: list[str],
) -> Iterator[Tables]:
    """The study's sessions and trials with their events, which are read again so that few are in memory."""
    tables = {name: table for name, table in output_tables(study, Findings()).items() if name in wanted}
    if "events" not in wanted and not pulses:
        yield tables
        return
    counting = [each for each in sessions if each.status == COMPLETE]
    subjects, in_file = subject_names(files, counting), Counter(each.source for each in sessions)
    keys = pl.DataFrame([subjects, [each.number for each in counting]], _KEY_TYPES, orient="col")
    # Sessions that do not count, and those from tables of trials, have no events to go with them.
    left_out = tables["sessions"].filter(pl.col("status") != COMPLETE)
    tables["sessions"] = tables["sessions"].filter(status=COMPLETE)
    tabled = {
        name: table.join(keys, SESSION_KEYS, "anti", maintain_order="left") for name, table in tables.items()
    }
    batch, size = [{"sessions": left_out}, tabled], 0
    parts = {name: table.partition_by(SESSION_KEYS, as_dict=True) for name, table in tables.items()}
    for session, subject in zip(counting, subjects, strict=True):
        events, key = files.local.events(session), (subject, session.number)
        own = {name: part[key] for name, part in parts.items() if key in part}
        own["events"] = own["sessions"].select(SESSION_KEYS).join(events_table(events), how="cross")
        if events.values.samples and _NO_SAMPLES not in notes:
            notes.append(_NO_SAMPLES)
        if pulses:
            alignment = pulses.align(events, session, subject, shares_file=in_file[session.source] > 1)
            own = aligned_tables(own, alignment)
            sentences = alignment.describe(), *alignment.cautions(events.times / SECOND)
            notes.append(f"{subject}, session {session.number}: {' '.join(sentences)}")
        batch.append(own)
        if (size := size + len(events)) >= _EVENTS_AT_ONCE:
            yield stack(batch)
            batch, size = [], 0
    if batch:
        yield stack(batch)
