"""Dates that an animal's other sessions speak against."""

from calendar import SATURDAY
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import pairwise

from rigline.sessions.asking import amending, confirming, described, question, when
from rigline.sessions.facts import Recording
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope
from rigline.sessions.statements import Change

_FAR = timedelta(days=25)
_VERY_FAR = timedelta(days=300)
_NEAR = timedelta(days=7)
_DAILY_COURSE = 3
"""This many dates, with one weekday missing among them, show that an animal ran daily."""
_MONTHLY = timedelta(days=27)
_FAR_NOTE = "its date is far from the animal's others, so it is numbered last until that is confirmed"

FarRuns = dict[str, datetime | None]
"""The keys of runs whose dates are far from the animal's others, each with the start that would fit."""


def check_dates(runs: Sequence[Run], scope: Scope) -> tuple[dict[str, str], FarRuns]:
    """Ask about the dates of one animal's runs of one paradigm, which are in order of time.

    Gives a note for each run in doubt, and those that are to be left out of its squad's calendar.
    """
    dated = [(run.recording.start, run) for run in runs if run.recording.start]
    unsure = [
        run.recording for _, run in dated if run.recording.other_start and not run.settled("date_order")
    ]
    if unsure:
        written = sorted(start for start, _ in dated)
        swapped = [run.recording.other_start or start for start, run in dated]
        closer = max(swapped) - min(swapped) + _MONTHLY <= written[-1] - written[0]
        # One wrong year can be nearer with the day first, though that scatters all the others.
        if closer and _long_gaps(swapped) <= _long_gaps(written):
            _ask_about_order(unsure, scope, urgent=swapped != sorted(swapped))
            far = _far_from_the_rest(dated, scope, only_years=True)
            notes = dict.fromkeys((each.key for each in unsure), "its day and month may be swapped")
            return notes | dict.fromkeys(far, _FAR_NOTE), far
        if len(unsure) == len(dated) and written[0].date() == written[-1].date():
            note = "its date is read month first; if the day is first, set date_order in the profile"
            return dict.fromkeys((each.key for each in unsure), note), {}
    far = _far_from_the_rest(dated, scope)
    return dict.fromkeys(far, _FAR_NOTE), far


def _long_gaps(starts: Sequence[datetime]) -> int:
    return sum(later - earlier > _FAR for earlier, later in pairwise(sorted(starts)))


def _ask_about_order(unsure: Sequence[Recording], scope: Scope, *, urgent: bool) -> None:
    examples = "; ".join(f"{each.start:%Y-%m-%d} or {each.other_start:%Y-%m-%d}" for each in unsure[:4])
    day_first = [(each, Change(start=each.other_start)) for each in unsure]
    scope.give(
        question(
            "date_order",
            unsure,
            f"Do the dates of {unsure[0].subject} have the day first?",
            evidence=f"They read two ways ({examples}), and are closer together with the day first.",
            default="The month is first.",
            answers=[
                amending("day first", "The day is first", day_first, 'date_order = "dmy"'),
                confirming("date_order", "The month is first", unsure, 'date_order = "mdy"'),
            ],
            urgent=urgent,
        )
    )


def _far_from_the_rest(
    dated: Sequence[tuple[datetime, Run]], scope: Scope, *, only_years: bool = False
) -> FarRuns:
    """A wrong year puts a few sessions before or after all the others. A test a month later is no fault."""
    clusters: list[list[tuple[datetime, Run]]] = []
    for start, run in dated:
        if not clusters or start - clusters[-1][-1][0] > _FAR:
            clusters.append([])
        clusters[-1].append((start, run))
    if len(clusters) < 2:
        return {}
    main = max(clusters, key=len)
    first, last = main[0][0], main[-1][0]
    taken = {start.date() for start, _ in main}
    far: FarRuns = {}
    for cluster in (each for each in clusters if each is not main):
        likely = {run.key: _year_that_fits(start, first, last) for start, run in cluster}
        if len(cluster) == 1 and not likely[key := cluster[0][1].key]:
            likely[key] = _month_that_fits(cluster[0][0], taken)
        moved = {each.date() for each in likely.values() if each}
        outnumbered = 3 * len(cluster) <= len(main)
        # Many sessions may be a real course a year later, unless they fall between the others' dates.
        if len(cluster) > 1 and not outnumbered and not moved.isdisjoint(taken):
            continue
        at_an_end = cluster is clusters[0] or cluster is clusters[-1]
        for start, run in cluster:
            remote = len(cluster) == 1 and at_an_end and max(first - start, start - last) > _VERY_FAR
            if (
                not (moved or (remote and not only_years))
                or run.settled("far_date")
                or run.last_stated("start")
            ):
                continue
            far[run.key] = likely[run.key]
            if run.flag("counts") is not False or not outnumbered:
                _ask_about_date(
                    run, likely[run.key], [each for _, each in main], scope, outnumbered=outnumbered
                )
    return far


def _year_that_fits(start: datetime, first: datetime, last: datetime) -> datetime | None:
    """The same moment in the year that puts it near the sessions from `first` to `last`, if one does."""
    fitting = (
        each
        for each in _in_years(start, (first - _NEAR).year, (last + _NEAR).year)
        if first - _NEAR <= each <= last + _NEAR
    )
    return next(fitting, None)


def _month_that_fits(start: datetime, taken: set[date]) -> datetime | None:
    """The same moment in another month, if that is the only weekday missing among the dates `taken`."""
    first = min(taken)
    between = (first + timedelta(days) for days in range((max(taken) - first).days))
    missing = [day for day in between if day not in taken and day.weekday() < SATURDAY]
    if len(taken) >= _DAILY_COURSE and len(missing) == 1 and missing[0].day == start.day:
        return datetime.combine(missing[0], start.timetz())
    return None


def _in_years(start: datetime, *years: int) -> Iterator[datetime]:
    """The same moment in other years, where they have that day."""
    for year in years:
        with suppress(ValueError):
            yield start.replace(year=year)


def _ask_about_date(
    run: Run, likely: datetime | None, others: Sequence[Run], scope: Scope, *, outnumbered: bool
) -> None:
    found = run.recording
    answers = [confirming("far_date", "The date is right", [found])]
    if likely:
        answers.insert(0, amending("move", f"It ran on {likely:%Y-%m-%d}", [(found, Change(start=likely))]))
    # Unless the others are many more, it may be they that have the wrong year.
    about = [found] if outnumbered else [found, *(each.recording for each in others)]
    scope.give(
        question(
            "far_date",
            about,
            f"Did {found.subject} really run on {when(found)}?",
            evidence=f"The session is {described(found)}. The animal's others are from {others[0].date} "
            f"to {others[-1].date}.",
            default="It counts, after the animal's other sessions.",
            answers=answers,
            urgent=likely is not None,
        )
    )
