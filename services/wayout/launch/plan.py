"""What `wayout run` makes of its options, and what it refuses before anything starts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from wayout.building import paths, rewards
from wayout.building.model import Building
from wayout.launch import quickening, seating
from wayout.settings import AgentSettings, EnvironmentSettings, new_seed
from wayout_protocol.errors import WayoutError

_CLASSIC_ALONE = 64  # doors: up to here one robot, as taught; a larger building needs the speed of a fleet
_LARGEST_CLASSIC_FLEET = 4096


class Plan(NamedTuple):
    environment: EnvironmentSettings
    agent: AgentSettings
    quickens: bool

    @property
    def is_for_clients(self) -> bool:
        return self.environment.robots == 0

    @property
    def is_open_ended(self) -> bool:
        return not self.agent.counted and (self.is_for_clients or self.agent.walks_on)

    @property
    def shares_core(self) -> bool:
        """Only at full speed, and not with a learner of the user's, which may want every core."""
        at_full_speed = not self.is_for_clients and self.environment.pace is None
        is_users_own = ":" in (self.agent.learner or "")
        return seating.IS_POSSIBLE and at_full_speed and not is_users_own


def make_plan(building: Building, walks: Sequence[str | Sequence[str]], options: dict[str, Any], watched: bool) -> Plan:
    """Built-in robots that are `watched`, and have been given no pace, start slowly and gather speed."""
    environment, agent = _settings(building, walks, options)
    quickens = watched and environment.robots != 0 and environment.pace is None
    if quickens:
        environment = environment.model_copy(update={"pace": quickening.FIRST_PACE})
    return Plan(environment, agent, quickens)


def _settings(
    building: Building, walks: Sequence[str | Sequence[str]], options: dict[str, Any]
) -> tuple[EnvironmentSettings, AgentSettings]:
    options = {
        name: value
        for name, value in options.items()
        if not (value is None or (isinstance(value, tuple) and not value))
    }
    if unknown := sorted(options.keys() - {*EnvironmentSettings.model_fields, *AgentSettings.model_fields}):
        raise WayoutError(f"there is no option {unknown[0]!r}")
    options.setdefault("seed", new_seed())
    if walks:
        options |= _script(building, walks, options)
    if options["learner"] != "sweep" and building.door_count > _CLASSIC_ALONE:
        options.setdefault("robots", min(building.door_count // 4, _LARGEST_CLASSIC_FLEET))
    environment, agent = EnvironmentSettings.among(options), AgentSettings.among(options)
    scheme = environment.rewards or rewards.default_scheme(building)
    rewards.check_discount(building, scheme, agent.discount or 0.0)
    if agent.learner != "sweep" and environment.robots != 0 and not (agent.counted or agent.walks_on):
        _check_can_settle(building, environment, agent)
    return environment, agent


def _check_can_settle(building: Building, environment: EnvironmentSettings, agent: AgentSettings) -> None:
    mend = "give --moves or --episodes, or use --learner sweep"
    if ((building.opens > 0) & (building.opens < 1)).any():
        raise WayoutError(f"{agent.learner} never settles where doors open by chance, as Q keeps changing: {mend}")
    if agent.learner == "classic" and agent.epsilon == 0:
        raise WayoutError(f"with --epsilon 0 classic does not retry every door, so it never settles: {mend}")
    if agent.learner == "classic" and agent.epsilon < 1 and environment.start and building.door_count > _CLASSIC_ALONE:
        raise WayoutError(f"from a --start, with --epsilon below 1, classic may never reach the far doors: {mend}")
    in_the_end = building.opens > 0
    for change in building.changes:
        in_the_end[change.door] = change.open
    if building.changes and (paths.stranded(building, in_the_end) & ~paths.stranded(building)).any():
        raise WayoutError(f"{agent.learner} never settles once a scheduled change cuts rooms off: {mend}")


def _script(building: Building, walks: Sequence[str | Sequence[str]], options: dict[str, Any]) -> dict[str, Any]:
    for name in ("robots", "start", "avoid", "episodes", "max_steps"):
        if name in options and (name, options[name]) != ("robots", 1):
            raise WayoutError(f"--walk says where one robot goes, and so excludes --{name.replace('_', '-')}")
    starts, script = [], []
    for walk in walks:
        names = _split(building, walk) if isinstance(walk, str) else list(walk)
        rooms = [building.room(name) for name in names]
        if len(rooms) < 2:
            raise WayoutError(f"a walk names at least two rooms, such as B,F; {walk!r} does not")
        if ends := [room for room in rooms[1:-1] if building.is_goal[room]]:
            raise WayoutError(f"the walk {','.join(names)} ends at {building.rooms[ends[0]]}, which is a goal")
        starts.append(names[0])
        script.append([_door_between(building, *pair) for pair in pairwise(rooms)])
    return {"start": starts, "script": script, "robots": 1}


def _split(building: Building, walk: str) -> list[str]:
    """At commas, but for those inside a room's name, as in a grid's 3,4."""
    names, pieces = [], [piece.strip() for piece in walk.split(",")]
    while pieces:
        known = (n for n in range(1, len(pieces) + 1) if ",".join(pieces[:n]) in building.room_numbers)
        size = next(known, 1)
        names.append(",".join(pieces[:size]))
        del pieces[:size]
    return names


def _door_between(building: Building, room: int, other: int) -> str:
    doors = [door for door in building.doors_between(room, other) if building.opens[door] > 0]
    if not doors:
        raise WayoutError(f"no open door leads from {building.rooms[room]} to {building.rooms[other]}")
    return building.door_name(doors[0])
