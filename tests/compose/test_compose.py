"""The real containers."""

import json
from http.client import HTTPConnection

import pytest

from tests.compose.project import Project
from tests.docs.pages import steps
from tests.processes import TUTORIAL_Q, same_q, until
from tests.recovery import checks
from wayout.recording.reader import Recording

pytestmark = [pytest.mark.compose, pytest.mark.timeout(900)]
SERVICES = ("monitor", "environment", "agent", "robots", "viewer")
CRASH = """
import os, pathlib
for process in pathlib.Path("/proc").glob("[0-9]*"):
    if b"/opt/wayout/bin/wayout" in (process / "cmdline").read_bytes().split(b"\\0")[:2]:
        os.kill(int(process.name), 9)
        break
"""


def shows_its_page(project):
    viewer = HTTPConnection("127.0.0.1", project.viewer_port, timeout=30)
    try:
        viewer.request("GET", "/")
        return viewer.getresponse().status == 200
    except OSError:
        return False
    finally:
        viewer.close()


def walkers(status):
    return sum(robot.state not in ("silent", "away") for robot in status.robots)


def copy_of(project, service, folder, target):
    project.compose("cp", f"{service}:{folder}", target)
    return target


class TestSimulatedRobots:
    def test_up_learns_the_tutorials_q_and_is_healthy(self, simulated):
        simulated.wait_for(lambda status: status.settled and walkers(status) == 3)
        until(lambda: same_q(json.loads(simulated.run("wayout", "table", "--json")), TUTORIAL_Q))
        simulated.wait_for(lambda status: status.episodes > 10)
        printed = simulated.follow("Commands")
        assert "agent: connected" in printed and "C → D → B → F" in printed
        until(lambda: shows_its_page(simulated))
        for service in set(SERVICES) - {"robots"}:
            until(lambda service=service: simulated.containers(service)[0]["State"]["Health"]["Status"] == "healthy")

    def test_no_container_is_root_compiles_a_kernel_or_sees_anothers_key(self, simulated):
        look = "id -u; find /key /keys /handout -name '*.key'; find $NUMBA_CACHE_DIR -name '*.nbc' -newer /etc/hostname"
        for service, key in zip(SERVICES, ("monitor", "environment", "agent", "sim", None), strict=True):
            seen = simulated.compose("exec", "-T", service, "sh", "-c", look).split()
            assert seen == ["10001", *([f"/key/{key}.key"] if key else [])]
        assert ".nbc" in simulated.compose("exec", "-T", "agent", "sh", "-c", "find $NUMBA_CACHE_DIR")

    def test_scale_adds_and_removes_robots(self, simulated):
        simulated.follow("More robots")
        simulated.wait_for(lambda status: walkers(status) == 4)
        simulated.up("--no-deps", "--scale", "robots=1", "robots")
        simulated.wait_for(lambda status: walkers(status) == 1)

    def test_a_run_is_copied_and_the_walking_goes_on(self, simulated):
        recorded = simulated.walk_on(0)
        simulated.follow("Copying a run")
        assert checks.verified_moves(simulated.clone / "tutorial-run") >= recorded.moves - recorded.unrecorded
        simulated.walk_on()

    @pytest.mark.parametrize("service", SERVICES)
    def test_a_container_is_killed_and_made_anew(self, simulated, service):
        simulated.compose("kill", service)
        simulated.compose("rm", "--force", service)
        simulated.up("--no-deps", *(("--scale", "robots=1") if service == "robots" else ()), service)
        simulated.walk_on()
        until(lambda: shows_its_page(simulated))

    @pytest.mark.parametrize("service", ["monitor", "environment", "agent", "robots"])
    def test_a_container_is_cut_off_and_reconnected(self, simulated, service):
        container, network = simulated.containers(service)[0], f"{simulated.name}_default"
        silences = simulated.compose("logs", "agent").count("waiting for the environment")
        simulated.docker("network", "disconnect", network, container["Id"])
        if service == "environment":
            until(lambda: simulated.compose("logs", "agent").count("waiting for the environment") > silences)
        else:
            simulated.wait_for(lambda status: not (status.monitor and status.agent and walkers(status)))
        simulated.docker("network", "connect", "--alias", service, network, container["Id"])
        simulated.walk_on()
        assert simulated.containers(service)[0]["State"]["StartedAt"] == container["State"]["StartedAt"]

    def test_the_viewer_is_cut_off_and_reconnected(self, simulated):
        container, network = simulated.containers("viewer")[0]["Id"], f"{simulated.name}_viewer"
        simulated.docker("network", "disconnect", network, container)
        simulated.walk_on()
        simulated.docker("network", "connect", network, container)
        until(lambda: shows_its_page(simulated))

    def test_a_service_that_crashes_is_restarted(self, simulated):
        simulated.compose("exec", "-T", "agent", "python", "-c", CRASH, check=False)
        until(lambda: simulated.containers("agent")[0]["RestartCount"] == 1)
        simulated.walk_on()

    def test_q_and_the_recording_are_whole_after_down_and_up(self, simulated, tmp_path):
        walked = simulated.status().moves
        simulated.compose("stop")
        assert {each["State"]["ExitCode"] for service in SERVICES for each in simulated.containers(service)} == {0}
        before = copy_of(simulated, "monitor", "/runs/tutorial", tmp_path / "before")
        _, learned = checks.saved_progress(copy_of(simulated, "agent", "/q/tutorial", tmp_path / "q"))
        moves = checks.verified_moves(before)
        assert moves >= walked

        simulated.compose("down")
        simulated.up("--scale", "robots=1")
        simulated.walk_on()
        assert "resuming from" in simulated.compose("logs", "agent")
        simulated.run("wayout", "replay", "--verify")
        simulated.compose("stop")
        after = copy_of(simulated, "monitor", "/runs/tutorial", tmp_path / "after")
        assert checks.checksum(after, moves) == checks.checksum(before, moves)
        with Recording(after) as recording:
            assert same_q(recording.learned().table(), TUTORIAL_Q)
            unlearned = learned + recording.move_count - moves - recording.learned().tries.sum()
            assert unlearned in (0, 1)  # a last move may end as the agent leaves

    def test_nothing_is_left_after_down_with_volumes(self, simulated):
        volumes = ("volume", "ls", "--quiet", "--filter", f"name={simulated.name}")
        assert simulated.docker(*volumes)
        simulated.follow("Upgrading and stopping")
        assert not simulated.docker(*volumes) and not simulated.compose("ps", "--all", "--quiet")


