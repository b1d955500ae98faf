"""Scoring one stored session with a profile that is not saved. It is pure, so it can run in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import JsonValue

from rigline.analysis.profile_set import settings_of
from rigline.errors import InputError, RiglineError
from rigline.events import SECOND, Events
from rigline.events.header import Header
from rigline.paradigms import FALLBACK, PARADIGMS
from rigline.paradigms.measuring import measure_events
from rigline.profiles import Profile, parse_profile
from rigline.profiles.claims import Claims
from rigline.profiles.lines import line_of
from rigline.readers import read_bytes
from rigline.sessions.parts import join_parts
from rigline_services.storage.catalogue.sources import Source, StoredFile

MOST_CHARACTERS = 100_000
MOST_TRIALS = 1000
MOST_NAMES = 100
MOST_TIMES = 2000
"""For each name on the timeline."""
_DRAFT = "the profile"


@dataclass(frozen=True)
class SessionPart:
    """One of the session's recordings. `position` is its place in a file, and `header` is as corrected."""

    source: Source
    position: int | None
    header: Header


@dataclass(slots=True)
class Remark:
    """A message about the text, with its `key` and its `line` from 1 where those can be found."""

    message: str
    key: str | None = None
    line: int | None = None


@dataclass(slots=True)
class TimelineRow:
    """An event's `count`, and its `times` in seconds: all of them, or 2,000 taken evenly from among them."""

    name: str
    count: int
    times: list[float]


@dataclass(slots=True)
class Tryout:
    """What a profile makes of a session. With a `problem`, it holds as much as could be worked out."""

    problem: Remark | None = None
    warnings: list[Remark] = field(default_factory=list)
    duration: float | None = None
    timeline: list[TimelineRow] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    """The names of the values that the rig gave."""
    trial_count: int = 0
    trials: list[dict[str, JsonValue]] = field(default_factory=list)
    measures: dict[str, JsonValue] = field(default_factory=dict)


def try_profile(text: str, parts: Sequence[SessionPart], claims: Claims, zone: str) -> Tryout:
    """Read the session's recordings again with the profile in `text`, and score and measure them."""
    tryout = Tryout()
    try:
        profile = parse_profile(text, _DRAFT).in_zone(zone)
        if not profile.matches(parts[0].header):
            unmatched = "As its program, rig, format and dates stand, this profile is not for this session."
            tryout.warnings.append(Remark(unmatched, "program", line_of(text, "", "program")))
        events = join_parts([_named_events(part, profile, claims) for part in parts])
        tryout.duration, tryout.timeline = events.until / SECOND, _timeline(events)
        tryout.values = sorted(events.values.names())[:MOST_NAMES]
        if (names := len(events.counts())) > MOST_NAMES:
            tryout.warnings.append(
                Remark(f"The timeline has the {MOST_NAMES} commonest of {names:,} events.")
            )
        _score(tryout, text, profile, events)
    except RiglineError as error:
        message, key = str(error), None
        if isinstance(error, InputError) and error.source == _DRAFT:
            message, key = error.cause, error.place
        tryout.problem = Remark(message, key, line_of(text, message, key))
    return tryout


def _named_events(part: SessionPart, profile: Profile, stored: Claims) -> Events:
    """The animal and its factors stay as they are known, and the profile adds any factor of its own."""
    if isinstance(part.source, StoredFile):
        name = part.source.manifest.name
        recordings = read_bytes(part.source.content(), name, [profile])[1]
        # A draft with another `day_starts` can find fewer days in the file.
        raw = recordings[min(part.position or 0, len(recordings) - 1)].decode(profile)
    else:
        name, raw = "", part.source.raw_events()
    own = profile.claims(part.header, name)
    claims = replace(
        stored,
        subject=stored.subject or own.subject,
        phase=stored.phase or own.phase,
        factors={**own.factors, **stored.factors},
    )
    return profile.name_events(raw, claims)


def _timeline(events: Events) -> list[TimelineRow]:
    counts, rows = events.counts(), []
    for name in sorted(sorted(counts, key=counts.__getitem__, reverse=True)[:MOST_NAMES]):
        times = events.times_among([name])
        kept = np.linspace(0, len(times) - 1, min(len(times), MOST_TIMES)).round().astype(int)
        rows.append(TimelineRow(name, len(times), (times[kept] / SECOND).tolist()))
    return rows


def _score(tryout: Tryout, text: str, profile: Profile, events: Events) -> None:
    paradigm = PARADIGMS.get(profile.paradigm or FALLBACK)
    settings = settings_of(paradigm, profile, {})
    tables = measure_events(paradigm, [events], settings)
    tryout.measures = tables["sessions"].drop("session").fill_nan(None).row(0, named=True)
    if warning := tryout.measures.pop("warning", None):
        tryout.warnings.append(Remark(str(warning), line=line_of(text, str(warning))))
    if "trials" in tables:
        tryout.trial_count = len(tables["trials"])
        tryout.trials = tables["trials"].drop("session").head(MOST_TRIALS).fill_nan(None).to_dicts()
