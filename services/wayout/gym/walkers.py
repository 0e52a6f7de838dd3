"""Gymnasium's lockstep over the agent's protocol, in which robots join, lag and leave as they please."""

import logging
import time
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from wayout.gym.atlas import Atlas
from wayout.gym.transports import EpisodesLost, Transport
from wayout_protocol import frames
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError
from wayout_protocol.frames import END_EPISODE, GOAL, NO_ACTS, NOWHERE, ONGOING, STRANDED, Acts
from wayout_protocol.limits import MAX_ROBOTS
from wayout_protocol.messages import (
    NEWS,
    VERSION,
    AgentHello,
    AgentWelcome,
    Goodbye,
    Ok,
    Recall,
    new_identity,
    parse,
)

NO_DOOR = NO_ROBOT = -1
_TERMINAL = np.isin(np.arange(256), (GOAL, STRANDED))
_TRUNCATED = ~_TERMINAL & (np.arange(256) != ONGOING)
_LONG_PAUSE = 5  # heartbeats; a slow --pace shows as shorter pauses
log = logging.getLogger(__name__)


class Step(NamedTuple):
    """Per walker."""

    door: Array  # the one that was taken; NO_DOOR if there was no move
    reward: Array
    terminated: Array
    truncated: Array


class Walkers:
    """A walker is one of Gymnasium's sub-environments. It borrows a robot, and another if that one leaves."""

    def __init__(
        self,
        transport: Transport,
        atlas: Atlas,
        count: int,
        patience: float,
        wraps: bool,
        stranded_reward: float | None,
    ) -> None:
        self.atlas, self.count = atlas, count
        self.room = np.zeros(count, np.int64)
        self.ending = np.zeros(count, np.uint8)
        self.discount: float | None = None  # known from the first reset
        self._transport, self._patience, self._wraps = transport, patience, wraps
        self._stranded_reward = stranded_reward
        self._connected, self._pauses = False, 0
        self._robot = np.full(count, NO_ROBOT)
        self._awaited = np.zeros(count, np.bool_)
        self._moved = np.zeros(count, np.bool_)
        self._reward = np.zeros(count)
        self._walker = np.full(MAX_ROBOTS, NO_ROBOT)  # per robot
        self._start = np.full(MAX_ROBOTS, NOWHERE)  # per robot: of the episode that it has yet to begin

    def reset(self, dice: np.random.Generator, seeded: bool) -> None:
        """Begin an episode for every walker."""
        everyone = np.arange(self.count)
        if self._connected and not (seeded and self._transport.seedable):
            try:
                self.begin(everyone)
                return
            except EpisodesLost as error:
                log.warning("%s", error)
        self._connect(int(dice.integers(2**63)))
        self.begin(everyone)

    def begin(self, walkers: Array) -> None:
        """Begin new episodes for these, cutting off any that goes on."""
        if len(ongoing := walkers[(self.ending[walkers] == ONGOING) & (self._robot[walkers] != NO_ROBOT)]):
            self._carry_out(ongoing, np.full(len(ongoing), END_EPISODE))
        deadline = time.monotonic() + self._patience
        while lacking := self._borrow_robots(walkers):
            if time.monotonic() > deadline and not self._pauses:
                self.ending[walkers] = frames.INTERRUPTED
                raise WayoutError(
                    f"only {self.count - lacking} of the {self.count} robots needed were ready to move within "
                    f"{self._patience:g} s: give wayout environment --robots {self.count}, or connect robot clients"
                )
            self._exchange(NO_ACTS)
        self.room[walkers], self.ending[walkers] = self._start[self._robot[walkers]], ONGOING

    def step(self, actions: Any) -> Step:
        """One move of every walker whose episode goes on."""
        if not self._connected:
            raise WayoutError("call reset() before step()")
        moving = (self.ending == ONGOING).nonzero()[0]
        doors = self._doors(actions, moving)
        moved, reward = self._moved, self._reward = np.zeros(self.count, np.bool_), np.zeros(self.count)
        self._carry_out(moving, doors)
        door = np.empty(self.count, np.int64)
        door[moving] = doors
        door[~moved] = NO_DOOR
        terminated = _TERMINAL.take(self.ending)
        if np.count_nonzero(terminated):
            reward[moved & (self.ending == STRANDED)] += self._penalty
        return Step(door, reward.copy(), terminated, _TRUNCATED.take(self.ending))

    def masks(self) -> Array:
        return self.atlas.masks(self.room)

    def close(self) -> None:
        if self._connected:
            self._connected = False
            with suppress(WayoutError):  # an environment that has gone needs no goodbye
                self._transport.ask(Goodbye(**self._next_request()), Ok)
        self._transport.close()

    def _doors(self, actions: Any, moving: Array) -> Array:
        chosen, most = np.asarray(actions), self.atlas.max_doors
        has_form = chosen.shape == (self.count,) and chosen.dtype.kind in "iu"
        if not has_form or np.count_nonzero(chosen.astype(np.uint64) >= most):  # a negative one becomes huge
            raise WayoutError(f"each robot needs one action, a whole number from 0 to {most - 1}, not {actions!r:.60}")
        chosen, counts = chosen[moving], self.atlas.door_counts[self.room[moving]]
        if not self._wraps and (masked := chosen >= counts).any():
            room = self.atlas.rooms[self.room[moving][masked][0]]
            raise WayoutError(f"action {chosen[masked][0]} is masked out: the room {room} has no such door")
        doors: Array = chosen % counts
        return doors

    def _connect(self, seed: int) -> None:
        self._connected, self._identity, self._number = False, new_identity(), 0
        self._transport.open(seed)
        welcome = self._transport.ask(AgentHello(**self._next_request(), version=VERSION), AgentWelcome)
        self.atlas.check(welcome.fingerprint)
        # This fixes the rooms' numbers. With no door untried, the environment favours none of them as a start.
        for rooms in self.atlas.recollections():
            self._transport.ask(Recall(**self._next_request(), rooms=rooms, untried=[]), Ok)
        self.discount = welcome.discount
        # Among costs, a trap that ends the episode would otherwise be the cheapest way out.
        usual = -self.atlas.dearest_route if welcome.costs else 0.0
        self._penalty = usual if self._stranded_reward is None else self._stranded_reward
        self._robot[:], self._walker[:], self._start[:], self._awaited[:] = NO_ROBOT, NO_ROBOT, NOWHERE, False
        self._exchange(NO_ACTS)

    def _borrow_robots(self, walkers: Array) -> int:
        """Give those of `walkers` whose robot cannot start a free one that can. Returns how many are left without."""
        robots = self._robot[walkers]
        lacking = walkers[(robots == NO_ROBOT) | ~self._can_start(robots)]
        if not len(lacking):
            return 0
        given_back = self._robot[lacking]
        self._walker[given_back[given_back != NO_ROBOT]] = self._robot[lacking] = NO_ROBOT
        free = np.flatnonzero((self._start != NOWHERE) & (self._walker == NO_ROBOT))
        free = free[self._can_start(free)][: len(lacking)]
        self._robot[lacking[: len(free)]], self._walker[free] = free, lacking[: len(free)]
        return len(lacking) - len(free)

    def _can_start(self, robots: Array) -> Array:
        starts = self._start[robots]
        able: Array = (starts != NOWHERE) & (self.atlas.door_counts[starts] > 0)
        return able

    def _carry_out(self, walkers: Array, doors: Array) -> None:
        """Waits for as long as the environment answers: it is the environment that gives up on a slow robot."""
        acts = Acts(self._robot[walkers].astype("<u2"), doors.astype("<i2"))
        self._awaited[walkers] = True
        while np.count_nonzero(self._awaited):
            self._exchange(acts)
            acts = NO_ACTS

    def _exchange(self, acts: Acts) -> None:
        self._connected = False  # until the answer is taken in: after a failure or Ctrl-C, only `reset` can go on
        self._number += 1
        observe = self._transport.act(frames.encode_act(self._identity, self._number, 0, acts), self._number)
        if observe.news:
            self.atlas.add(parse(NEWS, observe.news))
        self._take_in(observe.observations)
        self._pauses = self._pauses + 1 if observe.flags & frames.PAUSED else 0
        if self._pauses == _LONG_PAUSE:
            log.warning("waiting: the environment has paused the robots; `wayout status` says why")
        self._connected = True

    def _take_in(self, seen: frames.Observations) -> None:
        robots = seen.robot.astype(np.intp)
        self._start[robots] = seen.start
        walkers = self._walker[robots]
        rows = ((walkers != NO_ROBOT) & (self.ending[walkers] == ONGOING)).nonzero()[0]
        walkers, rooms = walkers[rows], seen.room[rows]
        self.ending[walkers], self._awaited[walkers] = seen.ending[rows], False
        moved = rooms != NOWHERE
        walkers = walkers[moved]
        self.room[walkers], self._reward[walkers], self._moved[walkers] = rooms[moved], seen.reward[rows[moved]], True

    def _next_request(self) -> dict[str, Any]:
        self._number += 1
        return {"identity": self._identity, "number": self._number}
