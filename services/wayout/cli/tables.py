"""Q and routes, laid out for a terminal."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from wayout.cli.output import console, is_styled, number, print_table
from wayout.recording import routes
from wayout.recording.learned import Learned
from wayout_protocol.errors import WayoutError

_SMALL = 24  # rooms: all of Q and every route fit on a screen
_MATRIX_WIDTH = 100


def show_q(learned: Learned, rooms: Sequence[int] | None = None, scaled: bool = False) -> None:
    """As the textbook's matrix where that fits, and otherwise a line for each room."""
    building, table = learned.building, learned.table(rooms, scaled)
    title = "Q, scaled to 100" if scaled else "Q"
    columns = building.rooms
    if (
        len(columns) <= _SMALL
        and not building.own_door_names
        and sum(max(len(c), 4) + 3 for c in columns) < _MATRIX_WIDTH
    ):
        cells = {room: _cells(row) for room, row in table.items()}
        print_table(["", *columns], ([room, *(row.get(c, "") for c in columns)] for room, row in cells.items()), title)
    else:
        line = _styled_line if is_styled(len(table)) else _plain_line
        print_table(["room", "door: Q"], ((room, line(row)) for room, row in table.items()), title, left=(0, 1))
    goal_doors = [door for goal in building.goals for door in building.doors_of(goal)]
    if not learned.costs and goal_doors and not learned.tries[goal_doors].any():
        goal = building.rooms[building.goals[0]]
        console.print(
            f"No episode has started in {goal}, so its own doors are still worth 0, "
            f"and a move into {goal} is worth only its reward.",
            style="dim",
        )


def show_overview(learned: Learned) -> None:
    building = learned.building
    if len(building.rooms) > _SMALL:
        known = np.count_nonzero(learned.knows_a_way | building.is_goal)
        console.print(f"A way out is known from {known:,} of {len(building.rooms):,} rooms: `wayout route ROOM`.")
        if known < len(building.rooms):
            _name_stranded(learned)
        return
    show_q(learned)
    lines = []
    for name in (name for room, name in enumerate(building.rooms) if not building.is_goal[room]):
        try:
            route = routes.way_out(learned, name)
            lines.append((name, number(route.value), Text(str(route))))
        except WayoutError as error:
            lines.append((name, "", Text(str(error), style="dim")))
    console.print()
    print_table(["from", "value", "route"], lines, "The way out", left=(0, 2))
    console.print()


def _name_stranded(learned: Learned) -> None:
    from wayout.building.paths import stranded

    rooms = np.flatnonzero(stranded(learned.building))
    if len(rooms):
        names = "; ".join(learned.building.rooms[room] for room in rooms[:10])
        more = f", and {len(rooms) - 10:,} more (`wayout inspect`)" if len(rooms) > 10 else ""
        console.print(f"Stranded, with no way to a goal: {names}{more}.")


def _plain_line(row: dict[str, float | None]) -> str:
    return "   ".join([f"{door}: {number(value)}" for door, value in row.items()])


def _styled_line(row: dict[str, float | None]) -> Text:
    return Text("   ").join(Text(f"{door}: ") + cell for door, cell in _cells(row).items())


def _cells(row: dict[str, float | None]) -> dict[str, Text]:
    best = max((value for value in row.values() if value is not None), default=None)
    return {
        door: Text(number(value), style="bold green" if value and number(value) == number(best) else "")
        for door, value in row.items()
    }
