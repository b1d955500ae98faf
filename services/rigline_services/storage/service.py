"""Storage's routes and loops."""

from functools import partial

from rigline_services.platform.context import Runtime
from rigline_services.platform.service import Loop, Service, join_routers, sweep
from rigline_services.storage.accounts import routes as access
from rigline_services.storage.accounts import token_routes
from rigline_services.storage.accounts.revoking import ACCESS_CHANGED
from rigline_services.storage.allocations import routes as allocations
from rigline_services.storage.catalogue.profiles import watch_folder
from rigline_services.storage.catalogue.routes import (
    corrections,
    files,
    imports,
    profiles,
    questions,
    sessions,
    subjects,
    tryouts,
)
from rigline_services.storage.catalogue.sweep import catalogue
from rigline_services.storage.husbandry import life_routes, move_routes, plan_routes, record
from rigline_services.storage.husbandry import weight_routes as weights
from rigline_services.storage.ingest import routes as delivery
from rigline_services.storage.ingest.checkpoints import check_against_folder
from rigline_services.storage.ingest.consumer import Ingest
from rigline_services.storage.ingest.monitoring import watch_gateways
from rigline_services.storage.ingest.refill import refill_from_older_gateways
from rigline_services.storage.projects import routes as projects
from rigline_services.storage.run_sheets import rig_requests, room
from rigline_services.storage.run_sheets import routes as run_sheets
from rigline_services.storage.run_sheets.delivery import SHEET_CHANGED, SheetSender


def build(runtime: Runtime) -> Service:
    """Return the storage service, with its routes and background loops."""
    router = join_routers(
        imports.router,
        projects.router,
        questions.router,
        tryouts.router,
        weights.router,
        record.router,
        life_routes.router,
        plan_routes.router,
        move_routes.router,
        *(each.router for each in (files, sessions, subjects, profiles, corrections, delivery, access)),
        token_routes.router,
        allocations.router,
        *(each.router for each in (run_sheets, rig_requests, room)),
    )
    ingest = Ingest(runtime)

    async def catalogue_in_turn(runtime: Runtime) -> bool:
        await ingest.give_way()
        return await catalogue(runtime)

    loops: dict[str, Loop] = {
        "profiles": partial(watch_folder, runtime),
        "ingest": ingest.run,
        "inventories": ingest.inventories.answer,
        "checkpoint": sweep(runtime, check_against_folder, ACCESS_CHANGED),
        "refilling": sweep(runtime, refill_from_older_gateways),
        "gateway metrics": sweep(runtime, watch_gateways),
        "catalogue": sweep(runtime, catalogue_in_turn, "streams"),
        "run sheets": sweep(runtime, SheetSender().send_due, SHEET_CHANGED, "sessions", "stages", "weights"),
    }
    return Service("storage", router, loops, ingest.health, token_routes.pages)
