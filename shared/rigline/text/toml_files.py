"""Reading TOML that a user wrote, within the limits that docs/files.md states."""

import re
import tomllib
from pathlib import Path
from typing import Any

from rigline.errors import InputError
from rigline.text.decoding import decode_text
from rigline.text.files import check_count, file_bytes

MAX_TOML_CHARACTERS = 1_000_000
# The time that tomllib takes grows with the square of the parts in a dotted key.
_KEY_OF_100_PARTS = re.compile(r"""(?:(?:(?<![\w-])[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){100}""")
TOO_DEEP = "its tables or lists are nested too deeply"


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Return the keys of a TOML text, or raise `InputError` with the cause."""
    check_count(len(text), MAX_TOML_CHARACTERS, "characters in a TOML file", source)
    if _KEY_OF_100_PARTS.search(text):
        raise InputError(source, TOO_DEEP)
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except ValueError as error:
        # Each answer to a question is printed with its heading, so pasting two of them repeats one.
        fix = ". Write a heading once, with all its lines under it" if " twice" in str(error) else ""
        raise InputError(source, f"this is not valid TOML: {error}{fix}") from error
    except RecursionError as error:
        raise InputError(source, TOO_DEEP) from error


def read_toml(path: Path | str) -> dict[str, Any]:
    """Return the keys of a TOML file, or raise `InputError` with the cause."""
    return parse_toml(decode_text(file_bytes(path), str(path)), str(path))
