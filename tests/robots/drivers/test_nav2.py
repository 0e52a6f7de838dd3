"""The Nav2 driver in real rclpy, against a server of ours with Nav2's action type. Nav2 itself is not tested.

DDS finds its peers by multicast, so all that speaks ROS runs in a network namespace that has nothing but loopback.
It reaches the environment through a Unix socket.
"""

import importlib.util
import os
import shlex
import signal
import subprocess
import tempfile

import pytest

from tests.docs.pages import steps
from tests.processes import ROOT, refusal, until, wayout_json
from tests.robots.drivers import trials
from tests.robots.drivers.trials import LEASE, PEERS, needs_peer

needs_ros = needs_peer("WAYOUT_TEST_ROS_PYTHON")
CRAWL = 0.001  # metres a second


class Ros:
    def __init__(self, stack, peer, namespace):
        self.stack, self.peer = stack, peer
        self.python = ["nsenter", f"--net=/proc/{namespace}/ns/net", os.environ["WAYOUT_TEST_ROS_PYTHON"]]
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(stack.folder),
            "PYTHONPATH": f"{ROOT / 'protocol'}:{ROOT / 'robots'}",
            "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",  # shared memory would reach out of the namespace
        }

    def start_server(self, *arguments, **variables):
        command = [*self.python, PEERS / "navigator.py", self.peer.diary, *arguments]
        self.peer.start(*command, env=self.variables | variables)

    def start_driver(self):
        [written] = steps("docs/drivers.md", "nav2")
        arguments = shlex.split(written.line.replace("ADDRESS", self.stack.environment))[1:]
        command = [*self.python, "-c", "from wayout_robots.cli import main; main()", *arguments]
        self.stack.spawn_program("robot", [*command, "--wait", 120, "--name", "robot", *LEASE], env=self.variables)

    def start(self, *arguments, **variables):
        self.start_server(*arguments, **variables)
        self.start_driver()
        trials.start_services(self.stack)


@pytest.fixture
def ros(stack, peer):
    if os.geteuid():
        pytest.skip("only root can make the network namespace that keeps DDS off the network")
    script = "ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && ip -brief link && echo && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(["unshare", "--net", "sh", "-c", script], **pipes) as holder,
        tempfile.TemporaryDirectory() as short_path,
    ):
        links = [line.split() for line in iter(lambda: holder.stdout.readline().strip(), "")]
        assert [name for name, state, *_ in links if state != "DOWN"] == ["lo"]
        stack.environment = f"ipc://{short_path}/environment"
        yield Ros(stack, peer, holder.pid)


@needs_ros
def test_learns_the_best_routes_though_nav2_detours_and_aborts(stack, peer, ros):
    ros.start(30)
    trials.check_learns_the_flat(stack)
    assert peer.count("detouring") == peer.count("halted") > 0
    assert peer.count("aborted") > 0


@needs_ros
def test_success_without_the_pose_to_match_is_no_arrival(stack, peer, ros):
    ros.start(CRAWL, NAVIGATOR_LIES="once")
    peer.wait_for("driving", 2)
    stack.stop()
    [door] = wayout_json("doors", "--run", stack.run)
    assert (door["room"], door["tries"], door["chance"]) == ("bedroom", 1, 0)


@needs_ros
def test_stops_when_told_and_when_the_environment_is_lost(stack, peer, ros):
    ros.start(CRAWL)
    trials.check_stop_and_lost_link(stack, peer)


@needs_ros
def test_a_dead_server_is_not_the_doors_fault_and_ctrl_c_cancels_the_next_ones_goal(stack, peer, ros):
    ros.start(CRAWL)
    peer.wait_for("driving")
    peer.kill()
    trials.check_fault_spares_the_door(stack, "Nav2 has gone silent")

    ros.start_server(CRAWL)
    peer.wait_for("driving", 2)
    stack.processes["robot"].send_signal(signal.SIGINT)
    assert stack.processes["robot"].wait(60) == 0
    assert peer.count("halted") == 1


@needs_ros
def test_the_goal_of_a_killed_driver_is_cancelled_by_the_next(stack, peer, ros):
    ros.start(CRAWL)
    peer.wait_for("driving")
    stack.kill("robot")
    stack.kill("environment")
    assert peer.count("halted") == 0
    ros.start_driver()
    peer.wait_for("halted")


@needs_ros
def test_an_abort_for_a_broken_transform_is_not_the_doors_fault(stack, peer, ros):
    ros.start(CRAWL, 102)
    until(lambda: stack.log("robot").count("error code 102: 'so it goes'") >= 2)
    assert stack.status().moves == 0


@pytest.mark.skipif(bool(importlib.util.find_spec("rclpy")), reason="a ROS installation is sourced")
def test_without_ros_it_says_what_to_source():
    assert "source a ROS 2 installation" in refusal("robot", "nav2")
