"""`rigline hurdle`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rigline_cli import options
from rigline_cli.progress import progress_bars


def hurdle(
    table: Annotated[Path, Argument(help="CSV, TSV or xlsx with subject, rate and factors.", readable=False)],
    out: options.ReportFolder,
    factor: Annotated[
        list[str] | None,
        Option(metavar="F", help="A factor. Repeatable. Default: all other columns but session and trial."),
    ] = None,
    random: Annotated[
        list[str] | None,
        Option(
            metavar="TERMS", help="Random effects to compare, such as 1 or 'response * lever'. Repeatable."
        ),
    ] = None,
    sheet: options.Sheet = None,
    column: options.Columns = None,
    chains: Annotated[int | None, Option(metavar="N", help="Markov chains.")] = None,
    draws: Annotated[int | None, Option(metavar="N", help="Draws kept from each chain.")] = None,
    warmup: Annotated[int | None, Option(metavar="N", help="Draws that tune each chain first.")] = None,
) -> None:
    """Fit Bayesian hurdle-lognormal mixed models to a table of response rates."""
    from pydantic import ValidationError

    from rigline.analysis.options import read_pairs
    from rigline.analysis.outputs import check_folder, write_outputs
    from rigline.errors import RiglineError
    from rigline.hurdle.findings import hurdle_findings
    from rigline.hurdle.table import RATES, study_of_rates
    from rigline.report.bundle import build_report
    from rigline.report.drawing import background_painter
    from rigline.sampler.settings import Sampling
    from rigline.tables.reading import read_table
    from rigline.text.files import file_bytes

    given = {"chains": chains, "draws": draws, "warmup": warmup}
    try:
        sampling = Sampling(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise RiglineError(
            " ".join(f"--{each['loc'][0]}: {each['msg']}." for each in error.errors())
        ) from None
    check_folder(out, [table])
    columns = read_pairs(column or (), "--column")
    rates = read_table(file_bytes(table), table.name, [RATES], sheet=sheet, columns=columns)
    with background_painter(), progress_bars() as progress:
        study = study_of_rates(rates, factor or (), random or (), sampling, progress)
        findings = hurdle_findings(study.tables)
        write_outputs(out, build_report(study, findings), [table])
    for notice in (*study.notices, *study.tables["hurdle_notes"]["note"]):
        print(f"note: {notice}", file=sys.stderr)
    print(*findings.results, out / "report.html", sep="\n")
