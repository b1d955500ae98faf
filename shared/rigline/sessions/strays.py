"""Asking about an animal's extra session on a day that another animal missed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from statistics import median_low

from msgspec.structs import replace

from rigline.events.statuses import COMPLETE
from rigline.sessions.asking import amending, confirming, counted_recording, question, when
from rigline.sessions.names import one_slip_apart
from rigline.sessions.near_names import outline_of
from rigline.sessions.results import Session
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Change, Record
from rigline.tables.calendar import Slot
from rigline.text.wording import some_of

DAYS_AFTER = 5
"""For this many days after its last session, an animal may have been running under another name."""
LONG_WEEKEND = 4
"""An animal whose first session bears another name seems to start up to this many days after it."""
SMALL_SQUAD = 3
"""Names that are mistyped on one date make a squad, so the animals of one this small may be slips."""


@dataclass(frozen=True)
class Squad:
    """An animal's squad, as far as the animal's last date."""

    scope: str
    days: Sequence[Slot]
    missed: Sequence[str]
    """The dates of those days on which the animal has no session."""
    owed: Sequence[str]
    """The dates that it missed and has not made up."""
    after: Sequence[str]
    """The next few dates on which the squad ran without the animal."""
    size: int
    """How many started together. All squads that are not small have one size."""
    extras: Sequence[int]
    """The places of the animal's sessions that are on no day of the squad's and make up for none."""
    ended_alone: bool
    """Whether the rest of the squad did not run on the animal's last date."""

    @property
    def small(self) -> bool:
        return self.size <= SMALL_SQUAD


class Hole(Record, frozen=True, kw_only=True):
    """An animal that has no session on one of its squad's days, or none before a date that few started on."""

    animal: str
    name: str
    squad: str
    came_back: bool


class Stray(Record, frozen=True, kw_only=True):
    """Two sessions of one animal on a date on which its `squad` had one, or one outside its course."""

    sessions: tuple[Session, ...]
    squad: str
    first_day: bool


def send_attendance(sessions: Sequence[Session], slots: Sequence[Slot], squad: Squad, scope: Scope) -> None:
    """Pass on the dates that an animal missed, and its sessions that may be another animal's."""
    last = sessions[-1]
    hole = Hole(animal=last.animal or "", name=last.subject or "", squad=squad.scope, came_back=True)
    for day in dict.fromkeys([*squad.missed, *squad.after]):
        scope.send(_holes_scope(last, day), replace(hole, came_back=day not in squad.after))
    if squad.small:
        scope.send(_holes_scope(last, f"before {slots[0][0]}"), replace(hole, came_back=len(sessions) > 1))
    strays = Step.STRAYS.scope(last.animal, last.paradigm, last.task)
    for at, slot in enumerate(slots):
        if slot[1] > 1 and slot not in squad.days:
            both = tuple(sessions[at - 1 : at + 1])
            scope.send(strays, Stray(sessions=both, squad=squad.scope, first_day=slot[0] == slots[0][0]))
    for at in _outside_course(slots, squad):
        if sessions[at].status == COMPLETE and (slots[at][0], 2) not in slots:
            scope.send(strays, Stray(sessions=(sessions[at],), squad=squad.scope, first_day=False))


def _outside_course(slots: Sequence[Slot], squad: Squad) -> list[int]:
    """The places of an animal's sessions that are not its squad's: between, or long before or after."""
    places = set(squad.extras)
    if len(slots) > 2 and (squad.small or squad.ended_alone):
        pauses = pauses_between(date.fromisoformat(day).toordinal() for day, _ in slots)
        long = max(LONG_WEEKEND, 2 * median_low(pauses))
        if squad.small and pauses[0] >= long:
            places.add(0)
        if squad.ended_alone and not squad.missed and pauses[-1] >= long:
            places.add(len(slots) - 1)
    return sorted(places)


def pauses_between(days: Iterable[int]) -> list[int]:
    """How many days pass from each of some days to the next."""
    return [later - earlier for earlier, later in pairwise(days)]


def publish_holes(holes: Sequence[Hole], scope: Scope) -> None:
    """Offer the animals that missed one date."""
    scope.publish("holes", holes)


def ask_about_strays(strays: Sequence[Stray], scope: Scope) -> None:
    """Ask about extra sessions that would fill another animal's hole."""
    for stray in strays:
        first = stray.sessions[0]
        assert first.start
        own = outline_of(first.project, first.subject or "", first.animal or "", scope)
        day, is_second = first.start.date(), len(stray.sessions) > 1
        mates = [
            hole
            for hole in _holes(first, [str(day)], scope)
            if hole.animal != own.key
            if (is_second and hole.squad == stray.squad) or one_slip_apart(hole.name, own.name)
        ]
        if stray.first_day:
            # An animal whose first session this is has no hole, as it seems to have started later.
            soon = (f"before {day + timedelta(days)}" for days in range(1, LONG_WEEKEND + 1))
            mates += _holes(first, soon, scope)
        if mates and not any(each.parts[0] in own.settled for each in stray.sessions):
            (_ask_whose if is_second else _ask_if_own)(stray.sessions, mates, scope)


def _holes_scope(session: Session, day: str) -> str:
    return Step.HOLES.scope(session.project, session.paradigm, session.task, day)


def _holes(session: Session, dates: Iterable[str], scope: Scope) -> list[Hole]:
    found = (scope.look_up(_holes_scope(session, day), "holes", list[Hole]) for day in dates)
    return [hole for holes in found for hole in holes or ()]


def _ask_whose(sessions: Sequence[Session], holes: Sequence[Hole], scope: Scope) -> None:
    both = [counted_recording(each) for each in sessions]
    name = sessions[0].subject
    answers = [
        amending(f"{place} {hole.name}", f"The {place} is {hole.name}'s", [(each, Change(subject=hole.name))])
        for hole in holes[:3]
        for place, each in zip(("first", "second"), both, strict=True)
    ]
    listing = " and ".join(
        f"{when(each)} (box {session.rig or 'unknown'}, {each.source})"
        for each, session in zip(both, sessions, strict=True)
    )
    scope.give(
        question(
            "wrong_animal",
            both,
            f"Is one of {name}'s two sessions another animal's?",
            evidence=f"{name} ran at {listing}, while {some_of(hole.name for hole in holes)} did not run.",
            default=f"Both count for {name}.",
            answers=[*answers, confirming("wrong_animal", f"Both are {name}'s", both)],
            urgent=any(hole.came_back for hole in holes),
        )
    )


def _ask_if_own(sessions: Sequence[Session], holes: Sequence[Hole], scope: Scope) -> None:
    [session] = sessions
    name, recording = session.subject, counted_recording(session)
    answers = [
        amending(f"is {hole.name}", f"It is {hole.name}'s", [(recording, Change(subject=hole.name))])
        for hole in holes[:3]
    ]
    scope.give(
        question(
            "wrong_animal",
            [recording],
            f"Is {name}'s session of {when(recording)} another animal's?",
            evidence=f"It is in {recording.source}, and out of step with {name}'s other sessions. "
            f"On that day {some_of(hole.name for hole in holes)} did not run.",
            default=f"It counts for {name}.",
            answers=[*answers, confirming("wrong_animal", f"It is {name}'s", [recording])],
            urgent=any(hole.came_back for hole in holes),
        )
    )
