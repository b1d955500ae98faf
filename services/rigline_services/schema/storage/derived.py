"""What follows from the facts: animals, cohorts, sessions and questions. `rigline.sessions` decides it."""

from sqlalchemy import (
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    UniqueConstraint,
)

from rigline_services.schema.columns import METADATA, Moment, Text, serial_id
from rigline_services.schema.masked import Details, Factors, Named, Prose, Withheld

subjects = Table(
    "subjects",
    METADATA,
    serial_id(),
    Column("project", Text, nullable=False),
    Column("name", Named, nullable=False),
    Column("factors", Factors, nullable=False, doc="What people have stated."),
    Column("key", Text, index=True, doc="The `Animal.key`. Null if only weights or stages name it."),
    Column("animal", Details(none_as_null=True), doc="A `rigline.sessions.results.Animal`."),
    UniqueConstraint("name", "project"),
)

cohort_members = Table(
    "cohort_members",
    METADATA,
    Column("subject_id", ForeignKey("subjects.id"), primary_key=True),
    Column("cohort", Named, primary_key=True, index=True),
)

sessions = Table(
    "sessions",
    METADATA,
    serial_id(),
    Column("recording_key", Text, nullable=False, doc="Its first part."),
    Column("subject_id", ForeignKey("subjects.id"), index=True),
    Column("project", Text, nullable=False),
    Column("paradigm", Text, nullable=False),
    Column("task", Text, doc="The name of its declared task."),
    Column("program", Text),
    Column("rig", Text),
    Column("gateway", Text, nullable=False),
    Column("source", Withheld, nullable=False),
    Column("start", Text, doc="Local time with its offset, in ISO 8601."),
    Column("day", Integer, doc="The day that the data or a person state."),
    Column("phase", Text),
    Column("factors", Factors, nullable=False, doc="With its animal's."),
    Column("duration", Float, nullable=False),
    Column("events", Integer, nullable=False),
    Column("own_status", Text, nullable=False, doc="As `status`, but `unread` or `running` if a part is."),
    Column("number", Integer),
    Column("status", Text, nullable=False, index=True),
    Column("note", Prose),
    Column("inputs", Text, nullable=False, doc="A fingerprint of all that its measures depend on."),
    Index("sessions_by_project", "project"),
    Index("sessions_by_paradigm", "paradigm", "project"),
    Index("sessions_by_start", "start"),
)

# These are wide and seldom read, so they are kept out of `sessions`, which lists scan.
session_results = Table(
    "session_results",
    METADATA,
    Column("session_id", Integer, primary_key=True, autoincrement=False),
    Column("key", Text, nullable=False, index=True),
    Column("session", Details, nullable=False, doc="A `rigline.sessions.results.Session`."),
)

questions = Table(
    "questions",
    METADATA,
    Column("id", Text, primary_key=True, doc="A fingerprint of its key, which can stand in an address."),
    Column("question", Details, nullable=False, doc="A `rigline.sessions.results.Question`."),
    Column("project", Text),
)

# The working memory of `rigline.sessions.incremental`, with which one more fact costs little.
derivation_cache = Table(
    "derivation_cache",
    METADATA,
    Column("scope", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

# It has at most one row.
derivation_state = Table(
    "derivation_state",
    METADATA,
    serial_id(),
    Column("version", Integer, nullable=False, doc="Of the rules by which everything was derived."),
    Column("due_at", Moment, doc="When time alone will next change something."),
)

# The tables below record what derivation has done, so that it can be undone or shown. None is ever rebuilt.

subject_ids = Table(
    "subject_ids",
    METADATA,
    serial_id(),
    Column("project", Text, nullable=False),
    Column("name", Text, nullable=False, index=True, doc="Of the animal to which the id was first given."),
    Column("key", Text, index=True),
)

# Weighings, life events and stage moves that followed their animal into another, when the two were merged.
moved_records = Table(
    "moved_records",
    METADATA,
    Column("table_name", Text, primary_key=True),
    Column("record_id", Integer, primary_key=True, autoincrement=False),
    Column("entered_for", Integer, nullable=False, index=True),
)

# Runs refer to sessions by `inputs`, which version 0.1.0 made otherwise. Unchanged content keeps that value.
former_inputs = Table(
    "former_inputs",
    METADATA,
    Column("session_id", Integer, primary_key=True, autoincrement=False),
    Column("content", Text, nullable=False),
    Column("inputs", Text, nullable=False),
)

upgrade_changes = Table(
    "upgrade_changes",
    METADATA,
    serial_id(),
    Column("at", Moment, nullable=False),
    Column("session_id", Integer),
    Column("subject_id", Integer),
    Column("text", Withheld, nullable=False),
    Column("before", Details(none_as_null=True)),
    Column("after", Details(none_as_null=True)),
)
