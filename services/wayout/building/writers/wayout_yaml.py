"""A building as Wayout's YAML, which reads back as the same building."""

import json
import math
import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

import numpy as np

from wayout.building.collector import collector_paused
from wayout.building.model import Building
from wayout.building.names import numbered
from wayout.building.readers.grid import grid_building
from wayout.building.schema import FORMAT_VERSION

_PLAIN = re.compile(r"[^\W\d][\w-]*( [\w-]+)*")
_NOT_TEXT_IN_YAML = {"y", "yes", "n", "no", "true", "false", "on", "off", "null"}


@collector_paused()
def to_yaml(building: Building) -> str:
    head = {"wayout": FORMAT_VERSION, "name": building.name, "rewards": building.scheme}
    lines = [f"{key}: {_flow(value)}" for key, value in head.items() if value]
    lines.append(f"goals: {_flow([building.rooms[goal] for goal in building.goals])}")
    lines += _grid(building) or [*_section("rooms", _rooms(building)), *_section("doors", _doors(building))]
    if building.places:
        lines.append("places:")
        for name, rooms in building.places.items():
            lines.append(f"  {_flow(name)}: {_flow([building.rooms[room] for room in rooms])}")
    return "\n".join([*lines, *_section("changes", _changes(building)), ""])


def _section(key: str, entries: Iterator[Any]) -> list[str]:
    lines = [f"  - {_flow(entry)}" for entry in entries]
    return lines and [f"{key}:", *lines]


def _flow(value: Any) -> str:
    """One entry on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join([f"{key}: {_flow(one)}" for key, one in value.items() if one is not None]) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return _scalar(value)


@lru_cache(2**14, typed=True)
def _scalar(value: str | float) -> str:
    """A name that other YAML readers would not keep as text is quoted."""
    if isinstance(value, float):
        return np.format_float_positional(value + 0.0, trim="-")
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT_IN_YAML:
        return value
    return json.dumps(value, ensure_ascii=False)


def _grid(building: Building) -> list[str]:
    """Nothing unless a grid of cells gives exactly these doors."""
    if not building.is_grid or building.position is None:
        return []
    x, y = building.position.astype(int).T
    free = np.zeros((y.max() + 1, x.max() + 1), np.bool_)
    free[y, x] = True
    for moves in (8, 4):
        if np.array_equal(grid_building(building.name, free, moves).door_to, building.door_to):
            rows = ["  " + "".join(row) for row in np.where(free, ".", "#").tolist()]
            return [f"grid_moves: {moves}", "grid: |", *rows]
    return []


def _positions(building: Building) -> list[list[float] | None]:
    if building.position is None:
        return [None] * len(building.rooms)
    return [None if math.isnan(point[0]) else point for point in building.position.astype(float).tolist()]


def _rooms(building: Building) -> Iterator[Any]:
    for room, (name, position) in enumerate(zip(building.rooms, _positions(building), strict=True)):
        about = {
            "position": position,
            "floor": None if building.floor is None else building.floors[building.floor[room]],
            "id": building.room_ids[room] if building.room_ids else None,
        }
        yield {"name": name, **about} if any(about.values()) else name


def _doors(building: Building) -> Iterator[dict[str, Any]]:
    """Two halves are written as one two-way door wherever that keeps each room's doors in their order."""
    doors = _described_doors(building)
    waiting = [deque(islice(doors, count)) for count in np.diff(building.first_door).tolist()]

    def way_back(room: int) -> int | None:
        """How many of its doors the room behind this room's next door has to write before the way back."""
        other, about = waiting[room][0]
        return waiting[other].index((room, about)) if (room, about) in waiting[other] else None

    for first in range(len(waiting)):
        held_up = {first: None}  # each of these rooms waits for the next one's doors
        while waiting[first]:
            room = next(reversed(held_up))
            other, about = waiting[room][0]
            ahead = way_back(room)
            if ahead and other not in held_up:
                held_up[other] = None
                continue
            waiting[room].popleft()
            if ahead == 0 and other != room:
                waiting[other].popleft()
            yield {
                "from": building.rooms[room],
                "to": building.rooms[other],
                "one_way": ahead != 0 or None,
                **about,
            }
            for done in (room, other):
                if done != first and done in held_up:
                    while held_up.popitem()[0] != done:
                        pass


def _described_doors(building: Building) -> Iterator[tuple[int, dict[str, Any]]]:
    """The room behind each door, and whatever about the door differs from the default."""
    positions, names, door_to = _positions(building), building.door_names.tolist(), building.door_to.tolist()
    lengths, chances = building.length.tolist(), building.opens.tolist()
    rewards = None if building.reward is None else building.reward.tolist()
    for here, (first, end) in zip(positions, pairwise(building.first_door.tolist()), strict=True):
        has_names = names[first:end] != numbered([building.rooms[other] for other in door_to[first:end]])
        for door in range(first, end):
            there, length, opens = positions[door_to[door]], lengths[door], chances[door]
            about = {
                "length": None if length == (math.dist(here, there) if here and there else 1) else length,
                "opens": opens if 0 < opens < 1 else None,
                "closed": opens == 0 or None,
                "name": building.own_door_names.get(door) if has_names else None,
                "reward": rewards and rewards[door],
                "id": (building.door_ids and building.door_ids[door]) or None,
            }
            yield door_to[door], about


def _changes(building: Building) -> Iterator[dict[str, Any]]:
    waiting = deque(building.changes)
    while waiting:
        change = waiting.popleft()
        start, end = int(building.door_from[change.door]), int(building.door_to[change.door])
        has_twin = len(building.doors_between(start, end)) > 1
        back = [] if start == end else [change._replace(door=door) for door in building.doors_between(end, start)]
        if both_ways := bool(waiting) and not has_twin and back == [waiting[0]]:
            waiting.popleft()
        yield {
            "at": change.move,
            "open" if change.open else "close": [building.rooms[start], building.rooms[end]],
            "one_way": (bool(back) and not both_ways) or None,
            "name": building.door_name(change.door) if has_twin else None,
        }
