"""Randomising a cohort, and the record of each allocation."""

from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from fastapi import APIRouter

from rigline_services.platform.access import Researcher, Viewer
from rigline_services.platform.context import CurrentRuntime
from rigline_services.platform.paging import Id, Paged, PageResponse, get_list, get_or_404, matching
from rigline_services.platform.rows import select_as
from rigline_services.read_models.projects import load_blindings
from rigline_services.schema.storage.allocations import allocations
from rigline_services.schema.storage.people import corrections
from rigline_services.sight import current_sight, seeing
from rigline_services.storage.allocations.drawing import Draw, allocate
from rigline_services.storage.allocations.request import AllocationRequest

router = APIRouter(prefix="/allocations")


@dataclass(slots=True)
class ListedAllocation:
    """An allocation. Undoing the correction `correction_id` takes the groups back, and sets `undone_at`."""

    id: int
    project: str
    cohort: str
    actor: str
    at: datetime
    correction_id: int | None
    undone_at: datetime | None
    draw: Draw

    def __post_init__(self) -> None:
        self.draw = msgspec.convert(self.draw, Draw)  # It is stored as JSON.


_LISTED = select_as(ListedAllocation, allocations, undone_at=corrections.c.undone_at).select_from(
    allocations.outerjoin(corrections)
)


@router.post("", status_code=201)
async def allocate_cohort(
    runtime: CurrentRuntime, caller: Researcher, request: AllocationRequest
) -> ListedAllocation:
    """Randomise a cohort to balanced groups and orders of doses, and fill its factors and run sheets."""
    current_sight().require(request.project)
    named = current_sight().with_real_names(request.model_dump(include={"cohort", "baselines"}))
    made = await allocate(runtime, caller, request.model_copy(update=named))
    # The caller may have become blind by this very request.
    with seeing(replace(current_sight(), blindings=await load_blindings(runtime.db, caller.name))):
        return await get_or_404(runtime.db, _LISTED.where(allocations.c.id == made), "allocation")


@get_list(router, "")
async def list_allocations(
    runtime: CurrentRuntime, _: Viewer, paging: Paged, project: str | None = None, cohort: str | None = None
) -> PageResponse[ListedAllocation]:
    """Allocations, newest first. One that was undone stays, so that nobody can draw again unseen."""
    wanted = matching((allocations.c.project, project), (allocations.c.cohort, cohort))
    return await paging.rows(runtime.db, _LISTED.where(*wanted).order_by(allocations.c.id.desc()))


@router.get("/{allocation_id}")
async def get_allocation(runtime: CurrentRuntime, _: Viewer, allocation_id: Id) -> ListedAllocation:
    """One allocation."""
    return await get_or_404(runtime.db, _LISTED.where(allocations.c.id == allocation_id), "allocation")
