"""Open-field measures from a track, or from an activity monitor's running totals."""

import numpy as np
import polars as pl
from pydantic import Field

from rigline.errors import RiglineError
from rigline.events import SECOND, Events
from rigline.events.samples import Samples
from rigline.paradigms.battery.tracks import (
    cut_to_test,
    is_during,
    join_warnings,
    length_warning,
    recorded_track,
    with_tracking_quality,
)
from rigline.paradigms.open_field.jitter import require_steady, smoothed
from rigline.study import SESSION_KEYS, Settings
from rigline.text.wording import some_of

_PAPER_SECONDS = 300.0
_COUNTS = ("rearings", "ambulatory_counts", "stereotypic_counts", "jumps", "ambulatory_episodes")


class OpenFieldSettings(Settings):
    """The test's length and the scale of a track."""

    duration: float | None = Field(
        default=None, gt=0, description="Seconds that count. Unset: 300 of a track, and all of a summary."
    )
    cm_per_unit: float | None = Field(
        default=None, gt=0, description="Centimetres to a unit of x and y. A track in pixels needs it."
    )
    smoothing: float | None = Field(
        default=None,
        ge=0,
        le=10,
        description="Seconds over which positions are averaged. Unset: none, and a jittery track is refused.",
    )

    @property
    def track_seconds(self) -> float:
        """How much of a track counts."""
        return self.duration or _PAPER_SECONDS


def measure_tracks(track: pl.DataFrame, settings: OpenFieldSettings) -> pl.DataFrame:
    """Each session's distance (cm) and rearing. Where the tracker lost the animal, its path is straight."""
    seen = pl.col("x").is_not_null() & pl.col("y").is_not_null()
    step = (pl.col("x").filter(seen).diff() ** 2 + pl.col("y").filter(seen).diff() ** 2).sqrt()
    measures = {
        "duration": pl.col("held").sum(),
        "lost_samples": (~seen).sum().cast(pl.Int64),
        "distance": pl.when(seen.sum() > 1).then(step.sum() * (settings.cm_per_unit or 1.0)),
    }
    if "rearing" in track.columns:
        scored = pl.col("rearing").is_not_null().any()
        up = pl.col("rearing").forward_fill().fill_null(0)
        measures["rearings"] = pl.when(scored).then((up > up.shift(fill_value=0)).sum().cast(pl.Int64))
        measures["rearing_duration"] = pl.when(scored).then((up * pl.col("held")).sum())
    samples = cut_to_test(track, settings.track_seconds)
    if settings.smoothing is None:
        require_steady(samples, settings.cm_per_unit or 1.0)
    elif settings.smoothing:
        samples = smoothed(samples, settings.smoothing)
    sessions = samples.group_by(SESSION_KEYS, maintain_order=True)
    return sessions.agg(**measures, warning=join_warnings(length_warning(settings.track_seconds)))


def measure_recording(events: Events, settings: OpenFieldSettings) -> pl.DataFrame:
    """The row of measures for one recording of a tracker or an activity monitor."""
    samples = events.values.samples
    if samples and "distance" in samples.packed_columns and len(samples.times):
        return _totals(samples, settings.duration)
    track = recorded_track(events)
    if samples and samples.length_unit != "cm" and settings.cm_per_unit is None:
        raise RiglineError("The track is in pixels. Set cm_per_unit to the centimetres in a pixel.")
    if samples and samples.length_unit == "cm" and settings.cm_per_unit not in (None, 1):
        raise RiglineError(
            f"The track is in centimetres already, and cm_per_unit = {settings.cm_per_unit:g} would scale it "
            "again. Give such files a profile without cm_per_unit."
        )
    if "rearing_on" in events.names:
        track = track.with_columns(rearing=is_during(events, "rearing_on", "rearing_off").astype(np.int64))
    return with_tracking_quality(measure_tracks(track, settings), track, settings.track_seconds)


def _totals(samples: Samples, duration: float | None) -> pl.DataFrame:
    """The running totals at the end of the test, which must also be the end of a block."""
    ends = samples.times / SECOND
    last = min(int(ends.searchsorted(duration or np.inf)), len(ends) - 1)
    if duration and ends[last] > duration:
        blocks = some_of((f"{end:g}" for end in ends), 4)
        raise RiglineError(f"No block ends at the duration of {duration:g} s. They end at {blocks}.")
    short = f"The summary lasts {ends[last]:g} s, less than the test's {duration or 0:g} s."
    totals = pl.DataFrame({name: [samples.column(name)[last]] for name in samples.packed_columns})
    return totals.with_columns(
        *(pl.col(name).round().cast(pl.Int64) for name in _COUNTS if name in totals),
        duration=ends[last],
        blocks=pl.lit(last + 1, pl.Int64),
        warning=pl.lit(short if duration and ends[last] < duration else None, pl.String),
    )
