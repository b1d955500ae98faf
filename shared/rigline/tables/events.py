"""Events as a tidy table."""

import polars as pl

from rigline.events import SECOND, Events


def events_table(events: Events) -> pl.DataFrame:
    """The events as a table with the columns `time` (seconds), `event` and `label`."""
    parts = [name.partition(":") for name in events.names]
    return pl.DataFrame(
        {
            "time": events.times / SECOND,
            "event": pl.Series([part[0] for part in parts], dtype=pl.String).gather(events.codes),
            "label": pl.Series([part[2] or None for part in parts], dtype=pl.String).gather(events.codes),
        }
    )
