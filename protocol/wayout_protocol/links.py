"""The two ends of a ZeroMQ link. Every message is one frame, and nothing here waits without a time limit."""

import logging
import math
import os
import re
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import zmq

from wayout_protocol.errors import ProtocolError, WayoutError
from wayout_protocol.keys import OWN_ROLES, ROLES, AllowList, Holder, Role, ServerRole, read_key
from wayout_protocol.messages import Answer, Error, Request, read_answer
from wayout_protocol.waiting import Socket, Waiter, has_message

HEARTBEAT = 0.5  # the longest that a service leaves a request unanswered, in seconds
RESEND_AFTER = 2 * HEARTBEAT
_LONGEST_RESEND = 8.0
_SLOW_LINK = 1e6  # bytes a second
_DOMAIN = "wayout"
_LOCAL = re.compile(r"tcp://(localhost|127(\.\d{1,3}){3}|\[::1\]):(\d+|\*)|ipc://.+")
_QUEUED_PER_PEER = 32  # at the environment, where each peer has one question open; a flood waits in its sender
_MAIN_THREAD, _RECORDS_THREAD = 1, 2  # ZeroMQ's, as bits: no act waits while a record is encrypted and sent
_MORE, _NOBLOCK = int(zmq.SNDMORE), int(zmq.NOBLOCK)

T = TypeVar("T")
A = TypeVar("A", bound=Answer)
log = logging.getLogger(__name__)


class Stopped(Exception):
    """The process was told to stop while it waited for an answer."""


class Client:
    """The connecting end. `server` says whose public key to expect."""

    def __init__(
        self, address: str, server: ServerRole, key_file: str | Path | None = None, spins: bool = True
    ) -> None:
        self.address, self.server, self._spins = address, server, spins
        self.key = read_key(key_file) if key_file else None
        self._connect()

    def _connect(self) -> None:
        socket = _socket(_shared_context(os.getpid()), zmq.DEALER, self.address)
        socket.affinity = _RECORDS_THREAD if self.server == "monitor" else _MAIN_THREAD
        socket.sndhwm = 0  # senders bound their own windows
        try:
            if self.key:
                socket.curve_publickey = self.key.public.encode()
                socket.curve_secretkey = self.key.secret.encode()
                socket.curve_serverkey = self.key.servers[self.server].encode()
        except zmq.ZMQError as error:
            socket.close()
            raise WayoutError("the key file is damaged") from error
        try:
            socket.connect(self.address)
        except zmq.ZMQError as error:
            socket.close()
            raise WayoutError(f"{self.address!r} is not an address such as tcp://127.0.0.1:5555") from error
        self.socket, self._waiter = socket, Waiter(socket, self._spins)

    def reconnect(self) -> None:
        """Drop the connection, which may be dead without knowing it, and whatever is queued on it."""
        self.socket.close()
        self._connect()

    def close(self) -> None:
        self.socket.close()

    def send(self, data: bytes) -> None:
        try:  # noqa: SIM105 (suppress is slow)
            self.socket.send(data, _NOBLOCK, copy=len(data) < 1e6)
        except zmq.Again:  # a refused handshake leaves no pipe; like any loss, it is mended by sending again
            pass

    def receive(self, seconds: float) -> bytes | None:
        return self._waiter.receive(seconds)

    def exchange(
        self,
        request: bytes,
        read: Callable[[bytes], T | None],
        patience: float = math.inf,
        stop: Callable[[], bool] = bool,
    ) -> T:
        """Send until `read` finds the answer among what comes back. Servers answer a repeat from memory."""
        self.send(request)
        began = sent = time.monotonic()
        interval, missed = RESEND_AFTER, False
        while True:
            data = self.receive(0.1 if missed else HEARTBEAT + 0.1)
            if data is not None and (answer := read(data)) is not None:
                if missed:
                    log.info("the %s answers", self.server)
                return answer
            now = time.monotonic()
            if stop():
                raise Stopped
            if now - began > patience:
                raise WayoutError(self.absence)
            if now - sent > resend_interval(interval, len(request)):
                if not missed:
                    log.info("waiting for the %s at %s", self.server, self.address)
                self.reconnect()
                self.send(request)
                sent, interval, missed = now, interval * 1.5, True

    def ask(
        self, request: Request, expected: type[A], patience: float = math.inf, stop: Callable[[], bool] = bool
    ) -> A:
        def read(data: bytes) -> A | None:
            answer = read_answer(data, request.number) if data.lstrip()[:1] == b"{" else None
            return answer if isinstance(answer, expected) else None

        return self.exchange(request.encode(), read, patience, stop)

    @property
    def absence(self) -> str:
        cause = "does not accept this key" if self.key else "needs a key (--key)"
        return f"no {self.server} answers at {self.address}: it is not running there, or it {cause}"


def resend_interval(interval: float, size: int) -> float:
    return min(interval, _LONGEST_RESEND) + size / _SLOW_LINK


class Letter(NamedTuple):
    route: bytes  # where an answer goes
    data: bytes
    sender: Holder | None  # None on a link without keys

    def require(self, *roles: Role) -> None:
        if self.sender and self.sender.role not in roles:
            text = f"this needs the key of the {' or '.join(roles)}, not the {self.sender.role} {self.sender.name!r}"
            raise ProtocolError("forbidden", text)


