"""Which room a position, an id or a loosely typed name stands for."""

import math
import re

import numpy as np

from wayout.building.floor_plan import FloorPlan
from wayout.building.names import quoted, some, suggestion, tidy
from wayout_protocol.errors import WayoutError

# A graph's room reaches half way along its longest door, within these bounds in metres.
LEAST_REACH = 1.0
MOST_REACH = 5.0

_COORDINATE = r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+))\s*"
_POSITION = re.compile(rf"[(\[]?{_COORDINATE},{_COORDINATE}(?:,\s*(.+?))?[)\]]?")


def room_at(building: FloorPlan, x: float, y: float, floor: str | None = None) -> int | None:
    """The room at a position in the map's frame. None if there is none, or several and `floor` does not say which."""
    if building.position is None or not math.hypot(x, y) < 1e18:
        return None
    if scan := building.scan:
        cell = scan.cell_at(x, y)
        return None if cell is None or scan.room[cell] < 0 else int(scan.room[cell])
    if building.is_grid:
        return building.room_numbers.get(f"{math.floor(x + 0.5)},{math.floor(y + 0.5)}")
    if building.floor is None or len(building.floors) == 1:
        return _nearest(building, x, y, None)
    floors = [number for number, name in enumerate(building.floors) if floor in (name, None, "")]
    found = [room for number in floors if (room := _nearest(building, x, y, number)) is not None]
    return found[0] if len(found) == 1 else None


def _nearest(building: FloorPlan, x: float, y: float, floor: int | None) -> int | None:
    position = building.position
    assert position is not None
    distance = np.nan_to_num(np.hypot(position[:, 0] - x, position[:, 1] - y), nan=np.inf)
    if floor is not None:
        distance[building.floor != floor] = np.inf
    room = int(distance.argmin())
    neighbours = np.concatenate(
        [building.door_to[building.doors_of(room)], building.door_from[building.door_to == room]]
    )
    longest = np.nan_to_num(np.hypot(*(position[neighbours] - position[room]).T)).max(initial=0)
    return room if distance[room] <= np.clip(longest / 2, LEAST_REACH, MOST_REACH) else None


def find_room(building: FloorPlan, typed: str) -> int:
    """The room meant by something other than its exact name. The error suggests the nearest names."""
    name = tidy(typed)
    if name in building.room_numbers:
        return building.room_numbers[name]
    if rooms := building.places.get(name):
        if len(rooms) > 1:
            raise WayoutError(f"{name!r} is several rooms; name one of {some([building.rooms[r] for r in rooms])}")
        return rooms[0]
    if name and building.room_ids and building.room_ids.count(name) == 1:
        return building.room_ids.index(name)
    missing = f"{building.name} has no room {quoted(typed)}"
    if building.position is not None and (position := _POSITION.fullmatch(name)):
        if position[1] in building.room_numbers and position[2] in building.room_numbers:
            x, y = float(position[1]), float(position[2])
            raise WayoutError(f"{name!r} could be two rooms or a position: name each on its own, or write {x},{y}")
        return _typed_position(building, float(position[1]), float(position[2]), position[3], missing)
    if building.is_grid:
        raise WayoutError(f"{missing}: a cell is named x,y, such as {building.rooms[0]!r}")
    raise WayoutError(missing + suggestion(name, [*building.places, *building.rooms]))


def _typed_position(building: FloorPlan, x: float, y: float, floor: str | None, missing: str) -> int:
    if floor is not None and floor not in building.floors:
        floors = f"the floors are {some(building.floors)}" if building.floors else "there are no floors"
        raise WayoutError(f"{missing}: a position is x,y or x,y,floor, and {floors}")
    if building.is_grid and not (x.is_integer() and y.is_integer()):
        raise WayoutError(f"{missing}: a cell is named by two whole numbers, column and row")
    room = room_at(building, x, y, floor)
    if room is not None:
        return room
    if building.is_grid:
        raise WayoutError(f"{missing}: that cell (column,row from 0,0 at the top left) is a wall or off the grid")
    if building.scan:
        raise WayoutError(f"{missing}: that position is not in free space that the robot can reach")
    if floor is None and len(building.floors) > 1:
        raise WayoutError(f"{missing}: add the floor, as in '{x:g},{y:g},{building.floors[0]}'")
    raise WayoutError(f"{missing}: no room is near that position")
