"""Kernels check no index, and none may be negative. Here they are compiled to check."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests.learning.buildings import trial
from tests.processes import ROOT
from wayout import from_doors
from wayout.building.generate import generate
from wayout.kernels import kernel

ODD = [("a", "a", 0), ("a", "b", 0), ("a", "b", 2, False, 0.3), ("b", "trap", 1, True), ("b", "out", 1, True)]
ODD += [("out", "yard", 1, True), ("yard", "a", 1, True, 0.0), ("c", "b", 5, False, 0.5)]


def walk_everywhere():
    with pytest.raises(IndexError):
        kernel(lambda array, index: array[index])(np.zeros(3), -1)
    for seed in range(6):
        for building in (from_doors(ODD, "out"), generate("office", 6, 5, seed, flaky=0.3)):
            for robots in (0, 1, 40):
                for options in ({}, {"rewards": "exit"}, {"learner": "classic", "epsilon": 0.5}):
                    walking = trial(building, seed=seed, robots=robots, max_steps=30, moves=20_000, **options)
                    for step in range(900):
                        if step in (500, 700):
                            walking.world.set_door(seed, is_open=step == 700)
                        walking.step()
                    assert walking.moves
                    assert not np.isnan(walking.q()).any()


def step_through_gymnasium():
    from wayout.gym import WayoutVectorEnv

    for count in (1, 40, 65_536):
        for mode in ("NextStep", "SameStep"):
            envs = WayoutVectorEnv(count, from_doors(ODD, "out"), mode, max_steps=5)
            for seed in (1, None, 2):
                envs.reset(seed=seed)
                for actions in np.random.default_rng(0).integers(envs.single_action_space.n, size=(30, count)):
                    assert envs.step(actions)[0] in envs.observation_space


def run_with_checks(walk, cache):
    checking = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache)}
    script = f"from tests.learning import test_bounds; test_bounds.{walk.__name__}()"
    return subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=checking, capture_output=True, text=True)


def test_no_kernel_reaches_outside_an_array(tmp_path):
    done = run_with_checks(walk_everywhere, tmp_path)
    assert done.returncode == 0, done.stderr


def test_no_gymnasium_kernel_reaches_outside_an_array(tmp_path):
    pytest.importorskip("gymnasium")
    done = run_with_checks(step_through_gymnasium, tmp_path)
    assert done.returncode == 0, done.stderr
