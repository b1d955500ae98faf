"""Storage's routes and loops."""

from functools import partial

from rigline_services.runtime.context import Runtime
from rigline_services.runtime.service import Loop, Service, joined, sweep
from rigline_services.storage.catalogue import catalogue
from rigline_services.storage.ingest import Ingest
from rigline_services.storage.monitoring import watch_gateways
from rigline_services.storage.profiles import watch_folder
from rigline_services.storage.routes import (
    access,
    corrections,
    delivery,
    files,
    imports,
    profiles,
    sessions,
    stages,
    subjects,
    weights,
)
from rigline_services.storage.run_sheets import routes as run_sheets
from rigline_services.storage.run_sheets.delivery import HINT, Delivery


def build(runtime: Runtime) -> Service:
    router = joined(
        imports.router,
        weights.router,
        stages.router,
        *(each.router for each in (files, sessions, subjects, profiles, corrections, delivery, access)),
    )
    router.include_router(run_sheets.router)
    ingest = Ingest(runtime)

    async def catalogue_in_turn(runtime: Runtime) -> bool:
        await ingest.give_way()
        return await catalogue(runtime)

    loops: dict[str, Loop] = {
        "profiles": partial(watch_folder, runtime),
        "ingest": ingest.run,
        "gateway metrics": sweep(runtime, watch_gateways),
        "catalogue": sweep(runtime, catalogue_in_turn, "streams"),
        "run sheets": sweep(runtime, Delivery().send_due, HINT),
    }
    return Service("storage", router, loops, ingest.health, access.pages)
