"""What every Numba kernel shares: how it is compiled, a check of indexes from the wire, and seeded random numbers."""

import hashlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types

from wayout import unsigned
from wayout_protocol import frames
from wayout_protocol.columns import Array

F = TypeVar("F", bound=Callable[..., Any])

# No kernel allocates. Without Numba's runtime, handing a tuple of arrays on costs no reference counts.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": unsigned.Compiler,
}
_INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """Compiled, cached on disk, and called from Python."""
    function.__qualname__ += f"_{_sources_digest()}"  # which names its cache
    return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def hot_kernel(function: F) -> F:
    """A kernel that runs on every move. Each call must pass the same types as the first, for none is checked.

    Numba takes 5 microseconds to check a tuple of forty arrays, and 0.3 to run the kernel for one robot.
    """
    dispatcher, compiled = kernel(function), None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = compile_for(dispatcher, *arguments)
        return compiled(*arguments)

    return cast(F, call)


@cache
def _sources_digest() -> str:
    """Numba notices a change to a kernel's own file, but not to the helpers, tuples and constants that it uses."""
    here = Path(__file__)
    shared = [here, Path(unsigned.__file__), Path(frames.__file__)]
    sources = [*here.parent.glob("agent/**/*.py"), *here.parent.glob("environment/*.py"), *shared]
    texts = [path.read_bytes() for path in sorted(sources)]
    used = [text for text in texts if b"NamedTuple)" in text or b"kernel" in text]
    return hashlib.sha256(b"".join(used)).hexdigest()[:10]


def helper(function: F) -> F:
    """Called from kernels only, and folded into them."""
    return cast(F, _compiled_once(numba.njit(forceinline=True, **_INNER)(function)))


def routine(function: F) -> F:
    """A helper that is too long, or called in too many places, to be folded in."""
    return cast(F, _compiled_once(numba.njit(**_INNER)(function)))


def _compiled_once(dispatcher: Any) -> Any:
    """Takes every whole number as an int64. Numba would compile again for each width and each constant."""
    resolve = dispatcher.get_call_template

    def widest(kind: Any) -> Any:
        return types.int64 if isinstance(kind, types.Integer) else types.misc.unliteral(kind)

    dispatcher.get_call_template = lambda kinds, named: resolve(tuple(map(widest, kinds)), named)
    return dispatcher


def compile_for(function: Any, *arguments: Any) -> Any:
    """Have a kernel ready for arguments like these, without running it."""
    return function.compile(tuple(map(numba.typeof, arguments)))


@helper
def is_in_range(seen: frames.Observations, row: int, rooms: int) -> bool:
    """Whether an observation's rooms and ending exist. It does not branch."""
    room, start = seen.room[row], seen.start[row]
    has_rooms = (min(room, start) >= frames.NOWHERE) & (max(room, start) < rooms)
    return bool(has_rooms & (seen.ending[row] <= frames.INTERRUPTED))


def new_dice(*seeds: int) -> Array:
    """The state of a generator. NumPy's own take microseconds to hand to a kernel."""
    return np.random.SeedSequence(seeds).generate_state(1, np.uint64)


@helper
def roll(dice: Array) -> float:
    """Uniform in [0, 1), by SplitMix64."""
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = dice[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@helper
def roll_below(dice: Array, limit: int) -> int:
    return int(roll(dice) * limit)
