"""From a file's recording and its profile to the summary that sessions are derived from."""

import re
import zlib
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
from msgspec.structs import replace

from rigline.errors import RiglineError
from rigline.events import SECOND, Events
from rigline.profiles import Profile
from rigline.profiles.claims import header_span, localize
from rigline.profiles.tasks import DECLARED, task_name
from rigline.readers.contract import FileRecording
from rigline.readers.days import is_feeder
from rigline.sessions.facts import ANY_TASK, RecordedEnding, Recording, recording_key
from rigline.sessions.runs import SAMPLE_SIZE
from rigline.sessions.statements import Change

_RESPONSE = re.compile(
    r"lick|press|poke|respon|choice|entry|entries|magazine_(?:in|out)|lever$|port\d+(?:in|out)"
)
_PROGRAMMED = re.compile(
    r"cue|trial|state_|reward|light|tone|stim|start|end$|session|sync|^manual$|tup$|correct_side"
)
_IRREGULAR = 10
"""Events of unknown meaning are taken for responses if they come at this many different intervals."""
_FINE = 8
_LOOKED_AT = 1_000
_RESTART_RESETS = ("progressive-ratio",)
_TIMED_TESTS = ("open-field", "light-dark")


def summarize(
    recording: FileRecording,
    profile: Profile,
    raw: Events,
    *,
    source: str,
    position: int,
    gateway: str = "",
    zone: ZoneInfo | str | None = None,
    named: Events | None = None,
    paradigm: str | None = None,
) -> Recording:
    """The summary of a recording whose events, from `recording.decode(profile)`, are `raw`.

    `source` is the file's path, and `position` the recording's place in it. `zone` is that of a clock whose
    profile names none. Pass `named` if the events are already named, to save doing it again, and
    `paradigm` if they are scored as another than the profile's.
    """
    profile, header = profile.in_zone(zone), recording.header
    named = profile.name_events(raw, profile.claims(header, source)) if named is None else named
    since_save = recording.seconds_since_save
    responded, sample = _responses(named, profile)
    paradigm = paradigm or profile.paradigm or ANY_TASK
    found = _from_header(recording, profile, source, position, gateway, paradigm)
    duration = profile.length(header, raw) if since_save is None else max(since_save, raw.until / SECOND)
    test_length = profile.task.get("duration")
    # A track ends a frame before its video does.
    covers_test = isinstance(test_length, int | float) and duration + 1 >= test_length
    return replace(
        found,
        factors={**found.factors, **profile.variable_levels(raw)},
        values=raw.values.count() if profile.uses_values else 0,
        duration=duration,
        may_miss_test=paradigm in _TIMED_TESTS and not covers_test,
        events=len(raw),
        responded=responded,
        sample=sample,
        doubt=recording.sign_of_cut(profile),
        remarks=tuple(
            remark.rstrip(".")
            for remark in profile.remarks(header, raw, rates=paradigm == ANY_TASK)
            + recording.remarks(profile)
        ),
    )


def summarize_unread(
    recording: FileRecording,
    profile: Profile,
    problem: str,
    *,
    source: str,
    position: int,
    gateway: str = "",
    zone: ZoneInfo | str | None = None,
    paradigm: str | None = None,
) -> Recording:
    """The summary of a recording that could not be read, with as much as its header tells."""
    try:
        found = _from_header(recording, profile.in_zone(zone), source, position, gateway, paradigm)
    except RiglineError:
        key = recording_key(gateway, source, recording.id)
        found = Recording(key=key, source=source, gateway=gateway, position=position, project=profile.project)
        found = replace(found, subject=recording.header.subject, program=recording.header.program)
    return replace(found, problem=problem)


def with_profile_rules(recording: Recording, profile: Profile) -> Recording:
    """A summary with what its profile and its paradigm say about it. A live recording needs only this."""
    declaration = profile.task if profile.paradigm in (None, DECLARED) else {}
    return replace(
        recording,
        task=task_name(declaration) if recording.paradigm == DECLARED else None,
        min_duration=profile.min_duration,
        restart_resets=recording.paradigm in _RESTART_RESETS,
        corrected=_corrected(profile, recording.label, recording.subject),
    )


