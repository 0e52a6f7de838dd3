"""Wayout's own building format. `docs/building.schema.json` is generated from these models."""

import functools
import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from wayout.building.model import Scheme
from wayout.building.names import quoted, suggestion, tidy
from wayout.building.readers.validation import FaultyKey, Flag, Number, checked_by
from wayout.building.values import keyword, to_chance

FORMAT_VERSION = 1
_OTHER_SPELLINGS = {"goal": "goals", "oneway": "one_way"}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


def _short_door(value: Any) -> Any:
    if isinstance(value, list) and 2 <= len(value) <= 3:
        return dict(zip(("from", "to", "length"), value, strict=False))
    if not isinstance(value, dict):
        raise ValueError(f"must be like {{from: A, to: B, length: 2.5}} or [A, B, 2.5], not {quoted(value)}")
    return value


def _pair(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError(f"must be a list of two, not {quoted(value)} (put quotes round one that holds a comma)")
    return value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


# An editor reads `101` as a number and `no` as false, where Wayout keeps the text.
_AnyScalar = str | float | bool
Name = Annotated[str, BeforeValidator(lambda name: name, json_schema_input_type=_AnyScalar), AfterValidator(tidy)]
Names = Annotated[list[Name], BeforeValidator(_listed, json_schema_input_type=list[_AnyScalar] | _AnyScalar)]
RoomPair = Annotated[tuple[Name, Name], BeforeValidator(_pair)]
YesNo = Annotated[Flag, BeforeValidator(_lower, json_schema_input_type=bool | Literal["yes", "no"])]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @classmethod
    @functools.cache
    def _keys(cls) -> dict[str, None]:
        return dict.fromkeys(field.alias or name for name, field in cls.model_fields.items())

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Keys may be in any letter case. An unknown one is refused: it is most likely a typo."""
        if not isinstance(given, dict):
            return given
        if given.keys() <= cls._keys().keys():
            return {key: value for key, value in given.items() if value is not None}
        entry = {}
        for typed, value in given.items():
            key = _OTHER_SPELLINGS.get(keyword(typed), keyword(typed))
            if key in entry:
                raise FaultyKey(typed, f"{key!r} is given twice")
            if key not in cls._keys() and value is None and key.isdigit():
                raise FaultyKey(typed, f"a comma split off {typed!r}: write 2.5, and a cell in quotes as '3,4'")
            if key not in cls._keys() and key != "$schema":
                hint = suggestion(key, cls._keys()) or f"; the keys here are {', '.join(cls._keys())}"
                raise FaultyKey(typed, f"{quoted(typed)} is not a known key{hint}")
            entry[key] = value
        return {key: value for key, value in entry.items() if value is not None and key != "$schema"}


class Room(_Entry):
    name: Name
    position: Annotated[tuple[Number, Number], BeforeValidator(_pair)] | None = Field(
        None, description="x and y in metres, in the frame of the robot's map."
    )
    floor: Name = ""
    id: Name = Field("", description="What a vehicle's own layout calls this room.")


class Door(_Entry):
    start: Name = Field(alias="from")
    end: Name = Field(alias="to")
    length: Number | None = Field(
        None,
        description="By default the straight line between the rooms if both have a position, else 1.",
        json_schema_extra={"minimum": 0},
    )
    one_way: YesNo = False
    opens: Annotated[float, Field(ge=0, le=1), checked_by(to_chance)] = Field(
        1.0, description="The chance that a try gets through."
    )
    closed: YesNo = Field(False, description="Closed until a change opens it.")
    name: Name = Field("", description="By default the name of the room behind the door.")
    reward: Number | None = Field(None, description="In place of 100 into a goal and 0 elsewhere.")
    id: Name = Field("", description="What a vehicle's own layout calls this door.")


class DoorChange(_Entry):
    at: int = Field(ge=0, lt=2**63, description="How many moves the run has made by then.")
    close: RoomPair | None = Field(None, description="The rooms on either side of the door.")
    open: RoomPair | None = Field(None, description="The rooms on either side of the door.")
    one_way: YesNo = Field(False, description="Leave the way back as it is.")
    name: Name = Field("", description="Which door, where several join the two rooms.")


_ShortDoor = tuple[_AnyScalar, _AnyScalar] | tuple[_AnyScalar, _AnyScalar, float]


class BuildingFile(_Entry):
    """A building for Wayout: either `doors`, with `rooms` if they need more than a name, or a `grid`."""

    wayout: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION, description="The version of this format.")
    name: Name = Field("", description="By default the name of the file.")
    goals: Names = []
    rewards: Annotated[Scheme | None, BeforeValidator(_lower)] = None
    rooms: list[Annotated[Room, BeforeValidator(_named, json_schema_input_type=Room | _AnyScalar)]] = Field(
        [], description="If rooms are listed, doors may name no others."
    )
    doors: list[Annotated[Door, BeforeValidator(_short_door, json_schema_input_type=Door | _ShortDoor)]] = []
    places: dict[Name, Names] = Field({}, description="Names for groups of rooms, which can be goals.")
    grid: str | None = Field(None, description="Rows of cells: '#' is a wall, '.' is free, 'G' is a goal.")
    grid_moves: Annotated[int, Field(json_schema_extra={"enum": [4, 8]})] | None = Field(
        None, description="8, the default, allows diagonal moves."
    )
    changes: list[DoorChange] = []


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **BuildingFile.model_json_schema()}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
