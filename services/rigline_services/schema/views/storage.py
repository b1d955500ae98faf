"""What other services may read of storage's tables."""

from sqlalchemy import and_, select

from rigline_services.schema.storage import (
    catalogue,
    derived,
    husbandry,
    log,
    people,
    projects,
    recovery,
    run_sheets,
)
from rigline_services.schema.views.defining import view

_session, _recording, _subject = derived.sessions.c, catalogue.recordings.c, derived.subjects.c
_token, _user = people.tokens.c, people.users.c

tokens = view(
    "tokens",
    select(_token.hash, _token.kind, _token.expires, _user.name, _user.role, _user.roles, _user.rig)
    .join(people.users)
    .where(_token.revoked_at.is_(None), _token.suspended_at.is_(None), _user.active),
)
corrections = view("corrections", select(people.corrections))
amendments = view("amendments", select(people.amendments))
project_versions = view("project_versions", select(projects.project_versions))
TELLING_NAME = projects.TELLING_NAME
blinded_levels = view("blinded_levels", select(projects.blinded_levels))
profiles = view(
    "profiles", select(*people.profiles.c["id", "name", "version", "text", "project", "actor", "at"])
)
subjects = view("subjects", select(*_subject["id", "project", "name", "factors"]))
cohort_members = view("cohort_members", select(derived.cohort_members))
streams = view(
    "streams", select(*log.streams.c["id", "name", "gateway", "contiguous", "events", "received_at"])
)
batches = view(
    "batches", select(*log.records.c["stream_id", "sequence", "body"]).where(log.records.c.is_batch)
)
compacted = view("compacted", select(log.compacted))
readings = view("readings", select(catalogue.readings))
gateways = view("gateways", select(log.gateways))
rollbacks = view("rollbacks", select(recovery.rollbacks))
_shortfall = recovery.shortfalls.c
missing_streams = view(
    "missing_streams",
    select(*_shortfall["stream", "gateway", "delivered_at", "in_spool"])
    .outerjoin(log.streams, log.streams.c.name == _shortfall.stream)
    .where(
        ~_shortfall.written_off, log.streams.c.id.is_(None) | (log.streams.c.contiguous < _shortfall.last)
    ),
)
run_sheet_lines = view("run_sheet_lines", select(run_sheets.run_sheet_lines))
_amendment = people.amendments.c
_vouched = (
    select(_amendment.session_id)
    .join(people.corrections)
    .where(_amendment.session_id == _session.id, people.corrections.c.undone_at.is_(None))
    .where(_amendment.changes["subject"].as_string().is_not(None))
)
recorded_runs = view(
    "recorded_runs",
    select(
        *_session["id", "start", "duration", "status", "project", "paradigm", "program", "factors"],
        *_recording["gateway", "position", "header", "claims"],
        _recording.id.label("recording_id"),
        _subject.name.label("subject"),
        _subject.animal,
        _vouched.exists().label("vouched"),
    ).select_from(
        derived.sessions.join(catalogue.recordings, _recording.session_id == _session.id).outerjoin(
            derived.subjects
        )
    ),
)


SESSION_COLUMNS = (
    _session.id,
    _subject.name.label("subject"),
    _session.number.label("session"),
    *_session["subject_id", "project", "paradigm", "start", "rig", "gateway", "program", "phase", "source"],
    *_session["task", "factors", "inputs", "duration", "events"],
)
SESSIONS_WITH_SUBJECTS = derived.sessions.outerjoin(derived.subjects)

sessions = view(
    "sessions",
    select(
        *SESSION_COLUMNS,
        *_session["status", "note", "own_status", "day"],
        _recording.id.label("recording_id"),
        *_recording["stream_id", "position", "reading", "profile_id", "time_limit"],
    ).select_from(
        SESSIONS_WITH_SUBJECTS.join(catalogue.recordings, _recording["key"] == _session.recording_key)
    ),
)

_part = _recording["session_id", "part", "stream_id", "position", "reading", "profile_id"]
session_parts = view("session_parts", select(*_part).where(_recording.part.is_not(None)))
live_records = view(
    "live_records",
    select(*_recording["session_id", "part"], *log.records.c["sequence", "body"])
    .join_from(catalogue.recordings, log.records, log.records.c.stream_id == _recording.stream_id)
    .where(_recording.position.is_(None), _recording.part.is_not(None), ~log.records.c.is_batch),
)

files = view(
    "files", select(*catalogue.files.c["id", "name", "gateway", "received_at", "status", "reason", "project"])
)
set_aside = view("set_aside", select(*log.set_aside.c["digest", "at", "stream", "reason"]))
event_counts = view(
    "event_counts", select(_recording.session_id.label("id"), _recording.counts).where(_recording.part == 0)
)
part_counts = view(
    "part_counts", select(*_recording["session_id", "counts"]).where(_recording.part.is_not(None))
)

_named = _subject.name.label("subject"), _subject.project
weighings = view(
    "weighings", select(*_named, husbandry.weighings).join_from(husbandry.weighings, derived.subjects)
)
life_events = view(
    "life_events", select(*_named, husbandry.life_events).join_from(husbandry.life_events, derived.subjects)
)
thresholds = view("thresholds", select(husbandry.thresholds))

_move, _stage = husbandry.stage_moves.c, husbandry.stages.c
_in_its_project = (_stage.project == _subject.project) | (_stage.project == husbandry.SHARED_PLAN)
MOVES = (
    select(_move.subject_id, *_named, *_move["plan", "stage", "since"], *_stage["next_stage", "protocols"])
    .join_from(husbandry.stage_moves, derived.subjects)
    .join(husbandry.stages, and_(_stage.plan == _move.plan, _stage.name == _move.stage, _in_its_project))
)
animal_stages = view("animal_stages", MOVES.add_columns(_move.at).where(_move.until.is_(None)))
stage_moves = view("stage_moves", MOVES.add_columns(_move.id, _move.until, _stage.definition))
