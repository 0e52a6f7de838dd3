"""A fleet as a `gymnasium.vector.VectorEnv`: one frame moves every robot."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wayout.building.model import Building
from wayout.gym.named import Named, refuse_reset_options
from wayout.gym.options import walkers_for
from wayout.gym.walkers import TERMINATED, TRUNCATED
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError
from wayout_protocol.frames import ENDING_NAMES, ONGOING

_ENDINGS = np.array(ENDING_NAMES, dtype=object)
_MODES = {key: mode for mode in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP) for key in (mode, mode.value)}


class WayoutVectorEnv(Named, VectorEnv[Any, Any, Any]):
    """`num_envs` robots in one building. See docs/gymnasium.md."""

    def __init__(
        self,
        num_envs: int = 1,
        building: Building | str | Path | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        if autoreset_mode not in _MODES:
            raise WayoutError(f"autoreset_mode must be 'NextStep' or 'SameStep', not {autoreset_mode!r}")
        self.metadata = {"autoreset_mode": _MODES[autoreset_mode], "render_modes": []}
        self._walkers = walkers_for(num_envs=num_envs, building=building, **options)
        self.num_envs = self._walkers.count
        self.single_observation_space = Discrete(self._walkers.atlas.max_rooms)
        self.single_action_space = Discrete(self._walkers.atlas.max_doors)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._due = np.zeros(0, np.int64)  # the walkers that the next step resets

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        refuse_reset_options(options)
        self._walkers.reset(self.np_random, seeded=seed is not None)
        self._due = self._due[:0]
        return self._walkers.now.room.copy(), _info(self._everyone, action_mask=self._walkers.masks())

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        walkers, now, due, final = self._walkers, self._walkers.now, self._due, {}
        walkers.step(actions)
        door, reward, ending = now.door.copy(), now.reward.copy(), now.ending.copy()
        ending[due] = ONGOING
        ended, names = ending != ONGOING, _ENDINGS[ending]
        if self.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP:
            self._due = ended.nonzero()[0]
        elif len(due := ended.nonzero()[0]):
            last_info = _info(ended, action_mask=walkers.masks(), door=door, ending=names)
            final = _info(ended, final_obs=now.room.copy(), final_info=last_info)
        if len(due):
            walkers.begin(due)
        info = _info(self._everyone, action_mask=walkers.masks(), door=door, ending=names) | final
        return now.room.copy(), reward, TERMINATED[ending], TRUNCATED[ending], info

    def action_masks(self) -> Array:
        return self._walkers.masks().view(np.bool_)

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_walkers"):  # Gymnasium also closes one whose options were refused
            self._walkers.close()


def _info(holders: Array, **columns: Any) -> dict[str, Any]:
    """Beside each key, Gymnasium wants `_key`: which sub-environments have it."""
    for name in list(columns):
        columns["_" + name] = holders.copy()
    return columns
