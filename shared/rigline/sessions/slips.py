"""Asking whether a name that is seldom used is a slip for an animal's, as `E3` or `R33` is for `R3`.

A name is suspect if it has few sessions and no squad. It is compared with each animal that is one slip away
and did not run on its days. Rigline asks if either the animal was missed on those days, or the name is not
numbered as a newcomer's would be.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median_low

from rigline.sessions.names import nearly_same_parts, next_in_number, one_slip_apart, same_pattern, slip_keys
from rigline.sessions.near_names import ask_if_one, attendance, may_be_one, outline_of, outlines_named
from rigline.sessions.parts import LEAST_SHARE
from rigline.sessions.results import Session
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Record
from rigline.sessions.strays import DAYS_AFTER, LONG_WEEKEND, Squad, pauses_between


class Course(Record, frozen=True, kw_only=True):
    """When one name ran one task. A day is a date's ordinal or, with no dates, the day that is stated."""

    animal: str
    name: str
    project: str
    task: tuple[str, str | None]
    """The paradigm, and the name of the declared task."""
    days: tuple[int, ...]
    full_days: tuple[int, ...] = ()
    """For a suspect name, the days of its longer runs. A false start leaves no animal missing."""
    first_program: str | None = None
    last_program: str | None = None
    missed: tuple[int, ...] = ()
    """Its squad's days on which it lacks a session, up to its last."""
    owed: tuple[int, ...] = ()
    """Those that it has not made up."""
    left_behind: tuple[int, ...] = ()
    """The next few days on which its squad ran without it."""
    small_squad: bool = False
    started_alone: bool = False


class Namesake(Record, frozen=True):
    """A name, and the scope that offers its `Course`."""

    name: str
    scope: str


@dataclass(frozen=True)
class _Evidence:
    text: str
    urgent: bool


def send_course(sessions: Sequence[Session], squad: Squad | None, scope: Scope) -> None:
    """Offer an animal's course, and pass it on if its name is suspect. Undated sessions have no `squad`."""
    first = sessions[0]
    days = [each.start.toordinal() if squad and each.start else each.day or 0 for each in sessions]
    is_apart = squad is None or squad.small or bool(squad.after) or len(squad.missed) > len(sessions)
    suspect = len(sessions) <= DAYS_AFTER and is_apart
    if len(sessions) == 1 and not suspect:
        return
    least = LEAST_SHARE * max(each.duration for each in sessions)
    full = {day for day, each in zip(days, sessions, strict=True) if suspect and each.duration >= least}
    course = Course(
        animal=first.animal or "",
        name=first.subject or "",
        project=first.project,
        task=(first.paradigm, first.task),
        days=tuple(sorted(set(days))),
        full_days=tuple(sorted(full)),
        first_program=first.program,
        last_program=sessions[-1].program,
        missed=_ordinals(squad.missed if squad else ()),
        owed=_ordinals(squad.owed if squad else ()),
        left_behind=_ordinals(squad.after if squad else ()),
        small_squad=bool(squad and squad.small),
        started_alone=bool(squad and squad.size == 1),
    )
    scope.publish("course", course)
    for address in _addresses(course):
        scope.send(address, Namesake(course.name, scope.name))
    if suspect:
        scope.send(Step.SLIPS.scope(course.animal), course)


def _ordinals(dates: Sequence[str]) -> tuple[int, ...]:
    return tuple(date.fromisoformat(each).toordinal() for each in dates)


def _addresses(course: Course) -> list[str]:
    """The scopes in which a name meets every name that is one slip from it."""
    return [Step.NAMESAKES.scope(course.project, *course.task, key) for key in slip_keys(course.name)]


def publish_namesakes(namesakes: Sequence[Namesake], scope: Scope) -> None:
    """Offer names that are alike. One alone is like no other."""
    if len(namesakes) > 1:
        scope.publish("namesakes", namesakes)


