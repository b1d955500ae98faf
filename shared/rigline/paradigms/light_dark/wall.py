"""Which way the dividing wall runs. An animal can pass it only at the door, and its track shows that."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.errors import RiglineError
from rigline.study import SESSION_KEYS

_FEWEST_CROSSINGS = 4
_WIDEST_DOOR = 1 / 3
"""As a share of the box."""
_LONGEST_STEP = 1 / 8
"""As a share of the box. A longer step does not show where the animal crossed."""


def require_wall_across_x(samples: pl.DataFrame, boundary: float) -> None:
    """Raise `RiglineError` if an animal walks freely across `boundary` on x, but not across it on y.

    `samples` are in time order, and `boundary` is in their units.
    """
    for (subject, _), track in samples.drop_nulls(["x", "y"]).group_by(SESSION_KEYS, maintain_order=True):
        x, y = track["x"].to_numpy(), track["y"].to_numpy()
        if _crosses_freely(x, y, boundary) and not _crosses_freely(y, x, boundary):
            raise RiglineError(
                f"The track of {subject} crosses x = {boundary:g} in many places and not at one door, so the "
                'dividing wall does not seem to be there. Set axis to "y" if the two sides differ in y, '
                'or else to "x".'
            )


def _crosses_freely(across: NDArray[np.float64], along: NDArray[np.float64], boundary: float) -> bool:
    box = max(np.ptp(across), np.ptp(along))
    short = np.hypot(np.diff(across), np.diff(along)) < _LONGEST_STEP * box
    places = along[1:][np.diff(across >= boundary) & short]
    if len(places) < _FEWEST_CROSSINGS:
        return False
    return bool(np.ptp(np.quantile(places, [0.1, 0.9])) > _WIDEST_DOOR * box)
