"""Column types that say how a column is shown to a reader who is blind in its row's project.

For such a reader `read_models.visibility` has the database wrap the value together with its project. The
type unwraps and masks it as the row is fetched, before any study, report or export is made of it.
"""

from typing import Any

from sqlalchemy import JSON, Dialect, TypeDecorator

from rigline_services.schema.columns import Text
from rigline_services.sight import WITHHELD, current_sight

WRAPPED = "\x1fblind\x1f"
"""A wrapped text is this, the project, this again and the text. Wrapped JSON is a list of the three."""


class Prose(Text):
    """A text that people or rules wrote, in which a blinded level is blanked out."""

    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return super().process_bind_param(value and value.replace("\x1f", " "), dialect)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value and value.startswith(WRAPPED):
            _, project, text = value.split(WRAPPED, 2)
            return current_sight().mask_of(project or None).text(text)
        return value


class Withheld(Text):
    """A text that cannot be masked, such as a file's name. The database itself gives `stand_in` for it."""

    cache_ok = True
    stand_in = WITHHELD


class Named(Text):
    """An animal's or a cohort's name. The database itself gives an alias for one that tells a level."""

    cache_ok = True


class Details(TypeDecorator[Any]):
    """Any JSON. Blinded levels under a key `factors` become codes, and are blanked out of its texts."""

    impl = JSON
    cache_ok = True
    key = ""

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        if type(value) is list and value and value[0] == WRAPPED:
            return current_sight().mask_of(value[1] or None).details(value[2], self.key)
        return value


class Factors(Details):
    """Levels by the name of their factor. Blinded ones become codes."""

    cache_ok = True
    key = "factors"
