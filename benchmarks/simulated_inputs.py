"""The files that benchmarks/bench_files.py gives to the library and the commands."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.bench_analyze import PROFILE, write_backlog
from benchmarks.growth import Size
from benchmarks.simulated_files import write_cohort
from tests.readers import instruments

INSTRUMENTS = {
    "boris": (instruments.boris, ("lick", "groom_on", "groom_off"), ""),
    "deeplabcut": (instruments.deeplabcut, ("tracked_on",), "track.fps = 25"),
    "ethovision": (instruments.ethovision, ("tracked_on",), ""),
    "fed3": (instruments.fed3, ("lick", "reward", "lever_press"), instruments.FEEDER_PROFILE),
}
"""For each format: what writes it, the events that take turns in it, and its profile."""

_STUDY = """
[[analysis]]
paradigm = "reversal"
files = "reversal"
[[analysis]]
paradigm = "progressive-ratio"
files = "progressive-ratio"
between = "group"
"""


def write_inputs(folder: Path, size: Size) -> None:
    random, sessions = np.random.default_rng(0), size.animals * size.days
    for paradigm in ("autoshaping", "progressive-ratio", "reversal", "trials"):
        write_cohort(folder / paradigm, paradigm, *size)
    pl.read_csv(folder / "autoshaping" / "*.csv", infer_schema=False).write_csv(folder / "events.csv")
    (folder / "study.toml").write_text(_STUDY)
    write_backlog(folder / "medpc", size.animals)
    (folder / "medpc.toml").write_text(PROFILE)
    for name, (write, events, profile) in INSTRUMENTS.items():
        rows = [(second, events[second % len(events)]) for second in range(100 * sessions // 3 * 3)]
        (folder / f"{name}.csv").write_bytes(write(rows, "R1"))
        (folder / f"{name}.toml").write_text(profile)

    row = np.arange(sessions * 8)
    animal = row % size.animals
    logs = random.normal(size=size.animals)[animal] + random.normal(size=len(row))
    rates = {"subject": animal, "lever": np.where(row // size.animals % 2, "left", "right")}
    pl.DataFrame(rates).with_columns(rate=np.exp(logs) * (row % 7 > 0)).write_csv(folder / "rates.csv")

    animal = np.arange(size.animals)
    traits = {"sex": np.where(animal % 2, "M", "F"), "weight": random.normal(300, 30, size.animals).round()}
    pl.DataFrame({"subject": animal, **traits}).write_csv(folder / "animals.csv")

    pulses = random.uniform(0.5, 2, 20 * sessions).cumsum().round(3)
    pl.DataFrame({"time_s": pulses, "event": "sync", "subject": "R1"}).write_csv(folder / "synced.csv")
    np.savetxt(folder / "pulses.txt", 12 + 1.00005 * pulses, "%.4f")
