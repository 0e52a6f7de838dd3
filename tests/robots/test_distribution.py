"""`wayout-robots`: what a robot's own computer installs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import tomllib

from tests.docs.pages import steps
from tests.docs.reader import Reader, copy_checkout, skip_if_pip_cannot_fetch
from tests.processes import ROOT, TUTORIAL_Q, same_q, wayout_json
from tests.robots.rig import LONG_LEASE
from wayout_protocol.errors import WayoutError, import_extra


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=240)


def find_python_310():
    candidates = [shutil.which("python3.10"), *Path.home().glob(".pyenv/versions/3.10.*/bin/python")]
    for python in filter(None, candidates):
        if run(python, "-c", "import ensurepip, sys; assert sys.version_info[:2] == (3, 10)").returncode == 0:
            return python
    return pytest.skip("no Python 3.10 with ensurepip is on PATH or in ~/.pyenv")


def test_it_agrees_with_the_whole_distribution():
    whole, part = (tomllib.loads((path / "pyproject.toml").read_text())["project"] for path in (ROOT, ROOT / "robots"))
    assert part["version"] == whole["version"]
    assert set(part["dependencies"]) <= set(whole["dependencies"])
    assert part["optional-dependencies"].items() <= whole["optional-dependencies"].items()


def test_a_missing_extra_names_the_whole_distribution_here():
    with pytest.raises(WayoutError, match=r"pip install 'wayout\[serial\]'"):
        import_extra("no_such_package", "serial")


def test_it_installs_on_python_310_without_numpy_and_learns(stack, tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")
    skip_if_pip_cannot_fetch()
    assert run(find_python_310(), "-m", "venv", "venv").returncode == 0
    scripts, reader = tmp_path / "venv/bin", Reader(stack)
    copy_checkout(tmp_path)
    for command in ("init", "add protocol robots", "-c user.name=test -c user.email= commit --no-gpg-sign -m test"):
        assert run("git", *command.split()).returncode == 0
    reader.variables |= {"PATH": f"{scripts}:{os.environ['PATH']}", "PYTHONPATH": "", "PIP_COMPILE": "0"}
    reader.stand_ins["+URL"] = f"+file://localhost{tmp_path}"
    for step in steps("docs/robots.md", "On the robot's own computer"):
        run(scripts / "python", "-m", "pip", "uninstall", "--yes", "wayout-robots")
        assert "Successfully built wayout-robots" in reader.take(step)
    installed = run(scripts / "python", "-m", "pip", "freeze").stdout.lower()
    assert "wayout-robots" in installed and "numpy" not in installed and "numba" not in installed

    assert "vda5050" in run(scripts / "wayout", "robot", "--help").stdout
    checking = run(scripts / "wayout", "robot-check", "A", "B", "--yes", "--wait", 0, "--bind", stack.environment)
    assert "no robot client has connected" in checking.stderr
    missing = "from wayout_protocol.errors import import_extra; import_extra('paho', 'vda5050')"
    assert "pip install 'wayout-robots[vda5050]'" in run(scripts / "python", "-c", missing).stderr

    stack.start(["--robots", 0])
    options = ["--seconds", "0.01", "--lease", str(LONG_LEASE), "--environment", stack.environment]
    with subprocess.Popen([scripts / "wayout", "robot", "sim", *options]) as robot:
        try:
            stack.wait_for(lambda status: status.moves and status.settled)
        finally:
            robot.terminate()
    stack.stop()
    assert same_q(wayout_json("table", "--run", stack.run), TUTORIAL_Q)
