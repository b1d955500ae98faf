"""Surveys MED-PC sessions, whose events cannot be counted until their arrays' layouts are guessed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rigline.errors import InputError
from rigline.events import SECOND
from rigline.inspection.arrays import guess_layouts
from rigline.inspection.counting import (
    MICROSECONDS_A_UNIT,
    TRIAL_TICK,
    code_of,
    header_seconds,
    last_time,
    programs_of,
    survey_events,
)
from rigline.inspection.declarations import summarize_values
from rigline.inspection.drafts import event_names
from rigline.inspection.findings import (
    ArraySummary,
    LayoutGuess,
    Task,
)
from rigline.inspection.program import ProgramNotes
from rigline.profiles import Profile
from rigline.profiles.arrays import CodedLayout, EventTimes, Rows
from rigline.readers.medpc.recording import MedPcRecording
from rigline.readers.medpc.values import read_values


def by_arrays(sessions: Sequence[MedPcRecording]) -> Iterable[list[MedPcRecording]]:
    """Group sessions whose programs have the same arrays, and so can share a profile.

    The largest is first.
    """
    arrays: dict[str | None, tuple[str, ...]] = {}
    groups: dict[tuple[str, ...], list[MedPcRecording]] = {}
    for session in [session for session in sessions if session.ending != "cut_off"] or sessions:
        groups.setdefault(arrays.setdefault(session.header.program, tuple(session.arrays)), []).append(
            session
        )
    return sorted(groups.values(), key=len, reverse=True)


def medpc_task(sessions: Sequence[MedPcRecording], notes: ProgramNotes) -> Task:
    """The likely layouts of sessions that share their arrays, and the events that those give."""
    guesses = _with_clock_start(sessions, _named_by_program(guess_layouts(sessions, notes), notes))
    layouts = tuple(guess.layout for guess in guesses if guess.drafted)
    if any(not isinstance(layout, Rows) for layout in layouts):
        task = survey_events(sessions, Profile(tick=TRIAL_TICK, arrays=layouts))
    else:
        values = summarize_values([read_values(session, Profile()) for session in sessions])
        problem = "No array looks like event times. The program's text says what each one holds."
        task = Task(programs=programs_of(sessions), events=[], tick=None, values=values, problems=[problem])
    events = []
    for event in task.events:
        code = code_of(event.name)
        own = [
            each for each in layouts if isinstance(each, CodedLayout) and event.name.startswith(each.prefix)
        ]
        described = [notes.describe(layout, code) for layout in own if code is not None]
        events.append(replace(event, note=next(filter(None, described), "")))
    tick = task.tick.tick if task.tick and not task.problems else None
    profile = Profile(tick=tick or 1.0, arrays=layouts)
    remarks = dict.fromkeys(remark for session in sessions for remark in session.remarks(profile))
    return replace(
        task,
        events=events,
        layouts=guesses,
        arrays=_arrays(sessions, notes),
        durations=_durations(sessions, profile) if tick else {},
        problems=[*task.problems, *(remarks if tick else ())],
    )


def _with_clock_start(sessions: Sequence[MedPcRecording], guesses: list[LayoutGuess]) -> list[LayoutGuess]:
    """Count a lone record's times from its opening code, if its clock reads more than the session lasted."""
    timed = [guess for guess in guesses if guess.drafted and not isinstance(guess.layout, Rows)]
    if len(timed) != 1 or not isinstance(layout := timed[0].layout, CodedLayout):
        return guesses
    zeroed = layout.model_copy(update={"from_first": True})
    try:
        recorded = [session.decode(Profile(tick=TRIAL_TICK, arrays=(layout,))) for session in sessions]
    except InputError:
        return guesses
    guess = survey_events(sessions, Profile(tick=TRIAL_TICK, arrays=(zeroed,))).tick
    for session, events in zip(sessions, recorded, strict=True):
        duration = header_seconds(session.header)
        if guess and guess.tick and duration and len(events) and (events.codes == events.codes[0]).sum() == 1:
            first, last = events.times[[0, -1]] / MICROSECONDS_A_UNIT * guess.tick
            if first >= 1 and last > duration + 0.5:
                evidence = f"{timed[0].evidence}; its clock is at {first:g} s at the opening code"
                return [LayoutGuess(zeroed, evidence) if each is timed[0] else each for each in guesses]
    return guesses


def _durations(sessions: Sequence[MedPcRecording], profile: Profile) -> dict[str, float]:
    """The scalars that lie between the last event and the header's duration in every session."""
    fitting = sessions[0].scalars
    for session in sessions:
        try:
            last, longest = (
                last_time(session.decode(profile), session.header) / SECOND,
                header_seconds(session.header) or 0,
            )
        except InputError:
            return {}
        fitting = {
            name: value for name, value in fitting.items() if last <= session.scalars.get(name, -1) <= longest
        }
    return fitting


def _named_by_program(guesses: Sequence[LayoutGuess], notes: ProgramNotes) -> list[LayoutGuess]:
    layouts = [guess.layout for guess in guesses if isinstance(guess.layout, EventTimes)]
    names = event_names({layout.values: notes.array(layout.values) for layout in layouts})
    return [
        replace(guess, layout=guess.layout.model_copy(update={"event": name}))
        if isinstance(guess.layout, EventTimes) and (name := names[guess.layout.values])
        else guess
        for guess in guesses
    ]


def _arrays(sessions: Sequence[MedPcRecording], notes: ProgramNotes) -> list[ArraySummary]:
    summaries = []
    for letter in sorted({letter for session in sessions for letter in session.arrays}):
        array = max((s.arrays[letter] for s in sessions if letter in s.arrays), key=lambda a: len(a.values))
        summaries.append(
            ArraySummary(
                letter=letter,
                slots=array.length,
                filled=len(array.values),
                first_values=array.values[:5].tolist(),
                note=array.fault or notes.array(letter),
            )
        )
    return summaries
