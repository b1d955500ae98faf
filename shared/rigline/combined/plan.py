"""A study file: the analyses to run, in order."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from rigline.errors import InputError, suggest
from rigline.paradigms import PARADIGMS
from rigline.profiles.section import Section, Texts
from rigline.tables.calendar import Days
from rigline.text.toml_files import read_toml
from rigline.text.validation import first_fault

MOST_ANALYSES = 50


class Step(Section):
    """One analysis. Its keys are the options of `rigline analyze`."""

    paradigm: str
    name: str = Field(default="", pattern=r"^[A-Za-z0-9_-]{0,40}$")
    files: Texts = Field(min_length=1)
    profile: Texts = ()
    sheet: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    block: int = Field(default=1, ge=1)
    between: Texts = ()
    within: Texts = ()
    pool: Texts = ()
    settings: dict[str, Any] = Field(default_factory=dict)
    extras: Texts = ()
    reference: str | None = None
    every_animal: bool = False
    skip_bad: bool = False
    days: Days = "squad"
    accept_defaults: bool = False

    @field_validator("paradigm")
    @classmethod
    def _is_installed(cls, name: str) -> str:
        if name not in PARADIGMS.names():
            raise ValueError(f"there is no {name!r}. {suggest(name, PARADIGMS.names())}")
        return name

    @property
    def label(self) -> str:
        """The analysis's name in the report, which is its paradigm's unless it has its own."""
        return self.name or self.paradigm


class StudyPlan(Section):
    """A study file's contents. `subjects` is the path of a table of animals that all the analyses share."""

    title: str = Field(default="Study", min_length=1, max_length=200)
    subjects: str | None = None
    analysis: tuple[Step, ...] = Field(min_length=1, max_length=MOST_ANALYSES)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        labels = [step.label.lower() for step in self.analysis]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"two analyses are called {twice[0]!r}. Give each its own name")
        return self


def load_plan(path: Path) -> StudyPlan:
    """Read and check a study file. Raises `InputError`."""
    try:
        return StudyPlan.model_validate(read_toml(path))
    except ValidationError as error:
        fault = first_fault(error)
        raise InputError(str(path), fault.cause, fault.place_in_words or None) from None
