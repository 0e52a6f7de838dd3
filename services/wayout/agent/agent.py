"""Observations in, acts out. No I/O."""

from functools import cache

import numpy as np

from wayout.agent import fleet as fleets
from wayout.agent.errands import Errands
from wayout.agent.experience import NONE
from wayout.agent.fleet import BEGUN, DEPARTED, ENDED, IDLE, MOVING, UNLIMITED, WALKED
from wayout.agent.learners import BUILT_IN, make_learner
from wayout.agent.memory import Memory
from wayout.agent.script import Script
from wayout.arrays import FirstRows, per_robot
from wayout.settings import AgentSettings
from wayout_protocol.columns import Array
from wayout_protocol.errors import ProtocolError
from wayout_protocol.frames import (
    FINISHED,
    NO_ACTS,
    NO_OBSERVATIONS,
    NOWHERE,
    PAUSED,
    REST,
    SETTLED,
    WALK_ON,
    Acts,
    Observe,
    decode_observe,
    encode_observe,
)
from wayout_protocol.messages import NEWS, parse

_OVERDUE = 60  # empty observations in a row, half a minute's worth, after which no door waits for its robot


class Agent:
    def __init__(
        self,
        settings: AgentSettings,
        discount: float,
        costs: bool,
        memory: Memory | None = None,
        q: Array | None = None,
    ) -> None:
        self.settings, self.discount, self.costs = settings, discount, costs
        self.memory = memory = memory or Memory()
        self.learner = make_learner(memory, settings, discount, costs)
        self.learner.grow()
        if q is not None:
            self.learner.restore(q)
        self.settled = False
        self._fleet = fleets.new_fleet()
        self._tally = self._fleet.tally
        self._moves = fleets.new_moves()
        self._choices = per_robot("i2")
        self._acts = Acts(per_robot("u2"), per_robot("i2"))
        self._first_moves, self._first_acts = FirstRows(self._moves, writeable=True), FirstRows(self._acts)
        self._errands = Errands(memory, costs)
        self._script = Script(memory, settings.script) if settings.script else None
        self._max_moves = settings.moves or UNLIMITED
        self._max_episodes = settings.episodes or len(settings.script) or UNLIMITED
        self._walks_on = settings.walks_on
        self._flags = self._quiet = 0

    @property
    def walked(self) -> int:
        """The moves of this process, without those that it resumed from."""
        return int(self._tally[WALKED])

    @property
    def has_walked_its_count(self) -> bool:
        tally = self._tally
        return bool(tally[WALKED] >= self._max_moves or tally[ENDED] >= self._max_episodes)

    def lose_robots(self) -> None:
        """The environment has started again: every episode is void."""
        fleet = self._fleet
        self.learner.release(np.flatnonzero(fleet.room != NOWHERE).astype(np.uint16))
        self._fleet = fleets.new_fleet()
        tally, self._tally = self._tally, self._fleet.tally
        self._tally[WALKED], self._tally[BEGUN], self._tally[ENDED] = (
            tally[WALKED],
            tally[ENDED],
            tally[ENDED],
        )
        self._errands.trips.clear()
        self._flags = 0

    def step(self, observe: Observe) -> tuple[int, Acts]:
        """Learn from an observation, and answer with an act's flags and acts."""
        if observe.flags & PAUSED:
            return self._flags, NO_ACTS
        was_settled = self.settled and not self._walks_on
        if observe.news:
            was_settled &= not self._read_news(observe.news)
        self._learn(observe)
        walk_on = self._walks_on or bool(observe.flags & WALK_ON)
        # Once settled the robots stay at rest, even if an errand raises a doubt.
        self.settled = bool(observe.flags & SETTLED) and (was_settled or self.learner.finished)
        at_rest = self.settled and not walk_on
        if self._tally[BEGUN] >= self._max_episodes:
            self._retire()
        fleet, idle = self._fleet, self._tally[IDLE]
        if self._script:
            self._choices[:idle] = [self._script.next_act(fleet.room[robot]) for robot in fleet.idle[:idle]]
        elif at_rest:
            self._choices[:idle] = REST
        elif idle:
            self.learner.choose(fleet, self._choices, walk_on)
            self.settled = bool(observe.flags & SETTLED) and self.learner.finished
        if self._errands.trips:
            self._steer_errands()
        self._flags = FINISHED if at_rest or self.learner.finished else 0
        first_door = self.memory.seen.rooms.first_door
        count = fleets.dispatch(fleet, first_door, self._choices, self._max_moves, self._max_episodes, self._acts)
        return self._flags, self._first_acts[count]

    def _read_news(self, data: bytes) -> bool:
        """Returns whether there are new rooms."""
        news = parse(NEWS, data)
        self.memory.add(news)
        self.learner.grow()
        for errand in news.errands:
            self._errands.take(errand)
        return bool(news.rooms)

    def _learn(self, observe: Observe) -> None:
        fleet = self._fleet
        count = fleets.observe(fleet, observe.observations, self.memory.rooms, self._moves)
        if count < 0:
            raise ProtocolError("out-of-range", "an observation has an unknown room or ending, or no finite reward")
        if count:
            moves = self._first_moves[count]
            self.memory.remember(moves)
            self.learner.learn(moves)
            if self._errands.trips:
                self._errands.note(moves)
            if self._script:
                self._script.note(moves)
        if self._tally[DEPARTED]:
            self.learner.release(fleet.departed[: self._tally[DEPARTED]])
        self._quiet = 0 if len(observe.observations.robot) else self._quiet + 1
        if self._quiet == _OVERDUE and self._tally[MOVING]:
            self.learner.release(np.flatnonzero(fleet.door != NONE).astype(np.uint16))

    def _retire(self) -> None:
        """No episode may begin any more, so the learner must not count on robots that are not in one."""
        fleet = self._fleet
        idle = fleet.idle[: self._tally[IDLE]]
        retired, walking = idle[~fleet.in_episode[idle]], idle[fleet.in_episode[idle]]
        if len(retired):
            fleet.is_listed[retired] = False
            fleet.idle[: len(walking)], self._tally[IDLE] = walking, len(walking)
            self.learner.release(retired)

    def _steer_errands(self) -> None:
        fleet = self._fleet
        for index, robot in enumerate(fleet.idle[: self._tally[IDLE]].tolist()):
            if robot in self._errands.trips:
                self._choices[index] = self._errands.next_act(robot, int(fleet.room[robot]))
                fleet.resting[robot] = False  # even a rest must be sent: it tells that the errand is over


@cache
def warm_up(learner: str) -> None:
    """Compile or load the kernels, by a step in which nothing happens."""
    if learner in BUILT_IN:
        agent = Agent(AgentSettings(learner=learner), 1.0, True)
        nothing = fleets.new_moves(0)
        agent.memory.remember(nothing)
        agent.learner.learn(nothing)
        agent.learner.warm_up(fleets.new_fleet(), np.zeros(0, np.int16))
        agent.step(decode_observe(encode_observe(0, 0, 0, NO_OBSERVATIONS, b"")))
