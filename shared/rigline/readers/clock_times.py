"""Moments that are written as a date and a time of day."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from rigline.events.header import Header
from rigline.profiles.dates import possible_orders
from rigline.readers.rows import Rows
from rigline.tables.dates import is_plausible, read_date

Seconds = NDArray[np.float64]

_DAY = 86_400
_MONTHS = 12
_EPOCH = datetime(2000, 1, 1)
_CLOCK = r"(\d{1,3}):(\d\d)(?::(\d\d)(?:[.,:](\d{1,9}))?)? *(?:([AaPp])\.?[Mm]\.?)?"
_MOMENT = re.compile(rf"^(?:(.{{0,40}}?)(?:T|,? +))??{_CLOCK}Z?$|^.*$", re.MULTILINE | re.ASCII)
"""Matches every line once. The groups are empty for a line that is no time."""
_MIDNIGHT = re.compile(r"^\d{4}-\d\d-\d\d$", re.MULTILINE)
"""A workbook's cell that falls on midnight is read as its date alone."""


@dataclass(frozen=True)
class Moments:
    """A column of dates with times, as the earliest and each row's seconds since then."""

    origin: datetime
    seconds: Seconds
    template: str | None
    """The order in which the dates were read, for `strftime`. None if they cannot have another."""
    is_assumed: bool
    """Nothing in the column speaks for that order."""

    def dated(self, header: Header, since: float = 0.0) -> Header:
        """The header of a session that starts so long after the origin.

        A date that reads two ways is kept in its fields, so that the profile's `date_order` can decide.
        """
        start = self.origin + timedelta(seconds=since)
        fields = {name: text for name, text in header.fields.items() if name != "start date"}
        if self.template and start.month != start.day <= _MONTHS:
            fields |= {"start date": start.strftime(self.template), "start time": f"{start:%H:%M:%S}"}
        return replace(header, start=start, fields=fields)


def read_moments(rows: Rows, column: int) -> Moments:
    """A column of dates with times.

    Of day first and month first, the order that gives the shorter span is taken, or else month first.
    """
    texts = rows.texts(column)
    parts = _MOMENT.findall(
        _MIDNIGHT.sub(r"\g<0> 0:00", "\n".join(text.replace("\n", " ") for text in texts))
    )
    dates, hours, minutes, seconds, fractions, halves = map(np.array, zip(*parts, strict=True))
    spellings, places = np.unique(dates, return_inverse=True)
    readings = [_days(spellings.tolist(), day_first=first)[places] for first in (False, True)]
    month_first, day_first = ((np.isnan(each).sum(), np.ptp(np.nan_to_num(each))) for each in readings)
    is_day_first = bool(day_first < month_first)
    days = readings[is_day_first]
    if np.isnan(days).any():
        row = int(np.isnan(days).argmax())
        raise rows.error(row, f"{texts[row][:40]!r} is not a date with a time")
    hour = np.where(halves == "", _whole(hours), _whole(hours) % 12 + 12 * np.isin(halves, ("p", "P")))
    whole = days * _DAY + hour * 3_600 + _whole(minutes) * 60 + _whole(seconds)
    since = (whole - whole.min()) + _whole(fractions) / 10.0 ** np.strings.str_len(fractions)
    template = (
        None if np.array_equal(readings[0], readings[1]) else "%d/%m/%Y" if is_day_first else "%m/%d/%Y"
    )
    origin = _EPOCH + timedelta(seconds=float(whole.min()))
    return Moments(origin, since, template, is_assumed=bool(month_first == day_first))


def _whole(digits: NDArray[np.str_]) -> Seconds:
    return np.strings.add("0", digits).astype(np.float64)


def _days(dates: Sequence[str], *, day_first: bool) -> Seconds:
    read = (read_date(text, day_first=day_first) for text in dates)
    return np.array([(day - _EPOCH).days if day and is_plausible(day) else np.nan for day in read])


def stated_start(date: str, clock: str) -> tuple[datetime | None, dict[str, str]]:
    """A header's start, and the fields that hold it. If its date reads two ways, the profile must decide."""
    clock = re.sub(r"(?<=:\d\d)[.,]\d+", "", clock)
    fields = {name: text for name, text in (("start date", date), ("start time", clock)) if text}
    readings = {read_date(f"{date} {clock}".strip(), day_first=first) for first in (False, True)} - {None}
    if len(readings) > 1 and possible_orders([date]):
        return None, fields
    return next((start for start in readings if start and is_plausible(start)), None), fields
