"""Each limit of size, count, rate, nesting and expansion in the manual, tried with an input just past it.

Every input is read in a process of its own, which may take 3 GiB of data and 10 s of processor time. The peak
is that whole process's resident memory, and the seconds are processor time. A row is met only if Rigline's
own refusal names the limit. The rows that say "within" are just inside a limit, and must be read. Requests
use no socket: those of size and rate go to the middleware that holds their limits, and those of count to
storage.
"""

import asyncio
import multiprocessing
import re
import resource
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import httpx
from fastapi import FastAPI, HTTPException, Request

from benchmarks import oversized as make
from benchmarks.harness import Result
from benchmarks.oversized import MIB
from rigline.combined.plan import load_plan
from rigline.errors import RiglineError
from rigline.inspection.program import read_program
from rigline.profiles import parse_profile
from rigline.profiles.loading import load_profile
from rigline.readers import read_file
from rigline.runs.bundle import Bundle
from rigline.tables.reading import read_subjects
from rigline.web.limits import BURST, LimitsMiddleware, UnknownCallerLimit
from rigline_cli.maintenance.archive import open_archive, read_block
from tests.services.facility import running
from tests.services.sources import PROFILE, medpc_file, medpc_session

CAP_BYTES, CAP_SECONDS = 3 * 2**30, 10
TARGET_MIB, TARGET_SECONDS = 500, 5


class Case(NamedTuple):
    what: str
    write: Callable[[Path], object]
    read: Callable[[Path], object]
    refusal: str
    """Words that the refusal must have, or nothing for an input that is within the limits."""


def events(path: Path) -> None:
    for recording in read_file(path):
        recording.decode(parse_profile(PROFILE, "profile"))


def table(path: Path) -> None:
    read_subjects(path.read_bytes(), path.name)


def program(path: Path) -> None:
    read_program(path.read_text(), path.name)


def backup(path: Path) -> None:
    with open_archive(path) as (archive, _):
        read_block(archive, "chunks", 0)


def request(content_type: str, path: Path) -> None:
    """Send a file as a body of no stated length, so that it can be refused only as it arrives."""
    app = FastAPI()

    @app.post("/")
    async def receive(request: Request) -> None:
        async for _ in request.stream():
            pass

    async def signed_in(scope, *channels) -> None:
        await LimitsMiddleware(app)(scope | {"actor": SimpleNamespace(name="user")}, *channels)

    async def body():
        with path.open("rb") as file:
            while piece := file.read(MIB):
                yield piece

    client = httpx.AsyncClient(transport=httpx.ASGITransport(signed_in), base_url="http://rigline.test")
    answer = asyncio.run(client.post("/", content=body(), headers={"content-type": content_type}))
    if answer.status_code == 413:
        raise RiglineError(answer.text)


def flood(signed_in: bool, _: Path) -> None:
    """Send requests as fast as they are answered, up to ten times the burst."""

    async def nobody(*_: object) -> None:
        pass

    async def refuse(message: dict) -> None:
        if "body" in message:
            raise RiglineError(message["body"].decode())

    async def send_all() -> None:
        known, unknown = LimitsMiddleware(nobody), UnknownCallerLimit()
        scope = {"type": "http", "headers": [], "actor": SimpleNamespace(name="user")}
        for _ in range(10 * BURST):
            await (known(scope, nobody, refuse) if signed_in else unknown.look_up(Request(scope), nobody))

    try:
        asyncio.run(send_all())
    except HTTPException as error:
        raise RiglineError(error.detail) from error


def put(route: str, path: Path) -> None:
    """Send a file as the JSON of a request to a new facility's storage."""

    async def send(body: bytes) -> httpx.Response:
        async with running(path.with_name("facility"), services=["storage"]) as facility:
            headers = {"content-type": "application/json"}
            return await facility.client.put(route, content=body, headers=headers)

    if (answer := asyncio.run(send(path.read_bytes()))).status_code == 422:
        raise RiglineError(answer.json()["detail"])


def listed_in(frame: str, item: str, count: int) -> Callable[[Path], object]:
    """A JSON file in whose `frame` a list of equal items stands for `%s`."""
    return lambda path: path.write_text(frame % f"[{','.join([item] * count)}]")


