"""The API, the pages and the commands on a facility, when it is small, usual and ten times that.

`rigline up` is a process of its own, and is given simulated event lists of six paradigms. Each has its own
cohort of 4 animals for one day, then of 16 and 160 for five: 24, 480 and 4,800 sessions in all. Requests are
for the whole autoshaping cohort, unless a row says otherwise, and a job's time ends when it is done. Pages
are timed in Chromium on the same machine, from a new address until nothing on them is loading; those with
figures ask for a report that has not been made yet. Each time is of one run, with the start of any workers,
and the ratio is from the usual facility to the large one.
"""

import subprocess
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from playwright.sync_api import Browser

from benchmarks.growth import SIZES, Size, Stopwatch
from benchmarks.harness import Result
from benchmarks.simulated_files import session_rows
from tests.dashboard.tab import opened
from tests.servers import chromium
from tests.system.processes import RIGLINE, TOKEN, Facility, embedded, wait_until

TASKS = "autoshaping", "gonogo", "magazine", "operant", "progressive-ratio", "reversal"
COHORT = {"paradigm": "autoshaping", "cohort": "autoshaping"}
LISTS = "", "run-sheet", "alerts", "weights", "digest", "animals", "cohorts", "sessions", "training", "runs"
MORE_LISTS = "fits", "exports", "files", "profiles", "corrections", "audit", "access"


def dates_of(size: Size) -> list[str]:
    return [str(date.today() - timedelta(ago)) for ago in range(size.days, 0, -1)]


def write_files(folder: Path, size: Size) -> None:
    folder.mkdir()
    for task in TASKS:
        for day, written in enumerate(dates_of(size), 1):
            about = {"program": pl.lit(task), "date": pl.lit(written)}
            pl.concat(
                session_rows(task, n, day).with_columns(subject=pl.lit(f"{task} {n}"), **about)
                for n in range(size.animals)
            ).write_csv(folder / f"{task} {day}.csv")


def profile_of(task: str) -> str:
    return f'paradigm = "{task}"\nprogram = "{task}"\n'


def time_entering(facility: Facility, files: Path, size: Size, timed: Stopwatch) -> None:
    def measured(count: int, **wanted: str) -> None:
        wait_until(lambda: facility.total("measures/sessions", status="complete", **wanted) == count, 600)

    url, each = f"{facility.processes['storage'].url}/api/v1/storage", size.animals * size.days
    for task in TASKS:
        facility.request("PUT", f"storage/profiles/{task}", {"text": profile_of(task)})
    rows = (f"{task} {n},{task},{'FM'[n % 2]}\n" for task in TASKS for n in range(size.animals))
    animals = "subject,cohort,sex\n" + "".join(rows)
    with timed("API: importing all animals"):
        facility.client.post(f"{url}/subjects/import", files={"file": animals.encode()}).raise_for_status()
    with timed("API: uploading all files, one by one, until all is measured"):
        for path in sorted(files.iterdir()):
            facility.client.post(
                f"{url}/files", files={"file": (path.name, path.read_bytes())}
            ).raise_for_status()
        measured(len(TASKS) * each)
    animals = facility.items("storage/subjects")
    with timed("API: every animal's weight on each day"):
        for day in dates_of(size):
            entries = [{"subject_id": animal["id"], "date": day, "weight": 300} for animal in animals]
            facility.request("POST", "storage/weights", entries)
    with timed("API: a run sheet of all animals, with the guard's questions"):
        lines = [{"rig": f"Box {n % 16}", "subject": animal["name"]} for n, animal in enumerate(animals)]
        facility.request("PUT", f"storage/run-sheets/{date.today()}", {"lines": lines})
    with timed("API: a changed profile, until its sessions are measured again"):
        text = profile_of("autoshaping") + "[task]\ncue_duration = 4\n"
        facility.request("PUT", "storage/profiles/autoshaping", {"text": text})
        wait_until(
            lambda: (
                [row["cue_duration"] for row in facility.items("measures/sessions", **COHORT)] == [4] * each
            ),
            600,
            0.2,
        )
    with timed("API: excluding an animal, until its sessions no longer count"):
        excluded = next(animal["id"] for animal in animals if animal["name"] == "operant 0")
        correction = {"kind": "exclude animal", "subject_id": excluded, "reason": "It was ill."}
        facility.request("POST", "storage/corrections", correction)
        measured(each - size.days, paradigm="operant")


