"""Moves a second: Wayout, learning and recording in three processes, beside peers that only step.

    python -m benchmarks.speed [--rounds 5] [--seconds 3]

The contenders take turns, round after round, and the medians are reported. Wayout's parts are timed with them.
It needs Linux, and what benchmarks/link-peers.txt lists.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks.link_peers import PEERS
from benchmarks.parts import PARTS, share_a_core
from tests.processes import Stack
from wayout.recording.reader import Recording

NETWORK_PEERS = ("dm-env-rpc", "OpenEnv")
FIRST_GUESS = {1: 10_000, 4096: 10_000_000}  # moves a second


def output_of(*command, **options):
    command = [sys.executable, "-m", *map(str, command)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def wayout(robots, moves, *options):
    """Moves a second, and bytes on disk per move: the whole run folder, Q and snapshots included."""
    with tempfile.TemporaryDirectory() as folder:
        usual = ("--learner", "classic", "--robots", robots, "--moves", moves, "--out", folder, "--json")
        run = json.loads(output_of("wayout", "run", *options, *usual))
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
    return run["moves"] / run["seconds"], size / run["moves"]


def services(robots, moves):
    """Moves a second of three services that are started one by one, and so talk over TCP and share no core."""
    with tempfile.TemporaryDirectory() as folder, closing(Stack(Path(folder))) as stack:
        stack.start_monitor()
        stack.start_environment("--robots", robots)
        stack.start_agent("--learner", "classic", "--moves", moves).wait()
        stack.stop()
        with Recording(stack.run) as recording:
            times = [time for block in recording.moves() for time in (block.ms[0], block.ms[-1])]
    return moves / (times[-1] - times[0]) * 1000


def compare(robots, variants, rounds, seconds):
    """Each contender's moves a second in every round, and Wayout's bytes a move."""
    moves = int(wayout(robots, FIRST_GUESS[robots])[0] * seconds)
    rates, sizes = defaultdict(list), {}
    for _ in range(rounds):
        for name, options in variants.items():
            rate, sizes[name] = wayout(robots, moves, *options)
            rates[name].append(rate)
        rates["Wayout, separate services"].append(services(robots, moves))
        for name in PEERS:
            command = ("benchmarks.link_peers", name, robots, seconds)
            rates[name].append(float(output_of(*command)))
            rates[f"{name}, on one core"].append(float(output_of(*command, preexec_fn=share_a_core)))
        for name in PARTS:
            rates[f"Wayout, {name}"].append(float(output_of("benchmarks.parts", name, robots, seconds / 2)))
    return rates, sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=3)
    options = parser.parse_args()
    print("| robots | contender | moves a second | range | µs a batch | times the best network peer | bytes a move |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "large.yaml"
        large.write_bytes(output_of("wayout", "generate", "grid", "--size", 100))
        output_of("wayout", "keys", "init", "--keys", folder)
        variants = {"Wayout": (), "Wayout, 10,000 rooms": (large,), "Wayout, encrypted": ("--keys", folder)}
        for robots in FIRST_GUESS:
            rates, sizes = compare(robots, variants, options.rounds, options.seconds)
            medians = {name: statistics.median(each) for name, each in rates.items()}
            best = max(rate for name, rate in medians.items() if name.startswith(NETWORK_PEERS))
            for name, rate in medians.items():
                spread = f"{min(rates[name]):,.0f} to {max(rates[name]):,.0f}"
                cells = (
                    f"{robots:,}",
                    name,
                    f"{rate:,.0f}",
                    spread,
                    f"{robots / rate * 1e6:.0f}",
                    f"{rate / best:.2f}",
                )
                print("|", " | ".join([*cells, f"{sizes[name]:.2f}" if name in sizes else ""]), "|", flush=True)


if __name__ == "__main__":
    main()
