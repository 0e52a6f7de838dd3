"""What each driver adds to a move: the time from one move to the next, of a robot whose wheels arrive at once.

    source .ci/peers/drivers.sh && python -m benchmarks.drivers [DRIVER]...

The robots are the tests' peers, so their own time counts too. `sim` has none, and shows what the services take.
"""

import inspect
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.processes import Stack
from tests.robots.drivers import test_irsim, test_nav2, test_serial, test_vda5050
from tests.robots.drivers.trials import Peer

SECONDS = 4
CORRIDOR = """
goals: [kitchen]
rooms:
  - {name: bedroom, id: n-bedroom, position: [1.5, 4.5], floor: ground}
  - {name: study, id: n-study, position: [4.5, 4.5], floor: ground}
  - {name: kitchen, id: n-kitchen, position: [7.5, 4.5], floor: ground}
doors: [[bedroom, study], [study, kitchen]]
"""


def used(fixture, *arguments):
    return contextmanager(inspect.unwrap(fixture))(*arguments)


def sim(stack, peer, held):
    stack.start_robot("robot", "sim", "--seconds", 0)


def serial(stack, peer, held):
    cable = held.enter_context(used(test_serial.cable, peer))
    cable.boot(0)
    test_serial.start_driver(stack, cable)


def vda5050(stack, peer, held):
    broker = held.enter_context(used(test_vda5050.broker, stack.folder))
    test_vda5050.start_vehicle(peer, broker, 0)
    login = ("--broker", broker.login().url, "--user", "wayout", "--password", test_vda5050.PASSWORD)
    stack.start_robot("robot", "vda5050", "acme/7", *login)


def nav2(stack, peer, held):
    ros = held.enter_context(used(test_nav2.ros, stack, peer))
    ros.start_server(1e6)  # a move takes it one tick, of 20 ms
    ros.start_driver()


def irsim(stack, peer, held):
    stack.start_robot("robot", "irsim", test_irsim.WORLD, "--speed", 1e9)  # it simulates every step of 3 m


DRIVERS = {start.__name__: start for start in (sim, serial, vda5050, nav2, irsim)}


def seconds_a_move(start_robot):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as held:
        stack, peer, building = Stack(Path(folder)), Peer(Path(folder, "diary")), Path(folder, "corridor.yaml")
        held.callback(peer.kill)
        held.callback(stack.close)
        building.write_text(CORRIDOR)
        start_robot(stack, peer, held)
        stack.start([building, "--robots", 0], ["--learner", "classic", "--when-settled", "continue"])
        first, began = stack.wait_for(lambda status: status.moves >= 5, 30).moves, time.perf_counter()
        time.sleep(SECONDS)
        moves = stack.status().moves - first
        return (time.perf_counter() - began) / moves


def main():
    print("| driver | ms a move |\n|---|--:|")
    for name in sys.argv[1:] or DRIVERS:
        print(f"| `{name}` | {1000 * seconds_a_move(DRIVERS[name]):.1f} |", flush=True)


if __name__ == "__main__":
    main()
