"""A profile's `[corrections]`: what a person says of single sessions, mostly in answer to a question."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from rigline.profiles.section import Section

QuestionKind = Literal[
    "near_name",
    "same_data",
    "versions",
    "far_date",
    "date_order",
    "cut_off",
    "parts",
    "overlap",
    "same_box",
    "wrong_animal",
    "repeated_day",
]


class ProfileCorrection(Section):
    """The keys are those of `rigline.sessions.statements.Change`. See docs/sessions.md."""

    subject: str | None = Field(default=None, min_length=1, max_length=200)
    start: datetime | None = None
    day: int | None = Field(default=None, ge=0, lt=10**8)
    phase: str | None = None
    factors: dict[str, str] = Field(default_factory=dict)
    counts: bool | None = None
    chosen: bool | None = None
    continues: bool | None = None
    separate: bool | None = None
    settled: tuple[QuestionKind, ...] = ()
