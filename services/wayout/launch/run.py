"""One run from start to end: three processes over ZeroMQ."""

import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wayout import folders
from wayout.launch.family import Family, Said
from wayout_protocol.command_line import DEFAULT_ENVIRONMENT
from wayout_protocol.errors import WayoutError

if TYPE_CHECKING:
    from wayout.building.model import Building
    from wayout.launch.plan import Plan

_ANY_PORT = "tcp://127.0.0.1:*"


class Progress(NamedTuple):
    folder: Path
    doors: int
    moves: int | None  # to walk, if a count was given
    said: Said


Watch = Callable[[Progress], object]


class Outcome(NamedTuple):
    folder: Path
    moves: int
    episodes: int
    settled: bool
    seconds: float  # from the first move to the last move on disk
    robots: int  # built in
    seed: int
    interrupted: bool  # by Ctrl-C, before it would have ended by itself


class Hosting(NamedTuple):
    """Where a run is kept and reached."""

    out: Path | None = None
    bind: str | None = None
    keys: Path | None = None

    def key(self, role: str) -> Path | None:
        return self.keys and self.keys / f"{role}.key"


def default_learner(is_tutorial: bool, robots: int | None) -> str:
    """The tutorial is walked as it is taught, unless by robot clients, which would take hours over it."""
    return "classic" if is_tutorial and robots != 0 else "sweep"


def launch(
    load: "Callable[[], Building]",
    options: dict[str, Any],
    hosting: Hosting,
    walks: Sequence[str | Sequence[str]] = (),
    watch: Watch = bool,
    watched: bool = False,
) -> Outcome:
    """`load` is called once the children have begun to start. `watched` says that a person looks on."""
    with ExitStack() as held, Family(options["learner"]) as family:
        from wayout.building import storage
        from wayout.launch.plan import make_plan

        building = load()
        plan = make_plan(building, walks, options, watched)
        was_there = hosting.out is not None and hosting.out.exists()
        folder = folders.new_run(hosting.out)
        held.enter_context(folders.claim(folder, "run", patience=0))
        folders.new_run(folder)  # another may have begun and ended here just now
        said, interrupted = family.said, False
        progress = Progress(folder, building.door_count, plan.agent.moves, said)
        packed = storage.to_bytes(building)
        del building
        try:
            _walk(family, plan, hosting, folder, packed, lambda: watch(progress))
        except KeyboardInterrupt:
            if said.walked is None:
                raise
            interrupted = not plan.is_open_ended
        finally:
            family.stop()
            (folder / folders.ADDRESS).unlink(missing_ok=True)
            if said.walked is None or (said.error and said.moves == 0):
                family.kill()
                _discard(folder, was_there)
    if said.error or said.settled is None or said.moves is None or said.robots is None:
        raise WayoutError(said.error or "a service did not stop in time")
    return Outcome(
        folder, said.moves, said.episodes, said.settled, said.seconds, said.robots, plan.agent.seed, interrupted
    )


def _walk(
    family: Family, plan: "Plan", hosting: Hosting, folder: Path, building: bytes, watch: Callable[[], object]
) -> None:
    """Give each child its job once the one that it needs is ready, and wait for the agent to finish."""
    from wayout.launch.seating import SharedCore, private_address

    said = family.said
    family.give("monitor", folder=folder, bind=_ANY_PORT, key=hosting.key("monitor"), verbose=False)
    family.wait_until(lambda: said.monitor)

    is_guarded = (hosting.bind or "").startswith("ipc://")  # by file permissions, which a second address would skip
    neighbour = private_address() if plan.shares_core and not is_guarded else None
    family.give(
        "environment",
        building,
        settings=plan.environment.model_dump(),
        quickening=plan.quickens,
        bind=hosting.bind or (DEFAULT_ENVIRONMENT if plan.is_for_clients and _default_is_free() else _ANY_PORT),
        neighbour=neighbour,
        monitor=said.monitor,
        key=hosting.key("environment"),
        verbose=plan.is_open_ended,
    )
    family.wait_until(lambda: said.ready, watch)
    address = said.environment.replace("//0.0.0.0:", "//127.0.0.1:")
    (folder / folders.ADDRESS).write_text(address)

    family.give(
        "agent",
        settings=plan.agent.model_dump(),
        folder=folder,
        until_settled=not plan.is_open_ended,
        environment=neighbour or address,
        shares_core=bool(neighbour),
        monitor=said.monitor,
        key=hosting.key("agent"),
        verbose=plan.is_open_ended,
    )
    family.wait_until(lambda: said.walked is not None, watch)
    core = SharedCore([family.pid("agent"), family.pid("environment")])

    def meanwhile() -> None:
        if neighbour:
            core.keep()
        watch()

    meanwhile()
    family.wait_until(lambda: said.settled is not None, meanwhile)


def _default_is_free() -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", int(DEFAULT_ENVIRONMENT.rpartition(":")[2]))):
        return True
    return False


def _discard(folder: Path, was_there: bool) -> None:
    """A run that failed before its first move must not pass for the newest, nor block its --out."""
    for pattern in (f"{folders.RECORDING}*", f"{folders.SAVED_Q}*", ".monitor.lock", ".agent.lock", ".run.lock"):
        for path in folder.glob(pattern):
            with suppress(PermissionError):  # Windows keeps a lock file while it is held
                path.unlink()
    if not was_there:
        with suppress(OSError):
            folder.rmdir()
