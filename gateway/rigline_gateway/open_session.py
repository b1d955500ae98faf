"""Whose session a rig has open, which outlasts a recording that is full or a day that is over."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

import msgspec

from rigline.events import SECOND
from rigline.events.values import MAX_NAMES_A_PRINT, NO_VALUES, Print, Value, Values
from rigline.events.wire import Assignment

OPEN_SESSIONS = "session/"
"""The prefix of the spool's notes that hold each rig's `OpenSession`."""


class OpenSession(msgspec.Struct, frozen=True):
    """What it takes to carry a session on in another recording."""

    assignment: Assignment
    names: tuple[str, ...]
    start: datetime
    by_day: bool
    values: dict[str, Value] = {}
    """The last of each value that the rig has printed."""

    def after(self, prints: Sequence[Print]) -> Self:
        """The session once the rig has printed these."""
        values = self.values | {name: value for each in prints for name, value in each.values.items()}
        return msgspec.structs.replace(self, values=dict(list(values.items())[:MAX_NAMES_A_PRINT]))

    def values_at(self, time: int) -> Values:
        """The values in force, as a print that comes before all the events of this time."""
        return Values([Print(time, self.values, follows=())]) if self.values else NO_VALUES

    def rest_from(self, start: datetime) -> Assignment | None:
        """The assignment of a recording that carries on from `start`. None if the time limit has passed."""
        if (limit := self.assignment.time_limit) is None:
            return self.assignment
        left = round((self.start.timestamp() + limit - start.timestamp()) * SECOND) / SECOND
        return msgspec.structs.replace(self.assignment, time_limit=left) if left > 0 else None


def overlay(below: Assignment, above: Assignment) -> Assignment:
    """The `below` assignment, with whatever `above` states put in its place."""
    stated = {field: value for field, value in msgspec.structs.asdict(above).items() if value is not None}
    limit = above.time_limit if above.time_limit and 0 < above.time_limit <= 1e7 else below.time_limit
    return msgspec.structs.replace(
        below, **stated | {"factors": below.factors | above.factors, "time_limit": limit}
    )
