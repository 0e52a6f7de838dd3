import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wayout
from tests.gym.helpers import named, q_by_walking, walk
from tests.processes import TUTORIAL_Q, same_q
from wayout import WayoutError

gymnasium = pytest.importorskip("gymnasium")
check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env

LOCAL = "wayout.gym:Wayout-v0"
TRAP = wayout.from_doors(
    [("hall", "lobby", 3), ("lobby", "street", 5), {"from": "hall", "to": "pit", "length": 1, "one_way": "yes"}],
    goals="street",
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"building": TRAP}, {"rewards": "distance", "start": "C"}])
def test_check_env_passes(options):
    check_env(gymnasium.make(LOCAL, **options).unwrapped)


def test_a_learner_that_ignores_masks_finds_the_tutorials_q():
    envs = gymnasium.make_vec(LOCAL, 32)
    assert same_q(named(envs, q_by_walking(envs, 400)), TUTORIAL_Q)


def test_a_trap_is_no_way_out():
    envs = gymnasium.make_vec(LOCAL, 8, building=TRAP)
    hall = named(envs, q_by_walking(envs, 200, -np.inf))["hall"]
    assert hall["lobby"] == -8 > hall["pit"]
    envs = gymnasium.make_vec(LOCAL, 8, building=TRAP, stranded_reward=-50)
    assert named(envs, q_by_walking(envs, 200, -np.inf))["hall"]["pit"] == -51


@pytest.mark.parametrize(
    ("options", "door", "expected"),
    [
        ({}, "F", (100, False, True, "goal")),
        ({"rewards": "distance"}, "F", (-1, True, False, "goal")),
        ({"max_steps": 1}, "D", (0, False, True, "cut off")),
    ],
)
def test_how_an_episode_ends(options, door, expected):
    env = gymnasium.make(LOCAL, start="B", **options)
    room, _ = env.reset()
    ahead, *outcome, info = env.step(env.unwrapped.doors(room).index(door))
    assert (env.unwrapped.rooms[ahead], *outcome, info["ending"]) == (door, *expected)
    with pytest.raises(WayoutError, match="call reset"):
        env.step(0)


def test_a_masked_action_wraps_round_or_is_refused():
    env = gymnasium.make(LOCAL, start="B")
    assert env.reset()[1]["action_mask"].tolist() == env.unwrapped.action_masks().tolist() == [1, 1, 0]
    assert env.step(2)[4]["door"] == 0
    env = gymnasium.make(LOCAL, start="B", masked="raise").unwrapped
    env.reset()
    for action, cause in [
        (2, "room B has no such door"),
        *((bad, "0 to 2") for bad in (3, -1, 0.5, "F", [0, 1], None)),
    ]:
        with pytest.raises(WayoutError, match=cause):
            env.step(action)
    assert env.step(np.uint64(1))[1] == 100


def test_actions_of_any_layout_are_read_alike_and_results_outlast_the_next_step():
    def steps(form):
        envs = gymnasium.make_vec(LOCAL, 4)
        envs.reset(seed=1)
        results = [envs.step(form([0, 1, 2, 1])) for _ in range(20)]
        return [[column.tolist() for column in (*result, *info.values())] for *result, info in results]

    plain = steps(list)
    assert all(len({str(column) for column in columns}) > 1 for columns in list(zip(*plain, strict=True))[:2])
    assert steps(lambda actions: np.array(actions, ">u2")) == plain
    assert steps(lambda actions: np.repeat(actions, 2)[::2]) == plain


@pytest.mark.parametrize(
    "twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"]
)
@pytest.mark.parametrize("steps_before", [None, 0, 7])
def test_a_copy_walks_as_its_original_would(twin_of, steps_before):
    def steps(envs, count):
        if steps_before is None:
            envs.reset(seed=1)
        doors = np.random.default_rng(count).integers(2, size=(count, 4))
        return [[column.tolist() for column in envs.step(actions)[:4]] for actions in doors]

    original = gymnasium.make_vec(LOCAL, 4, building=TRAP)
    if steps_before is not None:
        original.reset(seed=1)
        steps(original, steps_before)
    assert steps(twin_of(original), 40) == steps(original, 40)


