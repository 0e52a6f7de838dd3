"""A building put together one room and one door at a time."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from wayout.building.assemble import assemble, check_size
from wayout.building.model import Building
from wayout.building.names import check_names, likeness, numbered, quoted, suggestion, tidy
from wayout.building.rewards import EXIT_REWARD
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError

_DOOR_FIELDS = ("start", "end", "halves", "length", "opens", "reward", "name", "id")


class _Room(NamedTuple):
    name: str
    position: tuple[float, float] | None
    floor: str
    id: str


class Draft:
    def __init__(self) -> None:
        self._rooms: list[_Room] = []
        self._doors: list[tuple[Any, ...]] = []  # of _DOOR_FIELDS; plain tuples, as there may be a million
        self._door_count = 0
        self._numbers: dict[Hashable, int] = {}
        self._spellings: dict[str, str] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._numbers

    def add_room(
        self,
        key: Hashable,
        name: str,
        position: tuple[float, float] | None = None,
        floor: str = "",
        id: str = "",
    ) -> int:
        """`key` is how the file's doors refer to the room."""
        if key in self._numbers:
            raise WayoutError(f"{quoted(key)} is listed twice")
        name = tidy(name)
        check_names([name], "room")
        check_size(len(self._rooms) + 1, 0)
        number = self._numbers[key] = len(self._rooms)
        self._spellings.setdefault(likeness(name), name)
        self._rooms.append(_Room(name, position, floor, id))
        return number

    def listed_room(self, key: Hashable) -> int:
        if key not in self._numbers:
            raise WayoutError(f"{quoted(key)} is not listed{suggestion(str(key), map(str, self._numbers))}")
        return self._numbers[key]

    def room_named(self, name: str) -> int:
        """The room so named, which is added at its first mention."""
        if (number := self._numbers.get(name)) is not None:
            return number
        if (name := tidy(name)) in self._numbers:
            return self._numbers[name]
        if other := self._spellings.get(likeness(name)):
            raise WayoutError(
                f"{quoted(name)} and {quoted(other)} differ only in letter case or form: "
                "spell them alike if they are one room, or rename one"
            )
        return self.add_room(name, name)

    def room_names(self) -> list[str]:
        """As they will be in the building."""
        return numbered([room.name for room in self._rooms])

    def distance(self, start: int, end: int) -> float | None:
        """In a straight line, if both rooms have a position."""
        here, there = self._rooms[start].position, self._rooms[end].position
        return math.dist(here, there) if here and there else None

    def add_door(
        self,
        start: int,
        end: int,
        length: float | None = None,
        *,
        one_way: bool = False,
        opens: float = 1.0,
        reward: float | None = None,
        name: str = "",
        id: str = "",
    ) -> None:
        """Without a length, a door is as long as the straight line between its rooms, or else 1."""
        if length is None:
            length = self.distance(start, end)
        if length is not None and length < 0:
            raise WayoutError(f"a length cannot be negative, and this one is {length:g}")
        if name := name and tidy(name):
            check_names([name], "door")
        halves = 1 if one_way or start == end else 2
        self._doors.append((start, end, halves, 1.0 if length is None else length, opens, reward, name, id))
        self._door_count += halves
        check_size(0, self._door_count)

    def build(self, name: str, goals: Sequence[str] = (), **fields: Any) -> Building:
        rooms = self._rooms
        if any(room.position for room in rooms):
            fields["position"] = np.array([room.position or (np.nan, np.nan) for room in rooms], np.float64)
        if any(room.floor for room in rooms):
            if unplaced := next((room for room in rooms if not room.floor), None):
                raise WayoutError(f"{unplaced.name!r} has no floor, though other rooms have one")
            floors = {floor: number for number, floor in enumerate(dict.fromkeys(r.floor for r in rooms))}
            fields |= {"floors": tuple(floors), "floor": np.array([floors[r.floor] for r in rooms], np.int32)}
        if any(room.id for room in rooms):
            fields["room_ids"] = [room.id or room.name for room in rooms]
        given = {field: list(map(itemgetter(at), self._doors)) for at, field in enumerate(_DOOR_FIELDS)}
        source = np.arange(len(self._doors)).repeat(given["halves"])  # per one-way door: which of the given it is
        is_way_back = np.diff(source, prepend=-1) == 0
        ends = np.array([given["start"], given["end"]], np.int32)[:, source]
        door_from, door_to = np.where(is_way_back, ends[::-1], ends)
        if any(given["name"]):
            names = (given["name"][door] for door in source.tolist())
            fields["door_names"] = {door: own for door, own in enumerate(names) if own}
        if any(given["id"]):
            fields["door_ids"] = [given["id"][door] for door in source.tolist()]
        if has_rewards := given["reward"].count(None) < len(self._doors):
            if fields.get("scheme") not in (None, "exit"):
                raise WayoutError(f"a door's reward counts only with 'exit' rewards, not {fields['scheme']!r}")
            reward = np.array(given["reward"], np.float64)[source]  # NaN for None
            fields |= {"scheme": "exit", "reward": np.nan_to_num(reward) + 0.0}
        fields |= {field: np.array(given[field], np.float64)[source] for field in ("length", "opens")}
        building = assemble(name, [room.name for room in rooms], door_from, door_to, **fields).with_goals(goals)
        if not has_rewards:
            return building
        return _with_usual_rewards(building, np.isnan(reward)[np.argsort(door_from, kind="stable")])


def _with_usual_rewards(building: Building, unset: Array) -> Building:
    """A door with no reward of its own earns what the `exit` scheme gives it."""
    assert building.reward is not None
    usual = EXIT_REWARD * building.is_goal[building.door_to]
    return replace(building, reward=np.where(unset, usual, building.reward))
