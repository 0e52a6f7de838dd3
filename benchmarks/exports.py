"""Times `wayout export` as a whole command, for each format: python -m benchmarks.exports [RUN]...

Without runs it walks three: 10,000 moves of one robot in the tutorial building, 100,000 short episodes there, and 5
million moves of 1,024 robots in a grid of 65,536 rooms. Peak memory is sampled, so a very brief peak can be missed.
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import wayout

SUFFIXES = (".csv", ".parquet", ".mcap", ".minari")
SIDE = 256


def walk(folder: Path) -> list[Path]:
    grid = folder / "grid.txt"
    grid.write_text(("." * SIDE + "\n") * SIDE)
    fleet = {"goals": ["0,0"], "learner": "classic", "robots": 1024, "moves": 5_000_000}
    return [
        wayout.run(out=folder / "tutorial", moves=10_000, seed=1).folder,
        wayout.run(out=folder / "short", robots=1024, episodes=100_000, seed=1).folder,
        wayout.run(grid, out=folder / "grid", seed=1, **fleet).folder,
    ]


def measure(run: Path, file: Path) -> str:
    began, peak, processor = time.perf_counter(), 0, 0.0
    child = psutil.Popen([sys.executable, "-m", "wayout", "export", file, "--run", run], stdout=subprocess.DEVNULL)
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak, processor = max(peak, child.memory_info().rss), sum(child.cpu_times()[:2])
        time.sleep(0.01)
    seconds = time.perf_counter() - began
    if child.returncode:
        return "failed"
    size = sum(each.stat().st_size for each in (file, *file.rglob("*")) if each.is_file())
    return f"{seconds:6.2f} s ({processor:5.2f} s of processor) {peak / 1e6:5.0f} MB of memory {size / 1e6:8.2f} MB"


def main() -> None:
    with TemporaryDirectory() as scratch:
        for folder in [Path(name) for name in sys.argv[1:]] or walk(Path(scratch)):
            run = wayout.Run(folder)
            run.recording.close()
            print(f"{folder.name}: {run.moves:,} moves in {run.episodes:,} episodes")
            for suffix in SUFFIXES:
                with TemporaryDirectory() as place:
                    print(f"  {suffix:9}{measure(folder, Path(place, 'moves' + suffix))}", flush=True)


if __name__ == "__main__":
    main()
