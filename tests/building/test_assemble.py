import subprocess
import sys

import numpy as np
import pytest

from tests.building.helpers import FILES, doors, everything
from wayout.building import storage
from wayout.building.assemble import assemble
from wayout.building.model import Change
from wayout.building.readers import load
from wayout_protocol.errors import WayoutError
from wayout_protocol.limits import MAX_DOORS_PER_ROOM


def test_doors_keep_their_order_with_their_names_ids_and_changes():
    building = assemble(
        "b",
        ["a", "b", "c"],
        [1, 0, 1, 0],
        [2, 2, 0, 1],
        length=[1, 2, 3, 4],
        door_names={0: "gate"},
        door_ids=["w", "x", "y", "z"],
        changes=[Change(9, 1, True), Change(5, 2, False)],
    )
    assert doors(building) == [("a", "c", 2), ("a", "b", 4), ("b", "c", 1), ("b", "a", 3)]
    assert building.door_names.tolist() == ["c", "b", "gate", "a"]
    assert building.door_ids == ["x", "z", "w", "y"]
    assert building.changes == (Change(5, 3, False), Change(9, 0, True))


def test_repeated_names_are_numbered_without_taking_a_name_in_use():
    assert assemble("b", ["a", "a", "a#2", "a"], [], []).rooms == ["a", "a#3", "a#2", "a#4"]
    building = assemble("b", ["a", "b", "c"], [0, 0, 0], [1, 1, 2], door_names={2: "b"})
    assert building.door_names.tolist() == ["b", "b#2", "b#3"]


@pytest.mark.parametrize(
    ("rooms", "fields", "cause"),
    [
        (["a", ""], {}, "no name"),
        (["a", "b\x1b[2J"], {}, "control character"),
        (["a", "b" * 201], {}, "longer than 200"),
        (["a"], {}, "not listed"),
        (["a", "b"], {"length": -1}, "length -1"),
        (["a", "b"], {"length": np.nan}, "length nan"),
        (["a", "b"], {"length": np.inf}, "length inf"),
        (["a", "b"], {"opens": 1.5}, "opens 1.5"),
    ],
)
def test_refuses(rooms, fields, cause):
    with pytest.raises(WayoutError, match=cause):
        assemble("b", rooms, [0], [1], **fields)


def test_refuses_a_room_with_too_many_doors():
    many = MAX_DOORS_PER_ROOM + 1
    with pytest.raises(WayoutError, match="'hub' has more than 32,767 doors"):
        assemble("b", ["hub", "b"], [0] * many, [1] * many)


@pytest.mark.parametrize("name", ["format-1/everything.yaml", "format-1/grid.yaml", "cases/reward-table.tsv"])
def test_a_stored_building_is_the_same_building(name):
    building = load(FILES / name)
    assert everything(storage.from_bytes(storage.to_bytes(building))) == everything(building)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import wayout.building.storage", {"scipy", "yaml", "pydantic", "numba"}),
        ("import wayout.cli.buildings", {"numpy", "yaml", "pydantic"}),
        ("import wayout.building.summary, wayout.building.readers as r; r.load()", {"numba", "PIL", "skimage"}),
    ],
)
def test_imports_stay_light(code, unwanted):
    output = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not unwanted & set(output.split())


@pytest.mark.parametrize("typed", ["ffice 7351", "Office 7351 ?", "offcie 7351", "xoffice 7351"])
def test_a_slip_is_recognised_among_many_like_names(typed):
    building = assemble("tower", [f"office {number}" for number in range(10_000)], [], [])
    with pytest.raises(WayoutError, match="did you mean 'office 7351'"):
        building.room(typed)


@pytest.mark.parametrize(("typed", "meant"), [("kitchen", "main kitchen 2"), ("rom 17x", "room 17")])
def test_a_name_is_recognised_by_its_middle(typed, meant):
    names = [f"{kind} {number}" for kind in ("lab", "room") for number in range(400)]
    with pytest.raises(WayoutError, match=f"did you mean '{meant}'"):
        assemble("school", [*names, "main kitchen 2"], [], []).room(typed)
