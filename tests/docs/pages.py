"""The manual as steps that a reader takes, and the few that are not simply taken in test_examples.py."""

import re
from typing import NamedTuple

from tests.processes import ROOT

PAGES = ["README.md", "protocol/README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]

# How a command begins, and why no test runs it.
NOT_RUN = {
    "mpremote ": "needs a board",
    "source /opt/ros/": "needs a ROS installation; the tests have only its rclpy",
    "scp ": "needs another host",
    "source .ci/peers/": "installs system packages; .ci/run does it",
    "pytest ": "these tests would run themselves",
    "python -m benchmarks.": "takes minutes; test_text.py checks that it loads and has the options",
}

# Sections that need a peer or much time, and the file whose tests follow them.
FOLLOWED_BY = {
    ("README.md", "Wayout"): "docs/test_install.py",
    ("docs/robots.md", "On the robot's own computer"): "robots/test_distribution.py",
    ("docs/robots.md", "A client in another language"): "robots/test_check.py",
    ("docs/drivers.md", "serial"): "robots/drivers/test_serial.py",
    ("docs/drivers.md", "vda5050"): "robots/drivers/test_vda5050.py",
    ("docs/drivers.md", "nav2"): "robots/drivers/test_nav2.py",
    ("docs/drivers.md", "irsim"): "robots/drivers/test_irsim.py",
    ("docs/deployment.md", "Building without a network"): "compose/project.py",
    ("docs/deployment.md", "Docker Compose"): "compose/conftest.py",
    ("docs/deployment.md", "Commands"): "compose/test_compose.py",
    ("docs/deployment.md", "More robots"): "compose/test_compose.py",
    ("docs/deployment.md", "Copying a run"): "compose/test_compose.py",
    ("docs/deployment.md", "Upgrading and stopping"): "compose/test_compose.py",
    ("docs/deployment.md", "Your own building"): "compose/test_compose.py",
    ("docs/deployment.md", "Real robots"): "compose/test_compose.py",
    ("docs/deployment.md", "Shutting a robot out"): "compose/test_compose.py",
}


class Block(NamedTuple):
    heading: str
    language: str
    text: str
    file: str | None  # where the sentence before it says to put it: "... `name.ext`:"


class Command(NamedTuple):
    line: str
    shown: tuple[str, ...] = ()  # the first lines that it prints


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    heading = None
    pattern = r"^#+ (?P<heading>[^\n]*)|(?:`(?P<file>\w*\.\w+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```"
    for found in re.finditer(pattern, text_of(page), re.MULTILINE | re.DOTALL):
        heading = found["heading"] or heading
        if found["text"]:
            yield Block(heading, found["language"], found["text"], found["file"])


def commands_in(block):
    if block.language == "sh":
        return [Command(line) for line in block.text.replace("\\\n", "").splitlines() if line]
    if block.language == "console":
        prompts = map(str.splitlines, re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:])
        return [Command(line, tuple(shown)) for line, *shown in prompts]
    return []


def steps(page, heading=None):
    """Commands, programs to run and files to save: a section's, or all that no other test follows."""
    found = []
    for block in blocks(page):
        if block.heading == heading if heading else (page, block.heading) not in FOLLOWED_BY:
            if commands := commands_in(block):
                found += [command for command in commands if not command.line.startswith(tuple(NOT_RUN))]
            elif block.file or block.language == "python":
                found.append(block)
    assert found or not heading, f"{page} has no steps under {heading!r}"
    return found
