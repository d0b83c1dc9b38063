import json
import re
import shutil
from pathlib import Path

import pytest
from commonroad.common.file_reader import CommonRoadFileReader

import apollo_bridge
from evita_ros import InputError, Settings, run_campaign
from evita_ros.config.settings import load_settings
from evita_ros.core.signals import signal_plan
from evita_ros.export.formats import export
from evita_ros.maps.reading import read_map
from evita_ros.pictures.run_picture import draw_run
from evita_ros.results.folder import map_copy
from evita_ros.results.store import open_store
from evita_ros.run.replay import Replayer
from evita_ros.run.single import read_scenario, simulate
from maps.samples import assert_fits_xsd, written
from towns import AACHEN, APOLLO_TOWN, BORREGAS, PEACH, SAN_FRANCISCO

BUSY = {"algorithm": "evita", "scenarios": 1, "min_vehicles": 4, "max_vehicles": 4, "max_steps": 60}
WALKS = """\
map: town
settings: {max_steps: 130}
lights: {green_steps: 30, first_phase: 3}
vehicles:
  - {start: {lane: 13, s: 50}, speed: 8, goal: {lane: 2, s: 60}}
  - {start: {lane: 9, s: 20}, speed: 8, goal: {lane: 7, s: 60}}
pedestrians:
  - {crosswalk: 56, start_step: 12, reversed: true}
  - {crosswalk: 55, speed: 2}
  - {crosswalk: 55, start_step: 999}
"""