def text(head: str, row: str, count: int) -> Callable[[Path], object]:
    """A file of a head and many rows, in each of which `{}` stands for the row's number."""
    return lambda path: path.write_text(
        head + ("".join(map(row.format, range(count))) if "{}" in row else row * count)
    )


def cases() -> Iterator[Case]:
    listed = "time,event,subject\n"
    wide = listed.strip() + "".join(f",c{n}" for n in range(997))
    track = ["scorer,a,a,a", "bodyparts,nose,nose,nose", "coords,x,y,likelihood"]
    track = "".join(row + row[row.index(",") :] * 32 + "\n" for row in track)
    yield Case("a file of 256 MiB", lambda p: make.empty_file(p, 256 * MIB + 1), events, "256 MiB")
    yield Case("10,000,000 lines", text(listed, "\n", 10**7), events, "10,000,000 lines")
    yield Case("20,000 sessions", text(listed, "1,a,R{}\n", 20_001), events, "20,000 sessions")
    yield Case("10,000 kinds of event", text(listed, "1,e{},R1\n", 10_001), events, "10,000 kinds")
    yield Case("a time of a year", text(listed, "31622401,a,R1\n", 1), events, "to a year")
    yield Case("a track of 50,000,000 cells", text(track, "{}\n", 500_001), events, "500,000 samples")
    yield Case(
        "a MED-PC array of 2,000,000 slots",
        lambda p: p.write_bytes(medpc_file(medpc_session("R1", [(1, 1)] * 2_000_001))),
        events,
        "2,000,000 slots",
    )
    yield Case("a table of 1,000 columns", text(wide + ",more\n", "1,a,R1\n", 1), table, "1,000 columns")
    for kind, read in {"a table": table, "events": events}.items():
        for what, write, refusal in [
            ("text of 100 million cells", text(wide + "\n", "1,a,R1\n", 100_001), "100,000,000 cells"),
            ("xlsx that unpacks to 512 MiB", lambda p: make.padded_workbook(p, 512), "512 MiB"),
            ("xlsx with a row of 16 MiB", lambda p: make.padded_workbook(p, 17), "16 MiB"),
            ("xlsx with 16 MiB of styles", lambda p: make.padded_workbook(p, 16, "xl/styles.xml"), "16 MiB"),
            ("xlsx with a cell at `D1048576`", lambda p: make.workbook(p, {"D1048576": "x"}), "stray cells"),
            ("xlsx with a cell at `CQ1048576`", lambda p: make.workbook(p, {"CQ1048576": "x"}), "stray"),
            (
                "xlsx that repeats 32 MiB of text",
                lambda p: make.workbook(p, {f"D{row}": "n" * 32_000 for row in range(2, 1100)}),
                "32 MiB",
            ),
        ]:
            yield Case(f"{what}, as {kind}", write, read, refusal)
    for what, write, refusal in [
        ("5 of 10,000,000 events", lambda p: make.mat5(p, make.bpod_trial(10**7)), "events for a file"),
        ("5 within the limit, of 1,000,000 events", lambda p: make.mat5(p, make.bpod_trial(10**6)), ""),
        ("5 within the limit, of 190 MiB", lambda p: make.mat5(p, make.padded_session(190)), ""),
        ("5 that unpacks to 512 MiB", lambda p: make.mat5_numbers(p, 512), "unpacked"),
        ("5 nested 32 deep", lambda p: make.mat5(p, make.nested(32)), "limit of 32"),
        ("5 of 30,000,000 empty cells", lambda p: make.mat5_cells(p, 30_000_000), "unpacked"),
        ("7.3 that unpacks to 512 MiB", lambda p: make.mat73_numbers(p, 64 * MIB), "unpacked"),
        ("7.3 with one number in a chunk of 512 MiB", lambda p: make.mat73_numbers(p, 1, 2**26), "unpacked"),
        ("7.3 nested 32 deep", lambda p: make.mat73_cells(p, 1, 32), "limit of 32"),
        ("7.3 whose cells refer to one array 8^7 times", lambda p: make.mat73_cells(p, 8, 7), "unpacked"),
    ]:
        yield Case(f"MAT {what}", write, events, refusal)
    yield Case("a profile of 1,000,000 characters", text("#", "x", 10**6), load_profile, "1,000,000")
    yield Case("a profile of lists nested 1,000 deep", text("a = ", "[", 1000), load_profile, "too deeply")
    yield Case("a profile with a key of 100,000 parts", text("", "a.", 10**5), load_profile, "too deeply")
    yield Case("a study file with a key of 100,000 parts", text("", "a.", 10**5), load_plan, "too deeply")
    yield Case("a MED-PC program of 2,000,000 characters", text("\\", "x", 2 * 10**6), program, "2,000,000")
    yield Case(
        "a backup's manifest of 1 MiB",
        lambda p: make.archive(p, {"manifest.json": make.spaces(2)}),
        backup,
        "1 MiB",
    )
    yield Case("a backup's block of 1,100 MiB", lambda p: make.backup_block(p, 1101), backup, "1,100 MiB")
    yield Case(
        "a bundle's member of 512 MiB",
        lambda p: make.archive(p, {"bundle.json": make.spaces(513)}),
        Bundle,
        "512 MiB",
    )
    yield Case("a bundle's table of equal cells", lambda p: make.bundle_table(p, 10**8), Bundle, "proportion")
    for what, kind, size in [("a JSON body", "application/json", 8), ("an upload", "multipart/mixed", 256)]:
        write = partial(make.empty_file, size=(size + 1) * MIB)
        yield Case(f"{what} of {size} MiB", write, partial(request, kind), f"{size} MiB")
    yield Case("a user's 500 requests a second", Path.touch, partial(flood, True), "500 requests")
    yield Case("20 requests a second with no token", Path.touch, partial(flood, False), "no valid token")
    sheet, line = partial(put, "storage/run-sheets/2026-03-01"), '{"rig":"1","subject":"R1"}'
    yield Case("a run sheet of 5,000 lines", listed_in('{"lines":%s}', line, 5001), sheet, "5000")
    animals = partial(put, "storage/subjects")
    yield Case("10,000 animals, as 8 MiB of empty ones", listed_in("%s", "{}", 2_700_000), animals, "10000")


