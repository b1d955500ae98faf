"""Light/dark measures from a track or from a summary."""

import re
from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field

from rigline.errors import RiglineError, RowError
from rigline.events import Events
from rigline.paradigms.battery.paradigm import summary_rows
from rigline.paradigms.battery.tracks import (
    cut_to_test,
    is_during,
    join_warnings,
    length_warning,
    recorded_track,
    with_tracking_quality,
)
from rigline.paradigms.light_dark.wall import require_wall_across_x
from rigline.paradigms.refusing import refuse_rows
from rigline.study import SESSION_KEYS, Settings
from rigline.text.wording import some_of

_PAPER_BOX = 43.38
"""Centimetres. The paper's dark insert fills half of it."""
_PLACE = r"(?:zone|side|box|compartment|chamber|area|arena|half|room|floor|field|part|in|\d)*"
_SIDE = re.compile(rf"{_PLACE}(?:(?P<light>light|lit|bright)|dark){_PLACE}(?:nosepoint|tailbase)?")


class LightDarkSettings(Settings):
    """The test's length and the layout of the box."""

    duration: float = Field(default=900.0, gt=0, description="The test's length in seconds.")
    axis: Literal["x", "y"] | None = Field(
        default=None, description="The axis that crosses the dividing wall. Unset: x, if the track agrees."
    )
    boundary: float | None = Field(
        default=None, description="Where the wall is on that axis. Unset: the middle of a 43.38 cm box."
    )
    cm_per_unit: float = Field(
        default=1.0, gt=0, description="Scales x and y before the boundary is applied."
    )
    light_zone: str | None = Field(
        default=None, description="The tracker's name for the light side. Unset: one named as light or dark."
    )
    dark_side: Literal["start", "low", "high"] = Field(
        default="start", description="The side where the animal starts, or that below or above the boundary."
    )


def measure_tracks(track: pl.DataFrame, settings: LightDarkSettings) -> pl.DataFrame:
    """Each session's latency to leave the dark (s), time in the light and transitions, from a track.

    A lost animal is taken to be where it was last seen: cameras lose it under the dark side's lid.
    """
    samples = cut_to_test(track, settings.duration)
    seen = pl.col("zone") == "light" if "zone" in track.columns else _in_light(samples, settings)
    samples = samples.with_columns(
        lost=seen.is_null(), light=seen.forward_fill().over(SESSION_KEYS)
    ).with_columns(pl.col("light").fill_null(False))
    light, duration, found = pl.col("light"), pl.col("held").sum(), ~pl.col("lost").all()
    time_light = pl.when(found).then(pl.col("held").filter(light).sum())
    return samples.group_by(SESSION_KEYS, maintain_order=True).agg(
        duration=duration,
        lost_samples=pl.col("lost").sum().cast(pl.Int64),
        latency=pl.when(found & ~light.first()).then(pl.col("time").filter(light).min().fill_null(duration)),
        left_dark=pl.when(found).then(light.any().cast(pl.Int64)),
        time_light=time_light,
        percent_light=pl.when(duration > 0).then(100 * time_light / duration),
        transitions=pl.when(found).then((light != light.shift()).sum().cast(pl.Int64)),
        warning=join_warnings(
            length_warning(settings.duration),
            pl.when(light.first()).then(pl.lit("It starts in the light, so it has no latency.")),
        ),
    )


def measure_recording(events: Events, settings: LightDarkSettings) -> pl.DataFrame:
    """The row of measures for a tracker's recording, by the boundary or else by the tracker's own zones."""
    track = recorded_track(events)
    if settings.boundary is None:
        zone = pl.lit(pl.Series(np.where(_in_light_zone(events, settings.light_zone), "light", "dark")))
        track = track.with_columns(zone=pl.when(pl.col("x").is_not_null()).then(zone))
    try:
        session = measure_tracks(track, settings)
    except RowError as error:
        raise RiglineError(error.cause) from None
    # A camera is expected to lose the animal under the dark side's lid.
    return with_tracking_quality(session, track, settings.duration, warns=False)


def _in_light_zone(events: Events, light_zone: str | None) -> np.typing.NDArray[np.bool_]:
    """By the zone that is one whole side of the box, and not a part such as `Light corner` or the door."""
    zones = [name.removeprefix("zone_in:") for name in events.names if name.startswith("zone_in:")]
    if light_zone:
        is_light = {zone: True for zone in zones if zone.casefold() == light_zone.casefold()}
    else:
        sides = {zone: _SIDE.fullmatch(re.sub(r"[\W_]", "", zone.lower())) for zone in zones}
        is_light = {zone: bool(side["light"]) for zone, side in sides.items() if side}
    if not is_light:
        listed = f", or light_zone to one of {some_of(zones)}" if zones else ""
        raise RiglineError(
            f"The track has no zone that is named {light_zone or 'light or dark'}. "
            f"Set boundary to the dividing wall's position{listed}."
        )
    zone = min(is_light, key=lambda each: (not is_light[each], len(each)))
    return np.asarray(is_during(events, f"zone_in:{zone}", f"zone_out:{zone}") == is_light[zone])


def _in_light(samples: pl.DataFrame, settings: LightDarkSettings) -> pl.Expr:
    axis = settings.axis or "x"
    if axis not in samples.columns:
        raise RiglineError(f"The setting axis is {axis}, but the track has no such column.")
    position = pl.col(axis) * settings.cm_per_unit
    if settings.boundary is None:
        low, high = samples.select(low=position.min(), high=position.max()).row(0)
        if low is not None and not (low > -0.05 * _PAPER_BOX and 0.1 < high / _PAPER_BOX < 1.05):
            raise RiglineError(
                f"{axis} runs from {low:g} to {high:g}, which does not fit a box from 0 to "
                f"{_PAPER_BOX} cm. Set boundary to the dividing wall's position, or add a zone column."
            )
    boundary = _PAPER_BOX / 2 if settings.boundary is None else settings.boundary
    if settings.axis is None and "y" in samples.columns:
        require_wall_across_x(samples, boundary / settings.cm_per_unit)
    above = position >= boundary
    if settings.dark_side != "start":
        return above if settings.dark_side == "low" else ~above
    refuse_rows(
        samples,
        (pl.col("time") == 0) & position.is_null() & position.is_not_null().any().over(SESSION_KEYS),
        "the track of {subject} starts without a position, so it does not show which side is dark. "
        "Set dark_side to low or high.",
    )
    return above != above.first().over(SESSION_KEYS)


def read_summary(table: pl.DataFrame, settings: LightDarkSettings) -> pl.DataFrame:
    """Each session's measures, from a table that already sums them up.

    The share is of the time in both zones, or of the test's length if the table lacks the dark's.
    """
    if "percent_light" not in table.columns:
        light, total = pl.col("time_light"), pl.lit(settings.duration)
        if "time_dark" in table.columns:
            total = light + pl.col("time_dark")
        refuse_rows(
            table,
            light > total,
            f"{{time_light:g}} s in the light is more than the test's {settings.duration:g} s. Set duration.",
        )
        table = table.with_columns(percent_light=pl.when(total > 0).then(100 * light / total))
    if "latency" in table.columns:
        never_left = pl.when(pl.col("percent_light") == 0).then(settings.duration)
        table = table.with_columns(pl.col("latency").fill_null(never_left))
    return summary_rows(table)
