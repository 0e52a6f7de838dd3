"""Docker Compose: building the image, starting, walking across containers, and stopping.

    source .ci/peers/compose.sh
    python -m benchmarks.containers [--rounds 3] [--seconds 3] [--cached]

The build installs from wheels on disk, so it counts no download. The built-in robots walk the tutorial building
with `classic`, over encrypted links, and every move is recorded.
"""

import argparse
import json
import os
import secrets
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from tests.compose.project import Project, checked_out, what_is_missing
from tests.processes import until
from wayout.recording.reader import Recording


@contextmanager
def timing(figures, name):
    began = time.monotonic()
    yield
    figures[name].append(time.monotonic() - began)


def build(project, figures, is_cached):
    if is_cached:
        project.compose("build")
    else:
        with timing(figures, "build, seconds"):
            project.compose("build", "--no-cache")
    with (project.clone / "services/wayout/__main__.py").open("a") as source:
        source.write(f"# {secrets.token_hex()}\n")
    with timing(figures, "build after a change of source, seconds"):
        project.compose("build")
    [image] = json.loads(project.docker("image", "inspect", project.variables["WAYOUT_IMAGE"]))
    figures["image, MB"].append(image["Size"] / 1e6)


def start_and_stop(project, figures):
    """As shipped: three `sim` robots, here with doors that take no time."""
    project.variables["WAYOUT_SECONDS"] = "0.01"
    began = time.time()
    with timing(figures, "up until all are healthy, seconds"):
        project.up("--wait", "monitor", "environment", "agent", "viewer", "robots")
    project.make_operator_key()
    project.walk_on()
    project.compose("pause", "monitor")
    project.compose("cp", "monitor:/runs/tutorial", project.name)
    project.compose("unpause", "monitor")
    with Recording(project.clone / project.name) as recording:
        figures["up until the first move, seconds"].append(next(iter(recording.moves())).ms[0] / 1000 - began)
    with timing(figures, "`run --rm wayout status`, seconds"):
        project.run("wayout", "status")
    with timing(figures, "down, seconds"):
        project.compose("down")


def walk(project, figures, robots, seconds):
    command = ["environment", "--bind", "tcp://0.0.0.0:5555", "--robots", str(robots), "--wait", "inf"]
    (project.clone / "built-in.yml").write_text(json.dumps({"services": {"environment": {"command": command}}}))
    project.variables |= {"COMPOSE_FILE": f"docker-compose.yml{os.pathsep}built-in.yml", "WAYOUT_LEARNER": "classic"}
    project.up("--wait", "agent")
    project.make_operator_key()
    first, began = until(lambda: project.status().moves), time.monotonic()
    time.sleep(seconds)
    figures[f"moves a second, {robots:,} built in"].append(
        (project.status().moves - first) / (time.monotonic() - began)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--cached", action="store_true", help="skip the build from nothing")
    options = parser.parse_args()
    if missing := what_is_missing():
        sys.exit(missing)
    figures = defaultdict(list)
    trials = [(start_and_stop,), (walk, 1, options.seconds), (walk, 4096, options.seconds)]
    with tempfile.TemporaryDirectory() as folder, checked_out(Path(folder)) as checkout:
        build(Project(*checkout), figures, options.cached)
        for trial, *arguments in trials * options.rounds:
            project = Project(*checkout)
            try:
                trial(project, figures, *arguments)
            finally:
                project.remove()
    print("\n| | median | range |\n|---|--:|--:|")
    for name, each in figures.items():
        middle, least, most = (f"{x:,.{int(x < 100)}f}" for x in (statistics.median(each), min(each), max(each)))
        print(f"| {name} | {middle} | {least} to {most} |")


if __name__ == "__main__":
    main()
