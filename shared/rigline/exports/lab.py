"""A lab's details, which every NWB file of an export carries."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from rigline.errors import InputError, suggest
from rigline.text.toml_files import read_toml

_Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Lab(BaseModel):
    """The keys of a lab's file. Each but the last three is NWB's field of that name."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    institution: str | None = None
    lab: str | None = None
    experimenter: _Texts = []
    experiment_description: str | None = None
    keywords: _Texts = []
    related_publications: _Texts = []
    species: str | None = None
    strain: str | None = None
    genotype: str | None = None

    @property
    def usual_factors(self) -> dict[str, str]:
        """What is true of an animal whose own factors do not say."""
        return self.model_dump(include={"species", "strain", "genotype"}, exclude_none=True)


def load_lab(path: Path | str | None) -> Lab:
    """Read a lab's details from a TOML file. With no file, there are none."""
    if path is None:
        return Lab()
    try:
        return Lab.model_validate(read_toml(path))
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        unknown = f"there is no such key. {suggest(key, Lab.model_fields)}"
        raise InputError(
            str(path), "give text in quotes" if key in Lab.model_fields else unknown, key
        ) from None
