"""What NWB wants to know of an animal, from its factors. What they do not say is marked as unknown."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from rigline.sessions.factors import level_key
from rigline.tables.names import plain

UNKNOWN_SEX = "U"
UNKNOWN_AGE = "P0D/"
"""NWB's range with no upper bound: any age at all."""

_SEXES = {"male": "M", "female": "F", "o": "O", "other": "O"}
_SPECIES = {"rat": "Rattus norvegicus", "mouse": "Mus musculus"}
_COMMON_NAME = r" (mouse|mice|(rat|pig|hamster|gerbil|vole|squirrel|shrew)s?)$"
_BIRTH = ("dateofbirth", "dob", "birthdate", "born")
_WEIGHT = ("weight", "weightg", "bodyweight", "bodyweightg")
_PERIOD = r"P(?:\d+(?:\.\d+)?Y)?(?:\d+(?:\.\d+)?M)?(?:\d+(?:\.\d+)?W)?(?:\d+(?:\.\d+)?D)?(?<!P)"
_SPELT_AGE = r"(\d+(?:\.\d+)?) ?(?=(.))(?:d|days?|w|wks?|weeks?|mo|months?|y|yrs?|years?)"
_WANTED = {
    "species": "species (a Latin name, rat or mouse)",
    "sex": "sex (M or F)",
    "age": "date_of_birth (as 2026-01-31, before the session) or age (as 12 weeks)",
}


@dataclass(frozen=True)
class SubjectFacts:
    """An animal's details in NWB's spellings, each None if it is not known."""

    species: str | None
    sex: str | None
    age: str | None
    """An ISO 8601 period."""
    date_of_birth: datetime | None
    strain: str | None
    genotype: str | None
    weight: str | None
    """A number and its unit."""
    experimenter: str | None

    @property
    def missing(self) -> list[str]:
        """The details that NWB expects and that are not known, each with how to state it."""
        return [wanted for name, wanted in _WANTED.items() if getattr(self, name) is None]


def subject_facts(factors: Mapping[str, str], start: datetime) -> SubjectFacts:
    """Read an animal's details from its factors. A date of birth gives its age at the session's `start`."""
    stated = {plain(name): level.strip() for name, level in factors.items()}
    born = _birth(next((stated[name] for name in _BIRTH if name in stated), ""), start)
    return SubjectFacts(
        species=_species(stated.get("species", "")),
        sex=_SEXES.get(level_key("sex", stated.get("sex", ""))),
        age=f"P{(start - born).days}D" if born else _age(stated.get("age", "")),
        date_of_birth=born,
        strain=stated.get("strain"),
        genotype=stated.get("genotype"),
        weight=_weight(stated),
        experimenter=stated.get("experimenter"),
    )


def _species(text: str) -> str | None:
    if re.search(_COMMON_NAME, text.lower()):
        return None  # A name such as "deer mouse" looks Latin, but is a common name of another species.
    latin = re.fullmatch(r"[A-Za-z]+ [a-z]+", text)
    return text.capitalize() if latin else _SPECIES.get(text.lower())


def _weight(stated: Mapping[str, str]) -> str | None:
    """A bare number is grams, as all of Rigline's weights are."""
    text = next((stated[name] for name in _WEIGHT if name in stated), "")
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(kg|g|)", text.lower())
    return f"{found[1]} {found[2] or 'g'}" if found else None


def _birth(text: str, start: datetime) -> datetime | None:
    with suppress(ValueError):
        born = datetime.fromisoformat(text)
        born = born.replace(tzinfo=born.tzinfo or start.tzinfo)
        return born if born <= start else None
    return None


def _age(text: str) -> str | None:
    if re.fullmatch(f"{_PERIOD}(/({_PERIOD})?)?", text):
        return text
    spelt = re.fullmatch(_SPELT_AGE, text.lower())
    return f"P{spelt[1]}{spelt[2].upper()}" if spelt else None
