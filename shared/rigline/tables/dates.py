"""Dates as people write them."""

import re
from datetime import datetime, timedelta

_TIME = re.compile(
    r"(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? *([AP]M)? *(?:Z|[+-]\d\d:?\d\d)?$", re.I
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", re.I)
_SEPARATOR = re.compile(r"(?:(?<=\d)(?:st|nd|rd|th))?[-/., _]+|(?<=\d)(?=[a-z]{3})|(?<=[a-z]{3})(?=\d)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_SERIAL = re.compile(r"[345][0-9]{4}([.,][0-9]+)?")
"""A spreadsheet's date that has lost its format: days since 1900, for the years 1982 to 2064."""
_LAST_SHORT_YEAR = 68


def full_year(digits: str) -> int:
    """The year that these digits mean. Up to two give 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year <= _LAST_SHORT_YEAR else 1900)


def is_plausible(start: datetime) -> bool:
    """Whether a session can have begun then. A clock that was never set reads 1970."""
    return 1970 < start.year < 2200


def read_date(text: str, *, day_first: bool) -> datetime | None:
    """Read a date, with or without a time, in any usual spelling. Returns None if the text is not one.

    `day_first` settles 01/02/2024. A date with dots, as in 01.02.2024, always has its day first.
    """
    if _SERIAL.fullmatch(text):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    clock = _TIME.search(text)
    date = _WEEKDAY.sub("", text[: clock.start()] if clock else text).lower()
    compact = _COMPACT.fullmatch(date)
    parts = list(compact.groups()) if compact else _SEPARATOR.split(date)
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = parts
    elif parts[0].isdigit() and (day_first or "." in date or parts[1].isalpha()):
        day, month, year = parts
    else:
        month, day, year = parts
    if len(year) not in (2, 4):
        return None
    try:
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3]) if clock else (0, 0, 0)
        if clock and clock[4]:
            hour = hour % 12 + 12 * (clock[4].upper() == "PM")
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        return datetime(full_year(year), number, int(day), hour, minute, second)
    except (ValueError, OverflowError):
        return None
