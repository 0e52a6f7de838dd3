"""A microcontroller on a serial line. `docs/drivers.md` describes the lines that the two exchange.

Every line to the board repeats the move that stands, or none. So a line lost to noise costs nothing, and a board
that hears no more stops by itself.
"""

import asyncio
import json
import logging
import time
from typing import Any, Literal

import click
from pydantic import BaseModel, Field, ValidationError

from wayout_protocol.errors import WayoutError, import_extra
from wayout_robots.drivers.watching import News, Readiness
from wayout_robots.launch import client_options, drive
from wayout_robots.robot import Move, Place, Pose, Robot, Whereabouts

_PAUSE = 0.05  # seconds between an answer and the next line
_LONGEST_LINE = 4096
_START_UP = 10.0  # opening the port restarts many boards
log = logging.getLogger(__name__)


class _Answer(BaseModel):
    number: int
    boot: int
    clock: int
    move: str | None = None
    state: Literal["idle", "moving", "arrived", "shut", "stopped", "fault"]
    error: str | None = None
    room: str | None = Field(default=None, min_length=1)
    x: float | None = Field(default=None, ge=-1e9, le=1e9)
    y: float | None = Field(default=None, ge=-1e9, le=1e9)

    @property
    def whereabouts(self) -> Whereabouts:
        return self.room or (None if self.x is None or self.y is None else Pose(self.x, self.y))


class SerialRobot(Robot):
    def __init__(self, port: str, baud: int = 115_200, watchdog: float = 0.5) -> None:
        self._name, self._baud, self._watchdog = port, baud, watchdog
        self._patience = max(2.0, 2 * watchdog)
        self._answered, self._has_orders, self._readiness = News(), News(), Readiness(port)
        self._move: Move | None = None
        self._number, self._unfinished_line = 0, b""
        self._answer: _Answer | None = None
        self._heard = 0.0
        self._broken: str | None = None
        self._has_restarted = self._is_closing = False

    async def connect(self) -> None:
        serial = import_extra("serial", "serial")
        patience = {"timeout": self._watchdog / 4, "write_timeout": self._watchdog}
        try:
            self._port = serial.serial_for_url(self._name, self._baud, exclusive=True, **patience)
        except (OSError, ValueError) as error:
            raise WayoutError(f"cannot open {self._name}: {error}") from error
        self._conversation = asyncio.create_task(self._converse())
        began = time.monotonic()
        while not self._answer and time.monotonic() - began < _START_UP:
            await self._answered.wait(_PAUSE)
        if not self._answer:
            await self.close()
            raise WayoutError(f"nothing answers on {self._name}: is the firmware running, at {self._baud} baud?")

    async def move(self, move: Move) -> Whereabouts:
        self._move, began = move, time.monotonic()
        self._has_orders.announce()
        last_offer = self._number
        try:
            while True:
                await self._answered.wait(_PAUSE)
                if trouble := self._trouble():
                    raise WayoutError(trouble)
                assert self._answer
                if self._move:
                    last_offer = self._number
                if self._answer.move == move.id:
                    if self._answer.state != "moving":
                        return self._outcome(move, self._answer)
                elif not self._move and self._answer.number > last_offer + 1:
                    return self._answer.whereabouts or move.origin.room  # it never set out
                elif time.monotonic() - began > self._patience:
                    raise WayoutError("the board answers, but does not take the move")
        finally:
            await self.stop()

    async def stop(self) -> None:
        self._move = None
        self._has_orders.announce()

    async def locate(self) -> Whereabouts:
        return self._answer.whereabouts if self._answer and not self._trouble() else None

    async def available(self) -> bool:
        # One "no" after a restart makes the environment forget the robot's room.
        trouble, self._has_restarted = self._trouble(), False
        return self._readiness.unless(trouble)

    async def close(self) -> None:
        self._is_closing = True
        await self._conversation
        self._port.close()

    def _outcome(self, move: Move, answer: _Answer) -> Whereabouts:
        if answer.state == "fault":
            raise WayoutError(f"the board reports a fault: {answer.error!r}")
        if answer.state in ("arrived", "shut"):
            return answer.whereabouts or (move.target if answer.state == "arrived" else move.origin).room
        if self._move:
            raise WayoutError("the board's watchdog has stopped it: the line is too slow or too noisy")
        return answer.whereabouts

    def _trouble(self) -> str | None:
        if self._broken:
            return f"the line is broken: {self._broken}"
        if self._has_restarted:
            return "the board has restarted"
        return "the board has gone silent" if time.monotonic() - self._heard > self._patience else None

    async def _converse(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._is_closing  # so the last line written is a stop
            told = self._move
            try:
                received = await asyncio.to_thread(self._exchange, self._next_line())
            except Exception as error:  # pyserial lets termios.error through, which is no OSError
                self._broken = self._broken or str(error)
                self._port.close()
            else:
                *lines, rest = (self._unfinished_line + received).split(b"\n")
                self._unfinished_line = rest[-_LONGEST_LINE:]
                for line in lines:
                    self._take(line)
            self._answered.announce()
            if self._move is told:  # else new orders came during the exchange
                await self._has_orders.wait(min(_PAUSE, self._watchdog / 4))

    def _exchange(self, line: bytes) -> bytes:
        if not self._port.is_open:
            self._port.open()
        self._port.write(line)
        return bytes(self._port.read_until(b"\n", _LONGEST_LINE) + self._port.read(self._port.in_waiting))

    def _next_line(self) -> bytes:
        self._number += 1
        line: dict[str, Any] = {"number": self._number, "move": None}
        if self._move and self._answer and not self._trouble():
            move = self._move
            ends = {"from": _place(move.origin), "to": _place(move.target)}
            line["move"] = {"id": move.id, "door": move.door, "length": move.length, **ends}
            line |= {"boot": self._answer.boot, "clock": self._answer.clock, "watchdog": round(1000 * self._watchdog)}
        return json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"

    def _take(self, line: bytes) -> None:
        try:
            answer = _Answer.model_validate_json(line)
        except ValidationError:
            if line.strip():
                log.info("the board says %.200r", line.decode(errors="replace").strip())
            return
        self._has_restarted |= bool(self._answer and answer.boot != self._answer.boot)
        self._answer, self._heard, self._broken = answer, time.monotonic(), None


def _place(place: Place) -> dict[str, str | float]:
    return {"room": place.room, **({"x": place.pose.x, "y": place.pose.y} if place.pose else {})}


@click.command()
@click.argument("port")
@client_options
@click.option("--baud", type=click.IntRange(1), default=115_200, show_default=True)
@click.option(
    "--watchdog",
    type=click.FloatRange(0.1, 60),
    default=0.5,
    show_default=True,
    metavar="SECONDS",
    help="The board stops within this time of losing this program.",
)
def command(port: str, baud: int, watchdog: float, **options: Any) -> None:
    """A microcontroller on a serial PORT, such as /dev/ttyACM0 or COM3."""
    drive([SerialRobot(port, baud, watchdog)], **options)
