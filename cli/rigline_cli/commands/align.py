"""`rigline align`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rigline_cli.options import PulseColumn, PulseRate


def align(
    file: Annotated[Path, Argument(help="A file that a rig wrote.", readable=False)],
    sync: Annotated[str, Option(metavar="EVENT", help="The event that marks each sync pulse.")],
    to: Annotated[Path, Option(metavar="PULSES", help="The pulses' seconds on the other device's clock.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the tables and the figure.")],
    profile: Annotated[Path | None, Option(metavar="P", help="The TOML file that names its events.")] = None,
    subject: Annotated[
        str | None, Option(metavar="ANIMAL", help="Whose session, if the pulses fit several in the file.")
    ] = None,
    column: PulseColumn = None,
    rate: PulseRate = None,
    values: Annotated[
        Path | None, Option(metavar="TABLE", help="More columns for each trial, such as a model's values.")
    ] = None,
) -> None:
    """Put a session's events and trials on the clock of a photometer, probe or camera."""
    from rigline.report.drawing import background_painter

    with background_painter():
        from rigline.analysis.aligning import ALWAYS_WRITTEN, align_file
        from rigline.analysis.outputs import check_folder

        check_folder(out, [file, to], ALWAYS_WRITTEN)
        result = align_file(
            file, sync=sync, to=to, profile=profile, subject=subject, column=column, rate=rate, values=values
        )
        result.write(out)
    for notice in result.notices:
        print(f"note: {notice}", file=sys.stderr)
    print(f"{result.session.subject}: {result.alignment.describe()}", out / "events.csv", sep="\n")
