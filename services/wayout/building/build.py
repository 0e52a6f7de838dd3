"""Buildings from Python values, for notebooks."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from wayout.building.collector import collector_paused
from wayout.building.draft import Draft
from wayout.building.model import Building, Scheme
from wayout.building.names import quoted, suggestion
from wayout.building.values import keyword, to_chance, to_flag, to_number
from wayout_protocol.errors import WayoutError

if TYPE_CHECKING:
    import networkx

DOOR_COLUMNS = ("from", "to", "length", "one_way", "opens", "name", "reward")


@collector_paused()
def from_doors(
    doors: Iterable[Sequence[Any] | Mapping[str, Any]],
    goals: Hashable | Iterable[Hashable] = (),
    *,
    name: str = "building",
    rewards: Scheme | None = None,
) -> Building:
    """Each door is a tuple such as ("hall", "lab", 2), in the order of DOOR_COLUMNS, or a dict of them."""
    draft = Draft()
    for number, door in enumerate(doors, 1):
        try:
            add_door_row(draft, _as_row(door))
        except WayoutError as error:
            raise WayoutError(f"door {number}: {error}") from None
    return draft.build(name, room_names(goals), scheme=_scheme(rewards))


@collector_paused()
def from_networkx(
    graph: "networkx.Graph[Any]",
    goals: Hashable | Iterable[Hashable] = (),
    *,
    length: str | None = None,
    name: str | None = None,
    rewards: Scheme | None = None,
) -> Building:
    """Directed edges are one-way. `length` names their attribute: by default `length`, else `weight`.

    Edges may also have `opens`, `name` and `reward`; nodes `name`, `floor`, and `pos` or `x` and `y`.
    As in NetworkX, an edge without a length counts 1.
    """
    edges = list(graph.edges(data=True))
    attributes = {key for *_, data in edges for key in data}
    if length is not None and edges and length not in attributes:
        raise WayoutError(f"no edge has {length!r}{suggestion(length, map(str, attributes))}")
    length = length or ("length" if "length" in attributes else "weight")
    draft = Draft()
    for node, data in graph.nodes(data=True):
        called = room_name(node if _is_blank(data.get("name")) else data["name"])
        draft.add_room(node, called, _position(node, data), floor=str(data.get("floor", "")))
    for start, end, data in edges:
        about = data.get(length, 1), graph.is_directed(), data.get("opens"), data.get("name"), data.get("reward")
        try:
            _add_door(draft, draft.listed_room(start), draft.listed_room(end), about)
        except WayoutError as error:
            raise WayoutError(f"the edge from {quoted(start)} to {quoted(end)}: {error}") from None
    name = name or str(graph.name) or "graph"
    rooms = draft.room_names()
    chosen: list[Any] = [goals] if goals in graph else _several(goals)
    names = [rooms[draft.listed_room(goal)] if goal in graph else room_name(goal) for goal in chosen]
    return draft.build(name, names, scheme=_scheme(rewards))


def add_door_row(draft: Draft, row: Sequence[Any], decimal_commas: bool = False) -> None:
    """Add one row of a door list: text or numbers, for each of DOOR_COLUMNS."""
    start, end = row[:2]
    if _is_blank(start) or _is_blank(end):
        raise WayoutError(f"'{'from' if _is_blank(start) else 'to'}' is empty: a door needs a room on each side")
    _add_door(draft, draft.room_named(room_name(start)), draft.room_named(room_name(end)), row[2:], decimal_commas)


def _add_door(draft: Draft, start: int, end: int, about: Sequence[Any], commas: bool = False) -> None:
    length, one_way, opens, name, reward = about
    draft.add_door(
        start,
        end,
        1.0 if _is_blank(length) else to_number(length, "length", commas),
        one_way=not _is_blank(one_way) and to_flag(one_way, "one_way"),
        opens=1.0 if _is_blank(opens) else to_chance(opens, "opens", commas),
        reward=None if _is_blank(reward) else to_number(reward, "reward", commas),
        name="" if _is_blank(name) else str(name),
    )


def _as_row(door: object) -> list[Any]:
    if isinstance(door, Mapping):
        row = {keyword(str(column)): value for column, value in door.items()}
        if unknown := next((column for column in row if column not in DOOR_COLUMNS), None):
            raise WayoutError(f"a door has no {quoted(unknown)}{suggestion(unknown, DOOR_COLUMNS)}")
        return list(map(row.get, DOOR_COLUMNS))
    values = [] if isinstance(door, str) or not isinstance(door, Iterable) else list(door)
    if not 2 <= len(values) <= len(DOOR_COLUMNS):
        raise WayoutError(f"a door is a tuple such as ('hall', 'lab', 2) or a dict, not {quoted(door)}")
    return values + [None] * (len(DOOR_COLUMNS) - len(values))


def _is_blank(value: object) -> bool:
    return value is None or value == "" or value != value  # pandas has NaN in an empty cell


def room_name(node: object) -> str:
    """A pair such as (3, 4) is named like a grid's cell."""
    return ",".join(map(str, node)) if isinstance(node, tuple) else str(node)


def room_names(rooms: Hashable | Iterable[Hashable]) -> list[str]:
    return [room_name(room) for room in _several(rooms)]


def _several(goals: Any) -> list[Any]:
    return list(goals) if isinstance(goals, Iterable) and not isinstance(goals, str) else [goals]


def _scheme(rewards: Scheme | None) -> Scheme | None:
    if rewards not in (None, "exit", "distance", "time"):
        raise WayoutError(f"rewards must be 'exit', 'distance' or 'time', not {quoted(rewards)}")
    return rewards


def _position(node: object, data: Mapping[str, Any]) -> tuple[float, float] | None:
    given = data.get("pos", (data["x"], data["y"]) if "x" in data and "y" in data else None)
    if given is None:
        return None
    what = f"the position of {quoted(node)}"
    if len(coordinates := _several(given)) < 2:
        raise WayoutError(f"{what} must be (x, y), not {quoted(given)}")
    return to_number(coordinates[0], what), to_number(coordinates[1], what)