def test_only_the_real_robots_file_opens_a_port_beyond_loopback(checkout):
    def published(file):
        project = Project(*checkout)
        del project.variables["WAYOUT_ROBOT_HOST"]
        services = json.loads(project.compose("--file", file, "config", "--format", "json"))["services"]
        return sorted((name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", []))

    assert published("docker-compose.yml") == [("environment", "127.0.0.1"), ("viewer", "127.0.0.1")]
    assert published("docker-compose.robots.yml") == [("environment", "0.0.0.0"), ("viewer", "127.0.0.1")]


def test_a_robot_outside_learns_your_building_with_a_key_until_that_is_revoked(real):
    real.variables["WAYOUT_REWARDS"] = "distance"
    real.follow("Your own building")
    reader = real.reader()
    reader.stand_ins["DRIVER"] = "sim --seconds 0.02"
    *on_the_server, on_the_robot = steps("docs/deployment.md", "Real robots")
    for step in on_the_server:
        reader.take(step)
    real.make_operator_key()
    assert real.wait_for(lambda status: status.agent).robots == []
    assert (real.clone / "rover.key").stat().st_mode & 0o777 == 0o600

    reader.take(on_the_robot)
    until(lambda: "street" in real.compose("run", "--rm", "-T", "wayout", "route", "office", "--json", check=False))
    until(lambda: json.loads(real.run("wayout", "route", "office", "--json"))["value"] == -9)

    listed = real.follow("Shutting a robot out")
    assert "rover" in listed and "sim" not in listed
    assert real.host.processes["robot"].wait(60) == 1
    assert "revoked" in real.host.log("robot")
