"""Q from a recording alone: its moves, fed to a learner."""

from typing import Any, NamedTuple

import numpy as np

from wayout.agent.fleet import new_moves
from wayout.agent.learners import BUILT_IN, DEFAULT, make_learner
from wayout.agent.learners.classic import Classic, future
from wayout.agent.memory import Memory
from wayout.building import rewards
from wayout.recording.learned import Learned
from wayout.recording.moves import Moves
from wayout.recording.reader import Recording
from wayout.settings import AgentSettings
from wayout_protocol.columns import Array
from wayout_protocol.errors import WayoutError
from wayout_protocol.messages import Rooms

_LEARNING = ("learner", "discount", "learning_rate", "epsilon", "seed")


class Update(NamedTuple):
    """One use of the classic rule."""

    room: str
    door: str
    old: float
    reward: float
    discount: float
    future: float
    learning_rate: float
    new: float

    def __str__(self) -> str:
        old, reward, discount, ahead, rate, new = map(_written, self[2:])
        target = f"{reward} + {discount} × {_bracketed(ahead)}"
        if self.learning_rate < 1 and np.isfinite([self.old, self.future]).all():
            target = f"{old} + {rate} × ({target} - {_bracketed(old)})"
        return f"Q({self.room},{self.door}) = {target} = {new}"


def _written(value: float) -> str:
    return f"{value + 0.0:.7g}" if np.isfinite(value) else "unknown"


def _bracketed(number: str) -> str:
    return f"({number})" if number.startswith("-") else number


class Relearner:
    """Feed it a recording's moves in order. `options` replace the recorded settings of the agent."""

    def __init__(self, recording: Recording, **options: Any) -> None:
        self._building = building = recording.building
        self._scheme = recording.scheme
        recorded = {name: value for name, value in recording.settings("agent").items() if name in _LEARNING}
        self.settings = AgentSettings.among(recorded | {name: v for name, v in options.items() if v is not None})
        if not options.get("learner") and (name := self.settings.learner or DEFAULT) not in BUILT_IN:
            raise WayoutError(f"a recording does not get to choose what code runs: give --learner {name!r} yourself")
        discount = self.settings.discount or rewards.DISCOUNTS[self._scheme]
        rewards.check_discount(building, self._scheme, discount)
        self._memory = Memory()  # shown every room at once, so that its numbers are the building's
        counts, doors = np.diff(building.first_door).tolist(), building.door_names.tolist()
        self._memory.add(Rooms.model_construct(rooms=building.rooms, door_counts=counts, doors=doors))
        self._learner = make_learner(self._memory, self.settings, discount, self._scheme != "exit")
        self._learner.grow()
        self._entered = np.zeros(len(building.rooms), np.bool_)
        self.move = 0

    def feed(self, moves: Moves) -> None:
        if not len(moves.number):
            return
        batch = new_moves(len(moves.door))
        batch.robot[:], batch.door[:], batch.room[:] = moves.robot, moves.door, moves.next_room
        batch.reward[:], batch.ending[:] = moves.reward, moves.ending
        self._memory.remember(batch)
        self._learner.learn(batch)
        self._entered[moves.room] = self._entered[moves.next_room] = True
        self.move = int(moves.number[-1])

    def explain(self, moves: Moves, index: int) -> Update:
        """Feed one move, and show the arithmetic. For the classic learner."""
        learner, building, door = self._learner, self._building, int(moves.door[index])
        assert isinstance(learner, Classic)
        room, ending = int(moves.next_room[index]), int(moves.ending[index])
        old, ahead = (
            learner.table.q[door],
            future(learner.table, room, ending, learner.unknown),
        )
        self.feed(moves.where(slice(index, index + 1)))
        names = (building.rooms[moves.room[index]], building.door_name(door))
        rule = (learner.discount, ahead, self.settings.learning_rate)
        return Update(*names, old, moves.reward[index], *rule, learner.table.q[door])

    def learned(self) -> Learned:
        self._learner.catch_up()
        name, discount = self.settings.learner or DEFAULT, self._learner.discount
        facts = {"move": self.move, "settled": False, "learner": name, "discount": discount}
        learned = Learned(self._building, self._scheme, self._memory.to_columns() | {"q": self._learner.q()}, facts)
        learned.seen = self._entered.copy()
        return learned


def relearn(recording: Recording, until: int | None = None, **options: Any) -> Learned:
    relearner = Relearner(recording, **options)
    for moves in recording.moves(last=until):
        relearner.feed(moves)
    learned = relearner.learned()
    if not learned.seen.all() and any(move <= relearner.move for move in recording.snapshot_moves()):
        learned.seen |= recording.learned(relearner.move).seen  # a robot may have stood in a room and never left
    return learned


def explain_moves(recording: Recording, numbers: Array) -> dict[int, Update]:
    """The classic rule's update for each of these moves, which are in rising order."""
    relearner, updates = Relearner(recording, learner="classic"), {}
    for moves in recording.moves(last=int(numbers[-1])):
        fed = 0
        for index in np.flatnonzero(np.isin(moves.number, numbers)).tolist():
            relearner.feed(moves.where(slice(fed, index)))
            updates[int(moves.number[index])] = relearner.explain(moves, index)
            fed = index + 1
        relearner.feed(moves.where(slice(fed, None)))
    return updates
