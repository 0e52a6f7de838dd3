import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.processes import ROOT, WAYOUT, until, wayout_json
from wayout.launch import seating

pytestmark = pytest.mark.skipif(
    not seating.IS_POSSIBLE or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores"
)


@contextmanager
def running(*options):
    """The children of a run that is under way, by role."""
    command = [*WAYOUT, "run", "--out", "run", "--moves", "1000000000000", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        try:
            until(Path("run/q.wayout").exists)
            yield {child.cmdline()[-2]: child for child in psutil.Process(run.pid).children()}
        finally:
            run.terminate()


def confined_threads(process):
    confined = (each.id for each in process.threads() if os.sched_getaffinity(each.id) != os.sched_getaffinity(0))
    return {"main" if thread == process.pid else psutil.Process(thread).name() for thread in confined}


def test_the_agent_and_the_environment_share_a_core_and_leave_their_other_work_free():
    with running("--robots", 64) as children:
        agent, environment, monitor = children["agent"], children["environment"], children["monitor"]
        until(lambda: len({*agent.cpu_affinity(), *environment.cpu_affinity()}) == 1)
        until(lambda: confined_threads(agent) == confined_threads(environment) == {"main", "ZMQbg/IO/0"})
        assert not confined_threads(monitor)
        assert wayout_json("status", "--environment", Path("run/environment.address").read_text())["built_in"] == 64


def test_they_leave_a_core_that_another_program_takes():
    with running("--robots", 64) as children, subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            taken = until(lambda: len(cores := children["agent"].cpu_affinity()) == 1 and cores)
            os.sched_setaffinity(hog.pid, taken)
            until(lambda: taken != children["agent"].cpu_affinity() == children["environment"].cpu_affinity())
        finally:
            hog.kill()


@pytest.mark.parametrize("options", [("--pace", 50), ("--learner", f"{ROOT}/examples/softmax.py:Softmax")])
def test_a_paced_run_and_your_own_learner_keep_every_core(options):
    with running(*options) as children:
        until(lambda: wayout_json("status", "--environment", Path("run/environment.address").read_text())["moves"] > 50)
        assert not any(map(confined_threads, children.values()))


def test_an_environment_that_is_bound_to_a_file_has_no_other_way_in():
    with running("--bind", "ipc://door") as children:
        assert {each.laddr for each in children["environment"].net_connections("unix")} - {""} == {"door"}


def test_processes_that_have_ended_are_no_fault():
    with subprocess.Popen([*WAYOUT, "--help"], stdout=subprocess.DEVNULL) as ended:
        pass
    before = os.sched_getaffinity(0)
    seating.SharedCore([ended.pid]).keep()
    assert os.sched_getaffinity(0) == before
