"""Replacing a blinded factor's levels: by codes where they are data, and by a blank where they are words."""

import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from pydantic import JsonValue

from rigline.tables.names import factor_name
from rigline_services.sight.names import ALIAS_LENGTH, ALIAS_PREFIX

HIDDEN = "[blind]"
"""Stands for a level in a text. A code there would give away the key, to anyone who typed a level in."""
WITHHELD = "withheld while blind"

# With no vowel or digit, a code is never a word, a number or a date. There are 64 million of them.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_CODE_LENGTH = 6
_LETTER = r"[^\W\d_]"
# In a JSON value, these keys hold names and identifiers, on which programs rely.
_KEPT = {
    *("id", "key", "kind", "type", "status", "ending", "paradigm", "settled"),
    *("project", "animal", "subject", "gateway", "rig"),
}
_NAMING = {"animal", "subject", "name", "cohort", "cohorts", "add_cohorts"}
# A file's name or header can hint at a level in any way, and an allocation's seed gives the whole key.
_REPLACED: dict[str, JsonValue] = {"source": WITHHELD, "file": WITHHELD, "seed": None, "fields": {}}
_FILE_NAME = re.compile(r"""(?<![^\s"'(])[^\s"'(]+\.(?:txt|[ct]sv|xlsx|mat|json|log|dat)\b""", re.IGNORECASE)


@dataclass(frozen=True)
class Blinding:
    """One project's blinded factors, as of one version of its settings."""

    version: int
    project: str
    factors: tuple[str, ...]
    secret: str = field(repr=False)
    widened: int
    """The version that last added a factor. What was computed before it may show that factor's levels."""
    levels: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Each factor with each level that it is known to have had."""
    names: tuple[str, ...] = field(default=(), repr=False)
    """The names of animals and cohorts that give one of the levels away."""

    @cached_property
    def aliases(self) -> dict[str, str]:
        """What is shown for each of `names`. It says nothing of the level, not even its code."""
        return {name: ALIAS_PREFIX + _code(self.secret, "", name, ALIAS_LENGTH) for name in self.names}

    def code(self, factor: str, level: str) -> str:
        """Return a level's code. Neither it nor its place in the alphabet says anything of the level."""
        return _code(self.secret, factor_name(factor), level)

    def level(self, factor: str, code: str) -> str | None:
        """Return the level for which a code stands, or None if it is none of this factor's codes."""
        return self._key.get((factor_name(factor), code))

    def is_named_in(self, text: str) -> bool:
        """Whether a text holds one of the levels."""
        return names_a_level(text, self.levels)

    @cached_property
    def _key(self) -> dict[tuple[str, str], str]:
        return {(factor, self.code(factor, level)): level for factor, level in self.levels}


@dataclass(frozen=True)
class Mask:
    """What hides the levels in one row. A row of no one project gets every blinding of its reader."""

    blindings: tuple[Blinding, ...]
    has_codes: bool
    _masked: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)
    """Texts that were masked already. A list of a thousand weights repeats a few dates."""

    def factors(self, factors: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        """Return the factors with each blinded level as its code."""
        return {name: self._level(name, level) for name, level in factors.items()}

    def name(self, name: str) -> str:
        """Return an animal's or a cohort's name, or its alias if the name gives a level away."""
        return next((each.aliases[name] for each in self.blindings if name in each.aliases), name)

    def text(self, text: str) -> str:
        """Return the text with aliases for names, and `HIDDEN` for each level and each file's name."""
        text = without_file_names(text, HIDDEN) if self.blindings else text
        for blinding in self.blindings:
            if blinding.names:
                # A cohort may be called just as a level is, and its alias there would give the key away.
                text = _name_pattern(blinding.names, blinding.levels).sub(lambda hit: self.name(hit[0]), text)
            names_factor = any(factor in text.lower() for factor in blinding.factors)
            text = _level_pattern(blinding.levels, names_factor).sub(HIDDEN, text)
        return text

    def details(self, value: JsonValue, key: str = "") -> JsonValue:
        """Return any JSON value with its factors coded and its texts masked."""
        if key in _REPLACED:
            return _REPLACED[key]
        if isinstance(value, dict):
            if key.endswith("factors"):
                return self.factors(value)
            return {name: self.details(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [self.details(each, key) for each in value]
        if not isinstance(value, str):
            return value
        if key in _NAMING and self.name(value) != value:
            return self.name(value)
        if key in _KEPT:
            return value
        if value not in self._masked:
            self._masked[value] = self.text(value)
        return self._masked[value]

    def _level(self, factor: str, level: JsonValue) -> JsonValue:
        for blinding in self.blindings:
            if isinstance(level, str) and level and factor_name(factor) in blinding.factors:
                if blinding.level(factor, level):  # The audit log has the code that a blind user typed.
                    return level
                return blinding.code(factor, level) if self.has_codes else HIDDEN
        return level


def without_file_names(text: str, stand_in: str) -> str:
    """Return a text with `stand_in` for each word that ends as the name of a data file does."""
    return _FILE_NAME.sub(stand_in, text)


def names_a_level(text: str, levels: tuple[tuple[str, str], ...]) -> bool:
    """Whether a text holds one of some levels, each of which comes after its factor."""
    return bool(_level_pattern(levels, names_factor=False).search(text))


@lru_cache(maxsize=4096)
def _code(secret: str, factor: str, level: str, length: int = _CODE_LENGTH) -> str:
    digest = hmac.digest(secret.encode(), f"{factor}\0{level}".encode(errors="replace"), "sha256")
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:length])


@lru_cache(maxsize=64)
def _name_pattern(names: tuple[str, ...], levels: tuple[tuple[str, str], ...]) -> re.Pattern[str]:
    spelt = {level.casefold() for _, level in levels}
    longest_first = sorted((name for name in names if name.casefold() not in spelt), key=len, reverse=True)
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?![^\W_])")


@lru_cache(maxsize=256)
def _level_pattern(levels: tuple[tuple[str, str], ...], names_factor: bool) -> re.Pattern[str]:
    """Match each level as a whole, so that what is left of a word does not tell which level it was.

    A level such as `A` or `10` is everywhere in ordinary text. It is matched only in a text that names its
    factor, or beside an underscore, as in a file's name. There, so is `sal` or `amph` for a longer level.
    """
    patterns = []
    for level in sorted({level for _, level in levels if level.strip()}, key=len, reverse=True):
        word = r"[\s_-]*".join(map(re.escape, level.split()))
        if sum(map(str.isalpha, level)) > 3:
            patterns.append(rf"(?<!{_LETTER}){_LETTER}*{word}{_LETTER}*")
            if level[:4].isalpha():
                short = f"{level[:4]}?"
                patterns.append(rf"(?<=_){short}(?!{_LETTER})|(?<!{_LETTER}){short}(?=_)")
        elif sum(map(str.isalpha, level)) == 3:
            patterns.append(rf"(?<!{_LETTER}){word}(?!{_LETTER})")
        elif names_factor:
            patterns.append(rf"(?<![^\W_]){word}(?![^\W_])")
        else:
            patterns.append(rf"(?<=_){word}(?![^\W_])|(?<![^\W_]){word}(?=_)")
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
