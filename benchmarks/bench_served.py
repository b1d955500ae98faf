"""The API, the pages and the commands on a facility, when it is small, usual and ten times that.

`rigline up` is a process of its own, and is given simulated event lists of five paradigms and a declared
task. Each has its own cohort of 4 animals for one day, then of 16 and 160 for five: 24, 480 and 4,800
sessions in all. Requests are for the whole autoshaping cohort, unless a row says otherwise, and a job's time
ends when it is done. Pages are timed in Chromium on the same machine, from a new address until nothing on
them is loading; those with figures ask for a report that has not been made yet. Each time is of one run, with
the start of any workers, and the ratio is from the usual facility to the large one. `rebuild` measures every
session again, and repeats a classification, three fits and two reports.
"""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.growth import SIZES, Stopwatch
from benchmarks.harness import Result
from benchmarks.served.changing import time_blinding, time_corrections, time_editor
from benchmarks.served.entering import TASKS, profile_of, time_entering, write_files
from benchmarks.served.pages import COHORT_PAGE, time_cohort_page, time_pages, visit
from benchmarks.served.results import time_results
from tests.dashboard.tab import Tab, opened
from tests.servers import chromium
from tests.system.processes import RIGLINE, TOKEN, Facility, embedded


def hierarchical_fit(facility: Facility, tab: Tab) -> Result:
    """Only on the small facility. The section `hierarchical` has its growth."""
    start = time.perf_counter()
    job = facility.job("fitting/jobs", paradigm="reversal", between=["sex"], extras=["hierarchical"])
    visit(tab, f"fits/{job['id']}")
    assert tab.card("Hierarchical fit").get_by_role("row").count() > 4
    what = "a hierarchical fit of four models to 4 animals, until its page shows"
    return Result(what=what, ours=f"{time.perf_counter() - start:.1f} s")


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


def within(what: str, seconds: float, limit: float) -> Result:
    return Result(what=what, ours=f"{seconds:.2f} s", target=f"{limit} s", met=seconds <= limit)


def run() -> Iterator[Result]:
    timed, once = Stopwatch(), []
    with chromium() as browser:
        for size in SIZES:
            with TemporaryDirectory() as name, embedded() as facility:
                write_files((folder := Path(name)) / "files", size)
                time_entering(facility, folder / "files", size, timed)
                with opened(browser, facility) as tab:
                    tab.sign_in(TOKEN)
                    time_cohort_page(facility, tab, timed)
                    time_editor(facility, timed)
                    time_corrections(facility, size, timed)
                    time_pages(facility, tab, time_results(facility, folder, size, timed), timed)
                    if size == SIZES[0]:
                        once.append(hierarchical_fit(facility, tab))
                time_blinding(facility, timed)
                facility.processes["storage"].stop()
                time_commands(facility.processes["storage"].data, folder, timed)
    yield within("page: a cohort of 160 animals, with its figures", timed.seconds(COHORT_PAGE)[-1], 1)
    yield within("`rebuild` on the small facility", timed.seconds("command: `rebuild`")[0], 2)
    yield from once
    yield from timed.results()
