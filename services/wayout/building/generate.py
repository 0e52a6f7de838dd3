"""Random buildings, for trials and benchmarks. One kind, size and seed always give the same building."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from wayout.building.assemble import assemble, check_size
from wayout.building.model import Building
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError

FLAKY_CHANCE = 0.5
_SPACING = 4.0  # metres between neighbouring rooms

# Given the two rooms at each inner wall, and the width: the length of its door, or 0 for no door.
Kind = Callable[[Array, Array, int, np.random.Generator], Array]


def generate(kind: str, width: int, height: int, seed: int, flaky: float = 0.0) -> Building:
    """Rooms are named x,y, and the goal is 0,0. `flaky` is the share of doors that open half the time."""
    if min(width, height) < 1 or width * height < 2:
        raise WayoutError("a building needs at least two rooms")
    check_size(width * height, 0)
    random = np.random.default_rng(seed)
    cell = np.arange(width * height).reshape(height, width)
    one = np.concatenate([cell[:, :-1].ravel(), cell[:-1].ravel()])
    other = np.concatenate([cell[:, 1:].ravel(), cell[1:].ravel()])
    length = KINDS[kind](one, other, width, random)
    one, other, length = one[length > 0], other[length > 0], length[length > 0]
    opens = np.where(random.random(len(one)) < flaky, FLAKY_CHANCE, 1.0)
    y, x = np.divmod(cell.ravel(), width)
    return assemble(
        f"{kind} {width}x{height}, seed {seed}",
        [f"{column},{row}" for row in range(height) for column in range(width)],
        np.concatenate([one, other]),
        np.concatenate([other, one]),
        length=np.tile(length, 2),
        opens=np.tile(opens, 2),
        goals=(0,),
        position=np.column_stack([x, height - 1 - y]) * _SPACING,
    )


def _maze(one: Array, other: Array, width: int, random: np.random.Generator) -> Array:
    """One way only between any two rooms, and every door of length 1."""
    rooms, order = int(other.max()) + 1, random.permutation(len(one))
    ends = (one.astype(np.int32), other.astype(np.int32))  # before SciPy 1.17.1, no wider ones are taken
    tree = minimum_spanning_tree(coo_array((order + 1.0, ends), shape=(rooms, rooms)).tocsr())
    return np.isin(order + 1.0, tree.data).astype(np.float64)


def _grid(one: Array, other: Array, width: int, random: np.random.Generator) -> Array:
    """A maze with a fifth of its other walls opened, and lengths from 1 to 10."""
    has_door = (_maze(one, other, width, random) > 0) | (random.random(len(one)) < 0.2)
    lengths: Array = has_door * random.integers(1, 11, len(one))
    return lengths


def _office(one: Array, other: Array, width: int, random: np.random.Generator) -> Array:
    """Corridors with a row of offices on each side, joined at both ends and now and then between."""
    (row, column), across = np.divmod(one, width), other - one < width
    last_row = other.max() // width
    is_corridor = (row % 3 == 1) | ((row == last_row) & (row % 3 == 0))
    joins = (column == 0) | (column == width - 1) | (column % 8 == 0)
    corridor = np.where(across, is_corridor, joins)
    into_office = ~across & (row % 3 != 2)
    between_offices = random.random(len(one)) < 0.1
    office_lengths = _SPACING + random.integers(0, 5, len(one)) / 2
    return np.select([corridor, into_office | between_offices], [_SPACING, office_lengths], 0.0)


KINDS: dict[str, Kind] = {"office": _office, "grid": _grid, "maze": _maze}
