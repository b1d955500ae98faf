"""MED-PC's labelled text: `Key: value` header lines, `A: 25.000` scalars, and arrays in indented rows."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rigline.errors import InputError
from rigline.readers.cell_numbers import read_number
from rigline.readers.contract import FileRecording, Reader, opening_text
from rigline.readers.limits import MAX_SESSIONS, field_text, file_text
from rigline.readers.medpc.recording import MedPcRecording, read_headers
from rigline.readers.medpc.variables import Array, read_rows
from rigline.text.files import check_count

_HEADER_KEYS = {
    "start date", "end date", "subject", "experiment", "group", "box", "start time", "end time", "msn",
}  # fmt: skip
_HEADER_LINE = re.compile(r"\n[ \t]*(?:start date|start time|msn|box) ?:")
_VARIABLE_LINE = re.compile(r"\n[ \t]*[a-z]:[ \t]*(?:-?[\d.,]+[ \t]*\n|\n\s*0:)")
_FIRST_ROW = re.compile(r"\n[a-z]:[ \t]*\n\s*0: *-?\d+\.\d")
_USUAL_WIDTH = 5
_CHUNK = 2**18
_LINE_END = re.compile(rb"[\r\n]|\Z")
_ROW = re.compile(rb"\s*\d+:")
_TWO_LINE_KEYS = re.compile(r"\b(BOX|SUBJECT|EXPERIMENT|GROUP|MSN|START|END):", re.IGNORECASE)
_TWO_LINE_HEADER = re.compile(r"(?:box:.*\b(?:subject|msn):|start:)", re.IGNORECASE)
_LAST_LINE = re.compile(rb"\s*(?:\d+|[A-Za-z]):(?: *-?\d+[.,]\d++)+")
_ROW_WITHOUT_DECIMALS = re.compile(rb" *\d+:(?: +-?\d++)+")
_DECIMALS = re.compile(rb"[.,](\d+)")


class LabelledReader(Reader):
    """Reads each session in a labelled MED-PC file."""

    name = "medpc"
    version = 2

    def detect(self, data: bytes) -> bool:
        text = "\n" + opening_text(data)
        if _HEADER_LINE.search(text):
            return "\nstart date:" in text or bool(_VARIABLE_LINE.search(text))
        return bool(_FIRST_ROW.search(text))

    def parse(self, data: bytes, source: str) -> list[FileRecording]:
        # Windows' `copy a+b` ends the joined files with Ctrl-Z.
        content = file_text(data, source).encode(errors="replace").replace(b"\x1a", b"")
        whole, torn = _split_torn_line(content)
        file = _File(source)
        for line, rows in _labelled_lines(whole):
            file.add(line, rows)
        file.close_array()
        sessions = file.sessions
        if torn:
            after_session = not sessions or re.search(rb"\n\s*\n\Z", whole[-16:])
            if after_session and torn.lower().startswith((b"start date:"[: len(torn)], b"box:"[: len(torn)])):
                file.open_session()
            if sessions:
                sessions[-1].ending = "cut_off"
        if not sessions:
            raise InputError(source, "the file stops before its first session")
        if _stops_early(sessions, ends_in_line_break=whole[-1:].isspace()):
            sessions[-1].ending = "cut_off"
        mid_line = not whole.rstrip(b" \t").endswith((b"\n", b"\r"))
        sessions[-1].is_last, sessions[-1].stops_in = True, file.last_array if mid_line else file.open_array
        read_headers(sessions, file.saved_as)
        return list(sessions)


class _File:
    """Gathers a file's labelled lines into sessions."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.saved_as = ""
        self.sessions: list[MedPcRecording] = []
        self.last_array: str | None = None
        """The letter of the last variable so far, if it is an array."""
        self.open_array: str | None = None
        """The same, if its last row is full, so that more rows could have followed."""
        self._keys: set[str] = set()
        self._array: str | None = None
        self._rows: list[bytes] = []

    def add(self, line: str, rows: bytes) -> None:
        """Take a line that starts with a label, and the rows of numbers under it."""
        key, colon, value = line.partition(":")
        key = " ".join(key.lower().split())
        if _TWO_LINE_HEADER.match(line):
            self._add_two_line_header(line)
        elif colon and key in _HEADER_KEYS:
            self._add_field(key, value)
        elif colon and key == "file":
            self.saved_as = field_text(f"{value} {self.saved_as}")
        elif colon and len(key) == 1 and "a" <= key <= "z":
            self._add_variable(key.upper(), value.strip())
        elif self.sessions and line.startswith("\\"):
            fields = self.sessions[-1].fields
            fields["comment"] = field_text(f"{fields.get('comment', '')} {line[1:]}")
        if self._array:
            self._rows.append(rows)
        elif self.sessions and _ROW.match(rows):
            raise self.sessions[-1].error(
                f"rows of numbers follow {line[:60]!r}, with no array's letter above"
            )

    def open_session(self) -> None:
        self.close_array()
        number = len(self.sessions) + 1
        check_count(number, MAX_SESSIONS, "sessions", self.source)
        self.sessions.append(MedPcRecording(source=self.source, place=f"session {number}", format="medpc"))
        self._keys = set()

    def close_array(self) -> None:
        self.last_array, self.open_array = self._array, None
        if self._array:
            rows = b"".join(self._rows)
            array = self.sessions[-1].arrays[self._array] = read_rows(rows)
            width = len(rows.lstrip()[:1000].partition(b"\n")[0].partition(b":")[2].split())
            width = max(width, _USUAL_WIDTH) if array.length <= width else width
            if width and len(array.values) == array.length and array.length % width == 0:
                self.open_array = self._array
        self._array, self._rows = None, []

    def _add_two_line_header(self, line: str) -> None:
        parts = _TWO_LINE_KEYS.split(line)
        for key, value in zip(map(str.lower, parts[1::2]), parts[2::2], strict=True):
            if key in ("start", "end"):
                day, _, clock = value.strip().partition(" ")
                self._add_field(f"{key} date", day)
                self._add_field(f"{key} time", clock)
            else:
                self._add_field(key, value)

    def _add_field(self, key: str, value: str) -> None:
        if not self.sessions or key in self._keys or not self._keys <= _HEADER_KEYS:
            self.open_session()
        self._keys.add(key)
        if text := field_text(value):
            self.sessions[-1].fields[key] = text

    def _add_variable(self, letter: str, value: str) -> None:
        if not self.sessions or letter in self._keys:
            self.open_session()
        self.close_array()
        self._keys.add(letter)
        if not value:
            self._array = letter
        elif (number := _number(value)) is not None:
            self.sessions[-1].scalars[letter] = number
        else:
            self.sessions[-1].arrays[letter] = Array(np.empty(0), 0, f"{value[:40]!r} is not a number")


