"""Which of day, month and year comes first in a header's three numbers, such as MED-PC's `03/04/24`.

A date that a person typed, in any spelling, is read by `rigline.tables.dates`.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal, get_args

from rigline.tables.dates import full_year

DateOrder = Literal["mdy", "dmy", "ymd"]

_DATE = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})", re.ASCII)
_TIME = re.compile(r"(\d{1,2})[:.](\d{1,2})(?:[:.](\d{1,2}))?\s*(?:([ap])\.?m\.?)?", re.ASCII | re.IGNORECASE)


@lru_cache(1024)
def date_in_order(text: str, order: DateOrder) -> date | None:
    """The date that a text gives in one order, or None if it gives none."""
    if not (match := _DATE.fullmatch(text)):
        return None
    parts = dict(zip(order, match.groups(), strict=True))
    year = full_year(parts["y"])
    try:
        return date(year, int(parts["m"]), int(parts["d"])) if 1969 <= year < 2200 else None
    except ValueError:
        return None


def possible_orders(dates: Sequence[str]) -> list[DateOrder]:
    """The orders in which all of these texts are dates."""
    return [order for order in get_args(DateOrder) if all(date_in_order(text, order) for text in dates)]


def choose_order(dates: Sequence[str], saved_as: str) -> DateOrder | None:
    """The order of one file's dates, or None if that is open. `saved_as` is the path that the file states.

    MED-PC's automatic file names hold the date year first, which settles it. Otherwise slashes mean its
    default, month first, wherever that is possible.
    """
    dates, orders = _open_orders(dates, saved_as)
    if "mdy" in orders and all("/" in text for text in dates):
        return "mdy"
    return sole_order(dates, orders)


def is_assumed(dates: Sequence[str], saved_as: str) -> bool:
    """Whether `choose_order` takes the month to be first where the day could be too."""
    return choose_order(dates, saved_as) == "mdy" and "dmy" in _open_orders(dates, saved_as)[1]


def _open_orders(dates: Sequence[str], saved_as: str) -> tuple[list[str], list[DateOrder]]:
    dates = [text for text in dates if possible_orders([text])]
    orders = possible_orders(dates)
    borne_out = [
        order for order in orders if any(str(date_in_order(text, order)) in saved_as for text in dates)
    ]
    return dates, borne_out or orders


def sole_order(dates: Sequence[str], orders: Sequence[DateOrder]) -> DateOrder | None:
    """One of these orders, if they all read the dates alike."""
    readings = {tuple(date_in_order(text, order) for text in dates) for order in orders}
    return orders[0] if len(readings) == 1 else None


def read_span(fields: Mapping[str, str], order: DateOrder) -> tuple[datetime | None, datetime | None]:
    """A header's start and end. A start with no time of day is taken as midnight, and then has no end."""
    first, last = (date_in_order(fields.get(f"{edge} date", ""), order) for edge in ("start", "end"))
    began, ended = (_read_time(fields.get(f"{edge} time", "")) for edge in ("start", "end"))
    if first is None:
        return None, None
    if began is None or ended is None:
        return datetime.combine(first, began or time()), None
    last = last or first + timedelta(days=ended < began)
    return datetime.combine(first, began), datetime.combine(last, ended)


def _read_time(text: str) -> time | None:
    if not (match := _TIME.fullmatch(text)):
        return None
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    try:
        return time(hour, int(match[2]), int(match[3] or 0))
    except ValueError:
        return None


def time_of_day(given: object) -> time:
    """A setting such as `"07:00"` as a time. Raises `ValueError` for anything else."""
    if isinstance(given, time):
        return given
    try:
        return datetime.strptime(str(given), "%H:%M:%S" if str(given).count(":") > 1 else "%H:%M").time()
    except ValueError:
        raise ValueError('give a time of day, such as "07:00"') from None
