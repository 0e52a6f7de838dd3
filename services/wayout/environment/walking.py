"""Kernels: moves, episodes and starts."""

from wayout.environment.state import (
    BATCHES,
    DEALT,
    EPISODES,
    LOGGED,
    MAIL,
    MOVES,
    NO_EPISODE,
    NO_ROW,
    ROWS,
    SEEN,
    SURPRISES,
    TRIED,
    UNEXPLORED,
    UNTRIED,
    EpisodeLog,
    Fleet,
    Mail,
    Sight,
    Starts,
    State,
)
from wayout.kernels import helper, hot_kernel, kernel, roll, roll_below
from wayout_protocol.columns import Array
from wayout_protocol.frames import (
    CUT_OFF,
    END_EPISODE,
    NOWHERE,
    ONGOING,
    REST,
    STRANDED,
    Acts,
)

ANYWHERE = -2  # in place of a start: deal one


@hot_kernel
def walk(state: State, acts: Acts, robots: int, ms: int) -> int:
    """Carry out the acts of built-in robots, and mark clients as away.

    Returns the position of the first act that names no robot or no door, having moved nothing; or else -1.
    """
    layout, fleet, mail, tally = state.layout, state.fleet, state.mail, state.tally
    for index in range(len(acts.robot)):
        robot, choice = acts.robot[index], acts.door[index]
        if robot >= robots or choice < END_EPISODE:
            return index
        room = fleet.room[robot]
        is_no_door = room != NOWHERE and choice >= layout.first_door[room + 1] - layout.first_door[room]
        if is_no_door and _awaits_act(fleet, mail, robot):
            return index

    logged = tally[LOGGED]
    for index in range(len(acts.robot)):
        robot, choice = acts.robot[index], acts.door[index]
        if choice == REST or not _awaits_act(fleet, mail, robot):
            continue
        room, ending = fleet.room[robot], CUT_OFF
        if choice != END_EPISODE:
            if robot >= fleet.built_in:
                fleet.away[robot] = True
                continue
            door = layout.first_door[room] + choice
            through = layout.opens[door] >= 1 or roll(state.starts.dice) < layout.opens[door]
            reward = layout.reward[door] if through else layout.failure_reward[door]
            ending = _move(state, robot, door, layout.door_to[door] if through else NOWHERE, reward)
        if ending != ONGOING:
            _restart(state, robot, ending, ANYWHERE if robot < fleet.built_in else room)
    _close_batch(state, logged, ms)
    return -1


@kernel
def arrive(state: State, robot: int, door: int, room: int, reward: float, ms: int) -> None:
    """A client's move has ended in `room`, or NOWHERE if it stayed. It cannot be lifted, so it starts again there."""
    logged = state.tally[LOGGED]
    state.fleet.away[robot] = False
    ending = _move(state, robot, door, room, reward)
    if ending != ONGOING:
        _restart(state, robot, ending, NOWHERE if ending == STRANDED else state.fleet.room[robot])
    _close_batch(state, logged, ms)


@kernel
def restart(state: State, robots: Array, ending: int, start: int) -> None:
    """End these robots' episodes, and put them in `start`, ANYWHERE or NOWHERE."""
    for robot in robots:
        state.fleet.away[robot] = False
        _restart(state, robot, ending, start)


@kernel
def close_rows(fleet: Fleet, rows: EpisodeLog, tally: Array) -> None:
    """Bring the rows of ongoing episodes up to date, before the log is handed on."""
    for row in range(tally[ROWS]):
        if rows.ending[row] == ONGOING:
            _fill_row(fleet, rows, rows.walker[row], ONGOING)


@helper
def _awaits_act(fleet: Fleet, mail: Mail, robot: int) -> bool:
    """An act can be overtaken: the robot has left or been put elsewhere, and the agent has yet to hear."""
    return bool(fleet.room[robot] != NOWHERE and not mail.waiting[robot] and not fleet.away[robot])


