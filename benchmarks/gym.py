"""Steps a second through Gymnasium, in this process and as the agent of a running environment.

Gymnasium's own FrozenLake, a building of 16 rooms, is there for reference.

python -m benchmarks.gym
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np

from tests.processes import Stack

SECONDS = 2


def rate(fleet):
    with closing(fleet):
        fleet.reset()
        doors = np.random.default_rng(0).integers(0, fleet.single_action_space.n, (100, fleet.num_envs))
        steps, began = 0, time.perf_counter()
        while time.perf_counter() - began < SECONDS:
            for choices in doors:
                fleet.step(choices)
            steps += doors.size
        return steps / (time.perf_counter() - began)


def main():
    print("| robots | local | through the service | FrozenLake |\n|---|---|---|---|")
    for robots in (1, 4096):
        local = rate(gymnasium.make_vec("wayout.gym:Wayout-v0", robots))
        with tempfile.TemporaryDirectory() as folder, closing(Stack(Path(folder))) as stack:
            stack.start_monitor()
            stack.start_environment("--robots", robots)
            stack.status()
            remote = rate(gymnasium.make_vec("wayout.gym:WayoutRemote-v0", robots, environment=stack.environment))
        lake = rate(gymnasium.make_vec("FrozenLake-v1", robots, is_slippery=False))
        print(f"| {robots:,} | {local:,.0f} | {remote:,.0f} | {lake:,.0f} |")


if __name__ == "__main__":
    main()
