"""The agent's loop: act, observe, and find the environment again whenever it starts anew."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from wayout.agent import recall, saved
from wayout.agent.agent import Agent, warm_up
from wayout.agent.experience import TRIED
from wayout.agent.keeper import Keeper
from wayout.agent.learners import BUILT_IN, DEFAULT
from wayout.folders import SAVED_Q, claim
from wayout.settings import AgentSettings
from wayout_protocol import frames
from wayout_protocol.errors import ProtocolError, WayoutError
from wayout_protocol.frames import NO_ACTS, Observe
from wayout_protocol.links import A, Client, Stopped
from wayout_protocol.messages import (
    VERSION,
    AgentHello,
    AgentWelcome,
    Compare,
    Compared,
    Event,
    Goodbye,
    MonitorHello,
    MonitorWelcome,
    Ok,
    Recall,
    Request,
    new_identity,
)
from wayout_protocol.outbox import Outbox

_TICK = 0.02
_PARTING_PATIENCE = 5.0
log = logging.getLogger(__name__)


class AgentService:
    agent: Agent

    def __init__(
        self,
        settings: AgentSettings,
        folder: Path,
        environment: str,
        monitor: str,
        key: str | Path | None = None,
        shares_core: bool = False,
    ) -> None:
        self._settings, self._folder = settings, folder
        self._link = Client(environment, "environment", key, spins=not shares_core)
        self._monitor = Client(monitor, "monitor", key)
        self._identity, self._number = new_identity(), 0
        self._stop: Callable[[], bool] = bool
        self._keeper: Keeper | None = None
        self._move = 0

    @property
    def settled(self) -> bool:
        return self._keeper is not None and self.agent.settled

    @property
    def walked(self) -> int:
        return self.agent.walked if self._keeper else 0

    def serve(
        self,
        stop: Callable[[], bool],
        patience: float,
        until_settled: bool = False,
        watch: Callable[[], object] = bool,
    ) -> None:
        """Walks its count if it has one. `watch` is called a few dozen times a second at most."""
        self._stop = stop
        with claim(self._folder, "agent"), closing(self._link), closing(self._monitor):
            with suppress(Stopped):
                self._start(patience)
                watch()
                self._walk(until_settled or self._settings.counted, watch)
            if self._keeper:
                self._leave(self._keeper)

    def _leave(self, keeper: Keeper) -> None:
        """The goodbye stops the robots, so it goes first, unless it would show an unrecorded Q as settled."""
        records_first = self.agent.settled and not keeper.has_recorded_settling()
        if not records_first:
            self._say_goodbye()
        keeper.finish(self._move, _PARTING_PATIENCE, in_a_hurry=self._stop)
        if records_first:
            self._say_goodbye()

    def _say_goodbye(self) -> None:
        with suppress(WayoutError):  # an environment that has gone needs none
            self._link.ask(Goodbye(identity=self._identity, number=self._number + 1), Ok, 1.0)

    def _start(self, patience: float) -> None:
        path, settings = self._folder / SAVED_Q, self._settings
        past = saved.load(path) if path.exists() else None
        kept = saved.load(Path(settings.keep_from) / SAVED_Q) if settings.keep_from and not past else None
        if past:
            if not settings.learner and past.learner not in BUILT_IN:
                raise WayoutError(f"{path} was learned by a learner of your own: give --learner {past.learner!r} again")
            inherited = {
                "learner": settings.learner or past.learner,
                "discount": settings.discount or past.discount,
            }
            settings = self._settings = settings.model_copy(update=inherited)
            self._check_before_greeting(past, patience)
        welcome = self._ask(AgentHello, AgentWelcome, patience, version=VERSION, discount=settings.discount)
        self._fingerprint, discount, costs = welcome.fingerprint, welcome.discount, welcome.costs
        if past:
            self._check_same(welcome, past.fingerprint, past.discount)
            self.agent = Agent(settings, discount, costs, past.memory, past.q)
            log.info("resuming from %s, with %s rooms", path, f"{past.memory.rooms:,}")
        elif kept:
            memory = recall.keep_unchanged(kept.memory, lambda fields: self._compare(fields, discount))
            self.agent = Agent(settings, discount, costs, memory, recall.planned_q(memory, discount, costs))
            log.info("kept %d of %d tried doors", memory.tally[TRIED], kept.memory.tally[TRIED])
        else:
            self.agent = Agent(settings, discount, costs)

        self._move = self._greet_monitor(self._fingerprint, patience).moves
        outbox = Outbox(self._monitor, self._identity)
        resolved = settings.model_dump(mode="json") | {
            "learner": settings.learner or DEFAULT,
            "discount": discount,
        }
        facts = {"settings": resolved, "resumed": bool(past or kept)}
        started = Event(kind="agent-started", move=self._move, ms=time.time_ns() // 1_000_000, facts=facts)
        outbox.put("event", started.model_dump())
        self._keeper = Keeper(self.agent, path, self._fingerprint, outbox)
        warm_up(settings.learner or DEFAULT)

    def _greet_monitor(self, fingerprint: str, patience: float) -> MonitorWelcome:
        hello = MonitorHello(identity=self._identity, version=VERSION, role="agent", fingerprint=fingerprint)
        return self._monitor.ask(hello, MonitorWelcome, patience, self._stop)

    def _check_before_greeting(self, past: saved.Saved, patience: float) -> None:
        """Greeting the environment takes it from any other agent, which one with the wrong Q must not do."""
        if self._settings.discount != past.discount:
            raise self._wrong_q("discount")
        try:
            self._greet_monitor(past.fingerprint, patience)
        except ProtocolError as error:
            raise (self._wrong_q() if error.code == "other-building" else error) from None

    def _check_same(self, welcome: AgentWelcome, fingerprint: str, discount: float) -> None:
        if welcome.fingerprint != fingerprint:
            raise self._wrong_q()
        if welcome.discount != discount:
            raise self._wrong_q("discount")

    def _wrong_q(self, what: str = "building, goal or reward scheme") -> WayoutError:
        return WayoutError(
            f"the Q in {self._folder} was learned for another {what}. Give a new --run folder, "
            f"and --keep-from {self._folder} to keep what was learned of the unchanged doors"
        )

    def _greet_again(self, discount: float) -> None:
        welcome = self._ask(AgentHello, AgentWelcome, math.inf, version=VERSION, discount=discount)
        self._check_same(welcome, self._fingerprint, discount)

    def _compare(self, fields: dict[str, Any], discount: float) -> Compared:
        while True:
            try:
                return self._ask(Compare, Compared, math.inf, **fields)
            except ProtocolError as error:
                if error.code != "unknown-identity":
                    raise
            self._greet_again(discount)

    def _walk(self, until_settled: bool, watch: Callable[[], object]) -> None:
        greeted = True
        while True:
            try:
                if not greeted:
                    self.agent.lose_robots()
                    self._greet_again(self.agent.discount)
                for fields in recall.recollections(self.agent.memory):
                    self._ask(Recall, Ok, math.inf, **fields)
                return self._act_and_observe(until_settled and not self._settings.walks_on, watch)
            except ProtocolError as error:
                if error.code != "unknown-identity":
                    raise
                log.info("the environment has started again")
                greeted = False

    def _act_and_observe(self, until_settled: bool, watch: Callable[[], object]) -> None:
        agent, keeper, was_settled = self.agent, self._keeper, False
        assert keeper
        flags, acts, next_tick = 0, NO_ACTS, 0.0
        while True:
            self._number += 1
            if not keeper.has_recorded_settling() and flags:
                flags |= frames.UNRECORDED
            request = frames.encode_act(self._identity, self._number, flags, acts)
            observe = self._link.exchange(request, self._read_observe, stop=self._while_waiting)
            flags, acts = agent.step(observe)
            if not observe.flags & frames.PAUSED:
                self._move = observe.moves
            if agent.has_walked_its_count or (until_settled and agent.settled):
                return
            now = time.monotonic()
            if now >= next_tick:
                next_tick = now + _TICK
                if self._while_waiting():
                    return
                while keeper.holds_up(time.monotonic()):
                    if self._while_waiting():
                        return
                watch()
                if agent.settled and not was_settled:
                    log.info("settled after %s moves", f"{self._move:,}")
                was_settled = agent.settled or (was_settled and self._settings.walks_on)

    def _while_waiting(self) -> bool:
        """Saving goes on while the environment is silent. Returns whether to stop."""
        if self._keeper:
            self._keeper.keep_up(self._move, time.monotonic())
        return self._stop()

    def _read_observe(self, data: bytes) -> Observe | None:
        return frames.read_observe(data, self._number)

    def _ask(self, kind: Callable[..., Request], expected: type[A], patience: float, **fields: Any) -> A:
        self._number += 1
        request = kind(identity=self._identity, number=self._number, **fields)
        return self._link.ask(request, expected, patience, self._while_waiting)
