"""Which way the dividing wall runs. An animal can pass it only at the door, and its track shows that."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.study import SESSION_KEYS

_Floats = NDArray[np.float64]

_FEWEST_CROSSINGS = 4
_WIDEST_DOOR = 1 / 3
"""As a share of the box."""
_LONGEST_STEP = 1 / 8
"""As a share of the box. A longer step does not show where the animal crossed."""


def require_wall_across_x(samples: pl.DataFrame, boundary: float) -> None:
    """Raise `RiglineError` if a track shows that the wall at `boundary` lies across y, and not across x.

    Either the animal walks freely across it on x alone, or, in a box too narrow for that, it crosses only
    on y, through a door in the middle. `samples` are in time order, and `boundary` is in their units.
    """
    for (subject, _), track in samples.drop_nulls(["x", "y"]).group_by(SESSION_KEYS, maintain_order=True):
        x, y = track["x"].to_numpy(), track["y"].to_numpy()
        box = max(np.ptp(x), np.ptp(y))
        on_x, on_y = _crossings(x, y, boundary, box), _crossings(y, x, boundary, box)
        if _are_scattered(on_x, box) and not _are_scattered(on_y, box):
            seen = f"crosses x = {boundary:g} in many places and not at one door"
        elif x.max() < boundary and _are_central(on_y, x):
            seen = f"never reaches x = {boundary:g}, but crosses y = {boundary:g} at one door"
        else:
            continue
        raise RiglineError(
            f"The track of {subject} {seen}, so the dividing wall does not seem to lie across x. "
            'Set axis to "y" if the two sides differ in y, or else to "x".'
        )


def _crossings(across: _Floats, along: _Floats, boundary: float, box: float) -> _Floats:
    """The places along the boundary at which the animal crossed it. There are none if it seldom did."""
    short = np.hypot(np.diff(across), np.diff(along)) < _LONGEST_STEP * box
    places = along[1:][np.diff(across >= boundary) & short]
    return places if len(places) >= _FEWEST_CROSSINGS else places[:0]


def _are_scattered(places: _Floats, box: float) -> bool:
    return bool(len(places) and np.ptp(np.quantile(places, [0.1, 0.9])) > _WIDEST_DOOR * box)


def _are_central(places: _Floats, along: _Floats) -> bool:
    """An animal that keeps to the dark side crosses it along the walls too."""
    return bool(len(places) and np.abs(places - (along.min() + along.max()) / 2).max() < np.ptp(along) / 4)
