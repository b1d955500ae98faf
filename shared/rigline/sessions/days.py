"""Giving each session its day number: the one that the data state, or else its squad's."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from rigline.events.statuses import COMPLETE
from rigline.sessions.dates import FarRuns
from rigline.sessions.near_names import Stay
from rigline.sessions.results import Animal, Session
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.slips import send_course
from rigline.sessions.stated_days import StatedDays, number_around_stated
from rigline.sessions.statements import ExcludeAnimal, Record
from rigline.sessions.strays import DAYS_AFTER, SMALL_SQUAD, Squad, send_attendance
from rigline.tables.calendar import Numbering, Slot, main_course, place_on_calendar, slots_of, squad_days

_FEW_MISSING = 3


class Series(Record, frozen=True, kw_only=True):
    """One animal's sessions of one paradigm, in order of time. The other fields give places in that list."""

    sessions: tuple[Session, ...]
    dated: tuple[int, ...]
    """Those that take a day of the squad's calendar."""
    others: tuple[int, ...]
    """Those that are numbered after them, having no date or a doubtful one."""
    set_by_hand: tuple[int, ...]
    confirmed_repeats: tuple[int, ...]
    """Those that a person has confirmed to state the same day as another."""
    squad: str | None
    """The scope of its squad's calendar."""


def send_series(
    animal: Animal,
    sessions: Sequence[Session],
    runs: Sequence[Run],
    far: FarRuns,
    exclusion: ExcludeAnimal | None,
    scope: Scope,
) -> Stay | None:
    """Pass on one animal's sessions of one paradigm, count it in its squad, and return its stay there."""
    numbered = _taking_a_number(sessions)
    dated = [at for at in numbered if sessions[at].start and runs[at].key not in far]
    slots = _slots(sessions, dated)
    squad, task = None, (sessions[0].paradigm, sessions[0].task)
    if slots and scope.context.days == "squad":
        squad = Step.CALENDARS.scope(animal.project, animal.cohorts, *task, slots[0][0])
        # A doubt about one animal's date must not change its squad's days, and so renumber the others.
        likely = {(start.date().isoformat(), 1) for start in far.values() if start}
        attended = sorted({*slots, *(slot for slot in likely if slot > slots[0])})
        for date, place in attended:
            scope.count(squad, f"{date} {place}")
        scope.count(squad, f"{attended[-1][0]} last")
        if attended[-1] != slots[-1]:
            scope.count(squad, f"{slots[-1][0]} last sure")
    series = Series(
        sessions=tuple(_after(exclusion, *pair) for pair in zip(sessions, runs, strict=True)),
        dated=tuple(dated),
        others=tuple(sorted(set(numbered) - set(dated))),
        set_by_hand=tuple(at for at, run in enumerate(runs) if run.last_stated("day")),
        confirmed_repeats=tuple(at for at, run in enumerate(runs) if run.settled("repeated_day")),
        squad=squad,
    )
    scope.send(Step.DAYS.scope(animal.key, *task), series)
    return Stay(squad=squad, first=slots[0][0], last=slots[-1][0]) if squad else None


def _taking_a_number(sessions: Sequence[Session]) -> list[int]:
    """A day whose only session was lost keeps its number, so that the animal's later days stay in line."""
    dates = [
        each.start.date() if each.start else each.key if each.day is None else each.day for each in sessions
    ]
    taken = {date for date, each in zip(dates, sessions, strict=True) if each.status in (COMPLETE, "running")}
    stated = Counter(each.day for each in sessions if each.status in (COMPLETE, "running"))
    places = []
    for at, (date, session) in enumerate(zip(dates, sessions, strict=True)):
        run_again = session.day is not None and stated[session.day] == 1
        lost = session.status not in ("empty", "duplicate") and date not in taken and not run_again
        if lost or session.status in (COMPLETE, "running"):
            places.append(at)
            taken.add(date)
    return places


def _after(exclusion: ExcludeAnimal | None, session: Session, run: Run) -> Session:
    """The session once its animal's exclusion is applied. Including it later makes an exception."""
    included = run.last_stated("counts")
    if exclusion is None or session.status != COMPLETE or (included and included.order > exclusion.order):
        return session
    return replace(
        session, status="excluded", notes=(f"the animal is excluded: {exclusion.reason}", *session.notes)
    )


