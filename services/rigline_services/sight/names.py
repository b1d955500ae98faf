"""Names of animals and cohorts that give a blinded level away, such as `Coc1` or `saline rats`."""

import re
from functools import lru_cache

ALIAS_PREFIX = "hidden-"
ALIAS_LENGTH = 8
ALIAS = re.compile(rf"{ALIAS_PREFIX}[B-DF-HJ-NP-TV-XZ]{{{ALIAS_LENGTH}}}")
"""What someone who is blind gets in the place of such a name."""

_LETTER = r"[^\W\d_]"
_USUAL_BEGINNINGS = {"rat", "sub", "subj", "box", "ani", "coh"}


def tells_a_level(name: str, levels: tuple[str, ...]) -> bool:
    """Whether a name holds one of some levels, or the first three or four letters of one as a word."""
    return bool(_pattern(levels).search(name))


@lru_cache(maxsize=256)
def _pattern(levels: tuple[str, ...]) -> re.Pattern[str]:
    """A number or a single letter is in most names by chance, so such a level is not looked for."""
    patterns = []
    for level in levels:
        letters, whole = sum(map(str.isalpha, level)), r"[\s_-]*".join(map(re.escape, level.split()))
        words = [whole] if letters > 1 else []
        if letters > 3:
            patterns.append(whole)
            words = [short for n in (3, 4) if (short := level[:n].lower()).isalpha()]
        patterns += [rf"(?<!{_LETTER}){word}(?!{_LETTER})" for word in words if word not in _USUAL_BEGINNINGS]
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
