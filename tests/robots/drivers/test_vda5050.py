"""The VDA 5050 driver, through mosquitto, against the vehicle of vda5050-sdk."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import threading
from contextlib import suppress

import jsonschema
import pytest
import yaml

from tests.processes import SHARED, free_address, refusal, until
from tests.robots.drivers import trials
from tests.robots.drivers.trials import FLAT, LEASE, PEERS, needs_peer
from wayout_protocol.errors import WayoutError
from wayout_robots import Move, Place, Pose
from wayout_robots.drivers.vda5050 import Vda5050Robot
from wayout_robots.drivers.vda5050_link import Broker, VehicleLink

mqtt = pytest.importorskip("paho.mqtt.client", reason="needs the extra `vda5050`")
needs_vehicle = needs_peer("WAYOUT_TEST_MOSQUITTO", "WAYOUT_TEST_VDA5050_PYTHON")
SCHEMAS = SHARED / "vda5050" / "2.1.0"
TOPIC, PASSWORD, NEVER = "uagv/v2/acme/7", "pässword #1", 1000
BEDROOM = Place("bedroom", Pose(1.5, 4.5, "ground"), "n-bedroom")
STUDY = Place("study", Pose(4.5, 4.5, "ground"), "n-study")


def free_port():
    return int(free_address().rpartition(":")[2])


class Mosquitto:
    """Wants a password on every port, TLS on `tls_port`, and also a client's certificate on `mutual_port`."""

    def __init__(self, folder):
        self.port, self.tls_port, self.mutual_port = free_port(), free_port(), free_port()
        self.certificate, self.key, users = folder / "certificate.pem", folder / "key.pem", folder / "users"
        subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", self.key]
        subprocess.run(["openssl", "req", "-x509", *key, *subject, "-out", self.certificate], check=True)
        users.write_text(f"wayout:{PASSWORD}\nvehicle:vehicle's\n", encoding="utf-8")
        subprocess.run(["mosquitto_passwd", "-U", users], check=True)
        tls = f"certfile {self.certificate}\nkeyfile {self.key}\ncafile {self.certificate}"
        (folder / "mosquitto.conf").write_text(
            f"user root\nset_tcp_nodelay true\npassword_file {users}\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\n{tls}\n"
            f"listener {self.mutual_port} 127.0.0.1\n{tls}\nrequire_certificate true\n"
        )
        self.process = subprocess.Popen([os.environ["WAYOUT_TEST_MOSQUITTO"], "-c", folder / "mosquitto.conf"])
        self.sent = []  # to the vehicle: (subtopic, message)

    def listen(self):
        def is_up():
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.mutual_port)):
                return True

        until(is_up)
        subscribed = threading.Event()
        self.listener = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.username_pw_set("wayout", PASSWORD)
        client.on_connect = lambda *_: client.subscribe([(f"{TOPIC}/order", 0), (f"{TOPIC}/instantActions", 0)])
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, got: self.sent.append((got.topic.split("/")[-1], json.loads(got.payload)))
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        assert subscribed.wait(60)

    def login(self):
        return Broker(f"mqtt://127.0.0.1:{self.port}", "wayout", PASSWORD)


@pytest.fixture
def broker(tmp_path):
    """Also holds every message of every test to the official schemas, where they are at hand."""
    mosquitto = Mosquitto(tmp_path)
    try:
        mosquitto.listen()
        yield mosquitto
        mosquitto.listener.disconnect()
        mosquitto.listener.loop_stop()
    finally:
        mosquitto.process.kill()
        mosquitto.process.wait()
    if SCHEMAS.is_dir():
        check_schemas(mosquitto.sent)


def check_schemas(sent):
    schemas = {name: json.loads((SCHEMAS / f"{name}.schema").read_bytes()) for name in ("order", "instantActions")}
    validators = {name: jsonschema.Draft202012Validator(schema) for name, schema in schemas.items()}
    for subtopic, message in sent:
        validators[subtopic].validate(message)
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d\dZ", message["timestamp"])


@pytest.fixture
def layout(tmp_path):
    """The flat as a LIF file, whose ids differ from the rooms' names."""
    flat = yaml.safe_load(FLAT.read_bytes())
    nodes = [
        {"nodeId": f"n-{room['name']}", "nodeName": room["name"], "mapId": "ground", "nodePosition": {"x": x, "y": y}}
        for room in flat["rooms"]
        for x, y in [room["position"]]
    ]
    edges = [
        {"edgeId": f"e-{start}-{end}", "startNodeId": f"n-{start}", "endNodeId": f"n-{end}"}
        for door in flat["doors"]
        for start, end in (door, door[::-1])
    ]
    file = tmp_path / "flat.lif.json"
    file.write_text(json.dumps({"metaInformation": {}, "layouts": [{"layoutId": "1", "nodes": nodes, "edges": edges}]}))
    return file


