"""From TOML to a profile and its task's settings, with errors that name the key and the fix."""

import difflib
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rigline.errors import InputError, suggest
from rigline.events.columns import STANDARD_EVENTS
from rigline.plugins import Registry
from rigline.profiles.arrays import LAYOUTS
from rigline.profiles.profile import Profile
from rigline.text.decoding import decode_text
from rigline.text.files import file_bytes
from rigline.text.toml_files import TOO_DEEP, parse_toml

_SettingsT = TypeVar("_SettingsT", bound=BaseModel)

UNCHOSEN = "choose"
"""What a draft gives for a key that the file does not settle."""
_TO_CHOOSE = {
    "tick": "Give the seconds in one of the file's units.",
    "layout": 'Give "times" if the decimals are parts of a second, or "time_code" if they are codes.',
    "date_order": 'Give "mdy", "dmy" or "ymd".',
    "fps": "Give the video's frames a second.",
    "point": "Name the body part to follow.",
    "cm_per_unit": "Give the centimetres in a pixel.",
}

# A profile only names its paradigm and formats, so none of them is imported.
_READERS: Registry[object] = Registry("reader")
_PARADIGMS: Registry[object] = Registry("paradigm")
_OWN_KEYS = ("task", "columns")
_TOP_ONLY = {"paradigm", "program", "project", "timezone", "date_order", "day_starts", "min_duration"}


def load_profile(path: str | Path) -> Profile:
    """The profile in a TOML file, named after the file."""
    text = decode_text(file_bytes(path), str(path))
    try:
        return parse_profile(text, Path(path).stem)
    except InputError as error:
        raise InputError(str(path), error.cause, error.place) from error


def parse_profile(text: str, name: str) -> Profile:
    """The profile in a TOML text. Raises `InputError` with the key and the cause if it is wrong."""
    keys = parse_toml(text, name)
    try:
        _check_answered(keys, name, "")
        _check_placement(keys, name)
        profile = Profile.model_validate(keys | {"name": name})
    except ValidationError as error:
        raise _input_error(error, Profile, name, "") from error
    except RecursionError as error:
        raise InputError(name, TOO_DEEP) from error
    if profile.paradigm is not None and profile.paradigm not in (known := _PARADIGMS.names()):
        raise InputError(
            name, f"there is no {profile.paradigm!r}. {suggest(profile.paradigm, known)}", "paradigm"
        )
    for wanted in profile.format:
        if "*" not in wanted and wanted not in _READERS.names():
            raise InputError(name, f"there is no {wanted!r}. {suggest(wanted, _READERS.names())}", "format")
    _check_spelling(profile, profile.paradigm)
    return profile


def task_settings(model: type[_SettingsT], profile: Profile) -> _SettingsT:
    """A paradigm's settings: the profile's `[task]` over the defaults of `model`."""
    _check_spelling(profile, profile.paradigm)
    try:
        return model.model_validate(profile.task, context=profile)
    except ValidationError as error:
        raise _input_error(error, model, profile.name, "task") from error


def _check_answered(table: dict[str, object], name: str, heading: str) -> None:
    """A draft does not load until a person has answered what it asks."""
    for key, given in table.items():
        if given == UNCHOSEN and key in _TO_CHOOSE:
            raise InputError(name, f"the draft leaves it to you. {_TO_CHOOSE[key]}", heading + key)
        if key in ("arrays", "track", "task") and not heading:
            for number, inner in enumerate(given if isinstance(given, list) else [given], 1):
                if isinstance(inner, dict):
                    _check_answered(inner, name, f"{key} #{number}." if key == "arrays" else f"{key}.")


def _check_placement(keys: dict[str, object], name: str) -> None:
    """In TOML a key typed below a table's heading is part of that table, where it could pass for a name."""
    for heading, given in keys.items():
        for table in given if isinstance(given, list) else [given]:
            for key, value in table.items() if isinstance(table, dict) and heading not in _OWN_KEYS else ():
                is_arrays_own = heading == "arrays" and "tick" in keys
                if key in _TOP_ONLY or (
                    key == "tick" and isinstance(value, int | float) and not is_arrays_own
                ):
                    raise InputError(name, f"{key!r} belongs at the top, above the first [heading]", heading)


def _check_spelling(profile: Profile, paradigm: str | None) -> None:
    """A paradigm would count a misspelt event as one that never happened."""
    if paradigm in (None, "operant", "trials"):
        return
    tables = [profile.events, *(rule.events for rule in profile.counterbalance)]
    names = [*sorted(profile.event_names), *profile.durations, *profile.debounce]
    renamed = {key for table in tables for key in table}
    for event in (name.partition(":")[0] for name in names if name not in renamed):
        near = difflib.get_close_matches(event.lower(), STANDARD_EVENTS, n=1, cutoff=0.88)
        if near and event not in STANDARD_EVENTS:
            cause = f"{paradigm} would not count {event!r}. Did you mean {near[0]!r}?"
            raise InputError(profile.name, cause, "events")


def _input_error(error: ValidationError, model: type[BaseModel], source: str, table: str) -> InputError:
    problems = error.errors()
    # Each member of a union reports; our own message is the one that helps.
    problem = next((p for p in problems if p["type"] in ("value_error", "extra_forbidden")), problems[0])
    path = [f"#{part + 1}" if isinstance(part, int) else part for part in problem["loc"]]
    if path[:1] == ["arrays"] and path[2:3] and path[2] in LAYOUTS:
        del path[2]
    place = ".".join(
        part for part in [table, *path] if part and "[" not in part and part != "constrained-float"
    )
    return InputError(source, _cause(problem, model), place.replace(".#", " #") or None)


def _cause(problem: ErrorDetails, model: type[BaseModel]) -> str:
    match problem["type"]:
        case "value_error":
            return problem["msg"].removeprefix("Value error, ")
        case "missing":
            return "this key is needed"
        case "extra_forbidden":
            key = str(problem["loc"][-1])
            return (
                f"there is no key {key!r}. {suggest(key, _model_at(model, problem['loc'][:-1]).model_fields)}"
            )
    return f"{problem['msg']}, not {str(problem['input'])[:60]!r}".replace("Input should", "it should")


def _model_at(model: type[BaseModel], path: tuple[int | str, ...]) -> type[BaseModel]:
    for part in path:
        if part in model.model_fields:
            annotation = model.model_fields[str(part)].annotation
            kinds = (kind for kind in (annotation, *get_args(annotation)) if isinstance(kind, type))
            model = next((kind for kind in kinds if issubclass(kind, BaseModel)), model)
    return model
