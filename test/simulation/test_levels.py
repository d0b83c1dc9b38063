import math
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from evita_ros.analysis.monitor import analyse
from evita_ros.config.settings import RunSettings
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.bridges import decks_of
from evita_ros.core.heights import Heights, on_level_of
from evita_ros.core.lazy import shapely
from evita_ros.core.road import Crosswalk
from evita_ros.pictures.scenery import Scenery
from evita_ros.pictures.traffic import draw_traffic
from evita_ros.pictures.viewport import Viewport, Window
from evita_ros.results.trace_arrays import pack_trace, unpack_trace
from evita_ros.run.single import Run
from evita_ros.simulation.loop import drive
from evita_ros.triage.unseen import unseen_parties
from support import (
    Scripted,
    line,
    make_lane,
    make_road,
    make_scenario,
    make_state,
    make_task,
    straight_plan,
)

SETTINGS = RunSettings(max_steps=150)


def lane_at(number, start, end, heights, **fields):
    """`heights` are spread evenly along it."""
    centre = line(start, end)
    profile = np.interp(np.linspace(0, 1, len(centre)), np.linspace(0, 1, len(heights)), heights)
    return make_lane(number, centre, heights=profile, **fields)


def overpass(*heights):
    return make_road(lane_at(1, (-100, 0), (100, 0), [0]), lane_at(2, (0, -100), (0, 100), heights))


def driven(road, scenario):
    """By planners that go straight on, whatever they see."""
    trace = drive(
        road, scenario, lambda: Scripted(lambda seen: straight_plan(seen.ego, seen.step)), SETTINGS
    )
    return trace, analyse(road, trace, SETTINGS)


MEETING = make_scenario(make_task(1, 50), make_task(2, 50))


def kinds(outcome):
    return [finding.kind for finding in outcome.findings]


@pytest.mark.parametrize("heights", [[8], [-6], [0, 6, 6, 6, 0]])
def test_vehicles_on_two_levels_neither_see_nor_hit_each_other(heights):
    trace, outcome = driven(overpass(*heights), MEETING)
    assert not any(seen for frame in trace.frames for seen in frame.seen.values())
    assert (kinds(outcome), [one.ending for one in outcome.drives]) == ([], ["arrived"] * 2)
    assert outcome.closest_gap is None or outcome.closest_gap > 10


def test_an_explanation_says_that_the_unseen_was_on_another_level():
    road = overpass(8)
    sentences = list(unseen_parties(road, driven(road, MEETING)[0], (1, 2), 50))
    assert ["another level" in one for one in sentences] == [True, True]


def test_on_one_level_they_collide():
    assert kinds(driven(overpass(0.3), MEETING)[1]) == ["collision"]


def test_a_source_without_heights_is_judged_alike():
    road = overpass(0, 6, 6, 6, 0)
    trace, outcome = driven(road, MEETING)
    flat = [
        replace(frame, vehicles={i: replace(s, z=0.0) for i, s in frame.vehicles.items()})
        for frame in trace.frames
    ]
    source = replace(trace, frames=flat, is_placed=False)
    assert analyse(road, source, SETTINGS).findings == outcome.findings == ()


def test_a_vehicle_up_the_hill_is_seen_though_it_is_as_high_as_the_bridge():
    road = make_road(*overpass(8).lanes.values(), lane_at(3, (100, 0), (150, 0), [0, 10]))
    ego = make_state(1, 30, 0)
    uphill, above = make_state(2, 140, 0, z=8), make_state(3, 0, 10, z=8)
    assert list(on_level_of(road, ego, [uphill, above])) == [uphill]


def test_each_keeps_to_its_deck_of_two_that_run_one_above_the_other():
    road = make_road(lane_at(1, (0, 0), (200, 0), [0]), lane_at(2, (0, 0), (200, 0), [6]))
    trace, outcome = driven(road, make_scenario(make_task(2, 20, 12), make_task(1, 30, 8)))
    assert kinds(outcome) == []
    stored = unpack_trace(pack_trace(trace), trace.drives)
    assert [{state.z for state in stored.states_of(i)} for i in (1, 2)] == [{6.0}, {0.0}]


def test_leaving_a_bridge_over_its_side_is_off_the_road_though_another_lies_below():
    road = make_road(lane_at(1, (0, 0), (200, 0), [0], width=40), lane_at(2, (0, 0), (200, 0), [6]))
    _, outcome = driven(road, make_scenario(make_task(2, heading_offset=0.1)))
    assert [(found.kind, found.step) for found in outcome.findings] == [("off_road", 19)]


def bridge_with(use):
    beside = lane_at(3, (3.5, -100), (3.5, 100), [8], use=use, users=frozenset())
    return replace(overpass(8), other_lanes={3: beside})


def test_a_vehicle_on_the_shoulder_of_a_bridge_does_not_drop_to_the_road_below():
    swerving = make_task(2, 50, heading_offset=-0.07)
    trace, outcome = driven(bridge_with("shoulder"), make_scenario(make_task(1, 53), swerving))
    assert {state.z for state in trace.states_of(2)} == {8}
    assert "collision" not in kinds(outcome)


def test_a_pedestrian_on_the_pavement_of_a_bridge_stays_on_it():
    heights = Heights(bridge_with("sidewalk"), {})
    walk = [replace(make_state(101, 3.5, y), kind="pedestrian") for y in range(-10, 10)]
    assert {heights.placed(state).z for state in walk} == {8}


def test_a_pedestrian_under_a_bridge_neither_waits_for_its_traffic_nor_is_hit():
    ends = np.array([(0.0, -3.0), (0.0, 3.0)])
    crosswalk = Crosswalk(id=5, ends=ends, outline=shapely.box(-2, -3, 2, 3))
    road = replace(overpass(8), crosswalks={5: crosswalk})
    walker = {101: Pedestrian(crosswalk=5, start_step=30, speed=1.0)}
    trace, outcome = driven(road, make_scenario(make_task(2, 50)).with_behaviours(walker))
    walk = trace.states_of(101)
    assert kinds(outcome) == []
    assert (101 in trace.frames[30].others, {(one.z, one.speed) for one in walk}) == (
        True,
        {(0, 1)},
    )


@pytest.mark.parametrize(("height", "upper"), [(8, 2), (-8, 1)])
def test_a_picture_has_the_bridge_between_the_two_vehicles(height, upper):
    road = overpass(height)
    (deck,) = decks_of(road)
    assert deck.lane.id == upper
    assert 8 <= math.dist(deck.left[0], deck.left[-1]) <= 12
    trace, outcome = driven(road, MEETING)
    run = Run(road=road, scenario=MEETING, trace=trace, outcome=outcome)
    axes, view = Figure().add_subplot(), Viewport(road.lanes[1].ring)
    Scenery(road, view, Window.around(view(road.lanes[1].ring))).draw_bridges(axes)
    draw_traffic(axes, run, trace.frames[50], view)
    bridge, *bodies = (p.zorder for p in axes.patches if isinstance(p, Polygon) and p.get_fill())
    assert bodies[2 - upper] < bridge < bodies[upper - 1]
