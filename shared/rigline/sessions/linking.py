"""A tapped box is recorded twice, live and in its controller's file. The two become one run."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from msgspec.structs import replace

from rigline.events.statuses import COMPLETE
from rigline.sessions.facts import ANY_TASK, DEFAULT_PROJECT
from rigline.sessions.names import box_name, same_name
from rigline.sessions.runs import Run, corrected, merged, own_status

# A controller's Start Time is when the program was loaded, minutes before the first event, on its own clock.
_SLACK = timedelta(minutes=10)
_LIKE_LENGTH = 0.5


def link_live_and_files(runs: Sequence[Run], same: Callable[[Run, Run], bool]) -> list[Run]:
    """Merge each live run into the nearest file that is the `same` run. A file can take several."""
    free = [run for run in runs if run.span and not run.duplicate and not run.flag("separate")]
    files: dict[object, list[Run]] = {}
    for run in free:
        if not run.recording.live:
            files.setdefault(run.date, []).append(run)
    partners: dict[str, list[Run]] = {}
    for live in (run for run in free if files and run.recording.live and run.date):
        dates = {(edge + slack).date() for edge in live.span or () for slack in (-_SLACK, _SLACK)}
        if fitting := [
            file
            for day in dates
            for file in files.get(day, ())
            if same(live, file) and _can_stand_for(live, file)
        ]:
            nearest = min(fitting, key=lambda file: (_distance(live, file), file.key))
            partners.setdefault(nearest.key, []).append(live)
    by_key = {run.key: run for run in free}
    return _with_partners(runs, {key: _without_next_sessions(by_key[key], partners[key]) for key in partners})


def _can_stand_for(live: Run, file: Run) -> bool:
    """A file is one run with a home cage's day only if it begins and ends with that day."""
    edges = zip(live.span or (), file.span or (), strict=True)
    return not live.recording.by_day or all(abs(ours - theirs) <= _SLACK for ours, theirs in edges)


def with_days_counted_once(runs: Sequence[Run]) -> list[Run]:
    """One name's runs, in which a file that holds days of a home cage is a duplicate of those days."""
    days = [run for run in runs if run.recording.by_day and not run.duplicate and not run.flag("separate")]
    # A few minutes of a day may lie within the file of the day before.
    days = [day for day in days if day.recording.duration > 2 * _SLACK.total_seconds()]

    def holds_a_day(file: Run) -> bool:
        is_free = not (file.recording.live or file.duplicate or file.flag("separate"))
        return is_free and any(
            _same_task(day, file)
            and not in_two_boxes(day, file)
            and at_one_time(day, file, slack=False)
            and file.recording.duration >= _LIKE_LENGTH * day.recording.duration
            for day in days
        )

    note = "it was also recorded live, and counts there day by day"
    return [replace(run, duplicate=True).noted(note) if days and holds_a_day(run) else run for run in runs]


def link_live_and_dated_files(runs: Sequence[Run]) -> list[Run]:
    """Merge one name's live runs with its files that have only a date, one to one, the most alike first."""
    free = [run for run in runs if run.date and not run.duplicate and not run.flag("separate")]
    files: dict[object, list[Run]] = {}
    for run in (run for run in free if not run.span and own_status(run.recording) != "unread"):
        files.setdefault(run.date, []).append(run)
    pairs = [
        (abs(live.recording.events - file.recording.events), live.key, file.key, live)
        for live in free
        if live.recording.live and len(live.members) == 1
        for file in files.get(live.date, ())
        if _same_task(live, file) and not in_two_boxes(live, file) and _of_like_length(live, file)
    ]
    partners: dict[str, list[Run]] = {}
    taken = set()
    for _, live_key, file_key, live in sorted(pairs, key=lambda pair: pair[:3]):
        if live_key not in taken and file_key not in partners:
            taken.add(live_key)
            partners[file_key] = [live]
    note = "its file has no time of day, and was matched to its live recording by date and length"
    return _with_partners([run.noted(note) if run.key in partners else run for run in runs], partners)


def _of_like_length(live: Run, file: Run) -> bool:
    """A file with no times in its header ends at its last event, which can be well before the session did."""
    shorter, longer = sorted(run.recording.duration for run in (live, file))
    growing = "running" in (live.recording.ending, file.recording.ending)
    return growing or shorter >= _LIKE_LENGTH * longer or live.recording.events == file.recording.events


