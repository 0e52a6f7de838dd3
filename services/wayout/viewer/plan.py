"""The floor plan: what the page needs of the building, sent once."""

from typing import Any

import numpy as np

from wayout.building.floor_plan import Scan
from wayout.recording.reader import Recording
from wayout.viewer.answer import Answer
from wayout.viewer.layout import lay_out
from wayout_protocol.columns import Columns, join_names

_MOST_SCAN_PIXELS = 2048  # along a side


def plan(recording: Recording) -> Answer:
    building = recording.building
    layout = lay_out(building)
    facts: dict[str, Any] = {
        "name": building.name,
        "scheme": recording.scheme,
        "isGrid": building.is_grid,
        "isLaidOut": layout.is_automatic,
        "floors": layout.floors,
        "doorNames": dict(building.own_door_names),
    }
    columns = {
        "names": join_names(building.rooms),
        "x": layout.position[:, 0],
        "y": layout.position[:, 1],
        "firstDoor": building.first_door,
        "doorTo": building.door_to,
        "isGoal": building.is_goal,
    }
    if building.floor is not None:
        columns["floor"] = building.floor
    if building.room_ids is not None:
        columns["isUnnamed"] = np.array([building.is_unnamed(room) for room in range(len(building.rooms))])
    if building.scan:
        facts["scan"], scan_columns = _scan(building.scan)
        columns |= scan_columns
    return Answer(facts, columns)


def _scan(scan: Scan) -> tuple[dict[str, Any], Columns]:
    stride = -(-max(scan.grey.shape) // _MOST_SCAN_PIXELS)
    grey, room = scan.grey[::stride, ::stride], scan.room[::stride, ::stride]
    corner, right, down = scan.position_of(np.array([0, 0, stride]) - 0.5, np.array([0, stride, 0]) - 0.5) * (1, -1)
    facts = {"height": len(grey), "width": grey.shape[1], "matrix": [*(right - corner), *(down - corner), *corner]}
    corners = scan.position_of(scan.ways[:, 2], scan.ways[:, 3]) * (1, -1)
    return facts, {"scanGrey": grey, "scanRoom": room, "wayRooms": scan.ways[:, :2], "wayCorners": corners}
