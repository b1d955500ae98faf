"""Pydantic's refusal of a user's keys, as the place and the cause that a message names."""

from typing import NamedTuple

from pydantic import ValidationError


class KeyFault(NamedTuple):
    """What is wrong with one key. `path` leads to it through tables, by name, and lists, by index."""

    path: tuple[int | str, ...]
    cause: str
    is_unknown: bool
    """Whether there is no such key."""

    @property
    def place(self) -> str:
        """The path as a setting's name, such as `gateway.rigs.0.name`."""
        return ".".join(map(str, self.path))

    @property
    def place_in_words(self) -> str:
        """The path with lists counted from 1, such as `analysis #1 files`."""
        return " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in self.path)


def first_fault(error: ValidationError) -> KeyFault:
    """The first of the faults that pydantic found."""
    fault = error.errors()[0]
    cause = fault["msg"].removeprefix("Value error, ")
    return KeyFault(fault["loc"], cause, fault["type"] == "extra_forbidden")
