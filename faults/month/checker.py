"""Comparing what storage has derived with the truth. It uses none of Rigline's rules."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row

from faults.month.facility import Tables
from faults.month.truth import Animal, Session, Take
from faults.month.world import World

_TELLING_CUT = 0.6
"""A file that has under this share of its bytes must not pass for whole. A later cut may leave no trace."""


class WrongError(Exception):
    """Rigline's account differs from the truth or from itself."""


@dataclass
class Verdict:
    """How the account stands at one moment."""

    faults: list[str] = field(default_factory=list)
    """What is wrong though no question is open about it."""
    in_doubt: set[Session] = field(default_factory=set)
    """The sessions whose animal, date, events or counting are wrong, but in question or not yet checkable."""
    right: dict[Session, Row[Any]] = field(default_factory=dict)
    """The row of each session that counts as it should, and that no question names."""
    held_by: dict[int, set[Session | None]] = field(default_factory=lambda: defaultdict(set))
    """The true sessions among the recordings of each listed one, by its id."""


def check(world: World, tables: Tables) -> Verdict:
    """Each true session counts once, for its animal and on its day, or an open question names it."""
    return _Check(world, tables).verdict


class _Check:
    def __init__(self, world: World, tables: Tables) -> None:
        self.verdict = Verdict()
        self._questions = tables.questions
        self._asked = {each for question in tables.questions for each in question.session_ids}
        self._rows = {row.id: row for row in tables.sessions}
        self._names = {row.id: (row.project, row.name) for row in tables.animals}
        self._parts: dict[int, list[Take]] = defaultdict(list)
        self._holders: dict[Session | None, set[int]] = defaultdict(set)
        for recording in sorted(tables.recordings, key=lambda each: each.part or 0):
            take = world.sent[recording.stream].takes[recording.position or 0]
            self._holders[take.session].add(recording.session_id)
            self.verdict.held_by[recording.session_id].add(take.session)
            self._parts[recording.session_id] += [take] * (recording.part is not None)
        self._counting: dict[Session | None, list[Row[Any]]] = defaultdict(list)
        for row in (row for row in tables.sessions if row.status == "complete"):
            for session in {take.session for take in self._parts[row.id]}:
                self._counting[session].append(row)
        self._arrived: dict[Session | None, float] = defaultdict(float)
        for parcel in world.sent.values():
            for take, share in zip(parcel.takes, parcel.shares, strict=True):
                self._arrived[take.session] = max(self._arrived[take.session], share)

        animals = [animal for lab in world.labs for animal in lab.animals]
        for animal in animals:
            self._check_animal(animal)
        self.verdict.faults += self._phantoms(animals)

    def _check_animal(self, animal: Animal) -> None:
        ids = {each for each, name in self._names.items() if animal.is_called(*name)}
        listed = [row for row in self._rows.values() if row.subject_id in ids]
        if self._is_unknown(animal, listed):
            self.verdict.in_doubt.update(animal.sessions)
            return
        about = [question for question in self._questions if ids.intersection(question.subject_ids)]
        # A question whether two animals are one is about all that counts for the wrong one of them.
        namesakes = {each for q in about if q.kind == "near_name" for each in q.subject_ids}
        if len(ids) > 1 and not ids <= namesakes:
            self.verdict.faults.append(f"{sorted(self._names[each] for each in ids)} are one animal")
        own = Counter(row.start[:10] for row in listed if row.number)
        true = Counter(f"{each.start:%Y-%m-%d}" for each in animal.sessions if self._arrived[each] == 1)
        # While it is open whether or when the animal ran, the numbers of its other sessions can be out too.
        is_misplaced = own != true or len(ids) > 1
        days_in_doubt = is_misplaced and (about or any(self._is_named(each) for each in animal.sessions))
        for session, number in animal.day_numbers().items():
            rows, errors = self._counting[session], list(self._errors(session))
            strangers = {row.subject_id for row in rows} - ids
            is_named = self._is_named(session)
            if not is_named:
                errors += [f"counts for {self._names[each]}" for each in strangers - namesakes]
            if errors and not is_named:
                self.verdict.faults.append(f"{session} {errors[0]}")
            elif errors or strangers:
                self.verdict.in_doubt.add(session)
            elif rows and rows[0].number != number:
                if not days_in_doubt:
                    self.verdict.faults.append(f"{session} is day {rows[0].number}, not {number}")
            elif rows and not is_named and self._arrived[session] == 1 and len(ids) == 1:
                self.verdict.right[session] = rows[0]

    def _is_unknown(self, animal: Animal, listed: list[Row[Any]]) -> bool:
        """Until a session has both its name and its date right, nothing can show what is wrong in another."""
        dates = {f"{each.start:%Y-%m-%d}" for each in animal.sessions}
        return not any(row.number and row.start[:10] in dates for row in listed) and all(
            {"mistyped name", "another animal's name", "wrong year"}.intersection(each.story)
            or self._arrived[each] < 1
            for each in animal.sessions
        )

    def _is_named(self, session: Session) -> bool:
        return not self._asked.isdisjoint(self._holders[session])

    def _errors(self, session: Session) -> Iterator[str]:
        rows, group, arrived = self._counting[session], session.animal.group, self._arrived[session]
        if len(rows) > 1:
            yield f"counts {len(rows)} times"
        if not rows and arrived == 1 and not session.excluded:
            yield f"does not count: {[self._rows[each].status for each in self._holders[session]]}"
        for row in rows:
            if session.excluded:
                yield "counts, but was excluded"
            if row.start[:10] != f"{session.start:%Y-%m-%d}":
                yield f"is dated {row.start}"
            if row.factors.get("group", group) != group:
                yield f"is in the group {row.factors['group']}"
            if arrived < _TELLING_CUT:
                yield f"counts with {arrived:.0%} of its file"
            events = [take.events for take in self._parts[row.id]]
            if arrived == 1 and (events != session.parts or row.events != sum(map(len, session.parts))):
                yield f"counts with the wrong events, from {row.source}"

    def _phantoms(self, animals: list[Animal]) -> Iterator[str]:
        """False starts and tests must not count, and a mistake must leave no animal behind."""
        for row in self._counting[None]:
            if row.id not in self._asked:
                yield f"{row.source} counts, but is no session"
        for each in self._names.keys() - {row.subject_id for row in self._rows.values()}:
            if not any(animal.is_called(*self._names[each]) for animal in animals):
                yield f"there is no animal {self._names[each]}"
