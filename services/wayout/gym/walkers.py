"""Gymnasium's lockstep over the agent's protocol, in which robots join, lag and leave as they please."""

import logging
import time
from contextlib import suppress
from typing import Any

import numpy as np

from wayout.arrays import FirstRows
from wayout.gym import lockstep
from wayout.gym.atlas import Atlas
from wayout.gym.transports import EpisodesLost, Transport
from wayout_protocol import frames
from wayout_protocol.columns import Array
from wayout_protocol.errors import ProtocolError, WayoutError
from wayout_protocol.frames import ENDING_NAMES, GOAL, NO_ACTS, ONGOING, STRANDED, Act, Acts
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

# Gymnasium's signals, by ending.
TERMINATED = np.isin(range(len(ENDING_NAMES)), (GOAL, STRANDED))
TRUNCATED = np.isin(range(len(ENDING_NAMES)), (GOAL, STRANDED, ONGOING), invert=True)
_LONG_PAUSE = 5  # heartbeats; a slow --pace shows as shorter pauses
log = logging.getLogger(__name__)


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
        self.now = lockstep.new_lockstep(count, atlas.door_counts)
        self.discount: float | None = None  # known from the first reset
        self._transport, self._patience, self._wraps = transport, patience, wraps
        self._stranded_reward = stranded_reward
        self._connected, self._pauses = False, 0
        self._everyone = np.arange(count)
        self._acts = Acts(*(np.zeros(count, column.dtype) for column in NO_ACTS))
        self._first_acts = FirstRows(self._acts)

    def reset(self, dice: np.random.Generator, seeded: bool) -> None:
        """Begin an episode for every walker."""
        if self._connected and not (seeded and self._transport.seedable):
            try:
                self.begin(self._everyone)
                return
            except EpisodesLost as error:
                log.warning("%s", error)
        self._connect(int(dice.integers(2**63)))
        self.begin(self._everyone)

    def begin(self, walkers: Array) -> None:
        """Begin new episodes for these, cutting off any that goes on."""
        self._carry_out(lockstep.cut_off(self.now, walkers, self._acts))
        deadline = time.monotonic() + self._patience
        while lacking := lockstep.start_together(self.now, walkers):
            if time.monotonic() > deadline and not self._pauses:
                self.now.ending[walkers] = frames.INTERRUPTED
                raise WayoutError(
                    f"only {self.count - lacking} of the {self.count} robots needed were ready to move within "
                    f"{self._patience:g} s: give wayout environment --robots {self.count}, or connect robot clients"
                )
            self._exchange(0)

    def step(self, actions: Any) -> None:
        """One move of every walker whose episode goes on."""
        if not self._connected:
            raise WayoutError("call reset() before step()")
        chosen, count = np.asarray(actions), lockstep.NO_SUCH_ACTION
        if chosen.shape == (self.count,) and chosen.dtype.kind in "iu":
            most = self.atlas.max_doors
            count = lockstep.choose_doors(self.now, chosen.astype(np.int64), most, self._wraps, self._acts)
        if count < 0:
            raise self._refusal(count, actions)
        self._carry_out(count)

    def masks(self) -> Array:
        masks = np.empty((self.count, self.atlas.max_doors), np.int8)
        lockstep.fill_masks(self.now.room, self.now.door_counts, masks)
        return masks

    def close(self) -> None:
        if self._connected:
            self._connected = False
            with suppress(WayoutError):  # an environment that has gone needs no goodbye
                self._transport.ask(Goodbye(**self._next_request()), Ok)
        self._transport.close()

    def _refusal(self, cause: int, actions: Any) -> WayoutError:
        if cause == lockstep.NO_SUCH_ACTION:
            last = self.atlas.max_doors - 1
            return WayoutError(f"each robot needs one action, a whole number from 0 to {last}, not {actions!r:.60}")
        now = self.now
        walker = ((now.ending == ONGOING) & (actions >= now.door_counts[now.room])).argmax()
        room = self.atlas.rooms[now.room[walker]]
        return WayoutError(f"action {actions[walker]} is masked out: the room {room} has no such door")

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
        self.now = lockstep.new_lockstep(self.count, self.atlas.door_counts)
        self._exchange(0)

    def _carry_out(self, acts: int) -> None:
        """Waits for as long as the environment answers: it is the environment that gives up on a slow robot."""
        awaited = acts
        while awaited:
            awaited -= self._exchange(acts)
            acts = 0

    def _exchange(self, acts: int) -> int:
        """Send the first so many acts. Returns how many of the awaited walkers were answered."""
        self._connected = False  # until the answer is taken in: after a failure or Ctrl-C, only `reset` can go on
        self._number += 1
        observe = self._transport.act(Act(self._identity, self._number, 0, self._first_acts[acts]))
        if observe.news:
            self.atlas.add(parse(NEWS, observe.news))
        answered = lockstep.take_in(self.now, observe.observations, len(self.atlas.rooms), self._penalty)
        if answered < 0:
            raise ProtocolError("out-of-range", "an observation has an unknown room or ending")
        self._pauses = self._pauses + 1 if observe.flags & frames.PAUSED else 0
        if self._pauses == _LONG_PAUSE:
            log.warning("waiting: the environment has paused the robots; `wayout status` says why")
        self._connected = True
        return answered

    def _next_request(self) -> dict[str, Any]:
        self._number += 1
        return {"identity": self._identity, "number": self._number}
