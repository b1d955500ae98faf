"""What a technician does at a box: say who is really in it, run an animal again, skip it or move it."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from rigline_services.platform.access import Technician
from rigline_services.platform.audit import audited
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.paging import Id, Name
from rigline_services.read_models.run_sheets import Rigs, SheetLine
from rigline_services.read_models.sheet_days import SheetDay
from rigline_services.storage.catalogue.corrections import record_correction
from rigline_services.storage.catalogue.deriving import refuse_while_upgrading
from rigline_services.storage.catalogue.routes.corrections import Corrected, announce
from rigline_services.storage.catalogue.sessions import WRITER
from rigline_services.storage.run_sheets.editing import TurnAction, with_turn
from rigline_services.storage.run_sheets.naming import RightAnimal, naming_correction
from rigline_services.storage.run_sheets.routes import Day
from rigline_services.storage.run_sheets.sheets import Sheet, save_sheet, show_sheet

router = APIRouter()


class TurnChange(BaseModel):
    """A change to one animal's turn in one box."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    action: TurnAction
    gateway: Name | None = None
    rig: Name
    subject: Name


@router.post("/run-sheets/{date}/turns")
async def change_turn(runtime: CurrentRuntime, actor: Technician, date: Day, change: TurnChange) -> Sheet:
    """Run an animal again next, skip it, restore it, or move it in its box's queue."""
    wanted = SheetLine(**change.model_dump(exclude={"action"}))

    def edit(day: SheetDay, rigs: Rigs) -> SheetDay:
        return with_turn(day, rigs.placed(wanted), change.action)

    detail = {"turn": change.action, "rig": change.rig, "subject": change.subject}
    await save_sheet(runtime, actor.name, "change a turn", date, edit, **detail)
    return await show_sheet(runtime, date)


@router.post("/sessions/{session_id}/animal", status_code=201)
async def say_whose_session(
    runtime: CurrentRuntime, actor: Technician, session_id: Id, said: RightAnimal
) -> Corrected:
    """Correct the animal of a session that is running or began today. Its line's details come with it."""
    detail = {
        "kind": "session",
        "session_id": session_id,
        "reason": said.reason,
        "changes": {"subject": said.subject},
    }
    async with audited(runtime, WRITER, actor.name, "correct", **detail) as connection:
        await refuse_while_upgrading(connection)
        correction = await naming_correction(runtime, connection, session_id, said)
        correction_id, effects = await record_correction(
            runtime, connection, correction, actor.name, runtime.now()
        )
    announce(runtime)
    return Corrected(correction_id, effects.preview())
