"""Each page's examples run as written, in order, and print what is shown."""

import importlib.util
import shutil

import pytest

from tests.docs.pages import PAGES, steps
from tests.docs.reader import Reader, copy_checkout
from tests.processes import ROOT, SHARED

# What a page needs beyond Wayout itself.
MODULES = {
    "docs/buildings.md": ["networkx"],
    "docs/exports.md": ["foxglove", "minari", "pandas"],
    "docs/gymnasium.md": ["gymnasium"],
    "docs/maps.md": ["matplotlib", "skimage"],
}
FILES = {
    "docs/deployment.md": [ROOT / "docker/buildings/office.csv"],
    "docs/maps.md": [
        SHARED / "maps/rmf/hotel.building.yaml",
        SHARED / "maps/nav2_geojson/depot_graph.geojson",
        SHARED / "maps/ros_map/willow/willow-2010-02-18-0.10.yaml",
        SHARED / "maps/ros_map/willow/willow-2010-02-18-0.10.pgm",
        SHARED / "maps/movingai/room-64-64-8.map",
    ],
}


@pytest.mark.parametrize("page", [page for page in PAGES if steps(page)])
def test_a_reader_can_follow_the_page(page, stack):
    if missing := [module for module in MODULES.get(page, []) if not importlib.util.find_spec(module)]:
        pytest.skip(f"needs {', '.join(missing)}")
    for file in FILES.get(page, []):
        if not file.exists():
            pytest.skip("the public maps in ../shared are not here")
        shutil.copy(file, stack.folder)
    copy_checkout(stack.folder)
    reader = Reader(stack)
    reader.follow(page)
    reader.leave()
