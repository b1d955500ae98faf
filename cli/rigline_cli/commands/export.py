"""`rigline export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rigline.errors import RiglineError
from rigline_cli import options


def export(
    format_name: Annotated[str, Argument(metavar="FORMAT", help="csv, parquet, xlsx, prism or nwb.")],
    files: Annotated[list[Path], Argument(help="Rigs' files, tables of trials, or folders.", readable=False)],
    out: Annotated[Path, Option(metavar="PATH", help="A workbook, a zip archive, or a new folder.")],
    profile: options.Profiles = None,
    paradigm: Annotated[
        str | None, Option(metavar="NAME", help="Measure as this, not as each profile's paradigm.")
    ] = None,
    subjects: Annotated[Path | None, Option(metavar="FILE", help="A table of animals, with factors.")] = None,
    lab: Annotated[Path | None, Option(metavar="FILE", help="The lab's details, for NWB.")] = None,
    between: Annotated[
        list[str] | None, Option(metavar="FACTOR", help="A factor that makes Prism's groups. Repeatable.")
    ] = None,
    sync: Annotated[str | None, Option(metavar="EVENT", help="The event that marks each sync pulse.")] = None,
    to: Annotated[
        Path | None, Option(metavar="PULSES", help="Align to these pulses: a file, or a folder of them.")
    ] = None,
    column: options.PulseColumn = None,
    rate: options.PulseRate = None,
    days: options.Days = "squad",
    accept_defaults: options.AcceptDefaults = False,
    skip_bad: options.SkipBad = False,
) -> None:
    """Write sessions as CSV, Parquet, Excel, Prism tables or NWB, with no server."""
    from rigline.exporting import Pulses, export_files
    from rigline.tables.calendar import check_days

    if (sync is None) != (to is None):
        raise RiglineError("Aligning takes both --sync and --to.")
    notes = export_files(
        format_name,
        files,
        out,
        profile=profile,
        paradigm=paradigm,
        subjects=subjects,
        lab=lab,
        pulses=Pulses(sync, to, column, rate) if sync and to else None,
        between=between or (),
        days=check_days(days),
        accept_defaults=accept_defaults,
        skip_bad=skip_bad,
    )
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    print(out)
