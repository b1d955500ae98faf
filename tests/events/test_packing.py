import struct
import zlib
from collections import Counter
from contextlib import suppress

import msgspec
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from rigline.events import Events
from rigline.events.packing import (
    DecodeError,
    digest_events,
    join_planes,
    open_planes,
    pack_events,
    unpack_events,
)

PAIRS = st.lists(st.tuples(st.integers(-(2**61), 2**61), st.sampled_from(["lick", "cue_on:CS+", "é", ""])))


def events_of(pairs):
    names = list(dict.fromkeys(name for _, name in pairs))
    return Events.from_columns([time for time, _ in pairs], [names.index(name) for _, name in pairs], names)


def pairs_of(events):
    return [
        (time, events.names[code]) for time, code in zip(events.times.tolist(), events.codes, strict=True)
    ]


def documented_digest(pairs):
    total = 0
    for time, name in pairs:
        x = (time * 0x9E3779B97F4A7C15 + zlib.crc32(name.encode())) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        total += x ^ x >> 31
    return f"{total % 2**64:x}"


@given(PAIRS)
def test_packing_loses_nothing(pairs):
    unpacked = unpack_events(pack_events(events_of(pairs)), len(pairs))
    assert pairs_of(unpacked) == sorted(pairs, key=lambda pair: pair[0])


@given(st.lists(st.tuples(PAIRS, st.integers(0, 2**61)), max_size=6))
def test_batches_are_joined_in_time_order_whatever_their_names(batches):
    parts = [open_planes(pack_events(events_of(pairs)), len(pairs), until) for pairs, until in batches]
    joined, every = join_planes(parts), [pair for pairs, _ in batches for pair in pairs]
    assert pairs_of(joined) == sorted(every, key=lambda pair: pair[0])
    assert joined.until == max([until for _, until in batches] + [time for time, _ in every], default=0)
    assert len(set(joined.names)) == len(joined.names)
    assert [part.counts() for part in parts] == [Counter(name for _, name in pairs) for pairs, _ in batches]


@pytest.mark.parametrize("kinds", [255, 256, 257, 65_535])
def test_codes_past_one_byte_keep_their_names_and_are_checked(kinds):
    names = [f"code_{code}" for code in range(kinds)]
    part = open_planes(pack_events(Events.from_columns([1, 2, 3], [kinds - 1, 0, kinds - 1], names)), 3)
    assert part.counts() == {names[0]: 1, names[-1]: 2}
    other = open_planes(pack_events(events_of([(0, "a"), (4, names[-1])])), 2)
    assert [name for _, name in pairs_of(join_planes([other, part]))] == [
        "a",
        names[-1],
        names[0],
        *names[-1:] * 2,
    ]
    with pytest.raises(DecodeError, match="no name"):
        open_planes(pack_events(Events.from_columns([1], [kinds], names)), 1)


def test_the_bytes_are_as_documented():
    names, planes = msgspec.msgpack.decode(pack_events(events_of([(300, "a"), (70_300, "b"), (70_300, "a")])))
    rows = [struct.pack("<qH", step, code) for step, code in [(300, 0), (70_000, 1), (0, 0)]]
    assert (names, zstandard.decompress(planes)) == (
        ["a", "b"],
        bytes(row[n] for n in range(10) for row in rows),
    )


@given(PAIRS, st.integers(0, 20))
def test_the_digest_is_as_documented_however_the_batches_are_cut(pairs, cut):
    carried = digest_events(events_of(pairs[cut:]), digest_events(events_of(pairs[:cut])))
    assert carried == digest_events(events_of(pairs)) == documented_digest(pairs)


def test_the_digest_of_many_events_is_as_documented_too():
    pairs = [(time**9, "lick" if time % 3 else "é") for time in range(-100, 100)]
    assert digest_events(events_of(pairs)) == documented_digest(pairs)


def test_the_digest_tells_near_misses_apart():
    variants = [
        [(1, "a"), (2, "b")],
        [(1, "b"), (2, "a")],
        [(0, "a"), (3, "b")],
        [(1, "a"), (2, "b"), (2, "b")],
        [],
    ]
    assert len({digest_events(events_of(pairs)) for pairs in variants}) == len(variants)


@pytest.mark.parametrize(
    ("payload", "count"),
    [
        (b"", 0),
        (pack_events(events_of([(1, "a")])), 2),
        (pack_events(events_of([(1, "a")])), -1),
        (msgspec.msgpack.encode([["a"], b"not zstd"]), 1),
        (msgspec.msgpack.encode([["a"], zstandard.compress(bytes(8) + b"\x01\x00")]), 1),
        (msgspec.msgpack.encode([["a"], zstandard.compress(bytes(10_000_000))]), 1),
    ],
    ids=["empty", "wrong count", "negative count", "damaged", "nameless code", "larger than stated"],
)
def test_a_bad_payload_is_refused(payload, count):
    with pytest.raises(DecodeError):
        unpack_events(payload, count)


def test_no_damaged_byte_raises_anything_else():
    payload = pack_events(events_of([(time * 1000, "lick") for time in range(50)]))
    for place in range(len(payload)):
        for byte in (0x00, 0x7F, 0xFF):
            with suppress(DecodeError):
                assert len(unpack_events(payload[:place] + bytes([byte]) + payload[place + 1 :], 50)) == 50
