"""ROS occupancy maps."""

import io
import json
import math
from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.reading import route_detours
from tests.building.helpers import FACTS, MAPS, doors, everything, goal_names, needs_maps
from wayout.building import storage
from wayout.building.locate import room_at
from wayout.building.paths import best_costs
from wayout.building.readers import load
from wayout.building.writers.nav2 import known_costs, to_geojson
from wayout_protocol.errors import WayoutError

Image = pytest.importorskip("PIL.Image")
pytest.importorskip("skimage")

MAP = "image: map.png\nresolution: 0.1\norigin: [10, -20, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25\n"


def three_offices():
    """In a row, each 4.1 m square. A door of 0.9 m in the middle of one wall, and of 0.5 m atop the other."""
    grey = np.zeros((45, 131), np.uint8)
    for left in (2, 45, 88):
        grey[2:43, left : left + 41] = 254
    grey[18:27, 43:45] = grey[4:9, 86:88] = 254
    return grey


@pytest.fixture
def scan(read, tmp_path):
    def scan(pixels, about=MAP, **options):
        Image.fromarray(pixels).save(tmp_path / "map.png")
        return read(about, "map.yaml", **options)

    return scan


def assert_ways_are_clear(building, grey, radius):
    """Follows every door's walk over the image itself."""
    left, bottom, _ = building.scan.origin
    resolution = building.scan.resolution
    clearance = ndimage.distance_transform_edt(grey > 205) * resolution
    for start, end, length in zip(building.door_from, building.door_to, building.length, strict=True):
        way = building.scan.way(start, end)
        assert way[[0, -1]] == pytest.approx(building.position[[start, end]])
        assert sum(math.dist(*line) for line in pairwise(way)) == pytest.approx(length)
        x, y = np.concatenate([np.linspace(*line, int(math.dist(*line) * 200) + 2) for line in pairwise(way)]).T
        rows, columns = len(grey) - 1 - ((y - bottom) / resolution).astype(int), ((x - left) / resolution).astype(int)
        assert clearance[rows, columns].min() >= radius


def test_rooms_are_split_at_their_doors(scan):
    building = scan(three_offices(), goals=["21.9,-19.7"])
    assert building.rooms == ["E12S18", "E17S18", "E21S18"]
    assert building.position == pytest.approx(np.array([[12.25, -17.75], [16.55, -17.75], [20.85, -17.75]]), abs=0.11)
    assert goal_names(building) == ["E21S18"]
    straight, round_the_wall = -np.diff(best_costs(building))
    assert straight == pytest.approx(4.3, abs=0.11)
    assert round_the_wall == pytest.approx(2 * math.hypot(1.9, 1.6) + 0.5, abs=0.2)
    assert_ways_are_clear(building, three_offices(), 0.2)


def test_a_wider_robot_loses_the_narrow_door(scan):
    assert [door[:2] for door in doors(scan(three_offices(), robot_radius=0.3))] == [
        ("E12S18", "E17S18"),
        ("E17S18", "E12S18"),
    ]


def test_unknown_space_is_never_free(scan):
    grey = three_offices()
    grey[18:27, 43:45] = 205
    assert scan(grey).door_count == 2
    with_alpha = np.dstack([three_offices(), np.where(grey == 205, 0, 255).astype(np.uint8)])
    assert scan(with_alpha).door_count == 2


def test_speckles_divide_no_room(scan):
    grey = three_offices()
    grey[10:40:10, 10:40:10] = 0
    assert len(scan(grey).rooms) == 3


def test_a_long_corridor_is_cut_into_stretches(scan):
    building = scan(np.full((15, 400), 254, np.uint8))
    assert 4 <= len(building.rooms) <= 10
    assert building.door_count == 2 * (len(building.rooms) - 1)


