"""Which animals there are: the spellings of one name are one animal, unless the data say they are two."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from rigline.events.statuses import REASONS
from rigline.fingerprint import fingerprint
from rigline.sessions import factors
from rigline.sessions.factors import RecordedFactors
from rigline.sessions.lengths import count_lengths
from rigline.sessions.linking import (
    link_live_and_dated_files,
    link_live_and_files,
    same_for_animal,
    with_days_counted_once,
)
from rigline.sessions.names import is_placeholder, name_key
from rigline.sessions.parts import chronology
from rigline.sessions.runs import Run, as_session, own_status
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import AnimalStatement, Describe, KeepApart, Record, RemoveAnimal


class History(Record, frozen=True, kw_only=True):
    """One animal, with its runs and the statements about it, both oldest first."""

    key: str
    project: str
    name: str
    spellings: tuple[str, ...]
    shares_name: bool
    runs: tuple[Run, ...]
    statements: tuple[AnimalStatement, ...]
    recorded_factors: dict[str, str] = msgspec.field(default_factory=dict)


@dataclass
class _Spellings:
    """The runs and statements under one or more spellings of a name."""

    names: list[str]
    runs: list[Run] = field(default_factory=list)
    statements: list[AnimalStatement] = field(default_factory=list)


def find_animals(items: Sequence[Run | AnimalStatement | RecordedFactors], scope: Scope) -> None:
    """Sort all that bears one name into animals, or into sessions that have none."""
    runs = link_live_and_files([item for item in items if isinstance(item, Run)], same_for_animal)
    runs = sorted(link_live_and_dated_files(with_days_counted_once(runs)), key=chronology)
    statements = sorted((i for i in items if isinstance(i, AnimalStatement)), key=lambda each: each.order)
    groups = _tell_apart(runs, statements)
    for place, group in enumerate(groups):
        if reason := _why_no_animal(group):
            for run in group.runs:
                _give_unassigned(run, reason, scope)
        elif group.runs or any(isinstance(each, Describe) for each in group.statements):
            given_away = [
                item.factors
                for item in items
                if isinstance(item, RecordedFactors) and (len(groups) == 1 or item.name in group.names)
            ]
            history = _history(group, given_away, first=place == 0, shares_name=len(groups) > 1)
            stated = factors.stated_factors(each for each in group.statements if isinstance(each, Describe))
            factors.count_levels(history.project, stated, group.runs, scope)
            count_lengths(group.runs, scope)
            scope.send(Step.STATUSES.scope(history.key), history)


def _tell_apart(runs: Sequence[Run], statements: Sequence[AnimalStatement]) -> list[_Spellings]:
    """A spelling that a person typed in a correction starts no animal of its own."""
    recorded = [run.recording.subject or "" for run in runs if not run.last_stated("subject")]
    described = [each.animal for each in statements if isinstance(each, Describe)]
    spellings = {name: _Spellings([name]) for name in (*recorded, *described)}
    if not spellings and (runs or statements):
        name = runs[0].recording.subject or "" if runs else statements[0].animal
        spellings[name] = _Spellings([name])
    for run in runs:
        (spellings.get(run.recording.subject or "") or next(iter(spellings.values()))).runs.append(run)
    for each in statements:
        (spellings.get(each.animal) or next(iter(spellings.values()))).statements.append(each)

    groups: list[_Spellings] = []
    for spelling in spellings.values():
        if group := next((group for group in groups if not _are_two(group, spelling)), None):
            group.names += spelling.names
            group.runs = sorted(group.runs + spelling.runs, key=chronology)
            group.statements = sorted(group.statements + spelling.statements, key=lambda each: each.order)
        else:
            groups.append(spelling)
    return groups


def _are_two(one: _Spellings, other: _Spellings) -> bool:
    for first, second in ((one, other), (other, one)):
        if any(isinstance(each, KeepApart) and each.other in second.names for each in first.statements):
            return True
    if not set(_days(one)).isdisjoint(_days(other)):
        return True
    # A description under another spelling corrects the factors that an animal's files give.
    if bool(one.runs) != bool(other.runs) and not (one.statements and other.statements):
        return False
    ours, theirs = _levels(one), _levels(other)
    return any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys())


def _days(group: _Spellings) -> Iterator[object]:
    """The dates and day numbers of runs that could count. A false start may be typed another way."""
    for run in group.runs:
        found = run.recording
        if (
            own_status(found) in ("complete", "running")
            and not run.duplicate
            and run.flag("counts") is not False
        ):
            yield from filter(
                None, (run.date, found.day is not None and (found.paradigm, found.phase, found.day))
            )


def _levels(group: _Spellings) -> dict[str, str]:
    recorded = factors.commonest(run.recording.factors for run in group.runs if not run.reassigned)
    stated = factors.stated_factors(each for each in group.statements if isinstance(each, Describe))
    return {name: factors.level_key(name, level) for name, level in {**recorded, **stated}.items() if level}


def _why_no_animal(group: _Spellings) -> str | None:
    name = group.names[0]
    said = [each for each in group.statements if isinstance(each, Describe | RemoveAnimal)]
    if said:
        return f"{name} was removed: {said[-1].reason}" if isinstance(said[-1], RemoveAnimal) else None
    if not name:
        return REASONS["unassigned"]
    vouched = any(run.settled("near_name") or run.last_stated("subject") for run in group.runs)
    return f"{name} is taken to be no animal" if is_placeholder(name) and not vouched else None


def _give_unassigned(run: Run, reason: str, scope: Scope) -> None:
    status, notes = own_status(run.recording), list[str]()
    if status not in ("unread", "running"):
        said = run.last_stated("counts")
        status, notes = (
            ("excluded", [said.reason]) if said and not said.change.counts else ("unassigned", [reason])
        )
    scope.give(as_session([run], status, filter(None, notes)))


def _history(
    group: _Spellings, given_away: Sequence[dict[str, str]], *, first: bool, shares_name: bool
) -> History:
    own = [run for run in group.runs if not run.reassigned]
    uses = Counter(run.recording.subject for run in own)
    described = [each.animal for each in group.statements if isinstance(each, Describe)]
    name = described[0] if described else max(group.names, key=lambda name: uses[name])
    project = group.runs[0].recording.project if group.runs else group.statements[0].project
    spellings = {*group.names, *(run.recorded_subject for run in own if run.recorded_subject)} - {name}
    return History(
        key=fingerprint(project, name_key(name), "" if first else group.names[0]),
        project=project,
        name=name,
        spellings=tuple(sorted(spellings)),
        shares_name=shares_name,
        runs=tuple(group.runs),
        statements=tuple(group.statements),
        recorded_factors=factors.commonest(given_away) | factors.commonest(r.recording.factors for r in own),
    )