def _number(text: str) -> float | None:
    return read_number(text.replace(",", "."))


def _labelled_lines(content: bytes) -> Iterator[tuple[str, bytes]]:
    """Each line that starts with a label, and all that follows it up to the next."""
    line, end, seen = "", 0, 0
    for position in _letter_positions(content):
        if position < seen:
            continue
        start = max(content.rfind(b"\n", seen, position) + 1, seen)
        start = max(content.rfind(b"\r", start, position) + 1, start)
        seen = next(_LINE_END.finditer(content, position)).start()
        if not _ROW.match(content, start, seen):
            yield line, content[end:start]
            line, end = content[start:seen].decode(errors="replace").strip().lstrip("\ufeff"), seen
    yield line, content[end:]


def _letter_positions(content: bytes) -> Iterator[int]:
    """Rows of numbers hold no byte above the colon, so one comparison finds the few other lines."""
    codes = np.frombuffer(content, np.uint8)
    for start in range(0, len(codes), _CHUNK):
        yield from (np.flatnonzero(codes[start : start + _CHUNK] > ord(":")) + start).tolist()


def _split_torn_line(content: bytes) -> tuple[bytes, bytes]:
    """Set aside a last line that has no line break, unless it is plainly whole, as an editor may leave it."""
    start = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    last = content[start:]
    above = b"".join(content[max(0, start - 1000) : start].rstrip().splitlines()[-1:])
    if len(last) < 1000 and _LAST_LINE.fullmatch(last):
        decimals = _DECIMALS.findall(content[-200:])
        if len(last) == len(above) or (len(decimals) > 1 and len(decimals[-1]) >= len(decimals[-2])):
            return content, b""
    if _ROW_WITHOUT_DECIMALS.fullmatch(above) and _ROW_WITHOUT_DECIMALS.fullmatch(last):
        # Values are set flush right, so a whole one ends where the one above it does.
        edge = above[len(last) - 1 : len(last) + 1]
        if edge[:1].isdigit() and not edge[1:].strip():
            return content, b""
    return (content, b"") if last.startswith(b"\\") else (content[:start], last)


def _stops_early(sessions: Sequence[MedPcRecording], *, ends_in_line_break: bool) -> bool:
    """Whether the last session lacks variables that a whole one would have, to judge by those before it."""
    last = sessions[-1]
    letters = [*last.scalars, *last.arrays]
    for other in sessions[-100:-1]:
        alike = other.fields.get("msn") == last.fields.get("msn") or not ends_in_line_break
        others = [*other.scalars, *other.arrays]
        if alike and len(others) > len(letters) and others[: len(letters)] == letters:
            return True
    return not letters


READER = LabelledReader()
