"""`wayout run`."""

import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wayout.cli import progress
from wayout.cli.buildings import read_building, reading_options
from wayout.cli.options import (
    agent_options,
    building_argument,
    environment_options,
    goal_option,
    json_option,
    seed_option,
)
from wayout.cli.view import announce, open_option
from wayout_protocol.command_line import Names

if TYPE_CHECKING:
    from wayout.building.model import Building
    from wayout.launch.run import Progress


@click.command()
@building_argument
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: a new folder under runs/]")
@goal_option
@agent_options
@environment_options
@seed_option
@click.option("--walk", "walks", type=Names(), multiple=True, metavar="ROOM,ROOM...", help="Walk exactly this episode.")
@reading_options
@click.option("--bind", metavar="ADDRESS", help="Where robots and operators connect. [default: a free local port]")
@click.option("--keys", type=click.Path(exists=True, file_okay=False, path_type=Path), help="From `wayout keys init`.")
@click.option("--view", is_flag=True, help="Watch in the browser. Without --pace, robots start slowly and speed up.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="For --view. [default: a free one]")
@open_option
@json_option
def run(
    building: str | None,
    walks: tuple[str, ...],
    view: bool,
    port: int,
    open_browser: bool | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn the way out of BUILDING, or of the tutorial's."""
    from wayout.launch.run import Hosting, default_learner, launch

    interruption = _Interruption()
    hosting = Hosting(*(options.pop(name) for name in Hosting._fields))
    options["learner"] = options["learner"] or default_learner(not building, options["robots"])

    def load() -> "Building":
        from wayout.cli.output import errors

        loaded = read_building(building, options)
        for note in loaded.notes:
            errors.print(note, style="dim")
        return loaded

    with ExitStack() as stack:
        page = _Page(stack, port, open_browser) if view else None
        with progress.shown(hosting) as show_progress:

            def watch(so_far: "Progress") -> None:
                if page:
                    page.show(so_far.folder)
                show_progress(so_far)

            outcome = launch(load, options, hosting, walks, watch, watched=view)
        progress.report(outcome, as_json)
        if page and not interruption.came:
            page.keep_serving()
    if outcome.interrupted:
        sys.exit(130)


class _Interruption:
    """Ctrl-C is the usual end of a run that walks on, so its outcome does not tell whether one came."""

    def __init__(self) -> None:
        self.came = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._raise)

    def _raise(self, *_: object) -> None:
        self.came = True
        raise KeyboardInterrupt


class _Page:
    """The viewer of `--view`. It takes its port before anything starts, and is announced once the run has a folder."""

    def __init__(self, stack: ExitStack, port: int, open_browser: bool | None) -> None:
        from wayout.viewer.server import Viewer
        from wayout.viewer.shelf import Shelf

        self._shelf = Shelf()
        self._viewer = stack.enter_context(Viewer(self._shelf, port=port))
        self._open_browser, self._announced = open_browser, False

    def show(self, folder: Path) -> None:
        if not self._announced:
            self._shelf.first, self._announced = folder, True
            announce(self._viewer.url, self._open_browser)

    def keep_serving(self) -> None:
        with suppress(KeyboardInterrupt):
            click.echo(f"The viewer stays at {self._viewer.url} until Ctrl-C.", err=True)
            self._viewer.serve_until_interrupted()


COMMANDS: list[click.Command] = [run]
