"""Someone who does what the manual says, in as many terminals as that takes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.docs.pages import Command, steps
from tests.processes import ROOT, until

# Commands that keep their terminal, and what each prints once the reader can go on.
STAY_UP = {
    r"wayout (view|run [^#]*--view)": "The viewer is at ",
    r"wayout run [^#]*--robots 0": "Waiting for robots at ",
    r"wayout monitor": "listening at ",
    r"wayout environment": " is open at ",
    r"wayout (agent|robot) ": "",
}
STARTS_AFRESH = r"wayout (run|view|monitor)\b"  # the reader first ends what is still up

# The manual counts on the default ports, which may be taken here.
OTHER_DEFAULTS = """
from wayout_protocol import command_line
command_line.DEFAULT_ENVIRONMENT, command_line.DEFAULT_MONITOR = {!r}, {!r}
"""


def copy_checkout(target):
    for folder in ("docker", "docs", "examples", "protocol", "robots", "services"):
        shutil.copytree(ROOT / folder, target / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.iterdir():
        if file.is_file() and file.name not in (".env", ".git"):
            shutil.copy(file, target)


def skip_if_pip_cannot_fetch():
    asking = [sys.executable, "-m", "pip", "download", "--no-deps", "--retries", "0", "hatchling"]
    if subprocess.run(asking, capture_output=True).returncode:
        pytest.skip("pip cannot fetch the build backend")


class Reader:
    """Works in the stack's folder and on its addresses. `stand_ins` replace what the manual leaves to its reader."""

    def __init__(self, stack, variables=os.environ):
        if os.name != "posix":
            pytest.skip("the manual's commands need a POSIX shell")
        self.stack, self.folder, self.stand_ins, self._up = stack, stack.folder, {}, []
        hook = stack.folder / ".python"
        hook.mkdir(exist_ok=True)
        (hook / "sitecustomize.py").write_text(OTHER_DEFAULTS.format(stack.environment, stack.monitor))
        self.variables = {
            "WAYOUT_PORT": "0",
            "WAYOUT_SECONDS": "0.02",
            "WAYOUT_LEASE": "4",  # outlasts the pauses of a loaded machine
            **variables,
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(hook),
        }

    def follow(self, page, heading=None):
        """Returns all that the commands printed."""
        return "".join(map(self.take, steps(page, heading)))

    def take(self, step):
        if isinstance(step, Command):
            return self._type(step)
        if not step.file:
            return self._run([sys.executable, "-c", step.text])
        with (self.folder / step.file).open("a", encoding="utf-8") as file:
            file.write(step.text)
        return ""

    def adapt(self, line):
        for written, meant in self.stand_ins.items():
            line = line.replace(written, str(meant))
        line = re.sub(r"tcp://[\w.]+:5555\b", self.stack.environment, line)
        return re.sub(r"tcp://[\w.]+:5556\b", self.stack.monitor, line)

    def leave(self):
        """Ends what is still up, the last first."""
        while self._up:
            name = self._up.pop()
            process = self.stack.processes[name]
            process.terminate()
            assert process.wait(60) in (0, 130) or self.stack.log(name).endswith("Aborted!\n"), self.stack.log(name)

    def _type(self, command):
        line = self.adapt(command.line)
        if re.match(STARTS_AFRESH, line):
            self.leave()
        for pattern, sign in STAY_UP.items():
            if re.match(pattern, line):
                return self._start(line, sign)
        printed = self._run(["sh", "-c", line])
        assert tuple(each.rstrip() for each in printed.splitlines()[: len(command.shown)]) == command.shown, printed
        return printed

    def _run(self, command):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run(command, cwd=self.folder, env=self.variables, **options)
        assert done.returncode == 0 and "Traceback" not in done.stderr, (command, done.stderr[-3000:])
        return done.stdout

    def _start(self, line, sign):
        name = line.split()[1]
        (self.stack.folder / f"{name}.log").unlink(missing_ok=True)
        process = self.stack.spawn_program(name, ["sh", "-c", f"exec {line}"], cwd=self.folder, env=self.variables)
        self._up.append(name)

        def while_up(condition):
            until(lambda: process.poll() is not None or condition(), 120)
            assert process.poll() is None, self.stack.log(name)

        while_up(lambda: sign in self.stack.log(name))
        if name in ("run", "environment"):
            self.stack.operator_key = self.folder / "keys/operator.key" if "--key" in line else None
        if not sign:
            while_up(lambda: (status := self.stack.status()).moves and status.settled and not status.unrecorded)
        if page := re.search(r"The viewer is at (\S+)", self.stack.log(name)):
            with build_opener(ProxyHandler({})).open(page[1], timeout=60) as answer:
                assert b"Wayout" in answer.read()
        return self.stack.log(name)
