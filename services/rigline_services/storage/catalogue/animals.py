"""Writing the animals and cohorts that the library has derived, under ids that last.

`subject_ids` remembers every id that was given out, so an animal that goes and comes back has the same one.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.names import name_key
from rigline.sessions.results import Animal, Changes
from rigline.sessions.statements import Rename
from rigline.text.ordering import natural_key
from rigline_services.platform.database import delete_among, insert_rows, next_id, rows_among, update_rows
from rigline_services.platform.rows import JsonObject, select_as, values_of
from rigline_services.schema.storage.derived import cohort_members, subject_ids, subjects
from rigline_services.storage.catalogue.animal_records import follow_animals
from rigline_services.storage.catalogue.effects import AnimalChange, AnimalState
from rigline_services.storage.catalogue.statements import load_renames
from rigline_services.storage.projects.telling_names import note_names

_Names = Mapping[str, set[tuple[str, str]]]
"""Each (project, name) that an animal has or had, by its key."""


@dataclass(slots=True)
class AnimalRow:
    """A row of `subjects`."""

    id: int
    project: str
    name: str
    factors: dict[str, str]
    key: str | None
    animal: JsonObject | None

    @property
    def derived(self) -> Animal:
        """The animal as the library gave it, or a bare one if only weights or stages name it."""
        bare = Animal(key="", project=self.project, name=self.name)
        return msgspec.convert(self.animal, Animal) if self.animal else bare


@dataclass(slots=True)
class _GivenId:
    id: int
    project: str
    name: str
    key: str | None


@dataclass
class WrittenAnimals:
    """What `write_animals` changed. The rows `gone` are to be deleted once no session refers to them."""

    changes: list[AnimalChange] = field(default_factory=list)
    gone: set[int] = field(default_factory=set)


ANIMAL_ROWS = select_as(AnimalRow, subjects)
_GIVEN = select_as(_GivenId, subject_ids)


async def load_cohorts(connection: AsyncConnection, ids: Collection[int]) -> dict[int, list[str]]:
    """Return each animal's cohorts in alphabetical order, by its id."""
    cohorts: dict[int, list[str]] = defaultdict(list)
    rows = await rows_among(connection, select(cohort_members), cohort_members.c.subject_id, ids)
    for subject_id, cohort in sorted(map(tuple, rows)):
        cohorts[subject_id].append(cohort)
    return cohorts


async def animals_to_replace(
    connection: AsyncConnection, changes: Changes, renames: Collection[Rename]
) -> list[AnimalRow]:
    """Return the rows that `changes` outdate.

    An animal can take in another's weights and yet be the same to the library. So the animals that `renames`
    lead to are added to `changes`.
    """
    keys = changes.animals.keys() | changes.gone_animals
    targets = {(rename.project, rename.to) for rename in renames}
    named = await ANIMAL_ROWS.among(connection, subjects.c.name, {name for _, name in targets})
    same = [row for row in named if (row.project, row.name) in targets and row.key and row.key not in keys]
    changes.animals |= {row.derived.key: row.derived for row in same}
    return [*same, *await ANIMAL_ROWS.among(connection, subjects.c["key"], keys)]


