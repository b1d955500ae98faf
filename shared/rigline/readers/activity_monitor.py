"""Med Associates Activity Monitor's summaries: facts, then tables with a row for each block of time."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from rigline.errors import InputError
from rigline.events import Ending
from rigline.events.header import Header
from rigline.profiles.dates import DateOrder, choose_order, is_assumed, read_span
from rigline.readers.cell_numbers import read_number, span_seconds
from rigline.readers.contract import FileRecording, Reader, opening_text
from rigline.readers.limits import MAX_SESSIONS, field_text, file_text
from rigline.readers.listed import EventLog
from rigline.readers.rows import plain_name
from rigline.readers.sampled import Column, SampledRecording
from rigline.tables.delimited import with_line_feeds
from rigline.text.files import check_count

_TITLE = re.compile(r"^[ \t\"]*activity summary\b", re.IGNORECASE | re.MULTILINE)
_ZONE_TITLE = re.compile(r"^[ \t\"]*zone summary\b", re.IGNORECASE | re.MULTILINE)
_ZONES_UNREAD = "The file also holds a zone summary, which is not read. Give its times as a table."
_FACT = re.compile(r"^ *([A-Za-z][^:\n]{2,40}?) *:(?: (.*))?$", re.MULTILINE)
_TABLE = re.compile(r"^(.*)\n(.*)\n *=+(?: +=+)+ *\n((?: *\d.*(?:\n|\Z))*)", re.MULTILINE)
_WHOLE_TIME = re.compile(r":\d\d[.,]\d\d$")
_MEASURES = {
    **dict.fromkeys(("disttrav", "ambdist", "ambulatorydistance"), "distance"),
    "vertcnts": "rearings",
    "verttime": "rearing_duration",
    "timeamb": "ambulatory_time",
    "ambcnts": "ambulatory_counts",
    "timester": "stereotypic_time",
    "stercnts": "stereotypic_counts",
    "timerest": "resting_time",
    "jumpcounts": "jumps",
    "jumptime": "jump_time",
    "ambulatoryepisodes": "ambulatory_episodes",
}
"""The columns that add up over a session, by their two-line titles."""
_TOTALS = {
    "distance traveled": "distance",
    "vertical counts": "rearings",
    "vertical time": "rearing_duration",
}
_CENTIMETRES = {"cm": 1.0, "ce": 1.0, "in": 2.54}
_KEPT = {"experiment id": "experiment", "group id": "group", "session no": "session no"}


class ActivityMonitorReader(Reader):
    """Reads each summary in a file, with running totals as its samples."""

    name = "activity-monitor"
    version = 1

    def detect(self, data: bytes) -> bool:
        text = opening_text(data)
        return bool(_TITLE.search(text)) and "chamber" in text

    def parse(self, data: bytes, source: str) -> list[FileRecording]:
        text = with_line_feeds(file_text(data, source)).replace("\t", " ")
        # A zone summary has facts and tables of the same names, which must not pass for a whole session's.
        summaries = [_ZONE_TITLE.split(each, maxsplit=1)[0] for each in _TITLE.split(text)[1:]]
        doubts = (_ZONES_UNREAD,) if _ZONE_TITLE.search(text) else ()
        check_count(len(summaries), MAX_SESSIONS, "sessions", source)
        facts = [
            {name.lower(): field_text(value) for name, value in _FACT.findall(each)} for each in summaries
        ]
        dates = [each["start date"] for each in facts if each.get("start date")]
        recordings: list[FileRecording] = []
        for number, (summary, own) in enumerate(zip(summaries, facts, strict=True), 1):
            order, place = choose_order(dates, ""), f"summary {number}"
            recording = self._recording(summary, own, order, source, place, doubts=doubts)
            if is_assumed(dates, "") and (other := read_span(own, "dmy")[0]) != recording.header.start:
                recording.start_if_day_first = other
            recordings.append(recording)
        return recordings

    def _recording(
        self,
        summary: str,
        facts: Mapping[str, str],
        order: DateOrder | None,
        source: str,
        place: str,
        *,
        doubts: tuple[str, ...],
    ) -> SampledRecording:
        times, columns = _blocks(summary, source, place)
        if len(times):
            columns = _running_totals(columns, facts, source, place)
        totals = _stated_totals(facts)
        ran = span_seconds(facts.get("actual run time", "")) or 0.0
        # The totals also cover a last block that was not full, and a summary that lists no blocks.
        if "distance" in totals and ran > times.max(initial=0):
            kept = [name for name in totals if name in columns or not len(times)]
            columns = {name: np.append(columns.get(name, []), totals[name]) for name in kept}
            times = np.append(times, ran)
        log = EventLog()
        log.extend(times.tolist(), ["block_end"] * len(times))
        log.once = {name: float(column[-1]) for name, column in columns.items() if len(column)}
        names = _KEPT | {"start date": "start date", "start time": "start time"}
        fields = {ours: facts[theirs] for theirs, ours in names.items() if facts.get(theirs)}
        header = Header(
            subject=facts.get("subject id") or None,
            rig=facts.get("chamber number") or None,
            start=read_span(fields, order)[0] if order else None,
            fields=fields | {"format": self.name, "unit": "s"},
            doubts=doubts,
        )
        ending = _ending(facts, times)
        return SampledRecording(
            source=source,
            place=place,
            header=header,
            log=log,
            ending=ending,
            sample_times=times,
            columns=columns,
        )


def _blocks(summary: str, source: str, place: str) -> tuple[Column, dict[str, Column]]:
    """Each block's end in seconds, and the measures of every table that has all the blocks."""
    times, columns = np.empty(0), dict[str, Column]()
    for table in _TABLE.finditer(summary):
        titles = [plain_name("".join(each)) for each in zip(table[1].split(), table[2].split(), strict=False)]
        rows = [line.split() for line in table[3].splitlines()]
        # A last row with no line break is whole only if it has every cell, to the hundredths of its time.
        is_open = rows and not table[3].endswith("\n")
        if is_open and (len(rows[-1]) < len(titles) or not _WHOLE_TIME.search(rows[-1][-1])):
            del rows[-1]
        if "sessiontime" not in titles or not rows:
            continue
        own = dict(zip(titles, _numbers(rows, len(titles), source, place).T, strict=True))
        times = times if len(times) else own["sessiontime"]
        if np.array_equal(own["sessiontime"], times):
            columns |= {_MEASURES[title]: each for title, each in own.items() if title in _MEASURES}
    if (np.diff(times) <= 0).any():
        raise InputError(source, "the blocks' session times do not rise", place)
    return times, columns


