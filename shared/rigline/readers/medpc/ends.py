"""Where a MED-PC session ends. Its header has a start and an end, but its arrays need not reach that far."""

import re
from typing import TYPE_CHECKING

import numpy as np

from rigline.events import SECOND, Events
from rigline.profiles.claims import header_span

if TYPE_CHECKING:
    from rigline.profiles import Profile
    from rigline.readers.medpc.recording import MedPcRecording

_MAY_MARK_END = re.compile(r"code_|(?<![a-z])(?:end|stop|finish)", re.IGNORECASE)
_FULL_SHARE = 0.95
_LEFT_ON_SECONDS = 6 * 3_600
_SILENT_SHARE, _SILENT_SECONDS = 0.1, 60


def session_seconds(session: "MedPcRecording", profile: "Profile", events: Events, stated: float) -> float:
    """How long the session ran, or 0 if its last event tells that. `stated` is the profile's duration."""
    span, last = _header_seconds(session, profile), events.until / SECOND
    if stated:
        stopped_early = span is not None and last <= span < min(
            _FULL_SHARE * stated, stated - _SILENT_SECONDS
        )
        return span if span and stopped_early else stated
    # With `interval`, times are only the trials' places, and have nothing to do with the header's clock.
    nominal = any(getattr(layout, "interval", None) for layout in profile.arrays)
    if span is None or nominal or logs_its_end(events, span):
        return 0.0
    saved_much_later = span > _LEFT_ON_SECONDS and last < span / 2
    return 0.0 if saved_much_later else span


def early_silence(session: "MedPcRecording", profile: "Profile", events: Events) -> str | None:
    """Evidence that the array which holds these events, and with which the file stops, has lost its end."""
    span, last = _header_seconds(session, profile), events.until / SECOND
    if span is None or not len(events) or logs_its_end(events, span):
        return None
    longest_pause = float(np.diff(events.times, prepend=0).max()) / SECOND
    if span - last < max(_SILENT_SHARE * span, _SILENT_SECONDS, 2 * longest_pause):
        return None
    return (
        f"The file stops in a list of events at {last:,.0f} s, but its header says that it ran {span:,.0f} s."
    )


def _header_seconds(session: "MedPcRecording", profile: "Profile") -> float | None:
    start, end = header_span(profile, session.header)
    if not (start and end) or session.seconds_since_save is not None:
        return None
    return seconds if (seconds := end.timestamp() - start.timestamp()) > 0 else None


def logs_its_end(events: Events, span: float) -> bool:
    """Whether the record closes, late in the session, with a code that it uses for nothing else."""
    if not len(events) or events.times[-1] < span * SECOND / 2:
        return False
    closing = set(events.codes[events.times >= events.times[-1] - SECOND].tolist())
    uses = np.bincount(events.codes)
    return any(uses[code] == 1 and _MAY_MARK_END.search(events.names[code]) for code in closing)
