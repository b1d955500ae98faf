"""The checks of `rigline doctor`. They change nothing, and a gateway's install can run them."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from datetime import datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Literal

from rigline.bus import topics
from rigline.errors import RiglineError
from rigline_cli.config import Config
from rigline_cli.deployment.delivery import check_facility, check_own_name
from rigline_cli.deployment.finding import Finding
from rigline_cli.serving import open_bus
from rigline_gateway.check import read_devices
from rigline_gateway.drivers.inbox import InboxSettings
from rigline_gateway.spool import is_in_use

_LOW_BYTES, _FULL_BYTES = 5e9, 0.5e9
_SKEWED_SECONDS, _WRONG_SECONDS = 2, 60
_DEVICE_SECONDS = 5


async def examine(config: Config) -> list[Finding]:
    """Run every check, in the order in which they are printed."""
    found = [_settings(config), broker := await _broker(config)]
    if config.kafka and config.gateway.rigs and broker.level == "ok":
        found.append(await check_own_name(config))
    return [
        *found,
        *await _database(config),
        _disk(config.data),
        _time_service(config),
        *await _devices(config),
    ]


def _settings(config: Config) -> Finding:
    try:
        private = config.host == "localhost" or ip_address(config.host).is_loopback
    except ValueError:
        private = False
    if private:
        return Finding("settings", "ok", f"valid; the data folder is {config.data}")
    advice = "Tokens would cross the network unencrypted, unless a proxy with TLS stands in front."
    return Finding("settings", "warn", f"Rigline listens on {config.host} without TLS", advice)


async def _broker(config: Config) -> Finding:
    if not config.kafka:
        return Finding("broker", "ok", "the embedded queue")
    # A gateway's account may read nothing but its own topic.
    topic = topics.CHANGES if config.database else topics.control(config.gateway.name)
    try:
        async with open_bus(config) as bus, bus.subscribe(topic, None) as subscription:
            await subscription.lag()
    except RiglineError as error:
        advice = (
            "Check that Kafka runs and its port is open, and the servers, ca_file, username and password "
            "under [kafka]. A new gateway's account needs `docker compose up -d` on the server."
        )
        return Finding("broker", "FAIL", str(error), advice)
    return Finding("broker", "ok", f"Kafka at {config.kafka.servers} lets this account read {topic}")


async def _database(config: Config) -> list[Finding]:
    if not config.database and not config.sqlite_file.is_file():
        reason = "a gateway needs none" if config.kafka else "`rigline up` will make one"
        return [Finding("database", "ok", f"none here: {reason}")]
    from sqlalchemy import func, select

    from rigline_cli.maintenance.database import open_database
    from rigline_services.platform.context import utc_now
    from rigline_services.schema.dump import tables_of

    try:
        async with open_database(config) as database, database.read() as connection:
            tables = await connection.run_sync(tables_of)
            there = await connection.scalar(select(func.clock_timestamp())) if config.database else None
            here = utc_now()
    except RiglineError as error:
        advice = (
            "Check RIGLINE_DATABASE and that PostgreSQL runs." if config.database else "Run `rigline verify`."
        )
        return [Finding("database", "FAIL", str(error), advice)]
    found = Finding("database", "ok", "it answers, and this Rigline knows its schema")
    if not tables:
        found = Finding(
            "database", "warn", "it is empty", "Run `rigline migrate`, or `rigline restore FILE`."
        )
    others = await check_facility(config) if "shortfalls" in {table.name for table in tables} else []
    return [found, *others, *([judge_skew(here, there)] if there else [])]


def judge_skew(here: datetime, there: datetime) -> Finding:
    """Grade the difference between this computer's clock and the database server's."""
    seconds = abs((here - there).total_seconds())
    state = f"{seconds:.1f} s from the database server's"
    if seconds < _SKEWED_SECONDS:
        return Finding("clock", "ok", state)
    level: Literal["warn", "FAIL"] = "warn" if seconds < _WRONG_SECONDS else "FAIL"
    return Finding("clock", level, state, "Have both computers set their clocks from the network.")


def _time_service(config: Config) -> Finding:
    state = f"{datetime.now(config.time_zone):%Y-%m-%d %H:%M} in {config.time_zone}"
    query = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
    try:
        synchronised = subprocess.run(query, capture_output=True, text=True, timeout=5).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        synchronised = ""
    if synchronised == "yes":
        return Finding("clock", "ok", f"{state}, set from the network")
    if synchronised == "no":
        return Finding(
            "clock", "warn", f"{state}, not set from the network", "Run `timedatectl set-ntp true`."
        )
    advice = "Compare it with a good clock: sessions take their dates from it."
    return Finding("clock", "warn", f"{state}; whether the network sets it is not known", advice)


def _disk(data: Path) -> Finding:
    folder = next(path for path in (data.absolute(), *data.absolute().parents) if path.exists())
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            os.write(file.fileno(), b"rigline")
            os.fsync(file.fileno())
    except OSError as error:
        advice = "Give this user a folder that it can write to, with --data."
        return Finding("disk", "FAIL", f"{folder} cannot be written: {error.strerror}", advice)
    return judge_space(folder, shutil.disk_usage(folder).free)


def judge_space(folder: Path, free: int) -> Finding:
    """Grade a folder's `free` space, in bytes."""
    state = f"{free / 1e9:,.1f} GB free in {folder}"
    if free >= _LOW_BYTES:
        return Finding("disk", "ok", state)
    advice = "Make room. While the disk is full, events wait in memory and a crash loses them."
    return Finding("disk", "warn" if free >= _FULL_BYTES else "FAIL", state, advice)


async def _devices(config: Config) -> list[Finding]:
    found = [_inbox(rig) for rig in config.gateway.rigs if isinstance(rig, InboxSettings)]
    if is_in_use(config.data / "spool"):
        return [
            *found,
            Finding("devices", "ok", "a running gateway has them; `rigline check` shows their state"),
        ]
    if all(rig.driver in ("inbox", "push") for rig in config.gateway.rigs):
        return found or [Finding("devices", "ok", "no rig has one")]
    async with read_devices(config.gateway) as read_rigs:
        for _ in range(_DEVICE_SECONDS * 5):
            await asyncio.sleep(0.2)
            if all(rig.state != "connecting" for rig in await read_rigs()):
                break
        rigs = await read_rigs()
    advice = "Check its cable and settings, that no other program has it, and that this user may open it."
    return found + [
        Finding("devices", "FAIL", f"{rig.rig}: {rig.detail or 'it does not answer'}", advice)
        if rig.state in ("failed", "connecting")
        else Finding("devices", "ok", f"{rig.rig} answers")
        for rig in rigs
    ]


def _inbox(rig: InboxSettings) -> Finding:
    folder = rig.folder.expanduser()
    if folder.is_dir() and os.access(folder, os.R_OK | os.X_OK):
        return Finding("devices", "ok", f"{rig.name}: {rig.folder} can be read")
    advice = "Create or mount the folder, and let this user read it."
    return Finding("devices", "FAIL", f"{rig.name}: {rig.folder} cannot be read", advice)
