"""Where a home cage's recording is divided into days."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Annotated, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator

from rigline.events import SECOND
from rigline.profiles.dates import time_of_day
from rigline_gateway.recording import RecordingState

_LONGEST_DAY = 26 * 3600 * SECOND

TimeOfDay = Annotated[time, BeforeValidator(time_of_day)]


class NextDay(NamedTuple):
    """When the next day begins: in microseconds on the rig's clock, and as a date and time."""

    time: int
    start: datetime


@dataclass(frozen=True)
class Day:
    """One day of a home cage. It `ends` by the wall clock, so it has 23 or 25 hours when that changes."""

    ends: datetime
    zone: ZoneInfo | None

    @classmethod
    def from_start(cls, start: float, day_starts: time, zone: ZoneInfo | None) -> Self:
        """The day of a session that starts at `start`, in seconds since 1970. No zone is the computer's."""
        today = datetime.fromtimestamp(start, zone).date()
        starts = (datetime.combine(today + timedelta(days), day_starts, zone).timestamp() for days in (0, 1))
        return cls(_in_zone(next(each for each in starts if each > start), zone), zone)

    def end(self, recording: RecordingState, wall_at_zero: float) -> NextDay:
        """Where the day's recording ends, given the computer's clock at the rig's time 0.

        This follows the computer's clock, so a device's drift does not add up over the days. If that clock
        steps, the end still comes after the events that are recorded, and within 26 hours of the start.
        """
        due = round((self.ends.timestamp() - wall_at_zero) * SECOND)
        end = max(min(due, recording.origin + _LONGEST_DAY), recording.origin + recording.until)
        return NextDay(end, self.ends if end == due else _in_zone(wall_at_zero + end / SECOND, self.zone))


def _in_zone(wall: float, zone: ZoneInfo | None) -> datetime:
    return datetime.fromtimestamp(wall, zone).astimezone(zone)
