"""`analyze`: from files to a study and its findings. See docs/analyze.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from rigline.analysis.animals import listed_statements, shared_names_notice, under_distinct_names
from rigline.analysis.any_table import choose_paradigm
from rigline.analysis.around import Aligner, PeriLike
from rigline.analysis.content import content_digest
from rigline.analysis.event_files import EventFiles
from rigline.analysis.files import BadFilesError, PathLike, as_paths, find_files
from rigline.analysis.from_events import Scorer, first_free_key
from rigline.analysis.from_files import study_of_files
from rigline.analysis.from_tables import TableSessions, measure_tables, read_paradigm_table
from rigline.analysis.outputs import write_outputs
from rigline.analysis.profile_set import ProfileLike, ProfileSet, one_of, settings_of
from rigline.analysis.stages import check_extras, days_method, run_stages
from rigline.errors import InputError, RiglineError
from rigline.events.statuses import COMPLETE
from rigline.paradigms import Paradigm
from rigline.progress import Progress, quietly
from rigline.readers import find_recordings
from rigline.report.bundle import build_report, output_tables
from rigline.report.document import Findings
from rigline.report.figures import EditableCharts, figures_of
from rigline.report.style import Style, StyleLike, load_style
from rigline.report.styling import StyledFigures, apply_style
from rigline.sessions.results import Question
from rigline.study import Design, Exclusion, Reference, Study, Tables
from rigline.tables.calendar import Days, check_days
from rigline.tables.names import factor_name, plain
from rigline.tables.numbers import with_numbers
from rigline.tables.reading import UserTable, read_subjects
from rigline.text.files import file_bytes
from rigline.text.wording import counted, some_of


@dataclass(frozen=True)
class Analysis:
    """The result of `analyze`: the study, its findings, and the files that it read."""

    study: Study[Any]
    findings: Findings
    inputs: Sequence[Path]
    questions: Sequence[Question] = field(default=(), kw_only=True)
    """What the files leave open. Their defaults were used."""
    style: Style = field(default_factory=Style, kw_only=True)
    paradigm: Paradigm[Any] | None = field(default=None, kw_only=True)
    """The one that made it. That of a table of measures is not among those installed."""

    @cached_property
    def styled(self) -> StyledFigures:
        """The figures in the style, with notices of anything in it that could not be followed."""
        return apply_style(figures_of(self.findings), self.style)

    @property
    def figures(self) -> EditableCharts:
        """Each figure as an Altair chart, by the name of its files."""
        return EditableCharts(self.styled.figures)

    def with_style(self, style: StyleLike) -> Self:
        """The same results with another style: a TOML file's path, or its keys. Nothing is analysed again."""
        return replace(self, style=load_style(style))

    @cached_property
    def tables(self) -> Tables:
        """The tidy tables by name, as the CSV files have them."""
        return output_tables(self.study, self.findings)

    def write(self, folder: PathLike, progress: Progress = quietly) -> Path:
        """Write the report, its tables and its figures in place of earlier ones. Gives the page's path."""
        files = build_report(self.study, self.findings, progress, self.styled)
        write_outputs(Path(folder), files, self.inputs)
        return Path(folder, "report.html")


