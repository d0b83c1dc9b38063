"""`evita map`, and what pictures show."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from apollo_bridge.mapmodel.model import Control, Lane
from apollo_bridge.mapmodel.remarks import Remarks
from evita_ros.maps.assembly import assembled, stop_at
from evita_ros.maps.remarks import losses_in
from evita_ros.pictures.viewport import Viewport
from maps.opendrive_samples import lane, opendrive, road, section, signal, signals

ACROSS_TOWN = """\
map: town
settings: {max_steps: 30}
vehicles: [{start: {lane: 13, s: 30}, speed: 8, goal: {lane: 2, s: 60}}]
"""


def texts_in(svg):
    return re.findall(r"<!-- (.*?) -->", Path(svg).read_text())


def test_it_lists_the_phases_and_draws_every_id(evita):
    facts = evita("map town --picture town.svg --json").json
    assert (facts["counts"]["lanes"], facts["counts"]["junctions"]) == (54, 3)
    lit = facts["junctions"][0]
    assert facts["names"][str(lit["id"])] == "lights"
    assert lit["place"] == "junction-lights"
    assert [phase["lanes"] for phase in lit["phases"]] == [[5, 6], [1], [9, 10], [13]]
    assert set(map(str, range(1, 73))) <= set(texts_in("town.svg"))
    assert "phase 3: light 67 (signal_south) for lane 13 (" in evita("map town").out


def test_it_names_what_is_left_out_and_the_defects_by_the_ids_of_the_file(evita):
    lanes = section(lane(-1) + lane(-2, kind="sidewalk"))
    far = '<link><successor elementType="road" elementId="c" contactPoint="start"/></link>'
    linked = section(lane(-1, '<link><successor id="-1"/></link>'))
    roads = (
        road("a", lanes),
        road("b", linked, far, start=(100, 0, 0)),
        road("c", start=(210, 0, 0)),
    )
    Path("a.xodr").write_text(opendrive(*roads))
    facts = evita("map a.xodr --json").json
    assert [(one["use"], one["users"]) for one in facts["other_lanes"]] == [
        ("sidewalk", ["pedestrian"])
    ]
    assert [(one["ids"], one["lanes"]) for one in facts["defects"]] == [
        (["b.0.-1 to c.0.-1"], [2, 3]),
        (["a.0.-1 to b.0.-1"], [1, 2]),
    ]
    told = "not linked: a.0.-1 to b.0.-1\n    in pictures and results, the lanes: 1, 2\n"
    assert told in evita("map a.xodr").out


def test_a_light_that_was_not_understood_fails_the_gate_of_its_region_alone(evita):
    unknown = signals(signal(7, "1000099", more='dynamic="yes" orientation="+"'))
    roads = road(1, inside=unknown, length=300), road(2, start=(2000, 0, 0), length=300)
    Path("a.xodr").write_text(opendrive(*roads))
    assert [one["ids"] for one in evita("map a.xodr --json").json["defects"] if one["is_loss"]] == [
        ["7"]
    ]
    line = "campaign a.xodr --scenarios 1 --workers 1 --set max_vehicles=2 --fail-on any"
    near, far = (evita(f"{line} --set region={x},0,150 --out {x}") for x in (150, 2150))
    assert (near.status, "Not understood" in near.out, far.status) == (3, True, 0)


def test_the_second_stop_line_of_a_lane_is_a_loss():
    own = Lane(left=np.array([[0.0, 2], [99, 2]]), right=np.array([[0.0, -2], [99, -2]]))
    controls = {
        (kind, kind): Control(position=at, stops=(stop_at("1", own, at),))
        for kind, at in (("stop_sign", np.array([20.0, 0])), ("signal", np.array([90.0, 0])))
    }
    assembled({"1": own}, remarks := Remarks(), controls=controls)
    (lost,) = losses_in(remarks.all(), [(0, 0)], 0)
    assert (lost.elements, losses_in([lost], [(99, 0)], 0)) == (("stop_sign",), [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["opendrive/opendrive-1.xodr", "lanelet2/urban-1_lanelets_utm.osm"]
)
def test_a_campaign_on_another_format_replays_and_exports_without_the_users_file(
    evita, real_data, name
):
    if is_lanelet2 := name.endswith(".osm"):
        pytest.importorskip("lanelet2")
    own = Path(shutil.copy(real_data / name, "."))
    line = f"campaign {own} --scenarios 3 --workers 1 --set max_steps=30 --out night --json"
    assert evita(line).json["errors"] == 0
    own.unlink()
    assert "reproduced" in evita("replay night 2").out.splitlines()
    for kind in ("commonroad", "yaml", "openscenario"):
        assert evita(f"export night --format {kind} --scenario 2 --to {kind}").status == 0
    assert evita("simulate yaml/2.yaml").status == evita("simulate commonroad/2.xml").status == 0
    if not is_lanelet2:
        files = (Path("openscenario/map.xodr"), real_data / name)
        copy, original = (re.findall(r'<geometry s="(.*?)"', one.read_text()) for one in files)
        assert copy == original != []
        shown = re.findall(r'StateAction name="(.*?)"', Path("openscenario/2.xosc").read_text())
        assert set(shown) == {"10", "12", "20", "22", "30", "32", "40", "42"}


def test_a_run_without_a_finding_shows_its_goal_its_light_and_close_views(evita):
    Path("a.yaml").write_text(ACROSS_TOWN)
    assert evita("simulate a.yaml --picture a.svg").status == 0
    texts = texts_in("a.svg")
    assert {"67", "65", "2"} <= set(texts)
    assert (texts.count("65"), texts.count("13")) == (1, 4)


@pytest.mark.parametrize(
    ("corner", "width", "is_turned"),
    [((300, 300), 5, True), ((300, 300), 200, False), ((30, 30), 1, False), ((400, 5), 5, False)],
)
def test_only_a_long_thin_scene_is_turned(corner, width, is_turned):
    points = np.array([(0, 0), (0, width), corner], dtype=float)
    assert (not np.allclose(Viewport(points)(points), points)) == is_turned


def test_a_bundled_name_means_one_map_to_every_command(evita):
    line = "campaign town --scenarios 1 --workers 1 --set max_steps=2 --json"
    assert evita(f"{line} --set region=junction:stops,70").json["region"].endswith(",120,70")
    evita("convert highway --to a.xml").assert_refused("highway is a bundled CommonRoad map")
