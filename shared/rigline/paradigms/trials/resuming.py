"""Which of a running session's events a declared task still needs."""

import numpy as np

from rigline.events import SECOND, Events
from rigline.events.thinning import any_of, first_from, thinned
from rigline.events.visits import deciding_edges
from rigline.paradigms.trials.names import visit_edges
from rigline.paradigms.trials.settings import TrialsSettings


def needed_events(events: Events, onset: int, task: TrialsSettings) -> Events | None:
    """All that the windows of the trial at `onset` (microseconds), and of later trials, can reach."""
    if events.values.by_trial or events.values.arrays or events.values.trial_starts:
        return None  # These are looked up by a trial's place in the whole session.
    columns = task.columns.values()
    since = onset + round(min([0, *(each.window[0] for each in columns if each.window)]) * SECOND)
    starts, keep = any_of(events, *task.start), np.zeros(len(events), bool)
    for column in columns:
        if column.time_in:
            keep |= deciding_edges(events, since, *visit_edges(column.of, events.names, task))
        if column.after and (column.time_in or column.is_value):
            # A first exit or print changes these on earlier trials, which shows only on one with the anchor.
            keep |= starts | first_from(events, events.mask(column.after), events.times[starts])
    return thinned(events, since, keep)
