"""The viewer's listening socket and its thread."""

import asyncio
import os
import socket
import sys
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn, Self

from aiohttp import web

from wayout.viewer.guard import guard
from wayout.viewer.pages import routes
from wayout.viewer.shelf import Shelf
from wayout_protocol.errors import WayoutError

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_NICENESS = 10


class Viewer:
    """Serves for as long as its `with` block lasts. It is only a thread, so it cannot outlive its process."""

    def __init__(self, shelf: Shelf, host: str = "127.0.0.1", port: int = 0, names: Iterable[str] = ()) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
            raise WayoutError(f"cannot serve on {host}, port {port}: {error}. Give another --port or --host") from None
        reached = _EVERYWHERE.get(host, host)
        self.url = f"http://{f'[{reached}]' if ':' in reached else reached}:{self._socket.getsockname()[1]}/"
        app = web.Application(middlewares=[guard([host, *names])])
        app.add_routes(routes(shelf))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(initializer=_give_way))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.SockSite(self._runner, self._socket).start())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def serve_until_interrupted(self) -> NoReturn:
        while True:
            time.sleep(3600)  # the one wait that Ctrl-C breaks on Windows too


def _give_way() -> None:
    """Reading must not slow the run. Only Linux can lower one thread; elsewhere a browser we open would inherit it."""
    if sys.platform == "linux":
        with suppress(OSError):  # an initializer's error would break the pool
            os.nice(_NICENESS)
