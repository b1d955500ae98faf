"""Finding the events and values that a declaration names, and telling a misspelt name from a quiet animal."""

import re
from collections.abc import Collection, Iterable, Sequence

import polars as pl

from rigline.errors import RiglineError, nearest
from rigline.events import Events
from rigline.paradigms.trials.settings import TrialsSettings
from rigline.profiles.names import TRIAL_TYPE

# The last two are how pyControl names a poke's edges, and how readers name a state's.
_EDGES = (("_in", "_out"), ("_on", "_off"), ("", "_off"), ("", "_out"), ("", "_exit"))
_ENTRY = re.compile(r"_(in|on)$")
_ABSENT = re.compile(r"There is no ((event|value) .+?['\"])\.( Did you mean .+?['\"]\?)?")


def visit_edges(place: str, names: Iterable[str], task: TrialsSettings) -> tuple[str, str]:
    """The events that begin and end a visit to a place, such as `magazine_in` and `magazine_out`."""
    event, colon, label = place.partition(":")
    known = _with_bare_names([*names, *task.named_events])
    # The place may also be named by its first edge, as in `magazine_in`.
    stems = dict.fromkeys([event, _ENTRY.sub("", event)])
    pairs = [
        (stem + enter + colon + label, stem + leave + colon + label)
        for stem in stems
        for enter, leave in _EDGES
    ]
    return max(pairs, key=lambda pair: (pair[0] in known, pair[1] in known))


def absent_names(sessions: Sequence[Events], task: TrialsSettings) -> list[str | None]:
    """For each finished session, a warning about the declared names that neither it nor its profile has."""
    finished = dict.fromkeys(each.names for each in sessions if not each.ongoing)
    by_set = {names: _absent_events(names, task) for names in set(map(frozenset, finished))}
    of_events = {names: by_set[frozenset(names)] for names in finished}
    values = [*task.variables.values(), *(each.of for each in task.columns.values() if each.is_value)]
    if not values and not any(by_set.values()):
        return [None] * len(sessions)
    return [
        None if each.ongoing else " ".join(of_events[each.names] + _absent_values(each, values)) or None
        for each in sessions
    ]


def _absent_values(events: Events, wanted: Sequence[str]) -> list[str]:
    if not wanted or not (unstored := [name for name in wanted if events.values.of_session(name) is None]):
        return []
    have = events.values.names()
    return _absences("value", [name for name in unstored if name not in have], have)


def _absent_events(names: Collection[str], task: TrialsSettings) -> list[str]:
    known = _with_bare_names([*names, *task.named_events])
    wanted = [*task.start, task.end]
    for column in task.columns.values():
        if not column.is_value and not column.is_derived:
            wanted.append(visit_edges(column.of, names, task)[0] if column.time_in else column.of)
        wanted.append(column.after)
    wanted += _mistyped_labels(task, known)
    no_events = [
        name
        for name in filter(None, wanted)
        if name not in known and f"{name.partition(':')[0]}:{TRIAL_TYPE}" not in known
    ]
    return _absences("event", no_events, known)


def _mistyped_labels(task: TrialsSettings, known: Collection[str]) -> list[str]:
    """The labels, as `event:label`, that an expression asks for and that look like a slip for a known one.

    An absent label alone is no mistake, as an animal may never choose that side.
    """
    from rigline.paradigms.trials.parsing import words_compared

    asked = {
        f"{event}:{word}"
        for text in task.trial_expressions
        for name, word in words_compared(text)
        if (event := task.labelled_event(name))
    }
    return [
        name
        for name in sorted(asked.difference(known))
        if any(_is_slip(name, other) for other in known if other not in asked)
    ]


def _is_slip(typed: str, known: str) -> bool:
    """Labels such as `CS+` and `CS-`, or `active` and `inactive`, are alike on purpose and are no slip."""
    (event, _, word), (other_event, _, label) = typed.partition(":"), known.partition(":")
    is_alike = (word + label).isalpha() and abs(len(word) - len(label)) < 2 and nearest(word, [label])
    return event == other_event and bool(word.lower() == label.lower() or is_alike)


def _absences(kind: str, names: Iterable[str], known: Collection[str]) -> list[str]:
    """Sentences that suit a quiet animal as well as a misspelt name. The known names are listed once."""
    near = {name: nearest(name, sorted(known)) for name in names}
    sentences = [
        f"There is no {kind} {name!r}." + (f" Did you mean {meant!r}?" if meant else "")
        for name, meant in near.items()
    ]
    if not all(near.values()):
        sentences.append(f"The known {kind}s are: {', '.join(sorted(known)) or '(none)'}.")
    return sentences


def refuse_misspelt_names(sessions: pl.DataFrame) -> None:
    """Raise if every session of a study has the warning that a certain name is absent."""
    warnings = sessions["warning"].fill_null("").unique(maintain_order=True)
    found = [{each[1]: each for each in _ABSENT.finditer(warning)} for warning in warnings]
    for name in found[0] if found else ():
        if all(name in others for others in found):
            absent = max((each[name] for each in found), key=lambda each: bool(each[3]))
            listed = re.search(rf" The known {absent[2]}s are: .*?\.(?= There is no |$)", absent.string)
            cause = absent[0] + (listed[0] if listed and not absent[3] else "")
            if absent[2] == "event":
                cause += " If the name is right and the event never happened, name it under [events]."
            raise RiglineError(f"No session has what the profile's [task] names. {cause}")


def _with_bare_names(names: Iterable[str]) -> set[str]:
    return {each for name in names for each in (name, name.partition(":")[0])}