@pytest.mark.parametrize(
    ("change", "about"),
    [
        (lambda grey: np.dstack([grey] * 3), MAP),
        (lambda grey: grey.astype(np.uint16) * 257, MAP),
        (lambda grey: grey > 0, MAP),
        (lambda grey: 255 - grey, MAP.replace("negate: 0", "negate: true")),
        (lambda grey: np.where(grey, 0, 255).astype(np.uint8), MAP + "mode: raw"),
        (lambda grey: np.pad(grey, ((30, 0), (0, 30)), constant_values=205), MAP),
    ],
    ids=["rgb", "16 bits", "1 bit", "negated", "raw", "wider"],
)
def test_other_images_of_the_same_map(scan, change, about):
    assert everything(scan(change(three_offices()), about)) == everything(scan(three_offices()))


def test_the_origin_may_be_turned(scan):
    building = scan(three_offices(), MAP.replace("-20, 0", f"-20, {math.pi / 2}"))
    assert building.position[0] == pytest.approx([7.75, -17.75], abs=0.11)
    assert [room_at(building, *position, None) for position in building.position] == [0, 1, 2]


def test_no_room_is_in_a_wall_or_off_the_map(scan):
    building = scan(three_offices())
    assert room_at(building, 9.95, -18, None) is None
    with pytest.raises(WayoutError, match="not in free space"):
        building.with_goals(["14.4,-19"])


def test_a_stored_scan_keeps_its_ways(scan):
    building = scan(three_offices())
    again = storage.from_bytes(storage.to_bytes(building))
    assert again.scan.way(2, 1).tolist() == building.scan.way(1, 2)[::-1].tolist()


def test_a_route_graph_goes_round_the_corners(scan, read):
    building = scan(three_offices(), goals=["E21S18"])
    text = to_geojson(building, known_costs(building))
    graph = read(text, "graph.geojson", goals=["E21S18"])
    assert best_costs(graph)[:3] == pytest.approx(best_costs(building))
    assert len(graph.rooms) > 3
    for edge in (feature for feature in json.loads(text)["features"] if "cost" in feature["properties"]):
        assert edge["properties"]["cost"] == pytest.approx(math.dist(*edge["geometry"]["coordinates"]))


@pytest.mark.parametrize(
    ("about", "options", "cause"),
    [
        (MAP.replace("map.png", "gone.png"), {}, "line 1: the image 'gone.png' is not in"),
        (MAP.replace("map.png", "map.yaml"), {}, "line 1: the image 'map.yaml' cannot be read"),
        (MAP.replace("0.1", "0"), {}, "line 2: 'resolution' must be greater"),
        (MAP.replace("origin", "middle"), {}, "'origin' is missing"),
        (MAP.replace("negate", "Negate"), {}, "line 4: ROS reads this key only as 'negate'"),
        (MAP.replace("0.25", "0.001"), {}, "no free space"),
        (MAP, {"robot_radius": 5}, "a robot of radius 5 m has no"),
        (MAP, {"robot_radius": -1}, "0 metres or more"),
    ],
)
def test_refuses(scan, about, options, cause):
    with pytest.raises(WayoutError, match=cause):
        scan(three_offices(), about, **options)


def test_refuses_a_huge_or_cut_off_image(refusal, tmp_path):
    (tmp_path / "map.png").write_bytes(b"P5 9000 9000 255\n")
    assert "more than 64,000,000 pixels" in refusal(MAP, "map.yaml")
    Image.fromarray(three_offices()).save(whole := io.BytesIO(), "PPM")
    (tmp_path / "map.png").write_bytes(whole.getvalue()[:500])
    assert "cannot be read" in refusal(MAP, "map.yaml")


@needs_maps
@pytest.mark.parametrize("name", [name for name in FACTS if name.startswith("ros_map")])
def test_public_scans(name):
    building = load(MAPS / name)
    assert np.count_nonzero(building.scan.grey == 254) == FACTS[name]["free_if_205_unknown"]
    grey = np.asarray(Image.open((MAPS / name).with_name(FACTS[name]["yaml"]["image"])))
    assert_ways_are_clear(building, grey, 0.2)
    assert 0.92 < np.median(route_detours(building, 0.2, goals=4)) < 1.2
