"""The environment's side of the conversation with the agent. No I/O."""

import logging
from collections import deque
from typing import Any

import numpy as np

from wayout.arrays import spans
from wayout.building import rewards
from wayout.environment.state import MAIL, SEEN
from wayout.environment.walking import ANYWHERE
from wayout.environment.world import World
from wayout_protocol import frames
from wayout_protocol.columns import Array
from wayout_protocol.errors import ProtocolError
from wayout_protocol.frames import (
    CUT_OFF,
    FINISHED,
    INTERRUPTED,
    NOWHERE,
    PAUSED,
    SETTLED,
    UNRECORDED,
    WALK_ON,
    Act,
    Observe,
)
from wayout_protocol.messages import (
    AgentHello,
    AgentWelcome,
    Compare,
    Compared,
    Errand,
    Goodbye,
    News,
    Ok,
    Recall,
)

log = logging.getLogger(__name__)


class AgentDesk:
    """One agent at a time, and one request at a time. A repeated request gets its answer again."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.identity: str | None = None
        self.placed = False  # whether the robots have been shown to this agent
        self.settled = False  # as operators are told, who may then read the recording
        self.errands: list[Errand] = []  # yet to be passed on
        self.owes_answer = False
        self._replaced: deque[str] = deque(maxlen=64)
        self._number, self._answer = 0, b""
        self._flags = self._flags_sent = 0
        self.sight = world.state.sight
        self._described = 0

    def is_repeat(self, identity: str, number: int) -> bool:
        if identity != self.identity:
            if identity in self._replaced:
                raise ProtocolError("replaced", "another agent has connected to this environment")
            raise ProtocolError("unknown-identity", "greet the environment first")
        if number != self._number and (number != self._number + 1 or self.owes_answer):
            expected = self._number + (not self.owes_answer)
            raise ProtocolError("out-of-order", f"expected request {expected}, not {number}")
        return number == self._number

    @property
    def last_answer(self) -> bytes:
        return self._answer

    def converse(self, request: AgentHello | Recall | Compare | Goodbye) -> bytes:
        is_current = request.identity == self.identity
        is_new = isinstance(request, AgentHello) and not is_current and request.identity not in self._replaced
        # An agent may leave with its last act unanswered, or not even delivered.
        is_leaving = isinstance(request, Goodbye) and is_current and request.number > self._number
        if not (is_new or is_leaving) and self.is_repeat(request.identity, request.number):
            return self._answer
        answer: AgentWelcome | Compared | Ok = Ok()
        if isinstance(request, AgentHello):
            answer = self._welcome(request)
        elif isinstance(request, Goodbye):
            self.dismiss(CUT_OFF)
            self.settled = self._flags == SETTLED
            log.info("the agent has left")
        elif self.placed:
            raise ProtocolError("out-of-order", f"{request.type} must come before the first act")
        elif isinstance(request, Recall):
            self._recall(request)
        else:
            answer = self._compare(request)
        self._number = answer.number = request.number
        self._answer = answer.encode()
        return self._answer

    def act(self, act: Act) -> None:
        """Carry out a new act. Its answer is owed until `tell`."""
        world = self._world
        if not self.placed:
            if len(act.acts.robot):
                raise ProtocolError("out-of-order", "the first act must be empty: no robot has been observed yet")
            world.restart(range(world.rules.built_in), INTERRUPTED, ANYWHERE)
            self.placed = True
        world.act(act.acts)
        self._number, self.owes_answer = act.number, True
        finished = act.flags & FINISHED and not world.lift_to_unexplored()
        self._flags = WALK_ON if world.awaits_change else SETTLED if finished else 0
        self.settled = self._flags == SETTLED and not act.flags & UNRECORDED

    @property
    def has_news(self) -> bool:
        return bool(self._world.tally[MAIL] or self.errands or self._flags != self._flags_sent)

    def tell(self, paused: bool = False) -> Observe:
        """The answer to the last act. While paused it holds nothing, so the agent has nothing to act on."""
        world, observations, news = self._world, frames.NO_OBSERVATIONS, b""
        if not paused:
            observations = world.take_mail()
            if world.tally[SEEN] > self._described or self.errands:
                news = self._news()
            self._flags_sent = self._flags
        self.owes_answer = False
        return Observe(self._number, PAUSED if paused else self._flags, world.moves, observations, news)

    def observe(self, paused: bool = False) -> bytes:
        """`tell` as a frame, which is kept for a repeat."""
        self._answer = frames.encode_observe(*self.tell(paused))
        return self._answer

    def dismiss(self, ending: int) -> None:
        """End every episode, and drop what the agent has not been told."""
        world = self._world
        world.restart(range(world.robots), ending, NOWHERE)
        world.take_mail()
        world.flush()
        self.placed = self.owes_answer = False
        self.errands = []

    def _welcome(self, hello: AgentHello) -> AgentWelcome:
        world, rules = self._world, self._world.rules
        discount = hello.discount or rewards.DISCOUNTS[rules.scheme]
        rewards.check_discount(world.building, rules.scheme, discount)
        # One that has only greeted may greet again: this greeting could be a dead agent's, long queued.
        if self.identity not in (None, hello.identity) and self.placed:
            self._replaced.append(self.identity)
        self.dismiss(INTERRUPTED)
        world.forget_tries()
        self.identity, self.settled = hello.identity, False
        self.sight.number[:] = NOWHERE
        world.tally[SEEN] = self._described = self._flags = self._flags_sent = 0
        log.info("an agent has connected")
        return AgentWelcome(fingerprint=rules.fingerprint, discount=discount, costs=rules.scheme != "exit")

    def _recall(self, recall: Recall) -> None:
        world = self._world
        try:
            rooms = np.array([world.building.room_numbers[name] for name in recall.rooms], np.int32)
        except KeyError as error:
            raise ProtocolError("unknown-room", f"there is no room {error.args[0]!r:.200} to recall") from None
        if np.bincount(rooms).max(initial=0) > 1 or (self.sight.number[rooms] != NOWHERE).any():
            raise ProtocolError("malformed", "a room is recalled twice")
        doors = self._doors_of(rooms)[1]
        if max(recall.untried, default=-1) >= len(doors):
            raise ProtocolError("out-of-range", "an untried door is not among those rooms' doors")
        world.note_tried(np.delete(doors, np.array(recall.untried, np.int64)))
        numbers = np.arange(self._described, self._described + len(rooms))
        self.sight.number[rooms], self.sight.rooms[numbers] = numbers, rooms
        world.tally[SEEN] = self._described = self._described + len(rooms)

    def _compare(self, old: Compare) -> Compared:
        old.check()
        if {len(old.leads_to), len(old.rewards), len(old.endings), len(old.failed)} != {len(old.doors)}:
            raise ProtocolError("malformed", "the lists that describe doors differ in length")
        building, layout = self._world.building, self._world.state.layout
        timed = self._world.rules.scheme == "time"
        owners = np.repeat(np.array(old.rooms, dtype=object), old.door_counts)
        position = {names: index for index, names in enumerate(zip(owners, old.doors, strict=True))}

        def same(door: int) -> int:
            index = position.get((building.rooms[building.door_from[door]], building.door_name(door)))
            target = building.door_to[door]
            if index is None or layout.opens[door] < 1 or old.leads_to[index] != building.rooms[target]:
                return -1
            alike = timed or (old.rewards[index] == layout.reward[door] and not old.failed[index])
            return index if alike and old.endings[index] == layout.ending[target] else -1

        numbers = building.room_numbers
        rooms = np.array([numbers[name] for name in dict.fromkeys(old.rooms) if name in numbers], np.int32)
        return Compared(**self._describe(rooms), same=[same(door) for door in self._doors_of(rooms)[1].tolist()])

    def _news(self) -> bytes:
        seen = int(self._world.tally[SEEN])
        news = News.model_construct(**self._describe(self.sight.rooms[self._described : seen]), errands=self.errands)
        self._described, self.errands = seen, []
        return news.encode()

    def _describe(self, rooms: Array) -> dict[str, Any]:
        counts, doors = self._doors_of(rooms)
        building = self._world.building
        return {
            "rooms": building.names_of_rooms(rooms),
            "door_counts": counts.tolist(),
            "doors": building.names_of_doors(doors),
        }

    def _doors_of(self, rooms: Array) -> tuple[Array, Array]:
        first_door = self._world.building.first_door
        counts = first_door[rooms + 1] - first_door[rooms]
        return counts, spans(first_door[rooms], counts)
