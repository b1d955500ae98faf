"""The checks of `rigline doctor` on delivery: that no two gateways share a name, and nothing is missing."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from rigline.bus import topics
from rigline.bus.contract import BusError
from rigline.events.packing import DecodeError
from rigline.events.wire import Comparison, Inventory, decode_control
from rigline.text.wording import counted
from rigline_cli.config import Config
from rigline_cli.deployment.finding import Finding
from rigline_cli.serving import open_bus
from rigline_gateway.sender import Sender
from rigline_gateway.spool import is_in_use

_ANSWER_SECONDS = 10
_RENAME = "Give each gateway its own name under [gateway], with its own account."


async def check_own_name(config: Config) -> Finding:
    """Ask storage, with an empty inventory, which computers it hears under this gateway's name."""
    name = config.gateway.name
    async with open_bus(config) as bus:
        sender = Sender(name, config.data, bus, config.broker_password)
        with suppress(TimeoutError, BusError):
            return judge_name(name, sender.computer, await _ask(sender), is_in_use(config.data / "spool"))
    advice = "Check that storage runs, and that `name` under [gateway] is that of this account."
    return Finding("name", "warn", f"storage did not say whether another gateway is called {name}", advice)


def judge_name(name: str, here: str, answer: Comparison, running_here: bool) -> Finding:
    """Grade storage's answer. A gateway that has moved is heard from both computers for a few seconds."""
    elsewhere = [] if running_here else [computer for computer in answer.computers if computer != here]
    if sharing := answer.twins or elsewhere:
        return Finding("name", "FAIL", f"the name {name} is in use on {'; and on '.join(sharing)}", _RENAME)
    return Finding("name", "ok", f"no other gateway is called {name}")


async def _ask(sender: Sender) -> Comparison:
    async with sender.bus.subscribe(topics.control(sender.name), None) as answers:
        await sender.report(Inventory(gateway=sender.name, run=sender.run))
        async with asyncio.timeout(_ANSWER_SECONDS):
            while True:
                for data in await answers.poll(1):
                    with suppress(DecodeError):
                        answer = decode_control(data)
                        if isinstance(answer, Comparison) and answer.run == sender.run:
                            return answer


async def check_facility(config: Config) -> list[Finding]:
    """Look in the database, which must be up to date, for gateways with one name and for missing data."""
    from rigline_cli.maintenance.database import open_database
    from rigline_services.read_models.gateways import load_gateways
    from rigline_services.read_models.recovery import missing_streams

    async with open_database(config) as database:
        gateways, missing = await load_gateways(database), await missing_streams().all(database)
    found = [
        Finding(
            "gateways", "FAIL", f"the name {each.name} is in use on {'; and on '.join(each.twins)}", _RENAME
        )
        for each in gateways
        if each.shares_name(datetime.now(UTC))
    ]
    if missing:
        state = f"the database went back in time, and lacks {counted(len(missing), 'stream')}"
        found.append(Finding("database", "FAIL", state, "Keep the gateways running, and see the alerts."))
    return found
