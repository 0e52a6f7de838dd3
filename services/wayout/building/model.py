"""A building: a floor plan, with its goals and what its doors cost, as flat arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from wayout.building.floor_plan import FloorPlan
from wayout.building.locate import find_room
from wayout_protocol.columns import Array

Scheme = Literal["exit", "distance", "time"]


class Change(NamedTuple):
    """A door closes or opens once the run has made `move` moves."""

    move: int
    door: int
    open: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Building(FloorPlan):
    """Make one with `assemble`, which checks it."""

    length: Array  # float64 per door
    opens: Array  # float64 per door: the chance that a try gets through; 0 is a closed door
    goals: tuple[int, ...] = ()
    scheme: Scheme | None = None  # the reward scheme that the file asks for
    reward: Array | None = None  # float64 per door: the numbers of a reward table
    changes: tuple[Change, ...] = ()  # in order of `move`
    notes: tuple[str, ...] = ()  # how the file was read, and what was left out

    @cached_property
    def is_goal(self) -> Array:
        flags = np.zeros(len(self.rooms), np.bool_)
        flags[list(self.goals)] = True
        return flags

    def room(self, name: str) -> int:
        """The number of the room with this name, with this id, or at this position (`x,y` or `x,y,floor`)."""
        return self.room_numbers[name] if name in self.room_numbers else find_room(self, name)

    def with_goals(self, names: Iterable[str]) -> "Building":
        goals: set[int] = set()
        for name in names:
            goals.update(self.places.get(name) or [self.room(name)])
        return replace(self, goals=tuple(sorted(goals)))

    def without_doors_into(self, rooms: Iterable[int]) -> "Building":
        keep = ~np.isin(self.door_to, list(rooms))
        kept_before = np.concatenate([[0], np.cumsum(keep)]).astype(np.int32)
        return replace(
            self,
            first_door=kept_before[self.first_door],
            door_to=self.door_to[keep],
            length=self.length[keep],
            opens=self.opens[keep],
            reward=None if self.reward is None else self.reward[keep],
            own_door_names={int(kept_before[d]): name for d, name in self.own_door_names.items() if keep[d]},
            changes=tuple(c._replace(door=int(kept_before[c.door])) for c in self.changes if keep[c.door]),
            door_ids=self.door_ids and [self.door_ids[door] for door in np.flatnonzero(keep)],
        )
