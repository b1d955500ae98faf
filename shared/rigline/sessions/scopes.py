"""What one step of the derivation can see and do. `derive` and `incremental` run the steps.

A step is a pure function that runs once for each scope, such as one path or one animal. It gets the items
that earlier steps sent to that scope, and passes on its own through a `Scope`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import TypeVar

from rigline.fingerprint import fingerprint
from rigline.sessions.results import Result
from rigline.sessions.statements import Record
from rigline.tables.calendar import Days

_T = TypeVar("_T")

HoldsAll = Callable[[str, str], bool]
"""Given the keys of two recordings, whether the first is a later state of the second: its `extends`."""


class Step(Enum):
    """The steps, in the order in which they run, each with what its scope is."""

    RENAMES = auto()  # a project
    STATEMENTS = auto()  # a name as a person typed it
    VERSIONS = auto()  # a path
    SAVES = auto()  # the saved states of one run
    EDITS = auto()  # recordings that once had the same data
    COPIES = auto()  # recordings with the same data
    BOXES = auto()  # a box on a date
    NAMES = auto()  # the spellings of one name
    LEVELS = auto()  # a project
    LENGTHS = auto()  # a program
    STATUSES = auto()  # an animal
    SHORT_RUNS = auto()  # a box on a date
    OUTLINES = auto()  # names that differ only in punctuation and zeros
    NEAR_NAMES = auto()  # the same
    CALENDARS = auto()  # a squad
    DAYS = auto()  # an animal's sessions of one paradigm
    HOLES = auto()  # a paradigm on a date
    STRAYS = auto()  # an animal's sessions of one paradigm
    NAMESAKES = auto()  # names that are the same without one character
    SLIPS = auto()  # a name that is seldom used

    def scope(self, *key: object) -> str:
        """The name of one of this step's scopes."""
        return f"{self._name_}:{fingerprint(*key)[:24]}"


def step_of(scope: str) -> Step:
    """The step that a scope's name belongs to."""
    return Step[scope.partition(":")[0]]


@dataclass(frozen=True)
class Context:
    """What every step can use."""

    now: datetime
    days: Days
    holds_all: HoldsAll
    read_value: Callable[[str, type], object]


class Scope:
    """Collects what a step gives for one scope, and notes what it looked up."""

    def __init__(self, name: str, context: Context) -> None:
        self.name, self.context = name, context
        self.sent: dict[str, list[Record]] = defaultdict(list)
        self.counted: dict[str, dict[str, int]] = defaultdict(dict)
        self.published: dict[str, object] = {}
        self.looked_up: set[str] = set()
        self.results: list[Result] = []
        self.due: datetime | None = None

    def send(self, scope: str, item: Record) -> None:
        """Pass an item to a scope of a later step."""
        self.sent[scope].append(item)

    def count(self, scope: str, label: str) -> None:
        """Add one to a later step's total. That step gets only totals, so its cost stays the same."""
        counts = self.counted[scope]
        counts[label] = counts.get(label, 0) + 1

    def publish(self, topic: str, value: object) -> None:
        """Offer a value to later steps. Those that look it up run again only when it changes."""
        self.published[f"{self.name}/{topic}"] = value

    def look_up(self, scope: str, topic: str, kind: type[_T]) -> _T | None:
        """What a scope of an earlier step has published, if anything."""
        self.looked_up.add(name := f"{scope}/{topic}")
        return self.context.read_value(name, kind)  # type: ignore[return-value]

    def give(self, result: Result) -> None:
        """Add an animal, a session or a question to the account."""
        self.results.append(result)

    def run_again(self, at: datetime) -> None:
        """Say that what this scope gives will change at a time, even if no fact does."""
        self.due = min(at, self.due or at)
