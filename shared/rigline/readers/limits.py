"""What a file may hold. docs/files.md states the same limits."""

import unicodedata

import numpy as np
from numpy.typing import ArrayLike

from rigline.errors import InputError
from rigline.events import Times, to_microseconds
from rigline.events.columns import MAX_SECONDS
from rigline.text.decoding import decode_text
from rigline.text.files import MAX_UNPACKED_BYTES, check_count

MAX_NESTING = 32
MAX_SESSIONS = 20_000
MAX_SLOTS = 2_000_000
MAX_LINES = 10_000_000
MAX_EVENTS = 10_000_000
MAX_EVENT_KINDS = 10_000
MAX_FIELD_LENGTH = 1_000
BYTES_AN_ARRAY = 256
"""What each array in a MAT-file counts for, as an empty one takes little of a file but much of memory."""
_ANY_MAT_UNPACKS_TO = 192 * 2**20


def most_packed_events(file_size: int) -> int:
    """How many events a compressed file of so many bytes may hold. A real time takes several bytes."""
    return min(MAX_EVENTS, 1_000_000 + file_size)


class MatFileLimits:
    """Keeps one MAT-file within the limits of size and nesting as it is unpacked.

    A small file may unpack to less than a large one, so that its memory follows what it really holds.
    """

    def __init__(self, source: str, file_size: int) -> None:
        self._source, self.size = source, 0
        self._most = min(MAX_UNPACKED_BYTES, _ANY_MAT_UNPACKS_TO + 20 * file_size)

    def add(self, size: int) -> None:
        """Count bytes before they are taken. Raises `InputError` if they pass the limit."""
        self.size += size
        if self.size > self._most:
            cause = f"it takes more than the limit of {self._most >> 20:,} MiB when it is unpacked"
            raise InputError(self._source, cause)

    def check_depth(self, depth: int) -> None:
        """Raise `InputError` for an array that lies too deep within cells and structs."""
        if depth > MAX_NESTING:
            raise InputError(self._source, f"it is nested deeper than the limit of {MAX_NESTING}")


def file_text(data: bytes, source: str) -> str:
    """A file's content as text, if it is within the limits."""
    # A computer that lost power can leave NULs where the rest should be, and DOS ends a file with 0x1A.
    text = decode_text(data, source).rstrip("\0\x1a")
    if len(text) > MAX_LINES:
        check_count(max(text.count("\n"), text.count("\r")), MAX_LINES, "lines", source)
    return text


def session_times(seconds: ArrayLike, source: str, place: str | None, *, in_ticks: bool = True) -> Times:
    """Seconds as microseconds, if each can be a time within a session.

    `in_ticks` says that the unit came from the profile, and so may be what is wrong.
    """
    given = np.asarray(seconds, dtype=np.float64)
    if len(wrong := given[~((given >= 0) & (given <= MAX_SECONDS))]):
        raise InputError(
            source,
            f"{wrong[0]:g} s cannot be a time since the session's start, which runs from 0 to a year. "
            + ("Check the profile's `tick`." if in_ticks else "Was the rig's clock reset?"),
            place,
        )
    return to_microseconds(given)


def field_text(text: str) -> str:
    """A header's value as any database can store it, in one Unicode form."""
    return unicodedata.normalize("NFC", text.replace("\0", "").strip()[:MAX_FIELD_LENGTH])
