"""Reads a building from a file of any known format. A new one is a module here and a line in FORMATS."""

import importlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from wayout.building.collector import collector_paused
from wayout.building.model import Building
from wayout.building.names import printable
from wayout.building.readers.source import Source
from wayout_protocol.errors import WayoutError

TUTORIAL = Path(__file__).parent.parent / "tutorial.yaml"

_GRID = re.compile(
    r"\s*type\s+\w+\s+(height|width)\s|\s*+[#@.XSGTOW█ ]++(\n(?! *[-\d\[])[^\n,;\t|]*)*+\Z", re.IGNORECASE
)


class Format(NamedTuple):
    title: str
    module: str  # has `read(source, **options) -> Building`, and is imported only when it is needed
    fits: Callable[[Source], object]
    options: tuple[str, ...] = ()


def _has_keys(*keys: str) -> Callable[[Source], bool]:
    return lambda source: any(key.lower() in keys for key in source.document)


FORMATS = (  # the first that fits is taken
    Format("an Open-RMF building", "rmf", _has_keys("levels"), ("fleet",)),
    Format("a Nav2 route graph", "nav2", _has_keys("features")),
    Format("a VDMA LIF layout", "lif", _has_keys("layouts"), ("fleet",)),
    Format("a ROS occupancy map", "ros_map", _has_keys("image", "resolution"), ("robot_radius",)),
    Format("Wayout's YAML", "wayout_yaml", lambda source: source.document, ("grid_moves",)),
    Format("a grid", "grid", lambda source: _GRID.match(source.text), ("grid_moves",)),
    Format("a table", "table", lambda source: True),
)


def load(path: str | Path | None = None, goals: Sequence[str] = (), **options: Any) -> Building:
    """The building in a file, or without one the tutorial's. `goals` replace those of the file.

    `options` are `robot_radius`, `fleet` and `grid_moves`; None stands for the default.
    """
    goals = [goals] if isinstance(goals, str) else [str(goal) for goal in goals]
    source = Source(TUTORIAL if path is None else Path(path), goals)
    options = {option: value for option, value in options.items() if value is not None}
    with source.at(), collector_paused():
        found = next(known for known in FORMATS if known.fits(source))
        if misplaced := next((option for option in options if option not in found.options), None):
            raise WayoutError(f"--{misplaced.replace('_', '-')} does not apply to {found.title}")
        building: Building = importlib.import_module(f"{__name__}.{found.module}").read(source, **options)
    if goals:
        building = building.with_goals(goals)
    return replace(building, notes=tuple(map(printable, source.notes)))
