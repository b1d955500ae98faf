"""Reading a user's TOML file, such as a study, a style or a lab's details."""

import tomllib
from typing import Any

from rigline.errors import InputError


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """The keys in a TOML text. Raises `InputError`, with the line and the cause, if it is not valid."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(source, f"this is not valid TOML: {error}") from None
