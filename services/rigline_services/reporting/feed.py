"""The latest finished trials, from which each client of the stream reads at its own pace."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple
from uuid import uuid4

import msgspec

from rigline.bus import topics
from rigline.bus.contract import Bus
from rigline_services.sight import Sight

KEPT = 5000
_SUMMARY_SECONDS = 1.0


class TrialHeader(msgspec.Struct, frozen=True):
    """The fields of a trial's message by which the stream chooses it."""

    session_id: int
    live: bool = False
    subject: str | None = None
    project: str | None = None
    paradigm: str | None = None
    gateway: str | None = None
    rig: str | None = None

    def seen_with(self, sight: Sight) -> "TrialHeader":
        """Return it with the animal's alias, if its name gives away a level that is hidden from a client."""
        if not (sight.blindings and self.subject):
            return self
        return msgspec.structs.replace(self, subject=sight.mask_of(self.project).name(self.subject))


class FeedItem(NamedTuple):
    """One server-sent event: a trial, or how many sessions each project has had measured."""

    about: TrialHeader | None
    """None for the counts, which no filter applies to."""
    position: str
    frame: bytes = b""
    measured: Mapping[str | None, int] = {}

    def frame_for(self, sight: Sight) -> bytes:
        """Return the event as a client gets it, or nothing if it is only about other projects."""
        if self.about:
            if not sight.sees(self.about.project):
                return b""
            if (shown := self.about.seen_with(sight).subject) == self.about.subject:
                return self.frame
            real, alias = (
                b'"subject":%s' % msgspec.json.encode(each) for each in (self.about.subject, shown)
            )
            return self.frame.replace(real, alias, 1)
        count = sum(n for project, n in self.measured.items() if sight.sees(project))
        return frame("measured", msgspec.json.encode({"sessions": count}), self.position) if count else b""


_decode_about = msgspec.json.Decoder(TrialHeader).decode


def frame(event: str, data: bytes, position: str) -> bytes:
    """Return one server-sent event, whose id is its position in the feed."""
    return b"id: %s\nevent: %s\ndata: %s\n\n" % (position.encode(), event.encode(), data)


class Feed:
    """The latest trials from the bus, in order.

    A position is `EPOCH-COUNT`. Each subscription to the topic starts a new epoch, as trials may have been
    missed before it.
    """

    def __init__(self) -> None:
        self.following = asyncio.Event()
        self.grown = asyncio.Event()
        self.closed = False
        self.clients: list[str] = []
        self._entries: deque[FeedItem] = deque(maxlen=KEPT)
        self._epoch, self._count = "", 0

    @property
    def end(self) -> str:
        """The position after the newest item."""
        return f"{self._epoch}-{self._count}"

    def after(self, position: str) -> list[FeedItem] | None:
        """All that came after a position, or None if some of it is not known here."""
        epoch, _, count = position.partition("-")
        if epoch != self._epoch or not count.isdecimal():
            return None
        behind = self._count - int(count)
        if not 0 <= behind <= len(self._entries):
            return None
        return list(islice(reversed(self._entries), behind))[::-1]

    def close(self) -> None:
        """End every client's stream."""
        self.closed = True
        self.grown.set()

    async def follow(self, bus: Bus) -> None:
        """Add trials from the bus until cancelled."""
        async with bus.subscribe(topics.TRIALS, None) as subscription:
            self._epoch = uuid4().hex[:12]
            self.following.set()
            others, told_at = dict[int, str | None](), 0.0
            while True:
                for message in await subscription.poll(_SUMMARY_SECONDS if others else 30):
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        if (about := _decode_about(message)).live:
                            self._add(about, message.replace(b"\n", b" ").replace(b"\r", b" "), {})
                        else:
                            others[about.session_id] = about.project
                # Files and corrections can bring a million trials at once, so they are only counted.
                if others and time.monotonic() >= told_at + _SUMMARY_SECONDS:
                    self._add(None, b"", Counter(others.values()))
                    others, told_at = {}, time.monotonic()

    def _add(self, about: TrialHeader | None, trial: bytes, measured: Mapping[str | None, int]) -> None:
        self._count += 1
        self._entries.append(FeedItem(about, self.end, trial and frame("trial", trial, self.end), measured))
        self.grown.set()
        self.grown = asyncio.Event()
