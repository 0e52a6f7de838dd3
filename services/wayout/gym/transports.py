"""Two ways to carry the agent's acts to an environment: by a call, or over ZeroMQ."""

import copy
from pathlib import Path
from typing import Protocol

from wayout.environment.agent_desk import AgentDesk
from wayout.environment.rules import Rules
from wayout.environment.world import World, record_nothing
from wayout_protocol import frames
from wayout_protocol.errors import ProtocolError, WayoutError
from wayout_protocol.frames import Act, Observe
from wayout_protocol.links import A, Client
from wayout_protocol.messages import ANSWERS, AgentHello, Goodbye, Recall, parse

Said = AgentHello | Recall | Goodbye
_PARTING_PATIENCE = 1.0


class EpisodesLost(WayoutError):
    """The environment has gone, has started again, or has taken another agent. `reset` connects anew."""


class Transport(Protocol):
    seedable: bool

    def open(self, seed: int) -> None:
        """Make ready for a greeting."""

    def ask(self, request: Said, expected: type[A]) -> A: ...

    def act(self, act: Act) -> Observe: ...

    def close(self) -> None: ...


class InProcess:
    seedable = True

    def __init__(self, rules: Rules) -> None:
        self._rules = copy.copy(rules)

    def open(self, seed: int) -> None:
        self._rules.seed = seed
        self._desk = AgentDesk(World(self._rules, record_nothing))

    def ask(self, request: Said, expected: type[A]) -> A:
        answer = parse(ANSWERS, self._desk.converse(request))
        assert isinstance(answer, expected)
        return answer

    def act(self, act: Act) -> Observe:
        self._desk.act(act)
        return self._desk.tell()

    def close(self) -> None:
        """It holds nothing but memory."""


class Remote:
    seedable = False

    def __init__(self, address: str, key: str | Path | None, patience: float) -> None:
        self._link, self._patience = Client(address, "environment", key), patience

    def open(self, seed: int) -> None:
        self._link.reconnect()  # late answers to an earlier identity could bear the same numbers

    def ask(self, request: Said, expected: type[A]) -> A:
        try:
            return self._link.ask(request, expected, _PARTING_PATIENCE if request.type == "goodbye" else self._patience)
        except WayoutError as error:
            raise self._explained(error) from None

    def act(self, act: Act) -> Observe:
        try:
            frame = frames.encode_act(*act)
            return self._link.exchange(frame, lambda data: frames.read_observe(data, act.number), self._patience)
        except WayoutError as error:
            raise self._explained(error) from None

    def close(self) -> None:
        self._link.close()

    def _explained(self, error: WayoutError) -> WayoutError:
        if not isinstance(error, ProtocolError):
            return EpisodesLost(str(error))
        causes = {"unknown-identity": "has started again", "replaced": "has taken another agent, and serves only one"}
        if error.code in causes:
            return EpisodesLost(f"the environment at {self._link.address} {causes[error.code]}; reset() connects anew")
        return error
