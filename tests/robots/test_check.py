"""`wayout robot-check` passes good clients, and names the rule that each broken one breaks."""

import ast
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.docs.pages import steps
from tests.processes import ROOT, WAYOUT, free_address, refusal, wayout
from tests.robots.rig import EXAMPLES
from wayout_robots.check.rules import RULES

BARE = (EXAMPLES / "bare_client.py").read_text()
TRAVEL, LEASE, BRAKING = 6, 2.5, 2.5  # roomy, for a loaded machine

# Each is the bare client with one thing changed.
BREAKAGES = {
    "greeting": ("        welcomed = False\n", ""),
    "form": ("clock=now", 'clock="noon"'),
    "numbering": ('"number": number,', '"number": number // 2,'),
    "clock": ("time.monotonic()", "(time.monotonic() * 3)"),
    "heartbeat": ("lease / 4", "lease * (1.5 if outcome == 'done' and len(started) == 1 else 0.25)"),
    "outcome": ("outcome=outcome,", 'outcome=None if outcome == "done" else outcome,'),
    "at-most-once": (' and ordered["id"] not in started', ""),
    "expiry": (" and now < valid_until", ""),
    "stale-order": (' and answer["number"] >= first_current', ""),
    "stop": ('if moving and (not ordered or ordered["id"] != move["id"]):', "if False:"),
    "lease": ("if now >= valid_until:", "if False:"),
    "restart": ("        if moving:\n", "        if moving:\n            valid_until = now + 60\n        if False:\n"),
}


def check(client, command=("robot-check", "A", "B")):
    """`client` gives the command line for an address."""
    address = free_address()
    with subprocess.Popen(list(map(str, client(address))), stderr=subprocess.DEVNULL) as process:
        try:
            options = ("--yes", "--json", "--bind", address, "--braking", BRAKING, "--deadline", 30)
            done = wayout(*command, *options, check=False, timeout=200)
        finally:
            process.kill()
    results = {rule: verdict["result"] for rule, verdict in json.loads(done.stdout).items()}
    assert (done.returncode == 0) == (set(results.values()) == {"kept"})
    return results


def bare(source, travel=TRAVEL):
    return lambda address: [sys.executable, "-c", source, address, "A", travel, LEASE]


def check_as_the_manual_does():
    written = steps("docs/robots.md", "A client in another language")
    (_, *command), (_, script, _, room) = (shlex.split(step.line, comments=True) for step in written)
    return check(lambda address: [sys.executable, ROOT / script, address, room, TRAVEL, LEASE], command)


@pytest.fixture(scope="module")
def checks():
    """They mostly wait, so they all run at once."""
    clients = {rule: bare(BARE.replace(*change)) for rule, change in BREAKAGES.items()}
    clients["hasty"] = bare(BARE, travel=0)
    ours = ["robot", "sim", "--seconds", TRAVEL, "--lease", LEASE, "--wait", 120, "--environment"]
    clients["ours"] = lambda address: [*WAYOUT, *ours, address]
    with ThreadPoolExecutor(len(clients) + 1) as pool:
        started = {name: pool.submit(check, client) for name, client in clients.items()}
        yield started | {"bare": pool.submit(check_as_the_manual_does)}


def test_the_bare_client_is_short_and_needs_only_pyzmq():
    imported = {
        alias.name for node in ast.walk(ast.parse(BARE)) if isinstance(node, ast.Import) for alias in node.names
    }
    assert imported - sys.stdlib_module_names == {"zmq"} and "\nfrom " not in BARE
    assert len(BARE.splitlines()) < 80


@pytest.mark.parametrize("client", ["bare", "ours"])
def test_a_good_client_passes(checks, client):
    assert checks[client].result() == dict.fromkeys(RULES, "kept")


@pytest.mark.parametrize("rule", RULES)
def test_a_broken_client_fails_by_the_rule_that_it_breaks(checks, rule):
    assert BREAKAGES[rule][0] in BARE
    broken = {each for each, result in checks[rule].result().items() if result == "broken"}
    assert broken == {rule} or (rule in ("clock", "numbering") and rule in broken), "these two upset the other trials"


def test_a_rule_that_could_not_be_tried_is_not_passed(checks):
    results = checks["hasty"].result()
    assert [results[rule] for rule in ("stop", "lease", "restart", "expiry")] == [*["untested"] * 3, "kept"]


def test_nothing_drives_until_the_user_confirms(monkeypatch):
    monkeypatch.setenv("WAYOUT_YES", "1")
    said = refusal("robot-check", "A", "B", "--bind", free_address(), input="n\n")
    assert "will drive between A and B" in said and "Waiting" not in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("A", "A"), "two different rooms"),
        (("A", "B", "--poses", "0,0", "east"), "a pose is x,y"),
        (("A", "B", "--wait", 0), "no robot client has connected"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    assert cause in refusal("robot-check", *arguments, "--yes", "--bind", free_address())