def read_under_caps(read: Callable[[Path], object], path: Path, answer: Connection) -> None:
    """Send what came of reading a file, the peak in MiB and the seconds."""
    for cap, most in {resource.RLIMIT_DATA: CAP_BYTES, resource.RLIMIT_CPU: CAP_SECONDS}.items():
        resource.setrlimit(cap, (most, most))
    start = time.process_time()
    try:
        read(path)
        outcome = "read"
    except RiglineError as error:
        outcome = f"refused: {error}"
    except (MemoryError, RecursionError) as error:
        outcome = f"failed with {type(error).__name__}"
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    answer.send((outcome, int(peak) / 1024, time.process_time() - start))


def attempt(case: Case, path: Path) -> Result:
    path.unlink(missing_ok=True)
    case.write(path)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.bench_limits"])
    ours, theirs = context.Pipe()
    child = context.Process(target=read_under_caps, args=(case.read, path, theirs))
    child.start()
    child.join(20 * CAP_SECONDS)
    child.kill()
    wanted = "refused" if case.refusal else "read"
    shown, met = "stopped at a cap, or crashed", False
    if ours.poll():
        outcome, peak, seconds = ours.recv()
        is_own = outcome.startswith(wanted) and case.refusal in outcome
        shown = f"{wanted if is_own else outcome[:200]}; {peak:,.0f} MiB, {seconds:.2f} s"
        met = is_own and peak < TARGET_MIB and seconds < TARGET_SECONDS
    return Result(
        what=f"{case.what} ({path.stat().st_size / 1000:,.0f} kB)",
        ours=shown,
        target=f"{wanted} in {TARGET_MIB} MiB and {TARGET_SECONDS} s",
        met=met,
    )


def run() -> Iterator[Result]:
    with TemporaryDirectory() as folder:
        for case in cases():
            yield attempt(case, Path(folder, "input"))
