"""The binary frames: `act` and `observe` on the hot path, and `record` to the monitor."""

import struct
from typing import Any, NamedTuple

import numpy as np

from wayout_protocol import columns
from wayout_protocol.columns import Array, Columns
from wayout_protocol.errors import ProtocolError
from wayout_protocol.limits import MAX_ROBOTS
from wayout_protocol.messages import read_answer

ACT, OBSERVE, RECORD = b"A", b"O", b"R"  # a frame's first byte; a JSON message starts otherwise

REST, END_EPISODE = -1, -2  # acts that are no door
NOWHERE = -1  # in place of a room

# How an episode ended. Only GOAL and STRANDED are terminal: after the others, the next room's value counts.
ONGOING, GOAL, ABSORBED, STRANDED, CUT_OFF, INTERRUPTED = range(6)
ENDING_NAMES = ("ongoing", "goal", "goal", "stranded", "cut off", "interrupted")

FINISHED = 1  # an act's flag: the agent has nothing left to learn from what it has seen
UNRECORDED = 2  # ... but the monitor does not yet have a snapshot that says so
SETTLED, WALK_ON, PAUSED = 1, 2, 4  # an observation's flags

_ACT = struct.Struct("<cBxxIQ16s")
_OBSERVE = struct.Struct("<cBxxIQQ")
_RECORD = struct.Struct("<c7xQ16s")
_U16, _I16, _I32, _F64, _U8 = map(np.dtype, ("<u2", "<i2", "<i4", "<f8", "u1"))

MOVE_COLUMNS = {
    "robot": "<u2",
    "door": "<i4",
    "batch_size": "<i4",
    "batch_ms": "<i8",
    "surprise_move": "<i8",
    "surprise_room": "<i4",
    "surprise_reward": "<f8",
}
EPISODE_COLUMNS = {
    "episode": "<i8",
    "walker": "<u2",
    "start": "<i4",
    "earlier": "<i4",
    "steps": "<i4",
    "reward": "<f8",
    "ending": "|u1",
}


class Acts(NamedTuple):
    robot: Array  # uint16
    door: Array  # int16: a position among the room's doors, REST or END_EPISODE


NO_ACTS = Acts(np.zeros(0, _U16), np.zeros(0, _I16))


class Observations(NamedTuple):
    reward: Array  # float64
    room: Array  # int32: where the move ended, or NOWHERE if there was no move
    start: Array  # int32: where the next episode starts, once this one has ended; NOWHERE if the robot left
    robot: Array  # uint16
    ending: Array  # uint8


NO_OBSERVATIONS = Observations(*(np.zeros(0, dtype) for dtype in (_F64, _I32, _I32, _U16, _U8)))


class Act(NamedTuple):
    identity: str
    number: int
    flags: int
    acts: Acts


class Observe(NamedTuple):
    number: int
    flags: int
    moves: int  # in the whole run, these included
    observations: Observations
    news: bytes  # `News` as JSON, or empty


class Record(NamedTuple):
    identity: str
    number: int
    columns: Columns
    facts: dict[str, Any]


def encode_act(identity: str, number: int, flags: int, acts: Acts) -> bytes:
    pieces: Any = (_ACT.pack(ACT, flags, len(acts.robot), number, identity.encode()), *acts)
    return b"".join(pieces)


def decode_act(data: bytes) -> Act:
    _, flags, count, number, identity = _header(_ACT, data)
    if count > MAX_ROBOTS or len(data) != _ACT.size + 4 * count:
        raise ProtocolError("malformed", f"an act frame of {len(data)} bytes cannot hold {count} robots")
    robot = np.frombuffer(data, _U16, count, _ACT.size)
    door = np.frombuffer(data, _I16, count, _ACT.size + 2 * count)
    return Act(_text(identity), number, flags, Acts(robot, door))


def encode_observe(number: int, flags: int, moves: int, observations: Observations, news: bytes) -> bytes:
    pieces: Any = (_OBSERVE.pack(OBSERVE, flags, len(observations.robot), number, moves), *observations, news)
    return b"".join(pieces)


def decode_observe(data: bytes) -> Observe:
    _, flags, count, number, moves = _header(_OBSERVE, data)
    first = _OBSERVE.size
    if count > MAX_ROBOTS or len(data) < first + 19 * count:
        raise ProtocolError("malformed", f"an observe frame of {len(data)} bytes cannot hold {count} robots")
    observations = Observations(
        np.frombuffer(data, _F64, count, first),
        np.frombuffer(data, _I32, count, first + 8 * count),
        np.frombuffer(data, _I32, count, first + 12 * count),
        np.frombuffer(data, _U16, count, first + 16 * count),
        np.frombuffer(data, _U8, count, first + 18 * count),
    )
    return Observe(number, flags, moves, observations, data[first + 19 * count :])


def read_observe(data: bytes, number: int) -> Observe | None:
    """The answer to act `number`, or None for a late answer to another request. An error is raised."""
    if data[:1] != OBSERVE:
        read_answer(data, number)
        return None
    observe = decode_observe(data)
    return observe if observe.number == number else None


def encode_record(identity: str, number: int, arrays: Columns, facts: dict[str, Any]) -> bytes:
    return b"".join([_RECORD.pack(RECORD, number, identity.encode()), *columns.pieces(arrays, facts)])


def decode_record(data: bytes) -> Record:
    _, number, identity = _header(_RECORD, data)
    return Record(_text(identity), number, *columns.unpack(memoryview(data)[_RECORD.size :]))


def _header(layout: struct.Struct, data: bytes) -> tuple[Any, ...]:
    if len(data) < layout.size:
        raise ProtocolError("malformed", f"a frame of {len(data)} bytes is shorter than its header")
    return layout.unpack_from(data)


def _text(identity: bytes) -> str:
    return identity.rstrip(b"\0").decode("latin-1")
