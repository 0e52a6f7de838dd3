"""Which room a robot client's report puts it in."""

import math

from wayout.building.locate import room_at
from wayout.building.model import Building
from wayout.environment.trips import Trip
from wayout_protocol.errors import ProtocolError, WayoutError
from wayout_protocol.frames import NOWHERE
from wayout_protocol.messages import Report

_JITTER = 0.3  # metres by which the pose of a robot that stands still may wander


def room_in(report: Report, building: Building, last_trip: Trip | None = None) -> int:
    """NOWHERE if it does not say. A robot that stopped between two rooms has not left the first."""
    if report.room is not None:
        try:
            return building.room(report.room)
        except WayoutError as error:
            raise ProtocolError("unknown-room", str(error)) from error
    if report.pose is None:
        return NOWHERE
    if building.position is None:
        raise ProtocolError(
            "unknown-room", f"the rooms of {building.name} have no positions: report a room, not a pose"
        )
    room = room_at(building, report.pose.x, report.pose.y, report.pose.floor)
    if room is None and last_trip and last_trip.passes(report.pose):
        return last_trip.origin
    return NOWHERE if room is None else room


def is_news(report: Report, earlier: Report | None) -> bool:
    """Whether an idle robot says something else of its place than it did.

    Only news moves it, so an operator's word stands, and a pose on a threshold does not flicker between rooms.
    """
    if not (report.room or report.pose or report.lost):
        return False
    if earlier is None or (report.room, report.lost) != (earlier.room, earlier.lost):
        return True
    now, then = report.pose, earlier.pose
    if now and then:
        return now.floor != then.floor or math.hypot(now.x - then.x, now.y - then.y) > _JITTER
    return now != then
