"""One robot as a `gymnasium.Env`."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from wayout.building.model import Building
from wayout.gym.named import Named, refuse_reset_options
from wayout.gym.options import walkers_for
from wayout.gym.walkers import TERMINATED, TRUNCATED
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError
from wayout_protocol.frames import ENDING_NAMES, ONGOING


class WayoutEnv(Named, gymnasium.Env[Any, Any]):
    """An observation is a room's number; an action is a position among that room's doors. See docs/gymnasium.md."""

    def __init__(self, building: Building | str | Path | None = None, **options: Any) -> None:
        self._walkers = walkers_for(num_envs=1, building=building, **options)
        self.observation_space = Discrete(self._walkers.atlas.max_rooms)
        self.action_space = Discrete(self._walkers.atlas.max_doors)
        self._has_ended = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        refuse_reset_options(options)
        self._walkers.reset(self.np_random, seeded=seed is not None)
        self._has_ended = False
        return self._walkers.now.room.item(), {"action_mask": self._walkers.masks()[0]}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._has_ended:
            raise WayoutError("the episode has ended: call reset()")
        walkers = self._walkers
        walkers.step(np.asarray(action).ravel())
        now, ending = walkers.now, walkers.now.ending.item()
        self._has_ended = ending != ONGOING
        info = {"action_mask": walkers.masks()[0], "door": now.door.item(), "ending": ENDING_NAMES[ending]}
        return now.room.item(), now.reward.item(), TERMINATED.item(ending), TRUNCATED.item(ending), info

    def action_masks(self) -> Array:
        """The current mask, where MaskablePPO and its like look for it."""
        mask: Array = self._walkers.masks()[0]
        return mask.view(np.bool_)

    def close(self) -> None:
        self._walkers.close()
