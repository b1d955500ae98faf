"""FED3, the home-cage feeder: a row for each poke or pellet, with running counts, over any number of days.

The columns and the words for events are those that its Arduino library writes.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rigline.errors import InputError
from rigline.events import Ending
from rigline.events.header import Header
from rigline.profiles.dates import read_span
from rigline.readers.cell_numbers import read_number
from rigline.readers.clock_times import Seconds, read_moments
from rigline.readers.contract import FileRecording, Reader
from rigline.readers.limits import MAX_EVENTS, field_text
from rigline.readers.listed import EventLog, ListedRecording
from rigline.readers.resaved import tidy_texts, without_units_and_totals
from rigline.readers.rows import Rows, TextColumn, has_header, read_rows
from rigline.text.files import check_count

_COUNTERS = {"left_poke": "leftpokecount", "right_poke": "rightpokecount", "pellet": "pelletcount"}
_VALUES = (
    "retrievaltime",
    "poketime",
    "activepoke",
    "fr",
    "frratio",
    "probleft",
    "probright",
    "highprobpoke",
)
_SIDE = re.compile(r"(left|right)[ _]?(?:poke)?(|short|with ?pellet|in ?time ?out|during ?dispense)")
_LABELS = {"withpellet": "with_pellet", "intimeout": "in_timeout", "duringdispense": "during_dispense"}
_NO_NAME = ("", "poke", "nan")
"""Early versions write `Poke` for either side, or no event at all."""
_CLOCK_CHANGE = 3_660
_MOST_COMPARED = 20


def _is_header(names: Sequence[str]) -> bool:
    return all(name in names for name in _COUNTERS.values())


class Fed3Reader(Reader):
    """Reads a FED3 file as one recording, from its first row to its last."""

    name = "fed3"
    version = 1

    def detect(self, data: bytes) -> bool:
        return has_header(data, _is_header, "pellet")

    def parse(self, data: bytes, source: str) -> list[FileRecording]:
        rows = read_rows(data, source, _is_header)
        column = next((at for at, name in enumerate(rows.header) if "hhmm" in name), 0)
        rows, _, summaries = without_units_and_totals(rows, column)
        if not rows.lines:
            raise InputError(source, "the feeder opened this file, and logged no event in it")
        devices = tidy_texts(rows, "devicenumber")
        if len(devices.texts) > 1:
            row = int((devices.codes != devices.codes[0]).argmax())
            first, other = devices.at(np.array([0, row]))
            raise rows.error(row, f"device {other} follows device {first}. Give each a file of its own.")
        moments = read_moments(rows, column)
        times = moments.seconds
        log, doubts = _events(rows, times)
        log.add_columns(
            {
                rows.titles[at].lower(): rows.texts(at)
                for at, name in enumerate(rows.header)
                if name in _VALUES
            },
            times.tolist(),
        )
        # Early versions write the present ratio where later ones name the task.
        task = field_text(rows.texts(rows.find("sessiontype"))[0])
        header = Header(
            program=task if task and read_number(task) is None else None,
            rig=field_text(devices.texts[0]) or None,
            fields={"format": self.name, "unit": "s"},
            doubts=(*summaries, *doubts, *_clock_doubts(rows, column, times)),
        )
        ending: Ending = "cut_off" if rows.torn else "finished"
        header = moments.dated(header)
        reads_two_ways = "start date" in header.fields
        recording = ListedRecording(
            source=source,
            header=header,
            log=log,
            ending=ending,
            marks_end=False,
            inferred=("start",) if reads_two_ways else (),
        )
        if reads_two_ways and moments.is_assumed:
            recording.start_if_day_first = read_span(header.fields, "dmy")[0]
        return [recording]


def _events(rows: Rows, times: Seconds) -> tuple[EventLog, list[str]]:
    """Each row's event, and those that the feeder counted but wrote no row for."""
    written = rows.coded(rows.find("event"))
    names = np.array(TextColumn(list(map(_name, written.texts)), written.codes).at(slice(None)), np.str_)
    unnamed = names == ""
    places, logged, doubts = [np.flatnonzero(~unnamed)], [names[~unnamed]], []
    for event, counter in _COUNTERS.items():
        own = np.strings.startswith(names, event)
        rises = _rises(np.array(rows.numbers(rows.header.index(counter))), first_is_own=own[0] or unnamed[0])
        # A rise that a later row takes back, or has the event for, is no lost event.
        owed = np.minimum.accumulate(np.cumsum(rises - own)[::-1])[::-1].clip(0)
        check_count(int(owed[-1]), MAX_EVENTS, "events", rows.source)
        lacking = np.diff(owed, prepend=0).astype(np.intp)
        places.append(np.repeat(np.arange(len(names)), lacking))
        logged.append(np.full(len(places[-1]), event))
        has_row = own | (unnamed & (lacking > 0) & (event != "pellet" or not own.any()))
        if (count := int(own.sum() + owed[-1])) > has_row.sum():
            doubts.append(
                f"The feeder counted {count:,} of {event}, and wrote a row for {has_row.sum():,}. "
                "The others are put at the first row that counts them."
            )
    rows_of = np.concatenate(places)
    if written.at(np.array([0]))[0].strip().lower() == "poke" and 0 not in rows_of:
        doubts.append("The file starts part way, so the side of its first poke is unknown. It is left out.")
    order = np.argsort(rows_of, kind="stable")
    log = EventLog()
    log.extend(times[rows_of[order]].tolist(), np.concatenate(logged)[order].tolist())
    return log, doubts


def _name(written: str) -> str:
    """`LeftWithPellet` is `left_poke:with_pellet`. A lab's own word stays, in lower case."""
    word = field_text(written).lower()
    if side := _SIDE.fullmatch(word):
        label = side[2].replace(" ", "")
        return f"{side[1]}_poke:{_LABELS.get(label, label)}".removesuffix(":")
    return "" if word in _NO_NAME else word if word == "pellet" else f"event_{word[:100]}"


def _rises(counts: NDArray[np.float64], *, first_is_own: bool) -> NDArray[np.float64]:
    """How much a counter rose on each row. It starts again after a reset, and a cut file starts part way."""
    rises = np.diff(counts, prepend=counts[0] - (first_is_own and counts[0] == 1))
    return np.where((rises < 0) & (counts <= 1), counts, rises).clip(-1e9, 1e9).round()


def _clock_doubts(rows: Rows, column: int, times: Seconds) -> Iterator[str]:
    steps = np.diff(times, prepend=0)
    if steps.min() < -_CLOCK_CHANGE:
        cause = "the feeder's clock goes back by over an hour. Correct the times, or split the file here."
        raise rows.error(int((steps < -_CLOCK_CHANGE).argmax()), cause)
    # The running counts make each row unlike any other, unless two copies of the file were pasted together.
    for row in np.flatnonzero(steps < 0)[:_MOST_COMPARED].tolist():
        for earlier in np.flatnonzero(times[:row] == times[row]).tolist():
            if all(cells[earlier] == cells[row] for cells in rows.columns):
                raise rows.error(
                    row, f"the rows from line {rows.lines[earlier]} come again. Delete one copy."
                )
    if steps.min() < 0:
        yield f"The feeder's clock goes back {-steps.min():,.0f} s on line {rows.lines[int(steps.argmin())]}."
    if rows.texts(column)[0].count(":") == 1:
        yield "The times have no seconds, as after a spreadsheet has saved the file."


READER = Fed3Reader()
