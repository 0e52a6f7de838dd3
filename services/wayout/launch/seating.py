"""The agent and the environment take turns, so they are quickest on one core.

No core then has to be woken for a message, what one wrote is in the cache for the other, and the rest are free.
"""

import os
import secrets
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

IS_POSSIBLE = sys.platform == "linux"
_LOOK_EVERY = 0.25  # seconds
_FAIR_SHARE = 0.8  # of a core; with less, something else is using it too
_LINK_THREAD = "ZMQbg/IO/0"  # the second of ZeroMQ's threads carries the records, which nobody waits for


def private_address() -> str:
    """A Unix socket with no file, which a killed run would leave behind."""
    return f"ipc://@wayout-{secrets.token_hex(8)}"


class SharedCore:
    def __init__(self, pids: Sequence[int]) -> None:
        self._pids = pids
        self._core: int | None = None
        self._looked, self._used = -_LOOK_EVERY, 0.0

    def keep(self) -> None:
        """Seat the processes together, and move them whenever their core is taken."""
        now = time.monotonic()
        if now - self._looked >= _LOOK_EVERY:
            with suppress(OSError, psutil.Error):  # one has ended, or this system does not allow it
                self._seat(now - self._looked)
            self._looked = now

    def _seat(self, seconds: float) -> None:
        threads = [thread for pid in self._pids for thread in psutil.Process(pid).threads()]
        in_turn = [each for each in threads if each.id in self._pids or psutil.Process(each.id).name() == _LINK_THREAD]
        used = sum(thread.user_time + thread.system_time for thread in in_turn)
        if self._core is None or used - self._used < _FAIR_SHARE * seconds:
            # The caller has just been woken, and so been put on an idle core if there is one.
            self._core = psutil.Process(threading.get_native_id()).cpu_num()
        self._used = used
        for thread in threads:  # a new one starts out confined like the one that made it
            os.sched_setaffinity(thread.id, {self._core} if thread in in_turn else os.sched_getaffinity(0))
        for thread in in_turn:
            if thread.id not in self._pids:  # ZeroMQ's: it saves two switches a move by waiting until the sender sleeps
                os.sched_setscheduler(thread.id, os.SCHED_BATCH, os.sched_param(0))
