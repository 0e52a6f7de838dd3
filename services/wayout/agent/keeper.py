"""Saves Q and sends snapshots to the monitor. A thread does the slow part, so that the robots walk on."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np

from wayout.agent import saved
from wayout.agent.agent import Agent
from wayout.agent.learners import DEFAULT
from wayout_protocol import columns
from wayout_protocol.columns import Columns
from wayout_protocol.errors import WayoutError
from wayout_protocol.outbox import Outbox

_SAVE_EVERY = 1.0  # seconds
_MOST_UNSAVED = 1.9  # seconds of learning; past this the robots wait for the disk
_MOVES_PER_DOOR = 128  # between the snapshots of a long run, so that they cost a fraction of a byte a move
_SHORTEST_GAP = 0.25  # seconds between those snapshots: each costs two waits for the disk
_SLOW = 1_000  # moves a second: below this someone may be watching, and snapshots also go by the clock
log = logging.getLogger(__name__)


class Keeper:
    """A snapshot and the saved Q are the same bytes."""

    def __init__(self, agent: Agent, path: Path, fingerprint: str, outbox: Outbox) -> None:
        self._agent, self._path, self._fingerprint, self._outbox = agent, path, fingerprint, outbox
        self.trouble: str | None = None
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[bytes] | None = None
        self._job_is_snapshot_of: int | None = None
        self._saved, self._saved_at = (-1, False), -math.inf  # each with `_progress` at the time
        self._shot, self._shot_at = (-1, False), time.monotonic()
        self._walks_on = agent.settings.walks_on
        self._settling_is_shot = self._settling_is_recorded = False
        self._seen, self._seen_at = 0, time.monotonic()
        self._copied_until = self._on_disk_until = time.monotonic()  # all that was learned by then

    def keep_up(self, move: int, now: float) -> None:
        """`move` is the number of the last move that the agent has learned from."""
        self._outbox.pump()
        if self._job and not self._job.done():
            return
        self._collect()
        self._settling_is_recorded |= self._settling_is_shot and not len(self._outbox)
        shoot = self._snapshot_is_due(now) and not self._outbox.is_full(now)
        unsaved = self.trouble or self._saved != self._progress()
        if shoot or (unsaved and now - self._saved_at >= _SAVE_EVERY):
            self._begin(move, shoot)
        elif not unsaved:
            self._copied_until = now

    def has_recorded_settling(self) -> bool:
        """Ask after every step. A run that walks on doubts again and again, and records only its first settling."""
        if not (self._agent.settled or self._walks_on):
            self._settling_is_shot = self._settling_is_recorded = False
        return self._settling_is_recorded

    def holds_up(self, now: float) -> bool:
        """Whether walking must wait for the disk. If so, this has waited a little."""
        if self.trouble:
            time.sleep(0.1)
            return True
        if self._job and now - self._on_disk_until > _MOST_UNSAVED:
            return bool(wait([self._job], 0.1).not_done)
        return False

    def finish(self, move: int, patience: float, in_a_hurry: Callable[[], bool] = lambda: True) -> None:
        self._collect()
        self._agent.learner.catch_up()
        if self.trouble or self._shot != self._progress() or not (self._agent.settled and self._settling_is_shot):
            self._begin(move, shoot=True)
            self._collect()
        self._thread.shutdown()
        self._outbox.drain(patience, in_a_hurry)
        if self.trouble:
            raise WayoutError(self.trouble)

    def _progress(self) -> tuple[int, bool]:
        return self._agent.walked, self._agent.settled and not self._walks_on

    def _snapshot_is_due(self, now: float) -> bool:
        walked, shot = self._agent.walked, self._shot[0]
        doors, since, waited = self._agent.memory.doors, walked - shot, now - self._shot_at
        if walked != self._seen:
            self._seen, self._seen_at = walked, now
        if self._agent.settled and not self._settling_is_shot:
            return True
        if since > 0 and now - self._seen_at > 1 + doors / 100_000:  # the robots have stopped
            return True
        if waited > 1 and doors / 16 <= since < _SLOW * waited and since > 0:
            return True
        return since > shot or (since > _MOVES_PER_DOOR * doors + 20_000 and waited > _SHORTEST_GAP)

    def _begin(self, move: int, shoot: bool) -> None:
        agent = self._agent
        facts = {
            "move": move,
            "settled": agent.settled,
            "fingerprint": self._fingerprint,
            "learner": agent.settings.learner or DEFAULT,
            "discount": agent.discount,
        }
        self._saved, self._saved_at = self._progress(), time.monotonic()
        self._on_disk_until, self._copied_until = self._copied_until, self._saved_at
        if shoot:
            self._shot, self._shot_at = self._saved, self._saved_at
            self._settling_is_shot |= agent.settled
        self._job_is_snapshot_of = move if shoot else None
        self._job = self._thread.submit(self._write, agent.memory.to_columns() | {"q": agent.learner.q()}, facts)

    def _write(self, arrays: Columns, facts: dict[str, Any]) -> bytes:
        data = columns.compress(arrays, facts)
        try:
            saved.save(self._path, data)
            trouble = None
        except OSError as error:
            trouble = f"cannot save {self._path}: {error.strerror}"
        if trouble != self.trouble:
            log.warning("%s", f"{trouble}; walking waits until it can" if trouble else "Q is being saved again")
        self.trouble = trouble
        return data

    def _collect(self) -> None:
        if self._job:
            data, self._job = self._job.result(), None
            if self._job_is_snapshot_of is not None:
                self._outbox.put("snapshot", {"move": self._job_is_snapshot_of}, {"data": np.frombuffer(data, "u1")})
