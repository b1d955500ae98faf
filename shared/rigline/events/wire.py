"""The messages between gateways and storage: one version byte, then MessagePack. See docs/wire-format.md."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal, TypeVar

import msgspec
import zstandard
from msgspec import Meta, Struct

from rigline.events.columns import Ending
from rigline.events.packing import DecodeError, digest_bytes
from rigline.fingerprint import fingerprint
from rigline.text.files import MAX_FILE_BYTES

VERSION = 1
MAX_BATCH_EVENTS = 50_000
CHUNK_BYTES = 512 * 1024

# PostgreSQL cannot store a NUL in text, and a gateway's name becomes part of a topic's name.
Text = Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")]
Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,64}\Z")]
Count = Annotated[int, Meta(ge=0, lt=2**31)]
Time = Annotated[int, Meta(gt=-(2**62), lt=2**62)]
"""Microseconds."""
Moment = Annotated[str, Meta(max_length=40)]
"""ISO 8601 with the local offset. It is text because MessagePack's own timestamps drop the offset."""


class _Message(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower):
    pass


class Record(_Message, frozen=True, kw_only=True):
    """One numbered part of a stream: a live recording or a file in transit. Numbers start at 0."""

    gateway: Name
    stream: Name
    sequence: Count


class Opening(Record, frozen=True, kw_only=True):
    """Starts a live recording, whose time 0 is `start`. A profile that matches it overrides `paradigm`."""

    rig: Text
    driver: Text
    start: Moment
    subject: Text | None = None
    protocol: Text | None = None
    paradigm: Text | None = None
    phase: Text | None = None
    factors: dict[Text, Text] = {}
    names: tuple[Text, ...] = ()
    time_limit: float | None = None
    unassigned: bool = False
    """Events that came while no session was open."""
    by_day: bool = False
    """Whether it is a day of a home cage."""
    opened: Moment | None = None
    """If it carries on an earlier recording, as a home cage's next day does: when the first of them began."""

    def __post_init__(self) -> None:
        moments = self.start, self.opened or self.start
        if any(datetime.fromisoformat(each).tzinfo is None for each in moments):
            raise ValueError("the start needs its offset from UTC")


class Batch(Record, frozen=True, kw_only=True):
    """Packed events, possibly none. The recording is complete up to `until`."""

    count: Annotated[int, Meta(ge=0, le=MAX_BATCH_EVENTS)]
    until: Time
    payload: bytes
    read_at: float | None = None
    """When the gateway read the first event, in seconds since 1970, to measure latency."""


class Gap(Record, frozen=True, kw_only=True):
    """Says that events may be missing between two times, in microseconds since the recording's start."""

    start: Time
    end: Time
    reason: Text


class Anchor(Record, frozen=True, kw_only=True):
    """Ties the recording's clock to the computer's: `time` was `wall` microseconds since 1970."""

    time: Time
    wall: Time


class Closing(Record, frozen=True, kw_only=True):
    """Ends a live recording. Storage checks its events against `count` and `digest`."""

    count: Count
    digest: Name
    until: Time
    ending: Ending


class FileChunk(Record, frozen=True, kw_only=True):
    """Part of a file, compressed with zstd. `digest` and `size` are of the original bytes."""

    digest: Name
    size: Annotated[int, Meta(ge=0, le=CHUNK_BYTES)]
    data: bytes


class FileManifest(Record, frozen=True, kw_only=True):
    """Ends a file's stream. `name` is the path below the watched folder, with forward slashes."""

    name: Text
    digest: Name
    size: Annotated[int, Meta(ge=0, le=MAX_FILE_BYTES)]
    chunks: tuple[Name, ...]
    rig: Text | None = None
    refused: Text | None = None
    """Why the bytes were not sent, for a file over the size limit or one that could not be opened."""


class Silence(Struct, frozen=True, kw_only=True):
    """A running session's source has sent nothing `since` (seconds since 1970), which is unlike it."""

    since: Annotated[int, Meta(ge=0, lt=2**35)]
    usual_pause: Count
    """The longest pause that was expected, in seconds."""


class RigState(Struct, frozen=True, kw_only=True):
    """One rig's state in a heartbeat. `detail` gives the cause of a failure."""

    rig: Text
    driver: Text
    state: Literal["connecting", "idle", "recording", "failed"]
    detail: Text = ""
    overdue: Silence | None = None


class Heartbeat(_Message, frozen=True, kw_only=True):
    """A gateway's present state. It is not spooled, because only the newest matters."""

    gateway: Name
    rigs: tuple[RigState, ...]
    spooled: Count
    """Records that have no receipt yet."""
    run_sheet: Count = 0
    """The revision of the run sheet that the gateway holds."""
    run: Text = ""
    """Random, and new at each start, so that two gateways with one name can be told apart."""
    computer: Text = ""


class Delivered(Struct, frozen=True, array_like=True):
    """A stream for which storage gave a receipt up to the sequence `last`, `at` seconds since 1970."""

    stream: Name
    last: Count
    at: Annotated[int, Meta(ge=0, lt=2**37)]
    in_spool: bool
    """Whether the gateway can still send all of it."""


