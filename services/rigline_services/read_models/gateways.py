"""Gateways and their rigs, as of each gateway's last heartbeat."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, NotRequired

from sqlalchemy.ext.asyncio import AsyncConnection
from typing_extensions import TypedDict

from rigline_services.platform.database import Database
from rigline_services.platform.paging import matching
from rigline_services.platform.rows import RowQuery, select_as
from rigline_services.schema.views.storage import gateways
from rigline_services.sight import current_sight, without_file_names

_STILL_RUNNING = timedelta(minutes=1)


class ReportedSilence(TypedDict):
    """A rig has sent nothing `since` (seconds since 1970), though it pauses for `usual_pause` s at most."""

    since: int
    usual_pause: int


class ReportedRig(TypedDict):
    """A rig as its gateway reports it. `detail` says why it has failed."""

    rig: str
    driver: str
    state: Literal["connecting", "idle", "recording", "failed"]
    detail: str
    overdue: NotRequired[ReportedSilence | None]


@dataclass(slots=True)
class Gateway:
    """A gateway. `spooled` counts its records without a receipt, and `run_sheet` is the revision it holds."""

    name: str
    seen_at: datetime
    spooled: int
    run_sheet: int
    rigs: list[ReportedRig]
    twins: list[str] = field(default_factory=list)
    """The computers that run under this name, if there are several."""

    def __post_init__(self) -> None:
        # Every user sees every rig, and the file that one failed on is named after some lab's animal.
        for rig in self.rigs if current_sight().is_limited else ():
            rig["detail"] = without_file_names(rig["detail"], "a file")

    def shares_name(self, now: datetime) -> bool:
        """Whether several computers still run under its name."""
        return bool(self.twins) and now - self.seen_at < _STILL_RUNNING


def known_gateways(name: str | None = None) -> RowQuery[Gateway]:
    """Return the query for every gateway in order of name, or for the one named."""
    return select_as(Gateway, gateways).where(*matching((gateways.c.name, name))).order_by(gateways.c.name)


async def load_gateways(source: Database | AsyncConnection) -> list[Gateway]:
    """Return every gateway that has ever been heard, in order of name."""
    return await known_gateways().all(source)
