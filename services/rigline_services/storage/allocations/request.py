"""What a researcher asks of an allocation."""

import datetime
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from rigline.allocation.assigning import MOST_COLUMNS, MOST_FACTORS, MOST_LEVELS
from rigline.sessions.facts import DEFAULT_PROJECT
from rigline.tables.names import factor_name
from rigline_services.platform.paging import Name

_Levels = Annotated[list[Name], Field(max_length=MOST_LEVELS)]


class AllocationRequest(BaseModel):
    """A cohort, and the design to which it is randomised."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    project: Name = DEFAULT_PROJECT
    cohort: Name
    factors: dict[Name, _Levels] = Field({}, max_length=MOST_FACTORS, description="Groups, by factor.")
    latin_square: dict[Name, _Levels] = Field({}, max_length=1, description="Doses, one for each of `dates`.")
    balance: list[Name] = Field(
        [], max_length=MOST_COLUMNS, description="The animals' factors, `box`, `weight`, or of `baselines`."
    )
    baselines: dict[Name, dict[Name, FiniteFloat]] = Field(
        {}, max_length=MOST_COLUMNS, description="For each measure, its value by the animal's name."
    )
    seed: int | None = Field(None, ge=0, lt=2**53, description="Default: a new one.")
    dates: list[datetime.date] = Field([], max_length=60, description="The run sheets to put the animals on.")
    blind: bool = Field(False, description="Blind the factors before any animal has them.")
    keyholders: list[Name] | None = Field(
        None, max_length=200, description="With `blind`. Default: as they are."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.dates != sorted(set(self.dates)):
            raise ValueError("give each date once, in order")
        if any(len(levels) != len(self.dates) for levels in self.latin_square.values()):
            raise ValueError("a Latin square needs one date for each dose")
        if self.keyholders is not None and not self.blind:
            raise ValueError("keyholders go with `blind`")
        return self

    def design(self) -> dict[str, list[str]]:
        """Return the levels of every factor, that of the Latin square last."""
        return {factor_name(name): levels for name, levels in (self.factors | self.latin_square).items()}
