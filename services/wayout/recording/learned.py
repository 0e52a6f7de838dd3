"""One snapshot of the agent, laid over the building: Q, and what is known of each door."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice, repeat
from typing import Any

import numpy as np

from wayout.arrays import spans
from wayout.building.model import Building, Scheme
from wayout_protocol.columns import Array, Columns, split_names
from wayout_protocol.errors import ProtocolError


class Learned:
    """Arrays are per door or per room, in the building's order."""

    def __init__(self, building: Building, scheme: Scheme, snapshot: Columns, facts: dict[str, Any]) -> None:
        self.building, self.costs, self._snapshot = building, scheme != "exit", snapshot
        self.move: int = facts["move"]
        self.settled: bool = facts["settled"]
        self.learner: str = facts["learner"]
        self.discount: float = facts["discount"]
        names = split_names(snapshot["names"])  # of doors too
        numbers = np.fromiter(map(building.room_numbers.get, names, repeat(-1)), np.int32, len(names))
        self._room = numbers[snapshot["room_name"]]
        if (self._room < 0).any():
            raise ProtocolError("malformed", "a snapshot has a room that the building lacks")
        self._door = spans(building.first_door[self._room], snapshot["door_count"])
        self.seen = np.zeros(len(building.rooms), np.bool_)
        self.seen[self._room] = True
        self.q = self._per_door(snapshot["q"], -np.inf if self.costs else 0.0)
        self.tries = self._per_door(snapshot["tries"], 0)

    @cached_property
    def chance(self) -> Array:
        """Of getting through, since the door was last seen to change. NaN for an untried door."""
        door, room = self._door[self._snapshot["outcome_door"]], self._room[self._snapshot["outcome_room"]]
        return self._mean(room == self.building.door_to[door])

    @cached_property
    def mean_reward(self) -> Array:
        """Of one try. NaN for an untried door."""
        return self._mean(self._snapshot["outcome_reward"])

    @cached_property
    def value(self) -> Array:
        """Each room's largest Q; minus infinity where none is known."""
        value = np.full(len(self.seen), -np.inf)
        np.maximum.at(value, self.building.door_from, np.where(self.tries > 0, self.q, -np.inf))
        return value

    @property
    def knows_a_way(self) -> Array:
        """Per room. Under `exit` rewards Q starts at 0, which then says nothing."""
        known: Array = np.isfinite(self.value) & (self.costs | (self.value != 0))
        return known

    def table(self, rooms: Iterable[int] | None = None, scaled: bool = False) -> dict[str, dict[str, float | None]]:
        """A row for each room that has been seen. None where no way out is known."""
        building = self.building
        chosen = np.flatnonzero(self.seen) if rooms is None else np.fromiter(rooms, np.int64)
        counts = building.first_door[chosen + 1] - building.first_door[chosen]
        doors = spans(building.first_door[chosen], counts)
        q = self.q[doors]
        if scaled:
            q = q * (100 / (np.abs(self.q[np.isfinite(self.q)]).max(initial=0) or 100))
        values = np.where(np.isfinite(q), q.astype(object), np.array(None)).tolist()
        cells = zip(building.names_of_doors(doors), values, strict=True)
        rows = zip(building.names_of_rooms(chosen), counts.tolist(), strict=True)
        return {room: dict(islice(cells, count)) for room, count in rows}

    def _per_door(self, values: Array, fill: float) -> Array:
        spread = np.full(self.building.door_count, fill, values.dtype)
        spread[self._door] = values
        return spread

    def _mean(self, per_outcome: Array) -> Array:
        door, count = self._door[self._snapshot["outcome_door"]], self._snapshot["outcome_times"]
        size = self.building.door_count
        with np.errstate(invalid="ignore"):
            return np.bincount(door, count * per_outcome, size) / np.bincount(door, count, size)