def run(road, folder, **settings):
    return run_campaign(road, Settings(**BUSY | settings), folder, workers=1)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The run of WALKS, and its CommonRoad file."""
    folder = tmp_path_factory.mktemp("walks")
    driven, _ = simulate(written(folder / "a.yaml", WALKS), {}, folder / "out")
    with open_store(folder / "out") as store:
        return driven, export(store, "commonroad", folder, (), everything=True)[0]


@pytest.mark.slow
def test_an_export_shows_the_lights_and_pedestrians_of_the_run(exported):
    driven, path = exported
    assert_fits_xsd(path)
    scene, _ = CommonRoadFileReader(str(path)).open()
    entries = json.loads(path.with_suffix(".evita.json").read_text())["pedestrians"]
    walkers = {e["id"]: scene.obstacle_by_id(e["obstacle"]) for e in entries if "obstacle" in e}
    assert [walker.obstacle_type.value for walker in walkers.values()] == ["pedestrian"] * 2
    lights = scene.lanelet_network.traffic_lights
    for frame in driven.trace.frames:
        shown = {k.traffic_light_id: k.get_state_at_time_step(frame.step).value for k in lights}
        assert shown == frame.lights
        states = {i: walker.state_at_time(frame.step) for i, walker in walkers.items()}
        places = {i: tuple(state.position) for i, state in states.items() if state}
        if frame.step:
            assert places == {i: (state.x, state.y) for i, state in frame.others.items()}


def test_an_export_with_pedestrians_runs_the_same(exported):
    driven, path = exported
    again, summary = simulate(path, {}, None)
    assert (again.scenario, again.outcome) == (driven.scenario, driven.outcome)
    assert [text.split(":")[0] for text in summary.warnings] == ["Pedestrian 103 never set out"]


def test_without_the_sidecar_the_files_cycles_hold_among_its_obstacles(exported, tmp_path):
    driven, foreign = exported[0], Path(shutil.copy(exported[1], tmp_path / "foreign.xml"))
    source = read_scenario(foreign)
    plan, frames = signal_plan(source.road), driven.trace.frames
    assert all(plan.colours(source.scenario.lights, one.step) == one.lights for one in frames)
    foreign.write_text(re.sub("(?s)<dynamicObstacle.*</dynamicObstacle>", "", foreign.read_text()))
    assert any("light cycles were not used" in note for note in read_scenario(foreign).notes)


def test_a_sidecar_with_an_unknown_crosswalk_is_named(exported, tmp_path):
    shutil.copy(exported[1], tmp_path / "a.xml")
    written(tmp_path / "a.evita.json", '{"pedestrians": [{"crosswalk": 5}]}')
    with pytest.raises(InputError, match=r"a\.evita\.json: pedestrian \d+ is on crosswalk 5, but"):
        simulate(tmp_path / "a.xml", {}, None)


@pytest.mark.slow
@pytest.mark.parametrize("file_format", ["commonroad", "yaml"])
@pytest.mark.parametrize("name", ["town", BORREGAS, PEACH])
def test_a_campaign_needs_only_its_folder_and_its_exports_run_the_same(
    request, tmp_path, name, file_format
):
    road = APOLLO_TOWN if name == "town" else request.getfixturevalue("real_data") / name
    copy = (shutil.copytree if road.is_dir() else shutil.copy)(road, tmp_path / road.name)
    run(copy, tmp_path / "out", max_pedestrians=40, latest_walk_step=30)
    copy.rename(tmp_path / "gone")
    with open_store(tmp_path / "out") as store:
        record = store.record(1)
        assert map_copy(store.folder) == store.map_path
        assert bool(record.scenario.pedestrians) == (name != PEACH)
        assert Replayer(store).replay(store.record(1))[1] is None
        (path,) = export(store, file_format, tmp_path / "files", (), everything=True)
    again, _ = simulate(path, {}, None)
    assert (again.scenario, again.outcome) == (record.scenario, record.outcome)


def test_a_stored_run_of_an_export_has_the_maps_own_ids(real_data, tmp_path):
    """Aachen has a lanelet 0, which an export must renumber."""
    run(real_data / AACHEN, tmp_path / "first", planner="cruiser")
    with open_store(tmp_path / "first") as store:
        (path,) = export(store, "commonroad", tmp_path, (), everything=True)
    simulate(path, {}, tmp_path / "second")
    with open_store(tmp_path / "second") as store:
        assert 0 in store.road.lanes
        assert Replayer(store).replay(store.record(1))[1] is None


@pytest.mark.slow
def test_an_apollo_map_and_its_converted_file_give_one_digest(real_data, tmp_path):
    folder, converted = real_data / BORREGAS, tmp_path / "converted.xml"
    apollo_bridge.to_commonroad(apollo_bridge.read_map(folder)).write_xml(converted)
    direct, other = (
        run(road, tmp_path / f"on_{road.name}", scenarios=3, planner="cruiser", max_pedestrians=2)
        for road in (folder, converted)
    )
    assert (direct.digest, direct.map) == (other.digest, "borregas_ave")
    assert direct.total_findings
    assert any("lane_17 to lane_41" in warning for warning in direct.warnings)


def test_apollos_text_format_is_read_with_its_ids(real_data):
    road = read_map(real_data / BORREGAS / "base_map.txt")
    assert {road.source_ids[i] for i in road.lanes} >= {"lane_0", "lane_59"}


@pytest.mark.parametrize(
    ("road", "given", "expected"),
    [("town", {}, 900), ("merge", {}, 200), ("town", {"max_steps": 200}, 200)],
)
def test_the_time_out_follows_the_map_unless_given(tmp_path, road, given, expected):
    settings = Settings(scenarios=1, max_vehicles=2, planner="cruiser", **given)
    run_campaign(road, settings, tmp_path / "out", workers=1)
    assert load_settings(tmp_path / "out/settings.yaml", {}).max_steps == expected


def test_so_does_that_of_a_scenario_file(tmp_path):
    path = written(tmp_path / "a.yaml", WALKS.replace("max_steps: 130", "planner: parker"))
    assert simulate(path, {}, None)[0].trace.frames[-1].step == 300


def test_the_stored_settings_repeat_the_region(tmp_path):
    first = run(APOLLO_TOWN, tmp_path / "first", region="junction:stops,70", planner="cruiser")
    stored = load_settings(tmp_path / "first/settings.yaml", {})
    again = run_campaign(map_copy(tmp_path / "first"), stored, tmp_path / "again", workers=1)
    assert first.region == stored.region == "0,120,70"
    assert again.digest == first.digest


@pytest.mark.slow
def test_in_a_city_vehicles_meet(real_data, tmp_path):
    settings = {"scenarios": 4, "min_vehicles": 8, "max_vehicles": 8, "max_steps": 100}
    summary = run(real_data / SAN_FRANCISCO, tmp_path / "out", **settings)
    with open_store(tmp_path / "out") as store:
        outcomes = [record.outcome for record in store.records(only_findings=False)]
        assert store.settings.region == summary.region is not None
    assert sum(any(i.cause.kind == "vehicle" for i in o.interactions) for o in outcomes) >= 2


def test_pedestrians_without_a_crosswalk_get_a_note(tmp_path):
    summary = run("merge", tmp_path / "out", max_pedestrians=1, planner="cruiser")
    assert any("no crosswalk" in warning for warning in summary.warnings)


def test_a_picture_shows_the_lights_and_a_struck_pedestrian(tmp_path):
    text = WALKS.replace("s: 50", "s: 20").replace(
        "56, start_step: 12, reversed: true", "58, speed: 0.9"
    )
    driven, _ = simulate(written(tmp_path / "a.yaml", text), {"planner": "cruiser"}, None)
    assert (1, 101) in [finding.vehicles for finding in driven.outcome.findings]
    draw_run(driven, "town", tmp_path / "run.svg")
    drawn = (tmp_path / "run.svg").read_text()
    assert all(colour in drawn for colour in ("#e00000", "#00a83a", "#ff00ff"))
