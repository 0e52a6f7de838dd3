"""Saying where in a file a failure lies."""

from pathlib import Path
from types import TracebackType
from typing import NamedTuple

from wayout_protocol.errors import WayoutError


class PlacedError(WayoutError):
    """A failure that already names its file."""


class Place(NamedTuple):
    """As a context, it puts its name before any failure inside it."""

    path: Path
    spot: int | str | None = None  # a line, or the keys that lead there

    def error(self, cause: object) -> PlacedError:
        spot = f"line {self.spot}" if isinstance(self.spot, int) else self.spot
        return PlacedError(f"{self.path}, {spot}: {cause}" if self.spot else f"{self.path}: {cause}")

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, WayoutError) and not isinstance(error, PlacedError):
            raise self.error(error) from None
