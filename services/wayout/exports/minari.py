"""A Minari dataset, with the spaces of `wayout.gym`.

Minari makes the folder and its metadata. Episodes go in through h5py's low-level calls, which is quicker and smaller.
"""

import json
import math
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from wayout.building.model import Building
from wayout.exports.selection import Selection
from wayout_protocol.columns import Array
from wayout_protocol.errors import import_extra
from wayout_protocol.frames import ENDING_NAMES, ONGOING

_MOVES = 2**19  # sorted by episode at once
_MOVE = np.dtype([("door", "i4"), ("next_room", "i4"), ("reward", "f8")])
_SHORT, _MOST_SHARED = 16, 4096
_LARGE_MASKS = 2**20  # bytes made at once, and compressed: a building with one hub has masks that are nearly all zeros


@dataclass
class _Episode:
    id: int
    number: int
    robot: int
    ending: int = ONGOING
    terminated: bool = False
    set_aside: list[tuple[int, int]] = field(default_factory=list)  # the place and size of its earlier moves


def write(selection: Selection, path: Path) -> None:
    minari, h5py = import_extra("minari", "minari"), import_extra("h5py", "minari")
    import_extra("PIL", "minari")  # Minari needs it and does not ask for it
    discrete = import_extra("gymnasium.spaces", "minari").Discrete
    building, data = selection.building, path / "data"
    door_counts = np.diff(building.first_door)
    path.mkdir()
    storage = import_extra("minari.dataset.minari_storage", "minari").MinariStorage.new(
        data, discrete(len(building.rooms)), discrete(door_counts.max()), data_format="hdf5"
    )
    with _create(h5py, data / "main_data.hdf5") as file, TemporaryFile(dir=path) as shelf:
        writer = _Writer(h5py, file, building)
        for episode, moves in _episodes(selection, shelf):
            writer.add(episode, moves)
    about = selection.about()
    name = re.sub(r"[^-\w]", "-", path.stem if path.suffix.lower() == ".minari" else path.name) or "wayout"
    metadata = {
        "dataset_id": name if re.search(r".-v[0-9]+$", name) else f"{name}-v0",
        "minari_version": minari.__version__,
        "total_episodes": selection.episode_count,
        "total_steps": selection.move_count,
        "dataset_size": storage.get_size(),
        "algorithm_name": about["agent"].get("learner", "unknown"),
        "description": f"Robots look for the way out of {building.name}.",
        "wayout": about,
    }
    storage.update_metadata(metadata)
    names = building.door_names.tolist()
    doors = [names[first:end] for first, end in pairwise(building.first_door.tolist())]
    (path / "names.json").write_text(json.dumps({"rooms": building.rooms, "doors": doors}), encoding="utf-8")


def _create(h5py: Any, path: Path) -> Any:
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_V18, h5py.h5f.LIBVER_V18)  # groups are half the size of the default's
    access.set_sieve_buf_size(0)  # a buffered write that meets a full disk crashes the process
    return h5py.File(h5py.h5f.create(os.fsencode(path), fapl=access))


def _episodes(selection: Selection, shelf: IO[bytes]) -> Iterator[tuple[_Episode, Array]]:
    """Each episode whole. A fleet's episodes overlap, so the moves of unended ones wait on `shelf`."""
    unended: dict[int, _Episode] = {}
    begun = 0

    def whole(episode: _Episode, last_moves: bytes = b"") -> tuple[_Episode, Array]:
        pieces = []
        for place, size in episode.set_aside:
            shelf.seek(place)
            pieces.append(shelf.read(size))
        return episode, np.frombuffer(b"".join([*pieces, last_moves]), _MOVE)

    for part in selection.parts(_MOVES):
        order = np.argsort(part.episode, kind="stable")
        moves = np.rec.fromarrays([part.door, part.next_room, part.reward], _MOVE).view(np.ndarray).take(order)
        ends = np.append(np.flatnonzero(np.diff(part.episode[order])) + 1, len(order))
        last = part.where(order[ends - 1])
        columns = (last.episode, last.robot, last.ending, last.terminated, ends - np.diff(ends, prepend=0), ends)
        for number, robot, ending, terminated, first, end in zip(*map(np.ndarray.tolist, columns), strict=True):
            if number not in unended:
                unended[number] = _Episode(begun, number, robot)
                begun += 1
            episode, piece = unended[number], moves[first:end].tobytes()
            episode.ending, episode.terminated = ending, terminated
            if ending == ONGOING:
                episode.set_aside.append((shelf.seek(0, 2), shelf.write(piece)))
            else:
                yield whole(unended.pop(number), piece)
    yield from map(whole, unended.values())


