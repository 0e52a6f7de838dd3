"""The spec and the guide keep up with the code."""

import json
import re
import struct
from contextlib import closing
from typing import get_args

import zmq

from tests.processes import ROOT, TUTORIAL_Q, same_q
from tests.robots.rig import EXAMPLES
from wayout_protocol import frames, messages
from wayout_robots.check.rules import RULES

SPEC = (ROOT / "protocol" / "README.md").read_text(encoding="utf-8")
GUIDE = (ROOT / "docs" / "robots.md").read_text(encoding="utf-8")


def unmentioned(words, page=SPEC):
    return {word for word in words if f"`{word}`" not in page}


def test_the_spec_names_every_message_field_column_and_rule():
    models = [kind for kind in vars(messages).values() if isinstance(kind, type) and issubclass(kind, messages.Message)]
    types = [model.model_fields["type"].default for model in models if "type" in model.model_fields]
    fields = [field for model in models for field in model.model_fields]
    assert not unmentioned([*types, *fields, *frames.MOVE_COLUMNS, *frames.EPISODE_COLUMNS, *RULES])


def test_the_spec_names_every_error_code():
    sources = [path for folder in ("protocol", "services") for path in (ROOT / folder).rglob("*.py")]
    codes = {code for path in sources for code in re.findall(r'ProtocolError\(\s*"([\w-]+)"', path.read_text("utf-8"))}
    assert len(codes) > 10 and not unmentioned(codes)


def test_the_specs_example_messages_are_valid():
    examples = re.findall("^([→←]) (.*)$", SPEC, re.MULTILINE)
    kinds = [messages.parse(messages.REQUESTS if way == "→" else messages.ANSWERS, text).type for way, text in examples]
    assert set(kinds) == {"robot-hello", "robot-welcome", "report", "order"}


def test_the_guide_shows_the_example_and_every_state():
    example = (EXAMPLES / "my_robot.py").read_text()
    assert example.split("\n", 2)[2] in GUIDE and len(example.splitlines()) <= 20
    assert not unmentioned(get_args(messages.RobotState), GUIDE)


def test_an_agent_written_from_the_spec_learns_the_tutorial(stack):
    stack.start_monitor()
    stack.start_environment("--robots", 1, "--seed", 1)
    stack.status()
    with closing(zmq.Context.instance().socket(zmq.DEALER)) as link:
        link.linger, link.rcvtimeo = 0, 60_000
        link.connect(stack.environment)
        link.send_json({"type": "agent-hello", "identity": "spec", "number": 1, "version": 1})
        discount = link.recv_json()["discount"]
        rooms, q, acts, here, door, tried = [], {}, [], None, None, {}
        for number in range(2, 4000):
            link.send(struct.pack(f"<cBxxIQ16s{'Hh' * len(acts)}", b"A", 0, len(acts), number, b"spec", *sum(acts, ())))
            frame, acts = link.recv(), []
            _, _, count, answered, _ = struct.unpack_from("<cBxxIQQ", frame)
            assert answered == number
            if news := json.loads(frame[24 + 19 * count :] or "null"):
                names = iter(news["doors"])
                rooms += news["rooms"]
                for room, doors in zip(news["rooms"], news["door_counts"], strict=True):
                    q[room] = {next(names): 0 for _ in range(doors)}
            if count:
                reward, room, start, robot, ending = struct.unpack_from("<diiHB", frame, 24)
                if room != -1:
                    q[here][door] = reward + discount * max(q[rooms[room]].values())
                here = rooms[start if ending else room]
                door = min(q[here], key=lambda name: tried.get((here, name), 0))
                tried[here, door] = number
                acts = [(robot, list(q[here]).index(door))]
    assert same_q(q, TUTORIAL_Q, tolerance=0.01)
