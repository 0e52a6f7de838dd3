"""Services start in any order, and any of them can die while the others carry on."""

import itertools
import socket
from contextlib import closing

import numpy as np
import pytest

from benchmarks import chaos
from tests.processes import TUTORIAL_Q, needs_posix, refusal, same_q, until, wayout, wayout_json
from tests.recovery import checks
from tests.recovery.relay import Relay
from wayout.recording.reader import Recording
from wayout_protocol.columns import decompress
from wayout_protocol.frames import INTERRUPTED, ONGOING
from wayout_protocol.links import Client
from wayout_protocol.messages import Halt

pytestmark = needs_posix
ROBOTS, PACE = 4, 100
WALK_ON = ("--when-settled", "continue")


@pytest.fixture
def grid(tmp_path):
    building = checks.write_doors(tmp_path / "grid.csv", checks.grid_doors(12))
    return building, "--goal", checks.GOAL, "--robots", ROBOTS, "--pace", PACE


def walk_on(stack, moves=200):
    """Until that many more moves are on disk."""
    since = stack.status().moves
    return stack.wait_for(lambda status: status.moves - status.unrecorded > since + moves)


def saved_facts(path):
    return decompress(path.read_bytes()[len(b"Wayout Q") + 4 :])[1]


def finish(stack):
    stack.processes["agent"].terminate()
    assert stack.processes["agent"].wait(60) == 0
    moves = stack.status().moves
    stack.stop()
    assert [process.returncode for process in stack.processes.values()] == [0] * len(stack.processes)
    assert checks.verified_moves(stack.run) == moves
    return moves


@pytest.mark.parametrize("order", list(itertools.permutations(["monitor", "environment", "agent"])), ids="-".join)
def test_services_start_in_any_order(stack, order):
    for name in order:
        getattr(stack, f"start_{name}")()
        until(lambda name=name: any(sign in stack.log(name) for sign in ("waiting for", " at tcp:", "settled")), 120)
    stack.wait_for(lambda status: status.settled)
    finish(stack)
    with Recording(stack.run) as recording:
        assert same_q(recording.learned().table(), TUTORIAL_Q)


@pytest.mark.parametrize("learner", ["classic", "sweep"])
@pytest.mark.parametrize("when_settled", ["stop", "continue"])
def test_the_settled_q_is_on_disk_once_the_status_says_settled(stack, learner, when_settled):
    stack.start(agent=("--learner", learner, "--when-settled", when_settled))
    stack.wait_for(lambda status: status.settled)
    with Recording(stack.run) as recording:
        learned = recording.learned()
        assert learned.settled and same_q(learned.table(), TUTORIAL_Q)


@pytest.mark.parametrize("leaving", [(), ("--moves", 10**6, "--when-settled", "stop")], ids=["stays", "leaves"])
def test_a_run_is_not_shown_as_settled_while_its_q_cannot_be_recorded(stack, leaving):
    stack.start_monitor()
    stack.start_environment("--robots", 0)
    with closing(Relay(stack.monitor)) as relay:
        agent = stack.start_agent("--monitor", relay.address, *leaving)
        stack.wait_for(lambda status: status.agent)
        relay.cut()
        stack.start_robot("sim", "sim", "--seconds", 0)
        until(lambda: (stack.run / "q.wayout").exists() and saved_facts(stack.run / "q.wayout")["settled"])
        until(lambda: "does not answer" in stack.log("agent"))
        assert not stack.status().settled
        relay.mend()
        assert not leaving or agent.wait(60) == 0
        stack.wait_for(lambda status: status.settled)


def test_an_agent_that_starts_first_leaves_the_last_run_alone(stack, tmp_path):
    wayout("run", "--moves", 20)
    (old,) = (tmp_path / "runs").iterdir()
    before = (old / "q.wayout").read_bytes()
    links = ("--environment", stack.environment, "--monitor", stack.monitor)
    assert "no monitor is recording" in refusal("agent", *links, "--wait", 0)
    agent = stack.spawn("agent", "agent", *links, "--wait", 120, "--moves", 30)
    stack.start_environment()
    stack.spawn("monitor", "monitor", "--bind", stack.monitor)
    assert agent.wait(120) == 0
    (new,) = set((tmp_path / "runs").iterdir()) - {old}
    assert checks.saved_progress(new) == (30, 30)
    assert (old / "q.wayout").read_bytes() == before


def test_killing_the_monitor_pauses_the_walking_and_loses_nothing(stack, grid):
    stack.start(grid, WALK_ON)
    walk_on(stack)
    stack.kill("monitor")
    paused = stack.wait_for(lambda status: status.paused and not status.monitor)
    assert "does not answer" in paused.paused
    assert 0 < paused.unrecorded <= 2.3 * ROBOTS * PACE
    assert "not recording" in stack.operate("status").stdout
    assert stack.status().moves <= paused.moves + ROBOTS

    stack.start_monitor("--run", stack.folder / "elsewhere")
    stack.wait_for(lambda status: "records another run" in status.paused)
    stack.kill("monitor")

    stack.start_monitor()
    walk_on(stack)
    moves = finish(stack)
    assert checks.assert_each_move_learned_once(stack.run) >= moves - ROBOTS
    assert "recording again" in stack.log("environment")
    wayout("replay", "--verify", "--run", stack.run)


def test_status_notices_a_dead_monitor_with_nothing_to_record(stack):
    stack.start_monitor()
    stack.start_environment()
    assert stack.status().monitor
    stack.kill("monitor")
    stack.wait_for(lambda status: not status.monitor)
    stack.spawn("monitor")
    stack.wait_for(lambda status: status.monitor)


