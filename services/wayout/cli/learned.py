"""Commands that show what a run has learned."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wayout.cli.options import json_option, learning_options, run_option
from wayout_protocol.command_line import Names

if TYPE_CHECKING:
    from wayout.recording.learned import Learned

_SCREENFUL = 40
all_option = click.option("--all", "everything", is_flag=True, help=f"Not only the first {_SCREENFUL}.")


def _last_snapshot(folder: Path | None) -> "Learned":
    from wayout.recording.reader import Recording

    with Recording(folder) as recording:
        return recording.learned()


@click.command()
@run_option
@click.option("--scaled", is_flag=True, help="Scale the largest Q to 100, as textbooks do.")
@click.option("--room", "names", type=Names(), multiple=True, metavar="ROOM", help="Only this room's row.")
@all_option
@json_option
def table(run_folder: Path | None, scaled: bool, names: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show the learned Q."""
    from wayout.cli.output import console, print_json
    from wayout.cli.tables import show_q

    learned = _last_snapshot(run_folder)
    rooms = [learned.building.room(name) for name in names] or None
    if as_json:
        print_json(learned.table(rooms, scaled))
        return
    seen = learned.seen.nonzero()[0]
    is_cut = not (rooms or everything) and len(seen) > _SCREENFUL
    show_q(learned, seen[:_SCREENFUL].tolist() if is_cut else rooms, scaled)
    if is_cut:
        console.print(f"{_SCREENFUL} of {len(seen):,} rooms; see --room, --all and --json.", style="dim")


@click.command()
@click.argument("room")
@click.option("--to", "other", metavar="ROOM", help="The cheapest route to this room, over doors already tried.")
@run_option
@json_option
def route(room: str, other: str | None, run_folder: Path | None, as_json: bool) -> None:
    """Show the best known way out of ROOM."""
    from wayout.cli.output import console, number, print_json
    from wayout.recording import routes

    learned = _last_snapshot(run_folder)
    found = routes.way_out(learned, room) if other is None else routes.way_to(learned, room, other)
    if as_json:
        print_json(found._asdict())
    elif found.value is None:
        console.print(f"{room} is a goal.")
    else:
        click.echo(str(found))
        caveat = "" if learned.settled else "; the run has not settled, so there may be a better route"
        console.print(f"{len(found.doors):,} doors, value {number(found.value)}{caveat}", style="dim")


@click.command()
@run_option
@all_option
@json_option
def doors(run_folder: Path | None, everything: bool, as_json: bool) -> None:
    """List the doors that were tried, worst first.

    That is, the least likely to open, and then the costliest.
    """
    import numpy as np

    from wayout.cli.output import console, number, print_json_list, print_table

    learned = _last_snapshot(run_folder)
    building, tried = learned.building, np.flatnonzero(learned.tries)
    order = tried[np.lexsort((learned.mean_reward[tried], learned.chance[tried]))]
    shown = order[: None if everything or as_json else _SCREENFUL]
    rows = zip(
        building.names_of_rooms(building.door_from[shown]),
        building.names_of_doors(shown),
        building.names_of_rooms(building.door_to[shown]),
        learned.tries[shown].tolist(),
        learned.chance[shown].tolist(),
        (0.0 - learned.mean_reward[shown]).tolist(),
        strict=True,
    )
    if as_json:
        print_json_list(
            {"room": room, "door": door, "to": to, "tries": tries, "chance": chance, "mean_cost": cost}
            for room, door, to, tries, chance, cost in rows
        )
        return
    lines = ((room, door, f"{tries:,}", f"{chance:.0%}", number(cost)) for room, door, _, tries, chance, cost in rows)
    print_table(["room", "door", "tries", "opens", "mean cost of a try"], lines, left=(0, 1))
    if len(shown) < len(order):
        console.print(f"{len(shown)} of {len(order):,} doors; see --all and --json.", style="dim")


@click.command()
@run_option
@learning_options
@click.option("--until", type=click.IntRange(0), metavar="MOVE", help="Learn from the moves up to this one.")
@json_option
def learn(run_folder: Path | None, until: int | None, as_json: bool, **options: Any) -> None:
    """Learn Q again from a recording alone. Settings that you leave out are the recorded ones."""
    from wayout.cli.output import console, print_json
    from wayout.cli.tables import show_overview
    from wayout.recording.reader import Recording
    from wayout.relearn import relearn

    with Recording(run_folder) as recording:
        learned = relearn(recording, until, **options)
    if as_json:
        print_json(learned.table())
    else:
        show_overview(learned)
        console.print(f"{learned.learner} learned this from {learned.move:,} recorded moves.")


COMMANDS: list[click.Command] = [table, route, doors, learn]
