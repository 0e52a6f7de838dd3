import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from tests.exports.helpers import recorded
from tests.processes import TUTORIAL_Q, same_q, wayout
from wayout.exports import export

minari = pytest.importorskip("minari")


@pytest.mark.parametrize("run", ["awkward", "fleet"])
def test_minari_reads_every_episode_whole(run, request, monkeypatch):
    monkeypatch.setattr("wayout.exports.minari._LARGE_MASKS", 8000)  # so that the fleet's longer ones are compressed
    run = request.getfixturevalue(run)
    export("my walks.minari", run)
    dataset = minari.MinariDataset("my walks.minari/data")
    building, moves = recorded(run)
    door_counts = np.diff(building.first_door)
    assert (dataset.total_steps, dataset.total_episodes) == (len(moves.step), moves.episode.max())
    assert dataset.spec.dataset_id == "my-walks-v0"
    assert (dataset.observation_space.n, dataset.action_space.n) == (len(building.rooms), door_counts.max())
    for episode in dataset.iterate_episodes():
        own = moves.where(np.flatnonzero(moves.episode == episode.id + 1))
        assert np.array_equal(episode.observations, [own.room[0], *own.next_room])
        assert np.array_equal(building.first_door[own.room] + episode.actions, own.door)
        assert np.array_equal(episode.rewards, own.reward)
        assert np.array_equal(episode.terminations, own.terminated)
        assert np.array_equal(episode.truncations, own.truncated)
        assert np.array_equal(episode.infos["action_mask"].sum(axis=1), door_counts[episode.observations])


def test_the_masks_of_a_long_episode_are_not_held_at_once():
    offices = "".join(f"hub,office {number},1\n" for number in range(5000))
    Path("hub.csv").write_text(f"from,to,opens\n{offices}hub,street,1e-12\n")
    options = ("--learner", "classic", "--robots", 1, "--start", "hub", "--max-steps", 20_000, "--moves", 20_000)
    wayout("run", "hub.csv", "--goal", "street", *options)
    export("first.minari", episodes="1")  # imports all that is needed
    tracemalloc.start()
    try:
        export("hub.minari")
        assert tracemalloc.get_traced_memory()[1] < 20e6  # the masks are 100 MB
    finally:
        tracemalloc.stop()
    episode = minari.MinariDataset("hub.minari/data")[0]
    assert len(episode) == 20_000
    assert np.array_equal(episode.infos["action_mask"].sum(axis=1), np.where(episode.observations == 0, 5001, 1))


def test_the_tutorials_q_can_be_learned_from_the_dataset_alone(tutorial, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    wayout("export", "tutorial-v3", "--run", tutorial)
    assert list(minari.list_local_datasets()) == ["tutorial-v3"]
    dataset = minari.load_dataset("tutorial-v3")
    q = np.zeros((dataset.observation_space.n, dataset.action_space.n))
    for episode in list(dataset.iterate_episodes()) * 30:
        for step, (room, ahead) in enumerate(zip(episode.observations, episode.observations[1:], strict=False)):
            future = 0 if episode.terminations[step] else q[ahead].max()
            q[room, episode.actions[step]] = episode.rewards[step] + 0.8 * future
    names = json.loads(Path("tutorial-v3/names.json").read_text())
    table = {room: dict(zip(names["doors"][at], q[at], strict=False)) for at, room in enumerate(names["rooms"])}
    assert same_q(table, TUTORIAL_Q)


def test_chosen_episodes_replace_a_dataset_and_keep_their_numbers(tutorial):
    export("walks.minari", tutorial)
    export("walks.minari", tutorial, "9,4", force=True)
    dataset = minari.MinariDataset("walks.minari/data")
    facts = [(each["id"], each["episode"], each["ending"]) for each in dataset.storage.get_episode_metadata([0, 1])]
    assert (len(dataset), facts) == (2, [(0, 4, "goal"), (1, 9, "goal")])


def test_a_live_runs_unended_episodes_are_truncated(stack):
    Path("hall.txt").write_text("." * 2000)
    stack.start(
        ["hall.txt", "--goal", "0,0", "--start", "1999,0", "--robots", 3, "--pace", 50],
        ["--learner", "classic", "--when-settled", "continue"],
    )
    stack.wait_for(lambda status: status.moves - status.unrecorded > 30)
    done = export("live.minari", stack.run)
    episodes = list(minari.MinariDataset("live.minari/data").iterate_episodes())
    assert sum(map(len, episodes)) == done.moves > 30
    assert [np.flatnonzero(each.truncations).tolist() for each in episodes] == [[done.moves // 3 - 1]] * 3
