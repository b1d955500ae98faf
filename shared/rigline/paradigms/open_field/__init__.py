"""The open field: distance and rearing. See docs/methods/battery.md."""

from collections.abc import Collection

import polars as pl

from rigline.events import Events
from rigline.paradigms.battery.paradigm import BatteryTest, summary_rows
from rigline.paradigms.battery.tracks import TIME, position_column
from rigline.paradigms.open_field.measures import OpenFieldSettings, measure_recording, measure_tracks
from rigline.study import Tables
from rigline.tables.forms import Column, TableForm

_TRACK = TableForm(
    "track",
    (
        TIME,
        position_column("x"),
        position_column("y"),
        Column("rearing", "flag", ("rear", "is_rearing", "vertical"), required=False, may_be_empty=True),
    ),
    unique=("time",),
)
_DISTANCE = ("distance_cm", "distance_moved", "total_distance", "distance_travelled", "distance_traveled")
_REARINGS = ("rears", "rearing_count", "number_of_rearings", "vertical_counts", "vertical_count")
_REARING_DURATION = ("rearing_time", "time_rearing", "rearing_duration_s", "vertical_time")
_SUMMARY = TableForm(
    "summary",
    (
        Column("distance", "number", _DISTANCE, may_be_empty=True, low=0),
        Column("rearings", "count", _REARINGS, required=False, may_be_empty=True, low=0),
        Column("rearing_duration", "number", _REARING_DURATION, required=False, may_be_empty=True, low=0),
    ),
)


class OpenField(BatteryTest[OpenFieldSettings]):
    """A test of locomotion and exploration, from a track or a summary."""

    name = "open-field"
    title = "Open field"
    question = "How much do the animals move about in an open field?"
    version = 3
    settings = OpenFieldSettings
    headline = "distance"
    table_forms = (_TRACK, _SUMMARY)
    measures = {  # noqa: RUF012
        "distance": "Distance (cm)",
        "rearings": "Rearings",
        "rearing_duration": "Time rearing (s)",
    }

    def score(self, events: Events, settings: OpenFieldSettings) -> Tables:
        return {"sessions": measure_recording(events, settings)}

    def from_table(self, form: str, table: pl.DataFrame, settings: OpenFieldSettings) -> Tables:
        return {"sessions": measure_tracks(table, settings) if form == "track" else summary_rows(table)}

    def describe(self, settings: OpenFieldSettings, measured: Collection[str]) -> str:
        from rigline.report.apa import listing

        words = {
            "distance": "the distance travelled",
            "rearings": "the number of rearings",
            "rearing_duration": "the time spent rearing",
        }
        listed = listing(text for name, text in words.items() if name in measured)
        span = f", over the first {settings.track_seconds:g} s of each track" * ("lost_samples" in measured)
        span = span or (
            f", over the first {settings.duration:g} s" if "blocks" in measured and settings.duration else ""
        )
        lost = " Positions that the tracker lost or doubted were bridged by a straight line."
        text = f"In the open field we measured {listed}{span}." + lost * ("doubtful_samples" in measured)
        if settings.smoothing and "lost_samples" in measured:
            text += f" Positions were smoothed by a moving mean over {settings.smoothing:g} s."
        return text


PARADIGM = OpenField()
