"""Where each robot is and what it was told: turns observations into moves, and choices into acts."""

import math
from typing import NamedTuple

import numpy as np

from wayout.agent.experience import NONE, Moves
from wayout.arrays import per_robot
from wayout.kernels import helper, hot_kernel, is_in_range
from wayout_protocol.columns import Array
from wayout_protocol.frames import ABSORBED, GOAL, INTERRUPTED, NOWHERE, ONGOING, REST, Acts, Observations
from wayout_protocol.limits import MAX_ROBOTS

# Places in `Fleet.tally`.
IDLE, MOVING, WALKED, BEGUN, ENDED, DEPARTED = range(6)
UNLIMITED = 2**62


class Fleet(NamedTuple):
    room: Array
    door: Array  # the one it is going through, or NONE
    in_episode: Array
    resting: Array
    stays_in_goal: Array  # since it joined, it has never been lifted out of a goal
    idle: Array  # the robots that can be given an act
    is_listed: Array  # ... among them
    departed: Array  # the robots that left with the last observation
    noted: Array  # the rows of that observation in which an episode ended or a robot left
    tally: Array


def new_fleet() -> Fleet:
    return Fleet(
        room=per_robot("i4", NOWHERE),
        door=per_robot("i4", NONE),
        in_episode=per_robot("?"),
        resting=per_robot("?"),
        stays_in_goal=per_robot("?", True),
        idle=per_robot("u2"),
        is_listed=per_robot("?"),
        departed=per_robot("u2"),
        noted=per_robot("u2"),
        tally=np.zeros(DEPARTED + 1, np.int64),
    )


def new_moves(size: int = MAX_ROBOTS) -> Moves:
    return Moves(*(np.zeros(size, dtype) for dtype in ("u2", "i4", "i4", "f8", "u1", "?")))


@hot_kernel
def observe(fleet: Fleet, seen: Observations, rooms: int, moves: Moves) -> int:
    """Fills `moves` and returns how many there are; or -1, having changed nothing, if a number is out of range."""
    is_sound = True  # here and below, & and | in place of branches that a processor cannot foresee
    for index in range(len(seen.robot)):
        is_sound &= is_in_range(seen, index, rooms) & math.isfinite(seen.reward[index])
    if not is_sound:
        return -1

    made = _collect_moves(fleet, seen, moves)
    _end_episodes(fleet, seen, _list_idle(fleet, seen))
    return made


@helper
def _collect_moves(fleet: Fleet, seen: Observations, moves: Moves) -> int:
    made = returned = 0
    for index in range(len(seen.robot)):
        robot, room = seen.robot[index], seen.room[index]
        door, fleet.door[robot] = fleet.door[robot], NONE
        moves.robot[made], moves.door[made], moves.room[made] = robot, door, room
        moves.reward[made], moves.ending[made] = seen.reward[index], seen.ending[index]
        returned += door != NONE
        made += (door != NONE) & (room != NOWHERE)
    fleet.tally[WALKED] += made
    fleet.tally[MOVING] -= returned
    return made


@helper
def _list_idle(fleet: Fleet, seen: Observations) -> int:
    """Returns how many rows it has `noted`."""
    idle, noted = fleet.tally[IDLE], 0
    for index in range(len(seen.robot)):
        robot, room = seen.robot[index], seen.room[index]
        fleet.room[robot], fleet.resting[robot] = room, False
        if not fleet.is_listed[robot]:
            fleet.is_listed[robot], fleet.idle[idle] = True, robot
            idle += 1
        fleet.noted[noted] = index
        noted += (seen.ending[index] != ONGOING) | (room == NOWHERE)
    fleet.tally[IDLE] = idle
    return noted


@helper
def _end_episodes(fleet: Fleet, seen: Observations, noted: int) -> None:
    tally, departed = fleet.tally, 0
    for place in range(noted):
        index = fleet.noted[place]
        robot, start, ending = seen.robot[index], seen.start[index], seen.ending[index]
        if ending != ONGOING:
            tally[ENDED] += fleet.in_episode[robot]
            was_lifted = ((ending == GOAL) | (ending == ABSORBED)) & (start != seen.room[index])
            fleet.stays_in_goal[robot] = (fleet.stays_in_goal[robot] > was_lifted) | (ending == INTERRUPTED)
            fleet.room[robot], fleet.in_episode[robot] = start, False
        if fleet.room[robot] == NOWHERE:
            fleet.departed[departed] = robot
            departed += 1
    tally[DEPARTED] = departed
    if departed:
        listed, idle = tally[IDLE], 0
        for index in range(listed):
            robot = fleet.idle[index]
            fleet.is_listed[robot] = fleet.room[robot] != NOWHERE
            fleet.idle[idle] = robot
            idle += fleet.is_listed[robot]
        tally[IDLE] = idle


@hot_kernel
def dispatch(fleet: Fleet, first_door: Array, choices: Array, max_moves: int, max_episodes: int, acts: Acts) -> int:
    """Fills `acts` from the idle robots' choices, within the counts. Returns how many there are."""
    tally, made, resting = fleet.tally, 0, 0
    walked, moving, begun = tally[WALKED], tally[MOVING], tally[BEGUN]
    for index in range(tally[IDLE]):
        robot, choice = fleet.idle[index], choices[index]
        if (walked + moving >= max_moves) | ((begun >= max_episodes) > fleet.in_episode[robot]):
            choice = REST
        if choice != REST or not fleet.resting[robot]:
            acts.robot[made], acts.door[made] = robot, choice
            made += 1
        fleet.resting[robot] = fleet.is_listed[robot] = choice == REST
        if choice == REST:
            fleet.idle[resting] = robot
            resting += 1
        elif choice >= 0:
            fleet.door[robot] = first_door[fleet.room[robot]] + choice
            moving += 1
            begun += not fleet.in_episode[robot]
            fleet.in_episode[robot] = True
    tally[IDLE], tally[MOVING], tally[BEGUN] = resting, moving, begun
    return made
