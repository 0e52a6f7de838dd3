"""Draws a building's floor plan."""

import io
import math
import warnings
from typing import Any

import numpy as np

from wayout.building.floor_plan import Scan
from wayout.building.layout import positions
from wayout.building.model import Building
from wayout.building.names import some
from wayout.building.paths import stranded
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError, import_extra

SUFFIXES = (".png", ".svg", ".pdf")
MOST_DRAWN_DOORS = 200_000
MOST_DRAWN_FLOORS = 36
_MOST_LABELS = 250
_DOOR, _GOAL, _STRANDED, _ROOM = "#27496d", "#0a8f3c", "#d1342f", "#222222"


def draw(building: Building, suffix: str) -> bytes:
    if suffix.lower() not in SUFFIXES:
        raise WayoutError(f"a picture's name must end in one of {some(SUFFIXES)}")
    if len(building.floors) > MOST_DRAWN_FLOORS or (building.door_count > MOST_DRAWN_DOORS and not building.is_grid):
        raise WayoutError(f"a picture holds at most {MOST_DRAWN_DOORS:,} doors and {MOST_DRAWN_FLOORS} floors")
    floors = building.floors or ("",)
    across = math.ceil(math.sqrt(len(floors)))
    down = math.ceil(len(floors) / across)
    side = 12 / math.sqrt(across)
    figure = import_extra("matplotlib.figure", "pictures").Figure((side * across, side * down), layout="constrained")
    position = positions(building)
    colours = np.full(len(building.rooms), _ROOM)
    if building.goals:
        colours[stranded(building)], colours[building.is_goal] = _STRANDED, _GOAL
    for number, floor in enumerate(floors):
        axes = figure.add_subplot(down, across, number + 1, aspect="equal")
        axes.set_title(f"{building.name} {floor}\ngoals green, stranded rooms red", parse_math=False)
        if building.is_grid:
            _draw_grid(axes, position, colours)
            continue
        here = np.ones(len(position), np.bool_) if building.floor is None else building.floor == number
        if building.scan:
            _draw_scan(axes, building, building.scan)
        _draw_doors(axes, building, position, here)
        _draw_rooms(axes, building, position, colours, np.flatnonzero(here))
        if position is not building.position:
            axes.set_axis_off()
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
        figure.savefig(file, format=suffix[1:].lower(), dpi=130, bbox_inches="tight")
    return file.getvalue()


def _draw_grid(axes: Any, position: Array, colours: Array) -> None:
    x, y = position.astype(int).T
    cells = np.zeros((y.max() + 1, x.max() + 1, 3), np.uint8)
    cells[y, x] = 255
    cells[y[colours == _STRANDED], x[colours == _STRANDED]] = tuple(bytes.fromhex(_STRANDED[1:]))
    axes.imshow(cells)
    axes.scatter(x[colours == _GOAL], y[colours == _GOAL], s=120, c=_GOAL)


def _draw_scan(axes: Any, building: Building, scan: Scan) -> None:
    palette = np.array(import_extra("matplotlib", "pictures").colormaps["Set3"].colors)
    palette = np.delete(palette, 8, axis=0)  # its grey would pass for unknown space
    shades = np.full(len(building.rooms), -1)
    for room in range(len(shades)):
        taken = set(shades[building.door_to[building.doors_of(room)]])
        shades[room] = min(range(len(palette)), key=lambda shade: (shade in taken, (shade - room) % len(palette)))
    cells = np.repeat(scan.grey[..., None], 3, axis=2)
    cells[scan.room >= 0] = (255 * palette).astype(np.uint8)[shades[scan.room[scan.room >= 0]]]
    height, width = scan.grey.shape
    left, bottom, yaw = scan.origin
    transform = import_extra("matplotlib.transforms", "pictures").Affine2D()
    transform.scale(scan.resolution).rotate(yaw).translate(left, bottom)
    axes.imshow(cells, extent=(0, width, 0, height), transform=transform + axes.transData)
    x, y = scan.position_of(*np.nonzero(scan.grey > 250)).T
    axes.set(xlim=(x.min() - 1, x.max() + 1), ylim=(y.min() - 1, y.max() + 1))


def _draw_doors(axes: Any, building: Building, position: Array, here: Array) -> None:
    pairs = set(zip(building.door_from.tolist(), building.door_to.tolist(), strict=True))
    level = sorted((start, end) for start, end in pairs if here[start] and here[end] and start != end)
    one_way = [(start, end) for start, end in level if (end, start) not in pairs]
    drawn = [(start, end) for start, end in level if start < end] + one_way
    lines = [building.scan.way(*pair) if building.scan else position[list(pair)] for pair in drawn]
    collections = import_extra("matplotlib.collections", "pictures")
    axes.add_collection(collections.LineCollection(lines, colors=_DOOR, linewidths=0.8))
    if arrows := [pair for pair in one_way if (position[pair[0]] != position[pair[1]]).any()]:
        start, end = position[np.transpose(arrows)]
        heading = (end - start) / np.hypot(*(end - start).T)[:, None]
        arrow_size = {"units": "inches", "scale": 9, "width": 0.015, "headwidth": 6, "headlength": 7}
        axes.quiver(*((start + end) / 2).T, *heading.T, color=_DOOR, pivot="middle", **arrow_size)
    to_other_floors = sorted({start for start, end in pairs if here[start] and not here[end]})
    axes.scatter(*position[to_other_floors].T, s=160, marker="s", facecolors="none", edgecolors=_DOOR)


def _draw_rooms(axes: Any, building: Building, position: Array, colours: Array, rooms: Array) -> None:
    few = len(rooms) <= 30
    sizes = np.where(colours[rooms] == _GOAL, 120, 50 if few else 10)
    axes.scatter(*position[rooms].T, s=sizes, c=colours[rooms], zorder=3)
    labelled = [room for room in rooms if few or not building.is_unnamed(room)] or list(rooms)
    for room in labelled if len(labelled) <= _MOST_LABELS else []:
        style = {"fontsize": 12 if few else 6, "parse_math": False, "textcoords": "offset points"}
        axes.annotate(building.rooms[room], position[room], (3, 3), **style)
