"""Push: a rig's own program sends numbered messages over HTTP or a WebSocket. See docs/gateway.md."""

import asyncio
from datetime import datetime
from typing import Annotated, Literal, Self

import msgspec
from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from rigline.errors import RiglineError
from rigline.events import SECOND
from rigline.events.values import MAX_CHARACTERS, Print, Values, as_values
from rigline.events.wire import MAX_BATCH_EVENTS, Assignment
from rigline.fingerprint import fingerprint
from rigline_gateway.clock import local_time
from rigline_gateway.drivers.contract import Driver
from rigline_gateway.rig import Label, Rig, RigSettings, events_from

MOST_KINDS = 1000
_CHECKED_MESSAGES = 32
_DISK_TIMEOUT = 10.0

Seconds = Annotated[float, Field(ge=0, le=1e7)]


class PushSettings(RigSettings):
    """The entry in rigline.toml of a rig that pushes, with the token that it signs in with."""

    token: SecretStr | None = Field(None, min_length=20)
    abandon_after: float = Field(6 * 3600.0, gt=0)
    """Seconds without a message before an open session is cut off."""


Word = Annotated[str, Field(max_length=MAX_CHARACTERS)]


class PushValue(BaseModel):
    """A number or word that the task worked out, such as a trial's delay."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    time: Seconds = Field(description="It counts as later than the events of the same time.")
    name: Label
    value: bool | float | Word


class PushMessage(BaseModel):
    """Part of a session. What describes the session is read from message 0."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    session: Label = Field(description="Any text that this rig has not used for another session.")
    number: int = Field(ge=0, description="0 for a session's first message, then 1, 2 and so on.")
    times: list[Seconds] = Field([], max_length=MAX_BATCH_EVENTS, description="From the session's start.")
    events: list[Label] = Field([], max_length=MAX_BATCH_EVENTS)
    values: list[PushValue] = Field([], max_length=MAX_BATCH_EVENTS)
    until: Seconds = Field(0, description="No later message will have an earlier event.")
    end: Literal["finished", "aborted"] | None = None
    start: datetime | None = Field(None, description="Without a zone, it is the gateway's local time.")
    subject: Label | None = None
    protocol: Label | None = None
    paradigm: Label | None = None
    phase: Label | None = None
    factors: dict[Label, Label] = Field({}, max_length=50)

    @field_validator("end", "start", "subject", "protocol", "paradigm", "phase", mode="before")
    @classmethod
    def _empty_is_absent(cls, value: object) -> object:
        """Read "" as absent, because LabVIEW cannot leave a field out of a cluster."""
        return None if value == "" else value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(self.times) != len(self.events):
            raise ValueError(f"there are {len(self.times)} times for {len(self.events)} events")
        if self.start and not 1980 <= self.start.year <= 2200:
            raise ValueError("the start is not between 1980 and 2200")
        return self


class PushError(RiglineError):
    """A message that was not accepted, with its HTTP status. After a 503 it should be sent again."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class _Session(msgspec.Struct, frozen=True, array_like=True):
    name: str
    start: float
    accepted: int = 0
    checksums: tuple[str, ...] = ()
    """Of the latest messages, to tell a retry from other events under a used number."""
    ended: bool = False


class PushRig(Driver[PushSettings]):
    """Accepts one rig's pushed messages in order, and recognises those that are sent twice."""

    settings_model = PushSettings
    resumes = True

    def __init__(self, settings: PushSettings, rig: Rig) -> None:
        super().__init__(settings, rig)
        self._spool, self._clock = rig.site.spool, rig.site.clock
        self._session: _Session | None = None
        self._kinds: set[str] = set()
        self._last_message_at = self._clock.steady()
        self._ready = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()

    async def run(self) -> None:
        self._session = await self._spool.recall(self._key(), _Session)
        if self._session and not self.rig.recording:
            self.rig.anchor(0, self._session.start)
        self._ready.set()
        self.rig.connected()
        while True:
            await asyncio.sleep(min(self.settings.abandon_after, 60))
            silent = self._clock.steady() - self._last_message_at >= self.settings.abandon_after
            if silent and self.settings.ends_on_silence("abandon_after"):
                self._abandon("the rig stopped sending")

    async def accept(self, message: PushMessage) -> int:
        """Store a message and wait until it is on the disk.

        Returns the number that the next one must have.
        """
        try:
            async with asyncio.timeout(_DISK_TIMEOUT):
                await self._ready.wait()
                async with self._one_at_a_time:
                    if self._spool.failure:
                        raise PushError(503, f"Send it again later: {self._spool.failure}.")
                    accepted = self._apply(message, await self._find_session(message.session))
                await self._spool.synced()
        except TimeoutError:
            raise PushError(503, "Send it again later: the gateway's disk is not answering.") from None
        return accepted

    async def _find_session(self, name: str) -> _Session | None:
        if self._session and self._session.name == name:
            return self._session
        await self._spool.synced()
        return await self._spool.recall(self._key(name), _Session)

    def _apply(self, message: PushMessage, session: _Session | None) -> int:
        checksum = fingerprint(
            message.model_dump(mode="json", exclude=None if message.values else {"values"})
        )[:10]
        expected = session.accepted if session else 0
        if session and message.number < expected:
            behind = expected - message.number
            if behind > len(session.checksums) or session.checksums[-behind] != checksum:
                raise PushError(
                    409, f"The session has had another message {message.number}; the next is {expected}."
                )
            return expected
        if message.number > expected:
            raise PushError(409, f"The session's next message is {expected}, not {message.number}.")
        if session and (session.ended or session is not self._session):
            raise PushError(409, "The session has ended, or another has begun. Send this under a new name.")
        kinds = set(message.events) | (self._kinds if session else set())
        if len(kinds) > MOST_KINDS:
            raise PushError(422, f"A session has at most {MOST_KINDS} kinds of event.")

        pairs = [
            (round(time * SECOND), name) for time, name in zip(message.times, message.events, strict=True)
        ]
        prints = [
            Print(round(each.time * SECOND), as_values({each.name: each.value}))
            for each in sorted(message.values, key=lambda each: each.time)
        ]
        until = max([round(message.until * SECOND), *(each.time for each in prints)])
        events = events_from(pairs, until, Values(prints))
        session = session or self._open(message, events.until)
        self.rig.feed(events)
        if message.end:
            self.rig.close(message.end)
        checksums = (*session.checksums, checksum)[-_CHECKED_MESSAGES:]
        self._session = _Session(
            session.name, session.start, expected + 1, checksums, message.end is not None
        )
        self._spool.note(self._key(), self._session)
        self._kinds, self._last_message_at = kinds, self._clock.steady()
        return expected + 1

    def _open(self, message: PushMessage, elapsed: int) -> _Session:
        self._abandon("the rig began another session without ending this one")
        if self._session:
            self._spool.note(self._key(self._session.name), self._session)
        start = message.start or local_time(self._clock.wall() - elapsed / SECOND)
        details = message.model_dump(include={"subject", "protocol", "paradigm", "phase", "factors"})
        start = start if start.tzinfo else start.astimezone()
        self.rig.open(start=start, claims=Assignment(rig=self.settings.name, **details))
        return _Session(message.session, start.timestamp())

    def _abandon(self, reason: str) -> None:
        if self.rig.in_session:
            self.rig.cut_off(reason)
        self.rig.close("finished")

    def _key(self, session: str = "") -> str:
        return f"push/{fingerprint(self.settings.name, session)}"


DRIVER = PushRig
