"""The serial driver and the example firmware, in real MicroPython with a 64 KB heap, on a pseudo-terminal."""

import asyncio
import json
import os
import signal

import pytest

from tests.docs.reader import Reader
from tests.processes import TUTORIAL_Q, refusal, same_q, until, wayout_json
from tests.robots.drivers import trials
from tests.robots.drivers.trials import EXAMPLES, LEASE, PEERS, needs_peer
from wayout_protocol.errors import WayoutError
from wayout_robots import Move, Place, Pose
from wayout_robots.drivers.serial import SerialRobot

pytest.importorskip("serial", reason="needs the extra `serial`")
needs_micropython = needs_peer("WAYOUT_TEST_MICROPYTHON")
NEVER = 10**6  # milliseconds
ORDER = {"id": "m1", "door": "B", "length": 1, "from": {"room": "A"}, "to": {"room": "B"}}


class Cable:
    """The board holds one end, and the driver opens `port`."""

    def __init__(self, peer):
        import tty

        self.peer = peer
        self.board_end, self.host_end = os.openpty()
        tty.setraw(self.host_end)
        self.port = os.ttyname(self.host_end)

    def boot(self, *arguments, program=(PEERS / "board.py",)):
        self.peer.start(
            os.environ["WAYOUT_TEST_MICROPYTHON"],
            *("-X", "heapsize=64K", *program, self.peer.diary, *arguments),
            stdin=self.board_end,
            stdout=self.board_end,
            env={"MICROPYPATH": str(EXAMPLES / "micropython")},
        )

    def ask(self, **order):
        os.write(self.host_end, json.dumps({"number": 1, "move": None} | order).encode() + b"\n")
        with open(self.host_end, "rb", buffering=0, closefd=False) as answers:
            return json.loads(answers.readline())

    def cut(self):
        os.close(self.board_end)
        self.board_end = None
        self.peer.kill()


@pytest.fixture
def cable(peer):
    wire = Cable(peer)
    yield wire
    for end in filter(None, (wire.board_end, wire.host_end)):
        os.close(end)


@pytest.fixture
async def robot(cable):
    cable.boot(NEVER)
    connected = SerialRobot(cable.port, watchdog=2)
    await connected.connect()
    yield connected
    await connected.close()


def start_driver(stack, cable, start="bedroom"):
    stack.start_robot("robot", "serial", cable.port, "--start", start, "--watchdog", 2, *LEASE)


def move_through(door):
    return Move("m1", door, Place("Küche"), Place('the "B" room'), 60)


@needs_micropython
def test_learns_the_best_routes(stack, cable):
    cable.boot(10)
    trials.start_services(stack)
    start_driver(stack, cable)
    trials.check_learns_the_flat(stack)


@needs_micropython
def test_the_example_firmware_learns_the_tutorial(stack, cable):
    cable.boot(program=("-c", "import sys; f = open(sys.argv[1], 'a'); f.write('ready'); f.close(); import main"))
    reader = Reader(stack)
    reader.stand_ins["/dev/ttyACM0"], reader.variables["WAYOUT_WATCHDOG"] = cable.port, "2"
    reader.follow("docs/drivers.md", "serial")
    reader.leave()
    assert same_q(wayout_json("table"), TUTORIAL_Q)


@needs_micropython
def test_stops_when_told_and_when_the_environment_is_lost(stack, cable, peer):
    def place_it():
        assert stack.status().robots[0].state == "lost"  # it was stopped between two rooms
        stack.operate("place", "robot", "bedroom")

    cable.boot(NEVER)
    trials.start_services(stack)
    start_driver(stack, cable)
    trials.check_stop_and_lost_link(stack, peer, place_it)


@needs_micropython
def test_a_broken_cable_is_not_the_doors_fault(stack, cable, peer):
    cable.boot(NEVER)
    trials.start_services(stack)
    start_driver(stack, cable)
    peer.wait_for("driving")
    cable.cut()
    trials.check_fault_spares_the_door(stack, "the line is broken")


@needs_micropython
async def test_a_hung_board_is_a_fault_and_does_not_drive_on_when_it_wakes(robot, peer):
    moving = asyncio.create_task(robot.move(move_through("B")))
    await asyncio.to_thread(peer.wait_for, "driving")
    peer.process.send_signal(signal.SIGSTOP)
    with pytest.raises(WayoutError, match="silent"):
        await moving
    assert not await robot.available()
    peer.process.send_signal(signal.SIGCONT)
    await asyncio.to_thread(peer.wait_for, "halted")
    assert peer.count("driving") == 1


@needs_micropython
async def test_a_board_that_restarts_does_not_repeat_the_move(robot, cable, peer):
    moving = asyncio.create_task(robot.move(move_through("B")))
    await asyncio.to_thread(peer.wait_for, "driving")
    peer.kill()
    await asyncio.to_thread(cable.boot, NEVER)
    with pytest.raises(WayoutError, match="restarted"):
        await moving
    assert [await robot.available(), await robot.available()] == [False, True]
    assert peer.count("driving") == 1


@needs_micropython
async def test_an_exception_in_the_firmware_halts_the_wheels_and_is_a_fault(robot, peer):
    with pytest.raises(WayoutError, match="motor stalled"):
        await robot.move(move_through("trapdoor"))
    assert peer.count("halted") == 1


@needs_micropython
async def test_noise_in_both_directions_does_not_end_a_move(cable):
    cable.boot(1000)
    robot = SerialRobot(cable.port, watchdog=3)
    await robot.connect()
    moving = asyncio.create_task(robot.move(move_through("B")))
    for noise in (b"\xff\xfe\x00{", b'\n[1]\n{"number":1,"move":7}\n"x"\n', b"\x80" * 3000):
        for end in (cable.host_end, cable.board_end):
            await asyncio.to_thread(os.write, end, noise)
    assert await moving == 'the "B" room'
    await robot.close()


@needs_micropython
@pytest.mark.parametrize(("sensed", "where"), [({"room": "C"}, "C"), ({"x": 1.5, "y": -2}, Pose(1.5, -2))])
async def test_what_the_board_senses_outranks_where_it_was_sent(cable, sensed, where):
    cable.boot(0, json.dumps(sensed))
    robot = SerialRobot(cable.port, watchdog=3)
    await robot.connect()
    assert [await robot.locate(), await robot.move(move_through("B"))] == [where, where]
    await robot.close()


@needs_micropython
def test_the_watchdog_halts_a_board_that_hears_no_more(cable, peer):
    cable.boot(NEVER)
    now = cable.ask()
    assert cable.ask(move=ORDER, boot=now["boot"], clock=now["clock"], watchdog=1500)["state"] == "moving"
    peer.wait_for("halted")
    now = cable.ask()
    assert cable.ask(move=ORDER, boot=now["boot"], clock=now["clock"], watchdog=1500)["state"] == "stopped"
    assert peer.count("driving") == 1


@needs_micropython
def test_a_move_that_sat_in_a_buffer_is_never_started(cable, peer):
    cable.boot(NEVER)
    then = cable.ask()
    until(lambda: cable.ask()["clock"] > then["clock"] + 200)
    assert cable.ask(move=ORDER, boot=then["boot"], clock=then["clock"], watchdog=200)["state"] == "idle"
    assert peer.count("driving") == 0


def test_a_missing_port_is_named(tmp_path):
    assert "cannot open" in refusal("robot", "serial", tmp_path / "ttyNone")
