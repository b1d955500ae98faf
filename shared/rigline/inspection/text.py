"""An inspection as text. All but the draft is in comments, so the whole can be saved as a profile."""

from collections.abc import Sequence

from rigline.inspection.drafts import comment
from rigline.inspection.findings import Inspection, SessionSummary, Task
from rigline.profiles.names import number_text
from rigline.text.wording import counted

_MOST_SESSIONS = 50
_SHOWN_APART = {"format", "unit", "start date", "end date", "start time", "end time"}


def render(inspection: Inspection) -> str:
    """The text that `rigline inspect` prints. For an event file it is valid TOML, with the first draft."""
    if not inspection.sessions:
        return "\n".join([f"{inspection.source}: a table, not a file of events", *inspection.advice]) + "\n"
    count = len(inspection.sessions)
    lines = [f"{inspection.source}: {inspection.format}, {counted(count, 'session')}", ""]
    lines += _table(
        ["subject", "start", "minutes", "rig", "program", "ending", "other fields"],
        [_session(session) for session in inspection.sessions[:_MOST_SESSIONS]],
    )
    if count > _MOST_SESSIONS:
        lines.append(f"and {count - _MOST_SESSIONS} more")
    lines += dict.fromkeys(doubt for session in inspection.sessions for doubt in session.doubts)
    text = [comment(line) for line in [*lines, "", *inspection.advice]]
    for number, task in enumerate(inspection.tasks):
        text += ["", *map(comment, _task(task)), ""]
        if number == 0:
            text += task.draft.rstrip().split("\n")
        else:
            text += map(comment, ["These sessions need a profile of their own:", *task.draft.split("\n")])
    return "\n".join(text) + "\n"


def _session(session: SessionSummary) -> list[str]:
    others = (f"{name}: {value[:60]}" for name, value in session.fields.items() if name not in _SHOWN_APART)
    return [
        session.subject or "-",
        f"{session.start:%Y-%m-%d %H:%M:%S}" if session.start else session.fields.get("start date", "-"),
        f"{session.duration / 60:.1f}" if session.duration else "-",
        session.rig or "-",
        session.program or "-",
        session.ending,
        "; ".join(others),
    ]


def _task(task: Task) -> list[str]:
    lines = [f"Draft profile for {', '.join(task.programs) or 'this file'}"]
    if task.samples:
        lines += ["", f"The first session has {task.samples.count:,} samples."]
    if task.arrays:
        rows = [
            [
                array.letter,
                str(array.slots),
                str(array.filled),
                " ".join(map(number_text, array.first_values)),
                array.note,
            ]
            for array in task.arrays
        ]
        lines += ["", *_table(["array", "slots", "filled", "first values", ""], rows)]
    if task.events:
        lines += ["", *_table(["event", "count", ""], [[e.name, str(e.count), e.note] for e in task.events])]
    if task.values:
        rows = [[value.name, str(value.count), ", ".join(value.examples)] for value in task.values]
        lines += ["", *_table(["value", "count", "such as"], rows)]
    return lines + ["", *task.problems] * bool(task.problems)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)) for row in (header, *rows)]