class _Writer:
    """An HDF5 object costs far more than a short episode's numbers, so equal short columns are stored once."""

    def __init__(self, h5py: Any, file: Any, building: Building) -> None:
        self._h5py, self._file, self._building = h5py, file.id, building
        self._door_counts = np.diff(building.first_door)
        self._actions = np.arange(self._door_counts.max())
        self._scalar = h5py.h5s.create(h5py.h5s.SCALAR)
        self._types = {kind: h5py.h5t.py_create(kind) for kind in map(np.dtype, ("i8", "f8", "i1", "?"))}
        self._text = h5py.h5t.py_create(h5py.string_dtype(), logical=True)
        self._endings = [np.array(name, h5py.string_dtype()) for name in ENDING_NAMES]
        self._stored: dict[tuple[bytes, bytes], bytes] = {}  # where each is in the file

    def add(self, episode: _Episode, moves: Array) -> None:
        building, h5py = self._building, self._h5py
        group = h5py.h5g.create(self._file, b"episode_%d" % episode.id)
        rooms = np.concatenate([building.door_from[moves["door"][:1]], moves["next_room"]], dtype=np.int64)
        ends = np.zeros((2, len(moves)), np.bool_)
        ends[0 if episode.terminated else 1, -1] = True  # truncated also where the recording stops
        self._put(group, b"observations", rooms)
        self._put(group, b"actions", (moves["door"] - building.first_door[rooms[:-1]]).astype(np.int64))
        self._put(group, b"rewards", moves["reward"].copy())
        self._put(group, b"terminations", ends[0])
        self._put(group, b"truncations", ends[1])
        self._put(group, b"infos", self._door_counts[rooms], self._infos)
        facts = {b"id": episode.id, b"total_steps": len(moves), b"episode": episode.number, b"robot": episode.robot}
        for name, value in facts.items():
            number = np.array(value, np.int64)
            kind = self._types[number.dtype]
            h5py.h5a.create(group, name, kind, self._scalar).write(number, kind)
        h5py.h5a.create(group, b"ending", self._text, self._scalar).write(self._endings[episode.ending])

    def _put(self, group: Any, name: bytes, values: Array, make: Callable[..., None] | None = None) -> None:
        key = (name, values.tobytes())
        if key in self._stored:
            group.links.create_hard(name, self._file, self._stored[key])
            return
        (make or self._column)(group, name, values)
        if len(values) <= _SHORT and len(self._stored) < _MOST_SHARED:
            self._stored[key] = self._h5py.h5i.get_name(group) + b"/" + name

    def _column(self, group: Any, name: bytes, values: Array) -> None:
        h5s, kind = self._h5py.h5s, self._types[values.dtype]
        self._h5py.h5d.create(group, name, kind, h5s.create_simple(values.shape)).write(h5s.ALL, h5s.ALL, values, kind)

    def _infos(self, group: Any, name: bytes, door_counts: Array) -> None:
        infos = self._h5py.h5g.create(group, name)
        shape = len(door_counts), len(self._actions)
        if math.prod(shape) < _LARGE_MASKS:
            self._column(infos, b"action_mask", self._masks(door_counts))
            return
        rows = _LARGE_MASKS // shape[1]
        masks = self._h5py.Group(infos).create_dataset(
            "action_mask", shape, np.int8, chunks=(rows, shape[1]), compression="gzip"
        )
        for first in range(0, shape[0], rows):
            masks[first : first + rows] = self._masks(door_counts[first : first + rows])

    def _masks(self, door_counts: Array) -> Array:
        masks: Array = self._actions < door_counts[:, None]
        return masks.view(np.int8)
