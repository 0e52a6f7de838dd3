"""Ways of making arrays that several parts share."""

from typing import Any, TypeVar

import numpy as np

from wayout_protocol.columns import Array
from wayout_protocol.limits import MAX_ROBOTS

Table = TypeVar("Table", bound=tuple[Array, ...])
_MOST_KEPT = 64


def per_robot(dtype: str, fill: int = 0) -> Array:
    return np.full(MAX_ROBOTS, fill, dtype)


class FirstRows(dict[int, Table]):
    """Views of a table's first so many rows, by their count. They are kept, as one batch is mostly as long as the last.

    Those that are not `writeable` are like a decoded frame's columns, so that one compiled kernel takes both.
    """

    def __init__(self, table: Table, writeable: bool = False) -> None:
        self._table, self._writeable = table, writeable

    def __missing__(self, count: int) -> Table:
        if len(self) == _MOST_KEPT:
            self.clear()
        rows = self[count] = type(self._table)(*(column[:count] for column in self._table))
        for column in rows:
            column.setflags(write=self._writeable)
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes views of its own table: copied ones would be views no more."""
        return type(self), (self._table, self._writeable)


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
