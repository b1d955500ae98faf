"""Sessions that have no project yet.

Such a session arrived for no project, and no profile has read it. It is filed under the default project, but
may be any lab's. The tables here are named, so that the reader's sight is not applied to them.
"""

from typing import Any

from sqlalchemy import ColumnElement, Select, case, column, null, select
from sqlalchemy import table as named_table

from rigline.sessions.facts import DEFAULT_PROJECT

_session = named_table("sessions", *map(column, ("id", "recording_key", "own_status"))).alias("unplaced")
_first = named_table("recordings", *map(column, ("key", "profile_id", "arrived_for"))).alias("its_first")


def unplaced_sessions() -> Select[Any]:
    """Return the query for their ids."""
    unread = _session.c.own_status == "unread", _first.c.profile_id.is_(None), _first.c.arrived_for.is_(None)
    with_first = select(_session.c.id).join(_first, _first.c["key"] == _session.c.recording_key)
    return with_first.where(*unread).correlate_except(_session, _first)


def known_project(session_id: ColumnElement[Any], filed_under: ColumnElement[Any]) -> ColumnElement[Any]:
    """Return the project under which a session is filed, or null if it has none yet."""
    is_unplaced = unplaced_sessions().where(_session.c.id == session_id).exists()
    return case(((filed_under == DEFAULT_PROJECT) & is_unplaced, null()), else_=filed_under)
