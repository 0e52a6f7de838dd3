"""Moves per door until the routes are the best: `sweep` beside rlberry and textbook prioritized sweeping.

    python -m benchmarks.moves [--seeds 20] [--first-seed 1000]

Each seed makes its own building, as `wayout generate grid` does. Every learner gets Wayout's rule for starts.
rlberry needs what benchmarks/learning-peers.txt lists.
"""

import importlib.util
from multiprocessing import Pool

import numpy as np

from benchmarks.seeds import read_options
from benchmarks.textbook import PrioritizedSweeping, Walk
from wayout.building.generate import generate
from wayout.experiments.comparison import NEAR_BEST, Curve, summarise
from wayout.experiments.grading import Grader
from wayout.experiments.trials import graded_trial

MOST_MOVES_PER_DOOR = 600


def sweep(building, seed, robots):
    return graded_trial(building, {"seed": seed, "robots": robots}, MOST_MOVES_PER_DOOR * building.door_count)


def graded(building, walk, advance, q, most_per_door=MOST_MOVES_PER_DOOR):
    """A peer never says that it has finished, so it is stopped once its routes are good enough."""
    enough = NEAR_BEST if building.opens.min() < 1 else 1e-9
    grader, curve = Grader(building, "distance", 1.0), Curve([], [], [], False)
    while walk.moves < most_per_door * building.door_count and not (curve.excess and curve.excess[-1] <= enough):
        advance(1 + walk.moves // 50)
        for column, value in zip(curve, (walk.moves, *grader.grade(q())), strict=False):
            column.append(value)
    return curve


def prioritized_sweeping(building, seed, epsilon):
    learner = PrioritizedSweeping(Walk(building, seed), epsilon)
    return graded(building, learner.walk, lambda moves: [learner.step() for _ in range(moves)], learner.tried_q, 12)


def rlberry(building, seed, learning_rate):
    import gymnasium
    from rlberry_scool.agents import QLAgent

    walk, slot = Walk(building, seed), np.arange(building.door_count) - building.first_door[building.door_from]

    class Rooms(gymnasium.Env):
        observation_space = gymnasium.spaces.Discrete(len(building.rooms))
        action_space = gymnasium.spaces.Discrete(4)

        def reset(self, **_):
            return walk.room, {}

        def step(self, action):
            return *walk.step(walk.doors[walk.room][action]), False, {}

    agent = QLAgent(Rooms(), gamma=1.0, alpha=learning_rate, copy_env=False, seeder=seed)
    agent.set_writer(None)
    agent.Q[:] = -np.inf  # masks the doors that a room does not have
    agent.Q[building.door_from, slot] = 0.0
    return graded(building, walk, agent.fit, lambda: np.where(walk.tried, agent.Q[building.door_from, slot], -np.inf))


def trial(size, flaky, learner, setting, seed):
    building = generate("grid", size, size, seed, flaky)
    curve = learner(building, seed, setting)
    return curve._replace(moves=[moves / building.door_count for moves in curve.moves])


def contenders(size, flaky):
    yield "sweep", sweep, 1
    yield "sweep, never lifted", sweep, 0
    if size == 100:
        yield "sweep, 64 robots", sweep, 64
        return
    for epsilon in (0.0, 0.3) if flaky else (0.0,):
        yield f"prioritized sweeping, epsilon {epsilon:g}", prioritized_sweeping, epsilon
    if importlib.util.find_spec("rlberry_scool"):
        learning_rate = 0.5 if flaky else 1.0
        yield f"rlberry QLAgent, learning rate {learning_rate:g}", rlberry, learning_rate


def main():
    seeds, alone = read_options(__doc__)
    print("| building | learner | good routes | settled | most | seeds that end so |\n|---|---|---|---|---|---|")
    with Pool() as pool:
        for size, flaky in ((10, 0), (32, 0), (100, 0), (10, 0.2), (32, 0.2)):
            for label, learner, setting in contenders(size, flaky):
                if alone and learner is not sweep:
                    continue
                curves = pool.starmap(trial, [(size, flaky, learner, setting, seed) for seed in seeds], 1)
                summary = summarise(curves)
                good = summary.moves_to_near_best if flaky else summary.moves_to_best
                cells = ["-" if figure is None else f"{figure:.2f}" for figure in (good, summary.moves_to_settle)]
                most = f"{max(curve.moves[-1] for curve in curves):.2f}"
                ended = sum(curve.excess[-1] <= (NEAR_BEST if flaky else 1e-9) for curve in curves)
                name = f"{'flaky ' if flaky else ''}{size}x{size}"
                print(f"| {name} | {label} | {' | '.join(cells)} | {most} | {ended} of {len(seeds)} |", flush=True)


if __name__ == "__main__":
    main()
