"""Counts what some recordings hold, before a profile has named any of it."""

import re
from collections import Counter
from collections.abc import Sequence

from rigline.errors import InputError
from rigline.events import SECOND, Events
from rigline.inspection.declarations import summarize_values
from rigline.inspection.findings import (
    EventCount,
    Task,
)
from rigline.inspection.ticks import Span, guess_tick
from rigline.profiles import Profile
from rigline.readers import FileRecording, Header
from rigline.readers.cell_numbers import read_number
from rigline.readers.medpc.ends import logs_its_end
from rigline.readers.medpc.recording import MedPcRecording

TRIAL_TICK = 0.001
"""Until the tick is known, files are decoded in one so small that any count of ticks fits a session."""
MICROSECONDS_A_UNIT = round(TRIAL_TICK * SECOND)
"""What one of the file's units becomes in the trial tick."""


def survey_events(recordings: Sequence[FileRecording], profile: Profile) -> Task:
    """The events and values of recordings as a profile decodes them, and the tick that they suggest."""
    decoded: list[tuple[FileRecording, Events]] = []
    problems = []
    for recording in recordings:
        try:
            decoded.append((recording, recording.decode(profile)))
        except InputError as error:
            problems.append(str(error))
    counts: Counter[str] = Counter()
    for _, events in decoded:
        counts.update(events.counts())
    spans = [_span(recording, events) for recording, events in decoded]
    # Only the later times tell, as an array that stops early may be on another clock.
    later = (events.times[events.times >= events.times.max(initial=0) / 5] for _, events in decoded)
    has_decimals = any((times % MICROSECONDS_A_UNIT).any() for times in later)
    needs_tick = decoded and "unit" not in recordings[0].header.fields
    return Task(
        programs=programs_of(recordings),
        events=[EventCount(name, counts[name]) for name in sorted(+counts, key=_listing_order)],
        values=summarize_values([events.values for _, events in decoded]),
        has_own_trials=any(events.values.trial_starts for _, events in decoded),
        tick=guess_tick(spans, has_decimals=has_decimals) if needs_tick else None,
        problems=problems,
    )


def _span(recording: FileRecording, events: Events) -> Span:
    """What a session shows of its unit of time, from events that were decoded in the trial tick."""
    last, duration = last_time(events, recording.header), header_seconds(recording.header)
    scalars = recording.scalars.values() if isinstance(recording, MedPcRecording) else ()
    return Span(
        last / MICROSECONDS_A_UNIT,
        duration,
        starts_late=bool(len(events) > 5 and events.times[0] > last / 2),
        logs_end=logs_its_end(events, 0),
        timed_to_end=bool(duration and any(0.95 * duration <= each <= duration for each in scalars)),
    )


def last_time(events: Events, header: Header) -> int:
    """How far the data themselves reach. A MED-PC session's `until` can come from its header."""
    from_header = header.fields.get("format", "").startswith("medpc")
    return int(events.times.max(initial=0)) if from_header else events.until


def header_seconds(header: Header) -> float | None:
    """Seconds from a header's start to its end, if it has both."""
    return (header.end - header.start).total_seconds() if header.start and header.end else None


def programs_of(recordings: Sequence[FileRecording]) -> list[str]:
    """The distinct programs that the headers name."""
    return sorted({recording.header.program for recording in recordings if recording.header.program})


def code_of(name: str) -> float | None:
    """The number in a raw name such as `code_7` or `C_code_7`."""
    found = re.fullmatch(r"(?:[A-Z]_)?code_(.+)", name)
    return read_number(found[1]) if found else None


def _listing_order(name: str) -> tuple[str, float, str]:
    """Codes in numerical order, array by array."""
    code = code_of(name)
    return ("" if code is None else name.partition("code_")[0]), code or 0, name