class Server:
    """The binding end. Without a key it binds to loopback only."""

    def __init__(
        self, address: str, role: Role, max_message: int, key_file: str | Path | None = None, spins: bool = True
    ) -> None:
        self._role, self._max_message = role, max_message
        self._allowed: AllowList | None = None
        self._last_complaint = -math.inf
        self._context: zmq.Context[Socket] = zmq.Context() if key_file else _shared_context(os.getpid())
        self._owns_context = bool(key_file)
        self.socket = _socket(self._context, zmq.ROUTER, address)
        self._waiter = Waiter(self.socket, spins)
        self.socket.affinity = _MAIN_THREAD
        self.socket.maxmsgsize = 2 * max_message  # past this libzmq hangs up without a word
        self.socket.backlog = 1024
        # With a domain libzmq refuses its oldest framing, which any web page can forge in a request to loopback.
        self.socket.zap_domain = _DOMAIN.encode()
        if role == "environment":
            self.socket.rcvhwm = _QUEUED_PER_PEER
        self._stop_guard: Callable[[], None] = lambda: None
        try:
            if key_file:
                self._guard(Path(key_file), role)
            self.address = self.listen(address)
        except WayoutError:
            self.close()
            raise

    def listen(self, address: str) -> str:
        """Returns the address with its port filled in."""
        if self._allowed is None and not is_local(address):
            raise WayoutError(
                f"{address} is not a loopback address such as tcp://127.0.0.1:5555. "
                "To let other hosts in, make keys with `wayout keys init` and give --key"
            )
        try:
            self.socket.bind(address.replace("//localhost:", "//127.0.0.1:"))
        except zmq.ZMQError as error:
            cause = os.strerror(error.errno or 0)
            raise WayoutError(f"the {self._role} cannot listen on {address}: {cause}") from error
        return self.socket.get_string(zmq.LAST_ENDPOINT)

    def _guard(self, key_file: Path, role: Role) -> None:
        from zmq.auth.thread import ThreadAuthenticator

        key = read_key(key_file)
        if key.role != role:
            raise WayoutError(f"{key_file} is the key of the {key.role}; the {role} needs {role}.key")
        self._allowed = AllowList(key_file.parent, OWN_ROLES if role == "monitor" else ROLES)
        logging.getLogger("zmq.auth").setLevel(logging.ERROR)
        guard = ThreadAuthenticator(self._context)
        guard.start()
        guard.configure_curve_callback(_DOMAIN, self._allowed)
        self._stop_guard = guard.stop
        try:
            self.socket.curve_secretkey = key.secret.encode()
        except zmq.ZMQError as error:
            raise WayoutError("the key file is damaged") from error
        self.socket.curve_server = True

    def close(self) -> None:
        self.socket.close(linger=200)  # lets a last answer leave
        self._stop_guard()
        if self._owns_context:
            self._context.term()

    def has_mail(self) -> bool:
        return has_message(self.socket)

    def receive(self, seconds: float = 0.0, other: Socket | None = None) -> Letter | None:
        """The next message, unless `other` gets one first. One that no handler should see is refused here."""
        route = self._waiter.receive(seconds, other)
        if route is None:
            return None
        socket = self.socket
        frame = socket.recv(copy=False)
        sender = self._allowed.holder(str(frame.get("User-Id"))) if self._allowed else None
        if frame.more:
            while socket.recv(copy=False).more:
                pass
            self.refuse(route, ProtocolError("malformed", "a message is one frame: use a DEALER socket"))
        elif self._allowed and not sender:
            self.refuse(route, ProtocolError("forbidden", "this key has been revoked"))
        elif len(frame) > self._max_message:
            self.refuse(route, too_large(len(frame), self._max_message))
        else:
            return Letter(route, frame.bytes, sender)
        return None

    def send(self, route: bytes, data: bytes) -> None:
        """Never blocks: what a peer cannot take is dropped, and it will ask again."""
        self.socket.send(route, _MORE)
        self.socket.send(data)

    def refuse(self, route: bytes, error: WayoutError, number: int = 0) -> None:
        code = error.code if isinstance(error, ProtocolError) else "refused"
        text = str(error)[:1000].encode(errors="replace").decode()  # it may quote the message
        if code != "unknown-identity" and time.monotonic() - self._last_complaint > 1:  # a flood fills no log
            self._last_complaint = time.monotonic()
            log.info("refused a message (%s): %r", code, text)
        self.send(route, Error(number=number if number < 2**63 else 0, code=code, text=text).encode())


def too_large(size: int, limit: int) -> ProtocolError:
    return ProtocolError("too-large", f"a message of {size:,} bytes is past the limit of {limit:,}")


def is_local(address: str) -> bool:
    return bool(_LOCAL.fullmatch(address))


@cache
def _shared_context(pid: int) -> "zmq.Context[Socket]":
    """One for each process, since a context does not outlast a fork."""
    return zmq.Context(io_threads=2)


def _socket(context: "zmq.Context[Socket]", kind: int, address: str) -> Socket:
    socket = context.socket(kind)
    socket.ipv6 = "[" in address
    socket.linger = 0
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = 30
    return socket