async def write_animals(
    connection: AsyncConnection, derived: Collection[Animal], replaced: Sequence[AnimalRow]
) -> WrittenAnimals:
    """Put `derived` in the place of the rows `replaced`, and of any bare rows with their names."""
    if not derived and not replaced:
        return WrittenAnimals()
    names = _all_names(derived, await load_renames(connection))
    wanted = set().union(*names.values())
    bare = ANIMAL_ROWS.where(subjects.c["key"].is_(None))
    alike = await bare.among(connection, subjects.c.name, {name for _, name in wanted})
    before = {row.id: row for row in [*replaced, *(r for r in alike if (r.project, r.name) in wanted)]}
    cohorts = await load_cohorts(connection, before)
    by_id, heirs = await _assign_ids(connection, derived, names, before)

    # Names are unique, and may be changing hands. No real name holds a control character.
    vacated = [n for n, row in before.items() if n not in by_id or by_id[n].name != row.name]
    await update_rows(connection, subjects, [{"id": n, "name": f"\1{n}"} for n in vacated], "id")
    after = {
        n: AnimalRow(n, a.project, a.name, a.factors, a.key, msgspec.to_builtins(a)) for n, a in by_id.items()
    }
    await insert_rows(connection, subjects, list(map(values_of, after.values())), replace=True)
    await delete_among(connection, cohort_members.c.subject_id, before)
    members = [{"subject_id": n, "cohort": name} for n, animal in by_id.items() for name in animal.cohorts]
    await insert_rows(connection, cohort_members, members)
    await note_names(
        connection, ((a.project, n) for a in derived for n in (a.name, *a.spellings, *a.cohorts))
    )

    gone = before.keys() - after.keys()
    kept = await follow_animals(connection, after.keys() - before.keys(), gone, heirs)
    left = {n: AnimalRow(n, before[n].project, before[n].name, {}, None, None) for n in kept}
    await insert_rows(connection, subjects, list(map(values_of, left.values())), replace=True)

    old = {n: _state(row, cohorts[n]) for n, row in before.items()}
    new = {n: _state(row, row.derived.cohorts) for n, row in (after | left).items()}
    changes = [AnimalChange(n, old.get(n), new.get(n)) for n in sorted(old | new) if old.get(n) != new.get(n)]
    return WrittenAnimals(changes, gone - kept)


async def _assign_ids(
    connection: AsyncConnection, derived: Collection[Animal], names: _Names, before: Mapping[int, AnimalRow]
) -> tuple[dict[int, Animal], dict[int, int]]:
    """Return the animals by id, and for each id of one of their other names the id that now stands for it.

    An animal keeps its id, or else gets the one that it had before, or that of its name or of a former name.
    """
    given = await _GIVEN.among(connection, subject_ids.c["key"], [animal.key for animal in derived])
    given += await _GIVEN.among(connection, subject_ids.c.name, {n for own in names.values() for _, n in own})
    others = await rows_among(connection, select(subjects.c.id), subjects.c.id, {row.id for row in given})
    taken = {row[0] for row in others} - before.keys()
    by_name: dict[tuple[str, str], set[int]] = defaultdict(set)
    holders: list[_GivenId | AnimalRow] = [*(row for row in given if row.id not in taken), *before.values()]
    for row in holders:
        by_name[row.project, row.name].add(row.id)
    # The spelling under which an id was first given may be gone from the files, so the present ones count.
    for row in before.values():
        for spelling in row.derived.spellings:
            by_name[row.project, spelling].add(row.id)
    named = {key: sorted(set().union(*(by_name[name] for name in own))) for key, own in names.items()}

    present, first = {row.key: [row.id] for row in before.values()}, {row.key: [row.id] for row in given}
    ids: dict[str, int] = {}
    same_name = {animal.key: sorted(by_name[animal.project, animal.name]) for animal in derived}
    for claims in (present, first, same_name, named):
        for animal in derived:
            free = [n for n in claims.get(animal.key, ()) if n not in taken]
            if free and animal.key not in ids:
                ids[animal.key] = free[0]
                taken.add(free[0])

    unused, keyless = count(await next_id(connection, subject_ids)), {r.id for r in given if r.key is None}
    remembered = []
    for animal in sorted(derived, key=lambda animal: (animal.project, natural_key(animal.name))):
        if animal.key not in ids or ids[animal.key] in keyless:
            ids[animal.key] = ids.get(animal.key) or next(unused)
            remembered.append(values_of(_GivenId(ids[animal.key], animal.project, animal.name, animal.key)))
    await insert_rows(connection, subject_ids, remembered, replace=True)
    heirs = {n: ids[key] for key, own in named.items() for n in own if n not in taken}
    return {ids[animal.key]: animal for animal in derived}, heirs


def _all_names(derived: Collection[Animal], renames: Sequence[Rename]) -> _Names:
    former: dict[tuple[str, str], set[str]] = defaultdict(set)
    for rename in renames:
        earlier = former[rename.project, name_key(rename.animal)]
        former[rename.project, name_key(rename.to)] |= {rename.animal, *earlier}
    return {
        a.key: {(a.project, name) for name in (a.name, *a.spellings, *former[a.project, name_key(a.name)])}
        for a in derived
    }


def _state(row: AnimalRow, cohorts: Collection[str]) -> AnimalState:
    return AnimalState(row.name, row.project, row.factors, sorted(cohorts), row.derived.excluded)
