"""MATLAB version 7.3 files, which are HDF5, read into the same dicts and arrays as version 5."""

import io
import math
from typing import Any

import numpy as np

from rigline.errors import InputError
from rigline.readers.limits import BYTES_AN_ARRAY, MatFileLimits


def read_hdf5_variable(data: bytes, name: str, source: str) -> object:
    """A variable as dicts, lists and squeezed arrays; None if the file has none of that name."""
    import h5py

    try:
        with h5py.File(io.BytesIO(data), "r") as file:
            return _Converter(file, MatFileLimits(source, len(data))).member(file, name, 1)
    except InputError:
        raise
    except Exception as error:  # h5py reports a damaged file through errors of many types.
        raise InputError(source, f"the MAT-file is damaged or cut off: {error}") from error


class _Converter:
    """Follows a variable's references, within the limits of size and depth. h5py has no type annotations."""

    def __init__(self, file: Any, limits: MatFileLimits) -> None:
        self._file, self._limits = file, limits
        self._known: dict[tuple[int, int], tuple[object, int]] = {}
        """By a node's address and depth, its value and the bytes that it counts for."""

    def member(self, group: Any, name: str, depth: int) -> object:
        import h5py

        # Any other link could name another file on this computer.
        is_own = isinstance(group.get(name, getlink=True), h5py.HardLink)
        self._limits.add(BYTES_AN_ARRAY)
        return self._value(group[name], depth) if is_own else None

    def _value(self, node: Any, depth: int) -> object:
        """A node that many cells refer to is read once, but counts each time."""
        import h5py

        self._limits.check_depth(depth)
        key, before = (h5py.h5o.get_info(node.id).addr, depth), self._limits.size
        if key in self._known:
            self._limits.add(self._known[key][1])
        else:
            self._known[key] = self._convert(node, depth), self._limits.size - before
        return self._known[key][0]

    def _convert(self, node: Any, depth: int) -> object:
        kind = node.attrs.get("MATLAB_class", b"")
        if not hasattr(node, "dtype"):
            return self._struct(node, depth) if kind in (b"struct", "struct") else None
        if node.external or node.is_virtual:
            raise ValueError("it keeps data in another file")
        if node.attrs.get("MATLAB_empty"):
            return np.empty(0)
        # HDF5 unpacks a whole chunk, however little of it the array fills.
        count = max(node.size, math.prod(node.chunks or ()))
        self._limits.add(count * node.dtype.itemsize + node.size * BYTES_AN_ARRAY * (node.dtype.kind == "O"))
        # MATLAB stores columns first.
        array = np.asarray(node[()]).T
        if array.dtype.kind == "O":
            cells = [self._value(self._file[each], depth + 1) for each in array.ravel(order="F")]
            return cells[0] if len(cells) == 1 else cells
        if kind in (b"char", "char"):
            return array.astype("<u2").tobytes().decode("utf-16-le", "replace")
        if "MATLAB_object_decode" in node.attrs:
            return None
        return array.item() if array.size == 1 else array.squeeze()

    def _struct(self, group: Any, depth: int) -> object:
        """In an array of structs each field is a list of references, which has no class of its own."""
        fields = {name: self.member(group, name, depth + 1) for name in group}
        lists = [each for each in fields.values() if isinstance(each, list)]
        if not fields or len(lists) < len(fields) or any("MATLAB_class" in group[n].attrs for n in fields):
            return fields
        return [dict(zip(fields, each, strict=True)) for each in zip(*lists, strict=True)]
