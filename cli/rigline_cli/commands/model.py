"""`rigline model`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rigline_cli import options


def model(
    table: Annotated[
        Path, Argument(help="CSV, TSV or xlsx, with a row for each observation.", readable=False)
    ],
    formula: Annotated[str, Argument(help="In lme4's notation, as in 'y ~ group * day + (1 | subject)'.")],
    out: options.ReportFolder,
    family: Annotated[
        Literal["normal", "binomial", "poisson", "negative-binomial"],
        Option(help="The response's distribution."),
    ] = "normal",
    sheet: options.Sheet = None,
    style: options.Style = None,
) -> None:
    """Fit a mixed model to any table."""
    from rigline.report.drawing import background_painter

    with background_painter():
        from rigline import modelling
        from rigline.analysis.outputs import check_folder
        from rigline.modelling.run import ALWAYS_WRITTEN

        check_folder(out, [table], ALWAYS_WRITTEN)
        result = modelling.model(table, formula, family, sheet=sheet, style=style)
        page = result.write(out)
    for notice in (*result.notices, *result.styled.notices):
        print(f"note: {notice}", file=sys.stderr)
    print(*result.findings.results, page, sep="\n")