def test_a_refused_step_moves_no_robot():
    envs = gymnasium.make_vec(LOCAL, 2, start=["D", "C"], masked="raise")
    envs.reset()
    with pytest.raises(WayoutError, match="action 2 is masked out: the room C"):
        envs.step([1, 2])
    with pytest.raises(WayoutError, match="0 to 2"):
        envs.step(np.array([1, 2**63], np.uint64))
    assert [envs.rooms[room] for room in envs.step([1, 0])[0]] == ["C", "D"]


def test_one_seed_gives_one_walk():
    env = gymnasium.make(LOCAL, building=wayout.from_doors([{"from": "a", "to": "b", "opens": 0.5}], goals="b"))
    assert walk(env, 50, seed=1) == walk(env, 50, seed=1) != walk(env, 50, seed=2)


def test_starts_are_even_whatever_the_policy():
    env, starts = gymnasium.make(LOCAL), Counter()
    for _ in range(60):
        starts[env.reset()[0]] += 1
        env.step(0)
    assert starts == dict.fromkeys(range(6), 10)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": "F"}, "no such option"),
        ({"goals": "Z"}, "Z"),
        ({"building": "missing.csv"}, "missing.csv"),
        ({"building": 3}, "building"),
        ({"masked": "stay"}, "'wrap' or 'raise'"),
        ({"num_envs": 0}, "num_envs"),
        ({"autoreset_mode": "Disabled"}, "NextStep"),
        ({"max_rooms": 6}, "running service"),
        ({"environment": "tcp://127.0.0.1:1", "max_rooms": 6}, "both"),
        ({"environment": "tcp://127.0.0.1:1", "max_steps": 6}, "--max-steps"),
        ({"environment": "nonsense"}, "not an address"),
    ],
)
def test_cannot_be_made_of_nonsense(options, cause):
    with pytest.raises(WayoutError, match=cause):
        gymnasium.make_vec(LOCAL, **options)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_of_one_steps_as_gymnasiums_own_does(mode):
    ours = gymnasium.make_vec(LOCAL, 1, autoreset_mode=mode)
    theirs = gymnasium.make_vec(LOCAL, 1, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert ours.reset(seed=5)[0] == theirs.reset(seed=5)[0]
    for actions in np.random.default_rng(0).integers(3, size=(200, 1)):
        (*mine, my_info), (*other, other_info) = ours.step(actions), theirs.step(actions)
        assert mine == other
        assert np.array_equal(my_info["action_mask"], other_info["action_mask"])
        assert my_info.get("final_obs") == other_info.get("final_obs")


@settings(max_examples=30)
@given(
    doors=st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.integers(1, 9), st.booleans()), max_size=12),
    count=st.integers(1, 9),
    seed=st.integers(0, 99),
)
def test_every_step_is_a_move_of_the_building(doors, count, seed):
    rows = [
        {"from": f"r{a}", "to": f"r{b}", "length": length, "one_way": "yes" if one_way else "no"}
        for a, b, length, one_way in [(1, 0, 1, True), *doors]
    ]
    building = wayout.from_doors(rows, goals="r0")
    door_counts = np.diff(building.first_door)
    envs = gymnasium.make_vec(LOCAL, count, building=building, max_steps=5, stranded_reward=0)
    rooms, info = envs.reset(seed=seed)
    ended = np.zeros(count, bool)
    for actions in np.random.default_rng(seed).integers(door_counts.max(), size=(30, count)):
        assert np.array_equal(info["action_mask"].sum(axis=1), door_counts[rooms])
        ahead, rewards, terminated, truncated, info = envs.step(actions)
        moving = rooms[~ended]
        taken = building.first_door[moving] + actions[~ended] % door_counts[moving]
        assert np.array_equal(ahead[~ended], building.door_to[taken])
        assert np.array_equal(rewards[~ended], -building.length[taken])
        assert terminated[~ended & building.is_goal[ahead]].all()
        assert not (rewards[ended].any() or (terminated | truncated)[ended].any())
        rooms, ended = ahead, terminated | truncated
