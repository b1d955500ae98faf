"""A facility's files, and entering them with their animals, weights and run sheet."""

from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks.growth import Size, Stopwatch
from benchmarks.simulated_files import session_rows
from tests.system.processes import Facility, wait_until

TASKS = "autoshaping", "gonogo", "magazine", "operant", "reversal", "trials"
COHORT = {"paradigm": "autoshaping", "cohort": "autoshaping"}
_DECLARED = """[task]
start = "cue_on"
[task.columns]
choice = { label = "lever_press", window = [0, 30] }
latency = { latency = "lever_press", window = [0, 30] }
part = "(trial - 1 - (trial - 1) % 12) / 12"
[task.measures]
percent_large = { mean = "100 * (choice = 'large')" }
by_part = { mean = "choice = 'large'", by = "part" }
speed = { median = "latency", by = "choice" }
"""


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
    return f'paradigm = "{task}"\nprogram = "{task}"\n' + (_DECLARED if task == "trials" else "")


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
    with timed("API: putting every animal on restriction"):
        event = {"kind": "restricted", "supply": "water", "least": 1, "per_reward": 0.005}
        everyone = [animal["id"] for animal in animals]
        facility.request(
            "POST",
            "storage/life-events",
            {"subject_ids": everyone, "date": dates_of(size)[0], "event": event},
        )
    with timed("API: every animal's welfare"):
        assert len(facility.items("storage/welfare", date=dates_of(size)[-1])) == len(animals)