def _without_next_sessions(file: Run, lives: Sequence[Run]) -> list[Run]:
    """Of the live runs near a file, a second whole one outside the file's time is a session of its own."""
    whole = sorted(
        (live for live in lives if own_status(live.recording) == COMPLETE),
        key=lambda live: (_distance(live, file), live.key),
    )
    apart = {
        live.key
        for live in whole
        if not at_one_time(live, file, slack=False)
        and (file.has_whole_live or not at_one_time(live, whole[0], slack=False))
    }
    return [live for live in lives if live.key not in apart]


def _with_partners(runs: Sequence[Run], partners: dict[str, list[Run]]) -> list[Run]:
    """The runs, with each file's live `partners` merged into it."""
    taken = {live.key for lives in partners.values() for live in lives}
    return [
        _as_one(run, partners[run.key]) if partners.get(run.key) else run
        for run in runs
        if run.key not in taken
    ]


def same_for_animal(live: Run, file: Run) -> bool:
    """Whether two runs under one name are one. Two labs can each have a rat 2, but not in the same box."""
    return not in_two_boxes(live, file) and at_one_time(live, file, slack=_same_task(live, file))


def in_two_boxes(one: Run, other: Run) -> bool:
    """Whether two runs name boxes with different numbers. Other names may be two words for one box."""
    boxes = {box_name(run.recording.rig or "") for run in (one, other)}
    return len(boxes) == 2 and all(box.isdigit() for box in boxes)


def projects_agree(live: Run, file: Run) -> bool:
    """Whether the two can be of one project. A live run that no profile matches is in the default one."""
    return live.recording.project in (file.recording.project, DEFAULT_PROJECT)


def same_in_box(live: Run, file: Run) -> bool:
    """Whether a live run and a file of one box are one run, even if one of them names no animal."""
    ours, theirs = live.recording, file.recording
    if not projects_agree(live, file):
        return False
    if ours.subject and theirs.subject:
        recorded_alike = live.recorded_subject and same_name(live.recorded_subject, file.recorded_subject)
        one_animal = recorded_alike or same_name(ours.subject, theirs.subject)
        return bool(one_animal) and at_one_time(live, file, slack=_same_task(live, file))
    return ours.duration > 0 and at_one_time(live, file, slack=False)


def _same_task(one: Run, other: Run) -> bool:
    """An animal can go straight from one task to another, so runs of two tasks must really overlap."""
    return len({one.recording.paradigm, other.recording.paradigm} - {ANY_TASK}) < 2


def at_one_time(live: Run, file: Run, *, slack: bool) -> bool:
    """Whether the live run's middle lies within the file's run or, with `slack`, within 10 minutes of it."""
    return _distance(live, file)[0] <= (_SLACK if slack else timedelta())


def _distance(live: Run, file: Run) -> tuple[timedelta, timedelta]:
    """How far the live run's middle lies outside the file's run, and then how far apart they start."""
    if not (live.span and file.span):
        return timedelta.max, timedelta.max
    (start, end), (first, last) = live.span, file.span
    middle = start + (end - start) / 2
    return max(first - middle, middle - last, timedelta()), abs(start - first)


def _as_one(file: Run, lives: Sequence[Run]) -> Run:
    """Once all is over, the controller's own file goes before a tap on its wires."""
    runs = sorted([file, *lives], key=_best_first)
    run, recordings = merged(runs), [each.recording for each in runs]
    named = max([file, *lives], key=lambda each: (bool(each.recording.subject), _reassigned_at(each)))
    factors = {name: level for each in (file, *lives) for name, level in each.recording.factors.items()}
    recording = replace(
        run.recording,
        project=file.recording.project,
        subject=named.recording.subject,
        rig=lives[0].recording.rig,
        day=file.recording.day,
        phase=next((each.phase for each in recordings if each.phase), None),
        factors=factors,
    )
    whole = file.has_whole_live or any(own_status(live.recording) == COMPLETE for live in lives)
    return corrected(
        replace(run, recording=recording, recorded_subject=named.recorded_subject, has_whole_live=whole)
    )


def _reassigned_at(run: Run) -> int:
    said = run.last_stated("subject")
    return said.order if said else -1


def _best_first(run: Run) -> tuple[object, ...]:
    found, status = run.recording, own_status(run.recording)
    return status == "unread", status != "running", status != COMPLETE, found.live, -found.events, found.key
