"""Open-RMF, Nav2 and LIF."""

import json
import math

import numpy as np
import pytest

from tests.building.helpers import FACTS, FILES, MAPS, doors, goal_names, needs_maps
from wayout.building.locate import room_at
from wayout.building.paths import best_costs
from wayout.building.readers import load
from wayout.building.writers.nav2 import to_geojson, with_estimates
from wayout_protocol.errors import WayoutError

RMF, NAV2, LIF = FILES / "two-floors.building.yaml", FILES / "route-graph.geojson", FILES / "plant.lif.json"


def graph_facts():
    for name, facts in FACTS.items():
        if name.startswith("rmf"):
            for fleet, graph in [(None, facts["all_graphs"]), *facts["by_graph_idx"].items()]:
                yield pytest.param(name, fleet, graph.get("with_lifts", graph["lanes_only"]), id=f"{name}-{fleet}")
        elif name.startswith(("nav2", "lif")):
            yield pytest.param(name, None, facts, id=name)


@needs_maps
@pytest.mark.parametrize(("name", "fleet", "facts"), list(graph_facts()))
def test_public_maps_match_their_facts(name, fleet, facts):
    if "campus" in name:
        pytest.importorskip("pyproj")
    building = load(MAPS / name, fleet=fleet)
    assert (len(building.rooms), building.door_count) == (facts["nodes"], facts["directed_edges"])
    for path in facts["paths"]:
        for start, goal, metres in (path["from"], path["to"], path["m"]), (path["to"], path["from"], path["back_m"]):
            cost = best_costs(building.with_goals([str(goal)]))[building.room(str(start))]
            assert cost == pytest.approx(math.inf if metres is None else metres, abs=1e-3)


def test_rmf_floors_are_aligned_and_joined_by_their_lift():
    building = load(RMF, ["office"])
    assert building.rooms == ["lobby", "ground:3", "007", "upper:0", "office"]
    assert building.position == pytest.approx(np.array([[1, -2], [4, -6], [1, -5], [4, -6], [10, -6]]))
    assert best_costs(building) == pytest.approx([15, 10, 18, 6, 0])
    assert building.door_count == 7  # the lane that both fleets have counts once, and 007's is one-way
    assert "statue" in building.notes[1] and "unused" in building.notes[2]


def test_rmf_one_fleet():
    assert load(RMF, fleet="1").rooms == ["lobby", "ground:3", "007"]
    with pytest.raises(WayoutError, match="the graphs are 0, 1"):
        load(RMF, fleet="2")


def test_rmf_level_without_fiducials_uses_its_own_measurement_and_cabin(read):
    fiducials = "fiducials:\n      - [200, 100, a]\n      - [200, 150, b]"
    text = RMF.read_text().replace(fiducials, "measurements: [[0, 1, {distance: [3, 6]}]]")
    assert best_costs(read(text, RMF.name, goals=["office"])) == pytest.approx([15, 10, 18, 6, 0])


def test_rmf_in_metres_and_in_degrees(read):
    level = "levels: {L1: {vertices: [[9, 0, 0, a], [9, 0.001, 0, b]], lanes: [[0, 1, {}]]}}\n"
    assert read(level + "coordinate_system: cartesian_meters", "m.yaml").position.tolist() == [[9, 0], [9, 0.001]]
    pytest.importorskip("pyproj")
    building = read(level + "coordinate_system: wgs84\nparameters: {generate_crs: [1, 'EPSG:32632']}", "d.yaml")
    assert building.position == pytest.approx(np.array([[500_000, 0], [500_000, 110.53]]), abs=0.01)


def test_nav2_ignores_geometry_and_costs_that_may_be_overridden():
    building = load(NAV2)
    assert doors(building) == [("dock", "7", 5), ("7", "1.10", 8), ("1.10", "7", 2)]
    assert (building.room_ids, building.door_ids) == (["5", "7", "9"], ["20", "20", "21"])
    assert building.room("5") == building.room("dock")


