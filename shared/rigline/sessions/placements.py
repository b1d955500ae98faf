"""Whose a recording is in a facility. That chooses its profile, so it is applied when a recording is read."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Placement:
    """What is settled of a recording before a profile is chosen for it."""

    arrived_for: str | None = None
    """The project that it got on arrival, or that it was moved to."""
    read_for: str | None = None
    """The project for which a profile has read it before."""
    line_factors: Mapping[str, str] | None = None
    """What its line on the run sheet gave it, if it came in a file."""
    disputed: bool = False
    """Whether its file speaks for one project and its program for another, so that no profile may read it."""


NOT_PLACED = Placement()


@dataclass(frozen=True)
class Move:
    """A person's move of one recording from the project `source` to `target`."""

    source: str
    target: str
    before: Placement
    """What it gets back if the move is undone."""
    line_factors: Mapping[str, str] | None = None
    """What its line on the run sheet gives it in the new project."""
    lineage: str | None = None
    """Set if it has a start, so that later saves of the run in the same file follow it."""
