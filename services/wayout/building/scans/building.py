"""The building in an occupancy map."""

import numpy as np
from scipy import ndimage

from wayout.building.assemble import assemble
from wayout.building.floor_plan import Scan
from wayout.building.model import Building
from wayout.building.scans.rooms import SMALLEST_ROOM, distance_to_walls, split_into_rooms
from wayout.building.scans.ways import find_waypoints, find_ways
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError

MAX_FREE_CELLS = 25_000_000


def scan_building(
    name: str,
    picture: Array,
    free: Array,
    origin: tuple[float, float, float],
    resolution: float,
    robot_radius: float,
    notes: list[str],
) -> Building:
    if not free.any():
        raise WayoutError("the map has no free space: check 'negate' and 'free_thresh'")
    if np.count_nonzero(free) > MAX_FREE_CELLS:
        raise WayoutError(f"the map has more than {MAX_FREE_CELLS:,} free cells, which is the limit")
    mapped = ndimage.find_objects(free.astype(np.uint8))[0]  # SLAM leaves a wide unknown margin
    free, corner = free[mapped], np.array([mapped[0].start, mapped[1].start])
    clearance = (distance_to_walls(free) - 0.5) * resolution  # to the edge of the nearest wall cell
    walkable = free & (clearance >= robot_radius - 1e-6)
    rooms = split_into_rooms(free, walkable, resolution)
    if not rooms.any():
        raise WayoutError(
            f"a robot of radius {robot_radius:g} m has no {SMALLEST_ROOM:g} m² to move in: check the radius and the map"
        )
    waypoints = find_waypoints(rooms, clearance)
    ways = find_ways(rooms, waypoints)

    room_of_cell = np.full(picture.shape, -1, np.int32)
    room_of_cell[mapped] = _grown_to_the_walls(rooms, free, robot_radius / resolution) - 1
    corners = [(way.room, way.other, *(cell + corner)) for way in ways for cell in way.corners]
    scan = Scan(origin, resolution, picture, room_of_cell, np.array(corners, np.int32).reshape(-1, 4))
    position = scan.position_of(*(waypoints + corner).T)
    left_out = np.count_nonzero(free & (room_of_cell[mapped] < 0)) * resolution**2
    notes.append(f"Split for a robot of radius {robot_radius:g} m. Free space too tight for it: {left_out:,.1f} m².")
    return assemble(
        name,
        [_name_at(x, y) for x, y in position],
        [room for way in ways for room in (way.room, way.other)],
        [room for way in ways for room in (way.other, way.room)],
        length=np.repeat([way.length * resolution for way in ways], 2),
        position=position,
        scan=scan,
    )


def _name_at(x: float, y: float) -> str:
    """Whole metres east and north of the origin, so a name outlasts changes elsewhere on the map."""
    east, north = round(x), round(y)
    return f"{'W' if east < 0 else 'E'}{abs(east)}{'S' if north < 0 else 'N'}{abs(north)}"


def _grown_to_the_walls(rooms: Array, free: Array, radius_in_cells: float) -> Array:
    """A robot's middle cannot come near a wall, but a goal or a noisy pose can."""
    for _ in range(int(2 * radius_in_cells) + 1):
        beside = ndimage.grey_dilation(rooms, footprint=ndimage.generate_binary_structure(2, 1))
        rooms = np.where(free & (rooms == 0), beside, rooms)
    return rooms
