"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Data = Annotated[Path | None, Option(metavar="DIR", help="The data folder. Default: rigline-data.")]
ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE", envvar="RIGLINE_CONFIG", help="Settings. Default: DIR/rigline.toml."),
]
Host = Annotated[str | None, Option(metavar="ADDRESS", help="Default: 127.0.0.1, this computer alone.")]
Port = Annotated[int | None, Option(metavar="N", min=1, max=65535, help="Default: 8000.")]
PulseColumn = Annotated[
    str | None, Option("--column", metavar="NAME", help="The column of PULSES that has their times.")
]
PulseRate = Annotated[
    float | None, Option("--rate", metavar="HZ", help="PULSES counts samples or frames, at this rate.")
]
Profiles = Annotated[
    list[Path] | None, Option(metavar="P", help="A profile, or a folder of them. Repeatable.")
]
Sheet = Annotated[str | None, Option(metavar="S", help="The workbook's sheet.")]
Columns = Annotated[
    list[str] | None, Option(metavar="OURS=YOURS", help="Name a column, as in subject=Rat. Repeatable.")
]
Block = Annotated[int, Option(metavar="N", help="Sessions to a block.")]
Between = Annotated[
    list[str] | None, Option(metavar="FACTOR", help="A factor that differs between animals. Repeatable.")
]
Within = Annotated[
    list[str] | None, Option(metavar="FACTOR", help="A factor that differs between sessions. Repeatable.")
]
Pool = Annotated[
    list[str] | None,
    Option(metavar="FACTOR", help="Pool sessions across this phase or factor. Repeatable."),
]
Subjects = Annotated[
    Path | None, Option(metavar="FILE", help="A table of animals, such as a subjects.csv, with factors.")
]
TaskSettings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A task setting. Repeatable.")
]
SkipBad = Annotated[bool, Option("--skip-bad", help="Go on without files that cannot be used.")]
Days = Annotated[
    str,
    Option(metavar="squad|own", help="Number days by the squad's calendar, or count each animal's own."),
]
AcceptDefaults = Annotated[
    bool, Option("--accept-defaults", help="Go on although a question about the sessions is open.")
]
Style = Annotated[
    Path | None, Option(metavar="FILE", help="A journal's width, font and colours for the figures.")
]
ReportFolder = Annotated[Path, Option(metavar="DIR", help="The folder for the report and its tables.")]
