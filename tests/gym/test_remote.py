from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from tests.exports.helpers import csv_rows
from tests.gym.helpers import named, q_by_walking, walk
from tests.processes import TUTORIAL_Q, free_address, same_q, until, wayout, wayout_json
from wayout import WayoutError
from wayout_protocol import frames
from wayout_protocol.frames import decode_observe

gymnasium = pytest.importorskip("gymnasium")
check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env
EpisodesLost = pytest.importorskip("wayout.gym").EpisodesLost

REMOTE = "wayout.gym:WayoutRemote-v0"


def serve(stack, *options):
    stack.start_monitor()
    stack.start_environment("--seed", 1, *options)
    stack.status()


def connect(stack, count=None, **options):
    options = {"environment": stack.environment, "wait": 60} | options
    return closing(gymnasium.make_vec(REMOTE, count, **options) if count else gymnasium.make(REMOTE, **options))


def test_a_third_party_learner_reaches_the_tutorials_q(stack):
    learner = pytest.importorskip("bettermdptools.algorithms.rl").RL
    serve(stack)
    np.random.seed(1)
    with connect(stack) as env:
        check_env(env.unwrapped)
        q, *_ = learner(env).q_learning(gamma=0.8, init_alpha=1, min_alpha=1, min_epsilon=1, n_episodes=2000)
        assert same_q(named(env, q), TUTORIAL_Q, tolerance=1e-5)


def test_a_run_without_wayouts_agent_can_be_read(stack):
    serve(stack, "--robots", 3)
    with connect(stack) as env:
        walked = walk(env, 500)
    stack.stop()
    run = ("--run", stack.run)
    wayout("export", "moves.csv", *run)
    rows = csv_rows("moves.csv")
    assert [(row["room"], row["door"], row["next_room"], float(row["reward"])) for row in rows] == walked
    assert rows[-1]["truncated"] == "True"
    assert wayout_json("episodes", *run)["total"] == int(rows[-1]["episode"])
    assert wayout_json("replay", "--verify", *run) == {"verified": 500}
    assert len(wayout_json("replay", *run)) == 500
    assert same_q(wayout_json("learn", *run), TUTORIAL_Q)


def test_a_fleet_with_bounds_alone_and_what_does_not_fit(stack):
    serve(stack, "--robots", 32)
    with connect(stack, 32, max_rooms=10, max_doors=4) as envs:
        assert same_q(named(envs, q_by_walking(envs, 400)), TUTORIAL_Q)
    for count, options, cause in [
        (32, {"max_rooms": 5, "max_doors": 3}, "more rooms than max_rooms=5"),
        (32, {"max_rooms": 6, "max_doors": 2}, "3 doors, more than max_doors=2"),
        (1, {"goals": "A"}, "does not hold"),
        (33, {"wait": 3}, "only 32 of the 33"),
    ]:
        with connect(stack, count, **options) as envs, pytest.raises(WayoutError, match=cause):
            q_by_walking(envs, 50)


def test_an_absent_environment_is_named():
    address = free_address()
    env = gymnasium.make(REMOTE, environment=address, wait=0.2)
    with closing(env), pytest.raises(EpisodesLost, match=f"no environment answers at {address}"):
        env.reset()


@pytest.mark.parametrize(("room", "start", "ending"), [(6, 0, 0), (-2, 0, 0), (-1, 2**30, 5), (-1, -9, 5), (0, 0, 6)])
def test_a_room_or_ending_that_does_not_exist_is_refused(stack, monkeypatch, room, start, ending):
    serve(stack)
    row = zip(frames.NO_OBSERVATIONS, (0, room, start, 0, ending), strict=True)
    wrong = frames.Observations(*(np.array([value], column.dtype) for column, value in row))
    with connect(stack) as env:
        env.reset()
        monkeypatch.setattr(frames, "decode_observe", lambda data: decode_observe(data)._replace(observations=wrong))
        with pytest.raises(WayoutError, match="unknown room or ending"):
            env.step(0)


def test_a_restart_or_a_rival_is_an_error_and_reset_goes_on_with_the_same_numbers(stack):
    serve(stack)
    with connect(stack, max_rooms=6, max_doors=3) as env, connect(stack) as rival:
        walk(env, 100)
        rooms = list(env.unwrapped.rooms)
        env.reset()
        stack.kill("environment")
        stack.start_environment("--seed", 2)
        with pytest.raises(EpisodesLost, match="started again"):
            env.step(0)
        with pytest.raises(WayoutError, match="call reset"):
            env.step(0)
        assert all(door == ahead and door in TUTORIAL_Q[room] for room, door, ahead, _ in walk(env, 100))
        assert env.unwrapped.rooms == rooms
        env.reset()
        rival.reset()
        with pytest.raises(EpisodesLost, match="another agent"):
            env.step(0)


def test_waits_while_an_operator_has_stopped_the_robots(stack, caplog):
    serve(stack)
    with connect(stack) as env, ThreadPoolExecutor() as pool:
        env.reset()
        stack.operate("stop")
        step = pool.submit(env.step, 0)
        try:
            until(lambda: "paused" in caplog.text)
            assert not step.done()
        finally:
            stack.operate("resume")
        assert step.result(60)[4]["door"] == 0


def test_a_robot_client_that_leaves_truncates_and_another_takes_over(stack):
    serve(stack, "--robots", 0, "--rewards", "distance")
    quick = ("sim", "--seconds", 0.01, "--lease", 3)
    stack.start_robot("first", *quick)
    with connect(stack) as env:
        assert all(door == ahead for _, door, ahead, _ in walk(env, 10))
        room, _ = env.reset()
        stack.kill("first")
        stack.start_robot("second", *quick)
        *outcome, info = env.step(0)
        assert (*outcome, info["ending"], info["door"]) == (room, 0, False, True, "interrupted", -1)
        assert all(door == ahead for _, door, ahead, _ in walk(env, 10))


def test_needs_the_agents_key_where_there_are_keys(stack):
    wayout("keys", "init")
    stack.operator_key = "keys/operator.key"
    stack.start_monitor("--key", "keys/monitor.key")
    stack.start_environment("--key", "keys/environment.key")
    stack.status()
    with connect(stack, key="keys/agent.key") as env:
        assert len(walk(env, 20)) == stack.status().moves
    for options, cause in [({"wait": 0.5}, "needs a key"), ({"key": "keys/operator.key"}, "key of the agent")]:
        with connect(stack, **options) as env, pytest.raises(WayoutError, match=cause):
            env.reset()
