"""Weights, life events and training stages. People entered them, so none of it is ever rebuilt."""

from sqlalchemy import JSON, Boolean, Column, Date, Float, ForeignKey, Integer, Table

from rigline_services.schema.columns import METADATA, Moment, Text, serial_id
from rigline_services.schema.masked import Prose

# An entry is never changed: a correction withdraws it and adds another.
weighings = Table(
    "weighings",
    METADATA,
    serial_id(),
    Column("subject_id", ForeignKey("subjects.id"), nullable=False, index=True),
    Column("date", Date, nullable=False, index=True),
    Column("weight", Float),
    Column("water", Float),
    Column("food", Float),
    Column("baseline", Boolean, nullable=False),
    Column("note", Prose),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("withdrawn_by", Text),
    Column("withdrawn_at", Moment),
    Column("reason", Prose),
    # These follow from the animal's earlier entries and life events. The weights leave out any implant.
    Column("baseline_weight", Float),
    Column("baseline_water", Float),
    Column("baseline_food", Float),
    Column("previous_weight", Float),
    Column("implant", Float),
)

# A wrong event is withdrawn, and stays on record.
life_events = Table(
    "life_events",
    METADATA,
    serial_id(),
    Column("subject_id", ForeignKey("subjects.id"), nullable=False, index=True),
    Column("date", Date, nullable=False),
    Column("event", JSON, nullable=False, doc="A `rigline.welfare.events.LifeEvent`."),
    Column("note", Prose),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("withdrawn_by", Text),
    Column("withdrawn_at", Moment),
    Column("reason", Prose),
)

thresholds = Table(
    "thresholds",
    METADATA,
    Column("project", Text, primary_key=True),
    Column("limits", JSON, nullable=False),
)

SHARED_PLAN = ""

# A shared plan never has the name of a project's, so an animal's project and a name find just one.
stages = Table(
    "stages",
    METADATA,
    Column("plan", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("next_stage", Text),
    Column("protocols", JSON, nullable=False),
    Column("definition", JSON, nullable=False, doc="A `rigline.training.Stage`."),
    Column("project", Text, primary_key=True, doc="`SHARED_PLAN` if all projects share the plan."),
)

stage_moves = Table(
    "stage_moves",
    METADATA,
    serial_id(),
    Column("subject_id", ForeignKey("subjects.id"), nullable=False, index=True),
    Column("plan", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("since", Moment, nullable=False),
    Column("until", Moment, doc="Null while the animal is in the stage."),
    Column("actor", Text, nullable=False),
    Column("at", Moment, nullable=False),
)
