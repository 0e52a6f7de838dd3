"""The parts of a batch's time in `wayout run`, each on its own.

python -m benchmarks.parts PART ROBOTS SECONDS    prints moves a second
"""

import multiprocessing
import os
import socket
import sys
import time

from wayout.building.readers import load
from wayout.launch.seating import private_address
from wayout.offline import Trial
from wayout.settings import AgentSettings, EnvironmentSettings
from wayout_protocol import frames
from wayout_protocol.limits import MAX_AGENT_MESSAGE
from wayout_protocol.links import Client, Server


def share_a_core():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def rate(step, robots, seconds):
    for _ in range(200):
        step()
    steps, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        for _ in range(100):
            step()
        steps += 100
    return steps * robots / (time.perf_counter() - began)


def frame_sizes(robots):
    """Of an act, and of its observation."""
    empty = frames.encode_act("", 0, 0, frames.NO_ACTS), frames.encode_observe(0, 0, 0, frames.NO_OBSERVATIONS, b"")
    rows = (sum(column.itemsize for column in table) for table in (frames.NO_ACTS, frames.NO_OBSERVATIONS))
    return [len(header) + robots * row for header, row in zip(empty, rows, strict=True)]


def logic(robots, seconds):
    """Stepping, counting, learning and the frames, in one process, with no link and no recording."""
    trial = Trial(load(None), EnvironmentSettings(robots=robots), AgentSettings(learner="classic", moves=10**15))
    return rate(trial.step, robots, seconds)


def link(robots, seconds):
    """Frames of zeros, there and back, as `wayout run` passes them."""
    address, (act, observation) = private_address(), map(bytes, frame_sizes(robots))
    multiprocessing.get_context("fork").Process(target=_answer, args=(address, observation), daemon=True).start()
    client = Client(address, "environment", spins=False)
    return rate(lambda: client.exchange(act, bytes), robots, seconds)


def _answer(address, observation):
    server = Server(address, "environment", MAX_AGENT_MESSAGE, spins=False)
    while letter := server.receive(60):
        server.send(letter.route, observation)


def plain_socket(robots, seconds):
    """The same bytes with no ZeroMQ, and so with none of its threads between the two processes."""
    (near, far), (act, observation) = socket.socketpair(), map(bytes, frame_sizes(robots))

    def answer():
        while far.recv(len(act), socket.MSG_WAITALL):
            far.sendall(observation)

    def step():
        near.sendall(act)
        near.recv(len(observation), socket.MSG_WAITALL)

    multiprocessing.get_context("fork").Process(target=answer, daemon=True).start()
    return rate(step, robots, seconds)


PARTS = {"the logic alone": logic, "the link alone": link, "the link's bytes on a plain socket": plain_socket}

if __name__ == "__main__":
    share_a_core()
    print(PARTS[sys.argv[1]](int(sys.argv[2]), float(sys.argv[3])))
