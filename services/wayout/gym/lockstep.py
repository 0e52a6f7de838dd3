"""Kernels: which robot each of Gymnasium's sub-environments has, what it is told, and what came of that."""

from typing import NamedTuple

import numpy as np

from wayout.arrays import per_robot
from wayout.kernels import helper, hot_kernel, is_in_range
from wayout_protocol.columns import Array
from wayout_protocol.frames import END_EPISODE, NOWHERE, ONGOING, STRANDED, Acts, Observations

NO_DOOR = NO_ROBOT = NO_WALKER = -1
NO_SUCH_ACTION, MASKED_OUT = -1, -2  # in place of a count of acts


class Lockstep(NamedTuple):
    """Per walker, but for the last three."""

    robot: Array
    room: Array
    ending: Array
    asked: Array  # the act whose answer it waits for
    awaited: Array
    door: Array  # taken in this step; NO_DOOR if there was no move
    reward: Array
    walker: Array  # per robot
    start: Array  # per robot: of the episode that it has yet to begin
    door_counts: Array  # per room


def new_lockstep(count: int, door_counts: Array) -> Lockstep:
    robot, room, ending, asked, door = (np.full(count, fill, np.int64) for fill in (NO_ROBOT, 0, ONGOING, 0, NO_DOOR))
    walker, start = per_robot("i4", NO_WALKER), per_robot("i4", NOWHERE)
    awaited, reward = np.zeros(count, np.bool_), np.zeros(count)
    return Lockstep(robot, room, ending, asked, awaited, door, reward, walker, start, door_counts)


@hot_kernel
def choose_doors(lockstep: Lockstep, actions: Array, most: int, wraps: bool, acts: Acts) -> int:
    """An act for each walker whose episode goes on. Returns how many; a refusal changes nothing."""
    for action in actions:
        if not 0 <= action < most:
            return NO_SUCH_ACTION
    for walker in range(0 if wraps else len(actions)):
        if lockstep.ending[walker] == ONGOING and actions[walker] >= lockstep.door_counts[lockstep.room[walker]]:
            return MASKED_OUT
    count = 0
    for walker in range(len(actions)):
        lockstep.door[walker], lockstep.reward[walker] = NO_DOOR, 0.0
        if lockstep.ending[walker] == ONGOING:
            _ask(lockstep, walker, actions[walker] % lockstep.door_counts[lockstep.room[walker]], acts, count)
            count += 1
    return count


@hot_kernel
def cut_off(lockstep: Lockstep, walkers: Array, acts: Acts) -> int:
    """An act that ends each of these walkers' episodes, if it goes on. Returns how many."""
    count = 0
    for walker in walkers:
        if lockstep.ending[walker] == ONGOING and lockstep.robot[walker] != NO_ROBOT:
            _ask(lockstep, walker, END_EPISODE, acts, count)
            count += 1
    return count


@hot_kernel
def take_in(lockstep: Lockstep, seen: Observations, rooms: int, penalty: float) -> int:
    """Returns how many awaited walkers were answered; or -1, having taken nothing, for an unknown room or ending."""
    for row in range(len(seen.robot)):
        if not is_in_range(seen, row, rooms):
            return -1
    answered = 0
    for row in range(len(seen.robot)):
        lockstep.start[seen.robot[row]] = seen.start[row]
        walker = lockstep.walker[seen.robot[row]]
        if walker != NO_WALKER and lockstep.ending[walker] == ONGOING:
            answered += lockstep.awaited[walker]
            lockstep.ending[walker], lockstep.awaited[walker] = seen.ending[row], False
            if seen.room[row] != NOWHERE:
                lockstep.room[walker], lockstep.door[walker] = seen.room[row], lockstep.asked[walker]
                lockstep.reward[walker] = seen.reward[row] + (penalty if seen.ending[row] == STRANDED else 0.0)
    return answered


@hot_kernel
def start_together(lockstep: Lockstep, walkers: Array) -> int:
    """Begin these walkers' episodes once each has a robot that can start. Returns how many lack one."""
    for walker in walkers:
        robot = lockstep.robot[walker]
        if robot != NO_ROBOT and not _can_start(lockstep, robot):
            lockstep.walker[robot], lockstep.robot[walker] = NO_WALKER, NO_ROBOT
    lacking = robot = 0
    for walker in walkers:
        while lockstep.robot[walker] == NO_ROBOT and robot < len(lockstep.walker):
            if lockstep.walker[robot] == NO_WALKER and _can_start(lockstep, robot):
                lockstep.walker[robot], lockstep.robot[walker] = walker, robot
            robot += 1
        lacking += lockstep.robot[walker] == NO_ROBOT
    if not lacking:
        for walker in walkers:
            lockstep.room[walker], lockstep.ending[walker] = lockstep.start[lockstep.robot[walker]], ONGOING
    return lacking


@hot_kernel
def fill_masks(rooms: Array, door_counts: Array, masks: Array) -> None:
    for walker in range(len(rooms)):
        doors = door_counts[rooms[walker]]
        for action in range(masks.shape[1]):
            masks[walker, action] = action < doors


@helper
def _ask(lockstep: Lockstep, walker: int, door: int, acts: Acts, row: int) -> None:
    acts.robot[row], acts.door[row] = lockstep.robot[walker], door
    lockstep.asked[walker], lockstep.awaited[walker] = door, True


@helper
def _can_start(lockstep: Lockstep, robot: int) -> bool:
    start = lockstep.start[robot]
    return bool(start != NOWHERE and lockstep.door_counts[start] > 0)
