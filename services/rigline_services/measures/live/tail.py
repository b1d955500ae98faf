"""A running session as a summary of its earlier events and the tail that follows, so its cost stays flat."""

from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from rigline.alerts.watch import SensorWatch
from rigline.events import SECOND, Events
from rigline.events.packing import Planes
from rigline.events.thinning import thinned
from rigline.paradigms.checkpoint import Checkpoint, OutdatedCheckpointError
from rigline.study import Tables
from rigline_services.measures.live.activity import Activity
from rigline_services.measures.live.history import History
from rigline_services.read_models.events import EventNamer

LONGEST_TAIL = 10_000
"""Scoring this many events takes little longer than scoring none. A print counts as `_PRINT` events."""
_PRINT = 100
USUAL_MARGIN = 2 * SECOND


@dataclass(frozen=True)
class Summary:
    """All that is kept of the named events up to `until`, in microseconds."""

    until: int | None = None
    checkpoint: Checkpoint | None = None
    watch: SensorWatch = field(default_factory=SensorWatch)
    activity: Activity = field(default_factory=Activity)


class Tail:
    """A session's latest events, and the `summary` of those before them."""

    def __init__(self, margin: int = USUAL_MARGIN) -> None:
        self.summary = Summary()
        self.margin = margin
        """The newest microseconds are never summed up, so that events may come this late."""
        self._history = History()
        self._shorten_at = LONGEST_TAIL
        self._raw = Events.from_pairs([])

    @property
    def until(self) -> int:
        """The time in microseconds up to which the session was complete at the last `read`."""
        return self._raw.until

    def add(self, part: Planes) -> None:
        """Add a batch's events."""
        self._history.add(part)

    def read(self, naming: EventNamer) -> Events:
        """Return the named events that follow the summary. Raises if one came that belongs in it."""
        self._raw = replace(self._history.events(), ongoing=True)
        summed, earliest = self.summary.until, self._history.take_earliest()
        if summed is not None and earliest is not None and earliest <= summed + _bounce(naming):
            self.margin = 2 * max(self.margin, self.until - earliest)
            raise OutdatedCheckpointError
        return _after(naming.apply(self._raw), summed)

    def score(self, later: Events, start: Checkpoint, naming: EventNamer, *, urgent: bool) -> Tables:
        """Score the whole session, given what `read` returned. Then shorten the tail, if it is long.

        When it is `urgent`, a trial may be waiting, so only a very long tail is shortened.
        """
        checkpoint = self.summary.checkpoint or start
        scored = checkpoint.score(later)
        if _size(self._raw) > self._shorten_at + urgent * 2 * LONGEST_TAIL:
            self._shorten(later, checkpoint, naming)
            self._shorten_at = max(_size(self._raw) + LONGEST_TAIL, _size(self._raw) * 5 // 4)
        return scored

    def _shorten(self, later: Events, checkpoint: Checkpoint, naming: EventNamer) -> None:
        summary, bounce = self.summary, _bounce(naming)
        until = later.until - self.margin - 2 * bounce
        if summary.until is not None and until <= summary.until:
            return
        # An event with a stated duration still gives its ending that much later.
        named_from = until - round(max(naming.profile.durations.values(), default=0) * SECOND)
        raw = thinned(self._raw, named_from - 10 * bounce)
        # Which bounces are dropped can depend on all those before, so the shorter tail is tried out.
        if bounce and not _alike(*(_after(naming.apply(each), named_from) for each in (raw, self._raw))):
            return
        settled = later.so_far(until)
        if (moved := checkpoint.moved_past(settled)) is None:
            return
        try:
            moved.score(_after(later, until))
        except OutdatedCheckpointError:
            return
        watch, activity = summary.watch.moved_past(settled), summary.activity.moved_past(settled)
        self.summary, self._raw, self._history = Summary(until, moved, watch, activity), raw, History(raw)


def _bounce(naming: EventNamer) -> int:
    """The microseconds for which a later event can still undo an earlier one."""
    return round(sum(naming.profile.debounce.values()) * SECOND)


def _size(events: Events) -> int:
    return len(events) + _PRINT * len(events.values.prints)


def _after(events: Events, time: int | None) -> Events:
    if time is None:
        return events
    values = structs.replace(events.values, prints=events.values.split(time)[1].prints)
    return replace(events.take(slice(events.times.searchsorted(time, "right"), None)), values=values)


def _alike(one: Events, other: Events) -> bool:
    names, other_names = (np.array(each.names, object)[each.codes] for each in (one, other))
    return np.array_equal(one.times, other.times) and np.array_equal(names, other_names)
