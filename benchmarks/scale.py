"""Time and memory to settle on open grids, and the time that each command takes on the largest run.

python -m benchmarks.scale
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

WAYOUT = [sys.executable, "-m", "wayout"]


def timed(*arguments, **options):
    """Seconds, and the most memory that its processes held at once, their shared libraries counted once."""
    began, most = time.perf_counter(), 0
    command = psutil.Popen(
        [*WAYOUT, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    while True:
        try:
            assert command.wait(0.2) == 0
            return time.perf_counter() - began, most
        except psutil.TimeoutExpired:
            with suppress(psutil.Error):
                held = [each.memory_full_info() for each in [command, *command.children()]]
                most = max(most, sum(getattr(each, "pss", each.rss) for each in held))


def row(what, *arguments, rounds=3, **options):
    seconds, memory = sorted(timed(*arguments, **options) for _ in range(rounds))[rounds // 2]
    print(f"| {what} | {seconds:.2f} | {memory / 1e6:.0f} |", flush=True)


def main():
    print("| command | seconds | MB in all |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for learner in ("classic", "sweep"):
            cold = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder) / learner)}
            row(f"the very first `run --learner {learner}`", "run", "--learner", learner, rounds=1, env=cold)
            row(f"`run --learner {learner}`", "run", "--learner", learner)
        row("`--help`", "--help")
        for side in (162, 512):  # ten times the doors
            Path("open.txt").write_text(("." * side + "\n") * side)
            row(f"`run` on an open {side}x{side} grid", "run", "open.txt", "--goal", "0,0")
        for arguments in (["route", "511,511"], ["route", "511,0", "--to", "0,511"], ["table"], ["episodes"]):
            row(f"`{' '.join(arguments)}` on that run", *arguments)
        for arguments in (["replay"], ["doors"], ["replay", "--verify"], ["learn"], ["table", "--json"]):
            row(f"`{' '.join(arguments)}` on that run", *arguments)
        for arguments in (["table", "--all"], ["doors", "--json"]):
            row(f"`{' '.join(arguments)}` on that run", *arguments, rounds=1)
        row("`generate grid --size 100`", "generate", "grid", "grid.yaml", "--size", 100, "--force")
        row("`run` on those 10,000 rooms", "run", "grid.yaml")
        row("`compare` on the tutorial", "compare", rounds=1)
        timed("run", "--robots", 4096, "--moves", 100_000_000)
        for arguments in (["route", "C"], ["episodes"], ["episodes", "--sort", "longest"], ["replay", 8_000_000]):
            row(f"`{' '.join(map(str, arguments))}` on 100 million moves", *arguments)


if __name__ == "__main__":
    main()