def ask_about_slips(courses: Sequence[Course], scope: Scope) -> None:
    """Ask about a suspect name and each animal that it may stand for. A name with two tasks is no slip."""
    suspect = courses[0]
    own = outline_of(suspect.project, suspect.name, suspect.animal, scope)
    if len(courses) > 1 or len(own.paradigms) != 1:
        return
    for animal in _one_slip_from(suspect, scope):
        if not (found := _evidence(suspect, animal, scope)):
            continue
        # Where each could be a slip for the other, the question is asked from the rarer.
        is_commoner = (len(suspect.days), suspect.name) > (len(animal.days), animal.name)
        other = outline_of(animal.project, animal.name, animal.animal, scope)
        if may_be_one(own, other) and not (is_commoner and _evidence(animal, suspect, scope)):
            ask_if_one(own, other, f"{attendance(own)} {found.text}", scope, urgent=found.urgent, slip=True)


def _one_slip_from(suspect: Course, scope: Scope) -> Iterator[Course]:
    """Names that differ only in punctuation or by a part are left to `near_names`."""
    lists = (scope.look_up(address, "namesakes", list[Namesake]) for address in _addresses(suspect))
    for each in dict.fromkeys(each for found in lists for each in found or ()):
        is_slip = one_slip_apart(suspect.name, each.name) and not nearly_same_parts(suspect.name, each.name)
        if is_slip and (course := scope.look_up(each.scope, "course", Course)):
            yield course


def _evidence(suspect: Course, animal: Course, scope: Scope) -> _Evidence | None:
    """Why the suspect name's sessions may be the animal's, if they may."""
    days = suspect.full_days
    if not days or not set(days).isdisjoint(set(animal.days) - set(animal.missed)):
        return None
    is_odd = _is_out_of_line(suspect, animal, scope)
    if missing := _missing(suspect, animal):
        return _Evidence(missing.text, missing.urgent or is_odd)
    if is_odd and 2 * len(suspect.days) <= len(animal.days) and _is_near(days, animal):
        text = f"{animal.name} ran around then but not on those days, and no name is next to {suspect.name}"
        return _Evidence(f"{text} in number.", urgent=False)
    return None


def _is_out_of_line(suspect: Course, animal: Course, scope: Scope) -> bool:
    """Whether a name is unlike a newcomer's.

    Ear tags and pet names have no neighbours in number. So one of the animal's own pattern is out of line
    only if it started with no squad, and ran on just one day or in the midst of the animal's days.
    """
    if any(outlines_named(suspect.project, parts, scope) for parts in next_in_number(suspect.name)):
        return False
    is_amid = animal.days[0] < suspect.days[0] and suspect.days[-1] < animal.days[-1]
    in_passing = not suspect.left_behind and (len(suspect.days) == 1 or is_amid)
    return in_passing or not same_pattern(suspect.name, animal.name)


def _missing(suspect: Course, animal: Course) -> _Evidence | None:
    """Whether the animal's own calendar lacks just the suspect name's sessions."""
    days, goes_on = suspect.full_days, len(animal.days) > 1
    if len(suspect.days) == 1 and days[0] < animal.days[0]:
        follows = _is_near(days, animal) or animal.days[0] in suspect.left_behind
        if animal.small_squad and follows and (goes_on or suspect.left_behind):
            text = f"{animal.name} started just afterwards, with few others or none."
            # Where a few start every day or two, and one drops out, the next few are no latecomers.
            takes_over = animal.started_alone and animal.days[0] in suspect.left_behind[:1]
            joins_many = goes_on and bool(suspect.left_behind) and not suspect.small_squad
            return _Evidence(text, urgent=takes_over or joins_many)
        return None
    # A newcomer usually begins with another program than the one that an animal ended with.
    same_program = suspect.first_program == animal.last_program
    expected = {*animal.missed, *(animal.left_behind if same_program else ())}
    if not (others := [day for day in days if day not in expected]):
        text = f"{animal.name} has no session then, though its squad ran."
        return _Evidence(text, urgent=days[0] in animal.missed) if goes_on else None
    owed = [day for day in animal.owed if day < others[0] and day not in days]
    if same_program and len(others) <= len(owed) and _is_near(others, animal):
        return _Evidence(f"{animal.name} had missed a day, which this would make up.", urgent=False)
    return None


def _is_near(days: Sequence[int], animal: Course) -> bool:
    """Whether some days come within an animal's course, or within its usual pause or a long weekend of it."""
    reach = max(LONG_WEEKEND, median_low(pauses_between(animal.days) or [0]))
    return any(animal.days[0] - reach <= day <= animal.days[-1] + reach for day in days)
