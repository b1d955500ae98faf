"""What a header and a file's name say about a session, as a profile reads them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from rigline.errors import InputError, suggest
from rigline.events.header import Header
from rigline.profiles.dates import possible_orders, read_span
from rigline.profiles.sources import Source, named_fields

if TYPE_CHECKING:
    from rigline.profiles.profile import Profile

_USUAL_FIELDS = ("experiment", "group", "comment", "start date", "start time", "end date", "end time")
_WHOLE_NUMBER = re.compile(r"\D*?(\d{1,8})\D*", re.ASCII)
_NEGATIVE = re.compile(r"(?<![^\W_])[-−]\d")
"""A dash after a letter, as in `Day-2`, is no minus."""


@dataclass(frozen=True, kw_only=True)
class Claims:
    """What a recording's header, its file's name and its profile say about the session."""

    subject: str | None = None
    start: datetime | None = None
    """Local time with its zone."""
    day: int | None = None
    phase: str | None = None
    factors: Mapping[str, str] = field(default_factory=dict)


def read_claims(profile: "Profile", header: Header, file_name: str) -> Claims:
    """The claims of one recording. `file_name` is its path, for a profile that reads something from it."""

    def value(given: str | Source | None) -> str | None:
        if not isinstance(given, Source):
            return given
        known = [*named_fields(header, file_name), *_USUAL_FIELDS]
        if given.field not in known:
            cause = f"the profile names a header field {given.field!r}. {suggest(given.field, known)}"
            raise InputError(file_name, cause)
        return given.read(header, file_name)

    subject = value(profile.subject) if profile.subject else header.subject
    day = value(profile.day) or "" if profile.day else header.fields.get("day", "")
    factors = {"group": header.fields.get("group")} | {
        name: value(given) for name, given in profile.factors.items()
    }
    subject = profile.aliases.get(subject, subject) if subject else None
    if subject == header.subject == "0" and header.fields.get("format", "").startswith("medpc"):
        # MED-PC writes 0, in every box, where nobody typed a subject.
        subject = profile.aliases.get("0")
    return Claims(
        subject=subject,
        start=_start(profile, header, file_name),
        day=_day(day, file_name),
        phase=value(profile.phase) if profile.phase else header.fields.get("phase"),
        factors={name: level for name, level in factors.items() if level},
    )


def _day(text: str, file_name: str) -> int | None:
    """The one whole number in a text."""
    number = _WHOLE_NUMBER.fullmatch(text)
    if number and _NEGATIVE.search(text):
        raise InputError(
            file_name,
            f"the day {text!r} is negative. In the profile, give `day` a pattern that leaves out the dash "
            "if it is no minus, or one that does not match such days.",
        )
    return int(number[1]) if number else None


def header_span(profile: "Profile", header: Header) -> tuple[datetime | None, datetime | None]:
    """The header's start and end, in the profile's order of dates and with its zone."""
    start, end = header.start, header.end
    if profile.date_order and possible_orders([header.fields.get("start date", "")]):
        start, end = read_span(header.fields, profile.date_order)
    return start and localize(profile, start), end and localize(profile, end)


def _start(profile: "Profile", header: Header, file_name: str) -> datetime | None:
    if profile.start:
        try:
            moment = profile.start.moment(header, file_name)
            return moment and localize(profile, moment)
        except (ValueError, OverflowError, re.error) as error:
            raise InputError(file_name, f"the profile's `start` does not fit: {error}") from error
    start, _ = header_span(profile, header)
    written = header.fields.get("start date", "")
    if start is None and (orders := possible_orders([written])):
        choices = " or ".join(f'"{order}"' for order in orders)
        raise InputError(
            file_name,
            f"the order of the date {written} is unclear. In the profile, set date_order = {choices}.",
        )
    return start


def localize(profile: "Profile", moment: datetime) -> datetime:
    """A time with no zone is the profile's local time, or else this computer's."""
    if profile.timezone is None:
        return moment.astimezone()
    zone = ZoneInfo(profile.timezone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
