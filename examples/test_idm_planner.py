"""Tests of a planner, to copy. Run them with `pytest examples/test_idm_planner.py`."""

from pathlib import Path

import numpy as np
import pytest
from idm_planner import IdmPlanner

import evita_ros

FOLLOWING = """
map: highway
vehicles:
  - {id: 1, start: {lane: 2, s: 5}, speed: 15, goal: {lane: 22, s: 90}}
  - {id: 2, start: {lane: 2, s: 65}, speed: 5, goal: {lane: 22, s: 90}}
"""
RED_LIGHT = """
map: town
lights: {green_steps: 100, first_phase: 3}
vehicles:
  - {start: {lane: 10, s: 30}, speed: 9, goal: {lane: 46, s: 70}}
"""


@pytest.fixture
def drive(tmp_path):
    """Any scenario file will do in place of this one, such as a ticket's."""

    def drive(scenario, **settings):
        (tmp_path / "scenario.yaml").write_text(scenario)
        return evita_ros.run_scenario(tmp_path / "scenario.yaml", planner=IdmPlanner, **settings)

    return drive


@pytest.mark.parametrize("headway", [1.5, 2.0])
def test_it_keeps_its_distance(drive, headway):
    run = drive(FOLLOWING, planner_options={"headway": headway}, max_steps=80)
    rear, front = run.trace.of(1), run.trace.of(2)
    gaps = np.hypot(front["x"] - rear["x"], front["y"] - rear["y"]) - front["length"]
    assert not run.findings
    assert (gaps / rear["speed"]).min() > headway


@pytest.mark.xfail(reason="it reads no lights; docs/tutorial.md mends that", raises=AssertionError)
def test_it_waits_at_a_red_light(drive):
    run = drive(RED_LIGHT, max_steps=900)
    assert not run.findings
    assert run.endings == {1: "arrived"}  # or a planner that never moves would pass


def test_a_short_campaign_finds_no_new_bug(tmp_path):
    planner = f"{Path(__file__).with_name('idm_planner.py')}:IdmPlanner"
    settings = evita_ros.Settings(planner=planner, scenarios=3, max_vehicles=3)
    evita_ros.run_campaign("town", settings, tmp_path / "campaign", workers=1)
    known = {"ignores:light", "ignores:stop_sign", "meets:ahead"}
    causes = evita_ros.read_results(tmp_path / "campaign").causes
    assert [cause for cause in causes if cause.id not in known] == []