def start_vehicle(peer, broker, seconds):
    python = os.environ["WAYOUT_TEST_VDA5050_PYTHON"]
    peer.start(python, PEERS / "vehicle.py", peer.diary, broker.port, seconds, stdin=subprocess.PIPE, bufsize=0)


def start_all(stack, peer, broker, layout, seconds):
    start_vehicle(peer, broker, seconds)
    trials.start_services(stack, layout, "--goal", "porch")
    tls = ("--broker", f"mqtts://127.0.0.1:{broker.tls_port}", "--ca-file", broker.certificate, "--user", "wayout")
    stack.start_robot("robot", "vda5050", "acme/7", *tls, *LEASE, env=os.environ | {"WAYOUT_PASSWORD": PASSWORD})


@pytest.fixture
async def robot(broker, peer):
    start_vehicle(peer, broker, NEVER)
    connected = Vda5050Robot(VehicleLink(broker.login(), "acme/7"), silence=4)
    await connected.connect()
    yield connected
    await connected.close()


async def set_out(robot, peer):
    moving = asyncio.create_task(robot.move(Move("m1", "study", BEDROOM, STUDY, 60)))
    await asyncio.to_thread(peer.wait_for, "driving")
    return moving


@needs_vehicle
def test_learns_the_best_routes_over_tls(stack, peer, broker, layout):
    start_vehicle(peer, broker, 0.01)
    (stack.folder / "secret.txt").write_text(PASSWORD, encoding="utf-8")
    reader = trials.reader_of_the_flat(stack)
    reader.variables["WAYOUT_CA_FILE"] = str(broker.certificate)
    reader.stand_ins |= {"plant.lif.json": layout, "--goal dock": "--goal porch", "acme/0017": "acme/7"}
    reader.stand_ins["broker.example"] = f"127.0.0.1:{broker.tls_port}"
    reader.follow("docs/drivers.md", "vda5050")
    trials.check_learns_the_flat(stack)
    edges = {message["edges"][0]["edgeId"] for subtopic, message in broker.sent if subtopic == "order"}
    assert edges == {edge["edgeId"] for edge in json.loads(layout.read_bytes())["layouts"][0]["edges"]}
    assert "failed" not in stack.log("robot")


@needs_vehicle
@pytest.mark.skipif(not SCHEMAS.is_dir(), reason="the official schemas in ../shared/vda5050 are not here")
async def test_every_kind_of_message_is_valid_under_the_official_schemas(robot, peer, broker):
    moving = await set_out(robot, peer)
    await robot.stop()
    assert await moving == "bedroom"  # though it stands nearer to the study

    def kinds():
        return {message["actions"][0]["actionType"] if "actions" in message else name for name, message in broker.sent}

    until(lambda: kinds() == {"order", "stateRequest", "cancelOrder"})
    check_schemas(broker.sent)


@needs_vehicle
def test_stops_when_told_and_when_the_environment_is_lost(stack, peer, broker, layout):
    start_all(stack, peer, broker, layout, NEVER)
    trials.check_stop_and_lost_link(stack, peer)


@needs_vehicle
def test_the_broker_stops_the_vehicle_of_a_killed_driver_and_the_next_driver_carries_on(stack, peer, broker, layout):
    start_all(stack, peer, broker, layout, NEVER)
    peer.wait_for("driving")
    stack.kill("robot")
    peer.wait_for("halted")
    stack.spawn("robot", env=os.environ | {"WAYOUT_PASSWORD": PASSWORD})
    peer.wait_for("driving", 2)
    assert (peer.count("halted"), stack.status().moves) == (1, 0)


@needs_vehicle
def test_a_dead_vehicle_is_not_the_doors_fault(stack, peer, broker, layout):
    start_all(stack, peer, broker, layout, NEVER)
    peer.wait_for("driving")
    peer.kill()
    trials.check_fault_spares_the_door(stack, "the vehicle is offline")


@needs_vehicle
@pytest.mark.parametrize(
    ("button", "cause"),
    [("estop", "emergency stop"), ("manual", "MANUAL"), ("fatal", "motorFault"), ("forget", "dropped the order")],
)
async def test_trouble_of_the_vehicles_own_is_a_fault(robot, peer, button, cause):
    moving = await set_out(robot, peer)
    peer.process.stdin.write(f"{button}\n".encode())
    with pytest.raises(WayoutError, match=cause):
        await moving
    assert await robot.available() == (button == "forget")


@needs_vehicle
async def test_a_hung_vehicle_is_a_fault_and_finds_its_order_cancelled(robot, peer):
    moving = await set_out(robot, peer)
    peer.process.send_signal(signal.SIGSTOP)
    with pytest.raises(WayoutError, match="silent"):
        await moving
    peer.process.send_signal(signal.SIGCONT)
    await asyncio.to_thread(peer.wait_for, "halted")