def _numbers(rows: Sequence[Sequence[str]], width: int, source: str, place: str) -> Column:
    numbers = [list(map(_number, row)) for row in rows]
    for row, own in zip(rows, numbers, strict=True):
        if len(own) != width or None in own:
            raise InputError(
                source, f"the row {' '.join(row)[:120]!r} is not {width} numbers and times", place
            )
    return np.array(numbers, np.float64).clip(-1e15, 1e15)


def _running_totals(
    columns: dict[str, Column], facts: Mapping[str, str], source: str, place: str
) -> dict[str, Column]:
    """In the mode `Absolute` a row holds the totals so far, and in `Relative` only its own block's."""
    mode, unit = (facts.get(name, "").lower() for name in ("detail reporting mode", "units"))
    if mode not in ("absolute", "relative") or unit[:2] not in _CENTIMETRES:
        cause = "it needs Units of Cm or In, and a Detail Reporting Mode of Absolute or Relative"
        raise InputError(source, cause, place)
    totals = {name: np.cumsum(each) if mode == "relative" else each for name, each in columns.items()}
    for name, each in totals.items():
        if (np.diff(each) < 0).any():
            raise InputError(source, f"the mode is {mode}, but the total of {name} falls", place)
    scales = {"distance": _CENTIMETRES[unit[:2]]}
    return {name: (each * scales.get(name, 1)).round(6) for name, each in totals.items()}


def _stated_totals(facts: Mapping[str, str]) -> dict[str, float]:
    """The totals that some summaries give below their tables."""
    scale = {"distance": _CENTIMETRES.get(facts.get("units", "").lower()[:2])}
    read = {ours: _number(facts.get(theirs, "")) for theirs, ours in _TOTALS.items()}
    return {
        name: round(total * factor, 6)
        for name, total in read.items()
        if total is not None and abs(total) < 1e15 and (factor := scale.get(name, 1.0))
    }


def _number(cell: str) -> float | None:
    return span_seconds(cell) if ":" in cell else read_number(cell.replace(",", "."))


def _ending(facts: Mapping[str, str], times: Column) -> Ending:
    """The last block may be missing if it was not full, so the run is compared by whole blocks."""
    ran = span_seconds(facts.get("actual run time", "")) or 0.0
    planned = read_number(facts.get("session time (min)", "")) or 0.0
    block = read_number(facts.get("data save interval (sec)", "")) or 0.0
    if ran < 60 * planned - 1:
        return "aborted"
    return "finished" if len(times) and times[-1] > ran - max(block, 1) else "cut_off"


READER = ActivityMonitorReader()
