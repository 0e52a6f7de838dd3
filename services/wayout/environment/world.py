"""The building while it is walked: robots, episodes and doors. No I/O."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from wayout.arrays import FirstRows
from wayout.building import paths, rewards
from wayout.building.model import Building, Change
from wayout.environment import walking
from wayout.environment.rules import Rules
from wayout.environment.state import (
    BATCHES,
    CHANGED_SINCE_TRIED,
    DEALT,
    EPISODES,
    LOG_SIZE,
    LOGGED,
    MAIL,
    MOVES,
    ROWS,
    SURPRISES,
    TRIED,
    UNEXPLORED,
    UNTRIED,
    Layout,
    Starts,
    new_state,
)
from wayout.environment.walking import ANYWHERE
from wayout.kernels import compile_for, new_dice
from wayout_protocol.columns import Array, Columns
from wayout_protocol.errors import ProtocolError
from wayout_protocol.frames import (
    ABSORBED,
    CUT_OFF,
    GOAL,
    NO_ACTS,
    NOWHERE,
    ONGOING,
    STRANDED,
    Acts,
    Observations,
    decode_act,
    encode_act,
)
from wayout_protocol.messages import Event

Recorder = Callable[[str, dict[str, Any], Columns | None], None]


def record_nothing(*_: object) -> None:
    """A recorder that, unlike a lambda, can be pickled."""


def _now_ms() -> int:
    return time.time_ns() // 1_000_000


class World:
    """`record` is handed every move and event, in order. `moves`, `episodes` and `standing` resume a run."""

    def __init__(
        self,
        rules: Rules,
        record: Recorder,
        moves: int = 0,
        episodes: int = 0,
        standing: Iterable[Event] = (),
    ) -> None:
        self.rules, self._record = rules, record
        self.building: Building = rules.building
        self.robots = rules.built_in  # how many robot numbers are given out
        self.halted = False
        building, rooms = self.building, len(self.building.rooms)
        reward = rewards.door_rewards(building, rules.scheme)
        layout = Layout(
            building.first_door,
            building.door_to,
            building.opens,  # until a door changes
            reward,
            reward if rules.scheme == "distance" else rewards.failure_rewards(building, rules.scheme),
            np.zeros(rooms, np.uint8),
            rules.max_steps,
        )
        untried = np.diff(building.first_door)
        tried = np.zeros(building.door_count, np.uint8)
        dice = new_dice(rules.seed, moves)
        starts = Starts(np.zeros(0, np.int32), not rules.starts, np.zeros(rooms, np.int32), untried, tried, dice)
        self.state = new_state(layout, starts, rules.built_in)
        self.tally, self._first_mail = self.state.tally, FirstRows(self.state.mail.rows)
        self.tally[MOVES], self.tally[EPISODES] = moves, episodes
        self._passable = rules.passable.copy()
        self._mark_stranded(rules.stranded)
        self._schedule = list(building.changes)
        self._changed: list[int] = []
        self._changed_at = 0
        for event in standing:
            self._take_over(event)

    @property
    def moves(self) -> int:
        return int(self.tally[MOVES])

    @property
    def episodes(self) -> int:
        return int(self.tally[EPISODES])

    def warm_up(self) -> None:
        """Load the kernels now: a pause to compile one later would outlast a robot's lease."""
        state = self.state
        walking.walk(state, decode_act(encode_act("", 0, 0, NO_ACTS)).acts, self.robots, 0)
        walking.restart(state, np.zeros(0, np.int32), CUT_OFF, NOWHERE)
        walking.close_rows(state.fleet, state.episodes, self.tally)
        compile_for(walking.arrive, state, 0, 0, 0, 0.0, 0)

    # Walking

    def act(self, acts: Acts) -> None:
        while self._schedule and self._schedule[0].move <= self.tally[MOVES]:
            change = self._schedule.pop(0)
            self.set_door(change.door, change.open, scheduled=change.move)
        wrong = walking.walk(self.state, acts, self.robots, _now_ms())
        if wrong >= 0:
            robot, door = acts.robot[wrong], acts.door[wrong]
            raise ProtocolError("out-of-range", f"there is no robot {robot}, or its room has no door {door}")
        self._flush_if_full()

    def arrive(self, robot: int, door: int, room: int, seconds: float) -> None:
        usual = self.state.layout.reward[door]
        reward = rewards.walked_reward(self.building, self.rules.scheme, door, room, seconds, usual)
        stayed = room == self.building.door_from[door] != self.building.door_to[door]
        walking.arrive(self.state, robot, door, NOWHERE if stayed else room, float(reward), _now_ms())
        self.flush()

    def restart(self, robots: Iterable[int] | Array, ending: int, start: int) -> None:
        walking.restart(self.state, np.fromiter(robots, np.int32), ending, start)
        self._flush_if_full()

    def is_stranded(self, room: int) -> bool:
        return bool(self.state.layout.ending[room] == STRANDED)

    def take_mail(self) -> Observations:
        """Good until the next move."""
        observations = self._first_mail[self.tally.item(MAIL)]
        self.state.mail.waiting[: self.robots] = False
        self.tally[MAIL] = 0
        return observations

    # The environment's say in settling

    def forget_tries(self) -> None:
        """A new agent has tried nothing, until it says otherwise."""
        starts = self.state.starts
        starts.tried[:] = UNTRIED
        starts.untried[:] = np.diff(self.building.first_door)
        self.tally[DEALT] = 0
        self._list_unexplored()

    def note_tried(self, doors: Array) -> None:
        starts = self.state.starts
        doors = doors[starts.tried[doors] == UNTRIED]
        starts.tried[doors] = TRIED
        np.subtract.at(starts.untried, self.building.door_from[doors], 1)

    def lift_to_unexplored(self) -> bool:
        """Start idle built-in robots in rooms with untried doors. False if there is no such room."""
        if not self.rules.built_in or not (self.tally[UNEXPLORED] or self.rules.starts):
            return False
        rooms = self._list_unexplored()
        idle = np.flatnonzero(~self.state.mail.waiting[: self.rules.built_in])
        self.restart(idle[:rooms], CUT_OFF, ANYWHERE)
        return bool(rooms)

    @property
    def awaits_change(self) -> bool:
        """A change is yet to come, or the robots have not had a fair chance to come across one."""
        if self._changed:
            self._changed = [door for door in self._changed if self.state.starts.tried[door] != TRIED]
            if self.tally[MOVES] > self._changed_at + max(2_000, 20 * self.building.door_count):
                self._changed = []
        return bool(self._schedule or self._changed)

    # Changes

    def set_door(self, door: int, is_open: bool, scheduled: int | None = None) -> None:
        self._set_door(door, is_open)
        if scheduled is not None:
            self._changed.append(door)
            self._changed_at = self.moves
            if self.state.starts.tried[door] == TRIED:
                self.state.starts.tried[door] = CHANGED_SINCE_TRIED
        self.event("door", door=door, open=is_open, scheduled=scheduled)

    def halt(self, halted: bool) -> None:
        self.halted = halted
        self.event("halt", halted=halted)

    def _set_door(self, door: int, is_open: bool) -> None:
        if (layout := self.state.layout).opens is self.building.opens:
            self.state = self.state._replace(layout=layout._replace(opens=layout.opens.copy()))
        self.state.layout.opens[door] = (self.building.opens[door] or 1.0) if is_open else 0.0
        if is_open and not self._passable[door]:
            self._passable[door] = True
            self._mark_stranded(paths.stranded(self.building, self._passable))

    def _take_over(self, event: Event) -> None:
        facts = event.facts
        if event.kind == "halt":
            self.halted = facts["halted"]
        elif event.kind == "door":
            self._set_door(facts["door"], facts["open"])
            if facts["scheduled"] is not None:
                self._schedule.remove(Change(facts["scheduled"], facts["door"], facts["open"]))

    def _mark_stranded(self, stranded: Array) -> None:
        at_goal = ABSORBED if self.rules.scheme == "exit" else GOAL
        self.state.layout.ending[:] = np.select([self.building.is_goal, stranded], [at_goal, STRANDED], ONGOING)
        self.state = self.state._replace(starts=self.state.starts._replace(deck=self.rules.deck(stranded)))
        self.tally[DEALT] = 0
        self._list_unexplored()

    def _list_unexplored(self) -> int:
        """Returns how many starts have untried doors. They come first, unless the starts were given in order."""
        starts = self.state.starts
        rooms = starts.deck[starts.untried[starts.deck] > 0]
        if starts.shuffled:
            starts.unexplored[: len(rooms)], self.tally[UNEXPLORED] = rooms, len(rooms)
        return len(rooms)

    # The log

    def event(self, kind: str, **facts: Any) -> None:
        self.flush()
        self._record("event", Event(kind=kind, move=self.moves, ms=_now_ms(), facts=facts).model_dump(), None)

    def flush(self) -> None:
        state, tally = self.state, self.tally
        if not tally[ROWS]:
            return
        walking.close_rows(state.fleet, state.episodes, tally)
        sizes = {"batch": tally[BATCHES], "surprise": tally[SURPRISES]}
        block = {
            name: column[: sizes.get(name.split("_")[0], tally[LOGGED])]
            for name, column in state.moves._asdict().items()
        }
        block |= {name: column[: tally[ROWS]] for name, column in state.episodes._asdict().items()}
        self._record("moves", {"moves": self.moves, "episodes": int(tally[EPISODES])}, block)
        tally[LOGGED:] = 0

    def _flush_if_full(self) -> None:
        if self.tally[LOGGED] >= LOG_SIZE or self.tally[ROWS] >= LOG_SIZE:
            self.flush()
