"""`rigline analyze`."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rigline_cli import options
from rigline_cli.progress import progress_bars
from rigline_cli.study_options import StudyOptions, with_study_options


@with_study_options
def analyze(
    given: StudyOptions,
    paradigm: Annotated[str, Argument(help="Such as magazine; operant for any task, table for any table.")],
    files: Annotated[list[Path], Argument(help="Event files, tables, or folders of them.", readable=False)],
    out: options.ReportFolder,
    measure: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="For `table`: a column to compare. Repeatable.")
    ] = None,
    extras: Annotated[
        list[str] | None, Option("--with", metavar="EXTRA", help="One of the slow analyses. Repeatable.")
    ] = None,
    peri: Annotated[
        list[str] | None,
        Option(
            metavar="'EVENT @ ANCHOR, FROM..TO, BIN'",
            help="One event's histogram and raster around another, in seconds. Repeatable.",
        ),
    ] = None,
    reference: Annotated[
        Path | None, Option(metavar="FILE", help="Earlier cohorts' subjects.csv: the pooled reference.")
    ] = None,
    every_animal: Annotated[
        bool, Option("--every-animal", help="Draw per-animal figures for a large cohort too.")
    ] = False,
    style: options.Style = None,
) -> None:
    """Turn files or folders into a report and tidy tables, with no server."""
    from rigline.report.drawing import background_painter

    # Loading the libraries makes 250,000 objects and no garbage, and is most of a small analysis.
    gc.set_threshold(400_000)
    # By default polars keeps freed memory for 1.5 s, in which time a backlog's tables are copied twice.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:50,muzzy_decay_ms:0")
    with background_painter(), progress_bars() as progress:
        from rigline.analysis.event_files import OPEN_QUESTION
        from rigline.analysis.outputs import check_folder
        from rigline.sessions.printing import question_texts
        from rigline.text.wording import counted

        check_folder(out, [*files, *filter(None, (given.subjects, reference))])
        result = given.analyze(
            paradigm,
            files,
            measures=measure or (),
            extras=extras or (),
            peri=peri or (),
            reference=reference,
            every_animal=every_animal,
            style=style,
            progress=progress,
        )
        page = result.write(out, progress)
    for notice in (*result.study.notices, *result.findings.notices, *result.styled.notices):
        if not notice.startswith(OPEN_QUESTION):
            print(f"note: {notice}", file=sys.stderr)
    for question in question_texts(result.questions):
        print(question, file=sys.stderr)
    for sentence in result.findings.sentences:
        print(sentence)
    study = result.study
    print(f"{counted(len(study.sessions), 'session')} of {counted(len(study.subjects), 'animal')}: {page}")
