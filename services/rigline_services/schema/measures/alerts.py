"""The measures service's tables of alerts."""

from sqlalchemy import JSON, BigInteger, Column, Index, Integer, Table

from rigline_services.schema.columns import METADATA, Moment, Text
from rigline_services.schema.masked import Details, Named, Prose
from rigline_services.schema.outbox import outbox_table

# Only a session in which the rules over events found something has a row.
suspicions = Table(
    "suspicions",
    METADATA,
    Column("session_id", Integer, primary_key=True, autoincrement=False),
    Column("found", JSON, nullable=False),
)

# Counters that tell an idle sweep, in one query, that nothing has changed.
revisions = Table(
    "measures_revisions",
    METADATA,
    Column("name", Text, primary_key=True),
    Column("number", BigInteger, nullable=False),
)

alerts = Table(
    "alerts",
    METADATA,
    Column("key", Text, primary_key=True),
    Column("watch", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("title", Prose, nullable=False),
    Column("text", Prose, nullable=False),
    Column("evidence", Details, nullable=False),
    Column("cases", Integer, nullable=False, doc="More than 1 where one alert stands for many."),
    Column("gateway", Text),
    Column("rig", Text),
    Column("subject", Named),
    Column("subject_id", Integer),
    Column("session_id", Integer),
    Column("raised_at", Moment, nullable=False, index=True),
    Column("cleared_at", Moment),
    Column("project", Text, doc="Null if it is about a rig or the facility, or about several projects."),
    Index("alerts_by_cleared_at", "cleared_at", "watch"),
)

# People's decisions, which are never rebuilt. Each holds for the alert as it then stood.
acknowledgements = Table(
    "acknowledgements",
    METADATA,
    Column("key", Text, primary_key=True),
    Column("severity", Text, nullable=False),
    Column("cases", Integer, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("note", Prose),
)

alert_outbox = outbox_table("measures")
