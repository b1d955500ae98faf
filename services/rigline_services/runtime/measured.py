"""Measuring stored sessions, and their tables as bytes."""

import io
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
import polars as pl
import zstandard

from rigline.alerts import Suspicion, inspect_events
from rigline.analysis.profile_set import settings_of
from rigline.paradigms import PARADIGMS, Paradigm
from rigline.paradigms.measuring import measure_scored, split_sessions, without
from rigline.study import Settings, Tables
from rigline_services.runtime.failures import FAILURES, explain
from rigline_services.runtime.recorded import Recorded

_decode_tables = msgspec.msgpack.Decoder(dict[str, tuple[int, memoryview]]).decode
# In an Arrow stream each message follows 0xFFFFFFFF and its length, and a length of 0 is the end.
_END_MARK = b"\xff\xff\xff\xff\0\0\0\0"
_MARK = len(_END_MARK)


@dataclass
class Measured:
    """One session's tables, without `subject` and `session`, or why there are none."""

    tables: Tables = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    suspicions: Sequence[Suspicion] = ()

    @property
    def measures(self) -> dict[str, Any]:
        return self.tables["sessions"].row(0, named=True) if "sessions" in self.tables else {}


def measure_recorded(name: str, sessions: Sequence[Recorded], overrides: Mapping[str, Any]) -> list[Measured]:
    """Each with its own profile's settings. One session's failure, even a fault of ours, stops no other."""
    by_profile: dict[object, list[int]] = defaultdict(list)
    for position, session in enumerate(sessions):
        by_profile[session.naming.version].append(position)
    results: dict[int, Measured] = {}
    for positions in by_profile.values():
        group = [sessions[position] for position in positions]
        results |= zip(positions, _measure_or_split(name, group, overrides), strict=True)
    return [results[position] for position in range(len(sessions))]


def _measure_or_split(name: str, group: Sequence[Recorded], overrides: Mapping[str, Any]) -> list[Measured]:
    found: list[list[Suspicion]] = []
    try:
        paradigm, profile, scored = PARADIGMS.get(name), group[0].naming.profile, []
        settings, declared = settings_of(paradigm, profile, overrides), profile.event_names
        for events in (each.events() for each in group):
            found.append(inspect_events(events, declared))
            scored.append(paradigm.score(events, settings))
        results = measure_apart(paradigm, scored, settings)
        return [replace(result, suspicions=own) for result, own in zip(results, found, strict=True)]
    except FAILURES as error:
        if len(group) > 1:
            halves = group[: len(group) // 2], group[len(group) // 2 :]
            return [result for half in halves for result in _measure_or_split(name, half, overrides)]
        problem = explain(error, f"Measuring a session of {name}")
        return [Measured(problem=problem, suspicions=found[0] if found else ())]


def measure_apart(paradigm: Paradigm[Any], scored: Sequence[Tables], settings: Settings) -> list[Measured]:
    used = settings.model_dump(mode="json")
    results = [Measured(settings=used) for _ in scored]
    for name, table in measure_scored(paradigm, scored, settings).items():
        for result, part in zip(results, split_sessions(_nulled(table), len(scored)), strict=True):
            result.tables[name] = without(part, "session")
    return results


def _nulled(table: pl.DataFrame) -> pl.DataFrame:
    """NaN as null. Looking for one is quicker than a query that changes nothing."""
    floats = (column for column in table.get_columns() if column.dtype.is_float())
    has_nan = any(np.isnan(column.to_numpy()).sum() > column.null_count() for column in floats)
    return table.fill_nan(None) if has_nan else table


def pack_tables(tables: Tables) -> bytes:
    """Each table's length and Arrow IPC stream by name, in MessagePack, under zstd."""
    oldest = pl.CompatLevel.oldest()
    streams = {
        name: (len(table), table.write_ipc_stream(None, compat_level=oldest).getvalue())
        for name, table in tables.items()
    }
    return zstandard.compress(msgspec.msgpack.encode(streams), 3)


def unpack_tables(packed: bytes) -> Tables:
    streams = _decode_tables(zstandard.decompress(packed))
    return {name: pl.read_ipc_stream(io.BytesIO(stream)) for name, (_, stream) in streams.items()}


def stack_packed(packed: Mapping[int, bytes], names: Collection[str] | None = None) -> Tables:
    """Many sessions' tables, or only those in `names`, stacked with each session's key in `session`.

    A stream is a schema, batches of rows and an end mark. Streams with one schema are joined and read as one,
    which spares making a table for each session.
    """
    alike: dict[str, dict[bytes, list[tuple[int, int, memoryview]]]] = defaultdict(lambda: defaultdict(list))
    decompress = zstandard.ZstdDecompressor().decompress
    for key, content in packed.items():
        for name, (length, stream) in _decode_tables(decompress(content)).items():
            if names is None or name in names:
                body = _MARK + int.from_bytes(stream[4:_MARK], "little")
                alike[name][bytes(stream[:body])].append((key, length, stream[body:-_MARK]))
    return {
        name: pl.concat([_joined(*group) for group in groups.items()], how="diagonal_relaxed", rechunk=True)
        for name, groups in alike.items()
    }


def _joined(schema: bytes, parts: Sequence[tuple[int, int, memoryview]]) -> pl.DataFrame:
    keys, lengths, bodies = zip(*parts, strict=True)
    table = pl.read_ipc_stream(io.BytesIO(b"".join([schema, *bodies, _END_MARK])))
    return pl.DataFrame({"session": np.repeat(keys, lengths).astype(np.int64)}).hstack(table)
