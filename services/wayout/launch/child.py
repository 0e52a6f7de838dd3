"""One service, as a child of `wayout run`.

Its standard input brings the job, then the word to stop; its standard output takes reports, a JSON line each.
If the input just ends, the parent has died, and the child winds down by itself.
"""

import json
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wayout_protocol.command_line import StopSignal, start_logging
from wayout_protocol.errors import WayoutError
from wayout_protocol.links import Stopped

# Seconds that an orphan works on, so that the others can hand over their last records.
_GRACE = {"agent": 0.0, "environment": 0.3, "monitor": 1.5}
_LAST_MOMENT = 3.0


class Parent:
    def __init__(self, role: str) -> None:
        # A user's learner may print or read, so the pipes move out of its way.
        self._orders, self._reports = os.fdopen(os.dup(0), "rb"), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._role = role
        self.stop = StopSignal()

    def job(self) -> tuple[dict[str, Any], bytes]:
        line = self._orders.readline()
        if not line:
            sys.exit()
        job = json.loads(line)
        attachment = self._orders.read(job["attached"])
        threading.Thread(target=self._listen, daemon=True).start()
        start_logging(self._role, logging.INFO if job["verbose"] else logging.WARNING)
        return job, attachment

    def report(self, **facts: Any) -> None:
        try:
            os.write(self._reports, json.dumps(facts).encode() + b"\n")
        except OSError:
            self.stop.set()

    def _listen(self) -> None:
        if self._orders.readline():
            self.stop.set()
            self._orders.read()
        time.sleep(_GRACE[self._role])
        self.stop.set()
        time.sleep(_LAST_MOMENT - _GRACE[self._role])
        os._exit(1)


def monitor(parent: Parent) -> None:
    from wayout.monitor.service import MonitorService

    job, _ = parent.job()
    service = MonitorService(Path(job["folder"]), job["bind"], job["key"])
    service.serve(parent.stop, ready=lambda: parent.report(monitor=service.address))


def environment(parent: Parent) -> None:
    from wayout.building import storage
    from wayout.environment.rules import Rules
    from wayout.environment.service import EnvironmentService
    from wayout.launch.quickening import pause_after
    from wayout.settings import EnvironmentSettings

    job, building = parent.job()
    rules = Rules(storage.from_bytes(building), EnvironmentSettings.among(job["settings"]))
    del building
    gather_speed = pause_after if job["quickening"] else None
    service = EnvironmentService(rules, job["bind"], job["monitor"], job["key"], job["neighbour"], gather_speed)
    parent.report(environment=service.address, robots=rules.built_in)
    service.serve(parent.stop, math.inf, ready=lambda: parent.report(ready=True))
    status = service.status()
    parent.report(moves=status.moves, episodes=status.episodes, seconds=service.seconds)


def agent(parent: Parent) -> None:
    from wayout.agent.agent import warm_up
    from wayout.agent.experience import TRIED
    from wayout.agent.service import AgentService
    from wayout.settings import AgentSettings

    warm_up(sys.argv[2])  # while the environment gets ready
    job, _ = parent.job()
    settings, folder = AgentSettings.among(job["settings"]), Path(job["folder"])
    service = AgentService(settings, folder, job["environment"], job["monitor"], job["key"], job["shares_core"])

    def progress() -> None:
        memory = service.agent.memory
        parent.report(walked=service.agent.walked, rooms=memory.rooms, tried=int(memory.tally[TRIED]))

    service.serve(parent.stop, math.inf, job["until_settled"], progress)
    parent.report(settled=service.settled)


def main() -> None:
    roles: dict[str, Callable[[Parent], None]] = {
        "monitor": monitor,
        "environment": environment,
        "agent": agent,
    }
    parent, status = Parent(sys.argv[1]), 0
    try:
        roles[sys.argv[1]](parent)
    except Stopped:
        pass
    except (WayoutError, OSError) as error:
        parent.report(error=str(error))
        status = 1
    sys.stdout.flush()
    os._exit(status)  # all is on disk, and unloading Numba would take longer than the tutorial's walk


if __name__ == "__main__":
    main()
