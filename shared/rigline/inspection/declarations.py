"""The values that a file holds, and a first declaration of its task for a researcher to edit."""

import re
from collections.abc import Iterator, Sequence

from rigline.events.values import Value, Values, value_text
from rigline.inspection.findings import Task, ValueSummary
from rigline.profiles.arrays import PerTrial, Rows

_EXAMPLES = 4
_MOST_DRAFTED = 12
_OPENS_A_TRIAL = re.compile(r"trial_?(start|begin)|start_?trial|init|cue|stim", re.IGNORECASE)
_RIGS_OWN = re.compile(r"^state_|^trial_|^cue_|_off$|sync|timer", re.IGNORECASE)
"""Events that are no response of the animal's."""


def summarize_values(sessions: Sequence[Values]) -> list[ValueSummary]:
    """Each name once, with how often it occurs in all the sessions and its first few distinct values."""
    found: dict[str, list[Value]] = {}
    repeated = set[str]()
    for values in sessions:
        own: dict[str, list[Value]] = {name: [] for name in values.names() if name not in values.arrays}
        for name, value in (item for each in values.prints for item in each.values.items()):
            own[name].append(value)
        for name, listed in own.items():
            listed += [value for value in values.by_trial.get(name, ()) if value is not None]
            repeated |= {name} if len(listed) > 1 else set()
            found.setdefault(name, []).extend(
                listed or [values.once[name]] if name in values.once else listed
            )
    return [
        ValueSummary(
            name, len(each), [value_text(v) for v in list(dict.fromkeys(each))[:_EXAMPLES]], name in repeated
        )
        for name, each in found.items()
    ]


def draft_declaration(task: Task) -> Iterator[tuple[str, object]]:
    """Lines of a declaration, each as its key and its value. A table's heading has no value."""
    varying = [value.name for value in task.values if value.by_trial and len(value.examples) > 1]
    yield "[task]", None
    if start := _likely_start(task):
        yield "start", start
    yield "[task.columns]", None
    names: dict[str, str] = {}
    for value in [*varying, *_stored_by_trial(task)][:_MOST_DRAFTED]:
        names.setdefault(f"rig_{_as_column_name(value)[:50]}", value)
    for name, value in names.items():
        yield f"{name}.value", value
    if names and not task.events:
        yield "[task.measures]", None
        yield from ((f"mean_{name}.mean", name) for name in list(names)[:1])
    responses = [e for e in sorted(task.events, key=lambda e: -e.count) if not _RIGS_OWN.search(e.name)]
    for event in responses[:1]:
        yield "responses.count", event.name
        yield "latency.latency", event.name
        yield "[task.measures]", None
        yield "responses_a_trial.mean", "responses"
        yield "median_latency.median", "latency"


def draft_bouts(task: Task) -> Iterator[tuple[str, object]]:
    """A declaration that totals the time in each scored state. It has no lines if there is none."""
    events = dict.fromkeys(event.name.partition(":")[0] for event in task.events)
    states = [name.removesuffix("_on") for name in events if name.endswith("_on")]
    names = {_as_column_name(each)[:40]: each for each in states}
    if not names:
        return
    yield from (("[task]", None), ("start", [f"{state}_on" for state in states]))
    yield from (("headline", f"seconds_{next(iter(names))}"), ("[task.columns]", None))
    yield from ((f"in_{name}.time_in", state) for name, state in names.items())
    yield "[task.measures]", None
    yield from ((f"sum_{name}.sum", f"in_{name}") for name in names)
    # An animal with no bout has no trials, over which a sum is empty.
    yield from ((f"seconds_{name}", f"coalesce(sum_{name}, 0)") for name in names)


def _as_column_name(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower(), flags=re.ASCII).strip("_")


def _stored_by_trial(task: Task) -> list[str]:
    """The values that a MED-PC file without times seems to keep for each trial."""
    layouts = (guess.layout for guess in task.layouts)
    return [name for layout in layouts if isinstance(layout, Rows | PerTrial) for name in layout.columns]


def _likely_start(task: Task) -> str | None:
    """An event whose name suggests it, or else the one whose count is nearest that of the printed values."""
    if task.has_own_trials or not task.events:
        return None
    events = [event for event in task.events if not event.name.endswith(("_exit", "_off", "_out"))]
    named = [event for event in events if _OPENS_A_TRIAL.search(f"{event.name} {event.note}")]
    trials = max((value.count for value in task.values if value.by_trial), default=0)
    candidates = named or (events if trials else [])
    return (
        min(candidates, key=lambda e: abs(e.count - trials) if trials else -e.count).name
        if candidates
        else "cue_on"
    )
