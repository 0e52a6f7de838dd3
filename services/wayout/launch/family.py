"""The child processes, from the parent's side. Leaving the `with` block leaves none behind."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from wayout_protocol.errors import WayoutError

ROLES = ("agent", "environment", "monitor")  # in the order in which they must stop
_STOP_PATIENCE = 30.0

# In a group of their own, the children do not hear Ctrl-C, and can be stopped in order.
if sys.platform == "win32":
    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _APART: dict[str, Any] = {"start_new_session": True}


@dataclass
class Said:
    """The latest that the children have reported."""

    error: str = ""  # the first, which is the cause of any others
    monitor: str = ""  # its address
    environment: str = ""
    robots: int | None = None  # built in
    ready: bool = False
    # By the agent, from when it sets out, ...
    walked: int | None = None
    rooms: int = 0
    tried: int = 0
    # ... and by it and the environment when they have finished.
    settled: bool | None = None
    moves: int | None = None
    episodes: int = 0
    seconds: float = 0.0


class Family:
    def __init__(self, learner: str) -> None:
        self.said = Said()
        self._reports: queue.Queue[tuple[str, dict[str, Any]]] = queue.Queue()
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._ended: set[str] = set()
        variables = {"OPENBLAS_NUM_THREADS": "1", **os.environ}  # no service does linear algebra
        for role in ROLES:
            command = [sys.executable, "-P", "-m", "wayout.launch.child", role, learner]
            self._children[role] = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables, **_APART
            )
            threading.Thread(target=self._listen, args=[role], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        for child in self._children.values():
            child.kill()
        for child in self._children.values():
            child.wait()
            with suppress(OSError):
                assert child.stdin
                child.stdin.close()

    def give(self, role: str, attachment: bytes = b"", **job: Any) -> None:
        self._tell(role, json.dumps(job | {"attached": len(attachment)}, default=str).encode() + b"\n" + attachment)

    def pid(self, role: str) -> int:
        return self._children[role].pid

    def wait_until(self, is_said: Callable[[], object], meanwhile: Callable[[], object] = bool) -> None:
        """Raises the error of any child that fails meanwhile."""
        while not is_said():
            role = self._hear(0.2)
            meanwhile()
            if self.said.error:
                raise WayoutError(self.said.error)
            if role in self._ended and not is_said():
                raise WayoutError(f"the {role} ended unexpectedly, with status {self._children[role].wait()}")

    def stop(self) -> None:
        """Let each child finish its work. One that has not begun any is only killed."""
        for role in () if self.said.walked is None else ROLES:
            self._tell(role, b"stop\n")
            deadline = time.monotonic() + _STOP_PATIENCE
            while role not in self._ended and time.monotonic() < deadline:
                self._hear(0.2)

    def _tell(self, role: str, data: bytes) -> None:
        pipe = self._children[role].stdin
        assert pipe
        with suppress(OSError):  # it has ended, which its listener reports
            pipe.write(data)
            pipe.flush()

    def _hear(self, seconds: float) -> str | None:
        try:
            role, facts = self._reports.get(timeout=seconds)
        except queue.Empty:
            return None
        if not facts:
            self._ended.add(role)
        if self.said.error:
            facts.pop("error", None)
        vars(self.said).update(facts)
        return role

    def _listen(self, role: str) -> None:
        pipe = self._children[role].stdout
        assert pipe
        with pipe:
            for line in pipe:
                self._reports.put((role, json.loads(line)))
        self._reports.put((role, {}))
