"""Options as they are typed on a command line."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rigline.errors import InputError, RiglineError
from rigline.study import Settings
from rigline.text.toml_files import parse_toml


def read_pairs(pairs: Iterable[str], option: str) -> dict[str, str]:
    """`key=value` texts as a mapping."""
    found: dict[str, str] = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not key or not value:
            raise RiglineError(f"{option} takes NAME=VALUE, not {pair!r}.")
        if found.setdefault(key, value) != value:
            raise RiglineError(f"{option} gives {key} two values.")
    return found


def typed_settings(model: type[Settings], texts: Mapping[str, str]) -> dict[str, Any]:
    """Each text as its setting's type: a TOML value, a list with commas, or the text itself."""
    settings = {}
    for key, text in texts.items():
        name = key.replace("-", "_")
        items = [item.strip() for item in text.split(",")]
        readings = [_toml(text), text, [_toml(item) for item in items], items]
        if (field := model.model_fields.get(name)) and field.annotation:
            adapter: TypeAdapter[Any] = TypeAdapter(field.annotation)
            readings = [reading for reading in readings if _fits(adapter, reading)] or readings
        settings[name] = readings[0]
    return settings


def _toml(text: str) -> Any:
    with suppress(InputError):
        return parse_toml(f"value = {text}", "the option")["value"]
    return text


def _fits(adapter: TypeAdapter[Any], value: Any) -> bool:
    try:
        adapter.validate_python(value)
    except ValidationError:
        return False
    return True
