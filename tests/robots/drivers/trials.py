"""What every driver must get through, and the peers that it does so against."""

import os
import subprocess

import pytest

from tests.docs.reader import Reader
from tests.processes import ROOT, until, wayout_json

EXAMPLES = ROOT / "robots" / "examples"
PEERS = ROOT / "tests" / "robots" / "drivers" / "peers"
FLAT = EXAMPLES / "irsim" / "building.yaml"  # its door from the hall to the porch is locked, which the map hides
LEASE = ("--lease", 3)  # a loaded machine must not look like a lost link


def needs_peer(*variables):
    missing = [name for name in variables if not os.environ.get(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not set: source .ci/peers/drivers.sh")


class Peer:
    """A program that plays the robot. It adds a word to its diary for what the wheels do: driving, halted, arrived."""

    def __init__(self, diary):
        self.diary, self.process = diary, None
        diary.touch()

    def start(self, *command, **options):
        ready = self.count("ready")
        self.process = subprocess.Popen(list(map(str, command)), **options)
        self.wait_for("ready", ready + 1)

    def count(self, word):
        return self.diary.read_text(encoding="utf-8").split().count(word)

    def wait_for(self, word, times=1):
        until(lambda: self.count(word) >= times or self.process.poll() is not None)
        assert self.count(word) >= times, "the peer has died"

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def start_services(stack, building=FLAT, *options):
    stack.start(environment=[building, "--robots", 0, "--rewards", "distance", "--seed", 1, *options])


def reader_of_the_flat(stack):
    """One who follows the manual to a run that `check_learns_the_flat` can judge."""
    reader, stack.run = Reader(stack), stack.folder / "runs/flat"
    reader.variables |= {"WAYOUT_OUT": str(stack.run), "WAYOUT_REWARDS": "distance", "WAYOUT_SEED": "1"}
    return reader


def robot_state(stack, *states):
    return stack.wait_for(lambda status: status.robots and status.robots[0].state in states)


def check_learns_the_flat(stack):
    stack.wait_for(lambda status: status.settled)
    stack.stop()
    doors = {(door["room"], door["to"]): door for door in wayout_json("doors", "--run", stack.run)}
    assert len(doors) == 14
    assert {ends for ends, door in doors.items() if door["chance"] < 1} == {("hall", "porch"), ("porch", "hall")}
    assert doors["hall", "porch"]["chance"] == 0
    table = wayout_json("table", "--run", stack.run)
    best = {room: max(q for q in row.values() if q is not None) for room, row in table.items() if room != "porch"}
    assert best == pytest.approx({"kitchen": -3, "study": -6, "bedroom": -9, "hall": -9, "lounge": -12})
    assert wayout_json("route", "hall", "--run", stack.run)["rooms"] == ["hall", "study", "kitchen", "porch"]


def check_stop_and_lost_link(stack, peer, after_stop=lambda: None):
    """For a peer so slow that it never arrives, and so halts only if it is made to."""
    peer.wait_for("driving")
    stack.operate("stop")
    peer.wait_for("halted")
    robot_state(stack, "resting", "waiting", "lost")
    after_stop()
    assert (peer.count("driving"), peer.count("halted"), stack.status().moves) == (1, 1, 0)

    stack.operate("resume")
    peer.wait_for("driving", 2)
    assert peer.count("halted") == 1
    stack.kill("environment")
    peer.wait_for("halted", 2)
    assert (peer.count("driving"), peer.count("arrived")) == (2, 0)


def check_fault_spares_the_door(stack, cause):
    until(lambda: any("failed" in line and cause in line for line in stack.log("robot").splitlines()))
    assert robot_state(stack, "away").moves == 0
