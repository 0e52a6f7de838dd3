"""The IR-SIM driver in the example's flat."""

import asyncio
import importlib.util
import math

import pytest
import yaml

from tests.docs.pages import steps
from tests.processes import refusal, until, wayout_json
from tests.robots.drivers import trials
from tests.robots.drivers.trials import EXAMPLES, LEASE
from wayout_protocol.errors import WayoutError
from wayout_robots import Move, Place, Pose
from wayout_robots.client import RobotClient
from wayout_robots.drivers.irsim import IrsimRobot

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("irsim"), reason="needs the extra `irsim`")
WORLD = EXAMPLES / "irsim" / "world.yaml"
BEDROOM, STUDY = Place("bedroom", Pose(1.5, 4.5)), Place("study", Pose(4.5, 4.5))


def changed_world(folder, change):
    world = yaml.safe_load(WORLD.read_bytes())
    change(world)
    (folder / "world.yaml").write_text(yaml.safe_dump(world))
    return folder / "world.yaml"


def gap(pose, other):
    return math.hypot(pose.x - other.x, pose.y - other.y)


def test_learns_the_best_routes(stack):
    reader = trials.reader_of_the_flat(stack)
    reader.stand_ins |= {"robots/examples": EXAMPLES, "--speed 20": "--speed 1000"}
    *starting, asking = steps("docs/drivers.md", "irsim")
    for step in starting:
        reader.take(step)
    assert "hall → study → kitchen → porch" in reader.take(asking)
    trials.check_learns_the_flat(stack)
    assert "failed" not in stack.log("robot")


async def test_stops_when_told_and_when_the_environment_is_lost(stack):
    class Watched(IrsimRobot):
        ends = ()

        async def move(self, move):
            where = await super().move(move)
            self.ends += (gap(self.pose, move.target.pose),)
            return where

    async def drives_off():
        before = robot.pose
        await asyncio.to_thread(until, lambda: gap(robot.pose, before) > 0.01)

    trials.start_services(stack)
    world = changed_world(stack.folder, lambda world: world["robot"][0].update(vel_max=[0.02, 3]))
    robot = Watched(world, speed=2)  # 75 seconds a door
    serving = asyncio.create_task(RobotClient(robot, stack.environment, name="robot", lease=3).run())
    await asyncio.to_thread(trials.robot_state, stack, "moving")
    await drives_off()
    await asyncio.to_thread(stack.operate, "stop")
    await asyncio.to_thread(until, lambda: robot.ends)
    assert (await asyncio.to_thread(trials.robot_state, stack, "resting", "waiting")).moves == 0

    await asyncio.to_thread(stack.operate, "resume")
    await drives_off()
    assert len(robot.ends) == 1
    stack.kill("environment")
    await asyncio.to_thread(until, lambda: len(robot.ends) == 2)
    assert min(robot.ends) > 0.5
    serving.cancel()
    await asyncio.wait([serving])


@pytest.mark.parametrize("acceleration", [math.inf, 0.5])
async def test_turns_back_from_a_wall_that_is_nearer_to_the_target(tmp_path, acceleration):
    def change(world):
        world["robot"][0]["acce"] = [acceleration, 6 * acceleration]
        world["obstacle"].append({"shape": {"name": "circle", "radius": 0.2}, "state": [4.2, 4.6, 0]})

    robot = IrsimRobot(changed_world(tmp_path, change), speed=1000)
    await robot.connect()
    assert gap(await robot.move(Move("m1", "study", BEDROOM, STUDY, 60)), BEDROOM.pose) < 0.1
    lounge = Place("lounge", Pose(1.5, 1.5))
    assert gap(await robot.move(Move("m2", "lounge", BEDROOM, lounge, 60)), lounge.pose) < 0.1
    await robot.close()


def test_a_crash_is_not_the_doors_fault(stack):
    world = changed_world(stack.folder, lambda world: world["robot"][0]["sensors"][0].update(range_max=0.05))
    driver = stack.start_robot("robot", "irsim", world, "--speed", 1000, *LEASE)
    trials.start_services(stack)
    assert driver.wait(120) == 1
    assert "Error: the robot has crashed" in stack.log("robot")
    stack.stop()
    assert all(door["chance"] == 1 for door in wayout_json("doors", "--run", stack.run))


async def test_a_building_without_positions_is_refused():
    robot = IrsimRobot(WORLD)
    await robot.connect()
    with pytest.raises(WayoutError, match="positions"):
        await robot.move(Move("m1", "B", Place("A"), Place("B"), 60))
    await robot.close()


def test_a_file_that_is_no_usable_world_is_refused(tmp_path):
    assert "IR-SIM cannot read" in refusal("robot", "irsim", trials.FLAT)
    blind = changed_world(tmp_path, lambda world: world["robot"][0].pop("sensors"))
    assert "lidar2d" in refusal("robot", "irsim", blind)
