"""A tracker's jitter, which adds to the length of a path even while the animal sits still."""

import numpy as np
import polars as pl

from rigline.errors import RiglineError
from rigline.study import SESSION_KEYS

_FEWEST_STEPS = 8
"""In a second. A slower track cannot tell jitter from an animal that turns about."""
_TREMBLING = -0.3
"""The correlation of each step with the next. Noise alone gives -0.5, and a walk 0 or more."""
_LONGEST_TREMBLE = 2.0
"""Centimetres in one step."""
_SPOT = 0.5
"""Centimetres from a second's mean position."""
_WINDING = 3
"""A second's path over its reach from that position. A straight walk gives about 2."""
_MOST_JITTER = 0.2
"""As a share of the distance."""


def smoothed(samples: pl.DataFrame, seconds: float) -> pl.DataFrame:
    """The samples with each known position replaced by the mean of those within half of `seconds` of it."""

    def smooth(track: pl.DataFrame) -> pl.DataFrame:
        known = track.select(pl.col("x").is_not_null() & pl.col("y").is_not_null()).to_series().to_numpy()
        times, reach = track["time"].to_numpy()[known], seconds / 2 + 1e-6
        first, last = times.searchsorted(times - reach), times.searchsorted(times + reach)
        for axis in ("x", "y"):
            sums, means = np.append(0, track[axis].to_numpy()[known].cumsum()), np.full(len(track), np.nan)
            means[known] = (sums[last] - sums[first]) / (last - first)
            track = track.with_columns(pl.Series(axis, means, nan_to_null=True))
        return track

    return pl.concat(map(smooth, samples.partition_by(SESSION_KEYS)))


def require_steady(samples: pl.DataFrame, cm_per_unit: float) -> None:
    """Raise `RiglineError` if much of a track's length comes from seconds in which it only trembles."""
    for (subject, _), track in samples.drop_nulls(["x", "y"]).group_by(SESSION_KEYS, maintain_order=True):
        if len(track) > _FEWEST_STEPS and (share := _jitter_share(track, cm_per_unit)) > _MOST_JITTER:
            raise RiglineError(
                f"About {share:.0%} of the distance of {subject} is the tracker's jitter about one spot. "
                "Set smoothing to the seconds over which to average positions, such as 0.4, or to 0 to "
                "count every step."
            )


def _jitter_share(track: pl.DataFrame, cm_per_unit: float) -> float:
    """The share of the path in seconds that either zigzag or wander about one small spot.

    A real tracker's error lasts for several frames, so its steps need not undo each other.
    """
    places = (track["x"].to_numpy() + 1j * track["y"].to_numpy()) * cm_per_unit
    steps, places = np.diff(places), places[2:]
    _, starts, second = np.unique(track["time"].to_numpy()[2:] // 1, return_index=True, return_inverse=True)
    lengths, products = np.abs(steps[1:]), (steps[1:] * steps[:-1].conj()).real
    counts, distances = np.bincount(second), np.bincount(second, lengths)
    zigzags = np.bincount(second, products) < _TREMBLING * np.bincount(second, lengths**2)
    zigzags &= distances < _LONGEST_TREMBLE * counts
    centres = np.add.reduceat(places, starts) / counts
    radii = np.maximum.reduceat(np.abs(places - centres[second]), starts)
    wanders = (radii < _SPOT) & (distances > _WINDING * radii)
    return float(distances[(zigzags | wanders) & (counts >= _FEWEST_STEPS)].sum() / (distances.sum() or 1))
