"""The best possible, worked out from the whole map, for the curves to be held against."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wayout.building.model import Building, Scheme
from wayout.building.paths import best_costs
from wayout.recording.learned import Learned
from wayout_protocol.columns import Array

_TIE = 1e-12  # relative
_AS_SHORT = 1e-9


class Best(NamedTuple):
    """For the doors as they are at the start. Under `exit` rewards every door counts as one."""

    cost: Array  # per room: of an episode that starts there, so at least one door from a goal too
    is_shortest: Array  # per door: whether a shortest way out begins with it
    counted: Array  # per room: it has a way out, and is no goal

    def share_found(self, learned: Learned) -> float:
        """Of the rooms with a way out: those whose best doors all begin a shortest one."""
        chosen, door_from = best_doors(learned), learned.building.door_from
        found = np.zeros(len(self.cost), np.bool_)
        found[door_from[chosen]] = True
        found[door_from[chosen & ~self.is_shortest]] = False
        return float(found[self.counted].mean()) if self.counted.any() else 0.0


def best_possible(building: Building, scheme: Scheme) -> Best:
    if scheme == "exit":
        building = replace(building, length=np.ones(building.door_count))
    passable = building.opens > 0
    by_door = np.full(building.door_count, np.inf)
    by_door[passable] = building.length[passable] / building.opens[passable]
    by_door += best_costs(building)[building.door_to]
    cost = np.full(len(building.rooms), np.inf)
    np.minimum.at(cost, building.door_from, by_door)
    return Best(cost, by_door <= cost[building.door_from] * (1 + _AS_SHORT), np.isfinite(cost) & ~building.is_goal)


def best_doors(learned: Learned) -> Array:
    """Per door: whether it has its room's largest Q, in a room that knows a way out and is no goal."""
    building = learned.building
    least = np.where(learned.knows_a_way & ~building.is_goal, learned.value - _TIE * abs(learned.value), np.inf)
    best: Array = (learned.tries > 0) & (learned.q >= least[building.door_from])
    return best
