"""The agent's memory: the names that it has read, and its `Experience`, which grows as rooms are seen."""

from typing import Any

import numpy as np

from wayout.agent.experience import (
    COUNTS,
    DOORS,
    MOVES,
    NONE,
    OUTCOMES,
    REPEATS,
    ROOMS,
    Doors,
    Experience,
    Moves,
    Outcomes,
    Rooms,
    link_all,
    remember,
)
from wayout.arrays import Table, widened
from wayout_protocol import messages
from wayout_protocol.columns import Array, Columns, join_names, split_names

_OUTCOME_COLUMNS = ("door", "room", "ending", "times", "reward")


def new_table(kind: type[Table], *dtypes: str) -> Table:
    return kind(*(np.zeros(0, dtype) for dtype in dtypes))


def grown(table: Table, size: int, **fills: float) -> Table:
    """A named tuple of equally long arrays, with room for `size` rows."""
    if len(table[0]) >= size:
        return table
    named: Any = table
    return type(table)(*(widened(column, size, fills.get(name, 0)) for name, column in named._asdict().items()))


def _small_copy(column: Array) -> Array:
    """Counts take eight bytes each, and mostly need one."""
    return column.astype(np.min_scalar_type(column.max(initial=0)) if column.dtype == np.int64 else column.dtype)


class _Names(dict[str, int]):
    """Gives each name a number, so that kernels can tell that a door bears a room's name."""

    def __init__(self) -> None:
        self.in_order: list[str] = []

    def __missing__(self, name: str) -> int:
        number = self[name] = len(self.in_order)
        self.in_order.append(name)
        return number


class Memory:
    def __init__(self) -> None:
        self.seen = Experience(
            new_table(Rooms, "i4", "i4", "u1", "?", "?", "i4"),
            new_table(Doors, "i4", "i4", "i8", "i8", "i4", "i4", "i4"),
            new_table(Outcomes, "i4", "i4", "u1", "i8", "f8", "i4", "i4"),
            np.zeros(COUNTS, np.int64),
            np.zeros(1),
        )
        self.tally = self.seen.tally
        self.rooms = self.doors = 0
        self.room_named = np.zeros(0, np.int32)  # per name: the room that bears it, if one has been entered
        self._names = _Names()
        self._written, self._names_written = bytearray(), 0
        self._spare_outcomes = 0
        self._make_room()

    def add(self, new: messages.Rooms) -> None:
        new.check()
        number = self._names.__getitem__
        room_names = np.fromiter(map(number, new.rooms), np.int32, len(new.rooms))
        door_names = np.fromiter(map(number, new.doors), np.int32, len(new.doors))
        self._add(room_names, np.array(new.door_counts, np.int32), door_names)

    def remember(self, moves: Moves) -> None:
        self._spare_outcomes -= len(moves.door)
        if self._spare_outcomes < 0:
            self._make_room(len(moves.door))
        remember(self.seen, moves)

    def room_names(self, first: int = 0, last: int | None = None) -> list[str]:
        return self._spelled(self.seen.rooms.name[: self.rooms][first:last])

    def door_names(self, first: int, last: int) -> list[str]:
        return self._spelled(self.seen.doors.name[first:last])

    def doors_of(self, room: int) -> tuple[int, int]:
        first_door = self.seen.rooms.first_door
        return int(first_door[room]), int(first_door[room + 1])

    def to_columns(self) -> Columns:
        """A copy, which another thread may take its time over."""
        self._written += join_names(self._names.in_order[self._names_written :]).data
        self._names_written = len(self._names)
        rooms, doors, outcomes, tally, noise = self.seen
        return {
            "names": np.frombuffer(bytes(self._written), np.uint8),
            "room_name": rooms.name[: self.rooms].copy(),
            "door_count": np.diff(rooms.first_door[: self.rooms + 1]),
            "door_name": doors.name[: self.doors].copy(),
            "tries": _small_copy(doors.tries[: self.doors]),
            "noise": np.array([noise[0], tally[REPEATS]]),
        } | {f"outcome_{name}": _small_copy(getattr(outcomes, name)[: tally[OUTCOMES]]) for name in _OUTCOME_COLUMNS}

    @classmethod
    def from_columns(cls, saved: Columns) -> "Memory":
        memory = cls()
        for name in split_names(saved["names"]):
            memory._names[name]
        memory._add(saved["room_name"], saved["door_count"], saved["door_name"])
        memory.adopt(saved)
        return memory

    def adopt(self, saved: Columns) -> None:
        """Take tries and outcomes from `saved`, whose doors and rooms are numbered as here."""
        outcomes = len(saved["outcome_door"])
        for column, limit in (("outcome_door", self.doors), ("outcome_room", self.rooms)):
            if outcomes and not 0 <= saved[column].min() <= saved[column].max() < limit:
                raise ValueError(f"{column} is out of range")
        self._make_room(outcomes)
        seen = self.seen
        for name in _OUTCOME_COLUMNS:
            getattr(seen.outcomes, name)[:outcomes] = saved[f"outcome_{name}"]
        seen.doors.tries[: self.doors] = saved["tries"]
        seen.noise[0], seen.tally[REPEATS] = saved["noise"]
        seen.tally[MOVES] = saved["tries"].sum()
        link_all(seen, outcomes)
        self._make_room()

    def _add(self, room_names: Array, door_counts: Array, door_names: Array) -> None:
        first_room, first_door = self.rooms, self.doors
        self.rooms += len(room_names)
        self.doors += len(door_names)
        self._make_room()
        rooms, doors = self.seen.rooms, self.seen.doors
        numbers = np.arange(first_room, self.rooms, dtype=np.int32)
        rooms.name[first_room : self.rooms] = room_names
        rooms.first_door[first_room + 1 : self.rooms + 1] = first_door + door_counts.cumsum()
        doors.name[first_door : self.doors] = door_names
        doors.room[first_door : self.doors] = numbers.repeat(door_counts)
        self.room_named[room_names] = numbers
        self.tally[ROOMS], self.tally[DOORS] = self.rooms, self.doors

    def _make_room(self, new_outcomes: int = 0) -> None:
        seen = self.seen
        outcomes = int(self.tally[OUTCOMES]) + new_outcomes
        self.seen = Experience(
            grown(seen.rooms, self.rooms + 1, first_arrival=NONE),
            grown(seen.doors, self.doors, first_outcome=NONE, last_outcome=NONE),
            grown(seen.outcomes, outcomes + 4096),
            seen.tally,
            seen.noise,
        )
        self.room_named = widened(self.room_named, len(self._names), NONE)
        self._spare_outcomes = len(self.seen.outcomes.door) - outcomes

    def _spelled(self, numbers: Array) -> list[str]:
        return list(map(self._names.in_order.__getitem__, numbers.tolist()))
