"""A journal's requirements for figures, as `--style FILE` gives them. See docs/reports.md."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from rigline.errors import InputError
from rigline.profiles.section import Section, Texts
from rigline.text.decoding import decode_text
from rigline.text.files import file_bytes
from rigline.text.toml_files import parse_toml
from rigline.text.validation import first_fault

_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "in": 25.4}
_MOST_BYTES = 100_000


def _in_millimetres(given: object) -> object:
    if not isinstance(given, str):
        return given
    if not (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(mm|cm|in)\s*", given)):
        raise ValueError(f'{given!r} is not a width such as "85 mm", "8.5 cm" or "3.3 in"')
    return float(found[1]) * _MILLIMETRES[found[2]]


def _full_colour(given: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", given):
        raise ValueError(f'{given!r} is not a colour such as "#0072B2"')
    return (given if len(given) == 7 else "#" + "".join(digit * 2 for digit in given[1:])).upper()


def _font_name(given: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,79}", given):
        raise ValueError(f'{given!r} is not the name of one font, such as "Arial"')
    return given


Colour = Annotated[str, AfterValidator(_full_colour)]


class Style(Section):
    """How a report's figures look. It never changes a number or a table."""

    width: Annotated[float | None, BeforeValidator(_in_millimetres)] = None
    """Of each figure, in millimetres."""
    font: Annotated[str, AfterValidator(_font_name)] | None = None
    font_size: float = Field(default=8, ge=4, le=24)
    """Of the axes' labels, in points, when the figure is printed at `width`."""
    significance: Literal["none", "stars", "p"] = "none"
    order: Texts = ()
    """Levels that come first, in this order, on axes and in legends and panels."""
    palette: tuple[Colour, ...] = ()
    """Colours for the levels that `colours` does not name."""
    colours: dict[str, Colour] = Field(default_factory=dict)
    names: dict[str, Annotated[str, Field(min_length=1, max_length=200)]] = Field(default_factory=dict)
    """What to print for a level, or for the title of an axis or legend."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.width is not None and not 40 <= self.width <= 500:
            raise ValueError(f'width is {self.width:g} mm, and must be 40 to 500. For inches write "3.3 in"')
        for what, values in (("colour", self.colours), ("name", self.names)):
            holders: dict[str, str] = {}
            for level, value in values.items():
                if (other := holders.setdefault(value, level)) != level:
                    raise ValueError(
                        f"{other!r} and {level!r} have the same {what}, so they would look alike"
                    )
        return self


StyleLike = Style | Mapping[str, object] | str | PathLike[str] | None


def load_style(given: StyleLike) -> Style:
    """A style from a TOML file's path or from its keys. Raises `InputError` with the key and the cause."""
    if given is None or isinstance(given, Style):
        return given or Style()
    source = "the style" if isinstance(given, Mapping) else str(given)
    keys = dict(given) if isinstance(given, Mapping) else _read_keys(Path(given))
    for table in ("colours", "names"):
        inside = keys.get(table)
        if isinstance(inside, dict) and (misplaced := inside.keys() & Style.model_fields.keys()):
            raise InputError(source, f"put {min(misplaced)} above the heading [{table}]", table)
    try:
        return Style.model_validate(keys)
    except ValidationError as error:
        fault = first_fault(error)
        raise InputError(source, fault.cause, fault.place_in_words or None) from None


def _read_keys(path: Path) -> dict[str, object]:
    if len(data := file_bytes(path)) > _MOST_BYTES:
        raise InputError(str(path), f"a style may have at most {_MOST_BYTES:,} bytes")
    return parse_toml(decode_text(data, str(path)), str(path))
