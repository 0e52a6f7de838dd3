"""A Compose project of the tests' own, in a copy of the checkout. `.ci/peers/compose.sh` installs what it needs."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager

from tests.docs.reader import Reader, copy_checkout
from tests.processes import Stack, free_address

NEEDED = ("WAYOUT_TEST_DOCKER_PLUGINS", "WAYOUT_TEST_BASE_IMAGE", "WAYOUT_TEST_WHEELS")


def what_is_missing():
    if missing := [name for name in NEEDED if name not in os.environ]:
        return f"{missing[0]} is not set: source .ci/peers/compose.sh"
    if not shutil.which("docker") or subprocess.run(["docker", "info"], capture_output=True).returncode:
        return "no Docker engine answers"
    return None


@contextmanager
def checked_out(folder):
    """A copy of the checkout, and the variables to run Compose there with. The first `up` builds the image."""
    plugins, base_image, wheels = map(os.environ.get, NEEDED)
    clone, settings = folder / "clone", folder / "docker"
    copy_checkout(clone)
    settings.mkdir()
    (settings / "config.json").write_text(json.dumps({"cliPluginsExtraDirs": [plugins]}), encoding="utf-8")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("WAYOUT_", "COMPOSE_"))} | {
        "DOCKER_CONFIG": str(settings),
        "DOCKER_BUILDKIT": "0",  # Compose takes conda-forge's buildx, which states no version, for too old
        "WAYOUT_BASE_IMAGE": base_image,
        "WAYOUT_IMAGE": f"wayout-test:{secrets.token_hex(4)}",
        "WAYOUT_SECONDS": "0.1",
    }
    project = Project(clone, variables | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels})
    project.follow("Building without a network")
    try:
        yield clone, variables
    finally:
        # The layers stay in the engine's build cache, for the next run.
        project.docker("image", "rm", "--no-prune", variables["WAYOUT_IMAGE"], check=False)


class Project:
    def __init__(self, clone, variables):
        self.clone, self.name = clone, f"wayout-test-{secrets.token_hex(4)}"
        self.host = Stack(clone)  # what reaches the containers from outside
        self.host.operator_key = clone / f"{self.name}.key"
        self.status, self.wait_for = self.host.status, self.host.wait_for
        self.viewer_port = int(free_address().rsplit(":")[-1])
        self.variables = variables | {
            "COMPOSE_PROJECT_NAME": self.name,
            "WAYOUT_ROBOT_HOST": "127.0.0.1",
            "WAYOUT_ROBOT_PORT": self.host.environment.rsplit(":")[-1],
            "WAYOUT_VIEWER_PORT": str(self.viewer_port),
        }

    def reader(self):
        return Reader(self.host, self.variables)

    def follow(self, heading):
        return self.reader().follow("docs/deployment.md", heading)

    def docker(self, *arguments, check=True):
        command = ["docker", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.clone, env=self.variables, capture_output=True, encoding="utf-8")
        assert not check or done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def compose(self, *arguments, **options):
        return self.docker("compose", *arguments, **options)

    def run(self, service, *arguments):
        return self.compose("run", "--rm", "-T", service, *arguments)

    def up(self, *options):
        self.compose("up", "--detach", *options)

    def make_operator_key(self):
        self.host.operator_key.write_text(self.run("keys", "add", "test", "--role", "operator", "--print"), "utf-8")

    def containers(self, service):
        return json.loads(self.docker("inspect", *self.compose("ps", "--all", "--quiet", service).split()))

    def walk_on(self, moves=10):
        """Until that many more moves are on disk."""
        since = self.status().moves
        return self.wait_for(lambda status: status.moves - status.unrecorded > since + moves)

    def remove(self):
        """Returns the end of the logs."""
        self.host.close()
        logs = self.compose("logs", "--tail", "25", check=False)
        self.compose("down", "--volumes", "--timeout", "0")
        (self.clone / ".env").unlink(missing_ok=True)
        return logs
