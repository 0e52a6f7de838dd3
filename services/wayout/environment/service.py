"""The environment's loop: letters in, desks, letters and records out."""

import logging
import math
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np

from wayout.building import storage
from wayout.environment.agent_desk import AgentDesk
from wayout.environment.operator_desk import OperatorDesk
from wayout.environment.robot_desk import RobotDesk
from wayout.environment.rules import Rules
from wayout.environment.state import ROWS
from wayout.environment.world import World
from wayout_protocol import frames
from wayout_protocol.errors import WayoutError
from wayout_protocol.limits import MAX_AGENT_MESSAGE, MAX_SMALL_MESSAGE
from wayout_protocol.links import HEARTBEAT, Client, Letter, Server, too_large
from wayout_protocol.messages import (
    REQUESTS,
    VERSION,
    AgentHello,
    AnyRequest,
    AskStatus,
    Compare,
    Goodbye,
    Halt,
    MonitorHello,
    MonitorWelcome,
    Recall,
    Report,
    RobotHello,
    Status,
    new_identity,
    parse,
)
from wayout_protocol.outbox import Outbox

_FLUSH_EVERY = 0.25  # seconds for which built-in robots' moves are gathered into one record
_TICK = 0.02
_AGENT_SILENCE = 5.0
_LAST_RECORDS_PATIENCE = 5.0
_LONGEST_BACKLOG = 100_000
log = logging.getLogger(__name__)


