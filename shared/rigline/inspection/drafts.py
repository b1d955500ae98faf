"""A draft profile as TOML, with the evidence for each choice beside it."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from rigline.events.header import Header
from rigline.inspection.declarations import draft_bouts, draft_declaration
from rigline.inspection.findings import EventCount, LayoutGuess, SamplesSummary, Task
from rigline.profiles.arrays import EventTimes, PerTrial, Rows
from rigline.profiles.dates import date_in_order, possible_orders
from rigline.profiles.loading import UNCHOSEN

_VOCABULARY = "cue_on:CS+, cue_off:CS+, magazine_in, magazine_out, lever_press:CS+, lick, reward"
_FILLER = re.compile(r"\b(?:time ?stamps?|times?|array|values|for|of|the)\b|\b[a-z]\(.*|\(.*?\)")


def draft_profile(task: Task, header: Header, *, has_subjects: bool, date: str) -> str:
    """Write a profile for some sessions as TOML, with comments that say what to check.

    `header` is the first session's. `date` is its start date as the file writes it, if the file does not
    state the order of day and month.
    """
    lines = ['# paradigm = "autoshaping"  # With none, sessions get the operant report.']
    if task.samples:
        lines = ['paradigm = "open-field"' + '  # Or "light-dark".' * bool(task.samples.points)]
    file_format = header.fields.get("format", "*")
    if task.programs:
        lines.append(f"program = {_value(task.programs if len(task.programs) > 1 else task.programs[0])}")
    else:
        lines.append(f"format = {_value(file_format)}")
    if task.tick:
        lines.append(comment(f"{'Check' if task.tick.tick else 'Set'} the tick: {task.tick.evidence}."))
        lines.append(f"tick = {_value(task.tick.tick or UNCHOSEN)}")
    for letter, seconds in task.durations.items():
        lines.append(f'# duration = "{letter}"  # If {seconds:g} s is how long the session ran.')
    lines += _date_keys(header, date)
    if file_format == "fed3":
        lines.append(
            '# day_starts = "07:00"  # With a subject, this makes each day a session, not each file.'
        )
    lines += [] if has_subjects else _subject_keys(header)
    if task.samples:
        return "\n".join([*lines, *_track_keys(task.samples)]) + "\n"
    for guess in task.layouts:
        lines += [
            "",
            comment(guess.evidence),
            *(line if guess.drafted else comment(line) for line in _arrays(guess)),
        ]
    own = {guess.layout.event for guess in task.layouts if isinstance(guess.layout, EventTimes)}
    lines += ["", comment(f"Paradigms count these names: {_VOCABULARY}.")]
    if unnamed := [event for event in task.events if event.name not in own]:
        names = event_names({event.name: event.note for event in unnamed})
        lines += ["[events]", *(_event(event, names[event.name]) for event in unnamed)]
    if task.events or task.layouts:
        lines += [
            "",
            comment('To score trials of your own, set paradigm = "trials" and edit this first guess:'),
        ]
        declaration = (file_format == "boris" and list(draft_bouts(task))) or draft_declaration(task)
        lines += [comment(f"{key} = {_value(value)}" if value else key) for key, value in declaration]
    return "\n".join(lines) + "\n"


def _date_keys(header: Header, date: str) -> list[str]:
    if header.start is None and (orders := possible_orders([date])):
        return [f'date_order = "{UNCHOSEN}"  ' + comment(f"{date} can be {' or '.join(orders)}.")]
    return [comment(f'date_order = "dmy"  # If the day comes first in {date}.')] * bool(
        date_in_order(date, "dmy")
    )


def _subject_keys(header: Header) -> list[str]:
    if "observation id" in header.fields:
        return ['# subject = { field = "observation id" }  # If that names the animal.']
    if header.fields.get("format") == "deeplabcut":
        return [
            """# subject = { field = "file", pattern = '^(.+?)DLC' }  # If the video is named after it."""
        ]
    return [
        """# The header names no animal. Take it from the file's name, or from { field = "box" }:""",
        """# subject = { field = "file", pattern = '^[^_]+' }""",
    ]


def _track_keys(samples: SamplesSummary) -> Iterator[str]:
    """What a tracker's file does not say is left to choose."""
    if samples.points:
        yield from ("", "[track]")
        points = comment(f"One of: {', '.join(samples.points)}")
        yield f"point = {_value(samples.centre or UNCHOSEN)}  {points}"
    if samples.in_frames:
        yield f'fps = "{UNCHOSEN}"  # The file has {samples.count:,} frames, and does not give their rate.'
        yield "# min_likelihood = 0.9  # Under this, a position counts as lost."
    yield from ("", "[task]")
    if samples.in_pixels:
        yield f'cm_per_unit = "{UNCHOSEN}"  # The positions are in pixels.'
    yield "# duration = 300  # The seconds that count."


def event_names(notes: Mapping[str, str]) -> dict[str, str]:
    """Make an event name from the program's note on each code or array.

    Where two would get the same name, which would merge their events, each has its key appended.
    """
    names = {key: _name(note) for key, note in notes.items()}
    uses = Counter(names.values())
    return {
        key: f"{name}_{key.removeprefix('code_')}" if name and uses[name] > 1 else name
        for key, name in names.items()
    }


def _name(note: str) -> str:
    """A program's comment as a name: `Port entry time stamp array` is `port_entry`."""
    words = re.findall(r"[a-z0-9]+[+-]?(?![a-z0-9])", _FILLER.sub(" ", note.lower()))
    return "_".join(words[:4])[:60]


def comment(text: str) -> str:
    """Text as a one-line TOML comment, with unprintable characters replaced so that it cannot break out."""
    return ("# " + "".join(character if character.isprintable() else " " for character in text)).rstrip()


def _arrays(guess: LayoutGuess) -> list[str]:
    layout = guess.layout
    if isinstance(layout, PerTrial):
        columns = [
            f'columns.{letter} = {{ event = "{c.event}", at = "trial" }}'
            for letter, c in layout.columns.items()
        ]
        return ["[[arrays]]", 'layout = "per_trial"', "interval = 60  # Set the seconds a trial.", *columns]
    keys = {"layout": layout.layout} | layout.model_dump(exclude_defaults=True, exclude={"columns"})
    if guess.asks_tick:
        keys["tick"] = UNCHOSEN
    if isinstance(layout, Rows):
        keys |= {f"columns.{name}": place for name, place in layout.columns.items()}
    lines = {key: f"{key} = {_value(value)}" for key, value in keys.items()}
    if guess.asks_layout:
        lines["layout"] = f'layout = "{UNCHOSEN}"  # "times" or "time_code"'
        lines["event"] += '  # Delete this line for "time_code".'
    return ["[[arrays]]", *lines.values()]


def _event(event: EventCount, name: str) -> str:
    key = re.sub(r"^([A-Z])_code_(?=[\d.]+$)", r"\1.", re.sub(r"^code_(?=[\d.]+$)", "", event.name))
    key = key if re.fullmatch(r"[A-Za-z0-9_]+|[A-Z]\.\d+", key) else _value(key)
    if name:
        return f"{key} = {_value(name)}  {comment(f'{event.count} times; the program has: {event.note}')}"
    return comment(f'{key} = ""  # {event.count} times')


def _value(value: object) -> str:
    """A value in TOML. It is written as JSON, which TOML accepts once the DEL character is escaped."""
    whole = int(value) if isinstance(value, float) and value > 1 and value.is_integer() else value
    return json.dumps(whole, ensure_ascii=False).replace("\x7f", "\\u007f")
