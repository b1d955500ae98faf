"""How far a day's run sheet has been run: its lines against the day's sessions, as corrected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.names import is_placeholder, name_key
from rigline.sessions.sheets import Start, starts_of_turns
from rigline.welfare.life import Standing
from rigline_services.read_models.run_sheets import RigAddress, Rigs, SavedLine, load_lines, visible_places
from rigline_services.read_models.welfare import load_departed
from rigline_services.schema.views import storage as views
from rigline_services.sight import EVERYTHING, seeing


@dataclass(frozen=True, kw_only=True, eq=False)
class SessionStart(Start):
    """A start of a stored session. `subject` is None if it is nobody's, and `stream` for a file."""

    session_id: int
    subject: str | None
    start: datetime
    duration: float
    factors: dict[str, str]
    stream: str | None
    project: str

    __eq__, __hash__ = object.__eq__, object.__hash__


@dataclass(frozen=True)
class SheetDay:
    """A day's lines and the starts of its sessions, both in order."""

    date: date
    saved: Sequence[SavedLine]
    starts: Sequence[SessionStart]
    departed: Mapping[tuple[str | None, str], Standing] = field(default_factory=dict)
    """The lines' animals that have left or died, by project and name."""

    def departure(self, at: int) -> Standing | None:
        """Return how and when the animal of a line went, if it has left or died."""
        line = self.saved[at].line
        return self.departed.get((line.project, line.subject))

    def is_passed_over(self, at: int) -> bool:
        """Whether a line is given to no session, because it is skipped or its animal has gone."""
        return not self.used[at] and (self.saved[at].skipped or self.departure(at) is not None)

    @cached_property
    def used(self) -> list[SessionStart | None]:
        """For each line, the start that used it, or None."""
        return starts_of_turns([each.turn() for each in self.saved], self.starts)

    @cached_property
    def waiting(self) -> dict[tuple[str | None, str], list[int]]:
        """By gateway and rig, the places on the sheet of the lines that are still to run."""
        waiting: dict[tuple[str | None, str], list[int]] = {}
        for at, (each, start) in enumerate(zip(self.saved, self.used, strict=True)):
            if start is None and not self.is_passed_over(at):
                waiting.setdefault((each.line.gateway, each.line.rig), []).append(at)
        return waiting

    def line_of(self, session_id: int) -> SavedLine | None:
        """Return the line that a session used, if any."""
        used = zip(self.saved, self.used, strict=True)
        return next((each for each, start in used if start and start.session_id == session_id), None)

    def renamed(self, names: Mapping[int, str]) -> "SheetDay":
        """Return the day as it is once a person has named the animals of the sessions with these ids."""
        starts = [
            replace(each, names=(names[each.session_id],), vouched=True) if each.session_id in names else each
            for each in self.starts
        ]
        return replace(self, starts=starts)

    def next_in(self, place: RigAddress) -> int | None:
        """Return the place on the sheet of the line that the rig's next session will be given."""
        return next(iter(self.waiting.get(place, ())), None)


async def load_sheet_day(connection: AsyncConnection, day: date, rigs: Rigs, zone: tzinfo) -> SheetDay:
    """Return a day's sheet with its sessions. A day that has no sheet is given none."""
    saved = await load_lines(connection, day, rigs)
    if not saved:
        return SheetDay(day, [], [])
    return await with_departures(connection, SheetDay(day, saved, await load_starts(connection, day, zone)))


async def with_departures(connection: AsyncConnection, day: SheetDay) -> SheetDay:
    """Return the day knowing which of its lines' animals have left or died."""
    names = {each.line.subject for each in day.saved}
    return replace(day, departed=await load_departed(connection, names, day.date))


async def load_next_animals(
    connection: AsyncConnection, day: date, rigs: Rigs, zone: tzinfo
) -> dict[RigAddress, str | None]:
    """Return the next animal of each rig that has one. It is None if the caller may not see whose it is."""
    with seeing(EVERYTHING):
        sheet = await load_sheet_day(connection, day, rigs, zone)
    seen = await visible_places(connection, day) if sheet.saved else {}
    coming = {place: at for place in rigs.places if (at := sheet.next_in(place)) is not None}
    return {place: seen.get(at) for place, at in coming.items()}


async def load_starts(connection: AsyncConnection, day: date, zone: tzinfo) -> list[SessionStart]:
    """Return the starts of a day's sessions, in order.

    A session has one for each live recording that was opened for an animal, and otherwise just one.
    """
    run = views.recorded_runs.c
    # A rig computer can be set to another time zone than the facility, and so to another date.
    around = run.start.between(str(day - timedelta(day > date.min)), f"{day + timedelta(1)}U")
    query = select(views.recorded_runs).where(around).order_by(run.id, run.recording_id)
    by_session: dict[int, list[Row[Any]]] = {}
    for row in await connection.execute(query):
        by_session.setdefault(row.id, []).append(row)
    starts = []
    for rows in by_session.values():
        live = [row for row in rows if row.position is None]
        began = datetime.fromisoformat(rows[0].start)
        began = began.astimezone(zone) if live else began
        if began.date() == day:
            opened = [row for row in live if row.header["subject"]]
            starts += [_start(row, began) for row in opened or live[:1] or rows[:1]]
    return sorted(starts, key=lambda each: (each.start, each.session_id))


def _start(row: Row[Any], began: datetime) -> SessionStart:
    names = [row.subject, *(row.animal or {}).get("spellings", ())] if row.subject else []
    claimed, typed = row.claims["subject"], row.header["subject"]
    moved = bool(row.subject) and name_key(claimed or "") not in map(name_key, names)
    vouched = bool(row.vouched or moved)
    # A profile may have respelt the name on the sheet, and a line for `TEST` is used like any other.
    if typed and not vouched and (row.subject or not claimed or is_placeholder(typed)):
        names.append(typed)
    live = row.position is None
    return SessionStart(
        rig=row.header["rig"] or "",
        names=tuple(names),
        gateway=row.gateway if live else None,
        status=row.status,
        program=row.program,
        paradigm=row.paradigm,
        vouched=vouched,
        session_id=row.id,
        subject=row.subject,
        start=began,
        duration=row.duration,
        factors=row.factors,
        project=row.project,
        stream=row.recording_id if live else None,
    )
