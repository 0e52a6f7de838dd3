"""A building as coloured points in space: x to the right, y away, and floors above one another."""

import numpy as np

from wayout.building.layout import positions
from wayout.building.model import Building
from wayout.building.paths import stranded
from wayout_protocol.columns import Array

POINT = np.dtype([("position", "<f4", 3), ("colour", "u1", 4)])
ROOM, GOAL, STRANDED = (86, 180, 233, 255), (0, 158, 115, 255), (213, 94, 0, 255)
DOOR, WALL, ROBOT = (150, 150, 150, 255), (110, 110, 110, 255), (240, 228, 66, 255)
STOREY = 4.0  # metres; maps do not say
_MOST_DOOR_DOTS, _DOTS_PER_DOOR = 1_000_000, 16
_OCCUPIED = 90  # darker than this on an occupancy map


def points(places: Array, colour: tuple[int, ...]) -> Array:
    cloud = np.empty(len(places), POINT)
    cloud["position"], cloud["colour"] = places, colour
    return cloud


class Scenery:
    def __init__(self, building: Building) -> None:
        self._building = building
        self.position = np.zeros((len(building.rooms), 3))
        self.position[:, :2] = positions(building) * (1, -1 if building.is_grid else 1)
        if building.floor is not None:
            self.position[:, 2] = building.floor * STOREY

    def rooms(self) -> Array:
        cloud = points(self.position, ROOM)
        cloud["colour"][stranded(self._building)], cloud["colour"][self._building.is_goal] = STRANDED, GOAL
        return cloud

    def lines(self) -> Array:
        """The two ends of each straight stretch of a door. On an occupancy map, doors bend around walls."""
        building, count = self._building, len(self.position)
        lower, upper = np.sort([building.door_from, building.door_to], axis=0).astype(np.int64)
        codes = np.sort((lower * count + upper)[lower != upper])  # np.unique hashes, which is far slower for millions
        pairs = np.stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], count), axis=1)
        if building.scan is None or not len(pairs):
            return self.position.take(pairs, axis=0)
        ways = [_on_the_ground(building.scan.way(*pair)) for pair in pairs.tolist()]
        return np.concatenate([np.stack([way[:-1], way[1:]], axis=1) for way in ways])

    def walls(self) -> Array:
        scan = self._building.scan
        walls = np.zeros((0, 2)) if scan is None else scan.position_of(*np.nonzero(scan.grey < _OCCUPIED))
        return points(_on_the_ground(walls), WALL)


def dotted(lines: Array) -> Array:
    dots = np.clip(_MOST_DOOR_DOTS // max(len(lines), 1), 1, _DOTS_PER_DOOR)
    along = np.linspace(0, 1, dots + 2)[1:-1, None, None]
    return points((lines[:, 0] + along * (lines[:, 1] - lines[:, 0])).reshape(-1, 3), DOOR)


def _on_the_ground(places: Array) -> Array:
    return np.pad(places, ((0, 0), (0, 1)))
