"""The light/dark box: latency to leave the dark, and time in the light. See docs/methods/battery.md."""

from collections.abc import Collection

import polars as pl

from rigline.events import Events
from rigline.paradigms.battery.paradigm import BatteryTest
from rigline.paradigms.light_dark.measures import (
    LightDarkSettings,
    measure_recording,
    measure_tracks,
    read_summary,
)
from rigline.paradigms.light_dark.tables import FORMS
from rigline.study import Tables


class LightDark(BatteryTest[LightDarkSettings]):
    """A test of anxiety-like behaviour, from a track or a summary."""

    name = "light-dark"
    title = "Light/dark box"
    question = "How much do the animals avoid the light?"
    version = 2
    settings = LightDarkSettings
    headline = "percent_light"
    table_forms = FORMS
    measures = {  # noqa: RUF012
        "percent_light": "Time in the light (%)",
        "latency": "Latency to leave the dark (s)",
    }

    def score(self, events: Events, settings: LightDarkSettings) -> Tables:
        return {"sessions": measure_recording(events, settings)}

    def from_table(self, form: str, table: pl.DataFrame, settings: LightDarkSettings) -> Tables:
        measure = measure_tracks if "time" in table.columns else read_summary
        return {"sessions": measure(table, settings)}

    def describe(self, settings: LightDarkSettings, measured: Collection[str]) -> str:
        words = {
            "percent_light": "the percentage of time in the light",
            "latency": "the latency to leave the dark (the test's length if the animal never left)",
        }
        listed = " and ".join(text for name, text in words.items() if name in measured)
        return f"In the light/dark box ({settings.duration:g} s) we measured {listed}."


PARADIGM = LightDark()
