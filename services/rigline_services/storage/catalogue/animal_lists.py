"""A spreadsheet of animals: a column of names, optionally `cohort` and `project`, and any factors."""

from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from rigline.errors import InputError
from rigline.sessions.names import name_parts
from rigline.tables.reading import read_subjects
from rigline.text.wording import some_of
from rigline_services.storage.catalogue.roster import AnimalEntry

MOST_ANIMALS = 10_000


def read_animals(
    data: bytes, source: str, sheet: str | None, project: str, cohort: str | None
) -> list[AnimalEntry]:
    """Read a list of animals. An empty cell changes nothing.

    `project` serves the rows that state none. Rows that state no cohort join `cohort`, and keep their others.
    """
    listed = read_subjects(data, source, sheet)
    if len(listed) > MOST_ANIMALS:
        raise InputError(source, f"it lists {len(listed):,} animals, and the limit is {MOST_ANIMALS:,}")
    animals = []
    for row in listed.iter_rows(named=True):
        factors = {name: level for name, level in row.items() if level is not None}
        name, own_project = factors.pop("subject"), factors.pop("project", project)
        stated = ";".join(factors.pop(column, "") for column in ("cohort", "cohorts"))
        cohorts = [part.strip() for part in stated.split(";") if part.strip()]
        joined = [cohort] if cohort and not cohorts else []
        try:
            animals.append(
                AnimalEntry(
                    name=name,
                    project=own_project,
                    factors=factors,
                    cohorts=cohorts or None,
                    add_cohorts=joined,
                )
            )
        except ValidationError as error:
            fault = error.errors()[0]
            cause = (
                "has a line break"
                if fault["type"] == "string_pattern_mismatch"
                else f"is refused: {fault['msg']}"
            )
            column = str(fault["loc"][:2][-1])[:50]
            raise InputError(source, f"its {column} {cause}", f"animal {name[:50]}") from None
    return animals


def near_misses(new: Sequence[tuple[str, str]], known: Iterable[tuple[str, str]]) -> list[str]:
    """Notices of new (project, name) pairs that a spreadsheet may have made of a known one: `7` of `007`."""
    by_likeness = {(project, name_parts(name)): name for project, name in known}
    pairs = [
        f"{name} and {twin}"
        for project, name in new
        if (twin := by_likeness.get((project, name_parts(name))))
    ]
    if not pairs:
        return []
    return [
        f"These new and known names are nearly the same, but are different animals: {some_of(pairs, 20)}."
    ]