def _from_header(
    recording: FileRecording, profile: Profile, source: str, position: int, gateway: str, paradigm: str | None
) -> Recording:
    header = recording.header
    claims = profile.claims(header, source)
    day_first = None if profile.date_order or profile.start else recording.start_if_day_first
    ending: RecordedEnding = recording.ending
    if ending == "finished":
        ending = "closed" if recording.marks_end else "unmarked"
    found = Recording(
        key=recording_key(gateway, source, recording.id),
        source=source,
        gateway=gateway,
        position=position,
        project=profile.project,
        paradigm=paradigm or profile.paradigm or ANY_TASK,
        program=header.program,
        rig=header.rig,
        subject=claims.subject,
        start=_with_offset(claims.start),
        end=_with_offset(header_span(profile, header)[1]),
        other_start=_with_offset(day_first and localize(profile, day_first)),
        day=claims.day,
        feeder_day=_feeder_day(claims.start, profile.day_starts) if is_feeder(header) else None,
        phase=claims.phase,
        factors=dict(claims.factors),
        ending=ending,
        data=recording.data_id,
        lineage=recording.lineage,
        openings=recording.openings,
        variables=recording.variables,
        open_ended=recording.open_ended,
    )
    return with_profile_rules(found, profile)


def _feeder_day(start: datetime | None, day_starts: time | None) -> date | None:
    if start is None or day_starts is None:
        return None
    return start.date() - timedelta(days=start.time() < day_starts)


def _with_offset(moment: datetime | None) -> datetime | None:
    """A zone's name does not survive being stored, so a summary has only the offset."""
    offset = moment.utcoffset() if moment else None
    return moment.replace(tzinfo=timezone(offset)) if moment and offset is not None else moment


def _corrected(profile: Profile, label: str, subject: str | None) -> Change | None:
    """An alias of a name to itself says that the name is right as it is."""
    change = None
    if given := profile.corrections.get(label):
        start = _with_offset(given.start and localize(profile, given.start))
        change = Change(**given.model_dump(exclude={"start"}), start=start)
    if subject and profile.aliases.get(subject) == subject:
        change = replace(change or Change(), settled=(*(change.settled if change else ()), "near_name"))
    return change


def _responses(named: Events, profile: Profile) -> tuple[bool | None, tuple[int, ...]]:
    """Whether the animal responded, and a sample of its responses."""
    kinds = [_is_response(name) for name in named.names]
    if not any(kinds) and not any(map(_is_response, profile.event_names)):
        unknown = named.take(np.array([kind is None for kind in kinds], bool)[named.codes])
        irregular = len(np.unique(np.diff(unknown.times[:_LOOKED_AT]))) >= _IRREGULAR
        return (irregular or None) if len(unknown) else False, _sample(unknown) if irregular else ()
    responses = named.take(np.array([bool(kind) for kind in kinds], bool)[named.codes])
    return len(responses) > 0, _sample(responses)


@lru_cache(4096)
def _is_response(name: str) -> bool | None:
    """None if the name does not tell."""
    event = name.partition(":")[0].lower()
    if _PROGRAMMED.match(event):
        return False
    return True if _RESPONSE.search(event) else False if _PROGRAMMED.search(event) else None


def _sample(events: Events) -> tuple[int, ...]:
    """The smallest checksums are a random sample, but the same one wherever the same events occur.

    Events on a coarse grid of times give none, as two sessions can share most of those by chance.
    """
    steps = np.diff(events.times[:_LOOKED_AT])
    if not len(steps) or steps.sum() < _FINE * len(steps) * np.gcd.reduce(steps):
        return ()
    names = np.array([zlib.crc32(name.encode()) for name in events.names], np.uint64)
    mixed = (events.times.astype(np.uint64) + names[events.codes]) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(32)
    if len(mixed) > SAMPLE_SIZE:
        mixed = np.partition(mixed, SAMPLE_SIZE)[:SAMPLE_SIZE]
    return tuple(sorted(set(mixed.tolist())))
