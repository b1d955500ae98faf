"""The guard's questions about whose session it is. Saying who was in the box answers each of them."""

from collections.abc import Iterator

from rigline.sessions.sheets import FALSE_STARTS
from rigline.tables.names import factor_name, plain
from rigline.text.wording import some_of
from rigline_services.read_models.sheet_days import SessionStart, SheetDay
from rigline_services.storage.run_sheets.questions import Question


def doubted_sessions(day: SheetDay) -> Iterator[Question]:
    """Return at most one question for each of the day's sessions."""
    lines = {start.session_id: at for at, start in reversed([*enumerate(day.used)]) if start}
    boxes = {(each.line.gateway, each.line.rig) for each in day.saved}
    latest: dict[tuple[str | None, str], SessionStart] = {}
    for start in {each.session_id: each for each in day.starts if each.subject}.values():
        box, at = (start.gateway, start.rig), lines.get(start.session_id)
        before, latest[box] = latest.get(box), start
        if start.status in FALSE_STARTS:
            continue
        if start.vouched:
            question = _other_factors(day, start, at)
        elif at is None or not start.is_in_box_of(day.saved[at].turn()):
            question = (
                _not_listed(day, start, at) if at is not None or (start.gateway and box in boxes) else None
            )
        else:
            question = (
                _retyped(day, start, at)
                or _out_of_turn(day, start, at)
                or _restarted(day, start, before, at)
                or _other_factors(day, start, at)
            )
        if question:
            yield question


def _first_waiting(day: SheetDay, start: SessionStart) -> int | None:
    """The line that a running session would have been expected to take."""
    waiting = day.waiting.get((start.gateway, start.rig), ()) if start.status == "running" else ()
    return next(iter(waiting), None)


def _not_listed(day: SheetDay, start: SessionStart, at: int | None) -> Question:
    first = _first_waiting(day, start)
    expected = None if first is None else day.saved[first].line.subject
    listed = "has no line for that" if at is None else f"its line is for {day.saved[at].line.rig}"
    message = f"{start.rig or 'A file'} began {start.subject} at {start.start:%H:%M}, and {listed}."
    return Question(at, "not_on_sheet", message, expected, start.session_id)


def _retyped(day: SheetDay, start: SessionStart, at: int) -> Question | None:
    if start.is_of(typed := day.saved[at].line.subject):
        return None
    message = (
        f"The session of {start.start:%H:%M} is stored as {start.subject}, but its line now says {typed}."
    )
    return Question(at, "retyped", message, typed, start.session_id)


def _out_of_turn(day: SheetDay, start: SessionStart, at: int) -> Question | None:
    first = _first_waiting(day, start)
    if first is None or first > at:
        return None
    expected = day.saved[first].line.subject
    message = f"This session is stored as {start.subject}, but the sheet has {expected} first."
    return Question(at, "out_of_turn", message, expected, start.session_id)


def _restarted(day: SheetDay, start: SessionStart, before: SessionStart | None, at: int) -> Question | None:
    """A task that is started again takes the next line, though the same animal may still be in the box."""
    if before is None or before.status not in ("aborted", "cut_off"):
        return None
    if any(before.is_of(each.line.subject) for each in day.saved[at:]):  # It has a later turn.
        return None
    message = f"{before.subject} broke off, and the next session is stored as {start.subject}. Is that right?"
    return Question(at, "restarted", message, before.subject, start.session_id)


def _other_factors(day: SheetDay, start: SessionStart, at: int | None) -> Question | None:
    """A session takes its line's factors when it arrives, so it lacks those that were typed afterwards."""
    if at is None:
        return None
    has = {factor_name(name): plain(level) for name, level in start.factors.items()}
    listed = day.saved[at].line.factors
    if not (
        differing := [name for name, level in listed.items() if has.get(factor_name(name)) != plain(level)]
    ):
        return None
    message = f"The session of {start.subject} does not have the {some_of(differing)} that its line gives."
    return Question(at, "other_factors", message, session_id=start.session_id)
