"""The information lines that both pyControl formats have."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo

from rigline.events.header import Header
from rigline.readers.limits import field_text
from rigline.tables.dates import is_plausible
from rigline.text.wording import counted

LINK_WARNING = re.compile(r"bad (?:\w+ )?(?:checksum|typecode)|unexpected input", re.IGNORECASE)
"""What pyControl logs when a message from the board arrives damaged. The task runs on."""


def read_header(info: Mapping[str, str], warnings: Sequence[str], zone: tzinfo | None = None) -> Header:
    """`info` has the file's own keys, and `format` and `unit`. `zone` is that of times which state none."""
    fields = {
        " ".join(key.lower().replace("_", " ").split()): field_text(value) for key, value in info.items()
    }
    fields = {field_text(key): value for key, value in fields.items() if value}
    written = fields.pop("start time", None) or fields.pop("start date", "")
    start, end = _moment(written, zone), _moment(fields.pop("end time", ""), zone)
    doubts = [f"The start {written!r} cannot be read."] if written and not start else []
    if damaged := sum(bool(LINK_WARNING.match(warning)) for warning in warnings):
        doubts.append(f"pyControl logged {counted(damaged, 'damaged message')}, so events may be missing.")
    return Header(
        subject=fields.pop("subject id", None),
        program=fields.pop("task name", None),
        rig=fields.pop("setup id", None),
        start=start,
        end=end,
        fields=fields,
        doubts=tuple(doubts),
    )


def _moment(text: str, zone: tzinfo | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or zone) if is_plausible(moment) else None
