"""Which faults each mode gets, and how many of each in the full run."""

import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from faults import kinds, recovery
from faults.checker import JOBS
from faults.stand import EMBEDDED, KAFKA, THREE_BROKERS


class Kind(NamedTuple):
    fault: kinds.Fault
    times: int


_MOMENTS = {
    "after spooling": "gateway",
    "before committing records": "storage",
    "before announcing batches": "storage",
    "before announcing sessions": "storage",
    "before announcing measures": "measures",
}
_LINKS = ("gateway to broker", "services to broker", "services to database")
_PARTS = ("gateway", "storage", "measures", *JOBS, "broker", "database")


def _at_once(times: int, *faults: tuple[Callable[[kinds.Scene, str], None], str]) -> Kind:
    return Kind(partial(kinds.overlap, faults=faults), times)


def _in_both(rare: int, common: int) -> dict[str, Kind]:
    return {
        **{
            f"kill {moment}": Kind(partial(kinds.kill_at, part=part, moment=moment), rare)
            for moment, part in _MOMENTS.items()
        },
        "tear the spool": Kind(kinds.tear_spool, 2 * rare),
        "roll the database back": Kind(recovery.roll_back, rare),
        "restore a backup": Kind(recovery.restore_backup, rare),
        "roll back, and kill the gateway as it refills": Kind(recovery.kill_during_refill, rare),
        "duplicate records": Kind(kinds.duplicate, common),
        "reordered records": Kind(kinds.reorder, common),
        "undecodable record": Kind(kinds.undecodable, common),
        "oversized record": Kind(kinds.oversized, common),
    }


PLANS = {
    EMBEDDED: {
        "kill": Kind(partial(kinds.kill, part="gateway"), 10),
        **{f"kill during {job}": Kind(partial(kinds.kill, part=job), 1) for job in JOBS},
        "pause": Kind(partial(kinds.pause, part="gateway"), 90),
        "fill the disk": Kind(partial(kinds.fill_disk, part="gateway"), 27),
        "step the clock": Kind(partial(kinds.step_clock, part="gateway"), 100),
        "fill the disk + step the clock": _at_once(
            3, (kinds.fill_disk, "gateway"), (kinds.step_clock, "gateway")
        ),
        **_in_both(rare=2, common=114),
    },
    KAFKA: {
        **{f"kill {part}": Kind(partial(kinds.kill, part=part), 1 if part in JOBS else 2) for part in _PARTS},
        **{f"pause {part}": Kind(partial(kinds.pause, part=part), 8) for part in _PARTS},
        **{
            f"pause {part} for long": Kind(partial(kinds.pause, part=part, long=True), 1)
            for part in ("gateway", "broker", "database")
        },
        **{
            f"freeze a replica {moment}": Kind(partial(kinds.freeze_replica, moment=moment), 1)
            for moment in ("before committing records", "while cataloguing")
        },
        **{f"cut {link}": Kind(partial(kinds.cut, link=link), 6) for link in _LINKS},
        **{f"cut {link} for long": Kind(partial(kinds.cut, link=link, long=True), 1) for link in _LINKS},
        **{f"silence {link}": Kind(partial(kinds.silence, link=link), 1) for link in _LINKS},
        "rebalance": Kind(kinds.rebalance, 10),
        "fill the disk of gateway": Kind(partial(kinds.fill_disk, part="gateway"), 6),
        **{
            f"fill the disk of {part}": Kind(partial(kinds.fill_servers_disk, part=part), 1)
            for part in ("broker", "database")
        },
        **{
            f"step the clock of {part}": Kind(partial(kinds.step_clock, part=part), 10)
            for part in ("gateway", "storage", "measures")
        },
        "wipe the broker": Kind(kinds.wipe_broker, 2),
        "two gateways with one name": Kind(recovery.clone_gateway, 2),
        "roll back after a start a year ahead": Kind(recovery.start_a_year_ahead, 1),
        "roll back while the gateway is off, and wipe the broker": Kind(recovery.roll_back_unheard, 1),
        "kill storage + pause broker": _at_once(2, (kinds.kill, "storage"), (kinds.pause, "broker")),
        "kill gateway + kill database": _at_once(2, (kinds.kill, "gateway"), (kinds.kill, "database")),
        "kill broker + kill database": _at_once(1, (kinds.kill, "broker"), (kinds.kill, "database")),
        "fill the disk of gateway + cut gateway to broker": _at_once(
            3, (kinds.fill_disk, "gateway"), (kinds.cut, "gateway to broker")
        ),
        **_in_both(rare=1, common=34),
    },
    THREE_BROKERS: {"lose one broker of three": Kind(kinds.lose_broker, 3)},
}


def schedule(mode: str, seed: int) -> list[str]:
    """Shuffled, with each kind's first turn early, so that a run which is cut short has had them all."""
    dice, plan = random.Random(seed), PLANS[mode]
    first = list(plan)
    rest = [name for name, kind in plan.items() for _ in range(kind.times - 1)]
    dice.shuffle(rest)
    early = first + rest[: len(rest) // 2]
    dice.shuffle(early)
    return early + rest[len(rest) // 2 :]