@needs_vehicle
async def test_a_lost_broker_is_a_fault(robot, peer, broker):
    moving = await set_out(robot, peer)
    broker.process.kill()
    with pytest.raises(WayoutError, match="broker is lost"):
        await moving
    assert not await robot.available()


@needs_vehicle
async def test_an_order_left_over_from_before_is_cancelled(robot, peer, broker):
    moving = await set_out(robot, peer)
    await robot.stop()
    await moving
    order = until(lambda: next((message for subtopic, message in broker.sent if subtopic == "order"), None))
    broker.listener.publish(f"{TOPIC}/order", json.dumps(order | {"orderId": "wayout-delayed"}))
    halting = asyncio.create_task(asyncio.to_thread(peer.wait_for, "halted", 2))
    while not halting.done():
        await robot.available()  # as the client loop does
        await asyncio.wait([halting], timeout=0.25)
    await halting


@needs_vehicle
async def test_a_vehicle_is_not_sent_from_a_node_that_it_is_not_on(robot, peer):
    with pytest.raises(WayoutError, match="at the node 'n-bedroom', not 'n-study'"):
        await robot.move(Move("m1", "bedroom", STUDY, BEDROOM, 60))
    assert peer.count("driving") == 0


@needs_vehicle
async def test_a_rejected_order_is_a_fault(broker, peer):
    start_vehicle(peer, broker, 0)
    robot = Vda5050Robot(VehicleLink(broker.login(), "acme/7"), silence=60)
    await robot.connect()
    assert await robot.move(Move("m1", "study", BEDROOM, STUDY, 60)) == "study"
    on_another_map = Place("study", Pose(4.5, 4.5, "roof"), "n-study")
    with pytest.raises(WayoutError, match=r"does not take the order.*not trivially reachable"):
        await robot.move(Move("m2", "bedroom", on_another_map, BEDROOM, 60))
    await robot.close()


@needs_vehicle
async def test_shows_its_certificate_to_a_broker_that_wants_one(broker, peer):
    start_vehicle(peer, broker, NEVER)
    files = {"ca_file": broker.certificate, "certificate": broker.certificate, "private_key": broker.key}
    login = Broker(f"mqtts://127.0.0.1:{broker.mutual_port}", "wayout", PASSWORD, **files)
    robot = Vda5050Robot(VehicleLink(login, "acme/7"), silence=60)
    await robot.connect()
    assert await robot.locate() == "n-bedroom"
    await robot.close()


@needs_vehicle
def test_a_broker_that_cannot_be_used_is_named_with_the_cause(broker, tmp_path):
    def refused(url, *options):
        return refusal("robot", "vda5050", "acme/7", "--broker", url, "--user", "wayout", *options)

    (tmp_path / "wrong").write_text("guess\n")
    (tmp_path / "right").write_text(f"{PASSWORD}\r\n", encoding="utf-8")
    plain, secure = f"mqtt://127.0.0.1:{broker.port}", f"mqtts://127.0.0.1:{broker.tls_port}"
    assert "Not authorized" in refused(plain, "--password-file", "wrong")
    assert "certificate verify failed" in refused(secure, "--password-file", "right")
    assert "does it want TLS" in refused(f"mqtt://127.0.0.1:{broker.tls_port}")
    assert "cannot connect to the broker" in refused(f"mqtt://127.0.0.1:{free_port()}")
    nobody = ("--environment", free_address(), "--wait", 0, "--silence", 2)
    assert "cannot connect to the broker" not in refused(plain, "--password-file", "right", *nobody)


@pytest.mark.parametrize(
    ("broker_given", "vehicle", "complaint"),
    [
        (Broker("mqtt://me:secret@127.0.0.1"), "acme/7", "^leave the user and password out[^@]*$"),
        (Broker("127.0.0.1:1883"), "acme/7", "mqtt://HOST"),
        (Broker("mqtt://127.0.0.1:port"), "acme/7", "mqtt://HOST"),
        (Broker("mqtt://127.0.0.1", ca_file="ca.pem"), "acme/7", "mqtts://"),
        (Broker("mqtts://127.0.0.1", ca_file=__file__), "acme/7", "PEM"),
        (Broker("mqtt://127.0.0.1", password="secret"), "acme/7", "--user"),
        (Broker("mqtt://127.0.0.1"), "acme", "MANUFACTURER/SERIAL"),
        (Broker("mqtt://127.0.0.1"), "acme/+", "one vehicle"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent(broker_given, vehicle, complaint):
    with pytest.raises(WayoutError, match=complaint):
        VehicleLink(broker_given, vehicle)