class Inventory(_Message, frozen=True, kw_only=True):
    """Some of what a gateway has delivered, for storage to compare with what it holds."""

    gateway: Name
    run: Text
    part: Count = 0
    """0 for the newest streams, or from 1 the parts of a full inventory."""
    streams: Annotated[tuple[Delivered, ...], Meta(max_length=5000)] = ()
    checkpoint: bytes = b""
    """The last one that storage sent, which the gateway keeps without reading it."""


class Envelope(_Message, frozen=True, kw_only=True):
    """Another encoded message, with the gateway that sent it. See `rigline.events.signing`."""

    sender: Name
    body: bytes
    signature: bytes = b""


class Comparison(_Message, frozen=True, kw_only=True):
    """Answers an inventory from the gateway's run `run`, with the streams that storage lacks."""

    run: Text
    lacking: tuple[Name, ...] = ()
    checkpoint: bytes = b""
    """Replaces the one that the gateway holds, unless it is empty."""
    computers: tuple[Text, ...] = ()
    """Those from which storage has lately heard this gateway's name."""
    twins: tuple[Text, ...] = ()
    """The same, if several of them run at once."""


class Receipts(_Message, frozen=True, kw_only=True):
    """For each stream, the highest sequence up to which storage holds every record; -1 for none."""

    streams: dict[Name, int]


class Assignment(Struct, frozen=True, kw_only=True):
    """One line of the run sheet: what the next session on a rig is."""

    rig: Text
    subject: Text | None = None
    protocol: Text | None = None
    paradigm: Text | None = None
    phase: Text | None = None
    factors: dict[Text, Text] = {}
    time_limit: float | None = None
    """Seconds after which the gateway closes the session."""


class RunSheet(_Message, frozen=True, kw_only=True):
    """Replaces the gateway's run sheet. Each line serves one session, in order, on `date` only."""

    revision: Count
    date: Text
    assignments: tuple[Assignment, ...]
    used: tuple[Count, ...] = ()
    """The places, from 0, of the assignments that have had their session, as corrections have left them."""
    counted: tuple[Name, ...] = ()
    """The streams that `used` takes into account."""
    span: tuple[float, float] | None = None
    """When `date` begins and ends in the facility, in seconds since 1970."""


class SessionRequest(_Message, frozen=True, kw_only=True):
    """Opens or closes a rig's session. Ignored when seen before, or after `expires` (seconds since 1970)."""

    id: Name
    rig: Text
    action: Literal["open", "close", "abort"]
    expires: float


class Resend(_Message, frozen=True, kw_only=True):
    """Asks a gateway to send its whole spool again, receipts or not, to refill a restored database."""

    id: Name


StreamRecord = Opening | Batch | Gap | Anchor | Closing | FileChunk | FileManifest
Upstream = StreamRecord | Heartbeat | Inventory | Envelope
Control = Receipts | RunSheet | SessionRequest | Resend | Comparison

_Decoded = TypeVar("_Decoded")
_PREFIX = bytes([VERSION])
_UPSTREAM: msgspec.msgpack.Decoder[Upstream] = msgspec.msgpack.Decoder(Upstream)
_CONTROL: msgspec.msgpack.Decoder[Control] = msgspec.msgpack.Decoder(Control)


def encode(message: Upstream | Control) -> bytes:
    """A message as the bytes that go on the bus."""
    return _PREFIX + msgspec.msgpack.encode(message)


def decode_upstream(data: bytes) -> Upstream:
    """Read a message from a gateway. Raises `DecodeError` if it is damaged or of another version."""
    return _decode(_UPSTREAM, data)


def decode_control(data: bytes) -> Control:
    """Read a message to a gateway. Raises `DecodeError` if it is damaged or of another version."""
    return _decode(_CONTROL, data)


def _decode(decoder: msgspec.msgpack.Decoder[_Decoded], data: bytes) -> _Decoded:
    if data[:1] != _PREFIX:
        raise DecodeError(f"the message is not in version {VERSION} of the wire format")
    try:
        return decoder.decode(memoryview(data)[1:])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DecodeError(f"the message is damaged: {error}") from error


def file_records(
    gateway: str, name: str, data: bytes, rig: str | None = None, version: str | None = None
) -> Iterator[StreamRecord]:
    """The records that carry a file: its chunks, then its manifest.

    The same bytes under the same name always give the same records, so sending a file twice stores it once.
    A later state of a file needs a `version` of its own, as it may have been put back to an earlier one.
    """
    digest = digest_bytes(data)
    stream = fingerprint(gateway, name, rig, digest, *filter(None, [version]))
    chunks: list[str] = []
    for start in range(0, len(data), CHUNK_BYTES):
        part = data[start : start + CHUNK_BYTES]
        chunks.append(digest_bytes(part))
        yield FileChunk(
            gateway=gateway,
            stream=stream,
            sequence=len(chunks) - 1,
            digest=chunks[-1],
            size=len(part),
            data=zstandard.compress(part, 1),
        )
    yield FileManifest(
        gateway=gateway,
        stream=stream,
        sequence=len(chunks),
        name=name,
        digest=digest,
        size=len(data),
        chunks=tuple(chunks),
        rig=rig,
    )
