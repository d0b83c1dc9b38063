import math
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree
from scenariogeneration import xosc

from evita_ros.core.scenario import goal_area
from evita_ros.export.formats import export
from evita_ros.export.openscenario import openscenario_files
from evita_ros.maps.reading import read_map
from evita_ros.scenarios.file import ScenarioFile
from export.schemas import valid_root

XSD = "OpenSCENARIO_1_0.xsd"


@pytest.fixture
def path(store, tmp_path):
    return export(store, "openscenario", tmp_path, (), everything=False)[0]


@pytest.fixture
def root(path):
    return valid_root(path.read_bytes(), XSD)


def start_step(element):
    return round(10 * float(element.find("StartTrigger//SimulationTimeCondition").get("value")))


@pytest.mark.slow
def test_another_reader_finds_everyones_centre_where_it_was_at_each_step(path, trace):
    scenario = xosc.ParseOpenScenario(str(path))
    assert (path.parent / scenario.roadnetwork.road_file).is_file()
    boxes = {one.name: one.entityobject.boundingbox for one in scenario.entities.scenario_objects}
    assert [*boxes] == ["vehicle_2", "vehicle_3", "vehicle_5", "vehicle_6", "pedestrian_101"]
    assert boxes["vehicle_2"].center.x == pytest.approx(4.508 / 2 - 1.043)
    acts = {act.name: act for act in scenario.storyboard.stories[0].acts}
    for name, box in boxes.items():
        moves = acts[f"{name}_act"].maneuvergroup[0].maneuvers[0].events[0]
        line = moves.action[-1].action.trajectory.shapes
        written = dict(zip((round(10 * float(t)) for t in line.time), line.positions, strict=True))
        for frame in trace.frames:
            if state := frame.everyone.get(int(name.split("_")[1])):
                at, ahead = written.pop(frame.step), box.center.x
                centre = at.x + ahead * math.cos(at.h), at.y + ahead * math.sin(at.h), at.h
                size = box.boundingbox.length, box.boundingbox.width
                assert (*centre, *size) == pytest.approx(state.box, abs=1e-5)
        assert len(written) == 1  # where it then stands


def test_vehicles_start_as_they_did_and_know_their_goals(root, store, record, trace):
    starts = {one.get("entityRef"): one for one in root.iterfind(".//Init//Private")}
    assert len(starts) == len(record.scenario.avs)
    for i, task in record.scenario.avs.items():
        start, name = starts[f"vehicle_{i}"], f"vehicle_{i}"
        assert float(start.find(".//AbsoluteTargetSpeed").get("value")) == task.speed
        first = root.find(f".//Trajectory[@name='{name}_driven']//WorldPosition")
        assert start.find(".//WorldPosition").attrib == first.attrib
        goal = [
            float(one.get("value")) for one in root.find(f".//Vehicle[@name='{name}']/Properties")
        ]
        assert goal == pytest.approx(goal_area(store.road, task.goal)[:3], abs=1e-5)


def test_road_users_come_and_go_when_they_did(root, trace):
    found = {
        (one.get("entityRef"), one[0].tag): start_step(next(one.iterancestors("Event")))
        for one in root.iter("EntityAction")
    }
    steps = {i: [f.step for f in trace.frames if i in f.everyone] for i in (2, 101)}
    assert found == {
        ("vehicle_2", "DeleteEntityAction"): steps[2][-1],
        ("pedestrian_101", "AddEntityAction"): steps[101][0],
        ("pedestrian_101", "DeleteEntityAction"): steps[101][-1],
    }


def test_the_lights_show_what_they_did(root, trace):
    changes = {
        start_step(event): event for event in root.iter("Event") if "lights" in event.get("name")
    }
    changes[0], shown = root.find(".//Init"), {}
    assert len(changes) > 3
    for frame in trace.frames:
        for one in (
            changes[frame.step].iter("TrafficSignalStateAction") if frame.step in changes else ()
        ):
            lamp = one.get("state").split(";").index("on")
            shown[int(one.get("name"))] = ("red", "yellow", "green")[lamp]
        assert shown == frame.lights


def test_the_parameter_ego_frees_just_that_seat_and_waits_for_the_time_out(root):
    assert root.find(".//ParameterDeclaration[@name='Ego']").get("value") == "none"
    for act in root.xpath("//Act[.//EntityRef]"):
        seats = [group.xpath(".//ParameterCondition/@value") for group in act.find("StartTrigger")]
        own = act.find(".//EntityRef").get("entityRef")
        assert seats == [[name] for name in ("none", *root.xpath("//Vehicle/@name")) if name != own]
    _, timed_out = root.find("Storyboard/StopTrigger")
    assert [float(one.get("value")) for one in timed_out.xpath(".//*[@rule]")] == [14.0999]


def test_the_header_has_the_one_version_that_scenario_runner_takes(root):
    assert [root.find("FileHeader").get(key) for key in ("revMajor", "revMinor")] == ["1", "0"]


def test_a_file_for_carla_has_nothing_that_scenario_runner_cannot_play(store, root, tmp_path):
    path = export(store, "carla", tmp_path / "carla", (), everything=False)[0]
    plain = valid_root(path.read_bytes(), XSD)
    assert not plain.xpath("//TrafficSignalAction | //ParameterCondition | //AddEntityAction")
    assert plain.xpath("//Init//Private/@entityRef") == root.xpath("//ScenarioObject/@name")
    assert plain.xpath("//Vertex//@*") == root.xpath("//Vertex//@*")


def test_a_copied_maps_lights_are_ones_that_esmini_can_switch(record, trace, tmp_path):
    text = (Path(__file__).parents[1] / "maps/inputs/other_light_types.xodr").read_text()
    path = tmp_path / "a.xodr"
    path.write_text(text.replace('id="50"', 'id="north" value="-1.0e+0" countryRevision="2013"'))
    road = read_map(path)
    source = ScenarioFile(
        map_path=path, road=road, scenario=replace(record.scenario, agents={}), settings={}
    )
    first = replace(trace.frames[0], lights={line.id: "red" for line in road.stop_lines})
    files = openscenario_files(
        "1", source, replace(trace, frames=[first]), [], max_steps=1, rear_overhang=1.0
    )
    actions = valid_root(files["1.xosc"], XSD).iter("TrafficSignalStateAction")
    assert {one.get("name"): one.get("state") for one in actions} == {"52": "on", "51": "off"}
    copy = etree.fromstring(files["map.xodr"])
    assert copy.xpath("//signal/@id") == ["52", "51"]
    assert not copy.xpath("//signal[@value or @countryRevision]")


@pytest.mark.parametrize("frames", [1, 2, None])
def test_any_run_and_any_message_give_a_valid_file(store, record, trace, frames):
    source = ScenarioFile(
        map_path=store.map_path, road=store.road, scenario=record.scenario, settings={}
    )
    failure = replace(record.outcome.findings[0], detail='<b a="&">é\udcff\x1b[0m')
    cut = replace(trace, frames=trace.frames[:frames])
    files = openscenario_files("1", source, cut, [failure], max_steps=140, rear_overhang=1.0)
    assert valid_root(files["1.xosc"], XSD)[0].get("description") == (
        'Scenario 1. At 2.3 s, red_light: vehicle 6. <b a="&">é  [0m'
    )