def _slots(sessions: Sequence[Session], places: Sequence[int]) -> list[Slot]:
    # Two clocks in different zones can put a later start on an earlier date.
    return slots_of(sorted(start.date().isoformat() for at in places if (start := sessions[at].start)))


def publish_calendar(totals: Counter[str], scope: Scope) -> None:
    """Offer a squad's days as far as each animal's last date, so that a new day disturbs no other animal."""
    ran: dict[Slot, int] = {}
    last_dates: dict[str, int] = {}
    last_sure: list[str] = []
    for label, count in totals.items():
        date, _, place = label.partition(" ")
        if place == "last":
            last_dates[date] = count
        elif place == "last sure":
            last_sure.append(date)
        else:
            ran[date, int(place)] = count
    days = squad_days(ran, last_dates)
    scope.publish("main", main_course(days, ran))
    scope.publish("size", min(sum(last_dates.values()), SMALL_SQUAD + 1))
    for last in sorted({*last_dates, *last_sure}):
        scope.publish(f"until {last}", [slot for slot in days if slot[0] <= last])
    for last, count in last_dates.items():
        after = [slot for slot in days if slot[0] > last][:DAYS_AFTER]
        # However few went on, these few may have done so too, under other names.
        if after and count <= _FEW_MISSING:
            scope.publish(f"after {last}", [date for date, _ in after])
        if ran[last, 1] == 1 < sum(last_dates.values()):
            scope.publish(f"alone {last}", True)


def number_series(items: Sequence[Series], scope: Scope) -> None:
    """Give one animal's sessions of one paradigm, with their numbers."""
    [series] = items
    sessions, places = series.sessions, [*series.dated, *series.others]
    slots = _slots(sessions, series.dated)
    usable = places if scope.context.days == "squad" else [at for at in places if at in series.set_by_hand]
    stated = {at: day for at in usable if (day := sessions[at].day) is not None}
    placed = _on_calendar(series, slots, scope)
    # A second session on a date is meant if the squad had one too.
    twice = [series.dated[at] for at, slot in enumerate(slots) if slot[1] > 1 and at not in placed.extras]
    on_calendar = dict(zip(series.dated, placed.numbers, strict=True))
    meant = {*twice, *series.confirmed_repeats}
    days = StatedDays(sessions, places, stated, series.set_by_hand, on_calendar, meant)
    numbers = number_around_stated(days, scope)

    notes: dict[int, list[str]] = {at: [] for at in range(len(sessions))}
    for at in (at for at, day in stated.items() if numbers[at] != day):
        notes[at].append(f"it states day {stated[at]}, but the animal's stated days repeat")
    for place, note in placed.notes.items() if not stated else ():
        notes[series.dated[place]].append(note)
    on_date = Counter(each.start.date() for each in sessions if each.start and each.status == COMPLETE)
    for at, each in enumerate(sessions):
        if each.start and each.status == COMPLETE and on_date[each.start.date()] > 1:
            notes[at].insert(0, "not the animal's only session that day")
        scope.give(replace(each, number=numbers.get(at), notes=(*each.notes, *notes[at])))


def _on_calendar(series: Series, slots: Sequence[Slot], scope: Scope) -> Numbering:
    squad = series.squad
    if squad is None:
        undated = [series.sessions[at] for at in series.others if series.sessions[at].day is not None]
        if undated and not slots:
            send_course(undated, None, scope)
        return Numbering(list(range(1, len(slots) + 1)))
    last = slots[-1][0]
    days = scope.look_up(squad, f"until {last}", list[Slot]) or []
    placed = place_on_calendar(slots, days)
    if placed.holes:
        placed = place_on_calendar(slots, days, scope.look_up(squad, "main", int))
    own = Squad(
        scope=squad,
        days=days,
        missed=[date for date, _ in sorted(set(days) - set(slots))],
        owed=[date for date, _ in placed.holes],
        after=scope.look_up(squad, f"after {last}", list[str]) or [],
        size=scope.look_up(squad, "size", int) or 1,
        extras=placed.extras,
        ended_alone=bool(scope.look_up(squad, f"alone {last}", bool)),
    )
    dated = [series.sessions[at] for at in series.dated]
    send_attendance(dated, slots, own, scope)
    send_course(dated, own, scope)
    return placed
