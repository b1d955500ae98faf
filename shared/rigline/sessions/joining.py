"""Which of an animal's runs are the parts of one session."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from rigline.readers.days import WHOLE_DAY
from rigline.sessions.asking import amending, length, question, when
from rigline.sessions.lengths import unbroken_length
from rigline.sessions.linking import in_two_boxes
from rigline.sessions.parts import LEAST_SHARE, MOST_SHARE, follows_closely
from rigline.sessions.runs import SAME_SITTING, Run
from rigline.sessions.scopes import Scope
from rigline.sessions.statements import Change

_FALSE_START = 0.05


def group_parts(runs: Sequence[Run], scope: Scope) -> list[list[Run]]:
    """One animal's runs, which are in order of time, as a list of parts for each session."""
    stretches: list[list[Run]] = []
    aside: list[list[Run]] = []
    for run in runs:
        said = run.flag("continues")
        if run.duplicate or run.recording.problem or not (said or run.recording.size):
            aside.append([run])
        elif stretches and _continues(stretches[-1][-1], run):
            stretches[-1].append(run)
        else:
            stretches.append([run])
    return [parts for stretch in stretches for parts in _split(stretch, scope)] + aside


def _continues(earlier: Run, later: Run) -> bool:
    """Whether `later` may be a further part. A stated join lapses if its first part has left the animal."""
    said = later.last_stated("continues")
    if said is None:
        return _may_continue(earlier, later)
    one, other = earlier.recording.start, later.recording.start
    in_one_sitting = not (one and other) or other - one < SAME_SITTING
    named_both = any(each.order == said.order for each in earlier.stated)
    return bool(said.change.continues) and (in_one_sitting or named_both)


def _may_continue(earlier: Run, later: Run) -> bool:
    if not follows_closely(earlier, later) or False in (earlier.flag("counts"), later.flag("counts")):
        return False
    at_once = earlier.span and later.span and later.span[0] < earlier.span[1] and in_two_boxes(earlier, later)
    days = {earlier.recording.day, later.recording.day} - {None}
    if earlier.recording.feeder_day != later.recording.feeder_day:
        return False
    return not at_once and len(days) < 2 and earlier.recording.ending != "finished"


def _split(stretch: list[Run], scope: Scope) -> list[list[Run]]:
    """Runs that follow each other closely, as sessions. What a person has joined stays joined."""
    pieces: list[list[Run]] = []
    for run in stretch:
        if pieces and run.flag("continues"):
            # A part that was recorded with no animal has no task either.
            first = pieces[-1][0].recording
            recording = replace(run.recording, paradigm=first.paradigm, task=first.task)
            pieces[-1].append(replace(run, recording=recording))
        else:
            pieces.append([run])
    if len(pieces) == 1:
        return pieces
    usual = unbroken_length(stretch[0].recording, scope)
    sessions: list[list[Run]] = []
    while pieces:
        count = next((n for n in range(len(pieces), 1, -1) if _make_one(pieces[:n], usual)), 1)
        taken, pieces = pieces[:count], pieces[count:]
        parts = [run for piece in taken for run in piece]
        if count > 1 and (doubt := _doubt(parts)):
            _ask(parts, usual, doubt, scope)
            sessions += [
                [piece[0].noted("it may be one part of an interrupted session"), *piece[1:]]
                for piece in taken
            ]
        else:
            sessions.append(parts)
    return sessions


def _make_one(pieces: Sequence[Sequence[Run]], usual: float) -> bool:
    lengths = [sum(run.recording.duration for run in piece) for piece in pieces]
    if pieces[0][0].recording.feeder_day:
        # A feeder that is switched off and on begins a new file, at any hour of its day.
        spans = [run.span for piece in pieces for run in piece if run.span]
        by_its_clock = [moment.replace(tzinfo=None) for span in spans for moment in span]
        return by_its_clock == sorted(by_its_clock) and sum(lengths) >= WHOLE_DAY
    running = pieces[-1][-1].recording.ending == "running"
    short = lengths[0] >= _FALSE_START * usual and max(lengths) < LEAST_SHARE * usual
    return short and not running and LEAST_SHARE * usual <= sum(lengths) <= MOST_SHARE * usual


def _doubt(parts: Sequence[Run]) -> str | None:
    if parts[0].recording.restart_resets:
        return "But a restart begins this task afresh."
    if parts[-1].recording.ending == "finished":
        return "But the rig says that the last one ran to its end."
    return None


def _ask(parts: Sequence[Run], usual: float, doubt: str, scope: Scope) -> None:
    recordings = [run.recording for run in parts]
    later = [second for _, second in pairwise(recordings)]
    listing = " and ".join(f"{length(each.duration)} from {when(each)}" for each in recordings)
    scope.give(
        question(
            "parts",
            recordings,
            f"Are these runs of {recordings[0].subject} one interrupted session?",
            evidence=f"It ran for {listing}, where {length(usual)} is usual. {doubt}",
            default="They are separate sessions.",
            answers=[
                amending("join", "Join them", [(each, Change(continues=True)) for each in later]),
                amending("apart", "Keep them apart", [(each, Change(continues=False)) for each in later]),
                amending("first", "Only the first counts", [(each, Change(counts=False)) for each in later]),
            ],
            urgent=all(each.ending in ("closed", "unmarked") for each in recordings),
        )
    )