@helper
def _move(state: State, robot: int, door: int, entered: int, reward: float) -> int:
    """Log one move of a robot that has no mail waiting, and post its observation. Returns how it ends the episode."""
    layout, fleet, mail, sight, starts, log, rows, tally = state
    origin = fleet.room[robot]
    room = origin if entered == NOWHERE else entered
    is_surprise = room != layout.door_to[door] or reward != layout.reward[door]
    if fleet.row[robot] == NO_ROW:
        if fleet.episode[robot] == NO_EPISODE:
            tally[EPISODES] += 1
            fleet.episode[robot], fleet.start[robot] = tally[EPISODES], origin
            fleet.steps[robot], fleet.total[robot] = 0, 0.0
        _open_row(fleet, rows, tally, robot)
    steps = fleet.steps[robot] + 1
    fleet.room[robot], fleet.steps[robot] = room, steps
    fleet.total[robot] += reward

    if starts.tried[door] != TRIED:
        starts.untried[origin] -= starts.tried[door] == UNTRIED
        starts.tried[door] = TRIED

    logged = tally[LOGGED]
    log.robot[logged], log.door[logged] = robot, door
    tally[MOVES], tally[LOGGED] = tally[MOVES] + 1, logged + 1
    if is_surprise:
        surprise = tally[SURPRISES]
        log.surprise_move[surprise] = tally[MOVES]
        log.surprise_room[surprise], log.surprise_reward[surprise] = room, reward
        tally[SURPRISES] += 1

    _post(mail, tally, robot, _number(sight, tally, room), reward)
    ending: int = ONGOING if entered == NOWHERE else layout.ending[room]
    return CUT_OFF if ending == ONGOING and steps >= layout.max_steps else ending


@helper
def _restart(state: State, robot: int, ending: int, start: int) -> None:
    fleet, mail, tally = state.fleet, state.mail, state.tally
    if fleet.episode[robot] != NO_EPISODE:
        _open_row(fleet, state.episodes, tally, robot)
        _fill_row(fleet, state.episodes, robot, ending)
        fleet.episode[robot] = NO_EPISODE
    fleet.room[robot] = _deal(state.starts, tally) if start == ANYWHERE else start
    row = mail.row[robot] if mail.waiting[robot] else _post(mail, tally, robot, NOWHERE, 0.0)
    mail.rows.start[row] = NOWHERE if start == NOWHERE else _number(state.sight, tally, fleet.room[robot])
    if mail.rows.ending[row] == ONGOING:
        mail.rows.ending[row] = ending


@helper
def _deal(starts: Starts, tally: Array) -> int:
    """A random room with untried doors; once there is none, the next card, so that every room's turn comes."""
    while tally[UNEXPLORED]:
        pick = roll_below(starts.dice, tally[UNEXPLORED])
        room = starts.unexplored[pick]
        if starts.untried[room]:
            return int(room)
        tally[UNEXPLORED] -= 1
        starts.unexplored[pick] = starts.unexplored[tally[UNEXPLORED]]
    deck, top = starts.deck, tally[DEALT]
    if starts.shuffled:
        pick = top + roll_below(starts.dice, len(deck) - top)
        deck[top], deck[pick] = deck[pick], deck[top]
    tally[DEALT] = top + 1 if top + 1 < len(deck) else 0
    return int(deck[top])


@helper
def _post(mail: Mail, tally: Array, robot: int, room: int, reward: float) -> int:
    """Add a row for a robot that has none, and return it."""
    row, rows = int(tally[MAIL]), mail.rows
    tally[MAIL], mail.waiting[robot], mail.row[robot] = row + 1, True, row
    rows.robot[row], rows.room[row], rows.reward[row] = robot, room, reward
    rows.start[row], rows.ending[row] = NOWHERE, ONGOING
    return row


@helper
def _open_row(fleet: Fleet, rows: EpisodeLog, tally: Array, robot: int) -> None:
    if fleet.row[robot] == NO_ROW:
        row = fleet.row[robot] = tally[ROWS]
        tally[ROWS] += 1
        rows.episode[row], rows.walker[row], rows.start[row] = fleet.episode[robot], robot, fleet.start[robot]
        rows.earlier[row], rows.ending[row] = fleet.steps[robot], ONGOING


@helper
def _fill_row(fleet: Fleet, rows: EpisodeLog, robot: int, ending: int) -> None:
    row = fleet.row[robot]
    rows.steps[row], rows.reward[row], rows.ending[row] = fleet.steps[robot], fleet.total[robot], ending
    fleet.row[robot] = NO_ROW


@helper
def _close_batch(state: State, logged_before: int, ms: int) -> None:
    tally = state.tally
    if tally[LOGGED] > logged_before:
        state.moves.batch_size[tally[BATCHES]] = tally[LOGGED] - logged_before
        state.moves.batch_ms[tally[BATCHES]] = ms
        tally[BATCHES] += 1


@helper
def _number(sight: Sight, tally: Array, room: int) -> int:
    if sight.number[room] == NOWHERE:
        sight.number[room], sight.rooms[tally[SEEN]] = tally[SEEN], room
        tally[SEEN] += 1
    return int(sight.number[room])
