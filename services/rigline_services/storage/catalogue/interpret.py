"""Reading a file or a live recording with the present profiles. It is pure, so it can run in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypedDict

import msgspec

from rigline.errors import RiglineError
from rigline.events import SECOND, Events
from rigline.events.header import Header
from rigline.events.packing import MAX_PACKED_EVENTS, digest_events, pack_events
from rigline.fingerprint import fingerprint
from rigline.paradigms import FALLBACK
from rigline.profiles import Profile
from rigline.profiles.claims import Claims
from rigline.readers import read_bytes
from rigline.readers.contract import FileRecording
from rigline.sessions.facts import RecordedEnding, Recording, recording_key
from rigline.sessions.placements import NOT_PLACED, Placement
from rigline.sessions.summaries import summarize, summarize_unread, with_profile_rules
from rigline.tables.names import factor_name
from rigline_services.platform.failures import FAILURES, explain
from rigline_services.platform.workers import WorkerDiedError
from rigline_services.read_models.events import PackedEvents
from rigline_services.storage.catalogue.rules import Rules
from rigline_services.storage.catalogue.sources import Source, StoredFile, StoredRun

LONGEST_NAME = 200
_GAPS_LISTED = 5
YEARS = range(1900, 2201)
_LONGEST = 100 * 365 * 86_400 * SECOND


class NoProfileError(RiglineError):
    """No profile is for the recording."""


class _Place(TypedDict):
    source: str
    gateway: str
    position: int
    zone: str


@dataclass
class ReadRecording:
    """One recording: its summary for the library, and what only storage keeps of it."""

    summary: Recording
    stream_id: int
    header: Header
    lacks_profile: bool = False
    profile_id: int | None = None
    reading: str | None = None
    """A fingerprint of its events, once they are all there."""
    packed: PackedEvents | None = None
    """A file recording's events, or a live recording's once they match its digest."""
    time_limit: float | None = None
    counts: dict[str, int] = field(default_factory=dict)
    arrived_for: str | None = None
    line_factors: Mapping[str, str] | None = None

    @property
    def project(self) -> str | None:
        """Its project, or None if nothing says so and it is only filed under the default."""
        return self.summary.project if self.arrived_for or self.profile_id else None

    def as_recorded(self) -> Recording:
        """Return the summary with the animal that the header names, where no profile has given one."""
        return msgspec.structs.replace(self.summary, subject=self.summary.subject or self.header.subject)

    def place(self, placement: Placement) -> None:
        """Give it the project that it arrived for, and those of its line's factors that it does not state."""
        if placement.arrived_for:
            self.arrived_for = placement.arrived_for
            self.amend(project=placement.arrived_for)
        self.line_factors = placement.line_factors
        if self.line_factors and self.profile_id:
            listed = {factor_name(name): level for name, level in self.line_factors.items()}
            stated = {factor_name(name) for name in self.summary.factors}
            self.amend(
                factors={name: listed[name] for name in listed if name not in stated} | self.summary.factors
            )

    def amend(self, **values: object) -> None:
        """Change fields of the summary."""
        self.summary = msgspec.structs.replace(self.summary, **values)


@dataclass(frozen=True)
class ReadSource:
    """A source's recordings, or the reason why it has none."""

    source: Source
    recordings: Sequence[ReadRecording] = ()
    reader: str | None = None
    problem: str | None = None


def interpret_all(sources: Sequence[Source], rules: Rules) -> list[ReadSource]:
    """Read each source. A failure is kept as the problem of the file or recording that caused it."""
    return [_interpret(source, rules) for source in sources]


def given_up(source: Source, error: BaseException) -> ReadSource:
    """List a source with the reason why it was not read, and with nothing that it says of itself."""
    if isinstance(source, StoredFile):
        return ReadSource(source.without_content(), problem=_explain(error, source.manifest.name))
    read = _unread_run(source)
    read.amend(problem=_explain(error, read.summary.source))
    return ReadSource(source.without_content(), [read])


def reading_key(packed: PackedEvents) -> str:
    """Return the key under which a file recording's events are stored."""
    return fingerprint(*packed)


def _interpret(source: Source, rules: Rules) -> ReadSource:
    if isinstance(source, StoredRun):
        return ReadSource(source.without_content(), [_from_run(source, rules)])
    try:
        profiles = [version.profile for version in rules.profiles]
        reader, recordings = read_bytes(source.content(), source.manifest.name, profiles)
        read = [_from_file(source, position, each, rules) for position, each in enumerate(recordings)]
    except FAILURES as error:
        return given_up(source, error)
    return ReadSource(source.without_content(), read, reader.name)


def _explain(error: BaseException, source: str) -> str:
    names_source = isinstance(error, RiglineError) and not isinstance(error, WorkerDiedError)
    return str(error) if names_source else f"{source}: {explain(error, f'Reading {source}')}"


