"""Inputs that are just past a limit which the manual states. Each function writes one to a path."""

import io
import json
import struct
import zlib
from collections.abc import Iterable
from itertools import chain, repeat
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import h5py
import numpy as np
import polars as pl
import xlsxwriter
import zstandard
from scipy.io import savemat

from rigline_cli.maintenance.archive import block_name

MIB = 2**20
_SHEET = "xl/worksheets/sheet1.xml"


def spaces(mebibytes: int) -> Iterable[bytes]:
    return repeat(b" " * MIB, mebibytes)


def empty_file(path: Path, size: int) -> None:
    with path.open("wb") as file:
        file.truncate(size)


def archive(path: Path, members: dict[str, Iterable[bytes]]) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as packed:
        for name, pieces in members.items():
            with packed.open(name, "w") as member:
                member.writelines(pieces)


def workbook(path: Path, cells: dict[str, str]) -> None:
    """A header that both a table and a list of events can have, one row, and these cells."""
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["subject", "time", "event"])
        sheet.write_row("A2", ["R1", 1, "lick"])
        for place, text in cells.items():
            sheet.write(place, text)


def padded_workbook(path: Path, mebibytes: int, part: str = _SHEET) -> None:
    workbook(path, {})
    with ZipFile(path) as plain:
        members = {name: [plain.read(name)] for name in plain.namelist()}
    archive(path, members | {part: chain(members[part], spaces(mebibytes))})


def mat5(path: Path, session: object) -> None:
    savemat(path, {"SessionData": session}, appendmat=False, do_compression=True)


def nested(depth: int) -> object:
    return {"inner": nested(depth - 1)} if depth else 1


def bpod_trial(events: int) -> object:
    return {"RawEvents": {"Trial": {"Events": {"Port1In": np.zeros(events)}}}, "TrialStartTimestamp": 0}


def padded_session(mebibytes: int) -> object:
    return {**bpod_trial(1), "Padding": np.zeros(mebibytes * MIB // 8)}


def packed_mat5(path: Path, kind: int, count: int, pieces: list[bytes]) -> None:
    """One compressed row of `count` values of a MATLAB class, whose content is `pieces`."""
    mat5(path, 0)
    head = struct.pack("<10I", 6, 8, kind, 0, 5, 8, 1, count, 1, 11) + b"SessionData".ljust(16, b"\0")
    tag, packer = struct.pack("<II", 14, len(head) + sum(map(len, pieces))), zlib.compressobj(1)
    body = b"".join([*map(packer.compress, [tag, head, *pieces]), packer.flush()])
    path.write_bytes(path.read_bytes()[:128] + struct.pack("<II", 15, len(body)) + body)


def mat5_numbers(path: Path, mebibytes: int) -> None:
    size = mebibytes * MIB
    packed_mat5(path, 6, size // 8, [struct.pack("<II", 9, size), *spaces(mebibytes)])


def mat5_cells(path: Path, count: int) -> None:
    packed_mat5(path, 1, count, [struct.pack("<II", 14, 0) * count])


def _with_mat73_header(path: Path) -> None:
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def mat73_numbers(path: Path, count: int, chunk: int = 1) -> None:
    """HDF5 unpacks a whole chunk, however few of its numbers the array has."""
    with h5py.File(path, "w", userblock_size=512) as file:
        numbers = file.create_dataset(
            "SessionData", (count,), "f8", chunks=(chunk,), maxshape=(None,), compression="gzip"
        )
        numbers.id.write_direct_chunk((0,), zlib.compress(bytes(8 * chunk), 1))
    _with_mat73_header(path)


def mat73_cells(path: Path, width: int, depth: int) -> None:
    """Cell arrays within each other, in each of which all the cells refer to one array."""
    with h5py.File(path, "w", userblock_size=512) as file:
        inner = file.create_dataset("number", data=[1.0])
        for level in range(depth):
            cells = np.full(width, inner.ref, h5py.ref_dtype)
            inner = file.create_dataset(str(level), data=cells, compression="gzip")
        file["SessionData"] = inner
    _with_mat73_header(path)


def backup_block(path: Path, mebibytes: int) -> None:
    manifest = {"format": 1, "rigline": "", "schema": "", "made_at": "2026-03-01T00:00:00Z"}
    packer = zstandard.ZstdCompressor(1).compressobj(mebibytes * MIB)
    members = {
        "manifest.json": [json.dumps(manifest | {"tables": {}, "spool": False}).encode()],
        block_name("chunks", 0): [*map(packer.compress, spaces(mebibytes)), packer.flush()],
    }
    archive(path, members)


def bundle_table(path: Path, rows: int) -> None:
    """A released bundle, with one more table whose values are all equal."""
    pl.select(same=pl.repeat(True, rows)).write_parquet(table := io.BytesIO(), row_group_size=rows)
    [released] = (Path(__file__).parents[1] / "tests/stored/v0.1.0").glob("*bundle*")
    path.write_bytes(released.read_bytes())
    with ZipFile(path, "a") as bundle:
        bundle.writestr("results/same.parquet", table.getvalue())
