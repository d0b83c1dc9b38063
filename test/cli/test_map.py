"""`evita map`, and what pictures show."""

import re
from pathlib import Path

import numpy as np
import pytest

from evita_ros.report.view import View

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
    assert [phase["lanes"] for phase in lit["phases"]] == [[5, 6], [1], [9, 10], [13]]
    assert set(map(str, range(1, 73))) <= set(texts_in("town.svg"))
    assert "phase 3: light 67 (signal_south) for lane 13 (" in evita("map town").out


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
    assert (not np.allclose(View(points)(points), points)) == is_turned


def test_a_bundled_name_means_one_map_to_every_command(evita):
    line = "campaign town --scenarios 1 --workers 1 --set max_steps=2 --json"
    assert evita(f"{line} --set region=junction:stops,70").json["region"].endswith(",120,70")
    evita("convert highway --to a.xml").assert_refused("highway is a bundled CommonRoad map")
