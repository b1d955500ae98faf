"""Measuring stored sessions, so that one which fails stops no other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rigline.alerts import Suspicion, inspect_events
from rigline.analysis.profile_set import settings_of
from rigline.paradigms import PARADIGMS
from rigline.paradigms.measuring import measure_events
from rigline.paradigms.stacking import split_sessions
from rigline.study import Settings, Tables
from rigline_services.platform.failures import FAILURES, explain
from rigline_services.read_models.events import StoredEvents


@dataclass
class Measurement:
    """One session's tables, without `subject` and `session`, or why there are none."""

    tables: Tables = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    suspicions: Sequence[Suspicion] = ()

    @property
    def measures(self) -> dict[str, Any]:
        """The session's row of the `sessions` table, or nothing if it was not measured."""
        return self.tables["sessions"].row(0, named=True) if "sessions" in self.tables else {}


def measure_recorded(
    name: str, sessions: Sequence[StoredEvents], overrides: Mapping[str, Any]
) -> list[Measurement]:
    """Score and measure stored sessions, each with its own profile's settings under `overrides`."""
    by_profile: dict[object, list[int]] = defaultdict(list)
    for position, session in enumerate(sessions):
        by_profile[session.naming.version].append(position)
    results: dict[int, Measurement] = {}
    for positions in by_profile.values():
        group = [sessions[position] for position in positions]
        results |= zip(positions, _measure_or_split(name, group, overrides), strict=True)
    return [results[position] for position in range(len(sessions))]


def _measure_or_split(
    name: str, group: Sequence[StoredEvents], overrides: Mapping[str, Any]
) -> list[Measurement]:
    """Measure sessions together. If that fails, halve the group until the failing session stands alone."""
    suspicions: list[list[Suspicion]] = []
    try:
        paradigm, profile = PARADIGMS.get(name), group[0].naming.profile
        settings, declared = settings_of(paradigm, profile, overrides), profile.event_names
        named = [each.events() for each in group]
        suspicions = [inspect_events(events, declared) for events in named]
        results = set_apart(measure_events(paradigm, named, settings), len(group), settings)
        return [replace(result, suspicions=own) for result, own in zip(results, suspicions, strict=True)]
    except FAILURES as error:
        if len(group) > 1:
            halves = group[: len(group) // 2], group[len(group) // 2 :]
            return [result for half in halves for result in _measure_or_split(name, half, overrides)]
        problem = explain(error, f"Measuring a session of {name}")
        return [Measurement(problem=problem, suspicions=suspicions[0] if suspicions else ())]


def set_apart(measured: Tables, count: int, settings: Settings) -> list[Measurement]:
    """Give each of the sessions that were measured together its own rows."""
    used, tables = settings.model_dump(mode="json"), {name: t.fill_nan(None) for name, t in measured.items()}
    return [Measurement(own, used) for own in split_sessions(tables, count)]
