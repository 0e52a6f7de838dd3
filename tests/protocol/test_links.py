"""The links and the outbox, against a server that the test speaks for."""

import itertools
from contextlib import closing

import pytest

from wayout_protocol import frames, outbox
from wayout_protocol.errors import ProtocolError, WayoutError
from wayout_protocol.links import Client, Server
from wayout_protocol.messages import Ack, AskStatus, Ok
from wayout_protocol.outbox import Outbox


@pytest.fixture
def server():
    with closing(Server("tcp://127.0.0.1:*", "monitor", 1_000_000)) as listening:
        yield listening


@pytest.fixture
def client(server):
    with closing(Client(server.address, "monitor")) as connected:
        yield connected


def next_letter(server):
    assert server.socket.poll(60_000)
    return server.receive()


def test_a_late_answer_is_not_taken_for_the_next_one(server, client):
    client.send(b"an earlier request")
    route = next_letter(server).route
    for number, text in ((1, "late"), (2, "wanted")):
        server.send(route, Ok(number=number, text=text).encode())
    assert client.socket.poll(60_000)
    assert client.ask(AskStatus(identity="me", version=1, number=2), Ok, 60).text == "wanted"


def test_an_error_that_quotes_broken_text_can_still_be_sent(server, client):
    client.send(b"")
    server.refuse(next_letter(server).route, ProtocolError("malformed", "no kind \ud800" + "x" * 10_000))
    answer = client.receive(60)
    assert b"no kind ?" in answer
    assert len(answer) < 2000


def test_records_are_sent_again_in_order_until_they_are_acknowledged(server, client):
    records = Outbox(client, "me")
    for moves in (1, 2, 3):
        records.put("moves", {"moves": moves})
    route = [next_letter(server).route for _ in range(3)][-1]
    server.send(route, Ack(number=1).encode())
    while not server.has_mail():
        records.pump(0.05)
    again = [next_letter(server) for _ in range(2)]
    assert [frames.decode_record(letter.data).number for letter in again] == [2, 3]
    assert (records.recorded_moves, len(records)) == (1, 2)


def test_the_window_is_bounded_in_time_and_in_size(client, monkeypatch):
    records = Outbox(client, "me")
    records.put("event", {})
    assert not records.is_full(now=0)
    assert records.is_full(now=outbox.time.monotonic() + outbox.WINDOW_SECONDS + 0.01)
    monkeypatch.setattr(outbox, "WINDOW_BYTES", 10)
    assert records.is_full(now=0)


def test_draining_gives_up_only_in_a_hurry(client):
    records, asked = Outbox(client, "me"), itertools.count()
    records.put("event", {})
    with pytest.raises(WayoutError, match="not on disk"):
        records.drain(0, in_a_hurry=lambda: next(asked) >= 3)
    assert next(asked) >= 4


@pytest.mark.parametrize("spins", [True, False])
def test_a_server_hears_on_a_second_address_and_wakes_for_another_socket(server, client, spins):
    with closing(Server("tcp://127.0.0.1:*", "environment", 1000, spins=spins)) as listening:
        with pytest.raises(WayoutError, match="not a loopback address"):
            listening.listen("tcp://0.0.0.0:*")
        with closing(Client(listening.listen("tcp://127.0.0.1:*"), "environment", spins=spins)) as second:
            for number in range(50):
                second.send(b"%d" % number)
                listening.send(*listening.receive(60)[:2])
                assert second.receive(60) == b"%d" % number
            assert listening.receive(0.01) is None
            client.send(b"for the other")
            assert listening.receive(600, server.socket) is None