def analyze(
    paradigm: str | Paradigm[Any],
    paths: PathLike | Sequence[PathLike],
    *,
    profile: ProfileLike = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    measures: str | Sequence[str] = (),
    block: int = 1,
    between: str | Sequence[str] = (),
    within: str | Sequence[str] = (),
    pool: str | Sequence[str] = (),
    subjects: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    extras: Sequence[str] = (),
    peri: PeriLike | Sequence[PeriLike] = (),
    reference: PathLike | None = None,
    every_animal: bool = False,
    skip_bad: bool = False,
    days: Days = "squad",
    accept_defaults: bool = False,
    style: StyleLike = None,
    progress: Progress = quietly,
) -> Analysis:
    """Measure, classify, fit and test the sessions in some files or folders of events or tables.

    Raises `OpenQuestionsError` if the data speak against a default, unless `accept_defaults` is set.
    """
    check_days(days)
    look, aligner = load_style(style), Aligner(peri)
    if block < 1:
        raise RiglineError(f"A block is at least 1 session, not {block}.")
    design = Design(
        block=block,
        between=_names(between),
        within=_names(within),
        pool=_names(pool),
        every_animal=every_animal,
    )
    task, design, columns = choose_paradigm(paradigm, as_paths(paths), measures, design, sheet, columns or {})
    check_extras(task, extras)
    profiles, overrides = ProfileSet(profile, task.name), settings or {}
    table_settings = [settings_of(task, each, overrides) for each in profiles.for_tables()]
    listed, pooled = _read_list(subjects), _read_list(reference)
    lists = [*as_paths(subjects), *as_paths(reference)]
    files = find_files(as_paths(paths), apart=lists)

    event_files, scorer = EventFiles(profiles, task.name), Scorer(task, overrides, aligner)
    tables: list[UserTable] = []
    problems: list[InputError] = []
    for done, (path, source) in enumerate(files.items(), 1):
        try:
            data = file_bytes(path)
            if read := find_recordings(data, source, profiles.all):
                for found, events in event_files.add(path, source, read[1]):
                    scorer.add(found.number, found.profile, events)
            else:
                tables.append(read_paradigm_table(task, data, source, sheet, columns))
        except InputError as error:
            problems.append(error)
        progress("Reading files", done, len(files))
    projects = {found.summary.project for found in event_files.local.found.values()}
    register = scorer.finish(event_files, event_files.close(days, listed_statements(listed, projects)))
    counting = set(register.filter(status=COMPLETE)["key"])
    used, notices = scorer.usual_settings(counting) or (one_of(table_settings), [])
    from_tables = measure_tables(task, tables, used, first_key=first_free_key(event_files), days=days)
    problems += event_files.problems + from_tables.problems
    everyone = pl.concat([register, *from_tables.registers], how="diagonal")
    usable = not everyone.filter(pl.col("status") != "excluded").is_empty()
    if problems and not (skip_bad and usable):
        raise BadFilesError(problems, others_usable=usable)
    if everyone.is_empty():
        raise RiglineError(f"These files hold no session of {task.name}. {' '.join(event_files.notices())}")
    if problems:
        notices.insert(
            0, f"{counted(len(problems), 'input')} skipped: {some_of(map(str, problems), 20, ' | ')}"
        )
    event_files.require_one_task()
    _check_steady(design, from_tables)
    aligner.check()
    if not accept_defaults:
        event_files.stop_if_urgent()
    listed = under_distinct_names(listed, event_files.account)
    notices += [*event_files.notices(), *shared_names_notice(event_files.account)]
    questions = event_files.questions
    exclusions = [*event_files.exclusions, *(Exclusion(None, f"skipped: {each}") for each in problems)]
    del event_files  # What it knows of each recording takes as much memory as a backlog's tables do.

    study = study_of_files(
        scorer,
        from_tables,
        everyone,
        settings=used,
        design=design,
        listed=listed,
        sources=[*everyone["source"].unique(maintain_order=True), *(path.name for path in lists)],
        notices=notices,
        reference=_as_reference(pooled, reference),
    )
    study = replace(study, exclusions=[*study.exclusions, *exclusions])
    study, findings = run_stages(task, study, extras, progress)
    findings += aligner.findings(study, register)
    findings += days_method(study, days)
    study = study.with_tables(from_tables.trials_with_extras(study.tables))
    findings.tables |= from_tables.trials_with_extras(findings.tables)
    return Analysis(study, findings, [*files, *lists], style=look, questions=questions, paradigm=task)


def _names(factors: str | Sequence[str]) -> tuple[str, ...]:
    return (factor_name(factors),) if isinstance(factors, str) else tuple(map(factor_name, factors))


def _read_list(path: PathLike | None) -> pl.DataFrame | None:
    if path is None:
        return None
    return read_subjects(file_bytes(Path(path)), Path(path).name)


def _as_reference(animals: pl.DataFrame | None, path: PathLike | None) -> Reference | None:
    """Its version is the file's name with a hash of its content."""
    if animals is None or path is None:
        return None
    return Reference(f"{Path(path).name} ({content_digest(animals)[:8]})", with_numbers(animals))


def _check_steady(design: Design, tables: TableSessions) -> None:
    changing = {plain(name) for extras in tables.trial_extras for name in extras.columns[3:]}
    for name in (*design.between, *design.within):
        if plain(name) in changing:
            raise RiglineError(
                f"{name!r} changes within a session, and a factor has one level in each session."
            )
