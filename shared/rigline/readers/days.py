"""A feeder's recording of many days as one recording for each day, where its profile asks for that."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

import numpy as np

from rigline.events.columns import DAY_BEGINS
from rigline.events.header import Header
from rigline.profiles import Profile
from rigline.profiles.claims import header_span
from rigline.profiles.matching import match_profile
from rigline.readers.contract import FileRecording
from rigline.readers.limits import MAX_SESSIONS
from rigline.readers.listed import EventLog, ListedRecording
from rigline.text.files import check_count

_DAY = 86_400
WHOLE_DAY = 23 * 3_600
"""A file's first and last rows are the animal's, and so lie some way from when it was switched on and off."""


def is_feeder(header: Header) -> bool:
    """Whether a recording is of the kind that `day_starts` applies to."""
    return header.fields.get("format") == "fed3"


def by_day(recording: FileRecording, profiles: Sequence[Profile]) -> list[FileRecording]:
    """A recording's days, if its profile has `day_starts`. Otherwise the recording itself."""
    if not isinstance(recording, ListedRecording) or not is_feeder(recording.header):
        return [recording]
    matching = [profile for profile in profiles if profile.matches(recording.header)]
    # Several projects' profiles may match one feeder. Which is its own matters only if they differ here.
    all_agree = len({profile.day_starts for profile in matching}) == 1
    profile = matching[0] if all_agree else match_profile(matching, recording.header)
    start = header_span(profile, recording.header)[0] if profile else None
    if profile is None or profile.day_starts is None or start is None:
        return [recording]
    return list(_days(recording, start.replace(tzinfo=None), profile.day_starts))


def _days(whole: ListedRecording, start: datetime, day_starts: time) -> Iterator[ListedRecording]:
    """Each day's times count from its own start. A day that the file covers only in part is cut off."""
    first = -((start - datetime.combine(start, day_starts)).total_seconds() % _DAY)
    last = float(whole.times.max(initial=0))
    count = int((last - first) // _DAY) + 1
    check_count(count, MAX_SESSIONS, "days", whole.source)
    fields = {name: text for name, text in whole.header.fields.items() if not name.startswith("start ")}
    for day, log in enumerate(_logs(whole, [first + _DAY * day for day in range(count + 1)])):
        since, until = max(first + day * _DAY, 0), min(first + (day + 1) * _DAY, last)
        is_part = until - since < WHOLE_DAY
        doubts = (f"The file covers {(until - since) / 3_600:.1f} h of this day.",) if is_part else ()
        header = replace(
            whole.header,
            start=start + timedelta(seconds=since),
            fields=fields,
            doubts=(*doubts, *whole.header.doubts),
        )
        yield ListedRecording(
            source=whole.source,
            place=f"day {day + 1}",
            header=header,
            log=log,
            ending="cut_off" if is_part else "finished",
            marks_end=day < count - 1,
            until=until - since,
        )


def _logs(whole: ListedRecording, edges: Sequence[float]) -> Iterator[EventLog]:
    """The events and values between each edge and the next, timed from the edge or from the first row."""
    order = np.argsort(whole.times, kind="stable")
    times, names = whole.times[order], np.array(list(whole.log.names), object)[whole.log.codes][order]
    rows = times.searchsorted(edges).tolist()
    prints = [bisect_left(whole.log.prints, edge, key=lambda each: each[0]) for edge in edges]
    for day, since in enumerate(max(edge, 0.0) for edge in edges[:-1]):
        log, own = EventLog(), slice(*rows[day : day + 2])
        log.add(0, DAY_BEGINS)
        log.extend((times[own] - since).tolist(), names[own].tolist())
        log.prints = [
            (at - since, values, follows)
            for at, values, follows in whole.log.prints[prints[day] : prints[day + 1]]
        ]
        yield log
