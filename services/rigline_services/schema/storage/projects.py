"""Projects' settings: which recordings are theirs, and which factors are blinded."""

from sqlalchemy import JSON, Column, Integer, Table

from rigline_services.schema.columns import METADATA, Moment, Text, serial_id

# Every version is kept, so that a report can say who was blind until when.
project_versions = Table(
    "project_versions",
    METADATA,
    serial_id(),
    Column("project", Text, nullable=False, index=True),
    Column("blind", JSON, nullable=False),
    Column("keyholders", JSON, nullable=False),
    Column("members", JSON, nullable=False, doc="The users who had a role in the project at the time."),
    Column("secret", Text, doc="From which the codes are made. Null if nothing is blinded."),
    Column("widened", Integer, doc="The version that last added a factor to `blind`."),
    Column("rigs", JSON, nullable=False),
    Column("folders", JSON, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

TELLING_NAME = ""
"""In the place of a factor, it marks a row whose `level` is a name that has given a blinded level away."""

# Every level that a factor has had while it was blinded, to find it in texts and to turn its code back.
blinded_levels = Table(
    "blinded_levels",
    METADATA,
    Column("project", Text, primary_key=True),
    Column("factor", Text, primary_key=True),
    Column("level", Text, primary_key=True),
    Column("copy_of", Text, doc="The blinded factor whose levels this one repeats, and so is blinded with."),
)

# Each project's uploads come by a gateway of their own, so that two labs' files of one name stay apart.
upload_gateways = Table(
    "upload_gateways",
    METADATA,
    Column("gateway", Text, primary_key=True),
    Column("project", Text, nullable=False),
)
