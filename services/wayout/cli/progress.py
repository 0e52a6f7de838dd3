"""What `wayout run` prints while it runs, and at its end."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from wayout_protocol.command_line import DEFAULT_ENVIRONMENT

if TYPE_CHECKING:
    from wayout.launch.run import Hosting, Outcome, Progress, Watch


@contextmanager
def shown(hosting: "Hosting") -> "Iterator[Watch]":
    with ExitStack() as stack:
        yield _Display(stack, hosting).show


class _Display:
    """A bar for built-in robots, or an invitation to robot clients."""

    def __init__(self, stack: ExitStack, hosting: "Hosting") -> None:
        self._stack, self._hosting = stack, hosting
        self._bar: Any = None
        self._invited = False

    def show(self, progress: "Progress") -> None:
        said = progress.said
        if self._bar is None:
            self._bar = _progress_bar()
            self._task = self._bar.add_task("Starting; the first run also compiles", total=None)
            if self._bar.console.is_terminal and said.robots != 0:
                self._stack.enter_context(self._bar)
        if said.walked is None:
            return
        if said.robots == 0 and not self._invited:
            self._stack.close()
            _invite_robots(said.environment, self._hosting)
            self._invited = True
        done, total = (said.walked, progress.moves) if progress.moves else (said.tried, progress.doors)
        text = f"{said.walked:,} moves, {said.rooms:,} rooms seen, {said.tried:,} doors tried"
        self._bar.update(self._task, completed=done, total=total + 1, description=text)


def _progress_bar() -> Any:
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from wayout.cli.output import errors

    columns = (BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}"))
    return Progress(*columns, console=errors, transient=True, refresh_per_second=4)


def _invite_robots(address: str, hosting: "Hosting") -> None:
    from wayout.cli.output import errors

    reach = "" if address == DEFAULT_ENVIRONMENT else f" --environment {address.replace('0.0.0.0', 'THIS-HOST')}"
    reach += " --key ROBOT.key" if hosting.keys else ""
    errors.print(f"Waiting for robots at {address}. Ctrl-C ends the run. In another terminal:", style="bold")
    errors.print(f"  wayout robot sim{reach}\n  wayout robot my_module:MyRobot --start ROOM{reach}")


def report(outcome: "Outcome", as_json: bool) -> None:
    from wayout.cli.output import console, print_json

    if as_json:
        facts = outcome._asdict()
        print_json({"run": str(facts.pop("folder")), **facts})
        return
    from wayout.cli.tables import show_overview
    from wayout.recording.reader import Recording

    with Recording(outcome.folder) as recording:
        show_overview(recording.learned())
    state = "Settled" if outcome.settled else "Stopped" if outcome.interrupted else "Not yet settled"
    walked = f"{_count(outcome.moves, 'move')} in {_count(outcome.episodes, 'episode')}"
    fleet = f" of {outcome.robots:,} robots" if outcome.robots > 1 else ""
    console.print(f"{state} after {walked}{fleet}, {outcome.seconds:.1f} s, seed {outcome.seed}.")
    console.print(f"Recorded in {outcome.folder}", style="dim")


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
