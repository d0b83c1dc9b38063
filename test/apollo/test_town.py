import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import shapely
from apollo_modules.modules.common_msgs.map_msgs.map_pb2 import Map

from apollo_bridge import read_map
from apollo_bridge.mapmodel.model import predecessors

MAPS = Path(__file__).parents[2] / "maps"


@pytest.fixture(scope="module")
def town():
    return read_map(MAPS / "town")


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_the_committed_files_are_what_the_script_builds(tmp_path, hash_seed):
    script = tmp_path / "build_town.py"
    script.write_bytes((MAPS / script.name).read_bytes())
    subprocess.run(
        [sys.executable, script], env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True
    )
    for name in ("town/base_map.bin", "town.xml"):
        built, committed = (
            re.sub(rb' date="[\d-]+"', b"", (folder / name).read_bytes())
            for folder in (tmp_path, MAPS)
        )
        assert built == committed, f"{name} is stale: run maps/build_town.py"


def test_it_converts_without_a_loss(town):
    assert town.notes == ()
    assert town.signal_groups == (
        (("signal_east",), ("signal_north",), ("signal_west",), ("signal_south",)),
    )
    held = {
        id_: [stop.lane for stop in control.stops]
        for (_, id_), control in town._model.controls.items()
    }
    assert held["signal_west"] == ["lights_west_in_1", "lights_west_in_2"]
    assert held["stop_sign_south"] == ["lights_north_out_1"]
    assert held["yield_sign_north"] == ["tee_north_in_1"]
    assert len(held) == 9
    lanes = Counter(lane.junction for lane in town._model.lanes.values() if lane.junction)
    assert lanes == {"lights": 14, "stops": 12, "tee": 6}


def test_each_overlap_is_listed_by_both_its_sides():
    message = Map.FromString((MAPS / "town/base_map.bin").read_bytes())
    kinds = ("lane", "junction", "crosswalk", "signal", "stop_sign", "yield")
    elements = [element for kind in kinds for element in getattr(message, kind)]
    assert len({element.id.id for element in elements}) == len(elements)
    listed = [(one.id.id, overlap.id) for one in elements for overlap in one.overlap_id]
    named = [(side.id.id, overlap.id.id) for overlap in message.overlap for side in overlap.object]
    assert sorted(listed) == sorted(set(named))
    assert all(side.WhichOneof("overlap_info") for one in message.overlap for side in one.object)


def test_apollos_car_stays_within_the_lanes_of_every_movement(town):
    model = town._model
    outlines = {
        id_: shapely.Polygon(np.vstack([lane.right, lane.left[::-1]]))
        for id_, lane in model.lanes.items()
    }
    for id_ in (id_ for id_, lane in model.lanes.items() if lane.junction):
        route = {id_, *model.lanes[id_].successors, *predecessors(model.lanes)[id_]}
        road = shapely.union_all([outlines[lane].buffer(0.001) for lane in route])
        centre = shapely.LineString(model.lanes[id_].centre)
        along = np.arange(0, centre.length - 0.1, 0.25)
        here, next_ = (shapely.get_coordinates(centre.interpolate(along + d)) for d in (0, 0.1))
        ahead = (next_ - here) / np.hypot(*(next_ - here).T)[:, None]
        left = ahead[:, ::-1] * (-1, 1)
        corners = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
        cars = np.stack([here + x * 2.467 * ahead + y * 1.055 * left for x, y in corners], axis=1)
        assert road.covers(shapely.polygons(cars)).all(), id_
