"""The shape of a building: its rooms, where they lie, and which of them the doors join."""

import cmath
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wayout_protocol.columns import Array


@dataclass(frozen=True, eq=False)
class Scan:
    """An occupancy map of one floor. Row 0 is the top; `origin` is the bottom left corner (x, y, yaw)."""

    origin: tuple[float, float, float]
    resolution: float  # metres per cell
    grey: Array  # uint8 per cell: the picture
    room: Array  # int32 per cell: the room that it belongs to, or -1
    # int32 rows of (room, other room, row, column): the corners of the walk between two neighbours' waypoints
    ways: Array = field(default_factory=lambda: np.zeros((0, 4), np.int32))

    def way(self, room: int, other: int) -> Array:
        """The (x, y) of each corner of a door's walk. Straight lines between them pass no wall."""
        rows = self._rows_of_ways.get((min(room, other), max(room, other)), [])
        return self._corners[rows[:: 1 if room < other else -1]]

    @cached_property
    def _corners(self) -> Array:
        return self.position_of(self.ways[:, 2], self.ways[:, 3])

    @cached_property
    def _rows_of_ways(self) -> dict[tuple[int, int], list[int]]:
        rows: dict[tuple[int, int], list[int]] = {}
        for row, (room, other) in enumerate(self.ways[:, :2].tolist()):
            rows.setdefault((room, other), []).append(row)
        return rows

    def cell_at(self, x: float, y: float) -> tuple[int, int] | None:
        """The row and column under a position, if it is on the map."""
        left, bottom, yaw = self.origin
        offset = complex(x - left, y - bottom) / cmath.rect(self.resolution, yaw)
        height, width = self.room.shape
        if 0 <= offset.real < width and 0 <= offset.imag < height:
            return height - 1 - int(offset.imag), int(offset.real)
        return None

    def position_of(self, rows: Array, columns: Array) -> Array:
        """The (x, y) of the middle of each cell."""
        left, bottom, yaw = self.origin
        offset = (columns + 0.5 + 1j * (len(self.room) - rows - 0.5)) * cmath.rect(self.resolution, yaw)
        return np.stack([left + offset.real, bottom + offset.imag], axis=-1)


@dataclass(frozen=True, eq=False, kw_only=True)
class FloorPlan:
    """Rooms and doors are numbered from 0. Room r has the doors `first_door[r]` up to `first_door[r + 1]`.

    A two-way door is two doors.
    """

    name: str
    rooms: list[str]
    first_door: Array  # int32, one more than there are rooms
    door_to: Array  # int32 per door
    own_door_names: Mapping[int, str] = field(default_factory=dict)  # others are named as the room behind
    position: Array | None = None  # float64 (x, y) per room in the map's frame; NaN where a room has none
    is_grid: bool = False  # positions are cells: y grows downward
    floors: tuple[str, ...] = ()
    floor: Array | None = None  # int32 per room, into `floors`
    scan: Scan | None = None
    room_ids: list[str] | None = None  # what a vehicle's own layout calls each room ...
    door_ids: list[str] | None = None  # ... and each door
    places: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # named groups of rooms, for goals

    @property
    def door_count(self) -> int:
        return len(self.door_to)

    @cached_property
    def door_from(self) -> Array:
        return np.repeat(np.arange(len(self.rooms), dtype=np.int32), np.diff(self.first_door))

    @cached_property
    def room_numbers(self) -> dict[str, int]:
        return dict(zip(self.rooms, range(len(self.rooms)), strict=True))

    def is_unnamed(self, room: int) -> bool:
        """Whether the room goes by its id, as its map gave it no name."""
        return self.room_ids is not None and self.room_ids[room] == self.rooms[room]

    def doors_of(self, room: int) -> range:
        return range(self.first_door[room], self.first_door[room + 1])

    def door_name(self, door: int) -> str:
        return self.own_door_names.get(door) or self.rooms[self.door_to[door]]

    def names_of_rooms(self, rooms: Array) -> list[str]:
        names: list[str] = self._room_names[rooms].tolist()
        return names

    def names_of_doors(self, doors: Array) -> list[str]:
        if not self.own_door_names:
            return self.names_of_rooms(self.door_to[doors])
        names: list[str] = self.door_names[doors].tolist()
        return names

    @cached_property
    def door_names(self) -> Array:
        """Every door's name, as an array of objects."""
        names: Array = self._room_names[self.door_to]
        names[list(self.own_door_names)] = list(self.own_door_names.values())
        return names

    @cached_property
    def _room_names(self) -> Array:
        return np.array(self.rooms, dtype=object)

    def doors_between(self, room: int, other: int) -> list[int]:
        doors = self.doors_of(room)
        return [doors[at] for at in np.flatnonzero(self.door_to[doors.start : doors.stop] == other)]
