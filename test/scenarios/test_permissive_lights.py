"""A permissive timing in files, stores, exports and shrinking."""

from dataclasses import replace

import pytest
from commonroad.common.file_reader import CommonRoadFileReader
from pydantic import TypeAdapter

from evita_ros.core.signals import LightTiming
from evita_ros.export.formats import export
from evita_ros.results.store import open_store
from evita_ros.run.single import simulate
from evita_ros.scenarios.stored import StoredScenario, stored_form
from evita_ros.triage.simpler import with_protected_turns
from maps.samples import written
from support import make_scenario, make_task
from towns import town

TEXT = """
map: town
settings: {right_on_red: by_map}
lights: {green_steps: 60, permissive: true}
vehicles:
  - {start: {lane: 9, s: 50}, speed: 6, goal: {lane: 2, s: 20}}
  - {start: {lane: 13, s: 60}, speed: 5, goal: {lane: 8, s: 20}}
"""
PLAIN = make_scenario(make_task(9, 10, 5, (7, 40)))
PERMISSIVE = replace(PLAIN, lights=LightTiming(green_steps=60, is_permissive=True))


def test_it_is_stored_only_where_it_is_used():
    assert stored_form(PLAIN)["lights"] == {"green_steps": 100, "first_phase": 0}
    adapter = TypeAdapter(StoredScenario)
    assert adapter.validate_json(adapter.dump_json(PERMISSIVE)) == PERMISSIVE


@pytest.mark.parametrize("kind", ["yaml", "commonroad"])
def test_an_export_runs_the_same(tmp_path, kind):
    driven, _ = simulate(written(tmp_path / "a.yaml", TEXT), {}, tmp_path / "out")
    assert driven.scenario.lights == PERMISSIVE.lights
    assert driven.trace.frames[0].lights == {64: "green", 65: "red", 66: "green", 67: "red"}
    with open_store(tmp_path / "out") as store:
        path = export(store, kind, tmp_path / "exported", (), everything=True)[0]
    again, _ = simulate(path, {}, None)
    assert (again.scenario, again.outcome) == (driven.scenario, driven.outcome)
    if kind == "commonroad":
        lights = CommonRoadFileReader(str(path)).open()[0].lanelet_network.traffic_lights
        for frame in driven.trace.frames:
            shown = {k.traffic_light_id: k.get_state_at_time_step(frame.step).value for k in lights}
            assert shown == frame.lights


def test_shrinking_tries_each_protected_phase():
    simpler = [one.lights for one in with_protected_turns(town(), PERMISSIVE)]
    assert simpler == [LightTiming(green_steps=60, first_phase=phase) for phase in range(4)]
    assert not list(with_protected_turns(town(), PLAIN))