class EnvironmentService:
    """`neighbour` is a second address, for an agent on this process's core.

    `gather_speed` gives the seconds between a robot's moves, from the seconds since the first and the first pace.
    """

    def __init__(
        self,
        rules: Rules,
        bind: str,
        monitor: str,
        key: str | Path | None = None,
        neighbour: str | None = None,
        gather_speed: Callable[[float, float], float] | None = None,
    ) -> None:
        self._rules, self._gather_speed = rules, gather_speed
        self._server = Server(bind, "environment", MAX_AGENT_MESSAGE, key, spins=not neighbour)
        if neighbour:
            self._server.listen(neighbour)
        self._monitor = Client(monitor, "monitor", key)
        self.address = self._server.address
        self._agent_route = b""
        self._asked = self._delivered = self._flushed = self._clocks_checked = -math.inf
        self._first_move = 0.0
        self._in_backlog = self._agent_was_heard = False
        self._paused: str | None = None
        self._rate, self._rate_since = 0.0, (0.0, 0)
        self._pace = 1 / rules.settings.pace if rules.settings.pace else 0.0

    def serve(self, stop: Callable[[], bool], patience: float, ready: Callable[[], object] = bool) -> None:
        try:
            self._start(stop, patience)
            ready()
            next_tick = 0.0
            while not stop():
                letter = self._next_letter()
                now = time.monotonic()
                if letter:
                    self._read(letter, now)
                if now >= next_tick:
                    self._tick(now)
                    next_tick = now + _TICK
                elif not letter or self._robots.clients:
                    self._take_acks(now)
                self._answer_agent(now)
            self._finish()
        finally:
            self._server.close()
            self._monitor.close()

    def status(self) -> Status:
        world = self._world
        return Status(
            building=world.building.name,
            moves=world.moves,
            episodes=world.episodes,
            rate=self._rate,
            unrecorded=world.moves - self._outbox.recorded_moves,
            settled=self._agent.settled,
            paused=self._paused,
            agent=self._agent_is_heard(time.monotonic()),
            monitor=self._outbox.trouble is None,
            built_in=self._rules.built_in,
            robots=self._robots.status(),
        )

    @property
    def seconds(self) -> float:
        """From the first move to the last move on disk."""
        return max(self._outbox.recorded_at - self._first_move, 0.0) if self._first_move else 0.0

    def _start(self, stop: Callable[[], bool], patience: float) -> None:
        rules, identity = self._rules, new_identity()
        hello = MonitorHello(identity=identity, version=VERSION, role="environment", fingerprint=rules.fingerprint)
        past = self._monitor.ask(hello, MonitorWelcome, patience, stop)
        self._outbox = Outbox(self._monitor, identity, past.moves)
        self._world = world = World(rules, self._outbox.put, past.moves, past.episodes, past.standing)
        self._agent = AgentDesk(world)
        self._robots = RobotDesk(world, self._agent, self._server.send, past.standing)
        self._operator = OperatorDesk(world, self._robots, self.status)
        if not past.has_building:
            building = np.frombuffer(storage.to_bytes(world.building), np.uint8)
            self._outbox.put("building", {}, {"rewards": world.state.layout.reward, "building": building})
        world.event("environment-started", version=version("wayout"), settings=rules.resolved())
        world.warm_up()
        resumed = f", resuming after move {past.moves:,}" if past.moves else ""
        log.info("%s is open at %s%s", world.building.name, self.address, resumed)
        self._read_backlog()

    def _read_backlog(self) -> None:
        """What came while starting. An operator who still waits will ask again; one who gave up is not obeyed."""
        self._in_backlog = True
        for _ in range(_LONGEST_BACKLOG):
            if not self._server.has_mail():
                break
            if letter := self._server.receive():
                self._read(letter, time.monotonic())
        self._in_backlog = False

    def _agent_is_heard(self, now: float) -> bool:
        return self._agent.placed and now - self._asked < _AGENT_SILENCE

    def _finish(self) -> None:
        self._robots.withdraw_moves()
        self._agent.dismiss(frames.CUT_OFF)
        self._outbox.drain(_LAST_RECORDS_PATIENCE)

    def _next_letter(self) -> Letter | None:
        """None when there is other work."""
        awaits_acks = self._robots.clients or self._paused
        spare = 2 * _TICK if awaits_acks or self._world.tally[ROWS] or len(self._outbox) else HEARTBEAT
        if self._agent.owes_answer:
            due = self._asked + HEARTBEAT
            if self._pace and self._agent.has_news and not self._paused:
                due = min(due, self._delivered + self._pace)
            spare = min(spare, due - time.monotonic())
        return self._server.receive(spare, self._monitor.socket if awaits_acks else None)

    def _read(self, letter: Letter, now: float) -> None:
        number = 0
        try:
            if letter.data[:1] == frames.ACT:
                letter.require("agent")
                act = frames.decode_act(letter.data)
                number = act.number
                self._take_act(act, letter.route, now)
                return
            if len(letter.data) > MAX_SMALL_MESSAGE and letter.sender and letter.sender.role != "agent":
                raise too_large(len(letter.data), MAX_SMALL_MESSAGE)
            request = parse(REQUESTS, letter.data)
            number = request.number
            self._take_request(request, letter, now)
        except WayoutError as error:
            self._server.refuse(letter.route, error, number)
        else:
            if isinstance(request, Halt):  # outside the `try`: the monitor's errors are not the operator's
                self._take_acks(now)

    def _take_act(self, act: frames.Act, route: bytes, now: float) -> None:
        agent = self._agent
        if agent.is_repeat(act.identity, act.number):
            if not agent.owes_answer:
                self._server.send(route, agent.last_answer)
        else:
            was_placed = agent.placed
            agent.act(act)
            if not self._first_move and len(act.acts.robot):
                self._first_move = now
            if not was_placed:
                self._robots.show_all()
            elif self._robots.clients:
                self._robots.assign(act.acts)
        self._agent_route, self._asked = route, now

    def _take_request(self, request: AnyRequest, letter: Letter, now: float) -> None:
        if isinstance(request, AgentHello | Recall | Compare | Goodbye):
            letter.require("agent")
            self._server.send(letter.route, self._agent.converse(request))
            if not self._agent.placed:
                self._robots.show_all()
        elif len(letter.data) > MAX_SMALL_MESSAGE:
            raise too_large(len(letter.data), MAX_SMALL_MESSAGE)
        elif isinstance(request, Report):
            letter.require("robot")
            self._robots.hear(request, letter.sender, letter.route, now)
        elif isinstance(request, RobotHello):
            letter.require("robot")
            self._server.send(letter.route, self._robots.greet(request, letter.sender, now).encode())
        elif isinstance(request, MonitorHello):
            raise WayoutError(f"{self.address} is the environment's address, not the monitor's")
        else:
            only_asks = isinstance(request, AskStatus)
            letter.require(*(("operator", "environment", "agent") if only_asks else ("operator",)))
            if not self._in_backlog or only_asks or (isinstance(request, Halt) and request.halted):
                self._server.send(letter.route, self._operator.answer(request).encode())

    def _tick(self, now: float) -> None:
        world = self._world
        if now - self._flushed >= _FLUSH_EVERY:
            world.flush()
            self._flushed = now
        if not self._server.has_mail() or now - self._clocks_checked > 10 * _TICK:  # hear robots out first
            self._robots.check_clocks(now)
            self._clocks_checked = now
        self._take_acks(now)
        if self._gather_speed and self._first_move and (pace := self._rules.settings.pace):
            self._pace = self._gather_speed(now - self._first_move, pace)
        is_heard = self._agent_is_heard(now)
        if self._agent_was_heard and not is_heard and self._agent.placed:
            log.info("the agent has gone silent")
        self._agent_was_heard = is_heard
        since, moves = self._rate_since
        if now - since >= 2:
            self._rate, self._rate_since = (
                (world.moves - moves) / (now - since) if since else 0.0,
                (now, world.moves),
            )

    def _take_acks(self, now: float) -> None:
        outbox = self._outbox
        outbox.pump()
        if self._world.halted:
            self._paused = "an operator has stopped the robots"
        elif outbox.is_full(now):
            self._paused = outbox.trouble or "the monitor is behind"
        else:
            self._paused = None
            self._robots.release(outbox.recorded_moves, now)

    def _answer_agent(self, now: float) -> None:
        agent = self._agent
        if not agent.owes_answer:
            return
        held = bool(self._paused) or now < self._delivered + self._pace
        if agent.has_news and not held:
            self._server.send(self._agent_route, agent.observe())
            self._delivered = now
        elif now - self._asked >= HEARTBEAT:
            self._server.send(self._agent_route, agent.observe(paused=held))
