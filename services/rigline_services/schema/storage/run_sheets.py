"""Each day's run sheet: who goes into which box, in order."""

from sqlalchemy import Boolean, Column, Date, Float, Integer, Table, false

from rigline_services.schema.columns import METADATA, Moment, Text
from rigline_services.schema.masked import Factors, Named

run_sheet_lines = Table(
    "run_sheet_lines",
    METADATA,
    Column("date", Date, primary_key=True),
    Column("line", Integer, primary_key=True, doc="Its place on the sheet, from 0."),
    Column("gateway", Text, doc="Null if no one gateway had reported the rig when the sheet was saved."),
    Column("rig", Text, nullable=False),
    Column("subject", Named, nullable=False),
    Column("protocol", Text),
    Column("paradigm", Text),
    Column("phase", Text),
    Column("factors", Factors, nullable=False),
    Column("time_limit", Float),
    Column("skipped", Boolean, nullable=False, server_default=false()),
    Column("extra", Boolean, nullable=False, server_default=false(), doc="Added to run an animal again."),
    Column("retyped_from", Named, doc="The animal that was using the line when its name was typed over."),
    Column("stated_at", Moment, doc="When its protocol was last changed."),
    Column("project", Text, doc="Null if the line states none."),
)
