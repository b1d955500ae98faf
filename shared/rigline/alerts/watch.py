"""Watching a running session's sensors without keeping all of its events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rigline.alerts import beams, inputs
from rigline.alerts.chatter import Chatter, count_chatter
from rigline.alerts.suspicion import Suspicion
from rigline.events import Events
from rigline.events.thinning import followed_by


@dataclass(frozen=True)
class SensorWatch:
    """What the rules need of a session's earlier events. A new one stands at the session's start.

    Its methods take all the events that follow, and answer as the rules do for the whole session.
    """

    responses: Events | None = None
    visits: Events | None = None
    chatter: Mapping[str, Chatter] = field(default_factory=dict)

    def moved_past(self, settled: Events) -> "SensorWatch":
        """The watch at the end of these events."""
        return SensorWatch(
            inputs.still_needed(followed_by(self.responses, settled)),
            beams.still_needed(followed_by(self.visits, settled)),
            count_chatter(settled, self.chatter),
        )

    def held_beams(self, later: Events, declared: Iterable[str]) -> dict[str, float]:
        """For each beam that is broken now, the seconds for which it has been."""
        return beams.held_beams(followed_by(self.visits, later), declared)

    def inspect(self, later: Events, declared: Iterable[str]) -> list[Suspicion]:
        """What `inspect_events` finds."""
        responses, visits = followed_by(self.responses, later), followed_by(self.visits, later)
        return inputs.apply_rules(responses, visits, count_chatter(later, self.chatter), declared)
