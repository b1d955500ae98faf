"""When the database went back in time, and what it still lacks."""

from dataclasses import dataclass
from datetime import datetime

from rigline_services.platform.rows import RowQuery, select_as
from rigline_services.schema.views.storage import missing_streams as missing
from rigline_services.schema.views.storage import rollbacks

RECOVERY = "recovery"
"""The actor of what storage does by itself after a rollback."""
LOST_ACCESS = "recover access"
"""The action in the audit log whose `changes` say which roles and blindings a rollback had lost."""


@dataclass(slots=True)
class Rollback:
    """A time that the database went back. `witness` remembered a later state, or is null for a restore."""

    id: str
    noticed_at: datetime
    witness: str | None


@dataclass(slots=True)
class MissingStream:
    """A recording or file that storage has lost, in whole or in part. If `in_spool`, it is on its way."""

    stream: str
    gateway: str
    delivered_at: datetime
    in_spool: bool


def newest_rollbacks() -> RowQuery[Rollback]:
    """Return the query for every rollback, newest first."""
    return select_as(Rollback, rollbacks).order_by(rollbacks.c.noticed_at.desc())


def missing_streams() -> RowQuery[MissingStream]:
    """Return the query for what is missing and has not been written off, oldest first."""
    return select_as(MissingStream, missing).order_by(missing.c.delivered_at, missing.c.stream)
