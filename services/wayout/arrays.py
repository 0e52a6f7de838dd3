"""Ways of making arrays that several parts share."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import numpy as np

from wayout_protocol.columns import Array
from wayout_protocol.limits import MAX_ROBOTS

Table = TypeVar("Table", bound=tuple[Array, ...])


def per_robot(dtype: str, fill: int = 0) -> Array:
    return np.full(MAX_ROBOTS, fill, dtype)


def first_rows(table: Table) -> Callable[[int], Table]:
    """Gives views of the table's first so many rows. They are kept, as one batch is mostly as long as the last."""
    return lru_cache(64)(lambda count: type(table)(*(column[:count] for column in table)))


def read_only(table: Table) -> Table:
    """Views like those of a decoded frame, so that one compiled kernel takes both."""
    return type(table)(*(np.frombuffer(column.data.toreadonly(), column.dtype) for column in table))


def spans(starts: Array, counts: Array) -> Array:
    """`range(start, start + count)` for each pair, end to end."""
    ends = counts.cumsum()
    numbers: Array = (starts - ends + counts).repeat(counts)
    numbers += np.arange(len(numbers))
    return numbers


def widened(array: Array, size: int, fill: float = 0) -> Array:
    """`array` if it has `size` places, or else a copy with room to spare."""
    if len(array) >= size:
        return array
    wider = np.zeros(size + size // 2 + 16, array.dtype)
    wider[: len(array)] = array
    if fill:
        wider[len(array) :] = fill
    return wider
