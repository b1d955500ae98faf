"""The correction that follows when someone at a box says which animal a session is really of."""

from datetime import datetime, timedelta

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.names import is_placeholder, name_key, same_name
from rigline.sessions.sheets import FALSE_STARTS
from rigline_services.platform.context import Runtime
from rigline_services.platform.paging import AnimalName, Reason, get_or_404
from rigline_services.read_models.gateways import load_gateways
from rigline_services.read_models.run_sheets import Rigs
from rigline_services.read_models.sessions import session_by_id
from rigline_services.read_models.sheet_days import SessionStart, SheetDay
from rigline_services.read_models.stages import present_stages
from rigline_services.read_models.weighings import WeightFilter
from rigline_services.read_models.welfare import animals_in_care
from rigline_services.storage.catalogue.correcting_sessions import correction_of_sessions
from rigline_services.storage.catalogue.corrections import Correction
from rigline_services.storage.catalogue.requests import Amendment, AmendSession
from rigline_services.storage.run_sheets.questions import Speller, offer
from rigline_services.storage.run_sheets.sheets import load_day

_ONE_SHIFT = timedelta(hours=12)


class RightAnimal(BaseModel):
    """The animal that a session is really of. To name the one that it has confirms it."""

    model_config = ConfigDict(extra="forbid")

    subject: AnimalName
    reason: Reason = "said at the box"
    swap: bool = Field(False, description="If it is recorded in another box at that time, exchange the two.")
    new: bool = Field(False, description="Go on even if no animal or line of its project has this name.")


async def naming_correction(
    runtime: Runtime, connection: AsyncConnection, session_id: int, said: RightAnimal
) -> Correction:
    """Return one correction that gives the session, and any that it is swapped with, the right animal."""
    day, own = await _find(runtime, connection, session_id)
    if not said.new:
        await _refuse_unknown(connection, day, said.subject, own.project)
    names = {session_id: said.subject} | _in_exchange(day, own, said, runtime.now())
    corrected, stages, parts = day.renamed(names), await present_stages(connection), []
    programs = {each.session_id: each.program for each in day.starts}
    for each, name in names.items():
        old, new = day.line_of(each), corrected.line_of(each)
        # The protocol is what the box ran, whoever was in it, so only a missing one is filled in.
        program = new.protocol_at(stages.get(name_key(name), ())) if new and not programs[each] else None
        if each == session_id and old and not own.is_of(name):
            listed = old.protocol_at(stages.get(name_key(old.line.subject), ()))
            program = (_interrupted_program(day, own, name) if own.program == listed else None) or program
        changes = Amendment(subject=name, program=program) if program else Amendment(subject=name)
        request = AmendSession(kind="session", session_id=each, changes=changes, reason=said.reason)
        parts.append(await correction_of_sessions(connection, request))
    # A confirmation changes no session, but answers the guard, so it is not checked for an effect.
    return Correction(
        "session",
        said.reason,
        [each for part in parts for each in part.statements],
        [each for part in parts for each in part.amended],
        [each for part in parts for each in part.programs],
    )


async def _find(
    runtime: Runtime, connection: AsyncConnection, session_id: int
) -> tuple[SheetDay, SessionStart]:
    session, now = await get_or_404(connection, session_by_id(session_id), "session"), runtime.local_now()
    if session.start:
        began = datetime.fromisoformat(session.start)
        dates = dict.fromkeys([began.astimezone(now.tzinfo).date(), began.date()])
        if session.status == "running" or now.date() in dates or timedelta(0) < now - began < _ONE_SHIFT:
            for date in dates:
                day = await load_day(runtime, connection, date, Rigs(await load_gateways(connection)))
                if own := next((each for each in day.starts if each.session_id == session_id), None):
                    return day, own
    raise HTTPException(409, "That session is not of today. A researcher can reassign it on its page.")


async def _refuse_unknown(connection: AsyncConnection, day: SheetDay, name: str, project: str) -> None:
    """A session keeps its project, so the name of another project's animal would make a second animal."""
    known: list[tuple[str | None, str]] = [(each.line.project, each.line.subject) for each in day.saved]
    known += [(each.project, each.name) for each in await animals_in_care(WeightFilter()).all(connection)]
    owners = {owner for owner, each in known if same_name(each, name)}
    if project in owners or owners == {None} or is_placeholder(name):
        return
    if other := min(filter(None, owners), default=None):
        raise HTTPException(404, f"{name} is in the project {other}, but this session belongs to {project}.")
    near = Speller(each for _, each in known).nearest(name)
    raise HTTPException(404, f"No animal is called {name!r}.{offer(near)}")


def _in_exchange(day: SheetDay, own: SessionStart, said: RightAnimal, now: datetime) -> dict[int, str]:
    """Return the new name for the session that has the animal in another box at the same time, if any."""

    def end(start: SessionStart) -> datetime:
        return now if start.status == "running" else start.start + timedelta(seconds=start.duration)

    if not own.subject or own.is_of(said.subject):
        return {}
    for other in day.starts:
        is_its = other.is_of(said.subject) and other.project == own.project
        elsewhere = not other.is_in_box_of(own) and other.status not in FALSE_STARTS
        if is_its and elsewhere and other.start <= end(own) and own.start <= end(other):
            if said.swap:
                return {other.session_id: own.subject}
            raise HTTPException(
                409,
                f"{other.subject} is recorded in {other.rig} at the same time. If {own.subject} is in that "
                "box, confirm the swap. If another animal is, correct that box first.",
            )
    return {}


def _interrupted_program(day: SheetDay, own: SessionStart, name: str) -> str | None:
    """A task that was started again for the same animal took the next line's protocol, but ran its own."""
    earlier = [each for each in day.starts[: day.starts.index(own)] if each.is_in_box_of(own)]
    if earlier and earlier[-1].status in FALSE_STARTS and earlier[-1].is_of(name):
        return earlier[-1].program
    return None
