"""MATLAB version 5 files, checked before SciPy reads them.

SciPy's compiled reader trusts the sizes and type numbers in a file, so a damaged one could exhaust memory or
crash the process. The elements are unpacked and walked here first.
"""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from rigline.errors import InputError
from rigline.readers.limits import BYTES_AN_ARRAY, MatFileLimits
from rigline.readers.matfile_hdf5 import read_hdf5_variable

_HEADER_BYTES = 128
_PACKED_PIECE = 16_384
_MOST_PLAIN = 7
"""The most elements, other than matrices, that a matrix has. A complex sparse one has this many."""
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _TEXT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX = 0x800
_NOT_AS_PROMISED = "a matrix does not hold what its size promises"
_TAG = struct.Struct("<II")


def read_variable(data: bytes, name: str, source: str) -> object:
    """A variable as dicts, lists and squeezed arrays; None if the file has none of that name."""
    from scipy.io import loadmat

    if data[124:_HEADER_BYTES] == b"\x00\x02IM":
        return read_hdf5_variable(data, name, source)
    if data[124:_HEADER_BYTES] != b"\x00\x01IM":
        raise InputError(
            source, "this MAT-file is not of version 5 or 7.3. In MATLAB, save it again with '-v7'."
        )
    try:
        _check(memoryview(data)[_HEADER_BYTES:], MatFileLimits(source, len(data)))
        with warnings.catch_warnings(action="ignore"):
            # The stubs omit that it takes an open file.
            return loadmat(io.BytesIO(data), variable_names=[name], simplify_cells=True).get(name)  # type: ignore[arg-type]
    except InputError:
        raise
    except Exception as error:  # SciPy reports a damaged file through errors of many types.
        raise InputError(source, f"the MAT-file is damaged or cut off: {error}") from error


def _check(body: memoryview, limits: MatFileLimits) -> None:
    """SciPy unpacks the file again, so that only one unpacked copy is in memory at a time."""
    for kind, content in _elements(body):
        if kind == _COMPRESSED:
            _check_variables(zlib.decompress(content, bufsize=_unpacked_size(content, limits)), limits)
        elif len(content) % 8:  # SciPy would look for the next variable at another place than this does.
            raise ValueError("a variable lacks its padding")
        else:
            limits.add(len(content))
            _check_variables(_TAG.pack(kind, len(content)) + content, limits)


def _check_variables(unpacked: bytes, limits: MatFileLimits) -> None:
    for kind, matrix in _elements(memoryview(unpacked)):
        if kind != _MATRIX:
            raise ValueError("a variable is not a matrix")
        limits.add(BYTES_AN_ARRAY)
        _check_matrix(matrix, 1, limits)


def _unpacked_size(content: memoryview, limits: MatFileLimits) -> int:
    """The format does not state an unpacked size, so it is measured a piece at a time."""
    inflater, before = zlib.decompressobj(), limits.size
    for at in range(0, len(content), _PACKED_PIECE):
        limits.add(len(inflater.decompress(content[at : at + _PACKED_PIECE])))
        if inflater.eof:
            return limits.size - before
    raise ValueError("its compressed data stop early")


def _elements(body: memoryview) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(body):
        kind, size = _TAG.unpack_from(body, at)
        if kind >> 16:
            if kind >> 16 > 4 or kind & 0xFFFF not in _PLAIN_TYPES:
                raise ValueError("a small element is malformed")
            yield kind & 0xFFFF, body[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        elif at + 8 + size > len(body):
            raise ValueError("an element runs past the end")
        else:
            yield kind, body[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _check_matrix(body: memoryview, depth: int, limits: MatFileLimits) -> None:
    """A matrix must hold just the elements that its class and size promise."""
    limits.check_depth(depth)
    if not body:
        return
    elements = _elements(body)
    opening = list(islice(elements, _MOST_PLAIN + 1))
    plain = [content for _, content in takewhile(lambda each: each[0] in _PLAIN_TYPES, opening)]
    flags, _ = _TAG.unpack(plain[0])
    kind = flags & 0xFF
    count = 1 if kind == _OPAQUE else math.prod(plain[1].cast("I"))
    if kind in (_STRUCT, _OBJECT):
        expected = (5 + (kind == _OBJECT), count * (len(plain[-1]) // plain[-2].cast("I")[0]))
    else:
        numbers = 4 + 2 * (kind == _SPARSE) + bool(flags & _COMPLEX and kind != _TEXT)
        expected = {_CELL: (3, count), _FUNCTION: (3, 1), _OPAQUE: (4, 1)}.get(kind, (numbers, 0))
    too_large = count > len(body) and kind != _SPARSE
    if len(plain) != expected[0] or too_large:
        raise ValueError(_NOT_AS_PROMISED)
    limits.add(BYTES_AN_ARRAY * min(expected[1], len(body)))
    children = 0
    for inner, child in chain(opening[len(plain) :], elements):
        children += 1
        if inner != _MATRIX or children > expected[1]:
            raise ValueError(_NOT_AS_PROMISED)
        _check_matrix(child, depth + 1, limits)
    if children < expected[1]:
        raise ValueError(_NOT_AS_PROMISED)
