"""Waiting for the next message on a ZeroMQ socket."""

import math
import os
import time
from collections.abc import Callable

import zmq

_SPIN = 0.0005  # seconds
_MOST_CAUTION = 4096
_EVENTS, _POLLIN = zmq.EVENTS, int(zmq.POLLIN)
_yield_core: Callable[[], object] = getattr(os, "sched_yield", lambda: time.sleep(0))

Socket = zmq.Socket[bytes]


class Waiter:
    """Waking a sleeping core costs more than a message, so brisk traffic is spun for.

    `spins` must be false where the peer shares this process's core, which spinning would keep from it.
    """

    def __init__(self, socket: Socket, spins: bool = True) -> None:
        self._socket, self._spins = socket, spins
        self._calm = self._caution = 1  # waits to go without spinning: now, and after the next spin in vain
        self._timeout = -1

    def receive(self, seconds: float, other: Socket | None = None) -> bytes | None:
        """The next frame. None if none comes in time, or if `other` gets one first."""
        if not self._spins or seconds <= _SPIN:
            return self._sleep(seconds, other)
        began = time.perf_counter()
        if not self._calm and self._spin(began + _SPIN):
            return self._socket.recv()
        frame = self._sleep(seconds, other)
        if frame is not None and self._calm and time.perf_counter() - began < _SPIN:
            self._calm -= 1
        return frame

    def _spin(self, until: float) -> bool:
        _yield_core()  # to ZeroMQ's own thread, which has yet to send what this one is waiting for an answer to
        while not has_message(self._socket) and time.perf_counter() < until:
            _yield_core()
        if time.perf_counter() < until:
            self._caution = self._caution * 3 // 4
            return True
        # The peer is slow, or another program took the core that was yielded, and kept it.
        self._calm, self._caution = self._caution, min(2 * self._caution + 1, _MOST_CAUTION)
        return False

    def _sleep(self, seconds: float, other: Socket | None) -> bytes | None:
        socket, timeout = self._socket, math.ceil(seconds * 1000) if seconds > 0 else 0
        if other is not None:
            ready = zmq.zmq_poll([(socket, _POLLIN), (other, _POLLIN)], timeout)
            return socket.recv() if ready and ready[0][0] is socket else None
        if timeout != self._timeout:  # a plain receive makes half the system calls of a poll and a receive
            socket.rcvtimeo = self._timeout = timeout
        try:
            return socket.recv()
        except zmq.Again:
            return None


def has_message(socket: Socket) -> bool:
    return bool(socket.get(_EVENTS) & _POLLIN)  # type: ignore[operator]
