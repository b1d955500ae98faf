"""The function that does each step, and the scope at which each kind of fact enters."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from rigline.fingerprint import fingerprint
from rigline.sessions import (
    animals,
    boxes,
    copies,
    days,
    edits,
    factors,
    lengths,
    near_names,
    renames,
    short_runs,
    slips,
    statuses,
    strays,
    versions,
)
from rigline.sessions.facts import Fact, FileVersion, Recording, place_key
from rigline.sessions.names import name_key
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Amend, Rename

Item = (
    Fact
    | Run
    | edits.Edited
    | factors.RecordedFactors
    | animals.History
    | near_names.Outline
    | slips.Course
    | slips.Namesake
    | strays.Hole
    | strays.Stray
    | days.Series
)
"""All that a step can be sent."""

ITEM_STEPS: dict[Step, Callable[[list[Any], Scope], None]] = {
    Step.RENAMES: renames.publish_renames,
    Step.STATEMENTS: renames.forward_statements,
    Step.VERSIONS: versions.follow_path,
    Step.SAVES: copies.merge_saves,
    Step.EDITS: edits.publish_first_edit,
    Step.COPIES: copies.mark_copies,
    Step.BOXES: boxes.compare_in_box,
    Step.NAMES: animals.find_animals,
    Step.STATUSES: statuses.mark_sessions,
    Step.SHORT_RUNS: short_runs.ask_about_parts,
    Step.OUTLINES: near_names.publish_outlines,
    Step.NEAR_NAMES: near_names.ask_about_names,
    Step.DAYS: days.number_series,
    Step.HOLES: strays.publish_holes,
    Step.STRAYS: strays.ask_about_strays,
    Step.NAMESAKES: slips.publish_namesakes,
    Step.SLIPS: slips.ask_about_slips,
}
TOTAL_STEPS: dict[Step, Callable[[Counter[str], Scope], None]] = {
    Step.LEVELS: factors.publish_levels,
    Step.LENGTHS: lengths.publish_usual,
    Step.CALENDARS: days.publish_calendar,
}


def entries(fact: Fact) -> Iterator[tuple[str, str, Fact]]:
    """Each scope that a fact enters, with its key there and the part of it that belongs there."""
    match fact:
        case Recording():
            yield _path_of(fact.key), fact.key, fact
        case FileVersion():
            yield _path_of(place_key(fact.gateway, fact.path)), f"version {fact.order}", fact
        case Amend():
            for key, change in fact.changes.items():
                part = replace(fact, changes={key: change})
                yield _path_of(key), fingerprint(part), part
        case Rename():
            yield Step.RENAMES.scope(fact.project), fingerprint(fact), fact
        case _:
            yield Step.STATEMENTS.scope(fact.project, name_key(fact.animal)), fingerprint(fact), fact


def _path_of(recording_key: str) -> str:
    return Step.VERSIONS.scope(recording_key.partition("/")[0])
