"""When two names are one animal's, and when they are only alike."""

import re
import unicodedata
from functools import lru_cache

_ZEROS_AFTER_LETTER = re.compile(r"(?<=[^\W\d_])0+(?=\d)")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_DIGIT = re.compile(r"\d")
_LONGEST_NUMBER = 30
_NO_ANIMAL = re.compile(r"(?:box)?(?:test|testing|dummy)(?:box|run|rat|mouse|subject|animal)?\d*|empty|none")


@lru_cache(4096)
def name_key(name: str) -> str:
    """A name without its letter case, its spaces and any zeros straight after letters: `R 04` is `r4`."""
    return _ZEROS_AFTER_LETTER.sub("", "".join(unicodedata.normalize("NFC", name).casefold().split()))


def same_name(one: str | None, other: str | None) -> bool:
    """Whether two spellings are of one name, or both are missing."""
    return name_key(one or "") == name_key(other or "")


def is_placeholder(name: str) -> bool:
    """Whether this is what people type when they try a box with no animal in it, such as `TEST`."""
    return bool(_NO_ANIMAL.fullmatch("".join(_TOKEN.findall(name.casefold()))))


def name_parts(name: str) -> tuple[str, ...]:
    """A name's words and numbers, without punctuation or leading zeros: `C6_01` has `c`, `6` and `1`."""
    return tuple(part.lstrip("0") or "0" for part in _TOKEN.findall(name.casefold())) or (name,)


def shortened(parts: tuple[str, ...]) -> set[tuple[str, ...]]:
    """The name without its first or its last part, where a number is left: `331` for `M331`."""
    return {rest for rest in (parts[1:], parts[:-1]) if any(part.isdigit() for part in rest)}


def nearly_same_parts(one: str, other: str) -> bool:
    """Whether two names differ only in punctuation, in zeros, or by a first or last part."""
    ours, theirs = name_parts(one), name_parts(other)
    return ours == theirs or ours in shortened(theirs) or theirs in shortened(ours)


def one_slip_apart(one: str, other: str) -> bool:
    """Whether one character added, dropped, changed or swapped with the next makes one name the other.

    An animal may go by any of its spellings, so `E02` is one slip from `R2`, as it is from `R02`.
    """
    typed = ["".join(name.casefold().split()) for name in (one, other)]
    return _one_edit_apart(*typed) or _one_edit_apart(name_key(one), name_key(other))


def slip_keys(name: str) -> list[str]:
    """A name whole and without each of its characters. Two names that are one slip apart share one."""
    spellings = {"".join(name.casefold().split()), name_key(name)}
    return sorted({each[:at] + each[at + 1 :] for each in spellings for at in range(len(each) + 1)})


def next_in_number(name: str) -> list[tuple[str, ...]]:
    """The parts of the names whose last number is one less and one more: `R2` and `R4` for `R3`."""
    parts = name_parts(name)
    numbers = [at for at, part in enumerate(parts) if part.isdecimal() and len(part) <= _LONGEST_NUMBER]
    return [
        (*parts[:at], str(int(parts[at]) + step), *parts[at + 1 :]) for at in numbers[-1:] for step in (-1, 1)
    ]


def same_pattern(one: str, other: str) -> bool:
    """Whether two names could be of one scheme: they differ only in their digits' values, or have none."""
    patterns = {_DIGIT.sub("0", name_key(name)) for name in (one, other)}
    return len(patterns) == 1 or not any("0" in each for each in patterns)


def _one_edit_apart(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    at = next(
        (at for at, pair in enumerate(zip(short, long, strict=False)) if pair[0] != pair[1]), len(short)
    )
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return swapped or short[at + 1 :] == long[at + 1 :]


def box_name(rig: str) -> str:
    """A box's name without what people vary: `Box 1`, `box-01` and `1` are one."""
    return re.sub(r"^(box)?[\s_-]*0*", "", rig.lower())
