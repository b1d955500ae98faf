"""Two runs of one animal that cannot both be right: two versions of one session, or two boxes at once."""

from collections.abc import Sequence
from pathlib import PurePath

from msgspec.structs import replace

from rigline.events.statuses import COMPLETE
from rigline.sessions.asking import amending, confirming, described, question
from rigline.sessions.facts import Recording
from rigline.sessions.linking import in_two_boxes
from rigline.sessions.names import box_name
from rigline.sessions.runs import Run, much_alike, own_status
from rigline.sessions.scopes import Scope
from rigline.sessions.statements import Change

FILTERED = "_filtered.csv"
"""How the name ends of the smoothed copy that DeepLabCut saves beside a track."""
_NEIGHBOURS = 4
"""A run is compared with this many before it, so that many on one date do not cost their square."""
_CHOSEN, _TURNED_DOWN = Change(chosen=True), Change(chosen=False)


def settle_clashes(runs: Sequence[Run], scope: Scope) -> list[Run]:
    """Mark and ask about the clashes among one animal's runs, which are in order of time."""
    runs = list(runs)
    for at in range(1, len(runs)):
        for before in range(max(0, at - _NEIGHBOURS), at):
            one, other = runs[before], runs[at]
            if one.date != other.date or not (_competes(one) and _competes(other)):
                continue
            excluded = [run.flag("counts") is False for run in (one, other)]
            if _are_versions(one, other) and not all(excluded):
                runs[before], runs[at] = _choose_version(one, other, scope)
            elif (
                _overlap(one, other)
                and not any(excluded)
                and not (one.settled("overlap") and other.settled("overlap"))
            ):
                _ask_about_overlap(one, other, scope)
                note = "the animal has a session in another box at the same time"
                runs[before], runs[at] = one.noted(note), other.noted(note)
    return runs


def _competes(run: Run) -> bool:
    return not run.duplicate and own_status(run.recording) == COMPLETE


def _are_versions(one: Run, other: Run) -> bool:
    """Sessions can share a start, as when one program runs several, but then they end at different times."""
    ours, theirs = one.recording, other.recording
    if ours.live or theirs.live or one.flag("separate") or other.flag("separate"):
        return False
    if _is_filtered_copy(ours, theirs) or _is_filtered_copy(theirs, ours):
        return True
    claims = {(each.start, each.day, each.program, box_name(each.rig or "")) for each in (ours, theirs)}
    if len(claims) > 1:
        return False
    if ours.source == theirs.source or ours.end != theirs.end:
        return False
    return ours.timed or ((ours.start is not None or ours.day is not None) and much_alike(ours, theirs))


def _is_filtered_copy(copy: Recording, raw: Recording) -> bool:
    """Labs also keep the two in different folders, where a like name may be another day's video."""
    if not copy.source.endswith(FILTERED) or copy.rig != raw.rig:
        return False
    ours, theirs = PurePath(copy.source.removesuffix(FILTERED) + ".csv"), PurePath(raw.source)
    claims = {(each.day, each.phase, each.duration) for each in (copy, raw)}
    return ours == theirs or (ours.name == theirs.name and len(claims) == 1)


def _choose_version(one: Run, other: Run, scope: Scope) -> tuple[Run, Run]:
    """To exclude one version may be meant for it or for the session, so that does not answer the question."""
    kept = max(one, other, key=_preference)
    dropped = other if kept is one else one
    ours, theirs = kept.recording, dropped.recording
    if not _is_turned_down(dropped) and not dropped.flag("counts"):
        scope.give(
            question(
                "versions",
                [ours, theirs],
                f"Two files hold {ours.subject}'s session with different data. Which counts?",
                evidence=f"One is {described(ours)}. The other is {described(theirs)}.",
                default="The first counts, and the other is a duplicate.",
                answers=[
                    amending("first", f"The one in {ours.source}", [(ours, _CHOSEN), (theirs, _TURNED_DOWN)]),
                    amending(
                        "second", f"The one in {theirs.source}", [(theirs, _CHOSEN), (ours, _TURNED_DOWN)]
                    ),
                    amending("both", "They are two sessions", [(theirs, Change(separate=True))]),
                ],
            )
        )
        kept = kept.noted(f"{theirs.source} has another version of it, and it is open which counts")
    dropped = replace(dropped, duplicate=True).noted(f"another version of the session in {ours.source}")
    return (kept, dropped) if kept.key == one.key else (dropped, kept)


def _is_turned_down(run: Run) -> bool:
    """A choice is among the versions that the person saw, so one that came later is still open."""
    own = [each.change.chosen for each in run.stated if each.key.endswith(f"/{run.recording.id}")]
    return [each for each in own if each is not None][-1:] == [False]


def _preference(run: Run) -> tuple[object, ...]:
    wanted = not _is_turned_down(run), run.flag("counts") is not False
    # Were a track's size to decide, some animals' paths would be smoothed and others' not.
    is_filtered = run.recording.source.endswith(FILTERED)
    return run.chosen_at, *wanted, not run.overwritten, is_filtered, run.recording.size


def _overlap(one: Run, other: Run) -> bool:
    if not (one.span and other.span and in_two_boxes(one, other)):
        return False
    shared = min(one.span[1], other.span[1]) - max(one.span[0], other.span[0])
    return shared.total_seconds() > min(one.recording.duration, other.recording.duration) / 2


def _ask_about_overlap(one: Run, other: Run, scope: Scope) -> None:
    both = [one.recording, other.recording]
    leaving_out = [
        amending(f"exclude {at}", f"Leave out the one in box {each.rig}", [(each, Change(counts=False))])
        for at, each in enumerate(both, 1)
    ]
    scope.give(
        question(
            "overlap",
            both,
            f"{both[0].subject} ran in two boxes at once. Is one of them another animal?",
            evidence=" ".join(f"Box {each.rig}: {described(each)}." for each in both)
            + " If so, reassign it; if another lab uses the name, give its profile a project.",
            default="Both count for this animal.",
            answers=[*leaving_out, confirming("overlap", "Both are this animal's", both)],
            urgent=True,
        )
    )