def _from_file(file: StoredFile, position: int, recording: FileRecording, rules: Rules) -> ReadRecording:
    name, gateway = file.manifest.name, file.manifest.gateway
    key = recording_key(gateway, name, recording.id)
    placement = rules.placements.get(key, NOT_PLACED)
    corrected = (rules.programs.get(each) for each in (key, recording.lineage))
    header = replace(recording.header, program=next(filter(None, corrected), recording.header.program))
    version, place = None, _Place(source=name, gateway=gateway, position=position, zone=rules.zone)
    try:
        if (version := rules.match(header, None, placement)) is None:
            what = f"the program {header.program!r}" if header.program else "it"
            # The broken profiles may be other projects', so one that has a project is not told of them.
            broken = () if placement.arrived_for else rules.broken
            raise NoProfileError(" ".join([f"No profile matches {what}.", *broken]))
        profile = version.profile.in_zone(rules.zone)
        raw = recording.decode(profile)
        named = _named(profile, raw, profile.claims(recording.header, name))
        read = ReadRecording(summarize(recording, profile, raw, named=named, **place), file.stream_id, header)
        read.packed, read.counts = PackedEvents(pack_events(raw), len(raw), raw.until), named.counts()
        read.reading = reading_key(read.packed)
    except FAILURES as error:
        summary = summarize_unread(
            recording, version.profile if version else Profile(), _explain(error, name), **place
        )
        read = ReadRecording(summary, file.stream_id, header, lacks_profile=isinstance(error, NoProfileError))
        if version is None:  # Without a profile its project is unknown, so it must make no animal.
            read.amend(subject=None, factors={})
    read.profile_id = version.id if version else None
    read.amend(program=header.program)
    read.place(placement)
    return _within_limits(read)


def _unread_run(run: StoredRun) -> ReadRecording:
    opening = run.opening
    summary = Recording(
        key=recording_key(opening.gateway, None, opening.stream),
        source=f"{opening.gateway}: {opening.rig} ({opening.driver})",
        gateway=opening.gateway,
        rig=opening.rig,
    )
    return ReadRecording(summary=summary, stream_id=run.stream_id, header=Header(rig=opening.rig))


def _from_run(run: StoredRun, rules: Rules) -> ReadRecording:
    opening, read = run.opening, _unread_run(run)
    start = datetime.fromisoformat(opening.start)
    program = rules.programs.get(read.summary.key, opening.protocol)
    read.header = Header(subject=opening.subject, program=program, rig=opening.rig, start=start)
    read.time_limit, placement = opening.time_limit, rules.placements.get(read.summary.key, NOT_PLACED)
    read.amend(program=program, paradigm=opening.paradigm or FALLBACK, by_day=opening.by_day)
    try:
        raw = run.raw_events()
        ending, remarks = _check_run(run, raw, read)
        claims = Claims(subject=opening.subject, start=start, phase=opening.phase, factors=opening.factors)
        read.amend(**vars(claims))
        profile = Profile()
        if version := rules.match(read.header, opening.paradigm, placement):
            profile, read.profile_id = version.profile.in_zone(rules.zone), version.id
            read.amend(project=profile.project, paradigm=profile.paradigm or read.summary.paradigm)
            claims = _with_profile(claims, profile.claims(read.header, ""))
            read.amend(**vars(claims))
        read.counts = _named(profile, raw, claims).counts()
        read.amend(
            ending=ending,
            remarks=tuple(remarks),
            duration=raw.until / SECOND,
            events=len(raw),
            values=raw.values.count() if profile.uses_values else 0,
            factors={**claims.factors, **profile.variable_levels(raw)},
        )
        read.summary = with_profile_rules(read.summary, profile)
    except FAILURES as error:
        read.amend(problem=_explain(error, read.summary.source))
    read.place(placement)
    return _within_limits(read)


def _check_run(run: StoredRun, raw: Events, read: ReadRecording) -> tuple[RecordedEnding, list[str]]:
    """Compare a live recording's events with its closing record, and return its ending and remarks."""
    remarks = [
        f"gap from {gap.start / SECOND:.3f} to {gap.end / SECOND:.3f} s: {gap.reason}"
        for gap in run.gaps[:_GAPS_LISTED]
    ]
    if len(run.gaps) > _GAPS_LISTED:
        remarks.append(f"{len(run.gaps)} gaps in all")
    if (closing := run.closing) is None:
        return "running", remarks
    digest = digest_events(raw)
    read.reading = fingerprint(len(raw), raw.until, digest)
    if not run.whole or (closing.count, closing.digest) != (len(raw), digest):
        return "gap", [
            *remarks,
            f"{len(raw):,} of {closing.count:,} events are stored, and the digest differs",
        ]
    if len(raw) <= MAX_PACKED_EVENTS:
        read.packed = PackedEvents(pack_events(raw), len(raw), raw.until)
    return "gap" if run.gaps and closing.ending == "finished" else closing.ending, remarks


def _with_profile(stated: Claims, profiled: Claims) -> Claims:
    """The profile may respell the animal and fill in the rest, but what the run sheet says stands."""
    return replace(
        stated,
        subject=profiled.subject or stated.subject,
        phase=stated.phase or profiled.phase,
        factors={**profiled.factors, **stated.factors},
    )


def _named(profile: Profile, raw: Events, claims: Claims) -> Events:
    if raw.until > _LONGEST:
        raise RiglineError("The recording lasts for over 100 years, so its times cannot be right.")
    return profile.name_events(raw, claims)


def _within_limits(read: ReadRecording) -> ReadRecording:
    """A name too long for an index, or a date near the calendar's ends, would fail in every service."""
    summary = read.summary
    if len(summary.subject or "") > LONGEST_NAME:
        problem = f"{summary.source}: the animal's name is over {LONGEST_NAME} characters long."
        read.amend(subject=None, problem=problem)
    if summary.start and summary.start.year not in YEARS:
        problem = f"{summary.source}: the start is in the year {summary.start.year}, not in 1900 to 2200."
        read.amend(start=None, end=None, other_start=None, problem=problem)
    return read
