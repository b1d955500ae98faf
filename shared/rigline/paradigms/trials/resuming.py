"""Which of a running session's events a declared task still needs."""

from rigline.events import SECOND, Events
from rigline.events.thinning import Mask, thinned
from rigline.events.visits import deciding_edges
from rigline.paradigms.trials.names import visit_edges
from rigline.paradigms.trials.settings import TrialsSettings


def needed_events(events: Events, onset: int, task: TrialsSettings) -> Events | None:
    """All that the windows of the trial at `onset` (microseconds), and of later trials, can reach."""
    if events.values.by_trial or events.values.arrays or events.values.trial_starts:
        return None  # These are looked up by a trial's place in the whole session.
    columns = task.columns.values()
    since = onset + round(min([0, *(each.window[0] for each in columns if each.window)]) * SECOND)
    edges: Mask | bool = False
    for column in columns:
        if column.time_in:
            edges = edges | deciding_edges(events, since, *visit_edges(column.of, events.names, task))
    return thinned(events, since, edges)
