"""A cohort's files for any paradigm, with a `group` of two levels: a file for each day."""

from pathlib import Path

import numpy as np
import polars as pl

from rigline.events import SECOND
from rigline.exports import events_table
from rigline.paradigms import PARADIGMS
from rigline.paradigms.trials import presets

DISCOUNTING = Path(presets.__file__).with_name("delay-discounting.toml")
"""The profile for the files of the paradigm `trials`."""

_SAMPLES, _RATE = 1500, 5
"""Of a five-minute track."""


def track(rng: np.random.Generator) -> pl.DataFrame:
    x, y = np.abs((rng.normal(0, 2, (2, _SAMPLES)).cumsum(axis=1) + 20) % 80 - 40).round(2)
    rearing = (rng.random(_SAMPLES // 10) < 0.1).repeat(10).astype(np.int64)
    zone = np.where(x > 25, "light", "dark")
    return pl.DataFrame(
        {"time": np.arange(_SAMPLES) / _RATE, "x": x, "y": y, "rearing": rearing, "zone": zone}
    )


def session_rows(paradigm: str, animal: int, day: int) -> pl.DataFrame:
    """The simulated task's events, or else bottles' intakes or a random walk."""
    task, rng = PARADIGMS.get(paradigm), np.random.default_rng([animal, day])
    if (events := task.simulate(animal, day, task.settings())) is not None:
        rows = events_table(events).rename({"time": "time_s"})
        if paradigm != "trials":
            return rows
        values = pl.DataFrame({"time_s": each.time / SECOND, **each.values} for each in events.values.prints)
        return rows.join(values, "time_s", "left", maintain_order="left")
    if paradigm == "sucrose-preference":
        sucrose, water = rng.gamma([[12], [4]], 1, (2, 2)).round(1)
        return pl.DataFrame({"period": [1, 2], "sucrose_intake": sucrose, "water_intake": water})
    return track(rng).drop("zone" if paradigm == "open-field" else "rearing")


def write_cohort(folder: Path, paradigm: str, animals: int, days: int) -> Path:
    folder.mkdir(parents=True)
    for day in range(1, days + 1):
        pl.concat(
            session_rows(paradigm, animal, day).with_columns(
                subject=pl.lit(f"R{animal}"), session=day, group=pl.lit("AB"[animal % 2])
            )
            for animal in range(animals)
        ).write_csv(folder / f"day-{day}.csv")
    return folder
