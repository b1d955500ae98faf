"""`rigline study`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from rigline_cli import options
from rigline_cli.progress import progress_bars


def study(
    file: Annotated[
        Path, Argument(metavar="STUDY.toml", help="The analyses to run, in order.", readable=False)
    ],
    out: options.ReportFolder,
    style: options.Style = None,
) -> None:
    """Run several analyses of the same animals, each with the classes of those before, into one report."""
    from rigline.report.drawing import background_painter

    with background_painter(), progress_bars() as progress:
        from rigline.analysis.outputs import check_folder
        from rigline.combined import analyze_study
        from rigline.report.style import load_style
        from rigline.text.wording import counted

        check_folder(out, [file])
        look = load_style(style)
        result = analyze_study(file, progress).with_style(look)
        page = result.write(out, progress)
    for notice in (*result.study.notices, *result.styled.notices):
        print(f"note: {notice}", file=sys.stderr)
    for sentence in result.findings.sentences:
        print(sentence)
    print(f"{', '.join(result.parts)} on {counted(len(result.study.subjects), 'animal')}: {page}")
