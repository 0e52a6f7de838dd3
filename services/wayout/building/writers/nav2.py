"""A building as a Nav2 route graph."""

import json
import math
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np

from wayout.building.model import Building
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError

Feature = dict[str, Any]
Point = list[float]
_LEAST_COST = 1e-6  # Nav2 refuses a fixed cost of 0


def known_costs(building: Building) -> Array:
    """Per door, from the map alone: the expected length of getting through."""
    costs = np.full(building.door_count, np.inf)
    np.divide(building.length, building.opens, out=costs, where=building.opens > 0)
    return costs


def with_estimates(building: Building, learned: Array) -> Array:
    """Learned costs, in which an untried door (NaN) costs as much for its length as the tried ones did."""
    known = known_costs(building)
    compared = np.isfinite(learned) & np.isfinite(known)
    spent, walked = learned[compared].sum(), known[compared].sum()
    return np.where(np.isnan(learned), known * (spent / walked if spent and walked else 1), learned)


def to_geojson(building: Building, costs: Array) -> str:
    """`costs` are per door, and bind Nav2. A door of infinite cost is left out."""
    if building.position is None or np.isnan(building.position).any():
        raise WayoutError(f"a Nav2 route graph needs a position for every room, which {building.name} lacks")
    if building.is_grid:
        raise WayoutError("a Nav2 route graph needs positions in metres, and a grid has only cells")
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
    lines = ",\n".join("    " + encode(feature) for feature in _features(building, building.position.tolist(), costs))
    name = encode(building.name)
    return f'{{\n  "type": "FeatureCollection",\n  "name": {name},\n  "features": [\n{lines}\n  ]\n}}\n'


def _features(building: Building, position: list[Point], costs: Array) -> Iterator[Feature]:
    node_ids = _own_node_ids(building) or list(range(len(building.rooms)))
    taken = set(node_ids)
    fresh_ids = (number for number in count() if number not in taken)
    for room, name in enumerate(building.rooms):
        about: dict[str, Any] = {"name": name}
        if building.floor is not None:
            about["floor"] = building.floors[building.floor[room]]
        yield _node(node_ids[room], position[room], about)
    corner_ids: dict[tuple[int, int], list[int]] = {}
    for start, end, cost in zip(building.door_from.tolist(), building.door_to.tolist(), costs.tolist(), strict=True):
        if math.isinf(cost):
            continue
        if not building.scan:
            yield _edge(next(fresh_ids), (node_ids[start], node_ids[end]), (position[start], position[end]), cost)
            continue
        # Nav2 drives an edge as a straight line, so each corner of a scan's walk becomes a node.
        points = building.scan.way(start, end)
        if (start, end) not in corner_ids:
            corner_ids[start, end] = [next(fresh_ids) for _ in points[1:-1]]
            corner_ids[end, start] = corner_ids[start, end][::-1]
            yield from map(_node, corner_ids[start, end], points[1:-1].tolist())
        ids = [node_ids[start], *corner_ids[start, end], node_ids[end]]
        lengths = np.hypot(*np.diff(points, axis=0).T)
        shares = lengths / lengths.sum() if len(lengths) > 1 else [1.0]
        for ends, line, share in zip(pairwise(ids), pairwise(points.tolist()), shares, strict=True):
            yield _edge(next(fresh_ids), ends, line, float(cost * share))


def _own_node_ids(building: Building) -> list[int]:
    """Those of a Nav2 graph that was read, so that requests by node id still work."""
    ids = building.room_ids or []
    if not all(id.isascii() and id.isdigit() and int(id) < 2**32 for id in ids):
        return []
    return list(map(int, ids)) if len(set(map(int, ids))) == len(ids) else []


def _node(id: int, point: Point, metadata: dict[str, Any] | None = None) -> Feature:
    properties = {"id": id, "frame": "map"} | ({"metadata": metadata} if metadata else {})
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "Point", "coordinates": point},
    }


def _edge(id: int, ends: tuple[int, int], line: Any, cost: float) -> Feature:
    properties = {"id": id, "startid": ends[0], "endid": ends[1], "cost": max(cost, _LEAST_COST), "overridable": False}
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "LineString", "coordinates": line},
    }
