"""Running Wayout as its users do."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
WAYOUT = [sys.executable, "-m", "wayout"]
TUTORIAL_Q = {
    "A": {"E": 400},
    "B": {"D": 320, "F": 500},
    "C": {"D": 320},
    "D": {"B": 400, "C": 256, "E": 400},
    "E": {"A": 320, "D": 320, "F": 500},
    "F": {"B": 400, "E": 400, "F": 500},
}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public maps in ../shared are not here")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def wayout(*arguments, check=True, timeout=120, **options):
    done = subprocess.run(
        [*WAYOUT, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=timeout, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def wayout_json(*arguments, **options):
    return json.loads(wayout(*arguments, "--json", **options).stdout)


def refusal(*arguments, **options):
    """The message of a command that must fail."""
    done = wayout(*arguments, check=False, **options)
    assert done.returncode != 0, done.stdout
    return done.stderr


def same_q(table, expected, tolerance=1e-6):
    return table == {room: pytest.approx(row, rel=tolerance) for room, row in expected.items()}


_given_out = set()


def free_address():
    """Below the range from which the system hands ports out, so that it stays free while its service is down."""
    while True:
        port = random.SystemRandom().randrange(10_000, 30_000)
        if port not in _given_out:
            _given_out.add(port)
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                return f"tcp://127.0.0.1:{port}"


def until(condition, seconds=60):
    """The first true value of `condition`, for what another process signals in no other way."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


class Stack:
    """The services as separate processes, which a test may kill and start again."""

    def __init__(self, folder):
        self.folder, self.run = folder, folder / "run"
        self.environment, self.monitor = free_address(), free_address()
        self.operator_key = None
        self.processes, self._commands = {}, {}

    def spawn(self, name, *arguments, **options):
        """Any `wayout` command; with no arguments, the one that last ran under this name."""
        self._commands[name] = arguments or self._commands[name]
        return self.spawn_program(name, [*WAYOUT, *self._commands[name]], **options)

    def spawn_program(self, name, command, **options):
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                list(map(str, command)), **{"stdout": log, "stderr": log, **options}
            )
        return self.processes[name]

    def start_monitor(self, *options):
        return self.spawn("monitor", "monitor", "--bind", self.monitor, "--run", self.run, *options)

    def start_environment(self, *options):
        links = ("--bind", self.environment, "--monitor", self.monitor, "--wait", 120)
        return self.spawn("environment", "environment", *links, *options)

    def start_agent(self, *options):
        links = ("--environment", self.environment, "--monitor", self.monitor, "--wait", 120)
        return self.spawn("agent", "agent", *links, "--run", self.run, *options)

    def start(self, environment=(), agent=()):
        self.start_monitor()
        self.start_environment(*environment)
        self.start_agent(*agent)
        self.wait_for(lambda status: status.agent or status.moves)
        return self

    def start_robot(self, name, driver, *options, **process):
        links = ("--environment", self.environment, "--wait", 120, "--name", name)
        return self.spawn(name, "robot", driver, *links, *options, **process)

    def operate(self, *arguments, **options):
        return wayout(*arguments, "--environment", self.environment, **options)

    def status(self):
        from wayout_protocol.links import Client
        from wayout_protocol.messages import AskStatus, Status

        link = Client(self.environment, "environment", self.operator_key)
        try:
            return link.ask(AskStatus(identity="test", version=1), Status, 120)
        finally:
            link.close()

    def wait_for(self, condition, seconds=120):
        return until(lambda: condition(status := self.status()) and status, seconds)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(encoding="utf-8")

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def stop(self):
        """In order, so that everything is on disk."""
        for name in ("run", "agent", "environment", "monitor"):
            if name in self.processes:
                self.processes[name].terminate()
                self.processes[name].wait(60)

    def close(self):
        for name in self.processes:
            self.kill(name)
