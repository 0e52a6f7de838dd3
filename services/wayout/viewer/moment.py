"""Everything that the page shows of one move."""

from functools import lru_cache
from typing import Any

import numpy as np

from wayout.recording import routes
from wayout.recording.learned import Learned
from wayout.recording.moves import Moves
from wayout.recording.reader import Recording
from wayout.viewer.answer import Answer, finite
from wayout.viewer.best import best_doors
from wayout.viewer.shelf import Shown
from wayout_protocol.columns import Array, Columns
from wayout_protocol.errors import WayoutError
from wayout_protocol.frames import ENDING_NAMES

UNSEEN, NO_WAY_KNOWN, FIRST_SHADE, LAST_SHADE = 0, 1, 2, 255
_MOST_TABLE_DOORS = 240
_LEAST_LOOK_BACK = 2000
_WIDEST_LINEAR_SCALE = 100


def moment(shown: Shown, recording: Recording, move: int, room: int | None, have: str | None) -> Answer:
    """`have` is the key of the values that the page holds already: on a large map they are megabytes."""
    move = min(move, recording.move_count)
    learned, exact, key, update = shown.history.knowledge(recording, move)
    facts: dict[str, Any] = {"move": move, "exact": exact, "key": key, "learnedAt": learned and learned.move}
    columns = {"closed": _closed_doors(recording, move)}
    if move:
        look_back = _LEAST_LOOK_BACK + 3 * recording.settings("environment").get("robots", 0)
        recent = shown.history.moves(recording, max(move - look_back, 1), move)
        columns |= _robots(recent, _robots_gone(recording, move))
        last = {name: column[-1].item() for name, column in recent._asdict().items()}
        facts["last"] = last | {"ending": ENDING_NAMES[last["ending"]], "update": update and str(update)}
    if learned and key != have:
        facts["scale"], shade = _shades(learned)
        columns |= {"shade": shade, "value": learned.value.astype(np.float32), "best": best_doors(learned)}
        if shown.building.door_count <= _MOST_TABLE_DOORS:
            columns |= {"q": learned.q, "tried": learned.tries > 0}
    if room is not None:
        if room >= len(shown.building.rooms):
            raise WayoutError(f"there is no room number {room}")
        facts["room"] = {"room": room} | (_room(learned, room) if learned else {})
    return Answer(facts, columns)


def _closed_doors(recording: Recording, move: int) -> Array:
    closed = recording.building.opens == 0
    for event in recording.events("door"):
        if event.move <= move:
            closed[event.facts["door"]] = not event.facts["open"]
    return np.flatnonzero(closed).astype(np.int32)


def _robots_gone(recording: Recording, move: int) -> list[int]:
    comings = [e for e in recording.events() if e.kind in ("robot-joined", "robot-returned", "robot-left")]
    latest = {event.facts["robot"]: event.kind for event in comings if event.move < move}
    return [robot for robot, kind in latest.items() if kind == "robot-left"]


def _robots(recent: Moves, gone: list[int]) -> Columns:
    """Each robot's last move."""
    _, from_the_end = np.unique(recent.robot[::-1], return_index=True)
    last = recent.where(len(recent.robot) - 1 - from_the_end)
    last = last.where(~np.isin(last.robot, gone))
    return {name: getattr(last, name) for name in ("robot", "number", "episode", "step", "door", "next_room")}


def _shades(learned: Learned) -> tuple[dict[str, Any] | None, Array]:
    """A colour number for each room, and the scale for the legend."""
    known = learned.knows_a_way & ~learned.building.is_goal
    shade = np.where(learned.seen, NO_WAY_KNOWN, UNSEEN).astype(np.uint8)
    shade[learned.seen & learned.building.is_goal] = LAST_SHADE
    if not known.any():
        return None, shade
    value = learned.value[known]
    low, high = float(value.min()), float(value.max())
    by_ratio = low > 0 and high > _WIDEST_LINEAR_SCALE * low  # discounting shrinks values by a factor a door
    if by_ratio:
        part = (np.log(value) - np.log(low)) / (np.log(high) - np.log(low))
    else:
        low, high = min(low, 0.0), max(high, 0.0)  # anchored at zero, so that colours hold still while Q changes
        part = (value - low) / (high - low) if high > low else np.ones_like(value)
    shade[known] = np.rint(FIRST_SHADE + part * (LAST_SHADE - FIRST_SHADE))
    return {"low": low, "high": high, "byRatio": by_ratio}, shade


@lru_cache(maxsize=2)
def _room(learned: Learned, room: int) -> dict[str, Any]:
    building = learned.building
    doors = [
        {"q": finite(learned.q[door]), "tries": int(learned.tries[door]), "chance": finite(learned.chance[door])}
        for door in building.doors_of(room)
    ]
    try:
        route = routes.way_out(learned, building.rooms[room])
    except WayoutError as error:
        return {"doors": doors, "noRoute": str(error)}
    return {"doors": doors, "route": [building.room_numbers[name] for name in route.rooms]}