def time_results(facility: Facility, folder: Path, size: Size, timed: Stopwatch) -> int:
    """Gives a run's id, and saves its bundle."""
    with timed("API: a classification run"):
        run = facility.job("classification/runs", **COHORT)["id"]
    with timed("API: freezing it, and fetching its bundle"):
        facility.request("POST", f"classification/runs/{run}/freeze", {})
        (folder / "bundle.zip").write_bytes(
            facility.request("GET", f"classification/runs/{run}/bundle").content
        )
    for task in ("autoshaping", "gonogo", "reversal"):
        with timed(f"API: fitting {task}"):
            facility.job("fitting/jobs", paradigm=task, cohort=task)
    for task in TASKS:
        with timed(f"API: a report of {task}"):
            facility.job("reporting/reports", paradigm=task, cohort=task, between=["sex"])
    for form in ("csv", "parquet", "xlsx", "prism"):
        with timed(f"API: an export as {form}"):
            facility.request("GET", f"reporting/exports/{form}", **COHORT)
    with timed("API: an export of its last day as nwb"):
        facility.request("GET", "reporting/exports/nwb", **COHORT, since=dates_of(size)[-1])
    with timed("API: all sessions' measures as CSV"):
        facility.request("GET", "measures/sessions", format="csv")
    with timed("API: a HeiDI simulation of 10 trials for each session"):
        trials = 5 * size.animals * size.days
        facility.request("POST", "fitting/simulations", {"design": f"{trials} A+ | {trials} AB+ | A?, B?"})
    return run


def time_pages(facility: Facility, browser: Browser, run: int, timed: Stopwatch) -> None:
    [session, *_] = facility.items("measures/sessions", **COHORT)
    pages = {f"`/{name}`": name for name in (*LISTS, *MORE_LISTS)} | {
        "a session": f"sessions/{session['session_id']}",
        "an animal": f"animals/{session['subject_id']}",
        "a cohort": f"cohorts/{session['project']}/autoshaping",
        "a run": f"runs/{run}",
        "a file": f"files/{facility.items('storage/files')[0]['id']}",
    }
    with opened(browser, facility) as tab:
        tab.sign_in(TOKEN)
        tab.visit("/profiles/operant", "operant")
        for name, path in pages.items():
            with timed(f"page: {name}"):
                tab.page.evaluate(_VISIT, f"#/{path}")
            assert not tab.main.get_by_text("This page cannot be shown").count()


_VISIT = """async (address) => {
  const main = document.querySelector("main");
  const shown = new Promise((resolve) => main.addEventListener("shown", resolve, { once: true }));
  location.assign(address);
  await shown;
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("[aria-busy=true], progress"));
}"""


def time_commands(data: Path, folder: Path, timed: Stopwatch) -> None:
    (folder / "imported" / "profiles").mkdir(parents=True)
    for task in TASKS:
        (folder / "imported" / "profiles" / f"{task}.toml").write_text(profile_of(task))
    for command, *arguments in (
        ("import", "files", "--data", "imported"),
        ("verify", "--data", data),
        ("backup", "backup.zip", "--data", data),
        ("restore", "backup.zip", "--data", "restored"),
        ("rebuild", "--data", "restored"),
        ("reproduce", "bundle.zip"),
    ):
        with timed(f"command: `{command}`"):
            subprocess.run([RIGLINE, command, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def run() -> Iterator[Result]:
    timed = Stopwatch()
    with chromium() as browser:
        for size in SIZES:
            with TemporaryDirectory() as name, embedded() as facility:
                write_files((folder := Path(name)) / "files", size)
                time_entering(facility, folder / "files", size, timed)
                time_pages(facility, browser, time_results(facility, folder, size, timed), timed)
                facility.processes["storage"].stop()
                time_commands(facility.processes["storage"].data, folder, timed)
    yield from timed.results()
