"""Numeric arrays from a MATLAB file of version 5 to 7.

SciPy's reader crashes the whole process on some damaged files, and unpacks without limit.
"""

import math
import struct
import zlib
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

HEADER_BYTES = 128
COMPRESSED = 15
NUMERIC_CLASSES = range(6, 16)
_DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_NAME_WITHIN = 512
"""Bytes from a variable's start, so that only the wanted ones need unpacking."""


def read_arrays(data: bytes, names: Collection[str], max_size: int) -> dict[str, NDArray[np.float64]]:
    """The named variables that are numeric. Raises ValueError, or OverflowError past `max_size` numbers."""
    if data.startswith(b"MATLAB 7.3"):
        raise ValueError("MATLAB's v7.3 files cannot be read; save it with -v7")
    order = {b"IM": "<", b"MI": ">"}.get(data[HEADER_BYTES - 2 : HEADER_BYTES])
    if order is None:
        raise ValueError("not a MATLAB file")
    arrays = {}
    try:
        for kind, body in _elements(memoryview(data)[HEADER_BYTES:], order, whole=True):
            start = _unpack(body, _NAME_WITHIN, whole=False) if kind == COMPRESSED else body
            (_, flags), (_, shape), (_, name_bytes) = islice(_elements(start, order), 3)
            name = bytes(name_bytes).decode("latin-1")
            array_class = struct.unpack_from(f"{order}I", flags)[0] & 0xFF
            if name not in names or name in arrays or array_class not in NUMERIC_CLASSES:
                continue
            sizes = np.frombuffer(shape, f"{order}i4").tolist()
            if not 0 <= (count := math.prod(sizes)) <= max_size:
                raise OverflowError(f"{name} has more than the limit of {max_size:,} numbers")
            variable = _unpack(body, _NAME_WITHIN + 8 * count, whole=True) if kind == COMPRESSED else body
            _, _, _, (dtype, values) = islice(_elements(variable, order), 4)
            arrays[name] = (
                np.frombuffer(values, order + _DTYPES[dtype]).astype(float).reshape(sizes, order="F")
            )
    except (struct.error, zlib.error, KeyError, ValueError) as error:
        raise ValueError("the MATLAB file is damaged or cut short") from error
    return arrays


def _elements(data: memoryview, order: str, whole: bool = False) -> Iterator[tuple[int, memoryview]]:
    """Each element's type and content. Unless `data` is `whole`, the last may be incomplete."""
    place = 0
    while place < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, place)
        if kind >> 16:  # Up to four bytes are packed into the tag itself.
            yield kind & 0xFFFF, data[place + 4 : place + 4 + (kind >> 16)]
            place += 8
        elif whole and place + 8 + length > len(data):
            raise ValueError("the element runs past the end")
        else:
            yield kind, data[place + 8 : place + 8 + length]
            place += 8 + length + (0 if kind == COMPRESSED else -length % 8)


def _unpack(body: memoryview, limit: int, whole: bool) -> memoryview:
    """A compressed variable, without its own tag. Only the whole of it is held to its checksum."""
    unpacker = zlib.decompressobj()
    unpacked = unpacker.decompress(body, limit)
    if whole and not unpacker.eof:
        raise ValueError("the variable does not end where it should")
    return memoryview(unpacked)[8:]
