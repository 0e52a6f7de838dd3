"""Commands that list episodes and play them back."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wayout.cli.options import json_option, run_option
from wayout_protocol.errors import WayoutError

if TYPE_CHECKING:
    from wayout.recording.episodes import Order
    from wayout.recording.reader import Recording


@click.command()
@run_option
@click.option(
    "--sort",
    type=click.Choice(["newest", "oldest", "longest", "shortest", "best", "worst"]),
    default="newest",
    show_default=True,
)
@click.option("--failed", is_flag=True, help="Only those that ended short of a goal.")
@click.option("--robot", metavar="ROBOT", help="Only this robot's: its number or name.")
@click.option("--limit", type=click.IntRange(1), default=40, show_default=True, metavar="N")
@click.option("--all", "everything", is_flag=True, help="No limit.")
@json_option
def episodes(
    run_folder: Path | None,
    sort: "Order",
    failed: bool,
    robot: str | None,
    limit: int,
    everything: bool,
    as_json: bool,
) -> None:
    """List a run's episodes."""
    from wayout.cli.output import console, number, print_json, print_table
    from wayout.recording.reader import Recording
    from wayout_protocol.frames import ENDING_NAMES

    with Recording(run_folder) as recording:
        names, building, total = recording.robot_names(), recording.building, recording.episode_count
        found = recording.find_episodes(sort, None if everything else limit, _robot_number(robot, names), failed)
    columns: dict[str, list[Any]] = {
        "episode": found.episode.tolist(),
        "robot": [names.get(walker, walker) for walker in found.robot.tolist()],
        "start": building.names_of_rooms(found.start),
        "moves": found.steps.tolist(),
        "reward": found.reward.tolist(),
        "ending": [ENDING_NAMES[ending] for ending in found.ending.tolist()],
    }
    if as_json:
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        print_json({"total": total, "episodes": rows})
        return
    cells = (map(number if name == "reward" else str, column) for name, column in columns.items())
    print_table(list(columns), zip(*cells, strict=True), left=(1, 2, 5))
    if (shown := len(found.episode)) < total:
        console.print(f"{shown:,} of {total:,} episodes; see --sort, --limit and --all.", style="dim")


def _robot_number(robot: str | None, names: dict[int, str]) -> int | None:
    numbers = {name: number for number, name in names.items()}
    if robot is None or robot in numbers:
        return None if robot is None else numbers[robot]
    if not robot.isdecimal():
        raise WayoutError(f"this run has no robot {robot!r}; it has {', '.join(numbers) or 'only numbered ones'}")
    return int(robot)


@click.command()
@click.argument("episode", type=int, required=False)
@run_option
@click.option("--explain", is_flag=True, help="Show each update of the classic rule as arithmetic.")
@click.option(
    "--speed", type=click.FloatRange(0, min_open=True), metavar="N", help="Moves a second. [default: at once]"
)
@click.option("--verify", is_flag=True, help="Check every move against the building, and print only the verdict.")
@json_option
def replay(
    episode: int | None,
    run_folder: Path | None,
    explain: bool,
    speed: float | None,
    verify: bool,
    as_json: bool,
) -> None:
    """Play EPISODE back, move by move.

    Without one, a short run is played whole, and of a long run the last episode.
    """
    from wayout.cli.output import errors, print_json_list, print_lines
    from wayout.recording.reader import Recording

    with Recording(run_folder) as recording:
        if verify:
            _verify(recording, as_json)
            return
        if episode is None and recording.move_count > 50_000:
            episode = recording.episode_count
            errors.print("This run is long, so here is its last episode; `wayout export` has them all.", style="dim")
        if explain and (learner := recording.settings("agent").get("learner")) != "classic":
            errors.print(
                f"This run learned with {learner or 'an agent of its own'}; here is what classic makes of its moves.",
                style="dim",
            )
        moves = _moves(recording, episode, explain)
        if as_json:
            print_json_list(moves)
        elif speed:
            for lines in _as_text(moves):
                print_lines([lines])
                time.sleep(1 / speed)
        else:
            print_lines(_as_text(moves))


def _moves(recording: "Recording", episode: int | None, explain: bool) -> Iterator[dict[str, Any]]:
    """By episode. The arithmetic is worked out in the order of time, in which episodes overlap."""
    import numpy as np

    from wayout.recording.moves import concatenated
    from wayout_protocol.frames import ENDING_NAMES

    building, names = recording.building, recording.robot_names()
    parts = list(recording.moves()) if episode is None else [recording.episode(episode)]
    if not parts:
        raise WayoutError(f"{recording.folder} holds no move yet")
    moves = concatenated(parts)
    updates = {}
    if explain:
        from wayout.relearn import explain_moves

        updates = explain_moves(recording, moves.number)
    moves = moves.where(np.argsort(moves.episode, kind="stable"))
    columns = (
        *(column.tolist() for column in (moves.number, moves.episode, moves.step, moves.robot)),
        building.names_of_rooms(moves.room),
        building.names_of_doors(moves.door),
        building.names_of_rooms(moves.next_room),
        *(column.tolist() for column in (moves.reward, moves.next_room == building.door_to[moves.door], moves.ending)),
    )
    for number, episode, step, robot, room, door, next_room, reward, through, ending in zip(*columns, strict=True):
        move = {
            "move": number,
            "episode": episode,
            "step": step,
            "robot": names.get(robot, robot),
            "room": room,
            "door": door,
            "next_room": next_room,
            "reward": reward,
            "through": through,
            "ending": ENDING_NAMES[ending] if ending else None,
        }
        yield move | {"update": str(updates[number])} if explain else move


def _as_text(moves: Iterator[dict[str, Any]]) -> Iterator[str]:
    """A line for each move, after a heading where its episode begins."""
    from wayout.cli.output import number

    playing = None
    for move in moves:
        way = f"{move['room']} → {move['next_room']}"
        if not move["through"]:
            way += f" (the door {move['door']} failed)"
        elif move["door"] != move["next_room"]:
            way += f" (by {move['door']})"
        line = f"{move['step']:>6}  {way:<12}  {move.get('update') or 'reward ' + number(move['reward'])}"
        heading = f"Episode {move['episode']}, robot {move['robot']}\n" if move["episode"] != playing else ""
        yield heading + line + (f"  [{move['ending']}]" if move["ending"] else "")
        playing = move["episode"]


def _verify(recording: "Recording", as_json: bool) -> None:
    from wayout.cli.output import console, print_json
    from wayout.recording.verify import verify

    moves = verify(recording)
    if as_json:
        print_json({"verified": moves})
    else:
        console.print(f"All {moves:,} moves fit the building, the rewards and one another.")


COMMANDS: list[click.Command] = [episodes, replay]
