"""Each randomisation of a cohort, with all that is needed to repeat it."""

from sqlalchemy import Column, ForeignKey, Table

from rigline_services.schema.columns import METADATA, Moment, Text, serial_id
from rigline_services.schema.masked import Details, Named

allocations = Table(
    "allocations",
    METADATA,
    serial_id(),
    Column("project", Text, nullable=False),
    Column("cohort", Named, nullable=False),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("correction_id", ForeignKey("corrections.id"), doc="The one that stated the animals' groups."),
    Column("draw", Details, nullable=False, doc="A `storage.allocations.drawing.Draw`."),
)
