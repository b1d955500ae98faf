"""What people have stated or decided. None of it is ever rebuilt."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, Table, UniqueConstraint

from rigline_services.schema.columns import METADATA, Moment, Text, serial_id
from rigline_services.schema.masked import Details, Named, Prose, Withheld

profiles = Table(
    "profiles",
    METADATA,
    serial_id(),
    Column("name", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("text", Withheld, doc="Null for the version that retires the profile."),
    Column("problem", Prose),
    Column("from_folder", Boolean, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("project", Text),
    Column("confined", Boolean, doc="Whether its author had no say in other projects."),
    UniqueConstraint("name", "version"),
)

corrections = Table(
    "corrections",
    METADATA,
    serial_id(),
    Column("kind", Text, nullable=False),
    Column("reason", Prose, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("undone_by", Text),
    Column("undone_at", Moment),
    Column("project", Text, doc="Null if it is about animals of several."),
)

# What a correction says, in the library's terms. Those of a correction that is undone are not in force.
statements = Table(
    "statements",
    METADATA,
    serial_id(),
    Column("correction_id", ForeignKey("corrections.id"), nullable=False, index=True),
    Column("statement", JSON, nullable=False, doc="A `rigline.sessions.statements.Statement`."),
)

# A corrected program chooses the profile, so it is applied when a recording is read.
stated_programs = Table(
    "stated_programs",
    METADATA,
    Column("correction_id", ForeignKey("corrections.id"), primary_key=True),
    Column("recording_key", Text, primary_key=True),
    Column("lineage", Text, doc="Set if it has a start, so that later saves of the run are read alike."),
    Column("program", Text, nullable=False),
)

# What a correction was made to, as lists show it. The session or animal may since have gone.
amendments = Table(
    "amendments",
    METADATA,
    Column("correction_id", ForeignKey("corrections.id"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("session_id", Integer, index=True),
    Column("subject_id", Integer, index=True),
    Column("subject", Named, doc="The animal's name at the time."),
    Column("changes", Details, nullable=False),
)

users = Table(
    "users",
    METADATA,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False, doc="The role in all projects, or '' for none."),
    Column("rig", Text),
    Column("active", Boolean, nullable=False),
    Column("roles", JSON(none_as_null=True), doc="A role in each of some projects."),
)

tokens = Table(
    "tokens",
    METADATA,
    serial_id(),
    Column("hash", Text, nullable=False, unique=True),
    Column("owner", ForeignKey("users.name"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("label", Text),
    Column("created_at", Moment, nullable=False),
    Column("expires", Moment),
    Column("revoked_at", Moment),
    Column("suspended_at", Moment, doc="Set by a restore, until an admin reinstates the token."),
    Column("made_with", Integer, doc="The id of the token that it came from."),
    Column("made_with_setting", Text, doc="Marks the admin's token in the settings, if it came from that."),
)
