"""The environment's and the agent's logic joined in one process, with no sockets and no recording."""

import numpy as np

from wayout.agent.agent import Agent
from wayout.arrays import spans
from wayout.building.model import Building
from wayout.environment.agent_desk import AgentDesk
from wayout.environment.rules import Rules
from wayout.environment.walking import ANYWHERE
from wayout.environment.world import Recorder, World, record_nothing
from wayout.settings import AgentSettings, EnvironmentSettings
from wayout_protocol import frames
from wayout_protocol.columns import Array
from wayout_protocol.messages import ANSWERS, VERSION, AgentHello, AgentWelcome, parse


class Trial:
    """Walks the same moves as `wayout run` with the same settings, since the same frames pass.

    With `robots=0` it walks one robot that, like a real one, is never lifted to another room.
    """

    def __init__(
        self,
        building: Building,
        environment: EnvironmentSettings,
        agent: AgentSettings,
        record: Recorder = record_nothing,
    ) -> None:
        self.world = World(Rules(building, environment), record)
        self._desk = AgentDesk(self.world)
        hello = AgentHello(identity="trial", version=VERSION, discount=agent.discount)
        welcome = parse(ANSWERS, self._desk.converse(hello))
        assert isinstance(welcome, AgentWelcome)
        self.agent = Agent(agent, welcome.discount, welcome.costs)
        self._reply = (0, frames.NO_ACTS)
        self._number = 0
        self._random = np.random.default_rng(environment.seed)

    @property
    def moves(self) -> int:
        return self.world.moves

    def step(self) -> None:
        """One act and one observation."""
        self._number += 1
        self._desk.act(frames.decode_act(frames.encode_act("trial", self._number, *self._reply)))
        if not self.world.rules.built_in:
            self._play_client()
        self._reply = self.agent.step(frames.decode_observe(self._desk.observe()))

    def walk(self, until: float = np.inf) -> bool:
        """Walk until move `until`. False if it stopped before: settled, or at the end of its own count."""
        agent, walks_on = self.agent, self.agent.settings.walks_on
        while agent.walked < until:
            if agent.has_walked_its_count or (agent.settled and not walks_on):
                return False
            self.step()
        return True

    def _play_client(self) -> None:
        world, building, fleet = self.world, self.world.building, self.world.state.fleet
        if fleet.room[0] == frames.NOWHERE:  # at first, and whenever someone has to fetch it from a stranded room
            world.robots = 1
            world.restart([0], frames.INTERRUPTED, ANYWHERE)
        elif fleet.away[0]:
            door = int(building.first_door[fleet.room[0]] + self._reply[1].door[0])
            through = self._random.random() < world.state.layout.opens[door]
            world.arrive(0, door, int(building.door_to[door] if through else fleet.room[0]), building.length[door])

    def q(self) -> Array:
        """Per door of the building; minus infinity for a door that has not been tried."""
        building, memory = self.world.building, self.agent.memory
        rooms = self._desk.sight.rooms[: memory.rooms]
        doors = spans(building.first_door[rooms], np.diff(building.first_door)[rooms])
        q = np.full(building.door_count, -np.inf)
        q[doors] = np.where(memory.seen.doors.tries[: memory.doors] > 0, self.agent.learner.q(), -np.inf)
        return q
