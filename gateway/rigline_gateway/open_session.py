"""Whose session a rig has open, which outlasts a recording that is full or a day that is over."""

from datetime import datetime

import msgspec

from rigline.events import SECOND
from rigline.events.wire import Assignment

OPEN_SESSIONS = "session/"
"""The prefix of the spool's notes that hold each rig's `OpenSession`."""


class OpenSession(msgspec.Struct, frozen=True):
    """What it takes to carry a session on in another recording."""

    assignment: Assignment
    names: tuple[str, ...]
    start: float
    """In seconds since 1970."""
    by_day: bool

    def rest_from(self, start: datetime) -> Assignment | None:
        """The assignment of a recording that carries on from `start`. None if the time limit has passed."""
        if (limit := self.assignment.time_limit) is None:
            return self.assignment
        left = round((self.start + limit - start.timestamp()) * SECOND) / SECOND
        return msgspec.structs.replace(self.assignment, time_limit=left) if left > 0 else None


def overlay(below: Assignment, above: Assignment) -> Assignment:
    """The `below` assignment, with whatever `above` states put in its place."""
    stated = {field: value for field, value in msgspec.structs.asdict(above).items() if value is not None}
    limit = above.time_limit if above.time_limit and 0 < above.time_limit <= 1e7 else below.time_limit
    return msgspec.structs.replace(
        below, **stated | {"factors": below.factors | above.factors, "time_limit": limit}
    )
