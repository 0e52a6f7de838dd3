"""Robot clients learn a building from the command line."""

import json
import subprocess
from contextlib import closing

import pytest

from tests.processes import TUTORIAL_Q, free_address, needs_posix, same_q, until, wayout, wayout_json
from tests.robots.rig import LONG_LEASE, recorded, status_of, tries, wait_for_state
from wayout_protocol.errors import ProtocolError
from wayout_protocol.links import Client
from wayout_protocol.messages import RobotHello, RobotWelcome

LEASE = ("--lease", LONG_LEASE)


def settle(stack):
    stack.wait_for(lambda status: status.moves and status.settled)
    stack.stop()


def test_the_bare_client_learns_the_tutorial(stack, bare_client):
    stack.start(["--robots", 0])
    bare_client(stack.environment, "C", 0.01, LONG_LEASE)
    settle(stack)
    assert same_q(wayout_json("table", "--run", stack.run), TUTORIAL_Q)


@needs_posix
def test_run_waits_for_robots_and_a_noisy_sim_fleet_learns_the_quickest_way_and_rests(stack):
    (stack.folder / "site.csv").write_text(
        "from,to,length\nhall,street,60\nhall,lobby,1\nlobby,street,1\ndesk,hall,1\n"
    )
    options = ("--goal", "street", "--robots", 0, "--bind", stack.environment, "--out", stack.run)
    run = stack.spawn("run", "run", "site.csv", *options)
    until(lambda: f"wayout robot sim --environment {stack.environment}" in stack.log("run"), 120)
    stack.start_robot("sim", "sim", "--count", 3, "--seconds", 0.5, "--noise", 0.1, "--seed", 1, *LEASE)
    status = stack.wait_for(lambda now: now.moves and now.settled and {r.state for r in now.robots} == {"resting"})
    assert sorted(robot.name for robot in status.robots) == ["sim-1", "sim-2", "sim-3"]
    assert wayout_json("status", "--run", stack.run)["moves"] == status.moves, "they rest"
    assert "has arrived in desk" in wayout("send", "sim-2", "desk", "--run", stack.run).stdout
    run.terminate()
    assert run.wait(60) == 0
    assert wayout_json("route", "desk", "--run", stack.run)["rooms"] == ["desk", "hall", "lobby", "street"]


def test_sim_robots_with_failures_walk_on_after_a_trap_and_a_goal_without_doors(stack):
    doors = "hall,chute,1,yes\nchute,cellar,1,no\nhall,stairs,6,no\nstairs,street,2,yes\n"
    (stack.folder / "trap.csv").write_text("from,to,length,one_way\n" + doors)
    stack.start(["trap.csv", "--goal", "street", "--robots", 0], ["--learner", "classic", "--when-settled", "continue"])
    stack.start_robot("sim", "sim", "--seconds", 0, "--failures", 0.3, "--seed", 1, *LEASE)
    stack.wait_for(lambda status: status.moves > 200, 30)
    moves = recorded(stack, "sim")
    assert {"stranded", "goal"} <= {ending for *_, ending in moves}, "it is lifted out of a trap and a dead end"
    assert 0.1 < sum(room == next_room for room, _, next_room, *_ in moves) / len(moves) < 0.5


def test_a_person_at_the_terminal_is_the_robot(stack):
    stack.start(["--robots", 0])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8", "bufsize": 1}
    person = stack.start_robot("me", "manual", *LEASE, **pipes)

    def answer(prompt, typed):
        assert (line := person.stdout.readline()).startswith(prompt), line
        person.stdin.write(f"{typed}\n")

    answer("Type the room", "attic")
    until(lambda: "has no room 'attic'" in stack.log("me"))
    person.stdin.write("C\n")
    answer("Go from C to D", "n")
    assert person.stdout.readline().startswith("Go from C to D")
    stack.operate("stop")
    answer("Stop!", "C")
    wait_for_state(stack, "me", "resting", "waiting")
    stack.operate("resume")
    answer("Go from C to D", "")
    answer("Go from D", "y")
    until(lambda: len(tries(stack, "me")) == 3)
    assert tries(stack, "me")[:2] == [("C", "D", "C"), ("C", "D", "D")]

    person.stdin.close()
    assert person.wait(60) != 0 and "the input has ended" in stack.log("me")
    assert status_of(stack, "me").state in ("away", "silent")


def test_a_robot_with_a_key_walks_under_that_name_and_cannot_operate(stack):
    wayout("keys", "init")
    wayout("keys", "add", "rover")
    stack.operator_key = "keys/operator.key"
    stack.start_monitor("--key", "keys/monitor.key")
    stack.start_environment("--robots", 0, "--key", "keys/environment.key")
    stack.start_agent("--key", "keys/agent.key")
    stack.start_robot("sim", "sim", "--seconds", 0, "--count", 2, "--key", "keys/rover.key", *LEASE)
    stack.wait_for(lambda status: status.moves and status.settled and len(status.robots) == 2)
    status = json.loads(stack.operate("status", "--json", "--key", stack.operator_key).stdout)
    assert sorted(robot["name"] for robot in status["robots"]) == ["rover/sim-1", "rover/sim-2"]
    assert "needs the key of the operator" in stack.operate("resume", "--key", "keys/rover.key", check=False).stderr

    with closing(Client(stack.environment, "environment", "keys/rover.key")) as link:

        def greet(count, name):
            return link.ask(RobotHello(identity=str(count), number=count, version=1, name=name), RobotWelcome, 60)

        with pytest.raises(ProtocolError, match="good for the names rover and rover/"):
            greet(1, "other")
        for count in range(3, 1025):
            greet(count, f"rover/{count}")
        with pytest.raises(ProtocolError, match="1,024 names"):
            greet(1025, "rover/one-more")


@pytest.mark.parametrize(
    ("driver", "cause"),
    [
        ("absent:Robot", "No module named 'absent'"),
        ("half:Half", "abstract"),
        ("half:threading", "has no class threading"),
        ("sim", "no environment answers"),
    ],
)
def test_a_robot_that_cannot_run_says_why(tmp_path, driver, cause):
    (tmp_path / "half.py").write_text("import threading\nfrom wayout_robots import Robot\nclass Half(Robot): pass\n")
    done = wayout("robot", driver, "--environment", free_address(), "--wait", 0, check=False)
    assert done.returncode != 0 and cause in done.stderr
