"""`rigline simulate`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_DESIGN = "A design such as '10 A+ | 10 AB+ | A?, B?', or a text or TOML file. With --subject, event files."
_MODELS = "heidi (the default), heidi_similarity, heidi_direct, heidi_epochs or rescorla_wagner."
_MANIFEST = ".rigline-predictions.json"


def simulate(
    design: Annotated[list[str], Argument(help=_DESIGN)],
    model: Annotated[str | None, Option(metavar="NAME", help=_MODELS)] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="As in alpha.A=0.3 or psi=1. Repeatable.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write predictions.csv, .svg and .pdf here, in place of CSV output."),
    ] = None,
    subject: Annotated[
        str | None, Option(metavar="ANIMAL", help="Take the design from this animal's autoshaping sessions.")
    ] = None,
    profile: Annotated[
        list[Path] | None, Option(metavar="P", help="A profile for those sessions. Repeatable.")
    ] = None,
) -> None:
    """Predict a design's results with HeiDI or Rescorla-Wagner."""
    from rigline.heidi import predictions
    from rigline.heidi.request import parse_simulation
    from rigline.tables.csv import to_csv

    text, source = (
        _design_text(design)
        if subject is None
        else (_design_from_sessions(design, subject, profile), subject)
    )
    overrides = _overrides(settings or []) | ({"model": model.replace("-", "_")} if model else {})
    result = predictions.simulate(parse_simulation(text, source, overrides))
    if out is None:
        sys.stdout.buffer.write(to_csv(result.table))
        return

    from rigline.analysis.outputs import write_outputs

    drawing = result.figure().drawing()
    files = {"csv": to_csv(result.table), "svg": drawing.svg.encode(), "pdf": drawing.pdf}
    write_outputs(out, {f"predictions.{suffix}": data for suffix, data in files.items()}, (), _MANIFEST)
    print(f"{out / 'predictions'}.csv, .svg and .pdf")


def _design_text(words: list[str]) -> tuple[str, str]:
    from rigline.text.decoding import decode_text
    from rigline.text.files import file_bytes

    text = " ".join(words)
    # Unlike Path.exists, this takes a design that is too long for a file's name.
    if os.path.exists(text) or text.lower().endswith((".toml", ".txt")):  # noqa: PTH110
        return decode_text(file_bytes(text), text), text
    return text, "the design"


def _design_from_sessions(files: list[str], subject: str, profile: list[Path] | None) -> str:
    from rigline.analysis import analyze
    from rigline.paradigms.autoshaping.phases import recorded_design

    return recorded_design(analyze("autoshaping", files, profile=profile).study, subject)


def _overrides(pairs: list[str]) -> dict[str, Any]:
    from rigline.analysis.options import read_pairs

    overrides: dict[str, Any] = {}
    for key, value in read_pairs(pairs, "--set").items():
        name, _, stimulus = key.partition(".")
        earlier = overrides.get(name, {})
        overrides[name] = earlier | {stimulus: value} if stimulus and isinstance(earlier, dict) else value
    return overrides