def test_lif_keeps_ids_maps_and_stations():
    building = load(LIF, ["Press"])
    assert doors(building) == [("Dock", "N2", 10), ("N2", "N3", 3), ("N3", "N2", 3)]
    assert (building.room_ids, building.door_ids) == (["N1", "N2", "N3"], ["E1", "E2", "E3"])
    assert [building.floors[floor] for floor in building.floor] == ["m1", "m1", "m2"]
    assert goal_names(building) == goal_names(load(LIF, ["S1"])) == ["N2", "N3"]


def test_lif_one_vehicle_type():
    building = load(LIF, ["Press"], fleet="tug")
    assert (doors(building), goal_names(building)) == ([("Dock", "N2", 10)], ["N2"])


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        (RMF, "[4, 2, {", "[40, 2, {", "line 21: there is no vertex 40"),
        (RMF, "[4, 2, {", "[-1, 2, {", "line 21: 'start' must be greater"),
        (RMF, "[10, 20, 0, lobby]", "[ten, 20, 0, lobby]", "line 12: 'x' must be a number"),
        (RMF, "measurements:", "sketches:", "its scale is unknown"),
        (RMF, "[200, 150, b]", "[200, 100, b]", "two fiducials lie at the same spot"),
        (RMF, "name: two-floors", "coordinate_system: wgs84", "needs the parameter 'generate_crs'"),
        (RMF, "name: two-floors", "coordinate_system: web_mercator", "line 2: the coordinate system"),
        (NAV2, '"endid": 9', '"endid": 99', "features[4]: 99 is not listed"),
        (NAV2, '"id": 9', '"id": 7', "features[3]: 7 is listed twice"),
        (NAV2, '"startid": 5, ', "", "features[0].properties.startid: 'startid' is missing"),
        (NAV2, '"frame": "map"', '"frame": "odom"', "several frames"),
        (NAV2, '"cost": 8, ', "", "needs a 'cost'"),
        (NAV2, "\n  ]", ",\n  ]", "this is not valid JSON"),
        (LIF, '"endNodeId": "N3"', '"endNodeId": "N9"', "layouts[0].edges[0]: 'N9' is not listed"),
    ],
)
def test_refuses(refusal, path, old, new, cause):
    assert cause in refusal(path.read_text().replace(old, new), path.name)


def test_a_position_finds_the_nearest_room_on_its_floor():
    building = load(RMF)
    assert room_at(building, 4.2, -6, "ground") == building.room("ground:3")
    assert room_at(building, 4.2, -6, "upper") == building.room("upper:0") == building.room("4.2, -6, upper")
    assert room_at(building, 10, -5, None) == building.room("office")
    for nowhere in (4.2, -6, None), (4.2, -6, "roof"), (30, -6, "upper"), (math.nan, 0, "upper"):
        assert room_at(building, *nowhere) is None
    with pytest.raises(WayoutError, match="add the floor"):
        building.room("4,-6")


def test_two_numbered_rooms_are_not_taken_for_a_position(read):
    building = read(NAV2.read_text().replace('"dock"', '"3"').replace('"1.10"', '"4"'), NAV2.name)
    with pytest.raises(WayoutError, match=r"or write 3\.0,4\.0"):
        building.room("3,4")
    assert building.room("3.0,4.0") == building.room("7")


def test_a_written_route_graph_keeps_node_ids_and_estimates_untried_doors(read):
    text = to_geojson(load(NAV2), with_estimates(load(NAV2), np.array([7.5, np.nan, np.inf])))
    again = read(text, "again.geojson")
    assert doors(again) == [("dock", "7", 7.5), ("7", "1.10", 12)]
    assert again.room_ids == ["5", "7", "9"]
    ids = [feature["properties"]["id"] for feature in json.loads(text)["features"]]
    assert len(set(ids)) == len(ids)
