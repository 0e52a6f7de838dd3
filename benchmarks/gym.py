"""Steps a second through Gymnasium, in this process and as the agent of a running environment.

Gymnasium's own FrozenLake, a building of 16 rooms, is there for reference.

python -m benchmarks.gym
"""

import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

from tests.processes import Stack

SECONDS, ROUNDS = 1, 5


def rate(step, doors):
    steps, began = 0, time.perf_counter()
    while time.perf_counter() - began < SECONDS:
        for choices in doors:
            step(choices)
        steps += doors.size
    return steps / (time.perf_counter() - began)


def measure(name, robots, **options):
    """With `robots` a vector environment; without, a single one."""

    def step_alone(door):
        _, _, terminated, truncated, _ = env.step(door)
        if terminated or truncated:
            env.reset()

    with closing(gymnasium.make_vec(name, robots, **options) if robots else gymnasium.make(name, **options)) as env:
        env.reset()
        env.action_space.seed(0)
        doors = np.array([env.action_space.sample() for _ in range(100)])
        step = env.step if robots else step_alone
        step(doors[0])  # loads the kernels
        return rate(step, doors)


def through_the_service(robots):
    with tempfile.TemporaryDirectory() as folder, closing(Stack(Path(folder))) as stack:
        stack.start_monitor()
        stack.start_environment("--robots", robots or 1)
        stack.status()
        return measure("wayout.gym:WayoutRemote-v0", robots, environment=stack.environment)


def main():
    ways = {
        "in one process": partial(measure, "wayout.gym:Wayout-v0"),
        "through the service": through_the_service,
        "FrozenLake": partial(measure, "FrozenLake-v1", is_slippery=False),
    }
    rates = [[[way(robots) for way in ways.values()] for robots in (None, 1, 4096)] for _ in range(ROUNDS)]
    print("| | one robot | a vector of one | 4,096 robots |\n|---|--:|--:|--:|")
    for name, medians in zip(ways, np.median(rates, axis=0).T, strict=True):
        print(f"| {name} | {' | '.join(f'{median:,.0f}' for median in medians)} |")


if __name__ == "__main__":
    main()
