"""Named arrays as bytes: the form of records on the wire, of a recording's blocks and of saved Q."""

import json
import math
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from wayout_protocol.errors import ProtocolError

Array = NDArray[Any]
Columns = dict[str, Array]
Bytes = bytes | bytearray | memoryview

_LENGTH = struct.Struct("<I")
_TYPES = {np.dtype(name).str for name in ("?", "u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8")}
_MAX_UNPACKED = 2**31
_MAX_AXES = 4
# Among random doors, short matches cost time and save nothing.
_QUICK = zstandard.ZstdCompressionParameters.from_level(1, min_match=7, write_checksum=True)


def compress(columns: Mapping[str, Array], facts: Mapping[str, Any] | None = None) -> bytes:
    """The arrays, and `facts` as JSON: small, and with a checksum."""
    planes = [_planes_needed(column) for column in columns.values()]
    parts = pieces(columns, facts, planes)
    header = next(parts)
    size = len(header) + sum(c.size * (p or c.itemsize) for c, p in zip(columns.values(), planes, strict=True))
    stream = zstandard.ZstdCompressor(compression_params=_QUICK).compressobj(size)
    output = []
    for piece in chain([header], parts):
        output.append(stream.compress(piece))
        if len(piece) > 256:  # gives the next piece an entropy table of its own
            output.append(stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK))
    return b"".join([*output, stream.flush()])


def unpack(data: Bytes) -> tuple[Columns, dict[str, Any]]:
    """The columns and facts given to `pieces`. Arrays may be read-only views of `data`."""
    try:
        (length,) = _LENGTH.unpack_from(data)
        offset = _LENGTH.size + length
        facts, layout = json.loads(bytes(data[_LENGTH.size : offset]))
        columns = {}
        for name, dtype, shape, planes in layout:
            columns[name], offset = _read_column(data, offset, dtype, shape, planes)
        if offset != len(data):
            raise ValueError("bytes are left over")
        return columns, dict(facts)
    except (struct.error, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ProtocolError("malformed", f"damaged columns: {error}") from error


def decompress(data: Bytes) -> tuple[Columns, dict[str, Any]]:
    try:
        if not 0 <= zstandard.frame_content_size(data) <= _MAX_UNPACKED:
            raise ProtocolError("too-large", "compressed columns must state a size of at most 2 GiB")
        return unpack(zstandard.ZstdDecompressor().decompress(data))
    except zstandard.ZstdError as error:
        raise ProtocolError("malformed", f"damaged columns: {error}") from error


def join_names(names: Iterable[str]) -> Array:
    """Text as a column: each name in UTF-8, then a zero byte."""
    return np.frombuffer("\0".join([*names, ""]).encode(), np.uint8)


def split_names(column: Array) -> list[str]:
    return column.tobytes().decode().split("\0")[:-1]


def pieces(
    columns: Mapping[str, Array], facts: Mapping[str, Any] | None, planes: Sequence[int] = ()
) -> Iterator[Bytes]:
    """The uncompressed form, a piece at a time. `planes` says how many bytes to keep of each column; 0 is all."""
    layout = [
        (name, column.dtype.str, column.shape, kept)
        for (name, column), kept in zip(columns.items(), planes or [0] * len(columns), strict=True)
    ]
    header = json.dumps([facts or {}, layout], separators=(",", ":")).encode()
    header += b" " * (-(_LENGTH.size + len(header)) % 8)  # aligns the first column
    yield _LENGTH.pack(len(header)) + header
    for column, (*_, kept) in zip(columns.values(), layout, strict=True):
        flat = np.ascontiguousarray(column).reshape(-1)
        if kept:
            yield from ((flat >> 8 * plane if plane else flat).astype("u1").data for plane in range(kept))
        else:
            yield flat.view("u1").data


def _planes_needed(column: Array) -> int:
    """Whole numbers are stored a byte at a time, without the bytes that are zero throughout."""
    if column.dtype.kind not in "iu" or column.itemsize == 1 or column.size == 0:
        return 0
    bits = int(np.bitwise_or.reduce(column, axis=None))
    return column.itemsize if bits < 0 else max(1, (bits.bit_length() + 7) // 8)


def _read_column(data: Bytes, offset: int, dtype: str, shape: list[int], planes: int) -> tuple[Array, int]:
    is_sized = len(shape) <= _MAX_AXES and all(isinstance(size, int) and size >= 0 for size in [*shape, planes])
    if dtype not in _TYPES or not is_sized:
        raise ValueError("a column has an unknown type or shape")
    count, width = math.prod(shape), np.dtype(dtype).itemsize
    if not planes:
        return np.frombuffer(data, dtype, count, offset).reshape(shape), offset + count * width
    if planes > width:
        raise ValueError("a column has more planes than bytes")
    stored = np.frombuffer(data, "u1", count * planes, offset).reshape(planes, count)
    column = stored[-1].astype(f"<u{width}")
    for plane in stored[-2::-1]:
        column <<= 8
        column |= plane
    return column.view(dtype).reshape(shape), offset + count * planes
