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


def walk_everywhere():
    with pytest.raises(IndexError):
        kernel(lambda array, index: array[index])(np.zeros(3), -1)
    odd = [("a", "a", 0), ("a", "b", 0), ("a", "b", 2, False, 0.3), ("b", "trap", 1, True), ("b", "out", 1, True)]
    odd += [("out", "yard", 1, True), ("yard", "a", 1, True, 0.0), ("c", "b", 5, False, 0.5)]
    for seed in range(6):
        for building in (from_doors(odd, "out"), generate("office", 6, 5, seed, flaky=0.3)):
            for robots in (0, 1, 40):
                for options in ({}, {"rewards": "exit"}, {"learner": "classic", "epsilon": 0.5}):
                    walking = trial(building, seed=seed, robots=robots, max_steps=30, moves=20_000, **options)
                    for step in range(900):
                        if step in (500, 700):
                            walking.world.set_door(seed, is_open=step == 700)
                        walking.step()
                    assert walking.moves
                    assert not np.isnan(walking.q()).any()


def test_no_kernel_reaches_outside_an_array(tmp_path):
    checking = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = "from tests.learning.test_bounds import walk_everywhere; walk_everywhere()"
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=checking, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