def test_a_counted_run_waits_for_the_monitor_to_take_its_last_snapshot(stack):
    stack.start(("--pace", 100), ("--moves", 150))
    until(lambda: stack.status().moves)
    stack.kill("monitor")
    until(lambda: "does not answer" in stack.log("agent"))
    stack.spawn("monitor")
    assert stack.processes["agent"].wait(60) == 0
    stack.stop()
    assert checks.assert_each_move_learned_once(stack.run) == 150


def test_killing_the_environment_keeps_what_was_acknowledged_and_marks_open_episodes(stack, grid):
    stack.start(grid, (*WALK_ON, "--learner", "classic"))
    stack.operate("door", "close", "5,5", "5,6")
    last = walk_on(stack)
    acknowledged = last.moves - last.unrecorded
    kept = checks.checksum(stack.run, acknowledged)
    stack.kill("environment")
    stack.spawn("environment")
    walk_on(stack, 600)
    finish(stack)  # whose check includes that nobody has passed the closed door

    assert checks.checksum(stack.run, acknowledged) == kept
    with Recording(stack.run) as recording:
        restart = recording.events("environment-started")[1].move
        before = list(recording.moves(last=restart))
        robot, ending = (np.concatenate([getattr(part, name) for part in before]) for name in ("robot", "ending"))
        last_endings = [ending[robot == each][-1] for each in range(ROBOTS)]
    assert restart >= acknowledged
    assert INTERRUPTED in last_endings
    assert ONGOING not in last_endings
    assert np.count_nonzero(ending == INTERRUPTED) == last_endings.count(INTERRUPTED)


def test_a_stop_outlasts_the_environment_and_a_resume_that_timed_out_is_not_obeyed(stack):
    stack.start(("--pace", PACE), WALK_ON)
    stack.operate("stop")
    with Recording(stack.run) as recording:
        until(lambda: recording.events("halt"))
    stack.kill("environment")
    stack.kill("monitor")
    stack.spawn("environment")
    until(lambda: "waiting for the monitor" in stack.log("environment").rpartition("operator:")[2])
    link = Client(stack.environment, "environment")
    link.send(Halt(identity="gave-up", version=1, halted=False).encode())
    stack.spawn("monitor")
    assert "operator" in stack.wait_for(lambda status: status.agent).paused
    link.close()


def test_a_killed_agent_resumes_all_but_two_seconds_of_its_learning(stack, grid):
    stack.start(grid, WALK_ON)
    walk_on(stack, 3 * ROBOTS * PACE)
    stack.kill("agent")
    walked, (_, learned) = stack.status().moves, checks.saved_progress(stack.run)
    assert walked - 2 * ROBOTS * PACE <= learned <= walked

    walked = stack.wait_for(lambda status: not status.unrecorded).moves
    assert stack.start_agent("--moves", 1000).wait(120) == 0
    stack.stop()
    assert checks.saved_progress(stack.run) == (walked + 1000, learned + 1000)
    assert checks.verified_moves(stack.run) == walked + 1000
    assert checks.wrong_doors(stack.run) == 0


def test_an_agent_that_is_stopped_while_it_waits_still_takes_its_leave(stack):
    stack.start()
    stack.wait_for(lambda status: status.settled)
    stack.processes["agent"].terminate()
    assert stack.processes["agent"].wait(60) == 0
    assert "the agent has left" in stack.log("environment")


def test_lost_requests_and_lost_answers_neither_repeat_a_move_nor_break_a_link(stack, grid):
    to_environment, to_monitor = Relay(stack.environment), Relay(stack.monitor)
    try:
        stack.start((*grid, "--monitor", to_monitor.address), (*WALK_ON, "--environment", to_environment.address))
        for relay, loses in itertools.product((to_environment, to_monitor), ("answers", "requests")):
            walk_on(stack, 50)
            lost = relay.bytes_lost
            relay.cut([loses])
            until(lambda relay=relay, lost=lost: relay.bytes_lost > lost)
            relay.mend()
        walk_on(stack, 50)
        moves = finish(stack)
    finally:
        to_environment.close()
        to_monitor.close()
    assert checks.assert_each_move_learned_once(stack.run) >= moves - ROBOTS


def test_a_second_service_on_a_held_port_or_folder_says_so_and_disturbs_nothing(stack):
    stack.start(("--pace", PACE), WALK_ON)
    links = ("--monitor", stack.monitor)
    assert f"cannot listen on {stack.environment}" in refusal("environment", "--bind", stack.environment, *links)
    assert "another monitor is writing" in refusal("monitor", "--bind", "tcp://127.0.0.1:*", "--run", stack.run)
    assert "another agent is writing" in refusal(
        "agent", "--environment", stack.environment, *links, "--run", stack.run
    )
    walk_on(stack, 20)
    finish(stack)
    assert wayout_json("episodes", "--run", stack.run)


def test_a_server_that_never_answers_is_given_up_on(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"tcp://127.0.0.1:{mute.getsockname()[1]}"
        message = refusal("agent", "--environment", address, "--monitor", address, "--run", tmp_path, "--wait", 0.5)
    assert f"no environment answers at {address}" in message


@pytest.mark.timeout(600)
def test_a_short_chaos_run_ends_with_the_exact_q(tmp_path):
    result = chaos.run(tmp_path, faults=12, seed=1)
    assert {"kill agent", "kill environment", "kill monitor"} <= result["faults"].keys()
    assert result["moves_shown_to_be_learned_once"] > 0
