"""A link that a test can cut, a robot that it works by hand, and ways to ask what became of a robot."""

import asyncio
import queue
import socket
import threading
from contextlib import suppress

from tests.processes import ROOT, until
from wayout.recording.reader import Recording
from wayout_protocol.frames import ENDING_NAMES
from wayout_robots import Robot
from wayout_robots.client import RobotClient

EXAMPLES = ROOT / "robots" / "examples"
PATIENCE = 60
LONG_LEASE = 4  # outlasts the pauses of a loaded machine
SHORT_LEASE = 2

# The hall has one door, so a robot's first move from there is known. Its middle is in no room.
OFFICE = """
goals: [street]
rooms:
  - {name: hall, position: [0, 0]}
  - {name: lab, position: [20, 0]}
  - {name: store, position: [10, 8]}
  - {name: street, position: [20, 8]}
doors: [[hall, lab], [lab, store], [lab, street]]
"""


class Proxy:
    """A TCP link on loopback. While it is cut it holds what is sent, as a network does, and delivers it late."""

    def __init__(self, target):
        self._target = ("127.0.0.1", int(target.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._open = {"reports": threading.Event(), "orders": threading.Event()}
        self.passed = {"reports": b"", "orders": b""}
        self.held = b""
        self._sockets = []
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, *directions):
        for direction in directions or self._open:
            self._open[direction].clear()

    def mend(self):
        for gate in self._open.values():
            gate.set()

    def hang_up(self):
        for each in list(self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.hang_up()
        self.mend()
        for each in (self._listener, *self._sockets):
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                self._sockets.append(near)
                try:
                    far = socket.create_connection(self._target)
                except OSError:
                    near.close()
                    continue
                self._sockets.append(far)
                for ends in ((near, far, "reports"), (far, near, "orders")):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, direction):
        gate, backlog = self._open[direction], b""
        source.settimeout(0.02)
        with suppress(OSError):
            while True:
                with suppress(TimeoutError):
                    if not (data := source.recv(65536)):
                        break
                    backlog += data
                    self.held += b"" if gate.is_set() else data
                if backlog and gate.is_set():
                    sink.sendall(backlog)
                    self.passed[direction] += backlog
                    backlog = b""
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Puppet(Robot):
    """A blocking robot whose moves last until the test ends them, or `stop` does. `pilot` ends them at once."""

    def __init__(self, where=None, pilot=None):
        self.where, self.pilot, self.is_available = where, pilot, True
        self.moves, self.stopped = [], []
        self.when_stopped = lambda move: self.where or move.origin.room
        self._end = None

    def move(self, move):
        self._end = end = queue.SimpleQueue()
        self.moves.append(move)
        how, where = ("done", self.pilot(move)) if self.pilot else end.get()
        self._end = None
        if how == "stopped":
            where = self.when_stopped(move)
            self.stopped.append(move)
        if isinstance(where, Exception):
            raise where
        return where

    def stop(self):
        if end := self._end:
            end.put(("stopped", None))

    def locate(self):
        return self.where

    def available(self):
        return self.is_available

    def end(self, where):
        self._end.put(("done", where))

    def nth_move(self, count):
        until(lambda: len(self.moves) >= count, PATIENCE)
        return self.moves[count - 1]

    def wait_until_stopped(self, move):
        until(lambda: move in self.stopped, PATIENCE)


class Running:
    """A robot client on a thread of its own."""

    def __init__(self, robot, address, **options):
        self._loop = asyncio.SelectorEventLoop()
        self._task = self._loop.create_task(RobotClient(robot, address, **options).run())
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._outcome()], daemon=True)
        self._thread.start()

    async def _outcome(self):
        with suppress(asyncio.CancelledError):
            await self._task

    def leave(self):
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join(PATIENCE)
        assert not self._thread.is_alive()
        self._loop.close()


def status_of(stack, name):
    return next((robot for robot in stack.status().robots if robot.name == name), None)


def wait_for_state(stack, name, *states):
    return until(lambda: (robot := status_of(stack, name)) and robot.state in states and robot, PATIENCE)


def recorded(stack, name):
    """The robot's moves so far, as (room, door, next room, reward, ending)."""
    made = stack.status().moves
    stack.wait_for(lambda status: status.moves - status.unrecorded >= made)
    with Recording(stack.run) as recording:
        building = recording.building
        numbers = [number for number, each in recording.robot_names().items() if each == name]
        return [
            (building.rooms[room], building.door_name(door), building.rooms[to], reward, ENDING_NAMES[ending])
            for block in recording.moves()
            for robot, room, door, to, reward, ending in zip(
                block.robot, block.room, block.door, block.next_room, block.reward, block.ending, strict=True
            )
            if robot in numbers
        ]


def tries(stack, name):
    return [move[:3] for move in recorded(stack, name)]
