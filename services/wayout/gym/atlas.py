"""The rooms and doors behind a Gymnasium space's numbers."""

from collections.abc import Iterator

import numpy as np

from wayout.building import rewards
from wayout.building.model import Building
from wayout_protocol.errors import WayoutError
from wayout_protocol.limits import MAX_AGENT_MESSAGE, MAX_NAME_LENGTH
from wayout_protocol.messages import Rooms

_ROOMS_PER_RECALL = MAX_AGENT_MESSAGE // (5 * MAX_NAME_LENGTH)  # a letter takes 4 bytes at most
_BEYOND_ANY_ROUTE = 1e6  # where the lengths are not known


class Atlas:
    """With bounds alone, rooms are numbered as they are first entered, and keep their numbers from then on."""

    def __init__(self, max_rooms: int, max_doors: int) -> None:
        self.max_rooms, self.max_doors = max_rooms, max_doors
        self.rooms: list[str] = []
        self.door_counts = np.zeros(max_rooms, np.int64)
        self.dearest_route = _BEYOND_ANY_ROUTE
        self._first_door = np.zeros(max_rooms, np.int64)
        self._doors: list[str] = []
        self._fingerprints: set[str] = set()
        self._mismatch = "has started again with another building, goal or reward scheme"

    @classmethod
    def of(cls, building: Building) -> "Atlas":
        """Knows every room from the start, by the building's own numbers."""
        counts = np.diff(building.first_door)
        atlas = cls(len(building.rooms), int(counts.max(initial=1)))
        doors = building.door_names.tolist()
        atlas.add(Rooms.model_construct(rooms=building.rooms, door_counts=counts.tolist(), doors=doors))
        atlas._fingerprints = {rewards.fingerprint(building, scheme) for scheme in rewards.DISCOUNTS}
        atlas._mismatch = f"does not hold {building.name} as it is given here: give its building, goals and avoid"
        dearest_door = np.zeros(len(counts))
        tries = 1 / np.where(building.opens > 0, building.opens, 1)
        np.maximum.at(dearest_door, building.door_from, -rewards.failure_rewards(building, "time") * tries)
        atlas.dearest_route = float(dearest_door.sum())  # no route leaves a room twice
        return atlas

    def check(self, fingerprint: str) -> None:
        if self._fingerprints and fingerprint not in self._fingerprints:
            raise WayoutError(f"the environment {self._mismatch}")
        self._fingerprints = {fingerprint}

    def add(self, seen: Rooms) -> None:
        seen.check()
        counts = np.array(seen.door_counts, np.int64)
        places = slice(len(self.rooms), len(self.rooms) + len(counts))
        if places.stop > self.max_rooms:
            raise WayoutError(f"the building has more rooms than max_rooms={self.max_rooms}")
        if counts.max(initial=0) > self.max_doors:
            room = seen.rooms[counts.argmax()]
            raise WayoutError(f"the room {room} has {counts.max()} doors, more than max_doors={self.max_doors}")
        self.door_counts[places] = counts
        self._first_door[places] = len(self._doors) + counts.cumsum() - counts
        self.rooms += seen.rooms
        self._doors += seen.doors

    def recollections(self) -> Iterator[list[str]]:
        """The known rooms in order, as many at a time as fit in a message."""
        for first in range(0, len(self.rooms), _ROOMS_PER_RECALL):
            yield self.rooms[first : first + _ROOMS_PER_RECALL]

    def doors(self, room: int) -> list[str]:
        """The names of a room's doors, in the order of its actions."""
        first = self._first_door[room]
        return self._doors[first : first + self.door_counts[room]]
