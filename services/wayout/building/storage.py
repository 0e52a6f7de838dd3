"""A building as bytes, whole, as a recording holds it."""

from wayout.building.floor_plan import Scan
from wayout.building.model import Building, Change
from wayout_protocol import columns
from wayout_protocol.columns import Bytes, join_names, split_names

_ARRAYS = ("first_door", "door_to", "length", "opens", "reward", "position", "floor")
_NAME_LISTS = ("rooms", "room_ids", "door_ids")
_FACTS = ("name", "goals", "scheme", "changes", "is_grid", "floors", "places", "notes")


def to_bytes(building: Building) -> bytes:
    fields = {key: value for key, value in vars(building).items() if value is not None}
    arrays = {key: fields[key] for key in _ARRAYS if key in fields}
    arrays |= {key: join_names(fields[key]) for key in _NAME_LISTS if key in fields}
    facts = {key: fields.get(key) for key in _FACTS}
    facts["own_door_names"] = list(building.own_door_names.items())
    if scan := building.scan:
        arrays |= {"scan_grey": scan.grey, "scan_room": scan.room, "scan_ways": scan.ways}
        facts["scan"] = [scan.origin, scan.resolution]
    return columns.compress(arrays, facts)


def from_bytes(data: Bytes) -> Building:
    arrays, facts = columns.decompress(data)
    fields = {key: facts[key] for key in _FACTS}
    fields |= {key: arrays[key].copy() for key in _ARRAYS if key in arrays}
    fields |= {key: split_names(arrays[key]) for key in _NAME_LISTS if key in arrays}
    fields |= {key: tuple(facts[key]) for key in ("goals", "floors", "notes")}
    fields["changes"] = tuple(Change(*change) for change in facts["changes"])
    fields["own_door_names"] = dict(facts["own_door_names"])
    fields["places"] = {name: tuple(rooms) for name, rooms in facts["places"].items()}
    if "scan" in facts:
        origin, resolution = facts["scan"]
        fields["scan"] = Scan(tuple(origin), resolution, *(arrays[f"scan_{part}"] for part in ("grey", "room", "ways")))
    return Building(**fields)
