"""A walk to be watched. Its first moves teach the most, but at their pace the tutorial would take over an hour."""

FIRST_PACE = 2.0  # moves a second
_SLOW_FOR = 20.0  # seconds
_DOUBLES_EVERY = 8.0
_SHORTEST_PAUSE = 1e-4


def pause_after(seconds: float, pace: float) -> float:
    """The seconds between a robot's moves, this long after the first."""
    pause: float = 0.5 ** (max(seconds - _SLOW_FOR, 0) / _DOUBLES_EVERY) / pace
    return pause if pause > _SHORTEST_PAUSE else 0.0
