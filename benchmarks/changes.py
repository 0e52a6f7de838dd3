"""Sutton and Barto's blocking and shortcut mazes (examples 8.2 and 8.3): `sweep` beside a tuned Dyna-Q+.

python -m benchmarks.changes [--seeds 20] [--first-seed 1000]
"""

import itertools
import math
from multiprocessing import Pool

import numpy as np

from benchmarks.seeds import read_options
from benchmarks.textbook import DynaQPlus, Walk
from wayout.building import paths
from wayout.building.assemble import assemble
from wayout.building.model import Change
from wayout.offline import Trial
from wayout.settings import AgentSettings, EnvironmentSettings

WIDTH, HEIGHT, WALL_ROW, START, GOAL = 9, 6, 3, "3,5", "8,0"
# The move of the change, and the gaps in the wall before and after it.
MAZES = {"blocking": (1000, {8}, {0}), "shortcut": (3000, {0}, {0, 8})}
PATIENCE = 6000
DYNA_SETTINGS = list(itertools.product((3e-4, 6e-4, 1e-3, 1.5e-3, 2e-3, 3e-3), (10, 50), (0.0, 0.1)))


def maze(name, change_at=None):
    """Every cell has four doors. Those into the wall, and into the outside, are closed doors like any other."""
    move, before, after = MAZES[name]
    cells = list(itertools.product(range(-1, WIDTH + 1), range(-1, HEIGHT + 1)))
    number = {cell: index for index, cell in enumerate(cells)}

    def is_free(cell, gaps):
        return 0 <= cell[0] < WIDTH and 0 <= cell[1] < HEIGHT and (cell[1] != WALL_ROW or cell[0] in gaps)

    doors, changes = [], []
    for x, y in itertools.product(range(WIDTH), range(HEIGHT)):
        for other in ((x, y - 1), (x, y + 1), (x - 1, y), (x + 1, y)):
            was, will_be = is_free(other, before), is_free(other, after)
            if was != will_be:
                changes.append(Change(change_at or move, len(doors), will_be))
            doors.append((number[x, y], number[other], float(was)))
    door_from, door_to, opens = zip(*doors, strict=True)
    rooms = [f"{x},{y}" for x, y in cells]
    return assemble(name, rooms, door_from, door_to, opens=opens, changes=changes).with_goals([GOAL])


def greedy_length(building, q, opens):
    room = building.room(START)
    for steps in range(WIDTH * HEIGHT):
        if building.is_goal[room]:
            return steps
        door = max(building.doors_of(room), key=q.__getitem__)
        if not opens[door]:
            break
        room = building.door_to[door]
    return math.inf


def measure(building, step, q):
    """The moves from the change until the greedy route is the shortest, and the share of moves lost before it.

    Lost are the moves beyond what the episodes completed would take by the shortest route. They are counted
    over the second half of the time before the change, when the maze has been learned.
    """
    change_at, opens = building.changes[0].move, building.opens.copy()
    start, distance = building.room(START), paths.best_costs(building)
    progress = 0.0
    for move in range(change_at):
        door = step()
        if move >= change_at // 2 and opens[door]:
            progress += distance[building.door_from[door]] - distance[building.door_to[door]]
    for change in building.changes:
        opens[change.door] = change.open
    shortest = paths.best_costs(building, opens)[start]
    lost = 1 - progress / (change_at - change_at // 2)
    for moves in range(1, PATIENCE):
        step()
        if greedy_length(building, q(), opens) == shortest:
            return moves, lost
    return math.inf, lost


def moment(name, seed):
    """The book's move, put off by up to a third, so that the change meets every phase of a learner's habits."""
    return MAZES[name][0] + int(np.random.default_rng(seed).integers(MAZES[name][0] // 3))


def wayout(name, seed):
    building, doors = maze(name, moment(name, seed)), []
    environment = EnvironmentSettings(seed=seed, robots=1, start=(START,))
    agent = AgentSettings(seed=seed, when_settled="continue")
    trial = Trial(building, environment, agent, lambda _, __, block: doors.extend(block["door"] if block else ()))

    def step():
        trial.walk(trial.moves + 1)
        trial.world.flush()
        return doors[-1]

    return measure(building, step, trial.q)


def dyna(name, seed, settings):
    building = maze(name, moment(name, seed))
    learner = DynaQPlus(Walk(building, seed, start=building.room(START)), *settings)
    return measure(building, learner.step, lambda: learner.q)


def main():
    seeds, alone = read_options(__doc__)
    print("| maze | learner | moves until shortest again | moves lost before the change |\n|---|---|---|---|")
    with Pool() as pool:
        for name in MAZES:
            rows = {"sweep": pool.starmap(wayout, [(name, seed) for seed in seeds])}
            for settings in () if alone else DYNA_SETTINGS:
                label = "Dyna-Q+, kappa {:g}, {} backups, epsilon {:g}".format(*settings)
                rows[label] = pool.starmap(dyna, [(name, seed, settings) for seed in seeds])
            for label, results in rows.items():
                moves, lost = np.median(results, axis=0)
                print(f"| {name} | {label} | {moves:.0f} | {lost:.1%} |", flush=True)


if __name__ == "__main__":
    main()
